package advise

import (
	"slices"

	"gsub/advise/hold"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// overflowNodes returns the GPU nodes of a mixed partition that the job may use when the CPU nodes are full.
// They are always among those of Layout.Overflow, which is what bounds the risk.
func (p cpuRouter) overflowNodes(mixed fit.Fit) (nodes job.Hosts) {
	loan := hold.Loan{Job: &p.Job, In: mixed}
	for _, o := range p.Layout.Overflow() {
		if mixed.Uses(func(class *cluster.Class) bool { return class == o.Class }) {
			loan.Nodes = append(loan.Nodes, o)
		}
	}
	if len(loan.Nodes) == 0 {
		return nodes
	}
	loan, cause := p.judge.Overflow(loan)
	if !cause.Found() || cause.ID == hold.OverflowFull {
		p.RestsOnLoad = true
	}
	if p.holdBack(RouteID, cause) {
		return nodes
	}
	return loan.Safe
}

// overflowFrom lists the default partition after the CPU partition, less the GPU nodes that take no overflow.
// It reports whether it could.
func (p cpuRouter) overflowFrom(cpuPartition *cluster.Partition) bool {
	mixed := p.Base[0]
	p.overflow = p.overflowNodes(mixed)
	if p.overflow.Len() == 0 {
		return false
	}
	reason := "this job needs no GPU; CPU nodes come first, and then GPU nodes with cores to spare"
	return p.keepDefaultOnList(reason, []*cluster.Partition{cpuPartition}, mixed.Partition)
}

// overflowInPlace is for a job that stays in one mixed partition. No list puts the CPU nodes first there,
// so the job overflows only if their weights do, or if they are full now.
func (p cpuRouter) overflowInPlace() bool {
	if len(p.Layout.Overflow()) == 0 || len(p.Fits) != 1 || !p.Cluster.HasCPUNodes(p.Fits[0].Partition) {
		return false
	}
	mixed := p.Fits[0]
	gpuNodes, _ := p.gpuNodesInReach()
	if !p.Layout.FillsCPUNodesFirst(mixed.Partition) && p.startsWithout(gpuNodes) {
		return false
	}
	p.overflow = p.overflowNodes(mixed)
	if p.overflow.Len() == 0 {
		return false
	}
	p.keepOffGPUNodes()
	return p.keepsOffGPUNodes()
}

func (p cpuRouter) startsWithout(nodes job.Hosts) bool {
	return slices.ContainsFunc(fit.Each(p.Cluster, p.Final.With(excluding(p.Final, nodes))), p.StartsNow)
}

// overflows reports whether gsub has routed a job, and left it nodes that take overflow.
func (p router) overflows() bool {
	takesOverflow := func(class *cluster.Class) bool {
		return slices.ContainsFunc(p.Layout.Overflow(), func(o layout.Overflow) bool { return o.Class == class })
	}
	excludes := slices.ContainsFunc(p.Added, func(c Change) bool { return c.Option.Name == "exclude" })
	return excludes && slices.ContainsFunc(p.Fits, func(f fit.Fit) bool { return f.Uses(takesOverflow) })
}
