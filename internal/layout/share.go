package layout

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// Share is what belongs to one GPU of a node.
type Share struct {
	CPUs   int // in whole cores
	Memory job.MiB
	// Spare and SpareMemory are what is left of those when CPU jobs have all that is lent to them.
	Spare       int
	SpareMemory job.MiB
	Stated      *site.Share // nil if the hardware alone decides
}

// loan is what the leftover partitions may take of one node.
type loan struct {
	cpus   int
	memory job.MiB
}

// MemoryPerLentCPU is the most that may go with each CPU, where so many CPUs of a GPU node are lent.
// It is the node's own memory for each CPU, and up to a quarter more if each GPU still keeps the usual amount
// and half of its share. Without that margin, many jobs miss the limit by a little.
func MemoryPerLentCPU(class *cluster.Class, lentCPUs int) job.MiB {
	own := class.Memory / job.MiB(max(1, class.CPUs))
	kept := max(UsualMemory*job.MiB(class.GPUs()), class.Memory/2)
	return max(1, own, min(own+own/4, (class.Memory-kept)/job.MiB(max(1, lentCPUs))))
}

// BorrowersMemory is the most for each CPU with which gsub sends a job to a GPU node of a leftover partition.
// It is more than the node has for each CPU only where the site's MaxMemPerCPU says so.
func (l Layout) BorrowersMemory(p *cluster.Partition, class *cluster.Class) job.MiB {
	lentCPUs := l.index().lent[class].cpus
	if p.MaxMemory.Per != job.PerCPU || lentCPUs == 0 {
		return class.Memory / job.MiB(max(1, class.CPUs))
	}
	return min(p.MaxMemory.Size, MemoryPerLentCPU(class, lentCPUs))
}

// loanOf is what one leftover partition may take.
func (l Layout) loanOf(p *cluster.Partition, class *cluster.Class) loan {
	return loan{p.MaxCPUsPerNode, l.BorrowersMemory(p, class) * job.MiB(p.MaxCPUsPerNode)}
}

// lent adds up the loans of the leftover partitions, but for one. Each cap counts only its own partition's jobs.
func (l Layout) lent(class *cluster.Class, except *cluster.Partition) loan {
	all := l.index().lent[class]
	if slices.Contains(l.classesLentBy(except), class) {
		own := l.loanOf(except, class)
		return loan{all.cpus - own.cpus, all.memory - own.memory}
	}
	return all
}

// Lent is how many CPUs of each node of a class the leftover partitions, but for one, may take.
func (l Layout) Lent(class *cluster.Class, except *cluster.Partition) int {
	return l.lent(class, except).cpus
}

// Share divides a node among its GPUs, for a job in a partition, unless the site has a figure for that job.
// With no facts the job is any that has one GPU, and the partition may be nil.
func (l Layout) Share(class *cluster.Class, in *cluster.Partition, facts *site.Facts) Share {
	gpus := max(1, class.GPUs())
	perGPU := func(cpus int) int { return max(1, cpus/gpus/class.CPUsPerCore) * class.CPUsPerCore }
	offered := class.CPUs
	if in != nil && in.MaxCPUsPerNode > 0 {
		offered = min(offered, in.MaxCPUsPerNode-class.CapLoss(l.Slurm))
	}
	if in != nil && in.MaxCPUsPerSocket > 0 {
		offered = min(offered, in.MaxCPUsPerSocket*class.Sockets)
	}
	lent := l.lent(class, in)
	if l.allTakeOverflow(class) {
		// A job filled with its whole share could not start beside a single CPU job.
		lent = loan{class.CPUs - class.CPUs/overflowMargin, class.Memory - class.Memory/overflowMargin}
	}
	if lent.cpus == 0 && l.HasOnlyGPUNodes() {
		lent = leftToCPUJobs(class)
	}
	s := Share{
		CPUs:        perGPU(offered),
		Memory:      class.Memory / job.MiB(gpus),
		Spare:       perGPU(min(offered, class.CPUs-lent.cpus)),
		SpareMemory: max(1, (class.Memory-lent.memory)/job.MiB(gpus)),
		Stated:      l.statedShare(class, in, facts),
	}
	if Restricts(class) && l.index().shared[class] {
		s.Spare = min(s.Spare, class.RestrictedCoresPerGPU*class.CPUsPerCore)
		s.SpareMemory = min(s.SpareMemory, class.Memory*job.MiB(s.Spare)/job.MiB(class.CPUs))
	}
	if s.Stated != nil && s.Stated.CPUs > 0 {
		s.CPUs, s.Spare = s.Stated.CPUs, s.Stated.CPUs
	}
	if s.Stated != nil {
		s.Memory = cmp.Or(s.Stated.Memory, s.Memory)
		s.SpareMemory = cmp.Or(s.Stated.Memory, s.SpareMemory)
	}
	return s
}

// statedShare is the share that the rules file gives a job on these nodes, or nil.
func (l Layout) statedShare(class *cluster.Class, in *cluster.Partition, facts *site.Facts) *site.Share {
	if facts == nil {
		facts = &site.Facts{GPUs: site.Known(1), GPUsPerNode: site.Known(1), GPUType: class.GPUType()}
		if in != nil {
			facts.Partitions = []string{in.Name}
		}
	}
	return l.Rules.Share(facts)
}
