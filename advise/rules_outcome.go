package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

// outcome is a way in which the job could really run. The exported script's outcomes.lua lists the same.
type outcome struct {
	class *cluster.Class // nil if no node fits
	facts *site.Facts
	other *site.Facts // where its CPUs are in doubt, the reading that must break a rule too

	ofOneNode bool   // the amounts for each node and GPU are those of one node, and not the averages
	evenFix   string // how to give each node the same, if that would change this one
}

func (o outcome) breaks(rule *site.Rule) (site.Violation, bool) {
	violation, broken := rule.Broken(o.facts)
	if broken && o.other != nil {
		_, broken = rule.Broken(o.other)
	}
	if o.ofOneNode {
		violation.Message = strings.Replace(violation.Message, "this job has", "one node of this job may get", 1)
		violation.Fix = cmp.Or(rule.Fix, o.evenFix, violation.Fix)
	}
	return violation, broken
}

// outcomes lists the job on each class of node and type of GPU.
func (book rulebook) outcomes(fits []fit.Fit) (all []outcome) {
	names := fit.Names(fits)
	if len(fits) == 0 {
		fits = []fit.Fit{fit.In(book.Cluster, book.Final, &cluster.Partition{})}
		names = book.Final.Partitions
	}
	for _, f := range fits {
		slots := slices.Concat(f.Slots, book.preferredSlots(f))
		if len(slots) == 0 && (f.OK() || !fit.AnyOK(fits)) {
			slots = []fit.Slot{{Tasks: fit.Unbounded, GPUs: fit.Unbounded}}
		}
		for _, slot := range slots {
			types := []string{f.Demand.GPUType}
			if f.Demand.GPUType == "" && slot.Class != nil && f.Demand.WantsWholeGPUs() {
				types = slot.Class.GPUTypes()
			}
			for _, gpuType := range types {
				for _, o := range book.outcomesOn(f, slot) {
					o.facts.Partitions, o.facts.GPUType = names, gpuType
					if o.other != nil {
						o.other.Partitions, o.other.GPUType = names, gpuType
					}
					all = append(all, o)
				}
			}
		}
	}
	return all
}

// preferredSlots lists the nodes that the job prefers. Slurm first tries those without its --constraint.
func (book rulebook) preferredSlots(f fit.Fit) []fit.Slot {
	r := f.Demand.Asked
	if r.Constraint == "" || !r.Has("prefer") {
		return nil
	}
	return fit.In(book.Cluster, preferring(r), f.Partition).Slots
}

func preferring(r *job.Request) *job.Request {
	return r.With(view.Option("constraint", r.Options["prefer"].Value))
}

// outcomesOn lists the job on the fewest nodes of a slot that hold it, which Slurm tries first, and with a range on
// the most.
func (book rulebook) outcomesOn(f fit.Fit, slot fit.Slot) (all []outcome) {
	f.Demand.Tasks = max(f.Demand.Tasks, f.Demand.Asked.Tasks) // Slurm takes more than --ntasks-per-gpu implies
	d := f.Demand
	least := d.MinNodes
	if d.Asked.MinNodes == 0 {
		least = max(least, book.requiredNodes().Len())
	}
	most := max(least, min(d.NodeLimit(), f.Nodes()))
	sizes := []int{min(most, max(least, fit.CeilDiv(d.Tasks, slot.Tasks), fit.CeilDiv(d.GPUs, max(1, slot.GPUs))))}
	if d.Asked.MaxNodes > d.Asked.MinNodes {
		sizes = append(sizes, most)
	}
	for _, nodes := range sizes {
		if countsSockets(d.Asked) && slot.Class != nil {
			all = append(all, book.bySockets(f, slot.Class, nodes))
			continue
		}
		even := outcome{class: slot.Class, facts: book.Facts(f, slot.Class, nodes)}
		all = append(all, even)
		evenAnyway := d.WholeNodes || d.Asked.Overcommit || d.Asked.TasksPerGPU > 0 || !even.facts.GPUs.Known
		if nodes > 1 && slot.Class != nil && !evenAnyway {
			for _, part := range f.Extremes(slot.Class, nodes) {
				all = append(all, book.onOneNode(f, even, part))
			}
		}
	}
	return all
}

func countsSockets(r *job.Request) bool {
	return r.SocketsPerNode+r.CoresPerSocket+r.TasksPerSocket+len(r.GRESPerSocket) > 0
}

// bySockets gives a job with counts of sockets both the CPUs that it states, and all those of its nodes.
func (book rulebook) bySockets(f fit.Fit, class *cluster.Class, nodes int) outcome {
	r, d := *f.Demand.Asked, &f.Demand
	d.Asked, d.Tasks = &r, cmp.Or(d.Tasks, r.ImpliedTasks)
	d.GPUsPerNode = max(d.GPUsPerNode, job.CountGPUs(r.GRESPerSocket)*max(1, r.SocketsPerNode))
	r.SocketsPerNode, r.CoresPerSocket, r.TasksPerSocket, r.GRESPerSocket = 0, 0, 0, nil
	stated := book.Facts(f, class, nodes)
	r.MinCPUs = class.CPUs
	return outcome{class: class, facts: stated, other: book.Facts(f, class, nodes)}
}

// onOneNode is an even outcome with the ratios of a node that gets an uneven part of the job.
func (book rulebook) onOneNode(f fit.Fit, even outcome, part fit.Part) outcome {
	f.Demand.Tasks, f.Demand.GPUs = part.Tasks, part.GPUs
	node, facts := book.Facts(f, even.class, 1), *even.facts
	facts.GPUsPerNode = node.GPUs
	facts.CPUsPerNode = node.CPUs
	facts.CPUsPerGPU = node.CPUsPerGPU
	facts.MemoryPerNode, facts.MemoryPerGPU = node.Memory, node.MemoryPerGPU

	nodes := facts.Nodes.Value
	isUnfair := func(own int, total site.Amount) bool { return math.Abs(float64(own)-total.Value/nodes) >= 1 }
	fix := ""
	if isUnfair(part.Tasks, facts.Tasks) {
		fix += fmt.Sprintf(" --ntasks-per-node=%.0f", math.Ceil(facts.Tasks.Value/nodes))
	}
	if part.GPUs > 0 && isUnfair(part.GPUs, facts.GPUs) {
		each := strings.TrimPrefix(fmt.Sprintf("%s:%.0f", f.Demand.GPUType, even.facts.GPUsPerNode.Value), ":")
		fix += " --gpus-per-node=" + each + " in place of --gpus"
	}
	if fix != "" {
		fix = fmt.Sprintf("give each node the same: --nodes=%.0f", nodes) + fix
	}
	return outcome{class: even.class, facts: &facts, ofOneNode: true, evenFix: fix}
}
