package job

import (
	"slices"
	"strings"
)

// Constraint is the value of --constraint. The zero Constraint allows every node.
type Constraint struct {
	Features []string // every name in it
	// Exact is whether Allows tells the whole story. Counts, brackets and a mix of
	// "&" and "|" outside parentheses tie nodes together or differ between versions.
	Exact bool

	all    bool // the groups are joined by "&", not "|"
	groups []featureGroup
}

// featureGroup is a name, or the names inside one pair of parentheses.
type featureGroup struct {
	all   bool
	names []string
}

// ParseConstraint reads expressions such as "amd&nvlink" and "(a|b)&c".
func ParseConstraint(text string) Constraint {
	c := Constraint{Exact: true, all: true}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("&|,()[] ", r) }) {
		if name, _, _ := strings.Cut(word, "*"); name != "" {
			c.Features = append(c.Features, name)
		}
	}
	if text == "" {
		return c
	}
	terms, all, ok := splitTerms(text)
	for _, term := range terms {
		if inner, open := strings.CutPrefix(term, "("); open {
			term = strings.TrimSuffix(inner, ")")
		}
		names, every, uniform := splitTerms(term)
		ok = ok && uniform && !strings.ContainsAny(term, "()[]*! ")
		c.groups = append(c.groups, featureGroup{every, names})
	}
	if c.all = all; !ok {
		return Constraint{Features: c.Features, all: true}
	}
	return c
}

// splitTerms splits at the operators outside parentheses, which must all be of one kind.
func splitTerms(text string) (terms []string, all, ok bool) {
	start, depth, ands, ors := 0, 0, false, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (c == '&' || c == ',' || c == '|'):
			terms, start = append(terms, text[start:i]), i+1
			ands, ors = ands || c != '|', ors || c == '|'
		}
	}
	terms = append(terms, text[start:])
	return terms, !ors, depth == 0 && (!ands || !ors) && !slices.Contains(terms, "")
}

// Allows reports whether a node with these features may be part of the job.
// An expression that is not Exact allows every node.
func (c Constraint) Allows(features []string) bool {
	return len(c.groups) == 0 || holds(c.all, c.groups, func(group featureGroup) bool {
		return holds(group.all, group.names, func(name string) bool { return slices.Contains(features, name) })
	})
}

func holds[T any](all bool, items []T, test func(T) bool) bool {
	if all {
		return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
	}
	return slices.ContainsFunc(items, test)
}

// AndConstraint returns an expression that asks for both, or false if they cannot be joined safely.
func AndConstraint(first, second string) (string, bool) {
	if first == "" {
		return second, true
	}
	parts := []string{first, second}
	for i, part := range parts {
		c := ParseConstraint(part)
		if !c.Exact || !c.all && strings.Contains(part, "(") {
			return "", false // Slurm does not nest parentheses
		}
		if !c.all {
			parts[i] = "(" + part + ")"
		}
	}
	return strings.Join(parts, "&"), true
}
