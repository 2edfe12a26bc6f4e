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
	fits = widest(slices.DeleteFunc(fits, func(f fit.Fit) bool { return p.Layout.IsPrivate(f.Partition) || elsewhere(f) }))
	if m := p.gather(RouteID, partitionsOf(fits)...); view.HoldsAll(m.fits, from) {
		p.make(RouteID, reason, m)
	}
}

// rescueGPUJob finds the ordinary partitions for a job that the default cannot run.
func (p router) rescueGPUJob() {
	fits := p.gpuCandidates(func(to *cluster.Partition) bool { return !p.Layout.IsCondo(to) })
	fits = view.Preferring(fits, func(f fit.Fit) bool { return !p.Layout.IsPrivate(f.Partition) })
	fits = p.preferred(view.Preferring(fits, fit.Fit.Up))
	reason := "this job needs a GPU, and the cluster has no default partition"
	if len(p.Base) > 0 {
		reason = "the default partition cannot run this GPU job: " + p.Base[0].Obstacle.Text
	}
	p.moveTo(RouteID, reason, partitionsOf(widest(fits))...)
}
