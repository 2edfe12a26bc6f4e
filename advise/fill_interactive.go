package advise

import (
	"slices"
	"strconv"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// fillInteractive states for srun and salloc the CPUs that fill chooses, as --mincpus. A shell would inherit
// --cpus-per-gpu, which breaks some steps and the jobs that it submits, and nobody can read what will be typed.
func (p filler) fillInteractive() {
	r := p.Final
	gpus := gpusOnEachNode(fit.Usable(p.Fits))
	// Slurm drops --mincpus beside a count of tasks, and an exact step leaves the CPUs idle.
	if gpus == 0 || r.Tasks+r.ImpliedTasks+r.TasksPerNode > 0 || r.Has("exact") {
		return
	}
	before, body := *p.planner, p.Body
	p.Body.CallsSbatch, p.Body.StepWithoutGPU = false, false
	p.fillBatch()
	filled := p.Added[len(before.Added):]
	perGPU := p.Final.CPUsPerGPU
	p.Body, p.Added, p.Final, p.Fits = body, slices.Clip(before.Added), before.Final, before.Fits
	for _, change := range filled {
		if change.Option.Name != "cpus-per-gpu" {
			continue
		}
		change.Option = view.Option("mincpus", strconv.Itoa(perGPU*gpus))
		if gpus > 1 {
			change.Reason = strconv.Itoa(perGPU) + " for each GPU: " + change.Reason
		}
		if r.Command == job.Salloc {
			change.Reason += "; a bare mpirun or 'srun -c' now counts its tasks from these CPUs"
		}
		if _, harm := p.weigh(change.Option); !p.holdBack(FillID, harm) {
			p.add(change)
		}
	}
}

// gpusOnEachNode returns 0 where Slurm may choose the number.
func gpusOnEachNode(fits []fit.Fit) (gpus int) {
	for i, f := range fits {
		each := 0
		switch d := f.Demand; {
		case d.GPUsPerTask > 0:
		case d.GPUsPerNode > 0:
			each = d.GPUsPerNode
		case d.MaxNodes == 1:
			each = d.GPUs
		case d.GPUs == d.MinNodes:
			each = 1
		}
		if i > 0 && each != gpus {
			return 0
		}
		gpus = each
	}
	return gpus
}
