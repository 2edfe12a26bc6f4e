package site

import (
	"slices"
	"strings"

	"gsub/internal/job"
)

// Additions returns the options that the rule adds to a job, each with its whole value, to go after the user's own.
// A default yields to the same option and to its rivals. An appended value is joined to the one in force.
// So that the first default wins and appended values add up, put one rule's additions into f.Request before
// asking the next.
func (r *Rule) Additions(f *Facts) []job.Option {
	if f.Request == nil || len(r.Defaults)+len(r.Append) == 0 || !r.When.selects(f) {
		return nil
	}
	var added []job.Option
	for _, option := range r.Defaults {
		if !f.Request.Has(rivals(option.Name)...) {
			added = append(added, option)
		}
	}
	for _, option := range r.Append {
		before := f.Request.Options[option.Name].Value
		if i := slices.IndexFunc(added, func(o job.Option) bool { return o.Name == option.Name }); i >= 0 {
			added[i].Value = appendValue(option, added[i].Value)
			continue
		}
		option.Value = appendValue(option, before)
		if option.Value != before {
			added = append(added, option)
		}
	}
	return added
}

// rivals lists an option, and those that say the same in another way or that sbatch refuses beside it.
func rivals(name string) []string {
	all := []string{name}
	for _, group := range [][]string{
		{"mem", "mem-per-cpu", "mem-per-gpu"},
		{"cpus-per-task", "cpus-per-gpu", "tres-per-task", "mincpus"},
		{"gpus", "gres", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "tres-per-task"},
		{"ntasks", "ntasks-per-node", "ntasks-per-gpu", "ntasks-per-socket", "nodes", "nodelist", "nodefile"},
		{"hint", "threads-per-core", "ntasks-per-core", "extra-node-info"},
		{"time", "time-min", "deadline"},
		{"exclusive", "oversubscribe"},
		{"requeue", "no-requeue"},
		{"core-spec", "thread-spec"},
		{"exclude", "nodelist", "nodefile"},
		{"export", "export-file"},
		{"nice", "priority"},
	} {
		if slices.Contains(group, name) {
			all = append(all, group...)
		}
	}
	return all
}

func appendValue(option job.Option, before string) string {
	if option.Name == "constraint" {
		for feature := range strings.SplitSeq(option.Value, "&") {
			before = AndFeature(before, feature)
		}
		return before
	}
	if before == "" {
		return option.Value
	}
	isFileOfHosts := option.Name == "exclude" && strings.Contains(before, "/")
	isChoiceOfLicences := option.Name == "licenses" && strings.Contains(before, "|")
	refusesAllGRES := option.Name == "gres" && strings.EqualFold(before, "none")
	if isFileOfHosts || isChoiceOfLicences || refusesAllGRES {
		return before // these take no further item
	}
	if option.Name == "exclude" {
		return before + "," + option.Value
	}
	named := func(item string) string { name, _, _ := strings.Cut(item, ":"); return name }
	items := strings.Split(before, ",")
	for item := range strings.SplitSeq(option.Value, ",") {
		if !slices.ContainsFunc(items, func(own string) bool { return named(own) == named(item) }) {
			items = append(items, item)
		}
	}
	return strings.Join(items, ",")
}

// AndFeature returns a constraint that demands a feature as well.
// Slurm reads & and | from left to right with no precedence, and allows no nested parentheses, so it goes last.
// A constraint with counts comes back as it is: beside one, Slurm ignores a further feature or refuses the job.
func AndFeature(constraint, feature string) string {
	hasChoice := strings.Contains(constraint, "|")
	listed := strings.Split(strings.ReplaceAll(constraint, ",", "&"), "&")
	switch {
	case constraint == "":
		return feature
	case strings.Contains(constraint, "*"), !hasChoice && slices.Contains(listed, feature):
		return constraint
	case hasChoice && !strings.ContainsAny(constraint, "()[]"):
		return "(" + constraint + ")&" + feature
	default:
		return constraint + "&" + feature
	}
}
