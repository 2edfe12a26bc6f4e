package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// cpuRouter keeps a job with no GPU off the cores that GPU jobs need.
type cpuRouter struct {
	router
	overflow job.Hosts // the GPU nodes that this job may use all the same
}

func (p cpuRouter) routeCPUJob() {
	if !slices.ContainsFunc(p.Base, func(f fit.Fit) bool { return p.Cluster.HasGPUNodes(f.Partition) }) {
		return
	}
	if len(p.Request.Partitions) == 0 && p.moveToCPUPartition(p.Base[0].Partition) {
		return
	}
	if len(p.Base) > 1 {
		p.dropGPUPartitions()
	}
	if !p.attempt(p.overflowInPlace) {
		p.keepOffGPUNodes()
	}
}

// attempt takes back the changes of a step that fails, but keeps its reasons for holding back.
func (p cpuRouter) attempt(step func() bool) bool {
	before := *p.planner
	if step() {
		return true
	}
	before.Held, before.RestsOnLoad = p.Held, p.RestsOnLoad
	*p.planner = before
	return false
}

// moveToCPUPartition picks the CPU-only partition with the default's CPU nodes, and each leftover one that suits.
func (p cpuRouter) moveToCPUPartition(from *cluster.Partition) bool {
	if !p.Cluster.HasCPUNodes(from) {
		return false
	}
	homes := p.candidates(func(to *cluster.Partition) bool {
		return !p.Cluster.HasGPUNodes(to) && p.hasCPUNodesOf(from, to)
	})
	if len(homes) == 0 {
		return false
	}
	home, lenders := p.closestTo(homes, from).Partition, p.Layout.Lenders()
	members := append([]*cluster.Partition{home}, lenders...)
	useUnrestrictedCores := func() bool {
		const reason = "this job needs no GPU; CPU nodes come first, " +
			"and then the cores that Slurm does not keep for GPUs"
		return lendsRestricted(p.Base[0], lenders) && p.keepDefaultOnList(reason, members, from)
	}
	return p.attempt(useUnrestrictedCores) ||
		p.attempt(func() bool { return p.overflowFrom(home) }) ||
		p.moveTo(RouteID, fmt.Sprintf("this job needs no GPU; in %q it could strand GPUs", from.Name), members...)
}

// hasCPUNodesOf reports whether a partition has all the CPU nodes of another.
func (p cpuRouter) hasCPUNodesOf(from, to *cluster.Partition) bool {
	isMissing := func(class int) bool {
		_, held := slices.BinarySearch(to.Classes, class)
		return !held && !p.Cluster.Classes[class].HasGPUs()
	}
	return !slices.ContainsFunc(from.Classes, isMissing)
}

// keepDefaultOnList lists the default after the other partitions, and excludes its GPU nodes that lend nothing.
// It reports whether all of that worked.
func (p cpuRouter) keepDefaultOnList(reason string, others []*cluster.Partition, mixed *cluster.Partition) bool {
	if !p.moveTo(RouteID, reason, append(slices.Clone(others), mixed)...) {
		return false
	}
	p.keepOffGPUNodes()
	return p.keepsOffGPUNodes() && p.Fits[0].Partition == others[0] && p.Fits[len(p.Fits)-1].Partition == mixed
}

// mayShare reports whether the job may have the unrestricted cores of a slot's nodes.
// Slurm does not protect their memory.
func mayShare(f fit.Fit, slot fit.Slot) bool {
	return layout.Restricts(slot.Class) && !f.Demand.WholeNodes && hold.WithinMemory(f, slot)
}

// lendsRestricted reports whether the job may share some such nodes in a partition,
// and no leftover partition lends its nodes already.
func lendsRestricted(f fit.Fit, lenders []*cluster.Partition) bool {
	return f.OK() && slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool { return mayShare(f, slot) }) &&
		!slices.ContainsFunc(lenders, func(to *cluster.Partition) bool { return cluster.Overlap(to, f.Partition) })
}

func (p cpuRouter) keepsOffGPUNodes() bool {
	nodes, _ := p.gpuNodesInReach()
	return nodes.Len() == 0
}

