package advise

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// route sends the job where the site's rules say or, with no rule for it, where it wastes no GPU.
func (p *planner) route() {
	if p.Skips(RouteID) {
		return
	}
	route := p.siteRoute()
	switch {
	case route != nil && p.Skips(route.ID):
	case route != nil:
		p.followRoute(route)
	case p.TakesWholeNodes(p.Base):
		p.Unchanged = "it takes whole nodes"
	case p.Request.WantsGPU():
		p.routeGPUJob()
	default:
		p.routeCPUJob()
	}
	p.borrow()
	p.rankBorrower()
}

// rankBorrower keeps waiting CPU jobs from reserving the GPU nodes whose spare cores they may use.
func (p *planner) rankBorrower() {
	borrows := slices.ContainsFunc(p.Fits, func(f fit.Fit) bool { return p.Layout.IsLeftover(f.Partition) })
	if nice := p.Rules.BorrowerNice; nice > 0 && borrows && !p.Request.WantsGPU() && !p.Request.Has("nice", "priority") {
		p.add(Change{RouteID, view.Option("nice", strconv.Itoa(nice)),
			"jobs that borrow the cores of GPU nodes wait behind GPU jobs (the site's borrower_nice)"})
	}
}

// widest drops each partition that adds no node to those with more nodes or, on a tie, a shorter limit.
func widest(fits []fit.Fit) []fit.Fit {
	slices.SortStableFunc(fits, func(a, b fit.Fit) int {
		return cmp.Or(b.Nodes()-a.Nodes(), cmp.Compare(maxTime(a.Partition), maxTime(b.Partition)))
	})
	var kept []fit.Fit
	held := map[*cluster.Class]bool{}
	for _, f := range fits {
		if f.Uses(func(class *cluster.Class) bool { return !held[class] }) {
			kept = append(kept, f)
			maps.Copy(held, classesOf(f))
		}
	}
	return kept
}

// preferred narrows the fits to those of the best rank.
func (p *planner) preferred(fits []fit.Fit) []fit.Fit {
	best := fit.Unbounded
	for _, f := range fits {
		best = min(best, p.Rank(f))
	}
	return slices.DeleteFunc(fits, func(f fit.Fit) bool { return p.Rank(f) > best })
}

// closestTo picks, of the preferred partitions, the one that differs least from that which the job would have had.
func (p *planner) closestTo(fits []fit.Fit, from *cluster.Partition) fit.Fit {
	gap := func(f fit.Fit) job.Minutes {
		return max(maxTime(f.Partition)-maxTime(from), maxTime(from)-maxTime(f.Partition))
	}
	return slices.MinFunc(p.preferred(fits), func(a, b fit.Fit) int { return cmp.Or(a.Nodes()-b.Nodes(), cmp.Compare(gap(a), gap(b))) })
}

func maxTime(p *cluster.Partition) job.Minutes { return cmp.Or(p.MaxTime, job.Unlimited) }

func classesOf(fits ...fit.Fit) map[*cluster.Class]bool {
	classes := map[*cluster.Class]bool{}
	for _, f := range fits {
		for _, slot := range f.Slots {
			classes[slot.Class] = true
		}
	}
	return classes
}

// holdsAll reports whether the job can use, in one of the fits, each class that it can use in the other.
func holdsAll(fits []fit.Fit, other fit.Fit) bool {
	classes := classesOf(fits...)
	return !slices.ContainsFunc(other.Slots, func(slot fit.Slot) bool { return !classes[slot.Class] })
}

func partitionsOf(fits []fit.Fit) []*cluster.Partition {
	partitions := make([]*cluster.Partition, len(fits))
	for i, f := range fits {
		partitions[i] = f.Partition
	}
	return partitions
}
