package check

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func starvedGPUCheck() Check {
	return Check{
		ID: "starved-gpu", Level: site.Warn, needsCluster: true, run: starvedGPU,
		Summary: "the job has too few CPUs to keep its GPUs busy",
		Explanation: "A GPU waits for the CPUs that load its data. gsub adds a GPU's share where that is safe, but " +
			"never overrides a count that you gave. Less than one core for each GPU is a warning; exactly one is a note.",
		Example: Example{Options: "--gres=gpu:4 --cpus-per-task=1"},
	}
}

func coresOf(o view.Placement) int { return fit.CeilDiv(o.Slot.CPUs, o.Slot.Class.CPUsPerCore) }

func starvedGPU(j *Job) []Finding {
	fits := fit.Usable(j.MayGo)
	countsBySockets := j.Final.SocketsPerNode+j.Final.CoresPerSocket+j.Final.TasksPerSocket > 0
	if len(fits) == 0 || !fits[0].Demand.WantsWholeGPUs() || j.TakesWholeNodes(fits) || countsBySockets {
		return nil
	}
	placements := j.Placements(fits)
	isFed := func(o view.Placement) bool { return coresOf(o) > o.Slot.GPUs }
	if len(placements) == 0 || slices.ContainsFunc(placements, isFed) {
		return nil
	}
	o := slices.MinFunc(placements, func(a, b view.Placement) int { return a.Share.Spare - b.Share.Spare })
	fair, memory := o.Share.Spare, o.Fit.Demand.Memory
	if memory.Per == job.PerCPU && o.Fit.Partition.CountsMemory && memory.Size > 0 {
		fair = min(fair, int(o.Share.Memory/memory.Size))
	}
	if fair*o.Slot.GPUs <= o.Slot.CPUs {
		return nil
	}
	mayHaveCoreEach := slices.ContainsFunc(placements, func(o view.Placement) bool { return coresOf(o) == o.Slot.GPUs })
	return []Finding{{
		Level:  noteUnless(!mayHaveCoreEach),
		Origin: cmp.Or(j.OriginOf("cpus-per-task", "cpus-per-gpu", "ntasks", "ntasks-per-node"), j.GPUOrigin()),
		Message: fmt.Sprintf("%s for %s on a node may leave the GPUs waiting for data (a GPU's share is %d)",
			phrase.Count(o.Slot.CPUs, "CPU"), phrase.Count(o.Slot.GPUs, "GPU"), o.Share.Spare),
		Fix: moreCPUsAdvice(o, fair),
	}}
}

// moreCPUsAdvice says how to get so many CPUs for each GPU, however Slurm spreads the GPUs.
func moreCPUsAdvice(o view.Placement, perGPU int) string {
	switch d := o.Fit.Demand; {
	case o.Fit.SpreadsEvenly() || d.MinNodes > 1 || d.Asked.Tasks > 0:
		return "use " + fairCPUs(o, perGPU).String()
	case o.Fit.OnOneNode(fit.EveryNode) && !d.MisplacesGPUs(1):
		return "use " + fairCPUs(o, perGPU).String() + " --nodes=1"
	default:
		return fmt.Sprintf("give --nodes and --gpus-per-node, and %d CPUs for each GPU", perGPU)
	}
}
