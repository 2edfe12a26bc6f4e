package advise

import (
	"fmt"
	"slices"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func nodesDownCheck() Check {
	return Check{ID: "nodes-down", Level: site.Note, needsCluster: true, run: nodesDown,
		Summary:     "the nodes that can hold the job are down, drained or reserved",
		Explanation: "Slurm accepts the job, and it waits until they are back. 'sinfo -R' gives the administrators' reasons."}
}

func nodesDown(sub *subject) []Finding {
	fits := fit.Usable(sub.mayGo)
	if sub.Brief || len(fits) == 0 || slices.ContainsFunc(fits, func(f Fit) bool { return f.Up() || f.Partition.Unseen > 0 }) {
		return nil
	}
	return []Finding{{Origin: sub.originOf("partition"),
		Message: fmt.Sprintf("too many of the nodes in %s that can hold this job are down, drained or reserved", phrase.SomeOf(fit.Names(fits), "and")),
		Fix:     useOneOf([]string{elsewhere(sub, Fit.Up)}, "wait for them; 'sinfo -R' says why they are down")}}
}

func nearMissCheck() Check {
	return Check{ID: "near-miss", Level: site.Note, needsCluster: true, run: nearMiss,
		Summary: "a slightly smaller job would fit what is free now",
		Explanation: "The job does not fit what is free at this moment, but would with somewhat fewer CPUs, less memory or less time. " +
			"This is no promise of a start: other jobs may be ahead in the queue."}
}

func nearMiss(sub *subject) []Finding {
	fits := fit.Usable(sub.mayGo)
	// A cap counts jobs that the snapshot does not show, so the room under one is not known.
	open := slices.DeleteFunc(slices.Clone(fits), func(f Fit) bool { return f.Partition.MaxCPUsPerNode > 0 || !f.Demand.Modelled() })
	if sub.Brief || len(open) == 0 || slices.ContainsFunc(fits, Fit.Now) || fit.Waits(sub.Final) {
		return nil
	}
	fitsNow := func(r *job.Request) bool {
		return slices.ContainsFunc(open, func(f Fit) bool { return fit.In(sub.Cluster, r, f.Partition).Now() })
	}
	var findings []Finding
	for _, k := range reducibles(sub.Final, LimitCPUs) {
		if k.name == "ntasks" || k.name == "ntasks-per-node" {
			continue // fewer tasks make another job
		}
		if lowered, value, ok := k.reduce(sub.Final, fit.CeilDiv(k.value, 2), fitsNow); ok {
			change := fmt.Sprintf("%s instead of %d", phrase.Count(value, "CPU"), k.value)
			if lowered.Name == memoryOption(sub.Final.Memory).Name {
				change = fmt.Sprintf("%s of memory instead of %s", job.MiB(value).Human(), job.MiB(k.value).Human())
			}
			findings = append(findings, Finding{Origin: sub.originOf(k.name), Fix: "use " + lowered.String() + ", if the job can do with that",
				Message: "with " + change + " it fits a node that is free now"})
			break
		}
	}
	return append(findings, nearlyBorrows(sub)...)
}

// nearlyBorrows finds a leftover partition that only the job's time keeps it out of.
func nearlyBorrows(sub *subject) []Finding {
	routed := slices.ContainsFunc(sub.Added, func(c Change) bool { return c.Option.Name == "partition" })
	if !routed || sub.Final.WantsGPU() || len(sub.Request.Partitions) > 0 {
		return nil
	}
	for _, to := range sub.layout.Lenders() {
		// Past three times the limit it is another kind of job.
		if limit := to.MaxTime; limit > 0 && limit < sub.Final.Time && sub.Final.Time <= 3*limit {
			shorter := option("time", limit.String())
			if f := fit.In(sub.Cluster, sub.Request.With(shorter), to); sub.takes(f) && f.Now() {
				return []Finding{{Origin: sub.originOf("time"), Fix: "use " + shorter.String() + ", if the job can do with that",
					Message: fmt.Sprintf("at %s it could also use %s, whose nodes have cores free now", limit.Human(), to.Name)}}
			}
		}
	}
	return nil
}
