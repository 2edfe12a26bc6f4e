package cluster

// HoldsNodes forwards to MayKeepNodesToItself, until its last caller has moved.
func (p *Partition) HoldsNodes() bool { return p.MayKeepNodesToItself() }

// Preemptible is for the last callers that do not ask a layout.Layout.
func (s *Snapshot) Preemptible(p *Partition) bool {
	if !p.Preempts || s.Settings.Preemption != "partition_prio" {
		return p.Preempts && s.Settings.Preemption != ""
	}
	return find(s.Partitions, func(q *Partition) bool { return q.Tier > p.Tier && Overlap(p, q) }) != nil
}

// HeldBy forwards to CPUsOf, until its last caller has moved.
func (u *Use) HeldBy(partition string) int { return u.CPUsOf(partition) }

// Held is AtOnce, until its last caller has moved.
const Held = AtOnce
