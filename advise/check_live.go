package advise

import (
	"fmt"
	"slices"

	"gsub/internal/job"
)

func (p *planner) nodesDown() []Finding {
	fits := usable(p.mayGo)
	if p.Brief || len(fits) == 0 || slices.ContainsFunc(fits, func(f Fit) bool { return f.up() || f.Partition.Unseen > 0 }) {
		return nil
	}
	return []Finding{{Origin: p.originOf("partition"),
		Message: fmt.Sprintf("too many of the nodes in %s that can hold this job are down, drained or reserved", someOf(partitionNames(fits), "and")),
		Fix:     useOneOf([]string{p.elsewhere(Fit.up)}, "wait for them; 'sinfo -R' says why they are down")}}
}

func (p *planner) nearMiss() []Finding {
	fits := usable(p.mayGo)
	// A cap counts jobs that the snapshot does not show, so the room under one is not known.
	open := slices.DeleteFunc(slices.Clone(fits), func(f Fit) bool { return f.Partition.MaxCPUsPerNode > 0 || !f.demand.modelled() })
	if p.Brief || len(open) == 0 || slices.ContainsFunc(fits, Fit.Now) || p.Final.Has("hold", "dependency", "begin") {
		return nil
	}
	fitsNow := func(r *job.Request) bool {
		return slices.ContainsFunc(open, func(f Fit) bool { return FitIn(p.Cluster, r, f.Partition).Now() })
	}
	var findings []Finding
	for _, k := range knobs(p.Final, LimitCPUs) {
		if k.name == "ntasks" || k.name == "ntasks-per-node" {
			continue // fewer tasks make another job
		}
		if lowered, value, ok := k.turnDown(p.Final, ceilDiv(k.value, 2), fitsNow); ok {
			change := fmt.Sprintf("%s instead of %d", count(value, "CPU"), k.value)
			if lowered.Name == memoryOption(p.Final.Memory).Name {
				change = fmt.Sprintf("%s of memory instead of %s", job.MiB(value).Human(), job.MiB(k.value).Human())
			}
			findings = append(findings, Finding{Origin: p.originOf(k.name), Fix: "use " + lowered.String() + ", if the job can do with that",
				Message: "with " + change + " it fits a node that is free now"})
			break
		}
	}
	return append(findings, p.nearlyBorrows()...)
}

// nearlyBorrows finds a leftover partition that only the job's time keeps it out of.
func (p *planner) nearlyBorrows() []Finding {
	routed := slices.ContainsFunc(p.Added, func(c Change) bool { return c.Option.Name == "partition" })
	if !routed || p.Final.WantsGPU() || len(p.Request.Partitions) > 0 {
		return nil
	}
	for _, to := range p.leftovers() {
		// Past three times the limit it is another kind of job.
		if limit := to.MaxTime; limit > 0 && limit < p.Final.Time && p.Final.Time <= 3*limit {
			shorter := option("time", limit.String())
			if f := FitIn(p.Cluster, p.Request.With(shorter), to); p.takes(f) && f.Now() {
				return []Finding{{Origin: p.originOf("time"), Fix: "use " + shorter.String() + ", if the job can do with that",
					Message: fmt.Sprintf("at %s it could also use %s, whose nodes have cores free now", limit.Human(), to.Name)}}
			}
		}
	}
	return nil
}
