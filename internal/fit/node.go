package fit

import (
	"cmp"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/release"
)

// shortfall is what one node lacks for a part of a job. The zero value is nothing.
type shortfall struct {
	limit      Limit
	gres       job.GRES
	need, have int64
	setting    string // the partition's setting, where that is the limit and not the hardware
}

func (s shortfall) isNothing() bool { return s.limit == 0 }

// beats reports whether this node comes closer to fitting the job than another.
func (s shortfall) beats(other shortfall) bool {
	return s.limit > other.limit || (s.limit == other.limit && s.have > other.have)
}

// take works out what so many tasks and GPUs take of one node, and what the node lacks for them.
func (r nodeGroup) take(d Demand, tasks, gpus int) (Slot, shortfall) {
	class := r.class
	slot := Slot{Class: class, Count: r.count, Tasks: tasks, GPUs: gpus}
	if !d.constraint.Allows(class.Features) {
		return slot, shortfall{limit: LimitFeatures}
	}
	if lack := r.lackOfGRES(d, tasks, gpus); !lack.isNothing() {
		return slot, lack
	}
	slot.CPUs, slot.Memory = d.cpusAndMemory(class, tasks, gpus)
	if lack := r.lackOfCPUs(d, slot); !lack.isNothing() {
		return slot, lack
	}
	return slot, r.lackOfMemory(d, slot)
}

func (r nodeGroup) lackOfGRES(d Demand, tasks, gpus int) shortfall {
	var lack shortfall
	check := func(item job.GRES, need int64) {
		installed, free := r.gres(item)
		switch {
		case !lack.isNothing() || need == 0:
		case installed == 0:
			lack = shortfall{limit: LimitGRESKind, gres: item}
		case free < need:
			lack = shortfall{limit: LimitGRES, gres: item, need: need, have: free}
		}
	}
	check(d.gpuKind(), int64(gpus))
	for _, item := range d.Asked.GRESPerNode {
		check(item, item.Count)
	}
	for _, item := range d.Asked.GRESPerTask {
		check(item, item.Count*int64(min(tasks, 1<<16)))
	}
	return lack
}

// cpusAndMemory is what the controller would charge on one node.
func (d Demand) cpusAndMemory(class *cluster.Class, tasks, gpus int) (int, job.MiB) {
	perTask := max(1, d.Asked.CPUsPerTask)
	size := d.Memory.Size
	limit := d.partition.MaxMemory
	// Under --overcommit, tasks of several CPUs still count with --ntasks-per-node.
	stillCounted := perTask > 1 && d.Asked.TasksPerNode > 0 && d.Asked.Tasks == 0
	if d.Asked.Overcommit && !d.strict && !stillCounted {
		tasks = 1
	}
	// Past MaxMemPerCPU the controller adds CPUs (_valid_pn_min_mem).
	if limit.Per == job.PerCPU && d.Memory.Per == job.PerCPU && size > limit.Size {
		ratio := CeilDiv(size, limit.Size)
		perTask, size = perTask*int(min(ratio, 1<<16)), CeilDiv(size, ratio)
	}
	asked := tasks * perTask
	// A task count overrides DefCpuPerGPU on some releases.
	if d.Asked.CPUsPerGPU > 0 || d.strict || d.Asked.Tasks+d.Asked.TasksPerNode == 0 {
		asked = max(asked, gpus*d.CPUsPerGPU)
	}
	// A task count may void --mincpus, and a cap may cut it down.
	if d.strict || d.Asked.Tasks+d.Asked.TasksPerNode+d.partition.MaxCPUsPerNode == 0 {
		asked = max(asked, d.Asked.MinCPUs)
	}
	if limit.Per == job.PerCPU && d.Asked.Memory.Per == job.PerNode {
		asked = max(asked, int(min(CeilDiv(cmp.Or(size, class.Memory), limit.Size), Unbounded)))
	}
	charged := d.Charge(class, tasks, asked)
	// Memory for each CPU is not always multiplied by all the CPUs that are charged.
	withMemory := charged
	switch {
	case d.strict:
	case d.WholeNodes && d.Asked.Memory.Per == job.PerCPU:
		withMemory = max(asked, class.CPUs/class.CPUsPerCore)
	case d.WholeNodes || d.Asked.ThreadsPerCore+d.Asked.TasksPerCore > 0 || d.settings.TasksPerCore:
		withMemory = asked
	}
	switch {
	case size == 0:
		return charged, class.Memory
	case d.Memory.Per == job.PerCPU:
		return charged, TimesMiB(size, withMemory)
	case d.Memory.Per == job.PerGPU:
		return charged, TimesMiB(size, gpus)
	default:
		return charged, size
	}
}

