package check

import (
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func nodesDownCheck() Check {
	return Check{
		ID: "nodes-down", Level: site.Note, needsCluster: true, run: nodesDown,
		Summary:     "the nodes that can hold the job are down, drained or reserved",
		Explanation: "Slurm accepts the job, and it waits until they are back. 'sinfo -R' gives the reasons.",
		Example:     Example{Given: "the V100 nodes are drained", Options: "--gres=gpu:v100:1 --cpus-per-task=4"},
	}
}

func nodesDown(j *Job) []Finding {
	fits := fit.Usable(j.MayGo)
	mayBeUp := func(f fit.Fit) bool { return f.Up() || f.Partition.Unseen > 0 }
	if j.Brief || len(fits) == 0 || slices.ContainsFunc(fits, mayBeUp) {
		return nil
	}
	return []Finding{{
		Origin: j.OriginOf("partition"),
		Message: fmt.Sprintf("too many of the nodes in %s that can hold this job are down, drained or reserved",
			phrase.SomeOf(fit.Names(fits), "and")),
		Fix: useOneOf([]string{elsewhere(j, fit.Fit.Up)}, "wait for them; 'sinfo -R' says why they are down"),
	}}
}

func nearMissCheck() Check {
	return Check{
		ID: "near-miss", Level: site.Note, needsCluster: true, run: nearMiss,
		Summary: "a slightly smaller job would fit what is free now",
		Explanation: "The job does not fit what is free at this moment, but would with somewhat fewer CPUs, less memory " +
			"or less time. This is no promise of a start: other jobs may be ahead in the queue.",
		Example: Example{Given: "each CPU node has 12 CPUs free", Options: "--partition=cpu --cpus-per-task=16"},
	}
}

func nearMiss(j *Job) []Finding {
	fits := fit.Usable(j.MayGo)
	// A cap counts jobs that the snapshot does not show, so the room under one is not known.
	open := slices.DeleteFunc(slices.Clone(fits), func(f fit.Fit) bool {
		return f.Partition.MaxCPUsPerNode > 0 || !f.Demand.Modelled()
	})
	if j.Brief || len(open) == 0 || slices.ContainsFunc(fits, fit.Fit.Now) || fit.Waits(j.Final) {
		return nil
	}
	fitsNow := func(r *job.Request) bool {
		return slices.ContainsFunc(open, func(f fit.Fit) bool { return fit.In(j.Cluster, r, f.Partition).Now() })
	}
	var findings []Finding
	for _, k := range view.Reducibles(j.Final, fit.LimitCPUs) {
		if k.Name == "ntasks" || k.Name == "ntasks-per-node" {
			continue // fewer tasks make another job
		}
		if lowered, value, ok := k.Reduce(j.Final, fit.CeilDiv(k.Value, 2), fitsNow); ok {
			change := fmt.Sprintf("%s instead of %d", phrase.Count(value, "CPU"), k.Value)
			if lowered.Name == view.MemoryOption(j.Final.Memory).Name {
				change = fmt.Sprintf("%s of memory instead of %s", job.MiB(value).Human(), job.MiB(k.Value).Human())
			}
			findings = append(findings, Finding{
				Origin: j.OriginOf(k.Name), Message: "with " + change + " it fits a node that is free now",
				Fix: "use " + lowered.String() + ", if the job can do with that",
			})
			break
		}
	}
	return append(findings, nearlyBorrows(j)...)
}

// nearlyBorrows finds a leftover partition that only the job's time keeps it out of.
func nearlyBorrows(j *Job) []Finding {
	routed := slices.ContainsFunc(j.Added, func(o job.Option) bool { return o.Name == "partition" })
	if !routed || j.Final.WantsGPU() || len(j.Request.Partitions) > 0 {
		return nil
	}
	for _, to := range j.Layout.Lenders() {
		// Past three times the limit it is another kind of job.
		isClose := to.MaxTime > 0 && to.MaxTime < j.Final.Time && j.Final.Time <= 3*to.MaxTime
		if !isClose {
			continue
		}
		shorter := view.Option("time", to.MaxTime.String())
		if f := fit.In(j.Cluster, j.Request.With(shorter), to); j.Router.Takes(f) && f.Now() {
			return []Finding{{
				Origin: j.OriginOf("time"), Fix: "use " + shorter.String() + ", if the job can do with that",
				Message: fmt.Sprintf("at %s it could also use %s, whose nodes have cores free now",
					to.MaxTime.Human(), to.Name),
			}}
		}
	}
	return nil
}
