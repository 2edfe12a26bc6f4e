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

// optionsOf lists those that a term asks about.
func optionsOf(t site.Term) []string {
	switch t.Key {
	case site.Given, site.Absent:
		return t.Names
	case site.OptionValue:
		return []string{t.Option}
	default:
		return nil
	}
}

// namedFields lists those whose update may make a job break a rule, besides the fields of its size and place.
func namedFields(terms site.Matcher) string {
	var fields []string
	named := map[site.Key]string{site.Account: "account", site.QOS: "qos", site.Dir: "work_dir", site.JobName: "name"}
	for _, t := range terms {
		fields = append(fields, named[t.Key])
		for _, option := range optionsOf(t) {
			fields = append(fields, fieldOf(option).field)
		}
	}
	slices.Sort(fields)
	return strings.Join(slices.Compact(fields), ",")
}

// term writes one key of a matcher with some more fields, or nothing if the script cannot see it.
func term(t site.Term, more expr) expr {
	isHidden := func(option string) bool { return fieldOf(option).field == "" }
	condition := test(t)
	if condition == "" || slices.ContainsFunc(optionsOf(t), isHidden) {
		return ""
	}
	return table(field("key", quote(t.Key.String())), field("test", function(condition)),
		field("options", when(optionsOf(t) != nil, options(optionsOf(t)))), more)
}

// test writes when a term holds for the fact x, or nothing if that cannot be written.
func test(t site.Term) expr {
	switch {
	case t.Key == site.Group, t.Key == site.OptionValue && !fieldOf(t.Option).asTyped:
		return ""
	case t.Key.Numeric():
		return join(" or ", each(t.Ranges, inRange)...)
	case t.Key == site.Given:
		return `x ~= ""`
	case t.Key == site.Absent:
		return `x == ""`
	}
	var wanted, excluded []expr
	for _, name := range t.Names {
		glob, negated := strings.CutPrefix(name, "!")
		matches := matchesGlob(glob, strings.HasPrefix(fieldOf(t.Option).field, "min_mem"))
		if matches == "" {
			return ""
		}
		if t.Key == site.NodeFeature { // x is then a list
			matches = "any(x, " + function(matches) + ") ~= nil"
		}
		if negated {
			excluded = append(excluded, "not ("+matches+")")
		} else {
			wanted = append(wanted, matches)
		}
	}
	return join(" and ", when(wanted != nil, "("+join(" or ", wanted...)+")"), join(" and ", excluded...))
}

// matchesGlob writes the test of one pattern. The controller shows a size in MiB, whatever was typed.
func matchesGlob(glob string, isSize bool) expr {
	if isSize && !slices.Contains([]string{"", "0", "*"}, glob) {
		size, err := job.ParseHumanSize(glob)
		return when(err == nil, "x == "+quote(string(number(size))))
	}
	if !site.IsGlob(glob) {
		return "x == " + quote(glob)
	}
	translated, ok := pattern(glob)
	return when(ok, `x ~= "" and x:find(`+quote(translated)+") ~= nil")
}

func inRange(r site.Range) expr {
	return join(" and ", "x >"+when(!r.Above, "=")+" "+number(r.Min),
		when(!math.IsInf(r.Max, 1), "x <"+when(!r.Below, "=")+" "+number(r.Max)),
		when(r.Step > 0, "x % "+number(r.Step)+" == 0"))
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
	step := slices.MaxFunc(t.Ranges, func(a, b site.Range) int { return cmp.Compare(a.Step, b.Step) }).Step
	dividedBy := map[site.Key]string{site.CPUs: "tasks", site.Memory: "nodes"}[t.Key]
	return join(",\n          ", words, field("advice", table(advice...)), field("options", options(w.Options)),
		line(field("noun", quote(w.Noun)), field("direct", quote("--"+w.Direct)), field("divided_by", text(dividedBy)),
			field("step", positive(step)), field("rivals", options(w.Rivals))))
}
