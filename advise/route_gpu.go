package advise

import (
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
)

func (p router) routeGPUJob() {
	switch {
	case len(p.Request.Partitions) > 0:
	case !fit.AnyOK(p.Base):
		p.rescueGPUJob()
	case p.Cluster.HasCPUNodes(p.Base[0].Partition):
		p.moveToGPUPartition(p.Base[0])
	}
}

// gpuCandidates lists the partitions that gsub may choose by itself, and that can take this GPU job.
func (p router) gpuCandidates(suitable func(*cluster.Partition) bool) []fit.Fit {
	return p.candidates(func(to *cluster.Partition) bool {
		return p.Cluster.HasGPUNodes(to) && !p.Layout.IsLeftover(to) && suitable(to)
	})
}

// moveToGPUPartition picks the GPU-only partitions that hold every node that the job could get in the default.
func (p router) moveToGPUPartition(from fit.Fit) {
	fits := p.gpuCandidates(func(to *cluster.Partition) bool { return !p.Cluster.HasCPUNodes(to) })
	reason := fmt.Sprintf("this job needs a GPU; waiting in %q would hold back CPU jobs", from.Partition.Name)
	holders := slices.DeleteFunc(slices.Clone(fits), func(f fit.Fit) bool { return !view.HoldsAll([]fit.Fit{f}, from) })
	if len(holders) > 0 {
		p.moveTo(RouteID, reason, p.closestTo(holders, from.Partition).Partition)
		return
	}
	// With one partition for each type of GPU it takes several, and a job never spans two.
	reachable := view.ClassesOf(from)
	elsewhere := func(f fit.Fit) bool { return !f.Uses(func(c *cluster.Class) bool { return reachable[c] }) }
	fits = widest(slices.DeleteFunc(fits, func(f fit.Fit) bool {
		return p.Layout.IsPrivate(f.Partition) || elsewhere(f)
	}))
	if m := p.gather(RouteID, partitionsOf(fits)...); view.HoldsAll(m.fits, from) {
		p.make(RouteID, reason, m)
	}
}

// rescueGPUJob finds the ordinary partitions for a job that the default cannot run.
func (p router) rescueGPUJob() {
	fits := p.gpuCandidates(func(to *cluster.Partition) bool { return !p.Layout.IsCondo(to) })
	fits = view.Preferring(fits, func(f fit.Fit) bool { return !p.Layout.IsPrivate(f.Partition) })
	fits = view.Preferring(fits, fit.Fit.Up)
	for _, isLesser := range p.lesserNodes() {
		if proper, lesser := p.without(fits, isLesser); len(proper) > 0 {
			fits, p.lesser = proper, append(p.lesser, lesser...)
		}
	}
	fits = p.preferred(view.Preferring(fits, func(f fit.Fit) bool { return !f.Partition.IsForDisplays() }))
	reason := "this job needs a GPU, and the cluster has no default partition"
	if len(p.Base) > 0 {
		reason = "the default partition cannot run this GPU job: " + p.Base[0].Obstacle.Text
	}
	p.moveTo(RouteID, reason, partitionsOf(widest(fits))...)
}

// lesserNodes has a test for each kind of node that a rescued job gets only if no other fits, the worst first.
func (p router) lesserNodes() []func(*cluster.Class) bool {
	var forDisplays, usual []*cluster.Class
	for _, partition := range p.Layout.Select((*cluster.Partition).IsForDisplays) {
		forDisplays = append(forDisplays, p.Cluster.ClassesOf(partition)...)
	}
	if len(p.Base) > 0 {
		usual = slices.Clone(p.Base[0].Demand.Classes)
		usual = slices.DeleteFunc(usual, func(c *cluster.Class) bool { return !c.HasGPUs() })
	}
	unlikeTheDefault := func(c *cluster.Class) bool {
		own := c.Hardware()
		return !slices.ContainsFunc(usual, func(old *cluster.Class) bool {
			other := old.Hardware()
			return own.RunsProgramsOf(other) && own.HasGPUsLike(other, false)
		})
	}
	return []func(*cluster.Class) bool{
		func(c *cluster.Class) bool { return c.IsForDisplays() || slices.Contains(forDisplays, c) },
		(*cluster.Class).HasLesserGPUs,
		unlikeTheDefault, // whose GPU nodes the job may only have been too long or too large for
		p.unusual(func(c *cluster.Class) bool { return c.Architecture() != "x86_64" }),
		p.unusual((*cluster.Class).HasGPUsWithoutCUDA),
	}
}

// unusual turns a test for hardware that is rare elsewhere round, on a cluster that has mostly such GPU nodes.
func (p router) unusual(isRare func(*cluster.Class) bool) func(*cluster.Class) bool {
	rare, common := 0, 0
	for i := range p.Cluster.Classes {
		if class := &p.Cluster.Classes[i]; isRare(class) {
			rare += class.Count * class.GPUs()
		} else {
			common += class.Count * class.GPUs()
		}
	}
	isUsualHere := rare > 2*common
	return func(c *cluster.Class) bool { return isRare(c) != isUsualHere }
}

// without returns the fits that can still run the job without some of their nodes, and those nodes.
func (p router) without(fits []fit.Fit, unwanted func(*cluster.Class) bool) (left []fit.Fit, gone []*cluster.Class) {
	for class := range view.ClassesOf(fits...) {
		if unwanted(class) {
			gone = append(gone, class)
		}
	}
	if len(gone) == 0 {
		return fits, nil
	}
	for _, f := range fits {
		r := f.Demand.Asked
		if narrowed := fit.In(p.Cluster, r.With(excluding(r, nodesOf(gone))), f.Partition); narrowed.Up() {
			left = append(left, narrowed)
		}
	}
	return left, gone
}
