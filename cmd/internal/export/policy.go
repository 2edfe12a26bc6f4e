package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/site"
)

// policy is a rules file in Lua.
type policy struct {
	*site.Rules
	partitions                       expr
	routes, shares, denials, remarks []expr
	ids                              map[expr]string // of the rows that have one
	asked                            site.Matcher    // every term of those rules
	omissions                        []Omission
}

func newPolicy(l layout.Layout) *policy {
	p := &policy{Rules: l.Rules, ids: map[expr]string{}}
	for _, route := range l.Rules.Routes {
		if targets := route.Targets(l.PartitionNames()); len(targets) > 0 && !p.NoRouting {
			to := field("to", table(each(targets, quote)...))
			p.routes = append(p.routes, p.firstMatch("route", route.ID, route.Line, route.When, to))
		}
	}
	for _, share := range l.Rules.Shares {
		if amounts := line(field("cpus", positive(share.CPUs)), field("mem", positive(share.Memory))); !p.NoFilling {
			p.shares = append(p.shares, p.firstMatch("share", share.ID, share.Line, share.When, amounts))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.Levels)) {
		if p.Levels[id] == site.Deny {
			p.omit(id, p.Lines["levels."+id], "finding "+id, "not enforced: only gsub makes its built-in findings")
		}
	}
	for _, rule := range l.Rules.Rules {
		p.addRule(rule)
	}
	own := each(l.Partitions, func(partition cluster.Partition) expr { return p.partition(&partition, &l.Settings) })
	p.partitions = field("partitions", rows(own...))
	return p
}

func (p *policy) tables() expr {
	return join(",\n  ", field("routes", rows(p.routes...)), field("shares", rows(p.shares...)),
		field("denials", rows(p.denials...)), field("remarks", rows(p.remarks...)),
		line(asksEachNode(p.asked), field("named_fields", quote(namedFields(p.asked)))))
}

func asksEachNode(m site.Matcher) expr {
	return field("asks_each_node", flag(slices.ContainsFunc(m, func(t site.Term) bool { return t.Key.VariesByNode() })))
}

func (p *policy) omit(denial string, line int, what, why string) {
	p.omissions = append(p.omissions, Omission{fmt.Sprintf("%s:%d: %s: %s", p.Path, line, what, why), denial})
}

// firstMatch writes a route or a share. One that the script cannot judge has no effect, but still comes before the
// later ones: a job that may match it is left alone.
func (p *policy) firstMatch(kind, id string, at int, m site.Matcher, effect expr) expr {
	seen, unseen := splitBySight(m)
	if len(unseen) > 0 {
		p.omit("", at, strings.TrimSpace(kind+" "+id), "jobs that may match it are left as they are: "+cannotTell(unseen))
		effect = ""
	}
	row := wrapped(line(field("id", text(id)), field("when", matcher(seen))), effect)
	p.ids[row] = id
	return row
}

func cannotTell(m site.Matcher) string { return "the script cannot tell a job with " + m.String() }

// partition writes nothing for one that is like any other, so that a new one needs no new export.
func (p *policy) partition(partition *cluster.Partition, set *cluster.Settings) expr {
	own := p.Partitions[partition.Name]
	fits := when(len(own.Fits) > 0 && len(p.routes) > 0, matcher(own.Fits))
	if _, unseen := splitBySight(own.Fits); len(unseen) > 0 && fits != "" {
		p.omit("", own.Line, "partition "+partition.Name, "no job is sent there: "+cannotTell(unseen))
		fits = "false"
	}
	defaults := hiddenDefaults(partition.CountsMemory, partition.CPUsPerGPU, int64(partition.MemoryPerGPU))
	differs := fits != "" || defaults != hiddenDefaults(set.CountsMemory, set.CPUsPerGPU, int64(set.MemoryPerGPU))
	return when(differs, keyed(quote(partition.Name), table(defaults, field("fits", fits))))
}

