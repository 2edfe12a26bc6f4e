package advise

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// borrow adds the preemptible partitions over GPU nodes to the list of a job whose owner agrees to be preempted.
func (p *planner) borrow() {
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
	gains := func(f Fit) bool { return f.Uses((*cluster.Class).HasGPUs) && (!r.WantsGPU() || !holdsAll(p.Fits, f)) }
	others := slices.DeleteFunc(p.layout.Borrowable(), func(to *cluster.Partition) bool {
		return slices.Contains(own, to) || !gains(fit.In(p.Cluster, p.Final.Without("partition"), to))
	})
	if m := p.gather(id, slices.Concat(own, others)...); len(m.fits) > len(own) && slices.Equal(partitionsOf(m.fits[:len(own)]), own) {
		reason += "as you allow, it may also run in " + phrase.SomeOf(fit.Names(m.fits[len(own):]), "and") + ", where a GPU job may preempt it"
		p.Added, p.Final = nil, r
		p.add(append([]Change{{id, partitionOption(fit.Names(m.fits)), reason}}, m.restated...)...)
	}
	if !p.borrows() {
		return
	}
	if !r.Has("requeue") {
		p.add(Change{RouteID, job.Option{Name: "requeue", Origin: job.Origin{Source: job.FromGsub}},
			"a preempted job starts again, from the top of its script"})
	}
	if !r.Has("open-mode") {
		p.add(Change{RouteID, option("open-mode", "append"), "a restart keeps the log of the run before"})
	}
}

// borrows reports whether the job may run where it gives way to GPU jobs.
func (sub *subject) borrows() bool {
	return slices.ContainsFunc(sub.Fits, func(f Fit) bool { return f.Uses((*cluster.Class).HasGPUs) && sub.layout.IsBorrowable(f.Partition) })
}

// couldBorrow reports whether the owner's word would open a partition to the job.
func (sub *subject) couldBorrow() bool {
	if sub.Borrow || len(sub.layout.Borrowable()) == 0 {
		return false
	}
	p := planner{subject: *newSubject(sub.Input)}
	p.Borrow, p.body, p.base, p.Fits = true, sub.body, sub.base, sub.base
	p.place()
	return p.borrows()
}

func nothingToBorrowCheck() Check {
	return Check{ID: "nothing-to-borrow", Level: site.Note, needsCluster: true, run: nothingToBorrow,
		Summary: "the job agrees to be preempted, and no partition is open to it for that",
		Explanation: "--gsub-borrow and '#GSUB borrow' add the partitions over GPU nodes in which a GPU job may preempt this one, and Slurm " +
			"then requeues it. gsub never borrows where the job would be cancelled, or where GPU jobs could not preempt it. The job goes as usual."}
}

func nothingToBorrow(sub *subject) []Finding {
	advised := slices.ContainsFunc(sub.Advised, func(c Change) bool { return c.Option.Name == "requeue" || c.Option.Name == "open-mode" })
	if !sub.Borrow || sub.Request.Has("no-requeue") || advised || sub.borrows() && sub.Request.Command == job.Sbatch {
		return nil
	}
	why, fix := "no partition over GPU nodes gives way to GPU jobs and requeues its own",
		"ask the administrators for one; 'gsub site audit' prints its lines"
	if open := sub.layout.Borrowable(); sub.Request.Command != job.Sbatch {
		why, fix = "Slurm cannot restart a job of "+sub.Request.Command.String(), "submit a batch job"
	} else if len(open) > 0 {
		why, fix = cmp.Or(sub.Unchanged, open[0].Name+" would give this job nothing that gsub is sure of"), "see 'gsub check' and 'gsub free'"
		if f := fit.In(sub.Cluster, sub.Request.Without("partition"), open[0]); !f.OK() {
			why = f.Obstacle.Text
		} else if sub.Final.Exclude != sub.Request.Exclude {
			why, fix = "its own partition holds the same GPU nodes, and there no GPU job could preempt it",
				"name a partition of CPU nodes alone, or none"
		}
	}
	return []Finding{{Message: "the job borrows nothing, and goes as usual: " + why, Fix: fix}}
}
