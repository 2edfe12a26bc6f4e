package advise

import (
	"slices"

	"gsub/internal/cluster"
	"gsub/site"
)

// move is a list of partitions that the job can be sent to without harm.
type move struct {
	restated []Change // the defaults of the old partition, where the new ones give less
	fits     []Fit
}

// candidates returns the fit in each ordinary partition that is suitable and can take the job alone.
func (p *planner) candidates(suitable func(*cluster.Partition) bool) []Fit {
	var fits []Fit
	for i := range p.Cluster.Partitions {
		if to := &p.Cluster.Partitions[i]; suitable(to) && p.isOrdinary(to) {
			if m, ok := p.try(to.Name); ok && !p.shutsOut(m.fits[0]) {
				fits = append(fits, m.fits[0])
			}
		}
	}
	return fits
}

// moveTo sends the job to each of the partitions that can take it, and reports whether any can.
func (p *planner) moveTo(id, reason string, partitions ...*cluster.Partition) bool {
	var names []string
	var first move
	for _, to := range partitions {
		// Only the first member of a list bears on the others.
		m, ok := p.try(slices.Concat(names[:min(1, len(names))], []string{to.Name})...)
		if ok && (len(names) == 0 || !p.breaksMore(m.fits, first.fits)) {
			if names = append(names, to.Name); len(names) == 1 {
				first = m
			}
		}
	}
	if len(names) == 0 {
		return false
	}
	whole, ok := first, true
	if len(names) > 1 {
		whole, ok = p.try(names...)
	}
	if !ok {
		whole, names = first, names[:1]
	}
	if slices.Equal(names, partitionNames(p.base)) {
		return true
	}
	lenders := slices.DeleteFunc(slices.Clone(whole.fits), func(f Fit) bool { return !p.isLeftover(f.Partition) })
	if len(lenders) > 0 && id == RouteID {
		reason += "; spare cores are lent by " + someOf(partitionNames(lenders), "and")
	}
	for i := range whole.restated {
		whole.restated[i].ID = id
	}
	p.add(append([]Change{{id, partitionOption(names), reason}}, whole.restated...)...)
	return true
}

// try tests a list of partitions, with the options that the site's rules would add there.
func (p *planner) try(names ...string) (move, bool) {
	r := p.Request.With(partitionOption(names))
	defaults := p.siteDefaults(r)
	if p.sparesDefaults {
		defaults, _ = p.harmlessDefaults(r)
	}
	if len(defaults) > 0 {
		r = r.With(optionsOf(defaults)...)
	}
	m := move{fits: Fits(p.Cluster, r)}
	var ok bool
	if m.restated, ok = p.restated(m.fits); !ok {
		return m, false
	}
	if len(m.restated) > 0 {
		r = r.With(optionsOf(m.restated)...)
		m.fits = Fits(p.Cluster, r)
	}
	return m, r.Understood() && len(m.fits) == len(names) && !slices.ContainsFunc(m.fits, func(f Fit) bool { return !p.takes(f) })
}

// takes reports whether moving the job to this partition can do it no harm.
func (p *planner) takes(f Fit) bool {
	f = p.excusingOwnQOS(f)
	open := f.access == yes || f.access == unsure && slices.ContainsFunc(p.base, func(old Fit) bool {
		return old.access != no && sameDoor(old.Partition, f.Partition)
	})
	if !open || !f.OK() || p.splits(f, upNodes) || p.Request.MinNodes < f.Partition.MinNodes && f.Partition.MinNodes > 1 {
		return false
	}
	// Slurm drops a job whose time limit would run past its deadline.
	if p.Request.Has("deadline") && slices.ContainsFunc(p.base, func(old Fit) bool { return old.OK() && old.Time < f.Time }) {
		return false
	}
	if fits := p.Rules.Partitions[f.Partition.Name].Fits; len(fits) > 0 && !p.surelyMatches(fits, f) {
		return false
	}
	if p.isLeftover(f.Partition) && !p.Request.WantsGPU() {
		return f.sure() && p.borrowsFairly(f)
	}
	return f.sure() || !anyOK(p.base) && p.Request.WantsGPU() && f.limitsSure || len(p.base) == 1 && equals(f, p.base[0])
}

// splits reports whether a script that uses only its first node could have had all its tasks on one, and here cannot.
func (p *planner) splits(f Fit, view roomView) bool {
	return f.demand.tasks > 1 && !f.onOneNode(view) && p.usesOnlyFirstNode() &&
		slices.ContainsFunc(p.base, func(old Fit) bool { return old.onOneNode(upNodes) })
}

// excusingOwnQOS drops doubts about limits that bind the job just as much where it is.
func (p *planner) excusingOwnQOS(f Fit) Fit {
	f.qosSure = f.qosSure || slices.ContainsFunc(p.base, func(old Fit) bool {
		return old.OK() && old.Partition.QOS == f.Partition.QOS && old.demand.QOS == f.demand.QOS && old.Time >= f.Time &&
			p.Cluster.User.Association(old.demand.Account, old.Partition.Name) == p.Cluster.User.Association(f.demand.Account, f.Partition.Name)
	})
	return f
}

// equals reports whether the job has the same nodes on the same terms as before.
// Then it needs no knowledge of how Slurm would place it.
func equals(f, old Fit) bool {
	p, q := f.Partition, old.Partition
	return old.OK() && f.limitsSure && f.qosSure && holdsAll([]Fit{f}, old) && q.Unseen == 0 &&
		f.demand.memory == old.demand.memory && f.demand.cpusPerGPU == old.demand.cpusPerGPU && f.demand.nodeLimit() >= old.demand.nodeLimit() &&
		p.MaxMemory == q.MaxMemory && p.Unit == q.Unit && p.MaxCPUsPerNode == q.MaxCPUsPerNode && p.MaxCPUsPerSocket == q.MaxCPUsPerSocket
}

// borrowsFairly reports whether a CPU job leaves the GPU jobs their memory, which a cap on CPUs does not protect.
func (p *planner) borrowsFairly(f Fit) bool {
	own := p.Rules.Partitions[f.Partition.Name].Fits
	siteLimitsMemory := slices.ContainsFunc([]site.Key{site.Memory, site.MemoryPerNode, site.MemoryPerCPU},
		func(key site.Key) bool { return own.Term(key) != nil })
	greedy := func(slot Slot) bool {
		return hasGPUs(slot.Class) && timesMiB(slot.Memory, slot.Class.CPUs) > timesMiB(slot.Class.Memory, slot.CPUs)
	}
	unlimited := f.demand.memory.Per == "" && !f.Partition.CountsMemory
	return !f.demand.wholeNodes && (siteLimitsMemory || unlimited || !slices.ContainsFunc(f.Slots, greedy))
}
