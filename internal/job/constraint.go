package job

import (
	"slices"
	"strings"
)

// Constraint is the value of --constraint. The zero Constraint allows every node.
type Constraint struct {
	Features []string // every name in it
	// Loose is set where Allows lets every node pass, because the expression has
	// counts or brackets, which tie the nodes of a job together, or is malformed.
	Loose bool

	terms []featureTerm
}

// featureTerm is a name or a group in parentheses, with the operator before it.
type featureTerm struct {
	or    bool
	name  string
	group []featureTerm
}

// ParseConstraint reads expressions such as "amd&nvlink" and "(a|b)&c".
func ParseConstraint(text string) Constraint {
	var c Constraint
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("&|,()[] ", r) }) {
		if name, _, _ := strings.Cut(word, "*"); name != "" {
			c.Features = append(c.Features, name)
		}
	}
	if text != "" {
		c.terms = parseTerms(text)
		c.Loose = c.terms == nil
	}
	return c
}

// parseTerms returns nil for what it cannot read. Slurm does not nest parentheses.
func parseTerms(text string) (terms []featureTerm) {
	for or := false; ; or, text = text[0] == '|', text[1:] {
		term := featureTerm{or: or}
		if after, open := strings.CutPrefix(text, "("); open {
			inner, rest, closed := strings.Cut(after, ")")
			if !closed || strings.Contains(inner, "(") {
				return nil
			}
			term.group, text = parseTerms(inner), rest
		} else {
			end := strings.IndexAny(text, "&|,()[]*! ")
			if end < 0 {
				end = len(text)
			}
			term.name, text = text[:end], text[end:]
		}
		isEmpty := term.name == "" && term.group == nil
		lacksOperator := text != "" && strings.IndexAny(text, "&|,") != 0
		if isEmpty || lacksOperator {
			return nil
		}
		terms = append(terms, term)
		if text == "" {
			return terms
		}
	}
}

// Allows reports whether a node with these features may be part of the job.
func (c Constraint) Allows(features []string) bool { return allows(c.terms, features) }

// allows works from left to right, as Slurm's operators have no precedence.
func allows(terms []featureTerm, features []string) bool {
	result := true
	for _, term := range terms {
		has := slices.Contains(features, term.name) || (term.group != nil && allows(term.group, features))
		if term.or {
			result = result || has
		} else {
			result = result && has
		}
	}
	return result
}
