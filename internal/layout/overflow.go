package layout

import (
	"cmp"
	"math"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// What a GPU job usually asks for with each GPU. Alibaba's production trace and a sample of public job scripts
// both have a mean of 9.3 CPUs, and the trace one of just over 30 GiB. Both are rounded up here.
const (
	UsualCores  = 10
	UsualMemory = 32 * job.GiB
)

const (
	// A node takes overflow only if it has this many times what its GPUs usually need.
	overflowMargin = 2
	// The nodes that take overflow hold at most one in this many of the cluster's GPUs.
	overflowOneIn = 4
)

// Overflow is a set of like GPU nodes that CPU jobs may use when the CPU nodes are full.
type Overflow struct {
	Class *cluster.Class
	Nodes job.Hosts // all of the class, or its first few
	Need  Need      // that of a usual job with one GPU
}

// SpareCPUs is how many CPUs of a node are left when each GPU has what it usually needs.
func (o Overflow) SpareCPUs() int { return o.Class.CPUs - o.Need.CPUs*o.Class.GPUs() }

// Among counts the nodes of one of the class's uses that take overflow.
func (o Overflow) Among(use *cluster.Use) int {
	if o.Nodes.Len() == o.Class.Count {
		return use.Count
	}
	nodes, _ := job.ParseHosts(use.Nodes) // checked as the snapshot was read
	return nodes.Len() - nodes.Minus(o.Nodes).Len()
}

// FillsCPUNodesFirst reports whether the weights are known to put all CPU nodes of a partition before its GPU nodes.
func (l Layout) FillsCPUNodesFirst(p *cluster.Partition) bool {
	heaviestCPUNode, lightestGPUNode := 0, math.MaxInt
	for _, class := range l.ClassesOf(p) {
		switch {
		case !class.Weights.Known:
			return false
		case class.HasGPUs():
			lightestGPUNode = min(lightestGPUNode, class.Weights.Least)
		default:
			heaviestCPUNode = max(heaviestCPUNode, class.Weights.Most)
		}
	}
	return heaviestCPUNode < lightestGPUNode
}

// Overflow lists the GPU nodes that take CPU jobs at a site that has no way of its own to lend their cores.
//
// Nothing stops CPU jobs from taking every core of such a node. The choice therefore depends on the configuration
// alone, and never on the job, the user or the load: every job is excluded from the same other nodes, and so
// the controller itself keeps three quarters of the GPUs safe, whatever is submitted.
func (l Layout) Overflow() []Overflow {
	x := l.index()
	if !x.knowsOverflow {
		x.overflow, x.knowsOverflow = l.chooseOverflow(), true
	}
	return x.overflow
}

func (l Layout) chooseOverflow() (chosen []Overflow) {
	if l.Rules.NoOverflow || l.Rules.NoRouting {
		return nil
	}
	candidates := l.nodesWithCoresToSpare()
	if len(candidates) == 0 || l.siteLends() {
		return nil
	}
	slices.SortStableFunc(candidates, func(a, b Overflow) int {
		return cmp.Compare(b.SpareCPUs()*a.Class.GPUs(), a.SpareCPUs()*b.Class.GPUs())
	})
	publicGPUs := 0
	for i := range l.Classes {
		if l.index().classes[i].public {
			publicGPUs += l.Classes[i].GPUs() * l.Classes[i].Count
		}
	}
	gpusLeft := publicGPUs / overflowOneIn
	for _, o := range candidates {
		count := min(o.Class.Count, gpusLeft/o.Class.GPUs())
		if count > 0 {
			o.Nodes = firstNodes(o.Class, count)
			chosen = append(chosen, o)
			gpusLeft -= count * o.Class.GPUs()
		}
		// No later class fills the gap, so that a user who sees fewer nodes is given a part of the same ones.
		if count < o.Class.Count {
			break
		}
	}
	return chosen
}

// siteLends reports whether the administrators have chosen how to lend the cores of GPU nodes.
func (l Layout) siteLends() bool {
	restricts := slices.ContainsFunc(l.Classes, func(class cluster.Class) bool { return Restricts(&class) })
	return restricts || len(l.Select(l.IsLeftover)) > 0 || len(l.Borrowable()) > 0
}

// nodesWithCoresToSpare lists the GPU nodes that plain sbatch gives to CPU jobs, and that have far more cores and
// memory than their GPUs use.
func (l Layout) nodesWithCoresToSpare() (found []Overflow) {
	for i := range l.Classes {
		class, facts := &l.Classes[i], l.index().classes[i]
		if !class.HasGPUs() || !facts.inMixedPartition {
			continue
		}
		need := Need{
			GPUs:   1,
			CPUs:   max(UsualCores*class.CPUsPerCore, facts.defaultCPUs),
			Memory: max(UsualMemory, facts.defaultMemory),
		}
		if stated := l.statedShare(class, nil, nil); stated != nil {
			need.CPUs = cmp.Or(stated.CPUs, need.CPUs)
			need.Memory = cmp.Or(stated.Memory, need.Memory)
		}
		times := overflowMargin * class.GPUs()
		if class.CPUs >= times*need.CPUs && class.Memory >= job.MiB(times)*need.Memory {
			found = append(found, Overflow{Class: class, Need: need})
		}
	}
	return found
}

func firstNodes(class *cluster.Class, count int) job.Hosts {
	all, _ := job.ParseHosts(class.Nodes) // checked as the snapshot was read
	if count == class.Count {
		return all
	}
	var first job.Hosts
	for name := range all.All() {
		if count == 0 {
			break
		}
		first.Add(name)
		count--
	}
	return first
}

// allTakeOverflow reports whether every node of a class takes overflow.
func (l Layout) allTakeOverflow(class *cluster.Class) bool {
	return slices.ContainsFunc(l.Overflow(), func(o Overflow) bool {
		return o.Class == class && o.Nodes.Len() == class.Count
	})
}
