package layout

import (
	"slices"

	"gsub/internal/cluster"
)

// IsBorrowable reports whether a job in the partition gives way, and then starts again.
func (l Layout) IsBorrowable(p *cluster.Partition) bool {
	return p.PreemptMode == cluster.PreemptRequeue && l.GivesWay(p)
}

// GivesWay reports whether every ordinary GPU job on the partition's nodes may end its jobs, which then strand nothing.
// A suspended job keeps its memory, and under preempt/qos a partition decides nothing. p may be nil.
func (l Layout) GivesWay(p *cluster.Partition) bool {
	if p == nil || l.Settings.Preemption != "partition_prio" || !l.HasGPUNodes(p) {
		return false
	}
	endsItsJobs := p.PreemptMode == cluster.PreemptRequeue || p.PreemptMode == cluster.PreemptCancel
	holdsOutAgainstGPUJobs := func(class int) bool {
		facts := l.index().classes[class]
		return l.Classes[class].HasGPUs() && (!facts.hasGPUJobs || facts.gpuTier <= p.Tier)
	}
	return endsItsJobs && !slices.ContainsFunc(p.Classes, holdsOutAgainstGPUJobs)
}

// Borrowable lists such partitions, of those that gsub may choose for a job whose owner agrees.
func (l Layout) Borrowable() []*cluster.Partition {
	return l.Select(func(p *cluster.Partition) bool {
		return l.IsBorrowable(p) && !l.isSetApart(p) && p.Unit != cluster.ByNode
	})
}
