package fit

import "gsub/internal/cluster"

// Part is what one node gets of a job. GPUs is 0 where they come with the node or with its tasks.
type Part struct{ Tasks, GPUs int }

// Extremes returns the two most uneven parts that a node of a class may get when the job has so many such nodes:
// the most tasks with the fewest GPUs, and the reverse. It returns none if every node gets the same.
func (f Fit) Extremes(class *cluster.Class, nodes int) []Part {
	d := f.Demand
	usable, _ := d.capacities(d.nodes(EveryNode))
	for _, c := range usable {
		if c.class != class {
			continue
		}
		span := func(total, room int) (int, int) { return max(1, total-(nodes-1)*room), min(room, total-nodes+1) }
		var few, many Part
		few.Tasks, many.Tasks = d.tasksOnNode()
		if d.Tasks > 0 {
			few.Tasks, many.Tasks = span(d.Tasks, c.tasks)
		}
		if d.GPUs > 0 && d.GPUsPerNode+d.GPUsPerTask == 0 {
			few.GPUs, many.GPUs = span(d.GPUs, c.gpus)
		}
		if few != many && few.Tasks <= many.Tasks && few.GPUs <= many.GPUs {
			return []Part{{many.Tasks, few.GPUs}, {few.Tasks, many.GPUs}}
		}
	}
	return nil
}
