package fit

import (
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/release"
)

// MishandlesCPUsPerGPU reports the mixes in which real controllers mishandle --cpus-per-gpu: the job
// waits for ever, its srun fails or, with --gpus-per-task on 22.05, it takes every GPU of its node.
func (f Fit) MishandlesCPUsPerGPU() bool {
	d, r, full := f.Demand, f.Demand.Asked, f.snapshot.SlurmFull
	switch {
	case full.Has(release.FillHangs),
		full.Has(release.TypedGPUFillBreaksSteps) && d.GPUType != "",
		r.Slurm.Has(release.GPUsPerTaskFillTakesAll) && d.GPUsPerTask > 0,
		d.MisplacesGPUs(d.MaxNodes):
		return true
	}
	threaded := f.Uses(func(c *cluster.Class) bool { return c.CPUsPerCore > 1 })
	limitsThreads := r.ThreadsPerCore > 0 || r.Has("hint")
	threadLimitHangs := r.Slurm.Has(release.ThreadLimitFillHangs) || d.settings.TasksPerCore
	return threaded && (r.TasksPerCore > 0 || (limitsThreads && threadLimitHangs))
}

// MisplacesGPUs reports whether the job's --gpus, kept to so many nodes, may meet a fault of 26.05:
// the scheduler picks a node with too few. The job then gets only those or, with --cpus-per-gpu, waits for ever.
func (d Demand) MisplacesGPUs(nodes int) bool {
	if !d.Asked.Slurm.Has(release.MisplacesGPUs) || d.GPUsPerNode > 0 {
		return false
	}
	return slices.ContainsFunc(d.Classes, func(class *cluster.Class) bool {
		installed, _ := nodeGroup{class: class}.gres(d.gpuKind())
		return installed > 0 && int(installed) < CeilDiv(d.GPUs, nodes)
	})
}

// MayMeetTooFewGPUs reports whether that fault may strike through the GPUs that are in use: a node with some idle, but
// too few, keeps the filled job from all others. Only a job that starts at once, with no such node, is safe.
func (f Fit) MayMeetTooFewGPUs() bool {
	d := f.Demand
	each := int64(CeilDiv(d.GPUs, d.MaxNodes))
	if !d.Asked.Slurm.Has(release.MisplacesGPUs) || d.GPUsPerNode > 0 || each < 2 || f.Nodes() <= d.MaxNodes {
		return false
	}
	tasks, _ := d.Asked.ArraySize()
	startsAtOnce := tasks <= 1 && !Waits(d.Asked) && f.Now()
	return !startsAtOnce || slices.ContainsFunc(d.nodes(FreeRoom), func(r nodeGroup) bool {
		_, idle := r.gres(d.gpuKind())
		return r.count > 0 && idle > 0 && idle < each
	})
}

// SpreadsEvenly reports whether each node of the job gets as many GPUs as the others.
// Otherwise newer releases charge every node for the largest number, and srun may fail.
func (f Fit) SpreadsEvenly() bool {
	d := f.Demand
	pieces := d.GPUs
	switch {
	case d.MaxNodes == 1:
		return true
	case d.GPUsPerNode > 0:
		return d.GPUs%d.GPUsPerNode == 0
	case d.GPUsPerTask > 0 && d.Tasks == 0:
		return true
	case d.GPUsPerTask > 0 && d.Tasks == d.Asked.TasksPerNode*d.MinNodes && d.MinNodes == d.MaxNodes:
		return true
	case d.GPUsPerTask > 0:
		pieces = d.Tasks
	}
	total, _ := d.TotalGPUs()
	hasGPUsToSpare := func(slot Slot) bool { return slot.Class.GPUs()*d.MaxNodes > total }
	takesEveryGPU := !slices.ContainsFunc(f.Slots, hasGPUsToSpare)
	return pieces <= 2 || pieces == d.MinNodes || takesEveryGPU
}

// WithPerGPU works out what the job would take of a slot's node with so many CPUs, or so much memory, for each GPU,
// and whether it still fits there. An amount of 0 stays as it is.
func (f Fit) WithPerGPU(slot Slot, cpus int, memory job.MiB) (Slot, bool) {
	d, r := f.Demand.strictly(), *f.Demand.Asked
	d.Asked = &r
	if cpus > 0 {
		r.CPUsPerGPU, d.CPUsPerGPU = cpus, cpus
	}
	if memory > 0 {
		r.Memory = job.Memory{Per: job.PerGPU, Size: memory}
		d.Memory = r.Memory
	}
	slot, lack := nodeGroup{class: slot.Class, count: slot.Count}.take(d, slot.Tasks, slot.GPUs)
	return slot, lack.isNothing()
}
