package export

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/site"
)

// optionField is where the controller shows an option that no other sets.
type optionField struct {
	option, field string
	asTyped       bool // or, for a size, in MiB
}

func fieldOf(option string) optionField {
	for _, known := range []optionField{
		{"account", "account", true}, {"array", "array_inx", false}, {"comment", "comment", true},
		{"constraint", "features", true}, {"cpus-per-gpu", "cpus_per_tres", false},
		{"cpus-per-task", "cpus_per_task", true}, {"dependency", "dependency", false}, {"exclude", "exc_nodes", false},
		{"exclusive", "shared", false}, {"gpus", "tres_per_job", false}, {"gpus-per-socket", "tres_per_socket", false},
		{"licenses", "licenses", true}, {"mail-user", "mail_user", true}, {"mem", "min_mem_per_node", true},
		{"mem-per-cpu", "min_mem_per_cpu", true}, {"mem-per-gpu", "mem_per_tres", false}, {"nice", "nice", false},
		{"nodelist", "req_nodes", false}, {"ntasks-per-gpu", "ntasks_per_tres", true},
		{"ntasks-per-node", "ntasks_per_node", true}, {"partition", "partition", true}, {"prefer", "prefer", true},
		{"qos", "qos", true}, {"reservation", "reservation", true}, {"time", "time_limit", false},
		{"time-min", "time_min", false}, {"tmp", "pn_min_tmp_disk", false}, {"wckey", "wckey", true},
	} {
		if known.option == option {
			return known
		}
	}
	return optionField{}
}

// options writes those that the controller shows. Some share their field with others, which will do for a fix.
func options(names []string) expr {
	shared := map[string]string{
		"gres": "tres_per_node", "gpus-per-task": "tres_per_task",
		"mincpus": "pn_min_cpus", "nodes": "min_nodes", "ntasks": "num_tasks",
	}
	return table(each(names, func(name string) expr {
		shown := cmp.Or(fieldOf(name).field, shared[name])
		return when(shown != "", table(field("text", quote("--"+name)), field("field", quote(shown))))
	})...)
}

// fieldsOf names where the controller shows what a term of names or options asks about.
func fieldsOf(t site.Term) []string {
	if t.Key == site.Given || t.Key == site.Absent {
		fields := make([]string, len(t.Names))
		for i, option := range t.Names {
			fields[i] = fieldOf(option).field
		}
		return fields
	}
	if known := fieldOf(t.Option); t.Key == site.OptionValue && known.asTyped {
		return []string{known.field}
	}
	return map[site.Key][]string{
		site.Account: {"account"}, site.QOS: {"qos"}, site.User: {"user_name"}, site.Dir: {"work_dir"},
		site.JobName: {"name"}, site.OptionValue: {""}, site.Group: {""},
	}[t.Key]
}

// namedFields lists those whose update may make a job break a rule, besides the fields of its size and place.
func namedFields(terms site.Matcher) string {
	var fields []string
	for _, t := range terms {
		fields = append(fields, fieldsOf(t)...)
	}
	slices.Sort(fields)
	return strings.Join(slices.Compact(fields), ",")
}

// term writes one key of a matcher with some more fields, or nothing if the script cannot see it.
func term(t site.Term, more expr) expr {
	key, fields := field("key", quote(t.Key.String())), fieldsOf(t)
	switch {
	case slices.Contains(fields, ""):
		return ""
	case t.Key.Numeric():
		return table(key, line(each(t.Ranges, span)...), more)
	case t.Key == site.Given || t.Key == site.Absent:
		return table(key, field("options", options(t.Names)), more)
	}
	shown := strings.Join(fields, "")
	var wanted, excluded []expr
	for _, name := range t.Names {
		glob, negated := strings.CutPrefix(name, "!")
		translated, ok := namePattern(glob, shown)
		switch {
		case !ok:
			return ""
		case negated:
			excluded = append(excluded, quote(translated))
		default:
			wanted = append(wanted, quote(translated))
		}
	}
	fallback := when(t.Key == site.Account || t.Key == site.QOS, quote("default_"+shown))
	return table(key, field("field", text(shown)), field("default", fallback),
		field("any", optional(wanted...)), field("none", optional(excluded...)), more)
}

// namePattern translates a glob for a field. The controller shows a size in MiB, whatever was typed.
func namePattern(glob, shown string) (string, bool) {
	if !strings.HasPrefix(shown, "min_mem") || glob == "" || glob == "0" || glob == "*" {
		return pattern(glob)
	}
	size, err := job.ParseHumanSize(glob)
	return "^" + string(number(size)) + "$", err == nil
}

func span(r site.Range) expr {
	return table(field("min", positive(r.Min)), field("max", when(!math.IsInf(r.Max, 1), number(r.Max))),
		field("above", when(r.Above, number(r.Min))), field("below", when(r.Below, number(r.Max))),
		field("step", positive(r.Step)))
}

func matcher(m site.Matcher) expr {
	return table(each(m, func(t site.Term) expr { return term(t, "") })...)
}

func splitBySight(m site.Matcher) (seen, unseen site.Matcher) {
	for _, t := range m {
		if term(t, "") == "" {
			unseen = append(unseen, t)
		} else {
			seen = append(seen, t)
		}
	}
	return seen, unseen
}

// wording writes gsub's own message and fix for a term.
func wording(rule *site.Rule, t *site.Term) expr {
	w := rule.Wording(t)
	words := line(field("message", quote(w.Message)), field("fix", text(w.Fix)), field("or_else", text(w.OrElse)))
	if w.Advice == nil {
		return words
	}
	advice := each(slices.Sorted(maps.Keys(w.Advice)), func(limit float64) expr {
		return keyed(number(limit), quote(w.Advice[limit]))
	})
	dividedBy := map[site.Key]string{site.CPUs: "tasks", site.Memory: "nodes"}[t.Key]
	return join(",\n          ", words, field("advice", table(advice...)), field("options", options(w.Options)),
		line(field("noun", quote(w.Noun)), field("direct", quote("--"+w.Direct)), field("divided_by", text(dividedBy)),
			field("may_be_zero", flag(t.Key.MayBeZero())), field("rivals", options(w.Rivals))))
}
