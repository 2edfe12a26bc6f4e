package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// experiment is a way to put load on the cluster.
type experiment string

const (
	// fill submits jobs at random until they ask for 130% of the GPUs. None ends, so it shows how well they pack.
	fill experiment = "fill"
	// churn follows a stretch of the trace on a virtual clock, at 95% of the GPUs' time. It shows waits.
	churn experiment = "churn"
)

// The virtual clock. The last three are counts of ticks.
const (
	minutesInTick = 10
	longestJob    = 12
	churnTicks    = 36
	warmUpTicks   = 12
)

// order is how the nodes are numbered, which decides between nodes that Slurm finds equally good.
type order string

const (
	published order = "published"
	sorted    order = "sorted"
	reversed  order = "reversed"
)

type node struct {
	name string
	hardware
}

// sampleNodes keeps every nth node of each kind, so that the kinds keep their proportions.
func sampleNodes(all []hardware, e experiment, o order) []node {
	every := 10
	if e == churn {
		every = 40
	}
	byKind := make([]int, len(all))
	for i := range byKind {
		byKind[i] = i
	}
	slices.SortStableFunc(byKind, func(i, j int) int {
		a, b := all[i], all[j]
		return cmp.Or(a.gpus-b.gpus, a.cpus-b.cpus, cmp.Compare(a.memory, b.memory), cmp.Compare(a.model, b.model))
	})
	var kept []int
	for i := every / 2; i < len(byKind); i += every {
		kept = append(kept, byKind[i])
	}
	if o != sorted {
		slices.Sort(kept)
	}
	if o == reversed {
		slices.Reverse(kept)
	}
	nodes := make([]node, len(kept))
	for i, index := range kept {
		nodes[i] = node{fmt.Sprintf("n%04d", i), all[index]}
	}
	return nodes
}

func totalOf(nodes []node) (total size) {
	for _, n := range nodes {
		total = size{total.gpus + n.gpus, total.cpus + n.cpus, total.memory + n.memory}
	}
	return total
}

// arrivals lists the jobs that arrive at each tick. Those that fit none of the nodes are left out.
func arrivals(all []request, nodes []node, e experiment, seed uint32) ([][]request, error) {
	jobs := slices.DeleteFunc(slices.Clone(all), func(r request) bool {
		return !slices.ContainsFunc(nodes, func(n node) bool { return n.holds(r.size) })
	})
	if !slices.ContainsFunc(jobs, func(r request) bool { return r.gpus > 0 }) {
		return nil, errors.New("the trace has no GPU job that fits its nodes")
	}
	random := newTwister(seed)
	ticks, loadOfTick := churnTicks, 0.95
	if e == fill {
		ticks, loadOfTick = 13, 0.1
		shuffle(random, jobs)
	} else {
		slices.SortStableFunc(jobs, func(a, b request) int { return cmp.Compare(a.created, b.created) })
	}
	waves := make([][]request, ticks)
	next, asked, gpus := random.below(len(jobs)), 0, totalOf(nodes).gpus
	for tick := range waves {
		for float64(asked) < float64((tick+1)*gpus)*loadOfTick {
			r := jobs[next%len(jobs)]
			next++
			waves[tick] = append(waves[tick], r)
			if e == fill {
				asked += r.gpus
			} else {
				asked += r.gpus * r.ticks
			}
		}
	}
	return waves, nil
}
