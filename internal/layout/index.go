package layout

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// index holds what the partitions of each class of node have in common, so that no answer has to go through them all.
type index struct {
	home    *cluster.Partition // the default, or an empty one
	classes []classFacts
	lent    map[*cluster.Class]loan
	shared  map[*cluster.Class]bool // CPU jobs have an ordinary way onto these

	overflow      []Overflow // worked out when first asked for
	knowsOverflow bool
}

type classFacts struct {
	topTier int
	public  bool
	offers  []gpuOffer // each kind once
	// The lowest tier on which ordinary GPU jobs run there, if any do.
	hasGPUJobs bool
	gpuTier    int
	// The largest DefCpuPerGPU and DefMemPerGPU of its ordinary partitions.
	defaultCPUs   int
	defaultMemory job.MiB
	// A public partition shares out these nodes together with CPU nodes.
	inMixedPartition bool
}

func (l Layout) index() *index {
	if l.known == nil {
		l.known = &index{}
	}
	x := l.known
	if x.home != nil {
		return x
	}
	x.home = cmp.Or(l.Default(), &cluster.Partition{})
	x.classes = make([]classFacts, len(l.Classes))
	// Each pass asks what the one before has found.
	l.indexAccess(x)
	general := l.Select(func(p *cluster.Partition) bool { return l.HasGPUNodes(p) && (p.Default || l.isGeneral(p)) })
	l.indexOffers(x, general)
	l.indexRoles(x, general)
	l.indexLoans(x)
	return x
}

func (l Layout) indexAccess(x *index) {
	for i := range l.Partitions {
		p := &l.Partitions[i]
		public := !l.IsPrivate(p)
		for _, class := range p.Classes {
			facts := &x.classes[class]
			facts.topTier = max(facts.topTier, p.Tier)
			facts.public = facts.public || public
		}
	}
}

func (l Layout) indexOffers(x *index, general []*cluster.Partition) {
	for _, p := range general {
		offer := l.offerOf(p)
		for _, class := range p.Classes {
			facts := &x.classes[class]
			if !slices.Contains(facts.offers, offer) {
				facts.offers = append(facts.offers, offer)
			}
			facts.defaultCPUs = max(facts.defaultCPUs, p.CPUsPerGPU)
			facts.defaultMemory = max(facts.defaultMemory, p.MemoryPerGPU)
		}
	}
}

func (l Layout) indexRoles(x *index, general []*cluster.Partition) {
	x.shared = map[*cluster.Class]bool{}
	for _, p := range general {
		role := l.Role(p)
		mixes := role == Mixed && p.Unit != cluster.ByNode && !p.ExclusiveUser && !l.IsPrivate(p)
		for _, class := range p.Classes {
			facts := &x.classes[class]
			if role != Leftover && (!facts.hasGPUJobs || p.Tier < facts.gpuTier) {
				facts.hasGPUJobs, facts.gpuTier = true, p.Tier
			}
			facts.inMixedPartition = facts.inMixedPartition || mixes
			if role != GPU {
				x.shared[&l.Classes[class]] = true
			}
		}
	}
}

func (l Layout) indexLoans(x *index) {
	x.lent = map[*cluster.Class]loan{}
	lenders := l.Select(func(p *cluster.Partition) bool { return len(l.classesLentBy(p)) > 0 })
	for _, p := range lenders {
		for _, class := range l.ClassesOf(p) {
			x.lent[class] = loan{cpus: x.lent[class].cpus + p.MaxCPUsPerNode}
		}
	}
	// The memory that goes with a lent CPU depends on how many are lent in all.
	for _, p := range lenders {
		for _, class := range l.ClassesOf(p) {
			x.lent[class] = loan{x.lent[class].cpus, x.lent[class].memory + l.loanOf(p, class).memory}
		}
	}
}

func (l Layout) classesLentBy(p *cluster.Partition) []*cluster.Class {
	if p == nil || p.MaxCPUsPerNode == 0 || p.State != cluster.PartitionUp || !l.IsLeftover(p) {
		return nil
	}
	return l.ClassesOf(p)
}
