package check

import (
	"cmp"
	"slices"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

func nothingToBorrowCheck() Check {
	return Check{ID: "nothing-to-borrow", Level: site.Note, needsCluster: true, run: nothingToBorrow,
		Summary: "the job agrees to be preempted, and no partition is open to it for that",
		Explanation: "--gsub-borrow and '#GSUB borrow' add the partitions over GPU nodes in which a GPU job may preempt this one, and Slurm " +
			"then requeues it. gsub never borrows where the job would be cancelled, or where GPU jobs could not preempt it. The job goes as usual."}
}

func nothingToBorrow(j *Job) []Finding {
	advised := slices.ContainsFunc(j.Advised, func(o job.Option) bool { return o.Name == "requeue" || o.Name == "open-mode" })
	if !j.Borrow || j.Request.Has("no-requeue") || advised || j.Borrows() && j.Request.Command == job.Sbatch {
		return nil
	}
	why, fix := "no partition over GPU nodes gives way to GPU jobs and requeues its own",
		"ask the administrators for one; 'gsub site audit' prints its lines"
	if open := j.Layout.Borrowable(); j.Request.Command != job.Sbatch {
		why, fix = "Slurm cannot restart a job of "+j.Request.Command.String(), "submit a batch job"
	} else if len(open) > 0 {
		why, fix = cmp.Or(j.Unchanged, open[0].Name+" would give this job nothing that gsub is sure of"), "see 'gsub check' and 'gsub free'"
		if f := fit.In(j.Cluster, j.Request.Without("partition"), open[0]); !f.OK() {
			why = f.Obstacle.Text
		} else if j.Final.Exclude != j.Request.Exclude {
			why, fix = "its own partition holds the same GPU nodes, and there no GPU job could preempt it",
				"name a partition of CPU nodes alone, or none"
		}
	}
	return []Finding{{Message: "the job borrows nothing, and goes as usual: " + why, Fix: fix}}
}
