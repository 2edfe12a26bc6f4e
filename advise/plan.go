// Package advise decides what to add to a request and what to say about it.
// It is pure: it reads no file, clock or variable.
package advise

import (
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
	OldLoad bool     // what is in use on the GPU nodes is not known well enough for a change that rests on it
	Skip    []string // ids of changes and findings that the user turned off
	Brief   bool     // nobody will read notes, so spare the costly ones
	// Setting is where the script will run, and gives the files that it calls.
	Setting script.Setting
	// Body waits for the script as read in Setting. If it is nil, Decide reads the script.
	Body func() script.Body
	// Inspector looks at the job's files, for a person on a live cluster. It may be nil.
	Inspector check.Inspector
	Verbs     []string   // gsub's own, which a missing script may have been meant for
	Host      check.Host // nil where the cluster may not be this machine's
}

// Change is one added option.
type Change struct {
	ID     string // RouteID, FillID, or that of the site's route or rule
	Option job.Option
	Reason string
}

// Held is a change that gsub left out.
type Held struct {
	ID     string // RouteID or FillID
	Cause  string // the id of an entry of hold.Groups
	Reason string // it names the setting or limit
}

// Plan is the decision.
type Plan struct {
	Added     []Change
	Advised   []Change // what gsub would add if it were not only advising
	Held      []Held   // what it would add if it were sure
	Unchanged string   // why gsub leaves the job where it is, as a clause, if there is a special reason
	Compared  bool     // the request and the cluster were known well enough to hold one against the other
	// RestsOnLoad says that the plan depends on what is in use on the GPU nodes, which changes by the second.
	RestsOnLoad bool
	Cost        Cost
	Findings    []check.Finding
	Final       *job.Request // as sbatch will get it
	Fits        []fit.Fit    // of that request, in each partition that it may run in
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

// Decide routes and fills the request, and judges the result.
func Decide(in Input) Plan {
	j := view.New(in.Request, in.Cluster, in.Rules)
	j.Borrow, j.Skip, j.OldLoad = in.Borrow, in.Skip, in.OldLoad
	p := newPlanner(j)
	unjudged := p.judge.Unjudged()
	compared := !unjudged.Found()
	if compared {
		p.Base = fit.Each(p.Cluster, p.Request)
		p.Fits = p.Base
	}
	p.Body = in.body() // as late as can be, since a submission reads it meanwhile
	var ofRules []check.Finding
	if compared {
		p.change()
		p.keepAsAdvice(in.Advise, in.Stale)
		ofRules = p.ruleFindings()
	} else {
		p.leaveAlone(unjudged)
	}
	findings := check.Run(&check.Job{
		Job: p.Job, Grammar: in.Grammar, Brief: in.Brief, Compared: compared,
		Added: Options(p.Added), Advised: Options(p.Advised), Unchanged: p.Unchanged, MayGo: p.Fits,
		Router: consultant{p}, Inspector: in.Inspector, Verbs: in.Verbs, Host: in.Host, Setting: in.Setting,
	}, ofRules)
	return Plan{
		Added: p.Added, Advised: p.Advised, Held: p.Held, Unchanged: p.Unchanged,
		RestsOnLoad: p.RestsOnLoad, Cost: p.cost(),
		Compared: compared, Findings: findings, Final: p.Final, Fits: p.Fits,
	}
}

func (in Input) body() script.Body {
	if in.Body != nil {
		return in.Body()
	}
	return script.Read(in.Request.Script, in.Setting)
}

// AsItStands describes a request to which gsub adds nothing, such as that of a job in the queue.
func AsItStands(r *job.Request, s *cluster.Snapshot, rules *site.Rules) *check.Job {
	j := view.New(r, s, rules)
	j.Base = fit.Each(s, r)
	j.Fits = j.Base
	return &check.Job{Job: j, MayGo: j.Fits, Router: consultant{newPlanner(j)}}
}

// consultant answers the findings' questions about routing, and changes nothing.
type consultant struct{ *planner }

func (c consultant) Takes(f fit.Fit) bool {
	return isOpen(f) && !c.judge.Move(f, c.Layout.IsLeftover(f.Partition), false).Found()
}

func (c consultant) CouldBorrow() bool {
	if c.Borrow || len(c.Layout.Borrowable()) == 0 {
		return false
	}
	j := c.Job
	j.Borrow, j.Stated, j.Final, j.Fits = true, j.Request, j.Request, j.Base
	p := newPlanner(j)
	p.place()
	return p.Borrows()
}

// Options lists the options of changes.
func Options(changes []Change) []job.Option {
	options := make([]job.Option, len(changes))
	for i, change := range changes {
		options[i] = change.Option
	}
	return options
}
