package advise

import (
	"fmt"
	"slices"
	"strconv"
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
		reason += "; it may also use the spare cores of GPU nodes (partition " +
			phrase.SomeOf(fit.Names(lenders), "or") + ")"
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

// restated lists the old defaults that the job would lose by moving.
func (p mover) restated(fits []fit.Fit) (changes []Change) {
	running := fit.Usable(p.Base)
	if len(running) == 0 || len(fits) == 0 {
		return nil
	}
	old := running[0]
	if change, needed := p.restatedTime(fits); needed {
		changes = append(changes, change)
	}
	keep := func(o job.Option, what string) {
		reason := fmt.Sprintf("keeps the default %s of %q", what, old.Partition.Name)
		changes = append(changes, Change{RouteID, o, reason})
	}
	if slices.ContainsFunc(fits, func(f fit.Fit) bool { return hold.LosesMemory(f, old) }) {
		keep(view.MemoryOption(old.Demand.Memory), "memory")
	}
	if slices.ContainsFunc(fits, func(f fit.Fit) bool { return hold.LosesCPUs(f, old) }) {
		keep(view.Option("cpus-per-gpu", strconv.Itoa(old.Demand.CPUsPerGPU)), "CPUs")
	} else {
		changes = append(changes, p.respelledCPUs(fits, running)...)
	}
	return changes
}

// respelledCPUs states the DefCpuPerGPU of the new partitions as a fill would.
// Left to Slurm, it would raise SLURM_TASKS_PER_NODE in a job that states no tasks.
func (p mover) respelledCPUs(fits, old []fit.Fit) (changes []Change) {
	r, perGPU := fits[0].Demand.Asked, fits[0].Demand.CPUsPerGPU
	differs := func(f fit.Fit) bool { return !f.OK() || f.Demand.CPUsPerGPU != perGPU }
	gainsDefault := perGPU > 1 && old[0].Demand.CPUsPerGPU == 0 && !slices.ContainsFunc(fits, differs)
	if !gainsDefault || view.StatesCPUs(r) || view.StatesTasks(r) || r.Command == job.Srun {
		return nil
	}
	how := p.CPUFill(old)
	if how.TasksPerNode != 1 || !how.ExactGPUs || p.judge.CPUsAs(how, fits).Found() {
		return nil
	}
	reason := fmt.Sprintf("the default CPUs of %q, stated so that the job keeps its tasks", fits[0].Partition.Name)
	for _, option := range how.Options(perGPU) {
		changes = append(changes, Change{RouteID, option, reason})
	}
	return changes
}

// restatedTime keeps the default time limit.
// A shorter one could end the job, and a longer one keep it from backfilling.
func (p mover) restatedTime(fits []fit.Fit) (change Change, needed bool) {
	running := fit.Usable(p.Base)
	if len(running) == 0 {
		return change, false
	}
	old := running[0]
	// The members of a list may each give their own limit. Stating the first would take a longer one from the job.
	hadOneLimit := !slices.ContainsFunc(running, func(f fit.Fit) bool { return f.Time != old.Time })
	needed = slices.ContainsFunc(fits, func(f fit.Fit) bool {
		differs := f.Time < old.Time || (f.Time > old.Time && hadOneLimit)
		return f.Demand.Asked.Time == 0 && differs
	})
	reason := fmt.Sprintf("keeps the default time of %q", p.Base[0].Partition.Name)
	return Change{RouteID, view.Option("time", old.Time.String()), reason}, needed
}
