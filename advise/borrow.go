package advise

import (
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// borrow adds the preemptible partitions over GPU nodes to the list of a job whose owner agrees to be preempted.
func (p router) borrow() {
	if !p.mayBorrow() {
		return
	}
	p.listPreemptible()
	if !p.Borrows() {
		return
	}
	r := p.Request
	if !r.Has("requeue") {
		p.add(Change{RouteID, job.Option{Name: "requeue", Origin: job.Origin{Source: job.FromGsub}},
			"a preempted job starts again, from the top of its script"})
	}
	if !r.Has("open-mode") {
		p.add(Change{RouteID, view.Option("open-mode", "append"), "a restart keeps the log of the run before"})
	}
}

func (p router) mayBorrow() bool {
	r := p.Request
	mayRestart := p.Borrow && r.Command == job.Sbatch && !r.Has("no-requeue")
	// These hold in every partition of a list.
	keptOffGPUNodes := slices.ContainsFunc(p.Added, func(c Change) bool {
		return c.Option.Name == "exclude" || c.Option.Name == "constraint"
	})
	return mayRestart && p.Unchanged == "" && len(p.Fits) > 0 && !keptOffGPUNodes
}

// listPreemptible makes the job's list anew, with the preemptible partitions that give it more nodes at its end.
func (p router) listPreemptible() {
	own := partitionsOf(p.Fits)
	givesNothing := func(to *cluster.Partition) bool {
		f := fit.In(p.Cluster, p.Final.Without("partition"), to)
		hasThoseGPUs := p.Request.WantsGPU() && view.HoldsAll(p.Fits, f)
		return slices.Contains(own, to) || !usesGPUNodes(f) || hasThoseGPUs
	}
	id, reason := RouteID, ""
	if len(p.Added) > 0 {
		id, reason = p.Added[0].ID, p.Added[0].Reason+"; "
	}
	m := p.gather(id, slices.Concat(own, slices.DeleteFunc(p.Layout.Borrowable(), givesNothing))...)
	if len(m.fits) <= len(own) || !slices.Equal(partitionsOf(m.fits[:len(own)]), own) {
		return
	}
	added := phrase.SomeOf(fit.Names(m.fits[len(own):]), "and")
	reason += "as you allow, it may also run in " + added + ", where a GPU job may preempt it"
	p.Added, p.Final = nil, p.Request
	p.add(append([]Change{{id, view.PartitionOption(fit.Names(m.fits)), reason}}, m.restated...)...)
}
