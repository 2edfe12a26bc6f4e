package advise

import (
	"cmp"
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

// outcome is a way in which the job could really run. It breaks a rule if each reading of it does.
type outcome struct {
	class    *cluster.Class // nil if no node fits
	readings []*site.Facts
}

// outcomes lists the job on each class of node and type of GPU: on the fewest nodes that hold it, which Slurm tries first,
// and on the most that it asks for.
func (book rulebook) outcomes(fits []fit.Fit) (all []outcome) {
	names := fit.Names(fits)
	if len(fits) == 0 {
		fits, names = []fit.Fit{fit.In(book.Cluster, book.Final, &cluster.Partition{})}, book.Final.Partitions
	}
	for _, f := range fits {
		d, slots := f.Demand, f.Slots
		if len(slots) == 0 && (f.OK() || !fit.AnyOK(fits)) {
			slots = []fit.Slot{{Tasks: fit.Unbounded, GPUs: fit.Unbounded}}
		}
		least := d.MinNodes
		if d.Asked.MinNodes == 0 {
			least = max(least, book.requiredNodes().Len())
		}
		most := max(least, min(d.NodeLimit(), f.Nodes()))
		for _, slot := range slots {
			sizes := []int{min(most, max(least, fit.CeilDiv(d.Tasks, slot.Tasks), fit.CeilDiv(d.GPUs, max(1, slot.GPUs))))}
			if d.Asked.MaxNodes > d.Asked.MinNodes {
				sizes = append(sizes, most)
			}
			types := []string{d.GPUType}
			if d.GPUType == "" && slot.Class != nil && d.WantsWholeGPUs() {
				types = slot.Class.GPUTypes()
			}
			for _, nodes := range sizes {
				for _, gpuType := range types {
					o := outcome{slot.Class, book.readings(f, slot.Class, nodes)}
					for _, facts := range o.readings {
						facts.Partitions, facts.GPUType = names, gpuType
					}
					all = append(all, o)
				}
			}
		}
	}
	return all
}

// readings gives a job with counts of sockets both the CPUs that it states, and all those of its nodes.
func (book rulebook) readings(f fit.Fit, class *cluster.Class, nodes int) []*site.Facts {
	r := *f.Demand.Asked
	if r.SocketsPerNode+r.CoresPerSocket+r.TasksPerSocket+len(r.GRESPerSocket) == 0 || class == nil {
		return []*site.Facts{book.Facts(f, class, nodes)}
	}
	d := &f.Demand
	d.Asked, d.Tasks = &r, cmp.Or(d.Tasks, r.ImpliedTasks)
	d.GPUsPerNode = max(d.GPUsPerNode, job.CountGPUs(r.GRESPerSocket)*max(1, r.SocketsPerNode))
	r.SocketsPerNode, r.CoresPerSocket, r.TasksPerSocket, r.GRESPerSocket = 0, 0, 0, nil
	stated := book.Facts(f, class, nodes)
	r.MinCPUs = class.CPUs
	return []*site.Facts{stated, book.Facts(f, class, nodes)}
}

func (book rulebook) requiredNodes() job.Hosts {
	nodes, _ := job.ParseHosts(book.Final.NodeList) // the judge has read it
	return nodes
}

// denial holds a rule against each outcome. The breach is certain if no class of node is free of it, or if the job names one that is not.
func (book rulebook) denial(rule *site.Rule, outcomes []outcome) (b breach, broken bool) {
	for _, o := range outcomes {
		violation, breaks := rule.Broken(o.readings[0])
		if breaks && len(o.readings) > 1 {
			_, breaks = rule.Broken(o.readings[1])
		}
		if !breaks || slices.Contains(b.classes, o.class) {
			continue
		}
		b.rule, b.classes = rule, append(b.classes, o.class)
		if required := book.requires(o.class); len(b.classes) == 1 || required && !b.required {
			b.Violation, b.facts, b.class, b.required = violation, o.readings[0], o.class, required
		}
	}
	b.avoidable = !b.required && slices.ContainsFunc(outcomes, func(o outcome) bool { return !slices.Contains(b.classes, o.class) })
	return b, b.rule != nil
}

func (book rulebook) requires(class *cluster.Class) bool {
	if class == nil || book.Final.NodeList == "" {
		return false
	}
	nodes, _ := job.ParseHosts(class.Nodes) // the snapshot's own
	return nodes.Minus(book.requiredNodes()).Len() < nodes.Len()
}

// keepOffDeniedNodes excludes the nodes on which the job would break a deny rule, if others can run it, and reports whether it did.
// No user can skip this: without it the job is denied.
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
	if !runs && !waitsAnyway || p.judge.Option(exclude).Found() {
		return false
	}
	b := denials[0]
	p.add(Change{b.rule.ID, exclude, b.where() + " " + b.Message + phrase.InBrackets(fmt.Sprintf("the site's rule %q", b.rule.ID))})
	return true
}

// where names the kind of node on which a denial holds.
func (b breach) where() string {
	if b.facts.GPUType != "" {
		return "on " + b.facts.GPUType + " nodes"
	}
	if b.class == nil {
		return "in some of its partitions"
	}
	return fmt.Sprintf("on nodes with %s and %s", phrase.Count(b.class.CPUs, "CPU"), b.class.Memory.Human())
}
