package advise

import (
	"slices"
	"strings"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// mover tries partitions for a job, and sends it to those that cost it nothing.
type mover struct {
	*planner
	lesser []*cluster.Class // nodes that a rescued job is kept off
}

// move is a list of partitions that the job can be sent to without harm.
type move struct {
	restated []Change // what keeps the defaults and the hardware of the old partition
	fits     []fit.Fit
}

// candidates returns the fit in each ordinary partition that is suitable and can take the job alone.
func (p mover) candidates(suitable func(*cluster.Partition) bool) []fit.Fit {
	var fits []fit.Fit
	mayChoose := func(to *cluster.Partition) bool { return suitable(to) && p.Layout.IsOrdinary(to) }
	for _, to := range p.Layout.Select(mayChoose) {
		if m, ok := p.try(RouteID, to); ok && !p.book.shutsOut(m.fits[0]) {
			fits = append(fits, m.fits[0])
		}
	}
	return fits
}

// gather makes a list of those partitions that can take the job. It may be empty.
func (p mover) gather(id string, partitions ...*cluster.Partition) move {
	var members []*cluster.Partition
	var first move
	for _, to := range partitions {
		if p.holdBack(RouteID, p.judge.Option(view.PartitionOption(append(namesOf(members), to.Name)))) {
			break
		}
		// Only the first member of a list bears on the others.
		m, ok := p.try(id, append(slices.Clone(members[:min(1, len(members))]), to)...)
		if ok && (len(members) == 0 || !p.book.breaksMore(m.fits, first.fits)) {
			members = append(members, to)
			if len(members) == 1 {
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
	if id == RouteID && p.holdBack(RouteID, p.judge.Chosen(chosen.fits)) {
		return move{}
	}
	return chosen
}

// moveTo sends the job to each of the partitions that can take it, and reports whether any can.
func (p mover) moveTo(id, reason string, partitions ...*cluster.Partition) bool {
	m := p.gather(id, partitions...)
	p.make(id, reason, m)
	return len(m.fits) > 0
}

func (p mover) make(id, reason string, m move) {
	names := fit.Names(m.fits)
	if len(names) == 0 || slices.Equal(names, fit.Names(p.Base)) {
		return
	}
	lendsNothing := func(f fit.Fit) bool { return !p.Layout.IsLeftover(f.Partition) }
	lenders := slices.DeleteFunc(slices.Clone(m.fits), lendsNothing)
	if len(lenders) > 0 && id == RouteID {
		reason += "; spare cores are lent by " + phrase.SomeOf(fit.Names(lenders), "and")
	}
	for i := range m.restated {
		m.restated[i].ID = id
	}
	p.add(append([]Change{{id, view.PartitionOption(names), reason + billingNote(p.Base, m.fits)}}, m.restated...)...)
}

// try tests a list of partitions, with the options that the site's rules would add there.
func (p mover) try(id string, partitions ...*cluster.Partition) (move, bool) {
	r := p.Request.With(view.PartitionOption(namesOf(partitions)))
	defaults := p.book.siteDefaults(r)
	if p.sparesDefaults {
		defaults, _ = p.book.harmlessDefaults(r)
	}
	if len(defaults) > 0 {
		r = r.With(Options(defaults)...)
	}
	m := move{fits: fit.Among(p.Cluster, r, partitions)}
	if cause := p.judge.List(m.fits); cause.Found() {
		if isOpen(m.fits[len(m.fits)-1]) {
			p.holdBack(RouteID, cause)
		}
		return m, false
	}
	m.restated = p.restated(m.fits)
	if len(m.restated) > 0 {
		r = r.With(Options(m.restated)...)
		m.fits = fit.Among(p.Cluster, r, partitions)
	}
	bySite, onAllNodes := id != RouteID, m.fits
	if exclusion, needed := p.exclusion(r, m.fits, bySite); needed {
		if p.holdBack(RouteID, p.judge.Option(exclusion.Option)) {
			return m, false
		}
		m.restated = append(m.restated, exclusion)
		m.fits = fit.Among(p.Cluster, r.With(exclusion.Option), partitions)
	}
	for i, f := range m.fits {
		if !r.Understood() || !isOpen(onAllNodes[i]) {
			return m, false
		}
		needsExcluded := !isOpen(f)
		if needsExcluded {
			f = onAllNodes[i] // so that the reason can name those nodes
		}
		spare := i > 0 && (!p.Request.WantsGPU() || p.Layout.IsBorrowable(f.Partition))
		cause := p.judge.Move(f, spare, bySite)
		if cause.Found() {
			cause.Text = "not to " + f.Partition.Name + ": " + cause.Text
		}
		if p.holdBack(RouteID, cause) || needsExcluded {
			return m, false
		}
	}
	return m, true
}

// exclusion keeps the job off the nodes of its new partitions that would be other hardware to it, or lesser.
func (p mover) exclusion(r *job.Request, fits []fit.Fit, bySite bool) (change Change, needed bool) {
	var classes []*cluster.Class
	var differences []string
	exclude := func(class *cluster.Class, difference string) {
		classes = append(classes, class)
		if !slices.Contains(differences, difference) {
			differences = append(differences, difference)
		}
	}
	for _, f := range fits {
		for _, unlike := range hold.UnlikeNodes(&p.Job, f, bySite) {
			exclude(unlike.Class, unlike.Difference.String())
		}
		for _, slot := range f.Slots {
			if slices.Contains(p.lesser, slot.Class) {
				exclude(slot.Class, "lesser or unusual hardware")
			}
		}
	}
	reason := "keeps the job off nodes with " + phrase.SomeOf(differences, "or")
	return Change{RouteID, excluding(r, nodesOf(classes)), reason}, len(classes) > 0
}

// excluding adds nodes to the request's --exclude. Its own list stays as typed, since an added option replaces it.
func excluding(r *job.Request, nodes job.Hosts) job.Option {
	if r.Exclude == "" {
		return view.Option("exclude", nodes.String())
	}
	return view.Option("exclude", r.Exclude+","+nodes.String())
}

func nodesOf(classes []*cluster.Class) job.Hosts {
	lists := make([]string, len(classes))
	for i, class := range classes {
		lists[i] = class.Nodes
	}
	nodes, _ := job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	return nodes
}

// isOpen reports whether a partition may admit the job and run it.
// One that cannot is no place to move to, and needs no reason.
func isOpen(f fit.Fit) bool { return f.OK() && f.Access != job.No }

func namesOf(partitions []*cluster.Partition) []string {
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = p.Name
	}
	return names
}
