package cluster

// HoldsNodes forwards to MayKeepNodesToItself, until its last caller has moved.
func (p *Partition) HoldsNodes() bool { return p.MayKeepNodesToItself() }

// HeldBy forwards to CPUsOf, until its last caller has moved.
func (u *Use) HeldBy(partition string) int { return u.CPUsOf(partition) }

// Held is AtOnce, until its last caller has moved.
const Held = AtOnce
