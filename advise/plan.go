// Package advise decides what to add to a request and what to say about it.
// It is pure: it reads no file, clock or variable.
package advise

import (
	"errors"
	"fmt"
	"slices"

	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
	"gsub/wrap"
)

// The ids of the built-in changes.
const (
	RouteID = view.RouteID
	FillID  = view.FillID
)

// Input is all that a decision depends on.
type Input struct {
	Request *job.Request
	Cluster *cluster.Snapshot // nil if it could not be read: then only the script is judged
	Rules   *site.Rules       // nil if there is no file
	Grammar wrap.Grammar
	Advise  bool     // say what would be added, and add nothing
	Borrow  bool     // the owner agrees that the job may be preempted and restarted
	Stale   bool     // the snapshot is past its lifetime, so it may only inform advice
	Skip    []string // ids of changes and findings that the user turned off
	Brief   bool     // nobody will read notes, so spare the costly ones
	// IsFolder tells whether an absolute path is a directory. It may be nil.
	IsFolder func(path string) bool
	Host     check.Host // nil where the cluster may not be this machine's
}

// Change is one added option.
type Change struct {
	ID     string // RouteID, FillID, or that of the site's route or rule
	Option job.Option
	Reason string
}

// Plan is the decision.
type Plan struct {
	Added     []Change
	Advised   []Change // what gsub would add if it were not only advising
	Held      []Held   // what it would add if it were sure
	Unchanged string   // why gsub leaves the job where it is, as a clause, if there is a special reason
	Compared  bool     // the request and the cluster were known well enough to hold one against the other
	Findings  []check.Finding
	Final     *job.Request // as sbatch will get it
	Fits      []fit.Fit    // of that request, in each partition that it may run in
}

// Options lists the options to add.
func (p *Plan) Options() []job.Option { return Options(p.Added) }

// Worst returns the level of the gravest finding, or site.Off.
func (p *Plan) Worst() site.Level {
	worst := site.Off
	for _, finding := range p.Findings {
		worst = max(worst, finding.Level)
	}
	return worst
}

// subject is a request on its cluster, with what it has under plain sbatch.
type subject struct {
	view.Job
	stands []standing // see standings
}

// planner makes the changes.
type planner struct {
	subject
	Added, Advised []Change
	Held           []Held
	Unchanged      string
	// leftOut holds the site's defaults that would stop the job. With sparesDefaults, routing does without such too.
	leftOut        []Change
	sparesDefaults bool
}

// Decide routes and fills the request, and judges the result.
func Decide(in Input) Plan {
	p := &planner{subject: subject{Job: view.New(in.Request, in.Cluster, in.Rules)}}
	p.Borrow, p.Skip, p.Body = in.Borrow, in.Skip, script.Read(in.Request.Script, script.Setting{})
	p.Unchanged = p.beyondJudgement()
	compared := p.Unchanged == ""
	var ofRules []check.Finding
	if compared {
		p.Base = fit.Each(p.Cluster, p.Request)
		p.Fits = p.Base
		p.change(in)
		ofRules = p.ruleFindings()
	}
	findings := check.Run(&check.Job{
		Job: p.Job, Grammar: in.Grammar, Brief: in.Brief, Compared: compared,
		Added: Options(p.Added), Advised: Options(p.Advised), Unchanged: p.Unchanged, MayGo: p.Fits,
		Router: &p.subject, IsFolder: in.IsFolder, Host: in.Host,
	}, ofRules)
	return Plan{
		Added: p.Added, Advised: p.Advised, Held: p.Held, Unchanged: p.Unchanged,
		Compared: compared, Findings: findings, Final: p.Final, Fits: p.Fits,
	}
}

// AsItStands describes a request to which gsub adds nothing, such as that of a job in the queue.
func AsItStands(r *job.Request, s *cluster.Snapshot, rules *site.Rules) *check.Job {
	j := view.New(r, s, rules)
	j.Base = fit.Each(s, r)
	j.Fits = j.Base
	return &check.Job{Job: j, MayGo: j.Fits, Router: &subject{Job: j}}
}

