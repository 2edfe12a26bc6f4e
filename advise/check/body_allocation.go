package check

import (
	"cmp"
	"strconv"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/script"
)

// allocation is what a job is sure to get. A count that its request leaves open is 0.
type allocation struct {
	nodes, tasks, tasksPerNode int
	gpus, gpusPerNode          int
	moreGPUs                   bool // it may get GPUs that it did not ask for
	cpus, cpusPerNode          int  // as asked
	// threadsPerCPU is how many threads each of those may turn out to carry.
	// It is 0 where the job may get further CPUs.
	threadsPerCPU int
	memory        job.MiB // the most on a node
}

// allocationOf returns what holds in every partition that the job may get.
func allocationOf(j *Job) (all allocation) {
	for i, f := range fit.Usable(j.MayGo) {
		a := allocation{moreGPUs: f.Demand.WholeNodes}
		a.countTasks(f, j.Body.Launcher)
		a.countGPUs(f.Demand)
		a.countCPUs(f)
		a.countMemory(f)
		if i == 0 {
			all = a
		}
		all = all.agreeing(a)
	}
	return all
}

func (a *allocation) countTasks(f fit.Fit, launches bool) {
	d, r := f.Demand, f.Demand.Asked
	// A lone task with --gpus is meant for one node. That Slurm may split them is another finding.
	isLoneTask := !launches && r.MaxNodes+d.Tasks+r.TasksPerNode == 0
	if d.MinNodes == d.NodeLimit() || f.Nodes() == 1 || isLoneTask {
		a.nodes = d.MinNodes
	}
	a.tasks = d.Tasks
	onEachNode := max(1, r.TasksPerNode)
	followsHardware := r.TasksPerGPU+r.TasksPerSocket+r.TasksPerCore > 0 ||
		(r.TasksPerNode == 0 && r.ImpliedTasks != 0 && r.ImpliedTasks != a.nodes)
	if a.tasks == 0 && !followsHardware {
		a.tasks = onEachNode * a.nodes
	}
	if a.nodes == 1 {
		a.tasksPerNode = a.tasks
	} else if a.nodes > 1 && a.tasks == a.nodes*onEachNode {
		a.tasksPerNode = onEachNode
	}
}

func (a *allocation) countGPUs(d fit.Demand) {
	if gpus, exact := d.TotalGPUs(); exact && d.Modelled() {
		a.gpus = gpus
	}
	a.gpusPerNode = cmp.Or(d.GPUsPerNode, d.GPUsPerTask*a.tasksPerNode)
	if a.nodes == 1 && a.gpus > 0 {
		a.gpusPerNode = a.gpus
	}
	if d.GPUsPerNode > 0 && d.GPUsPerTask == 0 {
		a.gpus = a.gpusPerNode * a.nodes
	}
}

func (a *allocation) countCPUs(f fit.Fit) {
	d, r := f.Demand, f.Demand.Asked
	a.cpus = a.tasks * max(1, r.CPUsPerTask)
	a.cpusPerNode = a.tasksPerNode * max(1, r.CPUsPerTask)
	if d.CPUsPerGPU > 0 {
		a.cpus, a.cpusPerNode = a.gpus*d.CPUsPerGPU, a.gpusPerNode*d.CPUsPerGPU
	}
	memoryBringsCPUs := f.Partition.MaxMemory.Per == job.PerCPU && r.Memory.Per != ""
	asksForParts := r.MinCPUs+r.SocketsPerNode+r.CoresPerSocket > 0
	if d.WholeNodes || asksForParts || r.Overcommit || memoryBringsCPUs {
		return
	}
	asked := max(1, a.cpusPerNode)
	for _, slot := range f.Slots {
		granted := d.Charge(slot.Class, max(1, a.tasksPerNode), asked)
		a.threadsPerCPU = max(a.threadsPerCPU, fit.CeilDiv(granted, asked))
	}
}

func (a *allocation) countMemory(f fit.Fit) {
	memory := f.Demand.Memory
	switch {
	case !f.Partition.CountsMemory || f.Demand.WholeNodes:
	case memory.Per == job.PerNode:
		a.memory = memory.Size
	case memory.Per == job.PerCPU:
		a.memory = fit.TimesMiB(memory.Size, a.cpusPerNode*a.threadsPerCPU)
	case memory.Per == job.PerGPU:
		a.memory = fit.TimesMiB(memory.Size, a.gpusPerNode)
	}
}

// agreeing keeps what holds in both of two partitions.
func (a allocation) agreeing(b allocation) allocation {
	both := allocation{
		nodes: ifSame(a.nodes, b.nodes), tasks: ifSame(a.tasks, b.tasks),
		tasksPerNode: ifSame(a.tasksPerNode, b.tasksPerNode),
		gpus:         ifSame(a.gpus, b.gpus), gpusPerNode: ifSame(a.gpusPerNode, b.gpusPerNode),
		cpus: ifSame(a.cpus, b.cpus), cpusPerNode: ifSame(a.cpusPerNode, b.cpusPerNode),
		memory: ifSame(a.memory, b.memory), moreGPUs: a.moreGPUs || b.moreGPUs,
	}
	if a.threadsPerCPU > 0 && b.threadsPerCPU > 0 {
		both.threadsPerCPU = max(a.threadsPerCPU, b.threadsPerCPU)
	}
	return both
}

func ifSame[N int | job.MiB](a, b N) N {
	if a != b {
		return 0
	}
	return a
}

// slurmVariables lists those of the batch shell that the request fixes.
func slurmVariables(j *Job, a allocation) map[string]string {
	r, variables := j.Final, map[string]string{}
	set := func(n int, known bool, names ...string) {
		for _, name := range names {
			if n > 0 && known {
				variables["SLURM_"+name] = strconv.Itoa(n)
			}
		}
	}
	set(a.nodes, true, "NNODES", "JOB_NUM_NODES")
	set(a.tasks, r.Tasks+r.TasksPerNode > 0, "NTASKS", "NPROCS")
	set(r.TasksPerNode, r.TasksPerNode == a.tasksPerNode, "NTASKS_PER_NODE")
	set(r.CPUsPerTask, true, "CPUS_PER_TASK")
	set(r.CPUsPerGPU, true, "CPUS_PER_GPU")
	set(a.cpusPerNode, a.threadsPerCPU == 1, "CPUS_ON_NODE")
	set(a.cpusPerNode, a.threadsPerCPU == 1 && a.nodes == 1, "JOB_CPUS_PER_NODE")
	set(a.gpusPerNode, !a.moreGPUs, "GPUS_ON_NODE")
	// These hold the option's text, with any type of GPU.
	named := map[string]string{"gpus": "GPUS", "gpus-per-node": "GPUS_PER_NODE", "gpus-per-task": "GPUS_PER_TASK"}
	for option, name := range named {
		n, err := strconv.Atoi(r.Options[option].Value)
		set(n, err == nil, name)
	}
	if r.CPUsPerTask == 0 && j.Compared && !j.PluginMayRewrite() {
		variables["SLURM_CPUS_PER_TASK"] = ""
	}
	if lacksArrayIndex(j) {
		variables[script.ArrayIndex] = ""
	}
	return variables
}
