package admin

import (
	"fmt"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/layout"
)

// neighbour is what a partition's tier means to the others on its nodes.
type neighbour struct {
	tier         int
	takesCPUJobs bool // gsub or Slurm sends them there
	guarded      bool // its jobs would lose by being overtaken, and it does not rise with the GPU partitions
	preemptible  bool // by any higher tier
}

// tiers is the order of the partitions before any is raised.
type tiers struct {
	preemptByTier bool          // PreemptType=preempt/partition_prio
	onClass       [][]neighbour // with no repeats
	used          []int         // in order
}

func (l survey) tiers() tiers {
	t := tiers{preemptByTier: l.Settings.Preemption == "partition_prio", onClass: make([][]neighbour, len(l.Classes))}
	mixed := l.mixedDefault()
	takesCPUJobs := func(p *cluster.Partition) bool { return p == mixed || l.IsLeftover(p) }
	hasCPUJobs := l.heldBy(l.Select(takesCPUJobs)...)
	for i := range l.Partitions {
		p := &l.Partitions[i]
		meetsCPUJobs := slices.ContainsFunc(p.Classes, func(class int) bool { return hasCPUJobs[class] })
		needsNoRaise := l.Role(p) == layout.GPU && !meetsCPUJobs
		own := neighbour{
			tier:         p.Tier,
			takesCPUJobs: takesCPUJobs(p),
			guarded:      !takesCPUJobs(p) && (needsNoRaise || !l.IsPublic(p)),
			preemptible:  t.preemptByTier && p.Preempts,
		}
		for _, class := range p.Classes {
			if !slices.Contains(t.onClass[class], own) {
				t.onClass[class] = append(t.onClass[class], own)
			}
		}
		t.used = append(t.used, p.Tier)
	}
	slices.Sort(t.used)
	return t
}

// raise is the tier that would put a partition's GPU jobs before the CPU jobs on its nodes.
type raise struct {
	to       int
	possible bool // every job that is safe from preemption stays so
	reorders bool // it would reach a tier that was above it, or pass a guarded partition that was level
}

func (t tiers) raise(p *cluster.Partition) raise {
	const highestTier = 65533
	var neighbours []neighbour
	for _, class := range p.Classes {
		neighbours = append(neighbours, t.onClass[class]...)
	}
	r := raise{to: p.Tier}
	for _, other := range neighbours {
		if other.takesCPUJobs {
			r.to = max(r.to, other.tier+1)
		}
	}
	r.possible = r.to <= highestTier
	nextAbove, _ := slices.BinarySearch(t.used, p.Tier+1)
	r.reorders = nextAbove < len(t.used) && t.used[nextAbove] <= r.to
	for _, other := range neighbours {
		getsPreempted := other.preemptible && other.tier >= p.Tier && other.tier < r.to
		losesRightToPreempt := t.preemptByTier && p.Preempts && other.tier > p.Tier && other.tier <= r.to
		if getsPreempted || losesRightToPreempt {
			r.possible = false
		}
		if other.guarded && other.tier == p.Tier {
			r.reorders = true
		}
	}
	return r
}

// rankGPUPartitions puts GPU jobs before the CPU jobs that wait for the same nodes, where the tiers keep their order.
func (a *auditor) rankGPUPartitions() { a.raiseTiers("") }

// outrankOthers does so for the rest.
func (a *auditor) outrankOthers() {
	kept := a.raiseTiers("the order of the tiers changes: " +
		"these GPU jobs reach or pass partitions that were level with them or above")
	if len(kept) > 0 {
		a.note("PriorityTier stays as it is in %s: a higher one would change who is preempted", names(kept))
	}
}

// raiseTiers changes the order of the tiers only if it is given the cost of that. It returns those that it left.
func (a *auditor) raiseTiers(cost string) (kept []*cluster.Partition) {
	var lines []Line
	var raised []*cluster.Partition
	before := a.tiers()
	for _, p := range a.gpuPartitions() {
		r := before.raise(p)
		switch {
		case r.to == p.Tier:
		case !r.possible, r.reorders && cost == "":
			kept = append(kept, p)
		default:
			p.Tier = r.to
			lines = append(lines, amendPartition(p, setting("PriorityTier", r.to)))
			raised = append(raised, p)
		}
	}
	a.point(Point{
		ID: "gpu-priority",
		Problem: fmt.Sprintf("GPU jobs in %s rank no higher than CPU jobs that may use the same nodes; "+
			"a waiting CPU job then reserves a whole node, and its GPUs idle", names(raised)),
		Lines: lines,
		Cost:  cost,
	})
	return kept
}
