package advise

import (
	"fmt"
	"path/filepath"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// share is what belongs to one GPU of a node.
type share struct {
	cpus   int // in whole cores
	spare  int // those that leftover partitions do not lend out
	memory job.MiB
	stated *site.Share // nil if the hardware alone decides
}

// shareOf divides a node among its GPUs, unless the site has a figure for this job.
func (p *planner) shareOf(f Fit, class *cluster.Class) share {
	gpus, lent := max(1, class.GPUs()), 0
	for i := range p.Cluster.Partitions {
		// Each cap counts only its own partition's jobs, so caps add up.
		if other := &p.Cluster.Partitions[i]; other.MaxCPUsPerNode > 0 && other != f.Partition && other.State == cluster.PartitionUp &&
			slices.ContainsFunc(other.Classes, func(i int) bool { return &p.Cluster.Classes[i] == class }) && p.isLeftover(other) {
			lent += other.MaxCPUsPerNode
		}
	}
	cores := func(cpus int) int { return max(1, cpus/gpus/class.CPUsPerCore) * class.CPUsPerCore }
	s := share{cpus: cores(class.CPUs), spare: cores(class.CPUs - lent), memory: class.Memory / job.MiB(gpus)}
	if len(p.Rules.Shares) == 0 {
		return s
	}
	if s.stated = p.Rules.Share(p.facts(f, class, f.demand.minNodes)); s.stated == nil {
		return s
	}
	if s.stated.CPUs > 0 {
		s.cpus, s.spare = s.stated.CPUs, s.stated.CPUs
	}
	if s.stated.Memory > 0 {
		s.memory = s.stated.Memory
	}
	return s
}

// source names the site's share for a reason: `the site's share "h100"`.
func (p *planner) source(s *site.Share) string {
	if s.ID != "" {
		return fmt.Sprintf("the site's share %q", s.ID)
	}
	return fmt.Sprintf("the site's share at %s:%d", filepath.Base(p.Rules.Path), s.Line)
}

// gpuName writes "one a100" or, for untyped or mixed GPUs, "one GPU".
func gpuName(f Fit, class *cluster.Class) string {
	if kind := gpuTypeOn(f.demand, class); kind != "" {
		return "one " + kind
	}
	return "one GPU"
}

// gpuTypeOn is the type of GPU that the job would get on such a node, or "".
func gpuTypeOn(d demand, class *cluster.Class) string {
	if d.gpuType != "" || class == nil || !d.wantsWholeGPUs() {
		return d.gpuType
	}
	if types := class.GPUTypes(); len(types) == 1 {
		return types[0]
	}
	return ""
}

// portion is one class of node that the job may get, before it is filled.
type portion struct {
	fit   Fit
	slot  Slot
	share share
}

func (p *planner) portions(fits []Fit) []portion {
	var all []portion
	for _, f := range fits {
		for _, slot := range f.Slots {
			if hasGPUs(slot.Class) {
				all = append(all, portion{f, slot, p.shareOf(f, slot.Class)})
			}
		}
	}
	return all
}

// with works out what the job would take of the node after a change, and whether the node still holds it.
func (o portion) with(change func(*demand)) (Slot, bool) {
	d, r := o.fit.demand.strictly(), *o.fit.demand.Request
	d.Request = &r
	change(&d)
	slot, lack := d.take(room{class: o.slot.Class, count: o.slot.Count}, o.slot.Tasks, o.slot.GPUs)
	return slot, lack.limit == 0
}

func (o portion) withCPUs(perGPU int) (Slot, bool) {
	return o.with(func(d *demand) { d.CPUsPerGPU, d.cpusPerGPU = perGPU, perGPU })
}
