package check

import (
	"cmp"
	"slices"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

func nothingToBorrowCheck() Check {
	return Check{
		ID: "nothing-to-borrow", Level: site.Note, needsCluster: true, run: nothingToBorrow,
		Summary: "the job agrees to be preempted, and gains no nodes by it",
		Explanation: "--gsub-borrow and '#GSUB borrow' let a CPU job use idle GPU nodes, until a GPU job needs them and " +
			"Slurm puts it back in the queue. gsub never borrows where the job would be cancelled instead, " +
			"or where GPU jobs could not preempt it.",
		Example: Example{Options: "--gsub-borrow"},
	}
}

func nothingToBorrow(j *Job) []Finding {
	isBatch := j.Request.Command == job.Sbatch
	wouldBorrow := slices.ContainsFunc(j.Advised, func(o job.Option) bool {
		return o.Name == "requeue" || o.Name == "open-mode"
	})
	wantsToBorrow := j.Borrow && !j.Request.Has("no-requeue")
	if !wantsToBorrow || wouldBorrow || (isBatch && j.Borrows()) {
		return nil
	}
	why, fix := whyNothingIsBorrowed(j)
	return []Finding{{Message: "the job borrows nothing, and goes as usual: " + why, Fix: fix}}
}

func whyNothingIsBorrowed(j *Job) (why, fix string) {
	const leaveItOut = "leave out --gsub-borrow"
	open := j.Layout.Borrowable()
	switch {
	case j.Request.Command != job.Sbatch:
		return "Slurm cannot restart a job of " + j.Request.Command.String(), "submit a batch job"
	case len(open) == 0:
		return "this cluster has no partition that lends idle GPU nodes", leaveItOut
	}
	f := fit.In(j.Cluster, j.Request.Without("partition"), open[0])
	switch {
	case !f.OK():
		return f.Obstacle.Text, "ask for less, or " + leaveItOut
	case j.Final.Exclude != j.Request.Exclude:
		return "its own partition holds the same GPU nodes, and there no GPU job could preempt it",
			"name a partition of CPU nodes alone, or none"
	default:
		return cmp.Or(j.Unchanged, "gsub is not sure that it would gain by "+open[0].Name), leaveItOut
	}
}
