package advise

import (
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/phrase"
)

// maxPartitionList is the longest --partition that the controller takes, in bytes.
const maxPartitionList = 1024

// move is a list of partitions that the job can be sent to without harm.
type move struct {
	restated []Change // the defaults of the old partition, where the new ones give less
	fits     []fit.Fit
}

// candidates returns the fit in each ordinary partition that is suitable and can take the job alone.
func (p *planner) candidates(suitable func(*cluster.Partition) bool) []fit.Fit {
	var fits []fit.Fit
	for _, to := range p.Layout.Select(func(to *cluster.Partition) bool { return suitable(to) && p.Layout.IsOrdinary(to) }) {
		if m, ok := p.try(RouteID, to); ok && !p.shutsOut(m.fits[0]) {
			fits = append(fits, m.fits[0])
		}
	}
	return fits
}

// gather makes a list of those partitions that can take the job. It may be empty.
func (p *planner) gather(id string, partitions ...*cluster.Partition) move {
	var members []*cluster.Partition
	var first move
	length := -1
	for _, to := range partitions {
		if length+1+len(to.Name) > maxPartitionList {
			p.holdBack(RouteID, fmt.Sprintf("a --partition may have at most %d bytes", maxPartitionList))
			break
		}
		// Only the first member of a list bears on the others.
		m, ok := p.try(id, append(slices.Clone(members[:min(1, len(members))]), to)...)
		if ok && (len(members) == 0 || !p.breaksMore(m.fits, first.fits)) {
			if members, length = append(members, to), length+1+len(to.Name); len(members) == 1 {
				first = m
			}
		}
	}
	chosen := first
	if len(members) > 1 {
		if whole, ok := p.try(id, members...); ok {
			chosen = whole
		}
	}
	if id == RouteID && p.holdBack(RouteID, p.harmOfNaming(chosen.fits)) {
		return move{}
	}
	return chosen
}

// moveTo sends the job to each of the partitions that can take it, and reports whether any can.
func (p *planner) moveTo(id, reason string, partitions ...*cluster.Partition) bool {
	m := p.gather(id, partitions...)
	p.make(id, reason, m)
	return len(m.fits) > 0
}

func (p *planner) make(id, reason string, m move) {
	names := fit.Names(m.fits)
	if len(names) == 0 || slices.Equal(names, fit.Names(p.Base)) {
		return
	}
	lenders := slices.DeleteFunc(slices.Clone(m.fits), func(f fit.Fit) bool { return !p.Layout.IsLeftover(f.Partition) })
	if len(lenders) > 0 && id == RouteID {
		reason += "; spare cores are lent by " + phrase.SomeOf(fit.Names(lenders), "and")
	}
	for i := range m.restated {
		m.restated[i].ID = id
	}
	p.add(append([]Change{{id, view.PartitionOption(names), reason + billingNote(p.Base, m.fits)}}, m.restated...)...)
}

// try tests a list of partitions, with the options that the site's rules would add there.
func (p *planner) try(id string, partitions ...*cluster.Partition) (move, bool) {
	names := make([]string, len(partitions))
	for i, to := range partitions {
		names[i] = to.Name
		if a := p.Cluster.User.Association(p.Request.Account, to.Name); a != nil && a.Partition != "" && len(partitions) > 1 {
			p.holdBack(RouteID, "Slurm takes no list of partitions with "+to.Name+", for which you have an association of its own")
			return move{}, false
		}
	}
	r := p.Request.With(view.PartitionOption(names))
	defaults := p.siteDefaults(r)
	if p.sparesDefaults {
		defaults, _ = p.harmlessDefaults(r)
	}
	if len(defaults) > 0 {
		r = r.With(Options(defaults)...)
	}
	m := move{fits: fit.Among(p.Cluster, r, partitions)}
	var ok bool
	if m.restated, ok = p.restated(m.fits); !ok {
		return m, false
	}
	if len(m.restated) > 0 {
		r = r.With(Options(m.restated)...)
		m.fits = fit.Among(p.Cluster, r, partitions)
	}
	for i, f := range m.fits {
		harm := p.doubtOf(f)
		if ok = r.Understood() && p.mayRunIn(f); ok {
			harm = p.harmOfMove(f, i > 0 && (!p.Request.WantsGPU() || p.Layout.IsBorrowable(f.Partition)), id != RouteID)
		}
		if harm != "" {
			p.holdBack(RouteID, "not to "+f.Partition.Name+": "+harm)
		}
		if !ok || harm != "" {
			return m, false
		}
	}
	return m, true
}
