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