// beyondJudgement says why the request cannot be held against this cluster, or returns "".
func (p *planner) beyondJudgement() string {
	switch {
	case p.Request.Unknown != "":
		return p.Request.Unknown
	case len(p.Request.Faults) > 0:
		return p.Request.Command.String() + " will refuse it"
	case p.Request.Has("clusters", "cluster-constraint"):
		return "it may go to another cluster"
	case p.Cluster == nil:
		return "the cluster could not be read"
	}
	for _, name := range []string{"exclude", "nodelist"} {
		if _, err := job.ParseHosts(p.Request.Options[name].Value); errors.Is(err, job.ErrTooManyHosts) {
			return fmt.Sprintf("its --%s is past gsub's limit: %v", name, job.ErrTooManyHosts)
		} else if err != nil {
			return fmt.Sprintf("gsub cannot read its --%s: %v", name, err)
		}
	}
	return ""
}

func (p *planner) change(in Input) {
	fresh := *p
	// A default that the job does not get in the end must not have kept it from its partition.
	if p.place(); len(p.leftOut) > 0 || !fit.AnyOK(p.Fits) && len(p.Rules.Rules) > 0 {
		fresh.sparesDefaults = true
		*p = fresh
		p.place()
	}
	// The nodes that a denial leaves may allow a fill that the others did not.
	if p.fillIfAllowed(); p.keepOffDeniedNodes() {
		p.fillIfAllowed()
	}
	why := AdvisesOnly(p.Cluster, p.Rules)
	if in.Stale {
		why = "the controller is slow to answer, and what gsub knows of the cluster is too old"
	}
	if in.Advise || why != "" {
		p.Advised, p.Added, p.Final, p.Fits = p.Added, nil, p.Request, p.Base
		if p.Unchanged = why; in.Advise {
			p.Unchanged = "GSUB_MODE is advise"
		}
	}
}

func (p *planner) fillIfAllowed() {
	switch {
	case p.Unchanged != "" || p.Rules.NoFilling || p.Skips(FillID):
	case p.Request.Command == job.Sbatch:
		p.fill()
	default:
		p.fillInteractive()
	}
}

func (p *planner) place() {
	if p.Unchanged = p.leftAlone(); p.Unchanged == "" && !p.Rules.NoRouting {
		p.route()
	}
	p.addSiteDefaults()
}

// AdvisesOnly says why gsub adds nothing to any job on this cluster, or returns "".
func AdvisesOnly(s *cluster.Snapshot, rules *site.Rules) string {
	if plugin := s.Settings.SitePlugin(); plugin != "" && rules.Path == "" {
		return "the site's job_submit plugin (" + plugin + ") may route jobs itself, and there is no rules file"
	}
	return ""
}

// leftAlone says why the job is neither routed nor filled, or returns "".
func (p *planner) leftAlone() string {
	switch {
	case p.Request.Has("reservation"):
		return "it uses a reservation"
	case p.Request.Has("immediate"):
		return "it must start at once"
	case p.Request.Has("nodelist"):
		return "it names its nodes"
	case slices.ContainsFunc(p.Request.Partitions, func(name string) bool { return p.Cluster.Partition(name) == nil }):
		return "it names a partition that the cluster lacks"
	case !p.Request.WantsGPU() && p.SeemsToWantGPU():
		return "it asks for no GPU but seems to want one"
	}
	for _, f := range p.Base {
		if r := f.Attracted(); r != nil {
			return "the magnetic reservation " + r.Name + " may take it in"
		}
	}
	return ""
}

// add puts changes into force.
func (p *planner) add(changes ...Change) {
	if len(changes) == 0 {
		return
	}
	p.Added = append(p.Added, changes...)
	p.Final = p.Final.With(Options(changes)...)
	p.Fits = fit.Each(p.Cluster, p.Final)
}

// Options lists the options of changes.
func Options(changes []Change) []job.Option {
	options := make([]job.Option, len(changes))
	for i, change := range changes {
		options[i] = change.Option
	}
	return options
}
