package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// maxExclude keeps an added --exclude under Linux's 128 KiB for one argument.
const maxExclude = 100_000

func (p *planner) routeCPUJob() {
	if !slices.ContainsFunc(p.base, func(f Fit) bool { return p.Cluster.HasGPUNodes(f.Partition) }) {
		return
	}
	if len(p.Request.Partitions) == 0 && p.moveToCPUPartition(p.base[0].Partition) {
		return
	}
	if len(p.base) > 1 {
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
			return !held && hasNoGPUs(&p.Cluster.Classes[class])
		})
	})
	if homes = slices.DeleteFunc(homes, p.addsCPUs); len(homes) == 0 {
		return false
	}
	members := append([]*cluster.Partition{p.likest(homes, from).Partition}, p.leftovers()...)
	return p.moveTo(RouteID, fmt.Sprintf("this job needs no GPU; in %q it could strand GPUs", from.Name), members...)
}

// addsCPUs reports whether a partition's MaxMemPerCPU would charge the job for more CPUs than it had.
func (p *planner) addsCPUs(f Fit) bool {
	limit := f.Partition.MaxMemory
	return limit.Per == job.PerCPU && slices.ContainsFunc(p.base[0].Slots, func(old Slot) bool {
		return hasNoGPUs(old.Class) && old.Memory > timesMiB(limit.Size, old.CPUs)
	})
}

// leftovers lists the leftover partitions that gsub may choose by itself.
func (p *planner) leftovers() []*cluster.Partition {
	var found []*cluster.Partition
	for i := range p.Cluster.Partitions {
		if to := &p.Cluster.Partitions[i]; p.isLeftover(to) && p.isOrdinary(to) && !p.isPrivate(to) {
			found = append(found, to)
		}
	}
	return found
}

// dropGPUPartitions keeps those of the user's list that hold CPU nodes or are leftover.
func (p *planner) dropGPUPartitions() {
	var kept, dropped []string
	for _, f := range p.base {
		if p.Cluster.HasCPUNodes(f.Partition) || p.isLeftover(f.Partition) {
			kept = append(kept, f.Partition.Name)
		} else {
			dropped = append(dropped, f.Partition.Name)
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return
	}
	changes := []Change{{RouteID, partitionOption(kept), "this job needs no GPU, and there are only GPU nodes in " + someOf(dropped, "and")}}
	fits := Fits(p.Cluster, p.Request.With(changes[0].Option))
	// A list takes its default time from its first member, which may be gone.
	if restated, needed := p.restatedTime(fits); needed {
		changes = append(changes, restated)
	}
	if p.runsOffGPUNodes(p.Request.With(optionsOf(changes)...)) {
		p.add(changes...)
	}
}

// runsOffGPUNodes reports whether the request is sure to be accepted, and to run on CPU nodes or leftover cores.
func (p *planner) runsOffGPUNodes(r *job.Request) bool {
	fits := Fits(p.Cluster, r)
	mayRefuse := func(f Fit) bool {
		return !f.OK() && (f.Obstacle.Sinks || p.Cluster.Settings.PartitionLimits == cluster.EnforceAll)
	}
	return r.Understood() && !slices.ContainsFunc(fits, mayRefuse) && slices.ContainsFunc(fits, func(f Fit) bool {
		f = p.excusingOwnQOS(f)
		// The user chose a lone partition, so a doubt about its door is the same with and without gsub.
		open := f.access == yes || len(p.base) == 1
		view := upCPUNodes
		if p.isLeftover(f.Partition) {
			view = upNodes
		}
		return open && f.sureOn(view) && !p.splits(f, view)
	})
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
		both := option("constraint", site.AndFeature(p.Final.Constraint, feature))
		// The feature may be on GPU nodes too, or not join the user's expression.
		if !slices.ContainsFunc(Fits(p.Cluster, p.Final.With(both)), func(f Fit) bool { return f.uses(hasGPUs) }) {
			ways = append(ways, Change{RouteID, both, reason + " (the site's cpu_feature)"})
		}
	}
	// The user's own list stays as typed: an added option replaces it.
	list := nodes.String()
	if p.Final.Exclude != "" {
		list = p.Final.Exclude + "," + list
	}
	if len(list) <= maxExclude {
		ways = append(ways, Change{RouteID, option("exclude", list), reason})
	}
	for _, way := range ways {
		if p.runsOffGPUNodes(p.Final.With(way.Option)) {
			p.add(way)
			return
		}
	}
}

// gpuNodesInReach returns the GPU nodes of the job's mixed partitions, if it can get any of them.
// Those that a leftover partition on its list lends are left out.
func (p *planner) gpuNodesInReach() (nodes job.Hosts, borrows bool) {
	lent := map[*cluster.Class]bool{}
	for _, f := range p.Fits {
		if p.isLeftover(f.Partition) {
			borrows = true
			for _, class := range f.demand.classes {
				lent[class] = true
			}
		}
	}
	barred := func(class *cluster.Class) bool { return hasGPUs(class) && !lent[class] }
	var lists []string
	for _, f := range p.Fits {
		if f.uses(barred) && p.Cluster.HasCPUNodes(f.Partition) {
			for _, class := range f.demand.classes {
				if barred(class) {
					lists = append(lists, class.Nodes)
				}
			}
		}
	}
	nodes, _ = job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	if own := p.Fits[0].demand.excluded; own != nil {
		nodes = nodes.Minus(*own)
	}
	return nodes, borrows
}
