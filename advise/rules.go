package advise

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/phrase"
	"gsub/site"
)

// rulebook holds the site's rules against a job, and changes nothing.
type rulebook struct{ *view.Job }

// siteRoute returns the first of the site's routes that is sure to match, or nil.
func (book rulebook) siteRoute() *site.Route {
	if len(book.Rules.Routes) == 0 {
		return nil
	}
	all := book.Possibilities(book.Base)
	// A whole node comes with its GPUs, which the job may be counting on.
	mayGetGPUs := !book.Request.WantsGPU() && book.TakesWholeNodes(book.Base) &&
		slices.ContainsFunc(book.Base, func(f fit.Fit) bool { return f.Uses((*cluster.Class).HasGPUs) })
	for _, facts := range all {
		facts.Partitions = book.Request.Partitions
		if mayGetGPUs {
			facts.GPUs, facts.GPUsPerNode = site.Amount{}, site.Amount{}
		}
	}
	for i := range book.Rules.Routes {
		if route := &book.Rules.Routes[i]; view.MatchesAll(route.When, all) && len(book.targets(route)) > 0 {
			return route
		}
	}
	return nil
}

func (book rulebook) targets(route *site.Route) []*cluster.Partition {
	var targets []*cluster.Partition
	for _, name := range route.Targets(book.Cluster.PartitionNames()) {
		if to := book.Cluster.Partition(name); to != nil {
			targets = append(targets, to)
		}
	}
	return targets
}

func ruleReason(kind, id, message string) string {
	source := fmt.Sprintf("the site's %s %q", kind, id)
	if message == "" {
		return "by " + source
	}
	return message + phrase.InBrackets(source)
}

// breach is a rule that the job breaks.
type breach struct {
	rule *site.Rule
	site.Violation

	// For a denial: the classes of node on which it holds, and the one that the violation is about.
	classes   []*cluster.Class
	class     *cluster.Class
	facts     *site.Facts
	required  bool // the job names a node of that class
	avoidable bool // the job keeps the rule on some other class
}

// breaches lists the denials that hold on any node that the job could get, and the milder rules that it breaks
// however it turns out.
func (book rulebook) breaches(fits []fit.Fit) (breaches []breach) {
	possibilities := sync.OnceValue(func() []*site.Facts { return book.Possibilities(fits) })
	outcomes := sync.OnceValue(func() []outcome { return book.outcomes(fits) })
	for i := range book.Rules.Rules {
		var b breach
		broken := false
		if rule := &book.Rules.Rules[i]; rule.Level == site.Deny {
			b, broken = book.denial(rule, outcomes())
		} else if rule.Level != site.Off {
			b, broken = alwaysBroken(rule, possibilities())
		}
		if broken {
			breaches = append(breaches, b)
		}
	}
	return breaches
}

func alwaysBroken(rule *site.Rule, possibilities []*site.Facts) (breach, bool) {
	violation, broken := rule.Broken(possibilities[0])
	for _, facts := range possibilities[1:] {
		if broken {
			_, broken = rule.Broken(facts)
		}
	}
	return breach{rule: rule, Violation: violation}, broken
}

// brokenRules lists the breaches that no choice of nodes avoids.
func (book rulebook) brokenRules(fits []fit.Fit) []breach {
	return slices.DeleteFunc(book.breaches(fits), func(b breach) bool { return b.avoidable })
}

// shutsOut reports whether a rule denies the job a partition for who submits it.
func (book rulebook) shutsOut(f fit.Fit) bool {
	return slices.ContainsFunc(book.brokenRules([]fit.Fit{f}), func(b breach) bool { return b.rule.ShutsOut() })
}

// breaksMore reports whether the job breaks a rule one way that it keeps, or can avoid, the other way.
func (book rulebook) breaksMore(fits, other []fit.Fit) bool {
	broken := book.breaches(fits)
	if len(broken) == 0 {
		return false
	}
	anyway := book.breaches(other)
	return slices.ContainsFunc(broken, func(b breach) bool {
		isAsBad := func(old breach) bool { return old.rule == b.rule && (b.avoidable || !old.avoidable) }
		return !slices.ContainsFunc(anyway, isAsBad)
	})
}

// ruleFindings reports each broken rule in the site's words, with gsub's numbers after them.
// A denial that other nodes avoid still stands here, since the job could not be kept to those.
func (p *planner) ruleFindings() []check.Finding {
	findings, breaches := p.leftOutFindings(), p.book.breaches(p.Fits)
	if slices.ContainsFunc(breaches, func(b breach) bool { return b.rule.Level == site.Deny && !b.avoidable }) {
		breaches = slices.DeleteFunc(breaches, func(b breach) bool { return b.avoidable })
	}
	for _, b := range breaches {
		if b.avoidable || b.required {
			b.Message = b.placed()
		}
		if p.Final.WholeNodes && b.leavesGPUsIdle() && b.rule.Fix == "" && b.rule.AsksSize() {
			b.Origin = p.OriginOf("exclusive")
			b.Fix = fmt.Sprintf("remove --exclusive, or ask for all %d GPUs of each node", b.class.GPUs())
		}
		message := cmp.Or(b.rule.Message, b.Message)
		if b.rule.Message != "" {
			message += phrase.InBrackets(b.Message)
		}
		findings = append(findings, check.Finding{
			ID: b.rule.ID, Level: b.rule.Level, Origin: b.Origin, Message: message, Fix: b.Fix, Link: b.rule.Link,
		})
	}
	return findings
}

// leavesGPUsIdle reports whether the job asks for some of its node's GPUs, but not for all.
func (b breach) leavesGPUsIdle() bool {
	return b.class != nil && b.facts.GPUsPerNode.Value > 0 && int(b.facts.GPUsPerNode.Value) < b.class.GPUs()
}
