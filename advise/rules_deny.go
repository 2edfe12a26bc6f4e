package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func (book rulebook) requiredNodes() job.Hosts {
	nodes, _ := job.ParseHosts(book.Final.NodeList) // the judge has read it
	return nodes
}

// denial holds a rule against each outcome. The job cannot avoid the breach if no class of node is free of it, or
// if it names a node that is not.
func (book rulebook) denial(rule *site.Rule, outcomes []outcome) (b breach, broken bool) {
	for _, o := range outcomes {
		violation, breaks := o.breaks(rule)
		if !breaks || slices.Contains(b.classes, o.class) {
			continue
		}
		b.rule, b.classes = rule, append(b.classes, o.class)
		required := book.requires(o.class)
		if len(b.classes) == 1 || (required && !b.required) {
			b.Violation, b.facts, b.class, b.required = violation, o.facts, o.class, required
		}
	}
	isFree := func(o outcome) bool { return !slices.Contains(b.classes, o.class) }
	b.avoidable = !b.required && slices.ContainsFunc(outcomes, isFree)
	return b, b.rule != nil
}

func (book rulebook) requires(class *cluster.Class) bool {
	if class == nil || book.Final.NodeList == "" {
		return false
	}
	nodes, _ := job.ParseHosts(class.Nodes) // the snapshot's own
	return nodes.Minus(book.requiredNodes()).Len() < nodes.Len()
}

// keepOffDeniedNodes excludes the nodes on which the job would break a deny rule, if others can run it, and
// reports whether it did. No user can skip this: without it the job is denied.
func (p *planner) keepOffDeniedNodes() bool {
	var denials []breach
	var lists []string
	for _, b := range p.book.breaches(p.Fits) {
		if b.rule.Level != site.Deny {
			continue
		}
		if !b.avoidable || slices.Contains(b.classes, nil) {
			return false
		}
		denials = append(denials, b)
		for _, class := range b.classes {
			lists = append(lists, class.Nodes)
		}
	}
	if len(denials) == 0 {
		return false
	}
	nodes, _ := job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	exclude := view.Option("exclude", strings.TrimPrefix(p.Final.Exclude+","+nodes.String(), ","))
	left := fit.Each(p.Cluster, p.Final.With(exclude))
	runs := fit.AnyOK(left) && !slices.ContainsFunc(left, fit.Fit.RefusesList)
	waitsAnyway := !fit.AnyOK(p.Fits) && slices.ContainsFunc(left, func(f fit.Fit) bool { return len(f.Slots) > 0 })
	if (!runs && !waitsAnyway) || p.judge.Option(exclude).Found() {
		return false
	}
	b := denials[0]
	source := phrase.InBrackets(fmt.Sprintf("the site's rule %q", b.rule.ID))
	p.add(Change{b.rule.ID, exclude, b.placed() + source})
	// Slurm refuses a job if the nodes that it prefers cannot hold it.
	if p.Final.Has("prefer") && !fit.AnyOK(fit.Each(p.Cluster, preferring(p.Final))) {
		p.add(Change{b.rule.ID, view.Option("prefer", ""), "it may not have the nodes that it prefers" + source})
	}
	return true
}

// placed is the violation's message, with the kind of node on which it holds.
func (b breach) placed() string {
	switch {
	case b.class == nil && b.facts.GPUType == "":
		return "in some of its partitions " + b.Message
	case b.rule.AsksNode():
		return b.Message // it names the nodes itself
	case b.facts.GPUType != "":
		return "on " + b.facts.GPUType + " nodes " + b.Message
	default:
		return fmt.Sprintf("on nodes with %s and %s %s", phrase.Count(b.class.CPUs, "CPU"),
			b.class.Memory.Human(), b.Message)
	}
}
