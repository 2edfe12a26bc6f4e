package advise

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

func matchesAll(m site.Matcher, possibilities []*site.Facts) bool {
	return !slices.ContainsFunc(possibilities, func(facts *site.Facts) bool { return m.Match(facts) != site.Yes })
}

func (p *planner) surelyMatches(m site.Matcher, f Fit) bool {
	return matchesAll(m, p.possibilities([]Fit{f}))
}

// siteRoute returns the first of the site's routes that is sure to match, or nil.
func (p *planner) siteRoute() *site.Route {
	if len(p.Rules.Routes) == 0 {
		return nil
	}
	all := p.possibilities(p.base)
	for _, facts := range all {
		facts.Partitions = p.Request.Partitions
	}
	for i := range p.Rules.Routes {
		if route := &p.Rules.Routes[i]; matchesAll(route.When, all) {
			return route
		}
	}
	return nil
}

func (p *planner) followRoute(route *site.Route) {
	var targets []*cluster.Partition
	for _, name := range route.Targets(p.Cluster.PartitionNames()) {
		if to := p.Cluster.Partition(name); to != nil {
			targets = append(targets, to)
		}
	}
	if !p.moveTo(route.ID, ruleReason("route", route.ID, route.Message), targets...) {
		p.Unchanged = fmt.Sprintf("no partition of the site's route %q can take it", route.ID)
	} else if !p.Request.WantsGPU() && p.Rules.CPUFeature != "" && !p.takesWholeNodes(p.Fits) {
		p.keepOffGPUNodes()
	}
}

func ruleReason(kind, id, message string) string {
	source := fmt.Sprintf("the site's %s %q", kind, id)
	if message == "" {
		return "by " + source
	}
	return message + inBrackets(source)
}

// siteDefaults lists the options that the site's rules add to a routed request.
func (p *planner) siteDefaults(r *job.Request) []Change {
	var changes []Change
	var all []*site.Facts
	for i := range p.Rules.Rules {
		rule := &p.Rules.Rules[i]
		if len(rule.Defaults)+len(rule.Append) == 0 || p.skips(rule.ID) {
			continue
		}
		if all == nil {
			all = p.possibilities(Fits(p.Cluster, r))
		}
		if !matchesAll(rule.When, all) {
			continue
		}
		// The rule matches the user's options, and adds to those in force: gsub may have extended --constraint.
		always := site.Rule{Defaults: rule.Defaults, Append: rule.Append}
		for _, added := range always.Additions(&site.Facts{Request: r}) {
			added.Origin = job.Origin{Source: job.FromGsub}
			if next := r.With(added); next.Understood() {
				r, changes = next, append(changes, Change{rule.ID, added, ruleReason("rule", rule.ID, messageOfDefault(rule))})
			}
		}
	}
	return changes
}

// messageOfDefault keeps the message of a rule with a level for those who break it.
func messageOfDefault(rule *site.Rule) string {
	if rule.Level == site.Off {
		return rule.Message
	}
	return ""
}

// addSiteDefaults adds each rule's options, unless they would stop a job that could run without them.
func (p *planner) addSiteDefaults() {
	changes := p.siteDefaults(p.Final)
	sunk := func(f Fit) bool { return !f.OK() && f.Obstacle.Sinks }
	harmless := func(changes ...Change) bool {
		fits := Fits(p.Cluster, p.Final.With(optionsOf(changes)...))
		return !anyOK(p.Fits) || anyOK(fits) && !slices.ContainsFunc(fits, sunk)
	}
	together := len(changes) > 0 && harmless(changes...)
	for _, change := range changes {
		if together || harmless(change) {
			p.add(change)
			p.stated = p.stated.With(change.Option)
		}
	}
}

// breach is a rule that the job is sure to break.
type breach struct {
	rule *site.Rule
	site.Violation
}

func (p *planner) brokenRules(fits []Fit) []breach {
	if len(p.Rules.Rules) == 0 {
		return nil
	}
	var breaches []breach
	all := p.possibilities(fits)
	for i := range p.Rules.Rules {
		rule := &p.Rules.Rules[i]
		violation, broken := rule.Broken(all[0])
		if broken && !slices.ContainsFunc(all[1:], func(facts *site.Facts) bool {
			_, broken := rule.Broken(facts)
			return !broken
		}) {
			breaches = append(breaches, breach{rule, violation})
		}
	}
	return breaches
}

// breaksMore reports whether the job breaks a rule one way that it keeps the other way.
func (p *planner) breaksMore(fits, other []Fit) bool {
	broken := p.brokenRules(fits)
	if len(broken) == 0 {
		return false
	}
	anyway := map[*site.Rule]bool{}
	for _, b := range p.brokenRules(other) {
		anyway[b.rule] = true
	}
	return slices.ContainsFunc(broken, func(b breach) bool { return !anyway[b.rule] })
}

// ruleFindings reports each broken rule in the site's words, with gsub's numbers after them.
func (p *planner) ruleFindings() []Finding {
	var findings []Finding
	for _, b := range p.brokenRules(p.Fits) {
		message := cmp.Or(b.rule.Message, b.Message)
		if b.rule.Message != "" {
			message += inBrackets(b.Message)
		}
		findings = append(findings, Finding{ID: b.rule.ID, Level: b.rule.Level, Origin: b.Origin, Message: message, Fix: b.Fix, Link: b.rule.Link})
	}
	return findings
}
