package export

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// A route or share that the script cannot judge still comes before the later ones: a job that may match it is left alone.
func (e *exporter) firstMatch(kind, id string, line int, m site.Matcher) expr {
	written, unseen := e.matcher(m)
	if len(unseen) > 0 {
		e.noteAt(line, kind, id, "jobs that may match it are left as they are: the script cannot tell a job with %s", unseen)
	}
	return join(", ", field("id", text(id)), field("when", written), field("unseen", flag(len(unseen) > 0)))
}

func (e *exporter) routes() (routes []expr) {
	for _, route := range e.Rules.Routes {
		if targets := route.Targets(e.PartitionNames()); len(targets) > 0 && !e.Rules.NoRouting {
			routes = append(routes, wrapped(e.firstMatch("route", route.ID, route.Line, route.When), field("to", table(each(targets, quote)...))))
		}
	}
	return routes
}

func (e *exporter) shares() []expr {
	return each(e.Rules.Shares, func(s site.Share) expr {
		return table(e.firstMatch("share", s.ID, s.Line, s.When), field("cpus", positive(s.CPUs)), field("mem", positive(s.Memory)))
	})
}

// rules writes the denials, and the milder rules too: routing and filling keep within those.
func (e *exporter) rules() (rules []expr, frozen []string) {
	for _, id := range slices.Sorted(maps.Keys(e.Rules.Levels)) {
		if e.Rules.Levels[id] == site.Deny {
			e.noteAt(e.Rules.Lines["levels."+id], "finding", id, "not enforced: only gsub makes its built-in findings")
		}
	}
	for _, rule := range e.Rules.Rules {
		for _, option := range slices.Concat(rule.Defaults, rule.Append) {
			e.noteAt(rule.Line, "rule", rule.ID, "%s is not added: only gsub adds a rule's options, and the script judges a job without them", option)
		}
		if rule.Level == site.Off || !e.keepJudged(&rule) {
			continue
		}
		selects, _ := e.matcher(rule.When)
		requires, _ := e.matcher(rule.Require)
		deny := rule.Level == site.Deny
		rules = append(rules, wrapped(
			line(field("id", quote(rule.ID)), field("deny", flag(deny)),
				field("of_size", flag(rule.AsksSize())), field("of_access", flag(rule.ShutsOut()))),
			field("when", selects), field("require", requires), when(deny, field("message", quote(message(&rule)))),
			when(deny, field("help", text(help(&rule))))))
		if deny {
			frozen = append(frozen, fieldsBehind(&rule)...)
		} else {
			e.noteAt(rule.Line, "rule", rule.ID, "the script refuses nothing for it, and only gsub prints it: its level is %q", rule.Level)
		}
	}
	slices.Sort(frozen)
	return rules, slices.Compact(frozen)
}

// keepJudged cuts a rule down to what the script can judge, and reports whether anything is left.
func (e *exporter) keepJudged(rule *site.Rule) bool {
	cut := func(m site.Matcher, forbids site.Key) (kept, lost site.Matcher) {
		for _, t := range m {
			// A forbidden option that gsub itself adds cannot be told from the user's own.
			hidden := func(option string) bool { return fieldOf(option).field == "" || e.mayAdd(option) }
			switch {
			case t.Key == forbids && slices.ContainsFunc(t.Names, hidden):
				others := t
				others.Names = slices.DeleteFunc(slices.Clone(t.Names), func(option string) bool { return !hidden(option) })
				t.Names, lost = slices.DeleteFunc(slices.Clone(t.Names), hidden), append(lost, others)
				if len(t.Names) > 0 {
					kept = append(kept, t)
				}
			case e.term(t) == "" || t.Key == site.OptionValue && e.mayAdd(t.Option):
				lost = append(lost, t)
			default:
				kept = append(kept, t)
			}
		}
		return kept, lost
	}
	selects, unselected := cut(rule.When, site.Given)
	requires, unrequired := cut(rule.Require, site.Absent)
	whole := len(selects) == len(rule.When) && (len(requires) > 0 || len(rule.Require) == 0)
	if lost := slices.Concat(unselected, unrequired); len(lost) > 0 {
		how := "not enforced"
		if whole {
			how = "enforced only in part"
		}
		e.noteAt(rule.Line, "rule", rule.ID, "%s: the script cannot tell a job with %s", how, lost)
	}
	rule.When, rule.Require = selects, requires
	return whole
}

// mayAdd reports whether gsub may have added an option by the time that the script sees the job.
func (e *exporter) mayAdd(option string) bool {
	switch option {
	case "partition", "exclude":
		return true
	case "cpus-per-gpu":
		return !e.Rules.NoFilling
	case "mem-per-gpu":
		return slices.ContainsFunc(e.Rules.Shares, func(s site.Share) bool { return s.Memory > 0 })
	default:
		return option == "constraint" && e.Rules.CPUFeature != "" || option == "nice" && e.Rules.BorrowerNice > 0
	}
}

func message(rule *site.Rule) string {
	terms := "the site asks for " + rule.Require.String()
	if len(rule.Require) == 0 {
		terms = "the site takes no job with " + cmp.Or(rule.When.String(), "any options")
	} else if len(rule.When) > 0 {
		terms += " of a job with " + rule.When.String()
	}
	if rule.Message == "" {
		return terms
	}
	return rule.Message + phrase.InBrackets(terms)
}

func help(rule *site.Rule) string {
	return string(when(rule.Fix != "", expr("\nfix: "+rule.Fix)) + when(rule.Link != "", expr("\nsee: "+rule.Link)))
}

// fieldsBehind lists the fields by whose update a job could come to break a rule.
func fieldsBehind(rule *site.Rule) (fields []string) {
	const size = "partition req_nodes exc_nodes features reservation min_nodes max_nodes num_tasks ntasks_per_node ntasks_per_socket " +
		"cpus_per_task min_cpus max_cpus pn_min_cpus sockets_per_node cores_per_socket threads_per_core shared min_mem_per_node min_mem_per_cpu " +
		"tres_per_job tres_per_node tres_per_socket tres_per_task cpus_per_tres mem_per_tres"
	for i, t := range slices.Concat(rule.When, rule.Require) {
		switch shown, _ := nameField(&t); {
		case t.Key == site.Time:
			// An owner can only shorten a job's time.
			selects, r := i < len(rule.When), t.Ranges[0]
			if len(t.Ranges) > 1 || r.Step > 0 || selects && r.Max < float64(job.Unlimited) || !selects && r.Min > 0 {
				fields = append(fields, "time_limit")
			}
		case t.Key == site.PartitionName:
			fields = append(fields, "partition")
		case t.Key == site.Account:
			fields = append(fields, "account")
		case t.Key == site.QOS:
			fields = append(fields, "qos", "account", "partition") // each association has its default
		case t.Key == site.Given || t.Key == site.Absent:
			for _, option := range t.Names {
				// Time stays given, whatever it is changed to.
				if option != "time" || (t.Key == site.Given) == (i < len(rule.When)) {
					fields = append(fields, fieldOf(option).field)
				}
			}
		case shown != "":
			fields = append(fields, shown)
		default:
			fields = append(fields, strings.Fields(size)...)
		}
	}
	return fields
}
