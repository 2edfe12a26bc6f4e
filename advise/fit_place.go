package advise

import (
	"cmp"
	"slices"
	"sort"
)

// capacity is the most that each of some like nodes can hold of a job.
type capacity struct {
	room
	tasks, gpus int
}

// tasksOnNode is the range of tasks that one node of the job may get.
func (d demand) tasksOnNode() (least, most int) {
	if d.tasks == 0 {
		each := max(1, d.TasksPerNode, d.TasksPerGPU*d.gpusPerNode)
		return each, each
	}
	most = max(1, d.tasks-(d.minNodes-1))
	if d.maxNodes == 1 {
		return most, most
	}
	// With a task count, --ntasks-per-node is a ceiling, unless the nodes are too few for that.
	if d.TasksPerNode > 0 && ceilDiv(d.tasks, d.TasksPerNode) <= d.maxNodes {
		most = min(most, d.TasksPerNode)
		if d.strict {
			return d.TasksPerNode, d.TasksPerNode
		}
	}
	return min(most, max(1, d.TasksPerGPU)), most
}

// gpusOnNode is the least number of GPUs that so many tasks come with.
func (d demand) gpusOnNode(tasks int) int {
	gpus := max(d.gpusPerNode, d.gpusPerTask*min(tasks, 1<<16), countGPUs(d.GRESPerSocket))
	if d.gpus > 0 && d.maxNodes == 1 {
		return max(gpus, d.gpus)
	}
	if d.gpus > 0 && d.TasksPerGPU > 0 {
		return max(gpus, ceilDiv(tasks, d.TasksPerGPU))
	}
	return max(gpus, min(d.gpus, 1))
}

// capacities sorts nodes into those that can hold a part of the job, and the closest miss among the rest.
func (d demand) capacities(rooms []room) (holders []capacity, closest shortfall) {
	least, most := d.tasksOnNode()
	for _, r := range rooms {
		if r.count == 0 {
			continue
		}
		if _, lack := d.take(r, least, d.gpusOnNode(least)); lack.limit != 0 {
			if lack.beats(closest) {
				closest = lack
			}
			continue
		}
		holds := func(tasks, gpus int) bool {
			_, lack := d.take(r, tasks, gpus)
			return lack.limit == 0
		}
		c := capacity{room: r, tasks: largest(least, most, func(n int) bool { return holds(n, d.gpusOnNode(n)) })}
		c.gpus = d.gpusOnNode(c.tasks)
		if d.gpusPerNode+d.gpusPerTask == 0 {
			c.gpus = largest(c.gpus, d.gpus, func(n int) bool { return holds(least, n) })
		}
		holders = append(holders, c)
	}
	return holders, closest
}

// largest returns the greatest n up to most that passes, given that least does and that passing has no gaps.
func largest(least, most int, passes func(n int) bool) int {
	return least + sort.Search(most-least, func(i int) bool { return !passes(least + i + 1) })
}

// nodeLimit is the most nodes that the job may spread over.
func (d demand) nodeLimit() int {
	if d.partition.MaxNodes >= d.minNodes {
		return min(d.maxNodes, d.partition.MaxNodes)
	}
	return d.maxNodes
}

// totals adds up the best nodes that the job may use: how many there are, and their tasks and GPUs.
func (d demand) totals(holders []capacity) (nodes, tasks, gpus int) {
	sum := func(of func(capacity) int) (total int) {
		left := d.nodeLimit()
		for _, c := range holders {
			taken := min(left, c.count)
			total, left = total+taken*of(c), left-taken
		}
		return total
	}
	holders = slices.Clone(holders)
	slices.SortFunc(holders, func(a, b capacity) int { return cmp.Or(b.gpus-a.gpus, b.tasks-a.tasks) })
	gpus = sum(func(c capacity) int { return c.gpus })
	// The strict reading wants both from the same nodes.
	if !d.strict || d.gpus == 0 {
		slices.SortFunc(holders, func(a, b capacity) int { return b.tasks - a.tasks })
	}
	return sum(func(capacity) int { return 1 }), sum(func(c capacity) int { return c.tasks }), gpus
}

func (d demand) fits(rooms []room) bool {
	holders, _ := d.capacities(rooms)
	nodes, tasks, gpus := d.totals(holders)
	return nodes >= d.minNodes && tasks >= d.tasks && gpus >= d.gpus
}

// place returns the classes that can hold the job or a part of it, and why they fall short of all of it.
func (d demand) place(rooms []room) ([]Slot, *Obstacle) {
	holders, closest := d.capacities(rooms)
	slots := make([]Slot, len(holders))
	for i, c := range holders {
		least, _ := d.tasksOnNode()
		tasks := max(least, min(c.tasks, ceilDiv(d.tasks, d.minNodes)))
		slots[i], _ = d.take(c.room, tasks, max(d.gpusOnNode(tasks), min(c.gpus, ceilDiv(d.gpus, d.minNodes))))
	}
	nodes, tasks, gpus := d.totals(holders)
	switch {
	case len(holders) == 0:
		return nil, d.describe(closest)
	case nodes < d.minNodes:
		return slots, d.tooFewNodes(nodes, closest)
	case gpus < d.gpus:
		return slots, d.tooFewGPUs(nodes, gpus)
	case tasks < d.tasks:
		return slots, d.tooFewTasks(nodes, tasks)
	default:
		return slots, nil
	}
}
