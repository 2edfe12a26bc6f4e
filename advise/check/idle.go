package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/advise/vacancy"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func idleCoresCheck() Check {
	return Check{ID: "idle-cores", Level: site.Note, needsCluster: true, run: idleCores,
		Summary: "routing keeps a large CPU job off cores that are idle now",
		Explanation: "gsub keeps jobs with no GPU off the cores that GPU jobs need, so a large job or an array may wait while GPU nodes have idle cores. " +
			"A shorter or smaller job may use a leftover partition, and one that may be preempted can borrow whole nodes with --gsub-borrow."}
}

func idleCores(j *Job) []Finding {
	const large = 32 // CPUs at once
	r := j.Request
	_, atOnce := r.ArraySize()
	wanted := max(1, atOnce) * max(1, r.Tasks, r.MinNodes*r.TasksPerNode) * max(1, r.CPUsPerTask)
	if j.Brief || r.WantsGPU() || fit.Waits(r) || wanted < large || len(j.Added) == 0 {
		return nil
	}
	for _, a := range vacancy.Reachable(j.Fits) {
		wanted -= a.FreeCPUs
	}
	cpus, nodes := Withheld(j, j.Base)
	if wanted <= 0 || cpus == 0 || !slices.ContainsFunc(j.Base, j.StartsNow) {
		return nil
	}
	var ways []string
	if j.Router.CouldBorrow() {
		ways = append(ways, "--gsub-borrow, if the job may be preempted and restarted")
	}
	if lender, lowered := Opening(j); lender != nil {
		words := make([]string, len(lowered))
		for i, o := range lowered {
			words[i] = o.String()
		}
		ways = append(ways, strings.Join(words, " ")+" for those that "+lender.Name+" lends")
	}
	return []Finding{{Message: fmt.Sprintf("to keep GPUs usable, gsub keeps this job off %s on %s", phrase.Count(cpus, "idle CPU"), nodes),
		Fix: useOneOf(ways, "wait; the site lends no more of them, which 'gsub site audit' would mend")}}
}

// Withheld counts the idle CPUs of GPU nodes that the job could have where plain sbatch would put it, and cannot where it is.
func Withheld(j *Job, plain []fit.Fit) (cpus int, nodes job.Hosts) {
	lentTo := map[*cluster.Class]*cluster.Partition{}
	for _, f := range fit.Usable(j.Fits) {
		for _, slot := range f.Slots {
			lentTo[slot.Class] = f.Partition
		}
	}
	counted := map[*cluster.Class]bool{}
	for _, f := range fit.Usable(plain) {
		for _, slot := range f.Slots {
			for i := 0; i < len(slot.Class.Use) && slot.Class.GPUs() > 0 && !counted[slot.Class]; i++ {
				use := &slot.Class.Use[i]
				idle := slot.Class.CPUs - use.CPUs
				if use.State != cluster.Up || idle < slot.CPUs || f.Partition.CountsMemory && slot.Class.Memory-use.Memory < slot.Memory {
					continue
				}
				if lender := lentTo[slot.Class]; lender != nil {
					idle -= max(0, cmp.Or(lender.MaxCPUsPerNode, fit.Unbounded)-use.CPUsOf(lender.Name))
				}
				if hosts, _ := job.ParseHosts(use.Nodes); idle > 0 { // the snapshot's own
					cpus, nodes = cpus+use.Count*idle, nodes.Union(hosts)
				}
			}
			counted[slot.Class] = true
		}
	}
	return cpus, nodes
}

// Opening finds a leftover partition with room that would take the job if it asked for less time or memory.
func Opening(j *Job) (lender *cluster.Partition, lowered []job.Option) {
	for _, lender := range j.Layout.Lenders() {
		r, lowered := j.Final.Without("exclude").With(view.Option("partition", lender.Name)), []job.Option(nil)
		takes := func(r *job.Request) bool {
			f := fit.In(j.Cluster, r, lender)
			return j.StartsNow(f) && j.Router.Takes(f)
		}
		if lender.MaxTime > 0 && r.Time > lender.MaxTime {
			lowered = append(lowered, view.Option("time", lender.MaxTime.String()))
			r = r.With(lowered...)
		}
		if memory := view.Reducibles(r, fit.LimitMemory); !takes(r) && len(memory) > 0 && strings.HasPrefix(memory[0].Name, "mem") {
			if less, _, ok := memory[0].Reduce(r, 1, takes); ok {
				lowered, r = append(lowered, less), r.With(less)
			}
		}
		if len(lowered) > 0 && takes(r) && !slices.Contains(j.Final.Partitions, lender.Name) {
			return lender, lowered
		}
	}
	return nil, nil
}