// dropGPUPartitions keeps those of the user's list that hold CPU nodes, are leftover, or give way to GPU jobs.
func (p cpuRouter) dropGPUPartitions() {
	var kept, dropped []string
	for _, in := range partitionsOf(p.Base) {
		if p.Cluster.HasCPUNodes(in) || p.Layout.IsLeftover(in) || p.Layout.IsBorrowable(in) {
			kept = append(kept, in.Name)
		} else {
			dropped = append(dropped, in.Name)
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return
	}
	reason := "this job needs no GPU, and there are only GPU nodes in " + phrase.SomeOf(dropped, "and")
	changes := []Change{{RouteID, view.PartitionOption(kept), reason}}
	fits := fit.Each(p.Cluster, p.Request.With(changes[0].Option))
	// A list takes its default time from its first member, which may be gone.
	if restated, needed := p.restatedTime(fits); needed {
		changes = append(changes, restated)
	}
	if p.runsOffGPUNodes(p.Request.With(Options(changes)...)) {
		p.add(changes...)
	}
}

// keepOffGPUNodes shuts the job out of the GPU nodes of its mixed partitions.
func (p cpuRouter) keepOffGPUNodes() {
	nodes, borrows := p.gpuNodesInReach()
	if nodes.Len() == 0 {
		return
	}
	const reason = "this job needs no GPU; on a GPU node it would take cores that GPU jobs need"
	var ways []Change
	if feature := p.Rules.CPUFeature; feature != "" && !borrows {
		both := view.Option("constraint", site.AndFeature(p.Final.Constraint, feature))
		// The feature may be on GPU nodes too, or not join the user's expression.
		if !slices.ContainsFunc(fit.Each(p.Cluster, p.Final.With(both)), usesGPUNodes) {
			ways = append(ways, Change{RouteID, both, reason + " (the site's cpu_feature)"})
		}
	}
	exclusion := Change{RouteID, excluding(p.Final, nodes), reason}
	if p.overflow.Len() > 0 {
		exclusion.Reason = "the GPUs of these nodes need their cores; the job may overflow onto " + p.overflow.String()
	}
	ways = append(ways, exclusion)
	for _, way := range ways {
		if !p.holdBack(RouteID, p.judge.Option(way.Option)) && p.runsOffGPUNodes(p.Final.With(way.Option)) {
			p.add(way)
			return
		}
	}
}

func usesGPUNodes(f fit.Fit) bool { return f.Uses((*cluster.Class).HasGPUs) }

// gpuNodesInReach returns the GPU nodes of the job's mixed partitions, if it can get any of them.
// Those that a leftover partition on its list lends, that it may share, or that take its overflow, are left out.
func (p cpuRouter) gpuNodesInReach() (nodes job.Hosts, borrows bool) {
	lent := map[*cluster.Class]bool{}
	for _, f := range p.Fits {
		if p.Layout.IsLeftover(f.Partition) {
			borrows = true
			for _, class := range f.Demand.Classes {
				lent[class] = true
			}
		}
		for _, slot := range f.Slots {
			if mayShare(f, slot) {
				lent[slot.Class], borrows = true, true
			}
		}
	}
	barred := func(class *cluster.Class) bool { return class.HasGPUs() && !lent[class] }
	var lists []string
	for _, f := range p.Fits {
		if f.Uses(barred) && p.Cluster.HasCPUNodes(f.Partition) && !p.Layout.IsBorrowable(f.Partition) {
			for _, class := range f.Demand.Classes {
				if barred(class) {
					lists = append(lists, class.Nodes)
				}
			}
		}
	}
	nodes, _ = job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	if own := p.Fits[0].Demand.Excluded; own != nil {
		nodes = nodes.Minus(*own)
	}
	return nodes.Minus(p.overflow), borrows || p.overflow.Len() > 0
}

// runsOffGPUNodes reports whether the request is sure to run on CPU nodes or leftover cores, and loses nothing else.
func (p cpuRouter) runsOffGPUNodes(r *job.Request) bool {
	return !p.holdBack(RouteID, p.judge.Narrowing(fit.Each(p.Cluster, r)))
}

// isPlaced reports whether a job with no GPU can reach none of the cores that GPU jobs need.
func (p cpuRouter) isPlaced() bool {
	return !p.Request.WantsGPU() && p.Unchanged == "" && p.keepsOffGPUNodes()
}
