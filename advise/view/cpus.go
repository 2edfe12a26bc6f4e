package view

import (
	"slices"
	"strconv"

	"gsub/internal/fit"
	"gsub/internal/job"
)

// Spelling is the options with which a job is given more CPUs.
//
// If a job states no number of tasks, Slurm works SLURM_TASKS_PER_NODE out from its CPUs, and mpirun and much training
// code go by that. So the spelling has to keep the variable as plain sbatch would have set it.
type Spelling int

// The spellings.
const (
	PerGPU        Spelling = iota // --cpus-per-gpu, for a job that states its tasks
	PerGPUOneTask                 // --cpus-per-gpu and --ntasks=1, for a job with one GPU
	// PerTask is --cpus-per-task. Unlike --ntasks it sets no SLURM_NTASKS, which would keep Lightning
	// from starting a worker for each GPU, and would change what 'srun -N1' starts.
	PerTask
	PerNode // --mincpus, which exports nothing. It is for srun, whose tasks see their step's count, not the job's.
)

// CPUFill is how one job is given more CPUs. The zero value is plain --cpus-per-gpu.
type CPUFill struct {
	Spelling Spelling
	// GPUs is the fewest that a node of the job may get, and ExactGPUs whether none gets more.
	GPUs      int
	ExactGPUs bool
	// TasksPerNode is SLURM_TASKS_PER_NODE under plain sbatch, or 0 if that is not known. It is set for PerTask.
	TasksPerNode int
}

// CPUFill chooses the spelling for the job in these partitions, each of which can run it.
func (j *Job) CPUFill(fits []fit.Fit) CPUFill {
	r := j.Final
	c := CPUFill{Spelling: PerTask}
	c.GPUs, c.ExactGPUs = gpusOnANode(fits)
	switch {
	case r.Command == job.Srun || r.Has("no-shell"):
		c.Spelling = PerNode
	case StatesTasks(r):
		c.Spelling = PerGPU
	default:
		c.TasksPerNode = impliedTasksPerNode(fits)
		oneNode := !slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Demand.MaxNodes > 1 })
		oneGPU := oneNode && c.GPUs == 1 && c.ExactGPUs
		if oneGPU && c.TasksPerNode == 1 && !j.Body.StepWithoutGPU {
			c.Spelling = PerGPUOneTask
		}
	}
	return c
}

// IsPerGPU reports whether the spelling has --cpus-per-gpu, which Slurm mishandles in several mixes.
func (c CPUFill) IsPerGPU() bool { return c.Spelling == PerGPU || c.Spelling == PerGPUOneTask }

// CPUs is how many the options ask for on a node where the job has so many GPUs.
func (c CPUFill) CPUs(perGPU, gpus int) int {
	switch c.Spelling {
	case PerTask:
		return perGPU * c.GPUs / c.TasksPerNode * c.TasksPerNode
	case PerNode:
		return perGPU * c.GPUs
	default:
		return perGPU * gpus
	}
}

// Options spells so many CPUs for each GPU. The first gives the CPUs, and a second keeps the tasks.
func (c CPUFill) Options(perGPU int) []job.Option {
	count := func(name string, n int) job.Option { return Option(name, strconv.Itoa(n)) }
	onNode := c.CPUs(perGPU, c.GPUs)
	switch {
	case c.Spelling == PerGPU:
		return []job.Option{count("cpus-per-gpu", perGPU)}
	case c.Spelling == PerGPUOneTask:
		return []job.Option{count("cpus-per-gpu", perGPU), count("ntasks", 1)}
	case c.Spelling == PerNode:
		return []job.Option{count("mincpus", onNode)}
	case c.TasksPerNode == 1:
		return []job.Option{count("cpus-per-task", onNode)}
	default:
		return []job.Option{count("mincpus", onNode), count("cpus-per-task", onNode/c.TasksPerNode)}
	}
}

// StatesCPUs reports whether a request says how many CPUs it wants.
func StatesCPUs(r *job.Request) bool { return r.CPUsPerTask+r.CPUsPerGPU+r.MinCPUs > 0 }

// StatesTasks reports whether a request says how many tasks it has.
func StatesTasks(r *job.Request) bool { return r.Tasks+r.TasksPerNode > 0 }

func gpusOnANode(fits []fit.Fit) (fewest int, exact bool) {
	fewest, most := fit.Unbounded, 0
	for _, f := range fits {
		low, high := gpuRange(f)
		fewest, most = min(fewest, low), max(most, high)
	}
	return fewest, fewest == most
}

// gpuRange is how many GPUs one node of the job may get.
func gpuRange(f fit.Fit) (fewest, most int) {
	d := f.Demand
	if d.GPUsPerNode > 0 {
		return d.GPUsPerNode, d.GPUsPerNode
	}
	largestNode := 0
	for _, slot := range f.Slots {
		largestNode = max(largestNode, slot.Class.GPUs())
	}
	if d.GPUs == 0 {
		return max(1, d.GPUsPerTask), largestNode
	}
	if startsOnOneNode(f) {
		return d.GPUs, d.GPUs
	}
	return max(1, d.GPUs-(d.MaxNodes-1)*largestNode), min(largestNode, d.GPUs-(d.MinNodes-1))
}

// startsOnOneNode reports whether a job with --gpus starts at once, and no node has only some of them to offer.
func startsOnOneNode(f fit.Fit) bool {
	d := f.Demand
	tasks, _ := d.Asked.ArraySize()
	mayTakeSeveral := d.MinNodes > 1 || d.Asked.MaxNodes > 1 || tasks > 1
	if mayTakeSeveral || fit.Waits(d.Asked) || !f.Now() {
		return false
	}
	for _, class := range d.Classes {
		for _, use := range class.Use {
			var idle int64
			for i, item := range class.GRES {
				if item.Name == job.GPU && (d.GPUType == "" || item.Type == d.GPUType) {
					idle += item.Count - use.Taken(i)
				}
			}
			if idle > 0 && idle < int64(d.GPUs) {
				return false
			}
		}
	}
	return true
}

// impliedTasksPerNode is SLURM_TASKS_PER_NODE in a job that states no tasks and no CPUs, or 0 if that is not known.
// Where it depends on the node, a job that works under plain sbatch works with each value, so 1 will do if it is one.
// That does not hold for a job of several nodes, where "2,1" puts two ranks on the first.
func impliedTasksPerNode(fits []fit.Fit) int {
	fewest, most := fit.Unbounded, 0
	for _, f := range fits {
		for _, slot := range f.Slots {
			tasks := f.TasksFromCPUs(slot)
			fewest, most = min(fewest, tasks), max(most, tasks)
		}
	}
	// A limit of a QOS may keep the job off just the nodes that would give it 1.
	mayGetAnyOne := !slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Demand.MinNodes > 1 || !f.QOSSure })
	if (fewest == 1 && mayGetAnyOne) || fewest == most {
		return fewest
	}
	return 0
}
