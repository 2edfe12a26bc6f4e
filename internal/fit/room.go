package fit

import (
	"gsub/internal/cluster"
	"gsub/internal/job"
)

// nodeGroup is a number of like nodes, with what is taken on each.
type nodeGroup struct {
	class *cluster.Class
	count int
	used  *cluster.Use // nil for empty nodes
}

// View is how much of the live state a question takes into account.
type View int

// The views.
const (
	EveryNode    View = iota // whatever its state, and empty
	UpNodes                  // empty
	UpCPUNodes               // empty, and without GPUs
	UpOrReserved             // empty
	FreeRoom                 // up, less what is in use
)

// nodes lists those of the partition that the job has not excluded.
func (d Demand) nodes(view View) []nodeGroup {
	var groups []nodeGroup
	for _, class := range d.Classes {
		if view == UpCPUNodes && class.HasGPUs() {
			continue
		}
		if view == EveryNode {
			groups = append(groups, nodeGroup{class: class, count: d.permitted(class.Nodes, class.Count)})
			continue
		}
		empty := nodeGroup{class: class}
		for i := range class.Use {
			use := &class.Use[i]
			inView := use.State == cluster.Up || (use.State == cluster.Reserved && view == UpOrReserved)
			if !inView {
				continue
			}
			if count := d.permitted(use.Nodes, use.Count); view == FreeRoom {
				groups = append(groups, nodeGroup{class, count, use})
			} else {
				empty.count += count
			}
		}
		groups = append(groups, empty)
	}
	return groups
}

// permitted counts the nodes of a list that --exclude and --nodelist leave to the job.
func (d Demand) permitted(list string, count int) int {
	if d.Excluded == nil && d.only == nil {
		return count
	}
	nodes, _ := job.ParseHosts(list) // the snapshot's own
	if d.Excluded != nil {
		nodes = nodes.Minus(*d.Excluded)
	}
	if d.only != nil {
		return nodes.Len() - nodes.Minus(*d.only).Len()
	}
	return nodes.Len()
}

func (r nodeGroup) cpus() int {
	if r.used == nil {
		return r.class.CPUs
	}
	return r.class.CPUs - r.used.CPUs
}

func (r nodeGroup) memory() job.MiB {
	if r.used == nil {
		return r.class.Memory
	}
	return r.class.Memory - r.used.Memory
}

// gres returns how much of a resource the node has, and how much of that is free. An untyped item takes any type.
func (r nodeGroup) gres(wanted job.GRES) (installed, free int64) {
	for i, have := range r.class.GRES {
		if have.Name == wanted.Name && (wanted.Type == "" || have.Type == wanted.Type) {
			installed, free = installed+have.Count, free+have.Count
			if r.used != nil {
				free -= r.used.Taken(i)
			}
		}
	}
	return installed, free
}

// Opening is a set of like nodes that are up, and have idle GPUs enough for a part of the job.
type Opening struct {
	Slot // the least part
	Use  *cluster.Use
	Idle cluster.Idle // what each node offers the job now
}

// Openings lists them, whatever else is free there.
func (f Fit) Openings() (all []Opening) {
	d := f.Demand.strictly()
	tasks, _ := d.tasksOnNode()
	for _, r := range d.nodes(FreeRoom) {
		slot, lack := nodeGroup{class: r.class, count: r.count}.take(d, tasks, d.gpusOnNode(tasks))
		fitsIfEmpty := lack.isNothing() && slot.GPUs > 0 && r.count > 0
		if !fitsIfEmpty || !r.lackOfGRES(d, tasks, slot.GPUs).isNothing() {
			continue
		}
		_, gpus := r.gres(d.gpuKind())
		memory := r.memory()
		if memory < d.defaultMemoryOf(slot.GPUs) {
			memory = 0
		}
		cpus, _ := r.offeredCPUs(d, slot.GPUs)
		if slot.CPUs <= cpus {
			cpus, _ = r.offeredCPUs(d, int(gpus)) // each further GPU brings its restricted cores
		}
		// Where the cap covers nearly all of the node, the node's jobs are taken to be this partition's.
		limit := f.Partition.MaxCPUsPerNode
		capsNearlyAll := limit > 0 && r.class.CPUs-limit < r.class.GPUs()*2
		if capsNearlyAll && r.used.CPUsByPartition == nil {
			cpus = min(cpus, limit-r.used.CPUs)
		}
		all = append(all, Opening{slot, r.used, cluster.Idle{GPUs: int(gpus), CPUs: cpus, Memory: memory}})
	}
	return all
}
