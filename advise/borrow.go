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
	r, own := p.Request, partitionsOf(p.Fits)
	// An exclusion holds in every partition of a list.
	if !p.Borrow || p.Unchanged != "" || r.Command != job.Sbatch || r.Has("no-requeue") || len(own) == 0 ||
		slices.ContainsFunc(p.Added, func(c Change) bool { return c.Option.Name == "exclude" || c.Option.Name == "constraint" }) {
		return
	}
	id, reason := RouteID, ""
	if len(p.Added) > 0 {
		id, reason = p.Added[0].ID, p.Added[0].Reason+"; "
	}
	gains := func(f fit.Fit) bool {
		return f.Uses((*cluster.Class).HasGPUs) && (!r.WantsGPU() || !view.HoldsAll(p.Fits, f))
	}
	others := slices.DeleteFunc(p.Layout.Borrowable(), func(to *cluster.Partition) bool {
		return slices.Contains(own, to) || !gains(fit.In(p.Cluster, p.Final.Without("partition"), to))
	})
	if m := p.gather(id, slices.Concat(own, others)...); len(m.fits) > len(own) && slices.Equal(partitionsOf(m.fits[:len(own)]), own) {
		reason += "as you allow, it may also run in " + phrase.SomeOf(fit.Names(m.fits[len(own):]), "and") + ", where a GPU job may preempt it"
		p.Added, p.Final = nil, r
		p.add(append([]Change{{id, view.PartitionOption(fit.Names(m.fits)), reason}}, m.restated...)...)
	}
	if !p.Borrows() {
		return
	}
	if !r.Has("requeue") {
		p.add(Change{RouteID, job.Option{Name: "requeue", Origin: job.Origin{Source: job.FromGsub}},
			"a preempted job starts again, from the top of its script"})
	}
	if !r.Has("open-mode") {
		p.add(Change{RouteID, view.Option("open-mode", "append"), "a restart keeps the log of the run before"})
	}
}
