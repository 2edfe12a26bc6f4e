package fit

import (
	"slices"

	"gsub/internal/job"
	"gsub/internal/release"
)

// TasksFromCPUs is the SLURM_TASKS_PER_NODE of a job that states no tasks, which Slurm works out from its CPUs.
// It is 0 for other jobs, and where the number is not known.
func (f Fit) TasksFromCPUs(slot Slot) int {
	r := f.Demand.Asked
	statesTasks := r.Tasks+r.TasksPerNode+r.TasksPerGPU+f.Demand.GPUsPerTask > 0
	limitsThreads := r.ThreadsPerCore > 0 && slot.Class.CPUsPerCore > 1
	tasks := slot.CPUs / max(1, r.CPUsPerTask) // each thread of a core counts as a CPU
	switch {
	case statesTasks:
		return 0
	case f.MemoryAddsCPUs():
		isKnown := r.Command == job.Sbatch && r.Memory.Per == job.PerNode && !limitsThreads
		if !isKnown {
			return 0
		}
		if r.Slurm.Has(release.MemoryEnlargesTasks) {
			return 1
		}
		return tasks
	case limitsThreads:
		return min(r.ThreadsPerCore, tasks)
	default:
		return tasks
	}
}

// NodeMemoryAddsCPUs reports whether the job gets all of a node's memory under a MaxMemPerCPU.
// The controller then asks on every node for the CPUs that one node of its choice would need.
func (f Fit) NodeMemoryAddsCPUs() bool {
	return f.Partition.CountsMemory && f.Partition.MaxMemory.Per == job.PerCPU && f.Demand.Memory.Size == 0
}

// MemoryAddsCPUs reports whether the job's memory is past MaxMemPerCPU, for which the controller gives it more CPUs.
func (f Fit) MemoryAddsCPUs() bool {
	limit, memory := f.Partition.MaxMemory, f.Demand.Memory
	if limit.Per != job.PerCPU || memory.Per == "" {
		return false
	}
	if memory.Per == job.PerCPU {
		return memory.Size > limit.Size
	}
	return slices.ContainsFunc(f.Slots, func(slot Slot) bool { return slot.Memory > limit.Size })
}
