package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// maxExclude keeps an added --exclude under Linux's 128 KiB for one argument.
const maxExclude = 100_000

func (p *planner) routeCPUJob() {
	if !slices.ContainsFunc(p.Base, func(f fit.Fit) bool { return p.Cluster.HasGPUNodes(f.Partition) }) {
		return
	}
	if len(p.Request.Partitions) == 0 && p.moveToCPUPartition(p.Base[0].Partition) {
		return
	}
	if len(p.Base) > 1 {
		p.dropGPUPartitions()
	}
	p.keepOffGPUNodes()
}

// moveToCPUPartition picks the CPU-only partition with the default's CPU nodes, and each leftover one that suits.
func (p *planner) moveToCPUPartition(from *cluster.Partition) bool {
	if !p.Cluster.HasCPUNodes(from) {
		return false
	}
	homes := p.candidates(func(to *cluster.Partition) bool {
		return !p.Cluster.HasGPUNodes(to) && !slices.ContainsFunc(from.Classes, func(class int) bool {
			_, held := slices.BinarySearch(to.Classes, class)
			return !held && !p.Cluster.Classes[class].HasGPUs()
		})
	})
	if homes = slices.DeleteFunc(homes, p.addsCPUs); len(homes) == 0 {
		return false
	}
	members := append([]*cluster.Partition{p.closestTo(homes, from).Partition}, p.Layout.Lenders()...)
	reason := fmt.Sprintf("this job needs no GPU; in %q it could strand GPUs", from.Name)
	// The default stays on the list for the nodes that restrict their cores, if the others can be excluded.
	if p.lendsRestricted(p.Base[0], p.Layout.Lenders()) {
		before := *p
		if p.moveTo(RouteID, "this job needs no GPU; CPU nodes come first, and then the cores that Slurm does not keep for GPUs",
			append(members, from)...) {
			if p.keepOffGPUNodes(); p.keepsOffGPUNodes() && p.Fits[0].Partition == members[0] {
				return true
			}
		}
		*p = before
	}
	return p.moveTo(RouteID, reason, members...)
}

// mayShare reports whether the job may have the unrestricted cores of a slot's nodes. Slurm does not protect their memory.
func mayShare(f fit.Fit, slot fit.Slot) bool {
	return layout.Restricts(slot.Class) && !f.Demand.WholeNodes && withinMemory(f, slot)
}

// lendsRestricted reports whether the job may share some such nodes in a partition, and no leftover partition lends its nodes already.
func (p *planner) lendsRestricted(f fit.Fit, lenders []*cluster.Partition) bool {
	return f.OK() && slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool { return mayShare(f, slot) }) &&
		!slices.ContainsFunc(lenders, func(to *cluster.Partition) bool { return cluster.Overlap(to, f.Partition) })
}

func (p *planner) keepsOffGPUNodes() bool {
	nodes, _ := p.gpuNodesInReach()
	return nodes.Len() == 0
}

// addsCPUs reports whether a partition's MaxMemPerCPU would charge the job for more CPUs than it had.
func (p *planner) addsCPUs(f fit.Fit) bool {
	limit := f.Partition.MaxMemory
	return limit.Per == job.PerCPU && slices.ContainsFunc(p.Base[0].Slots, func(old fit.Slot) bool {
		return !old.Class.HasGPUs() && old.Memory > fit.TimesMiB(limit.Size, old.CPUs)
	})
}

// dropGPUPartitions keeps those of the user's list that hold CPU nodes, are leftover, or give way to GPU jobs.
func (p *planner) dropGPUPartitions() {
	var kept, dropped []string
	for _, f := range p.Base {
		if p.Cluster.HasCPUNodes(f.Partition) || p.Layout.IsLeftover(f.Partition) || p.Layout.IsBorrowable(f.Partition) {
			kept = append(kept, f.Partition.Name)
		} else {
			dropped = append(dropped, f.Partition.Name)
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return
	}
	changes := []Change{{RouteID, view.PartitionOption(kept), "this job needs no GPU, and there are only GPU nodes in " + phrase.SomeOf(dropped, "and")}}
	fits := fit.Each(p.Cluster, p.Request.With(changes[0].Option))
	// A list takes its default time from its first member, which may be gone.
	if restated, needed := p.restatedTime(fits); needed {
		changes = append(changes, restated)
	}
	if p.runsOffGPUNodes(p.Request.With(Options(changes)...)) {
		p.add(changes...)
	}
}

// runsOffGPUNodes reports whether the request is sure to be accepted, and to run on CPU nodes or leftover cores.
func (p *planner) runsOffGPUNodes(r *job.Request) bool {
	fits := fit.Each(p.Cluster, r)
	mayRefuse := func(f fit.Fit) bool {
		return !f.OK() && (f.Obstacle.RefusesList || p.Cluster.Settings.PartitionLimits == cluster.EnforceAll)
	}
	return r.Understood() && !slices.ContainsFunc(fits, mayRefuse) && slices.ContainsFunc(fits, func(f fit.Fit) bool {
		f = p.excusingOwnQOS(f)
		// The user chose a lone partition, so a doubt about access to it is the same with and without gsub.
		open := f.Access == fit.Yes || len(p.Base) == 1
		nodes := fit.UpCPUNodes
		if p.Layout.IsLeftover(f.Partition) {
			nodes = fit.UpNodes
		}
		return open && f.SureOn(nodes) && !p.Splits(f, nodes)
	}) && !p.holdBack(RouteID, p.harmOfNarrowing(fits))
}

// keepOffGPUNodes shuts the job out of the GPU nodes of its mixed partitions.
func (p *planner) keepOffGPUNodes() {
	nodes, borrows := p.gpuNodesInReach()
	if nodes.Len() == 0 {
		return
	}
	const reason = "this job needs no GPU; on a GPU node it would take cores that GPU jobs need"
	var ways []Change
	if feature := p.Rules.CPUFeature; feature != "" && !borrows {
		both := view.Option("constraint", site.AndFeature(p.Final.Constraint, feature))
		// The feature may be on GPU nodes too, or not join the user's expression.
		if !slices.ContainsFunc(fit.Each(p.Cluster, p.Final.With(both)), func(f fit.Fit) bool { return f.Uses((*cluster.Class).HasGPUs) }) {
			ways = append(ways, Change{RouteID, both, reason + " (the site's cpu_feature)"})
		}
	}
	// The user's own list stays as typed: an added option replaces it.
	list := nodes.String()
	if p.Final.Exclude != "" {
		list = p.Final.Exclude + "," + list
	}
	if len(list) <= maxExclude {
		ways = append(ways, Change{RouteID, view.Option("exclude", list), reason})
	}
	for _, way := range ways {
		if p.runsOffGPUNodes(p.Final.With(way.Option)) {
			p.add(way)
			return
		}
	}
}

// gpuNodesInReach returns the GPU nodes of the job's mixed partitions, if it can get any of them.
// Those that a leftover partition on its list lends, or that it may share, are left out.
func (p *planner) gpuNodesInReach() (nodes job.Hosts, borrows bool) {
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
	return nodes, borrows
}
