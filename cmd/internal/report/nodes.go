package report

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

const secondsInHour = 3600

// class is a class of GPU nodes, with its running sums.
type class struct {
	*cluster.Class
	nodes      []*node
	partitions []string
	need       layout.Need
	share      layout.Share
	shards     int // the shards or MPS shares of one node
	hours      Hours

	waiting            int                // GPU jobs that may run here
	waited, waitedFrom int64              // the seconds in which any did, up to that moment
	showsUse           bool               // some job here was seen to use a GPU
	zeroUse            map[string]float64 // by user, the hours of GPUs that showed no use
}

func newClass(l layout.Layout, c *cluster.Class) *class {
	gpuClass := &class{Class: c, share: l.Share(c, nil, nil), zeroUse: map[string]float64{}}
	homes := l.Select(func(p *cluster.Partition) bool { return slices.Contains(l.ClassesOf(p), c) })
	for _, p := range homes {
		gpuClass.partitions = append(gpuClass.partitions, p.Name)
	}
	// The need is that of a GPU job in the partition that suits it best.
	slices.SortStableFunc(homes, func(p, q *cluster.Partition) int {
		return cmp.Compare(l.Rank(p, true), l.Rank(q, true))
	})
	noPartition := &cluster.Partition{CountsMemory: l.Settings.CountsMemory, DefaultMemory: l.Settings.DefaultMemory}
	gpuClass.need = layout.LeastNeed(append(homes, noPartition)[0], c)
	for _, item := range c.GRES {
		if item.IsGPUPart() {
			gpuClass.shards = max(gpuClass.shards, int(item.Count))
		}
	}
	return gpuClass
}

// waitedBy is the seconds, up to a moment, in which some GPU job waited for these nodes.
func (c *class) waitedBy(now int64) int64 {
	if c.waiting > 0 {
		return c.waited + now - c.waitedFrom
	}
	return c.waited
}

// allocation is one job's part of one node.
type allocation struct {
	node               *node
	job                *JobHours
	cpus, gpus, shards int
	memory             job.MiB
	assumed            bool // the split among the job's nodes is a guess
}

// node is a GPU node at the moment that the replay has reached.
type node struct {
	*class
	allocations []*allocation
	idle        cluster.Idle // below zero where jobs were oversubscribed, or the node has since shrunk
	outages     int
	// What is known of the allocations, so that they need not be summed at each event.
	shardsHeld, guesses int
	// Time is accounted for up to since, when the class's waitedBy was waitedSince.
	since, waitedSince int64
}

// take adds an allocation with a sign of 1, and removes it with -1.
func (n *node) take(a *allocation, sign int) {
	n.idle.CPUs -= sign * a.cpus
	n.idle.GPUs -= sign * a.gpus
	n.idle.Memory -= job.MiB(sign) * a.memory
	n.shardsHeld += sign * a.shards
	if a.assumed {
		n.guesses += sign
	}
	if sign > 0 {
		n.allocations = append(n.allocations, a)
	} else if i := slices.Index(n.allocations, a); i >= 0 {
		n.allocations = slices.Delete(n.allocations, i, i+1)
	}
}

// unused takes shards to fill as few GPUs as they can.
func (n *node) unused() cluster.Idle {
	idle := n.idle
	if n.shards > 0 {
		idle.GPUs -= (n.shardsHeld*n.GPUs() + n.shards - 1) / n.shards
	}
	idle.GPUs = max(0, idle.GPUs)
	return idle
}

// addHoursUpTo accounts for the node's time up to now. Nothing on it has changed since the last call.
func (r *replay) addHoursUpTo(n *node, now int64) {
	waited := n.waitedBy(now)
	hours := float64(now-n.since) / secondsInHour
	waitingHours := float64(waited-n.waitedSince) / secondsInHour
	n.since, n.waitedSince = now, waited
	if hours == 0 {
		return
	}
	idle, gpus := n.unused(), n.GPUs()
	span := Hours{Total: float64(gpus) * hours, Allocated: float64(gpus-idle.GPUs) * hours}
	if n.outages > 0 {
		span.Down = float64(idle.GPUs) * hours
	} else if stranded := layout.Stranded(idle, n.need); stranded.GPUs() > 0 && len(n.allocations) > 0 {
		span.Stranded = float64(stranded.GPUs()) * hours
		span.WhileWaiting = float64(stranded.GPUs()) * waitingHours
		if n.guesses > 0 {
			span.Assumed = span.Stranded
		}
		if idle.CPUs < 0 || (stranded.ByMemory > 0 && idle.Memory < 0) {
			r.overfull += span.Stranded
		}
		r.ledger.blame(n, float64(stranded.ByCPUs)*hours, false)
		r.ledger.blame(n, float64(stranded.GPUs()-stranded.ByCPUs)*hours, true)
	}
	n.hours.add(span)
	r.today().Hours.add(span)
}
