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
	return Check{
		ID: "idle-cores", Level: site.Note, needsCluster: true, run: idleCores,
		Summary: "gsub keeps a large CPU job off cores that are idle now",
		Explanation: "gsub keeps jobs with no GPU off the cores that GPU jobs need, so a large job or an array may wait " +
			"while GPU nodes have idle cores. A shorter or smaller job may get the cores that those nodes can spare, " +
			"and one that may be preempted can borrow whole nodes with --gsub-borrow.",
		Example: Example{Options: "--array=1-99 --cpus-per-task=4 --time=6:00:00"},
	}
}

func idleCores(j *Job) []Finding {
	const large = 32 // CPUs at once
	r := j.Request
	_, atOnce := r.ArraySize()
	wanted := max(1, atOnce) * max(1, r.Tasks, r.MinNodes*r.TasksPerNode) * max(1, r.CPUsPerTask)
	isLargeCPUJob := !r.WantsGPU() && wanted >= large
	if j.Brief || !isLargeCPUJob || fit.Waits(r) || len(j.Added) == 0 {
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
		ways = append(ways, strings.Join(words, " ")+" to get some of them (partition "+lender.Name+")")
	}
	return []Finding{{
		Message: fmt.Sprintf("to keep GPUs usable, gsub keeps this job off %s on %s",
			phrase.Count(cpus, "idle CPU"), nodes),
		Fix:         useOneOf(ways, "wait for CPU nodes; 'gsub free' shows what is free"),
		OnlyInCheck: len(ways) == 0,
	}}
}

// Withheld counts the idle CPUs of GPU nodes that the job could have under plain sbatch, and cannot where it is.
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
			if slot.Class.HasGPUs() && !counted[slot.Class] {
				idle, hosts := withheldOn(f, slot, lentTo[slot.Class])
				cpus, nodes, counted[slot.Class] = cpus+idle, nodes.Union(hosts), true
			}
		}
	}
	return cpus, nodes
}

// withheldOn counts the idle CPUs on the nodes of one class that have room for the job, less what a lender offers it.
func withheldOn(f fit.Fit, slot fit.Slot, lender *cluster.Partition) (cpus int, nodes job.Hosts) {
	for i := range slot.Class.Use {
		use := &slot.Class.Use[i]
		idle := slot.Class.CPUs - use.CPUs
		lacksMemory := f.Partition.CountsMemory && slot.Class.Memory-use.Memory < slot.Memory
		if use.State != cluster.Up || idle < slot.CPUs || lacksMemory {
			continue
		}
		if lender != nil {
			idle -= max(0, cmp.Or(lender.MaxCPUsPerNode, fit.Unbounded)-use.CPUsOf(lender.Name))
		}
		if idle > 0 {
			hosts, _ := job.ParseHosts(use.Nodes) // the snapshot's own
			cpus, nodes = cpus+use.Count*idle, nodes.Union(hosts)
		}
	}
	return cpus, nodes
}

// Opening finds a leftover partition with room that would take the job if it asked for less time or memory.
func Opening(j *Job) (lender *cluster.Partition, lowered []job.Option) {
	for _, lender := range j.Layout.Lenders() {
		r := j.Final.Without("exclude").With(view.Option("partition", lender.Name))
		var lowered []job.Option
		takes := func(r *job.Request) bool {
			f := fit.In(j.Cluster, r, lender)
			return j.StartsNow(f) && j.Router.Takes(f)
		}
		if lender.MaxTime > 0 && r.Time > lender.MaxTime {
			lowered = append(lowered, view.Option("time", lender.MaxTime.String()))
			r = r.With(lowered...)
		}
		memory := view.Reducibles(r, fit.LimitMemory)
		if !takes(r) && len(memory) > 0 && strings.HasPrefix(memory[0].Name, "mem") {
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
