package site

import (
	"math"
	"strconv"
	"strings"
)

// String describes the jobs that match, so that it can follow "a job with" or "it requires".
func (m Matcher) String() string {
	terms := make([]string, len(m))
	for i := range m {
		terms[i] = m[i].describe()
	}
	return strings.Join(terms, ", and ")
}

func (t *Term) describe() string {
	if t.Key.IsOfNode() {
		return "nodes that have " + t.describeValue()
	}
	return t.describeValue()
}

func (t *Term) describeValue() string {
	switch {
	case t.Key == NodeGPUs && t.limits(false) == "0":
		return "no GPUs"
	case t.Key.Numeric():
		return t.limits(false) + t.Key.noun(t.plainAmount())
	case t.Key == Interactive && t.Accepts("true"):
		return "srun or salloc"
	case t.Key == Interactive:
		return "sbatch"
	case t.Key == Given:
		return either(dashed(t.Names))
	case t.Key == Absent:
		return "no " + either(dashed(t.Names))
	}
	text := "the " + t.Noun()
	if len(t.Wanted()) == 0 {
		text = "any " + t.Noun()
	} else {
		text += " " + either(quoted(t.Wanted()))
	}
	if excluded := negatedNames(t); len(excluded) > 0 {
		text += " except " + either(quoted(excluded))
	}
	return text
}

// plainAmount is the number that ends the term's description, which decides between "GPU" and "GPUs".
func (t *Term) plainAmount() float64 {
	if len(t.Ranges) == 0 {
		return 0
	}
	last := t.Ranges[len(t.Ranges)-1]
	if !math.IsInf(last.Max, 1) {
		return last.Max
	}
	return last.Min
}

// limits writes sizes to the MiB if exact, and otherwise rounds them.
func (t *Term) limits(exact bool) string {
	limits := make([]string, len(t.Ranges))
	for i, r := range t.Ranges {
		limits[i] = r.describe(t.Key, exact)
	}
	return either(limits)
}

// Noun names what a term of patterns is about.
func (t *Term) Noun() string {
	switch t.Key {
	case GPUType:
		return "GPU type"
	case NodeFeature:
		return "feature"
	case QOS:
		return "QOS"
	case Dir:
		return "working directory"
	case JobName:
		return "job name"
	case OptionValue:
		return "--" + t.Option
	default:
		return t.Key.String()
	}
}

func dashed(names []string) []string {
	options := make([]string, len(names))
	for i, name := range names {
		options[i] = "--" + name
	}
	return options
}

func quoted(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = strconv.Quote(name)
		if name == "" {
			all[i] = "left unstated"
		}
	}
	return all
}

// either joins choices as prose.
func either(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:len(choices)-1], ", ") + " or " + choices[len(choices)-1]
}
