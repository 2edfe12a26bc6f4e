package site

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"gsub/internal/job"
)

func (r *report) matcher(table *value) Matcher {
	entries := r.entries(table)
	matcher := make(Matcher, 0, len(entries))
	for _, v := range entries {
		term := Term{Key: Key(slices.Index(keyNames(), v.key)), Line: v.line}
		switch {
		case term.Key < 0:
			r.unknown(table, v, keyNames()...)
			continue
		case term.Key == OptionValue:
			matcher = unreadIf(v.kind != unstable.Table, append(matcher, r.optionTerms(v)...))
			continue
		case term.Key.Numeric():
			term.Ranges = r.ranges(term.Key, v)
		case term.Key == Interactive:
			term.Names = []string{strconv.FormatBool(r.flag(v))}
		default:
			term.Names = r.names(term.Key, v)
		}
		matcher = append(matcher, term)
	}
	return unreadIf(table.damaged || table.kind != unstable.Table, matcher)
}

// unreadIf adds a term without names, which holds for no job, in place of what could not be read.
// Without it a broken matcher would seem to take more jobs than its author meant.
func unreadIf(damaged bool, m Matcher) Matcher {
	if damaged {
		return append(m, Term{Key: Given})
	}
	return m
}

func (r *report) ranges(key Key, v *value) []Range {
	var ranges []Range
	for _, item := range r.list(v) {
		text, ok := r.scalar(item)
		if span, err := parseRange(key, text); ok && err != nil {
			r.invalid(item, err)
		} else if ok {
			ranges = append(ranges, span)
		}
	}
	return ranges
}

func (r *report) names(key Key, v *value) []string {
	if key == Dir || key == JobName {
		return r.globs(v)
	}
	names := r.commaGlobs(v)
	for i, name := range names {
		switch key {
		case Account, QOS:
			names[i] = strings.ToLower(name) // as slurmdbd keeps them
		case Given, Absent:
			names[i] = r.optionName(name, v.line)
		default:
		}
	}
	return names
}

// commaGlobs reads globs of names that can hold no comma, so that "cpu,spare" is a list as it is to Slurm.
func (r *report) commaGlobs(v *value) []string {
	globs := r.globs(v)
	if !slices.ContainsFunc(globs, func(glob string) bool { return strings.ContainsAny(glob, ", ") }) {
		return globs
	}
	var names []string
	for _, glob := range globs {
		for name := range strings.SplitSeq(glob, ",") {
			name = strings.TrimSpace(name)
			if name != "" || !strings.Contains(glob, ",") {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		r.wrong(v, "a list of at least one item")
	}
	return names
}

func (r *report) optionTerms(table *value) []Term {
	var terms []Term
	for _, v := range r.entries(table) {
		term := Term{Key: OptionValue, Line: v.line, Option: r.optionName(v.key, v.line), Names: r.globs(v)}
		for i, glob := range term.Names {
			plain := strings.TrimPrefix(glob, "!")
			term.Names[i] = glob[:len(glob)-len(plain)] + canonicalValue(term.Option, plain)
		}
		terms = append(terms, term)
	}
	return terms
}

// optionName reads a long option's name, with or without its dashes, and with underscores for hyphens.
func (r *report) optionName(text string, line int) string {
	name := strings.ReplaceAll(strings.TrimPrefix(text, "--"), "_", "-")
	if !isWord(name) || len(name) < 2 || name[0] == '-' {
		r.errorf(line, "%q is not the long name of an sbatch option, such as \"cpus-per-task\"", text)
		return ""
	}
	return name
}

func (r *report) options(table *value) []job.Option {
	var options []job.Option
	for _, v := range r.entries(table) {
		option := job.Option{
			Name:   r.optionName(v.key, v.line),
			Origin: job.Origin{Source: job.FromGsub, Name: r.file, Line: v.line},
		}
		switch {
		case option.Name == "partition":
			r.errorf(v.line, `a default partition is a route: [[route]] with when = { partition = "" }`)
		case slices.Contains([]string{"wrap", "help", "usage", "version", "test-only", "parsable", "wait"}, option.Name):
			r.errorf(v.line, "a rule cannot add --%s, which changes what the call of sbatch means", option.Name)
		case v.kind == unstable.Bool && v.text == "true":
			options = append(options, option)
		case v.kind == unstable.Bool:
			r.wrong(v, "a value, or true for an option that takes none")
		default:
			option.Value, option.HasValue = r.optionValue(option.Name, v), true
			options = append(options, option)
		}
	}
	return options
}

// optionValue puts sizes and times as sbatch reads them.
func (r *report) optionValue(name string, v *value) string {
	if isSizeOption(name) {
		return r.size(v).String()
	}
	text, ok := r.scalar(v)
	if ok && (text == "" || strings.Map(printable, text) != text) {
		r.wrong(v, "one line of text that is not empty")
		return ""
	}
	if !ok || (name != "time" && name != "time-min") {
		return text
	}
	limit, err := job.ParseHumanTime(text)
	if err != nil {
		r.invalid(v, err)
	}
	return limit.String()
}

func (r *report) appendable(table *value) []job.Option {
	options := r.options(table)
	for _, option := range options {
		switch {
		case !slices.Contains([]string{"constraint", "exclude", "licenses", "gres"}, option.Name) || !option.HasValue:
			r.errorf(option.Origin.Line, "only values of constraint, exclude, licenses and gres can be appended")
		case option.Name == "constraint" && strings.ContainsAny(option.Value, "|[]()*, "):
			r.errorf(option.Origin.Line, "an appended constraint must be a feature, or features joined by &")
		}
	}
	return options
}
