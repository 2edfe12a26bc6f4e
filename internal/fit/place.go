package fit

import (
	"cmp"
	"slices"
	"sort"

	"gsub/internal/job"
)

// capacity is the most that each of some like nodes can take of a job.
type capacity struct {
	nodeGroup
	tasks, gpus int
}

// tasksOnNode is the range of tasks that one node of the job may get.
func (d Demand) tasksOnNode() (least, most int) {
	if d.Tasks == 0 {
		each := max(1, d.Asked.TasksPerNode, d.Asked.TasksPerGPU*d.GPUsPerNode)
		return each, each
	}
	most = max(1, d.Tasks-(d.MinNodes-1))
	if d.MaxNodes == 1 {
		return most, most
	}
	// With a task count, --ntasks-per-node is a ceiling, unless the nodes are too few for that.
	if d.Asked.TasksPerNode > 0 && CeilDiv(d.Tasks, d.Asked.TasksPerNode) <= d.MaxNodes {
		most = min(most, d.Asked.TasksPerNode)
		if d.strict {
			return d.Asked.TasksPerNode, d.Asked.TasksPerNode
		}
	}
	return min(most, max(1, d.Asked.TasksPerGPU)), most
}

// gpusOnNode is the least number of GPUs that so many tasks come with.
func (d Demand) gpusOnNode(tasks int) int {
	gpus := max(d.GPUsPerNode, d.GPUsPerTask*min(tasks, 1<<16), job.CountGPUs(d.Asked.GRESPerSocket))
	if d.GPUs > 0 && d.MaxNodes == 1 {
		return max(gpus, d.GPUs)
	}
	if d.GPUs > 0 && d.Asked.TasksPerGPU > 0 {
		return max(gpus, CeilDiv(tasks, d.Asked.TasksPerGPU))
	}
	return max(gpus, min(d.GPUs, 1))
}

// capacities sorts nodes into those that can take a part of the job, and the closest miss among the rest.
func (d Demand) capacities(groups []nodeGroup) (usable []capacity, closest shortfall) {
	least, most := d.tasksOnNode()
	for _, r := range groups {
		if r.count == 0 {
			continue
		}
		_, lack := r.take(d, least, d.gpusOnNode(least))
		if !lack.isNothing() {
			if lack.beats(closest) {
				closest = lack
			}
			continue
		}
		takes := func(tasks, gpus int) bool {
			_, lack := r.take(d, tasks, gpus)
			return lack.isNothing()
		}
		c := capacity{nodeGroup: r}
		c.tasks = Largest(least, most, func(n int) bool { return takes(n, d.gpusOnNode(n)) })
		c.gpus = d.gpusOnNode(c.tasks)
		if d.GPUsPerNode+d.GPUsPerTask == 0 {
			c.gpus = Largest(c.gpus, d.GPUs, func(n int) bool { return takes(least, n) })
		}
		usable = append(usable, c)
	}
	return usable, closest
}

// Largest returns the greatest n up to most that passes, given that least does and that passing has no gaps.
func Largest(least, most int, passes func(n int) bool) int {
	if most <= least {
		return least
	}
	if passes(most) {
		return most
	}
	return least + sort.Search(most-least, func(i int) bool { return !passes(least + i + 1) })
}

// NodeLimit is the most nodes that the job may spread over.
func (d Demand) NodeLimit() int {
	if d.partition.MaxNodes >= d.MinNodes {
		return min(d.MaxNodes, d.partition.MaxNodes)
	}
	return d.MaxNodes
}

// totals adds up the best nodes that the job may use: how many there are, and their tasks and GPUs.
func (d Demand) totals(usable []capacity) (nodes, tasks, gpus int) {
	sum := func(of func(capacity) int) (total int) {
		left := d.NodeLimit()
		for _, c := range usable {
			taken := min(left, c.count)
			total, left = total+taken*of(c), left-taken
		}
		return total
	}
	usable = slices.Clone(usable)
	slices.SortFunc(usable, func(a, b capacity) int { return cmp.Or(b.gpus-a.gpus, b.tasks-a.tasks) })
	gpus = sum(func(c capacity) int { return c.gpus })
	// The strict reading wants both from the same nodes.
	if !d.strict || d.GPUs == 0 {
		slices.SortFunc(usable, func(a, b capacity) int { return b.tasks - a.tasks })
	}
	return sum(func(capacity) int { return 1 }), sum(func(c capacity) int { return c.tasks }), gpus
}

func (d Demand) fitsOn(view View) bool {
	usable, _ := d.capacities(d.nodes(view))
	nodes, tasks, gpus := d.totals(usable)
	return nodes >= d.MinNodes && tasks >= d.Tasks && gpus >= d.GPUs
}

// place returns the classes that can take the job or a part of it, and why they fall short of all of it.
func (d Demand) place(groups []nodeGroup) ([]Slot, *Obstacle) {
	usable, closest := d.capacities(groups)
	slots := make([]Slot, len(usable))
	for i, c := range usable {
		least, _ := d.tasksOnNode()
		tasks := max(least, min(c.tasks, CeilDiv(d.Tasks, d.MinNodes)))
		gpus := max(d.gpusOnNode(tasks), min(c.gpus, CeilDiv(d.GPUs, d.MinNodes)))
		slots[i], _ = c.take(d, tasks, gpus)
	}
	nodes, tasks, gpus := d.totals(usable)
	switch {
	case len(usable) == 0:
		return nil, describe(d, closest)
	case nodes < d.MinNodes:
		return slots, tooFewNodes(d, nodes, closest)
	case gpus < d.GPUs:
		return slots, tooFewGPUs(d, nodes, gpus)
	case tasks < d.Tasks:
		return slots, tooFewTasks(d, nodes, tasks)
	default:
		return slots, nil
	}
}
