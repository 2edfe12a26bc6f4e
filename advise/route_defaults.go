package advise

import (
	"fmt"
	"slices"
	"strconv"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// restated lists the old defaults that the job would lose by moving. It fails if one cannot be stated.
func (p *planner) restated(fits []fit.Fit) (changes []Change, ok bool) {
	running := fit.Usable(p.Base)
	if len(running) == 0 || len(fits) == 0 {
		return nil, true
	}
	old := running[0]
	if change, needed := p.restatedTime(fits); needed {
		changes = append(changes, change)
	}
	keep := func(o job.Option, what string) {
		changes = append(changes, Change{RouteID, o, fmt.Sprintf("keeps the default %s of %q", what, old.Partition.Name)})
	}
	memory := old.Demand.Memory
	if slices.ContainsFunc(fits, func(f fit.Fit) bool {
		now := f.Demand.Memory
		return f.Demand.Asked.Memory.Per == "" && now.Per != "" && (now.Per != memory.Per || now.Size < memory.Size)
	}) {
		if memory.Per == "" {
			return nil, false
		}
		keep(view.MemoryOption(memory), "memory")
	}
	if cpus := old.Demand.CPUsPerGPU; slices.ContainsFunc(fits, func(f fit.Fit) bool {
		return f.Demand.Asked.CPUsPerTask+f.Demand.Asked.CPUsPerGPU == 0 && f.Demand.CPUsPerGPU < cpus
	}) {
		if !p.mayStateCPUs(old) {
			return nil, false
		}
		keep(view.Option("cpus-per-gpu", strconv.Itoa(cpus)), "CPUs")
	}
	return changes, !slices.ContainsFunc(changes, p.troublesShell)
}

func (p *planner) restatedTime(fits []fit.Fit) (change Change, needed bool) {
	running := fit.Usable(p.Base)
	if len(running) == 0 {
		return change, false
	}
	old := running[0]
	needed = slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Demand.Asked.Time == 0 && f.Time < old.Time })
	return Change{RouteID, view.Option("time", old.Time.String()), fmt.Sprintf("keeps the default time of %q", p.Base[0].Partition.Name)}, needed
}
