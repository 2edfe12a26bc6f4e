package advise

import (
	"slices"
	"strings"

	"gsub/advise/hold"
	"gsub/advise/view"
	"gsub/internal/fit"
)

// planner is the plan so far. A router, a filler and the site's rules each add to it.
type planner struct {
	view.Job
	Added, Advised []Change
	Held           []Held
	Unchanged      string
	RestsOnLoad    bool // see Plan

	unfilled []fit.Fit // where the job would go with every change but the fill

	judge *hold.Judge
	book  rulebook
	// leftOut holds the site's defaults that would stop the job. With sparesDefaults, routing does without such too.
	leftOut        []Change
	sparesDefaults bool
}

func newPlanner(j view.Job) *planner {
	p := &planner{Job: j}
	p.judge, p.book = hold.NewJudge(&p.Job), rulebook{&p.Job}
	return p
}

func (p *planner) change() {
	fresh := *p
	p.place()
	// A default that the job does not get in the end must not have kept it from its partition.
	if len(p.leftOut) > 0 || (!fit.AnyOK(p.Fits) && len(p.Rules.Rules) > 0) {
		fresh.sparesDefaults = true
		*p = fresh
		p.place()
	}
	p.unfilled = p.Fits
	filler{p}.fill()
	// The nodes that a denial leaves may allow a fill that the others did not.
	if p.keepOffDeniedNodes() {
		filler{p}.fill()
	}
	p.steer()
}

func (p *planner) place() {
	if cause := p.judge.LeftAlone(); cause.Found() {
		p.leaveAlone(cause)
	} else if p.mayRoute() {
		router{mover{planner: p}}.route()
	}
	p.addSiteDefaults()
}

func (p *planner) mayRoute() bool { return !p.Rules.NoRouting && !p.Skips(RouteID) }
func (p *planner) mayFill() bool  { return !p.Rules.NoFilling && !p.Skips(FillID) }

// wantsFill reports whether the job asks for GPUs and says nothing of CPUs.
func (p *planner) wantsFill() bool { return p.Final.WantsGPU() && !view.StatesCPUs(p.Final) }

// wantsMove reports whether the job is one that routing is for: a CPU job that may get GPU nodes,
// or a GPU job that takes a default partition which has other nodes too, or cannot run it.
func (p *planner) wantsMove() bool {
	if p.Request.WantsGPU() {
		hasChoice := len(p.Request.Partitions) == 0 && p.Cluster != nil && len(p.Cluster.Partitions) > 1
		return hasChoice && (!fit.AnyOK(p.Base) || p.Cluster.HasCPUNodes(p.Base[0].Partition))
	}
	return slices.ContainsFunc(p.Base, func(f fit.Fit) bool {
		return p.Cluster.HasGPUNodes(f.Partition) && p.Cluster.HasCPUNodes(f.Partition)
	})
}

// leaveAlone records why the job is neither routed nor filled.
func (p *planner) leaveAlone(cause hold.Cause) {
	p.Unchanged = cause.Text
	if p.mayRoute() && p.wantsMove() {
		p.holdBack(RouteID, cause)
	}
	if p.mayFill() && p.wantsFill() {
		p.holdBack(FillID, cause)
	}
}

// keepAsAdvice takes the additions back, if the user asks for advice alone or gsub may give no more.
func (p *planner) keepAsAdvice(asked, stale bool) {
	cause := p.judge.AdvisesOnly(stale)
	if !asked && !cause.Found() {
		return
	}
	for _, change := range p.Added {
		if change.ID == FillID || change.ID == RouteID {
			p.holdBack(change.ID, cause)
		}
	}
	p.Advised, p.Added, p.Final, p.Fits = p.Added, nil, p.Request, p.Base
	p.Unchanged = cause.Text
	if asked {
		p.Unchanged = "GSUB_MODE is advise"
	}
}

// add puts changes into force.
func (p *planner) add(changes ...Change) {
	if len(changes) == 0 {
		return
	}
	for _, change := range changes {
		// A later --exclude has the nodes of an earlier one too, and takes its place.
		sameKind := func(c Change) bool { return c.ID == change.ID && c.Option.Name == "exclude" }
		if i := slices.IndexFunc(p.Added, sameKind); i >= 0 && sameKind(change) {
			change.Reason += "; " + p.Added[i].Reason
			p.Added = slices.Delete(slices.Clone(p.Added), i, i+1)
		}
		p.Added = append(p.Added, change)
	}
	p.Final = p.Final.With(Options(changes)...)
	p.Fits = fit.Each(p.Cluster, p.Final)
}

// holdBack records why a change is not made, and reports whether there is such a reason.
func (p *planner) holdBack(id string, cause hold.Cause) bool {
	const most = 4 // for each change
	held := p.heldBack(id)
	said := slices.ContainsFunc(held, func(h Held) bool { return strings.HasSuffix(h.Reason, cause.Text) })
	if cause.Found() && !said && len(held) < most {
		p.Held = append(p.Held, Held{ID: id, Cause: cause.ID, Reason: cause.Text})
	}
	return cause.Found()
}

func (p *planner) heldBack(id string) []Held {
	return slices.DeleteFunc(slices.Clone(p.Held), func(h Held) bool { return h.ID != id })
}