// TimesMiB multiplies without overflow: both bounds are far past any node.
func TimesMiB(size job.MiB, count int) job.MiB { return min(size, 1<<40) * job.MiB(min(count, 1<<22)) }

// Charge rounds the CPUs asked for up to what the partition hands out.
func (d Demand) Charge(class *cluster.Class, tasks, asked int) int {
	threads := class.CPUsPerCore
	cpus := CeilDiv(asked, min(threads, cmp.Or(d.Asked.ThreadsPerCore, threads))) * threads
	if d.partition.Unit == cluster.ByCPU && d.Asked.ThreadsPerCore == 0 {
		cpus = asked
	}
	statesThreadUse := d.Asked.TasksPerCore > 0 || d.Asked.Has("hint")
	oneTaskPerCore := d.Asked.TasksPerCore == 1 || (d.settings.TasksPerCore && !statesThreadUse)
	if d.strict && (statesThreadUse || d.settings.TasksPerCore) {
		cpus = asked * threads
	} else if oneTaskPerCore && d.partition.Unit != cluster.ByCPU {
		cpus = max(cpus, tasks*threads)
	}
	switch {
	case cpus > class.CPUs:
		return cpus
	case d.WholeNodes:
		return class.CPUs
	case d.partition.Unit == cluster.BySocket:
		socket := class.CoresPerSocket * threads
		return min(class.CPUs, max(RoundUp(cpus, socket), socket*d.socketsForTasks(class, tasks)))
	default:
		return cpus
	}
}

// socketsForTasks is how many sockets the tasks alone may take of a node under CR_Socket.
// Slurm deals them out socket by socket, and waits rather than give a node fewer tasks than it has CPUs for.
func (d Demand) socketsForTasks(class *cluster.Class, tasks int) int {
	if !d.strict {
		return 1
	}
	if d.Asked.TasksPerNode == 0 {
		tasks = max(tasks, d.Tasks-(d.MinNodes-1))
	}
	return min(tasks, class.Sockets)
}

// offeredCPUs is how many of the node's CPUs the job may have beside so many GPUs.
// It names the setting, if any, that keeps it from more.
func (r nodeGroup) offeredCPUs(d Demand, gpus int) (have int, setting string) {
	class, p := r.class, d.partition
	have, setting = r.cpus(), ""
	limit := func(to int, name string) {
		if to < have {
			have, setting = to, name
		}
	}
	if p.MaxCPUsPerNode > 0 {
		free := p.MaxCPUsPerNode - r.countedAgainstCap(d)
		if d.strict {
			free -= class.CapLoss(d.Asked.Slurm)
		}
		limit(free, "MaxCPUsPerNode")
	}
	if d.strict && p.MaxCPUsPerSocket > 0 {
		free := p.MaxCPUsPerSocket * class.Sockets
		if d.capCountsAll && r.used != nil && r.used.CPUs > 0 {
			free = p.MaxCPUsPerSocket - r.used.CPUs // they may all be on the socket that the job needs
		}
		limit(free, "MaxCPUsPerSocket")
	}
	if kept := class.RestrictedCoresPerGPU * class.CPUsPerCore; kept > 0 && !d.WholeNodes {
		_, idle := r.gres(job.GRES{Name: job.GPU})
		limit(r.cpus()-kept*(int(idle)-gpus), "RestrictedCoresPerGPU")
		cappedCPUJob := p.MaxCPUsPerNode > 0 && gpus == 0
		if d.strict && cappedCPUJob && d.Asked.Slurm.Has(release.CapCountsRestrictedCores) {
			limit(p.MaxCPUsPerNode-kept*class.GPUs(), "MaxCPUsPerNode")
		}
	}
	return have, setting
}

