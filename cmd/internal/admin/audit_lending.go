package admin

import (
	"cmp"
	"maps"
	"slices"

	"gsub/internal/cluster"
)

// Way is how the idle cores of GPU nodes are lent to CPU jobs.
type Way string

// The ways.
const (
	Capped      Way = "capped"      // a partition with MaxCPUsPerNode
	Restricted  Way = "restricted"  // RestrictedCoresPerGPU, with a partition that has no cap
	Preemptible Way = "preemptible" // a partition whose jobs are requeued
)

// Offer compares the ways for one kind of GPU node.
type Offer struct {
	Nodes string  `json:"nodes"`
	CPUs  int     `json:"cpus"`
	GPUs  int     `json:"gpus"`
	Kept  Reserve `json:"kept_per_gpu"`
	// The CPUs of a node that each way can lend, or 0 where it does not work.
	Capped      int `json:"capped"`
	Restricted  int `json:"restricted"`
	Preemptible int `json:"preemptible"`

	Way     Way  `json:"way,omitempty"` // the cluster's, if it lends any core of these nodes
	InPlace bool `json:"in_place"`
}

func (o Offer) lends(way Way) int {
	switch way {
	case Capped:
		return o.Capped
	case Restricted:
		return o.Restricted
	case Preemptible:
		return o.Preemptible
	default:
		return 0
	}
}

// mostCaps limits the leftover partitions, since each is one more name in every CPU job's list.
const mostCaps = 3

// loan is a class of GPU node that all may use, and what the audit makes of it.
type loan struct {
	Offer
	class   int
	terms   cluster.Partition // that by which jobs reach it now, with no longer a time limit than its GPU jobs have
	gpuTier int               // the lowest of its GPU partitions
	spare   int               // CPUs
	inUse   []Way
}

// lendable lists the GPU nodes that jobs share in a public partition.
// Nodes that also belong to a private partition stay out, unless the default lends them already.
func (a *auditor) lendable() []loan {
	homes := map[int][]*cluster.Partition{} // of each class
	for _, p := range a.sharedGPUPartitions() {
		if p.Unit == cluster.BySocket || p.ExclusiveUser {
			continue
		}
		for _, class := range p.Classes {
			homes[class] = append(homes[class], p)
		}
	}
	owned := a.heldBy(a.Select(a.IsPrivate)...)
	inDefault := a.heldBy(a.Select(func(p *cluster.Partition) bool { return p.Default })...)
	mixed := a.mixedDefault()
	var loans []loan
	for _, class := range slices.Sorted(maps.Keys(homes)) {
		if owned[class] && !inDefault[class] {
			continue
		}
		first := homes[class][0]
		l := loan{class: class, terms: *first, gpuTier: first.Tier}
		if mixed != nil && inDefault[class] {
			l.terms = *mixed
		}
		longest := first.MaxTime
		for _, p := range homes[class] {
			l.gpuTier = min(l.gpuTier, p.Tier)
			if longest > 0 && (p.MaxTime == 0 || p.MaxTime > longest) {
				longest = p.MaxTime
			}
		}
		shortenTo(&l.terms, longest)
		loans = append(loans, l)
	}
	return loans
}

// compareWays works out what each way could lend of each class of GPU node, and picks one way for the cluster.
func (a *auditor) compareWays() {
	if hold := a.HoldOn(cluster.Lend, &cluster.Partition{}, "", 1); hold != nil {
		a.note("no cores are lent under %v", hold)
		return
	}
	a.loans = a.lendable()
	a.measureLoans()
	a.Way = cmp.Or(a.Lend, a.recommendedWay())
	for i := range a.loans {
		if l := &a.loans[i]; l.lends(a.Way) > 0 {
			l.Way, l.InPlace = a.Way, slices.Contains(l.inUse, a.Way)
		}
	}
	classesOf := map[Offer][]int{}
	for _, l := range a.loans {
		if classesOf[l.Offer] == nil {
			a.Lending = append(a.Lending, l.Offer)
		}
		classesOf[l.Offer] = append(classesOf[l.Offer], l.class)
	}
	for i, offer := range a.Lending {
		a.Lending[i].Nodes = a.hostList(classesOf[offer])
	}
}

