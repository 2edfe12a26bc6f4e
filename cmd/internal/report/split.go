package report

import (
	"math"
	"slices"

	"gsub/internal/history"
	"gsub/internal/job"
)

// split divides a run among its nodes. Accounting has the total, and in the batch step the first node's part.
// The other parts are taken to be even, as far as each node has room. A nil node has no GPU, and gets no allocation.
func split(run *history.Run, nodes []*node, names []string) []*allocation {
	all, owner := run.Allocated, newJobHours(run)
	if len(nodes) == 1 {
		return []*allocation{{node: nodes[0], job: owner, cpus: all.CPUs, gpus: all.GPUs, shards: all.GPUParts,
			memory: all.Memory}}
	}
	known, first := -1, history.Resources{}
	if batch := run.Step("batch"); batch != nil && batch.Allocated.CPUs > 0 {
		known, first = slices.Index(names, batch.Nodes), batch.Allocated
	}
	divide := func(total, own, ofCPUNode int, room func(*node) int) (parts []int, sure bool) {
		rooms := make([]int, len(nodes))
		for i, n := range nodes {
			rooms[i] = ofCPUNode
			if n != nil {
				rooms[i] = room(n)
			}
		}
		if known >= 0 {
			rooms[known], total = 0, total-own
		}
		parts, sure = spread(total, rooms)
		if known >= 0 {
			parts[known] = own
		}
		return parts, sure
	}
	cpus, cpusSure := divide(all.CPUs, first.CPUs, math.MaxInt32, func(n *node) int { return n.CPUs })
	gpus, gpusSure := divide(all.GPUs, first.GPUs, 0, func(n *node) int { return n.GPUs() })
	parts, partsSure := divide(all.GPUParts, first.GPUParts, 0, func(n *node) int { return n.shards })
	memory, memorySure := divide(int(all.Memory), int(first.Memory), math.MaxInt32, func(n *node) int {
		return int(n.Memory)
	})
	var allocations []*allocation
	for i, n := range nodes {
		if n != nil {
			hasAllCPUs := cpus[i] == n.CPUs // then its memory cannot matter
			isMemorySettled := memorySure || hasAllCPUs
			isOnlySplit := cpusSure && gpusSure && partsSure && isMemorySettled
			sure := i == known || isOnlySplit
			allocations = append(allocations,
				&allocation{node: n, job: owner, cpus: cpus[i], gpus: gpus[i], shards: parts[i], memory: job.MiB(memory[i]),
					assumed: !sure})
		}
	}
	return allocations
}

// spread divides a total evenly within each one's room, and reports whether that is the only way to.
func spread(total int, rooms []int) (parts []int, only bool) {
	parts = make([]int, len(rooms))
	var open []int
	allRoom := 0
	for i, room := range rooms {
		allRoom += room
		if room > 0 {
			open = append(open, i)
		}
	}
	only = total <= 0 || len(open) <= 1 || total >= allRoom
	slices.SortStableFunc(open, func(a, b int) int { return rooms[a] - rooms[b] })
	for done, i := range open {
		parts[i] = min(rooms[i], max(0, total)/(len(open)-done))
		total -= parts[i]
	}
	return parts, only
}
