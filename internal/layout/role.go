package layout

import (
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Role is which jobs a partition is for.
type Role string

// The roles.
const (
	CPU      Role = "cpu"
	GPU      Role = "gpu"
	Mixed    Role = "mixed"
	Leftover Role = "leftover" // it lends the spare cores of GPU nodes to CPU jobs
)

// Role goes by the partition's nodes and cap, unless the rules say otherwise.
func (l Layout) Role(p *cluster.Partition) Role {
	stated := l.Rules.Partitions[p.Name].Leftover
	switch {
	case stated != nil && *stated, stated == nil && (l.lends(p) || l.lendsUnrestricted(p)):
		return Leftover
	case !l.HasGPUNodes(p):
		return CPU
	case l.HasCPUNodes(p):
		return Mixed
	default:
		return GPU
	}
}

// IsLeftover reports whether that is the partition's role.
func (l Layout) IsLeftover(p *cluster.Partition) bool { return l.Role(p) == Leftover }

// gpuOffer is the terms on which an ordinary partition lets GPU jobs onto its nodes.
type gpuOffer struct {
	cap, tier    int
	gpuNodesOnly bool
	forGPUJobs   bool // by its QOS, the rules or its name
	namedLender  bool // its name says that it is for CPU jobs
	private      bool
}

func (l Layout) offerOf(p *cluster.Partition) gpuOffer {
	name := strings.ToLower(p.Name)
	namedLender := containsAny(name, "cpu", "nogpu", "left", "spare", "idle", "lend", "overflow", "scav", "core")
	namesGPUs := strings.Contains(name, "gpu") || slices.ContainsFunc(p.Classes, func(i int) bool {
		gpuType := strings.ToLower(l.Classes[i].GPUType())
		return gpuType != "" && strings.Contains(name, gpuType)
	})
	qos, leftover := l.FindQOS(p.QOS), l.Rules.Partitions[p.Name].Leftover
	demandsGPU := qos != nil && qos.MinPerJob["gres/gpu"] > 0
	statedNotToLend := leftover != nil && !*leftover
	return gpuOffer{
		cap:          p.MaxCPUsPerNode,
		tier:         p.Tier,
		gpuNodesOnly: !l.HasCPUNodes(p),
		forGPUJobs:   demandsGPU || statedNotToLend || (namesGPUs && !namedLender),
		namedLender:  namedLender,
		private:      l.IsPrivate(p),
	}
}

// lends reports whether the partition is capped on each of its GPU nodes, and another gives GPU jobs the rest.
// The cap alone does not tell: it may only keep CPUs for the system, or keep trial jobs small.
func (l Layout) lends(p *cluster.Partition) bool {
	if !l.Capped(p) || IsSpecial(p.Name) {
		return false
	}
	own := l.offerOf(p)
	isBrief := p.MaxTime > 0 && p.MaxTime <= job.Hour
	for _, i := range p.Classes {
		class := &l.Classes[i]
		takesRest := func(other gpuOffer) bool {
			isFastLane := isBrief && own.tier > other.tier
			return !isFastLane && own.leavesRestTo(other, class)
		}
		if class.HasGPUs() && !slices.ContainsFunc(l.index().classes[i].offers, takesRest) {
			return false
		}
	}
	return true
}

// leavesRestTo reports whether a cap seems meant to keep the rest of a node for the GPU jobs of another partition.
func (own gpuOffer) leavesRestTo(other gpuOffer, class *cluster.Class) bool {
	nearlyWhole := class.CPUs-own.cap < max(class.GPUs(), 4)
	keepsCPUsForSystem := nearlyWhole && !own.namedLender && (own.forGPUJobs || !other.gpuNodesOnly)
	if keepsCPUsForSystem {
		return false
	}
	if other.cap == 0 || other.cap >= class.CPUs {
		return !own.forGPUJobs || (other.gpuNodesOnly && !other.private)
	}
	otherIsMoreForGPUs := other.forGPUJobs || (other.gpuNodesOnly && !own.gpuNodesOnly)
	otherHasMore := other.cap > own.cap || own.cap+other.cap <= class.CPUs
	return !own.forGPUJobs && otherIsMoreForGPUs && otherHasMore
}

// Restricts reports whether the controller keeps some cores of these nodes for each GPU.
// That takes Cores= in gres.conf.
func Restricts(class *cluster.Class) bool {
	return class.RestrictedCoresPerGPU > 0 && class.GPUSockets > 0
}

// lendsUnrestricted reports whether the partition is the CPU jobs' way into GPU nodes that restrict their cores,
// below one that GPU jobs have to themselves.
func (l Layout) lendsUnrestricted(p *cluster.Partition) bool {
	isUnrestricted := func(class int) bool { return !Restricts(&l.Classes[class]) }
	if len(p.Classes) == 0 || p.Default || slices.ContainsFunc(p.Classes, isUnrestricted) {
		return false
	}
	isAbove := func(other gpuOffer) bool {
		return other.gpuNodesOnly && !other.private && other.cap == 0 && other.tier > p.Tier
	}
	hasNoneAbove := func(class int) bool { return !slices.ContainsFunc(l.index().classes[class].offers, isAbove) }
	mayBeForCPUJobs := !IsSpecial(p.Name) && !l.Preemptible(p) && !l.offerOf(p).forGPUJobs
	return mayBeForCPUJobs && !slices.ContainsFunc(p.Classes, hasNoneAbove)
}