// measureLoans fills in the offers. A node with a cap is offered no restricted cores, nor the other way round:
// together they may refuse every borrower.
func (a *auditor) measureLoans() {
	requeues := a.heldBy(a.requeuers()...)
	open := a.openToCPUJobs()
	mayPreempt := a.mayPreempt()
	for i := range a.loans {
		l := &a.loans[i]
		class := &a.Classes[l.class]
		l.CPUs, l.GPUs, l.Kept = class.CPUs, class.GPUs(), a.reserveOn(class)
		l.spare, l.Capped = a.spare(class, &l.terms), a.Lent(class, nil)
		if l.Capped > 0 {
			l.inUse = append(l.inUse, Capped)
		}
		if class.RestrictedCoresPerGPU > 0 {
			l.Restricted = unrestricted(class)
		} else if a.mayRestrict(class) {
			l.Restricted = l.spare
		}
		if class.RestrictedCoresPerGPU > 0 && l.Restricted > 0 && open[l.class] {
			l.inUse = append(l.inUse, Restricted)
		}
		if requeues[l.class] {
			l.inUse = append(l.inUse, Preemptible)
		}
		if requeues[l.class] || mayPreempt(l.class) {
			l.Preemptible = min(unrestricted(class), cmp.Or(l.terms.MaxCPUsPerNode, l.CPUs))
		}
	}
	caps := a.chooseCaps()
	for i, l := range a.loans {
		if a.mayCap(l) {
			a.loans[i].Capped = largestUpTo(caps, l.spare)
		}
	}
}

func (a *auditor) mayCap(l loan) bool {
	return l.Capped == 0 && l.spare > 0 && a.Classes[l.class].RestrictedCoresPerGPU == 0
}

// recommendedWay keeps the site's own way. Otherwise it takes the one that costs least, unless that lends much less.
func (a *auditor) recommendedWay() Way {
	lent := map[Way]int{}
	inUse := map[Way]bool{}
	restricts := false
	for _, l := range a.loans {
		class := &a.Classes[l.class]
		for _, way := range []Way{Capped, Restricted, Preemptible} {
			lent[way] += l.lends(way) * class.Count
			inUse[way] = inUse[way] || slices.Contains(l.inUse, way)
		}
		restricts = restricts || class.RestrictedCoresPerGPU > 0
	}
	allCPUs := 0
	for _, class := range a.Classes {
		allCPUs += class.CPUs * class.Count
	}
	capsLendMuchLess := 4*lent[Capped] < 3*lent[Restricted]
	// Turning preemption on touches every partition, and is not worth it for under a twentieth of the CPUs.
	preemptionPays := a.Settings.Preemption != "" || 20*lent[Preemptible] >= allCPUs
	switch {
	case inUse[Capped]:
		return Capped
	case restricts, capsLendMuchLess:
		return Restricted
	case lent[Capped] > 0:
		return Capped
	case lent[Preemptible] > 0 && preemptionPays:
		return Preemptible
	default:
		return ""
	}
}

// chooseCaps picks caps one by one, each to lend the most further CPUs. A node takes the largest that it can spare.
func (a *auditor) chooseCaps() (caps []int) {
	nodes := map[int]int{} // by spare CPUs
	for _, l := range a.loans {
		if a.mayCap(l) {
			nodes[l.spare] += a.Classes[l.class].Count
		}
	}
	existing := slices.DeleteFunc(a.Lenders(), func(p *cluster.Partition) bool { return !a.Capped(p) })
	for range mostCaps - len(existing) {
		best, most := 0, 0
		for _, cpus := range slices.Sorted(maps.Keys(nodes)) {
			gain := 0
			for spare, count := range nodes {
				if spare >= cpus {
					gain += max(cpus-largestUpTo(caps, spare), 0) * count
				}
			}
			if gain > most {
				best, most = cpus, gain
			}
		}
		caps = append(caps, best)
	}
	return caps
}

func largestUpTo(amounts []int, limit int) (largest int) {
	for _, amount := range amounts {
		if amount <= limit {
			largest = max(largest, amount)
		}
	}
	return largest
}

// loansBy lists the loans that are still to be set up in one way.
func (a *auditor) loansBy(way Way) []loan {
	return slices.DeleteFunc(slices.Clone(a.loans), func(l loan) bool { return l.Way != way || l.InPlace })
}
