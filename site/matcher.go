package site

import (
	"path"
	"slices"
	"strings"

	"gsub/internal/job"
)

// Matcher describes a set of jobs: those for which all its terms hold.
type Matcher []Term

// Term is one key of a matcher. It holds if any of its ranges or names does.
type Term struct {
	Key    Key
	Line   int
	Option string   // for OptionValue, the option's long name
	Ranges []Range  // for a numeric key
	Names  []string // globs, which ! negates; for Given and Absent, long option names
}

// Match says whether the job is in the set. Of a list of partitions, any member may match.
func (m Matcher) Match(f *Facts) job.Verdict {
	result := job.Yes
	for i := range m {
		switch m[i].match(f) {
		case job.No:
			return job.No
		case job.Unknown:
			result = job.Unknown
		case job.Yes:
		}
	}
	return result
}

// Term returns the matcher's first term for a key, or nil.
func (m Matcher) Term(key Key) *Term {
	for i := range m {
		if m[i].Key == key {
			return &m[i]
		}
	}
	return nil
}

// selects is Match after routing, when a job without partitions is one whose partition is not known.
func (m Matcher) selects(f *Facts) bool {
	return m.Match(f) == job.Yes && (len(f.Partitions) > 0 || m.Term(PartitionName) == nil)
}

func (t *Term) match(f *Facts) job.Verdict {
	switch {
	case t.Key.Numeric():
		if amount := f.Amount(t.Key); amount.Known {
			return job.VerdictOf(t.Admits(amount.Value))
		}
	case t.Key == PartitionName:
		return job.VerdictOf(slices.ContainsFunc(f.Partitions, t.Accepts) || (len(f.Partitions) == 0 && t.Accepts("")))
	case t.Key == Group:
		if len(f.Groups) > 0 {
			return job.VerdictOf(t.AcceptsSet(f.Groups))
		}
	case t.Key == NodeFeature:
		if f.NodeGPUs.Known {
			return job.VerdictOf(t.AcceptsSet(f.NodeFeatures))
		}
	case t.Key == Given || t.Key == Absent:
		if f.Request != nil {
			return job.VerdictOf(f.Request.Has(t.Names...) == (t.Key == Given))
		}
	default:
		if word, known := f.word(t); known {
			return job.VerdictOf(t.Accepts(word))
		}
	}
	return job.Unknown
}

// Admits reports whether a number is in any of the term's ranges.
func (t *Term) Admits(x float64) bool {
	return slices.ContainsFunc(t.Ranges, func(r Range) bool { return r.contains(x) })
}

// Accepts reports whether a name matches none of the term's negated globs and, if it has plain ones, one of those.
func (t *Term) Accepts(name string) bool {
	wanted := t.Wanted()
	matches := func(glob string) bool { return Glob(glob, name) }
	return !t.excludes(name) && (len(wanted) == 0 || slices.ContainsFunc(wanted, matches))
}

// AcceptsSet is Accepts for a user's groups or a node's features: one must match, and none may be excluded.
func (t *Term) AcceptsSet(names []string) bool {
	if len(names) == 0 {
		return t.Accepts("")
	}
	return slices.ContainsFunc(names, t.Accepts) && !slices.ContainsFunc(names, t.excludes)
}

// Wanted lists the term's globs that are not negated.
func (t *Term) Wanted() []string {
	negated := func(glob string) bool { return strings.HasPrefix(glob, "!") }
	if !slices.ContainsFunc(t.Names, negated) {
		return t.Names
	}
	return slices.DeleteFunc(slices.Clone(t.Names), negated)
}

func (t *Term) excludes(name string) bool {
	return slices.ContainsFunc(t.Names, func(glob string) bool {
		glob, negated := strings.CutPrefix(glob, "!")
		return negated && Glob(glob, name)
	})
}

// Glob matches a name against a shell pattern in which * matches slashes too. Only "" matches the empty name.
func Glob(pattern, name string) bool {
	if name == "" || !IsGlob(pattern) {
		return pattern == name
	}
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name)) // Parse has refused bad patterns
	return matched
}

// IsGlob reports whether a pattern can match anything but its own text.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
