package advise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

// router chooses where a job goes.
type router struct{ mover }

// route sends the job where the site's rules say or, with no rule for it, where it wastes no GPU.
func (p router) route() {
	route := p.book.siteRoute()
	switch {
	case route != nil && p.Skips(route.ID):
	case route != nil:
		p.followRoute(route)
	case p.TakesWholeNodes(p.Base):
		p.Unchanged = hold.TakesWholeNodes
	case p.Request.WantsGPU():
		p.routeGPUJob()
	default:
		cpuRouter{router: p}.routeCPUJob()
	}
	isUnexplained := route == nil && len(p.Added) == 0 && len(p.Held) == 0
	if isUnexplained && p.wantsMove() && !(cpuRouter{router: p}).isPlaced() {
		p.holdBack(RouteID, p.judge.NoMove())
	}
	p.borrow()
	p.rankBorrower()
}

// rankBorrower keeps waiting CPU jobs from reserving the GPU nodes whose spare cores they may use.
func (p router) rankBorrower() {
	borrows := slices.ContainsFunc(p.Fits, func(f fit.Fit) bool { return p.Layout.IsLeftover(f.Partition) }) ||
		p.overflows()
	nice, statesPriority := p.Rules.BorrowerNice, p.Request.Has("nice", "priority")
	if nice > 0 && borrows && !p.Request.WantsGPU() && !statesPriority {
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
			maps.Copy(held, view.ClassesOf(f))
		}
	}
	return kept
}

// preferred narrows the fits to those of the best rank.
func (p router) preferred(fits []fit.Fit) []fit.Fit {
	best := fit.Unbounded
	for _, f := range fits {
		best = min(best, p.Rank(f))
	}
	return slices.DeleteFunc(fits, func(f fit.Fit) bool { return p.Rank(f) > best })
}

// closestTo picks, of the preferred partitions, the one that differs least from that which the job would have had.
func (p router) closestTo(fits []fit.Fit, from *cluster.Partition) fit.Fit {
	gap := func(f fit.Fit) job.Minutes {
		return max(maxTime(f.Partition)-maxTime(from), maxTime(from)-maxTime(f.Partition))
	}
	return slices.MinFunc(p.preferred(fits), func(a, b fit.Fit) int {
		return cmp.Or(a.Nodes()-b.Nodes(), cmp.Compare(gap(a), gap(b)))
	})
}

func maxTime(p *cluster.Partition) job.Minutes { return cmp.Or(p.MaxTime, job.Unlimited) }

func partitionsOf(fits []fit.Fit) []*cluster.Partition {
	partitions := make([]*cluster.Partition, len(fits))
	for i, f := range fits {
		partitions[i] = f.Partition
	}
	return partitions
}

func (p router) followRoute(route *site.Route) {
	if !p.moveTo(route.ID, ruleReason("route", route.ID, route.Message), p.book.targets(route)...) {
		p.Unchanged = fmt.Sprintf("no partition of the site's route %q is sure to run it "+
			"with the time and memory that it has now", route.ID)
		if len(p.Held) == 0 {
			p.holdBack(RouteID, hold.Cause{ID: hold.NoBetterPartition, Text: p.Unchanged})
		}
	} else if !p.Request.WantsGPU() && p.Rules.CPUFeature != "" && !p.TakesWholeNodes(p.Fits) {
		cpuRouter{router: p}.keepOffGPUNodes()
	}
}