// WithCapCountingAll takes a node's busy CPUs to count against the partition's caps wherever they may:
// a submission does not learn whose jobs use them, or on which socket.
func (f Fit) WithCapCountingAll() Fit {
	f.Demand.capCountsAll = true
	return f
}

func (r nodeGroup) countedAgainstCap(d Demand) int {
	if d.capCountsAll && r.used != nil {
		// With no GPU in use, the jobs are taken to be another partition's.
		installed, idle := r.gres(job.GRES{Name: job.GPU})
		if idle < installed || d.Asked.Slurm.Has(release.IdleCapCountsAllJobs) {
			return r.used.CPUs
		}
	}
	return r.used.CPUsOf(d.partition.Name)
}

func (r nodeGroup) lackOfCPUs(d Demand, slot Slot) shortfall {
	class := r.class
	have, setting := r.offeredCPUs(d, slot.GPUs)
	if d.Asked.MinCPUs > class.CPUs {
		return shortfall{limit: LimitCPUs, need: int64(d.Asked.MinCPUs), have: int64(class.CPUs)}
	}
	// Under CR_Socket, Slurm may hold a cap against the CPUs that are asked for, and still hand out whole sockets.
	isCapped, asked := setting == "MaxCPUsPerNode", slot.Tasks*max(1, d.Asked.CPUsPerTask)
	mayPassCap := !d.strict && isCapped && d.partition.Unit == cluster.BySocket && asked <= have
	if slot.CPUs > have && !mayPassCap {
		return shortfall{limit: LimitCPUs, need: int64(slot.CPUs), have: int64(have), setting: setting}
	}
	const maxTasksPerNode = 512 // Slurm's default
	fromGPUs := slot.GPUs * d.CPUsPerGPU
	outgrowsCPUsOfGPUs := fromGPUs > 0 && max(slot.Tasks, d.Asked.MinCPUs) > fromGPUs
	doubtful := d.Asked.ThreadsPerCore > class.CPUsPerCore || slot.Tasks > maxTasksPerNode || outgrowsCPUsOfGPUs
	wrongShape := d.Asked.SocketsPerNode > class.Sockets || d.Asked.CoresPerSocket > class.CoresPerSocket
	exclusiveUnderCap := isCapped && d.Asked.Has("exclusive") // 22.05 refuses even --exclusive=user there
	if wrongShape || (d.strict && (doubtful || exclusiveUnderCap)) {
		return shortfall{limit: LimitFeatures}
	}
	return shortfall{}
}

func (r nodeGroup) lackOfMemory(d Demand, slot Slot) shortfall {
	need, have, setting := slot.Memory, r.memory(), ""
	if d.strict && have < d.defaultMemoryOf(slot.GPUs) {
		return shortfall{limit: LimitMemory, need: int64(d.defaultMemoryOf(slot.GPUs)), have: int64(have)}
	}
	limit := d.partition.MaxMemory
	// A job that gets all of a node's memory by default may be cut down to the limit instead.
	limitBinds := d.strict || d.Memory.Size > 0 || d.Asked.Memory.Per == job.PerNode
	if limit.Per == job.PerNode && limit.Size < have && limitBinds {
		have, setting = limit.Size, "MaxMemPerNode"
	} else if !d.partition.CountsMemory {
		// Memory is not handed out, but one unit of it must still be there.
		have = r.class.Memory
		if !d.strict {
			need = d.Memory.Size
		}
	}
	if need > have {
		return shortfall{limit: LimitMemory, need: int64(need), have: int64(have), setting: setting}
	}
	return shortfall{}
}

// defaultMemoryOf is the DefMemPerGPU of so many GPUs. Slurm looks for a node on which that is free even if the job
// states less with --mem or --mem-per-cpu.
func (d Demand) defaultMemoryOf(gpus int) job.MiB {
	if d.Asked.Memory.Per == job.PerGPU || !d.partition.CountsMemory {
		return 0
	}
	return TimesMiB(d.partition.MemoryPerGPU, gpus)
}