func (p *policy) addRule(rule site.Rule) {
	for _, option := range slices.Concat(rule.Defaults, rule.Append) {
		p.omit("", rule.Line, "rule "+rule.ID, option.String()+" is not added: only gsub adds a rule's options")
	}
	if rule.Level == site.Off {
		return
	}
	selects, unselected := p.judged(rule.When, site.Given)
	requires, unrequired := p.judged(rule.Require, site.Absent)
	remains := len(selects) == len(rule.When) && (len(requires) > 0 || len(rule.Require) == 0)
	if lost := slices.Concat(unselected, unrequired); len(lost) > 0 {
		denial, verb, extent := "", "logged", "not %s"
		if rule.Level == site.Deny {
			denial, verb = rule.ID, "enforced"
		}
		if remains {
			extent = "%s only in part"
		}
		p.omit(denial, rule.Line, "rule "+rule.ID, fmt.Sprintf(extent, verb)+": "+cannotTell(lost))
	}
	if !remains {
		return
	}
	rule.When, rule.Require = selects, requires
	row := ruleRow(&rule)
	p.ids[row], p.asked = rule.ID, slices.Concat(p.asked, selects, requires)
	if rule.Level == site.Deny {
		p.denials = append(p.denials, row)
	} else {
		p.remarks = append(p.remarks, row)
	}
}

func ruleRow(rule *site.Rule) expr {
	explained := func(t site.Term) expr { return term(t, wording(rule, &t)) }
	test := field("require", table(join(",\n        ", each(rule.Require, explained)...)))
	if t := rule.Offence(); len(rule.Require) == 0 && t != nil {
		test = field("offence", explained(*t))
	} else if len(rule.Require) == 0 {
		test = field("offence", table(field("message", quote(site.NoticeForAll))))
	}
	return wrapped(
		line(field("id", quote(rule.ID)), field("level", quote(rule.Level.String())), field("when", matcher(rule.When))),
		line(field("asks_size", flag(rule.AsksSize())), asksEachNode(slices.Concat(rule.When, rule.Require)),
			field("message", text(rule.Message)), field("fix", text(rule.Fix)), field("link", text(rule.Link))), test)
}

// judged parts a matcher into what the script can judge, and the rest. The options of the forbidding key are
// parted one by one.
func (p *policy) judged(m site.Matcher, forbidding site.Key) (kept, lost site.Matcher) {
	for _, t := range m {
		switch {
		case t.Key == forbidding:
			hidden := func(option string) bool { return fieldOf(option).field == "" || p.gsubMayAdd(option) }
			shown, others := t, t
			shown.Names = slices.DeleteFunc(slices.Clone(t.Names), hidden)
			others.Names = slices.DeleteFunc(slices.Clone(t.Names), func(option string) bool { return !hidden(option) })
			kept, lost = append(kept, shown), append(lost, others)
		case term(t, "") == "" || (t.Key == site.OptionValue && p.gsubMayAdd(t.Option)):
			lost = append(lost, t)
		default:
			kept = append(kept, t)
		}
	}
	isEmpty := func(t site.Term) bool { return cmp.Or(len(t.Names), len(t.Ranges)) == 0 }
	return slices.DeleteFunc(kept, isEmpty), slices.DeleteFunc(lost, isEmpty)
}

// gsubMayAdd reports whether the script may see an option that is gsub's, and so cannot hold it against the user.
func (p *policy) gsubMayAdd(option string) bool {
	switch option {
	case "partition", "exclude":
		return true
	case "time", "prefer":
		return !p.NoRouting
	case "cpus-per-gpu", "cpus-per-task":
		return !p.NoFilling
	case "mem-per-gpu":
		return slices.ContainsFunc(p.Shares, func(s site.Share) bool { return s.Memory > 0 })
	case "constraint":
		return p.CPUFeature != ""
	default:
		return option == "nice" && p.BorrowerNice > 0
	}
}
