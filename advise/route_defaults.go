package advise

import (
	"fmt"
	"slices"
	"strconv"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// restated lists the old defaults that the job would lose by moving.
func (p mover) restated(fits []fit.Fit) (changes []Change) {
	running := fit.Usable(p.Base)
	if len(running) == 0 || len(fits) == 0 {
		return nil
	}
	old := running[0]
	if change, needed := p.restatedTime(fits); needed {
		changes = append(changes, change)
	}
	keep := func(o job.Option, what string) {
		reason := fmt.Sprintf("keeps the default %s of %q", what, old.Partition.Name)
		changes = append(changes, Change{RouteID, o, reason})
	}
	if slices.ContainsFunc(fits, func(f fit.Fit) bool { return hold.LosesMemory(f, old) }) {
		keep(view.MemoryOption(old.Demand.Memory), "memory")
	}
	if slices.ContainsFunc(fits, func(f fit.Fit) bool { return hold.LosesCPUs(f, old) }) {
		keep(view.Option("cpus-per-gpu", strconv.Itoa(old.Demand.CPUsPerGPU)), "CPUs")
	} else {
		changes = append(changes, p.respelledCPUs(fits, running)...)
	}
	return changes
}

// respelledCPUs states the DefCpuPerGPU of the new partitions as a fill would.
// Left to Slurm, it would raise SLURM_TASKS_PER_NODE in a job that states no tasks.
func (p mover) respelledCPUs(fits, old []fit.Fit) (changes []Change) {
	r, perGPU := fits[0].Demand.Asked, fits[0].Demand.CPUsPerGPU
	differs := func(f fit.Fit) bool { return !f.OK() || f.Demand.CPUsPerGPU != perGPU }
	gainsDefault := perGPU > 1 && old[0].Demand.CPUsPerGPU == 0 && !slices.ContainsFunc(fits, differs)
	if !gainsDefault || view.StatesCPUs(r) || view.StatesTasks(r) || r.Command == job.Srun {
		return nil
	}
	how := p.CPUFill(old)
	if how.TasksPerNode != 1 || !how.ExactGPUs || p.judge.CPUsAs(how, fits).Found() {
		return nil
	}
	reason := fmt.Sprintf("the default CPUs of %q, stated so that the job keeps its tasks", fits[0].Partition.Name)
	for _, option := range how.Options(perGPU) {
		changes = append(changes, Change{RouteID, option, reason})
	}
	return changes
}

// restatedTime keeps the default time limit.
// A shorter one could end the job, and a longer one keep it from backfilling.
func (p mover) restatedTime(fits []fit.Fit) (change Change, needed bool) {
	running := fit.Usable(p.Base)
	if len(running) == 0 {
		return change, false
	}
	old := running[0]
	// The members of a list may each give their own limit. Stating the first would take a longer one from the job.
	hadOneLimit := !slices.ContainsFunc(running, func(f fit.Fit) bool { return f.Time != old.Time })
	needed = slices.ContainsFunc(fits, func(f fit.Fit) bool {
		differs := f.Time < old.Time || (f.Time > old.Time && hadOneLimit)
		return f.Demand.Asked.Time == 0 && differs
	})
	reason := fmt.Sprintf("keeps the default time of %q", p.Base[0].Partition.Name)
	return Change{RouteID, view.Option("time", old.Time.String()), reason}, needed
}
