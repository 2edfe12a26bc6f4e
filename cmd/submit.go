package cmd

import (
	"errors"
	"time"

	"gsub/advise"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// recheckAge is how old a snapshot may be when gsub tells a user that their job is in error.
const recheckAge = 5 * time.Second

// submission is one call on its way to Slurm. At every moment its fields make a call that does no harm.
type submission struct {
	*app.Setup // nil until it is loaded
	process    *app.Process
	grammar    wrap.Grammar
	args       []string // as typed, less gsub's own options
	changed    []string // with the additions, if there are any
	env        []string
	denied     bool

	out     ui.Screen
	audible bool // a person reads stderr
}

func submit(process *app.Process, args []string) int {
	return standIn(process, job.Sbatch, args, (*submission).prepare)
}

// standIn becomes the command, whatever goes wrong in prepare.
// It returns only for a denial, or if there is no such program.
func standIn(process *app.Process, command job.Command, args []string, prepare func(*submission)) int {
	app.ReserveStack(false)
	s := &submission{process: process, grammar: wrap.Grammar{Command: command},
		args: args, env: process.Env, out: process.Stderr}
	s.audible = s.out.Terminal || process.Verbose()
	func() {
		defer func() {
			if fault := recover(); fault != nil {
				s.changed, s.denied = nil, false
				s.args = withoutOwnOptions(s.grammar, s.args)
				s.unchanged("internal error: %v", fault)
			}
		}()
		prepare(s)
	}()
	if s.denied {
		return app.ExitProblem
	}
	if s.Setup == nil {
		s.findOnPath()
	}
	err := s.SbatchErr
	if err == nil && s.changed != nil {
		_ = s.Sbatch.Exec(s.changed, s.env) // the additions may have made the arguments too long
	}
	if err == nil {
		err = s.Sbatch.Exec(s.args, s.env)
	}
	s.out.Say("%v", err)
	if errors.Is(err, wrap.ErrNoSbatch) || errors.Is(err, wrap.ErrOnlyWrappers) {
		s.out.Say(app.LoadSlurm)
		s.out.Say("without Slurm, 'gsub check --snapshot FILE' still shows what gsub would do")
	}
	return app.ExitNoSbatch
}

func (s *submission) findOnPath() {
	s.Setup = &app.Setup{Process: s.process}
	s.Sbatch, s.SbatchErr = s.grammar.Find("", s.Getenv("PATH"))
}

// withoutOwnOptions keeps the arguments as they are if it is the grammar itself that panics.
func withoutOwnOptions(grammar wrap.Grammar, args []string) (rest []string) {
	defer func() {
		if recover() != nil {
			rest = args
		}
	}()
	return grammar.Split(args).Args
}

func (s *submission) unchanged(format string, args ...any) {
	if s.audible {
		s.out.Say("submitting unchanged: "+format, args...)
	}
}

func (s *submission) prepare() {
	command, typed, line := s.grammar.Command, s.args, s.grammar.Split(s.args)
	s.args = line.Args
	if line.IsStep(s.env) {
		s.findOnPath()
		if s.SbatchErr != nil {
			s.Setup = s.process.Load().Aim(command) // only the rules can say where Slurm is
		}
		return
	}
	// Even with gsub off, a job must not trip over what gsub gave its parent.
	s.env = wrap.Environment(s.env, nil)
	p := s.process.LoadMode().NewPipeline(command, typed)
	// The script's commands take longest, so they are started on before the rules. Standard input can wait.
	_, namesScript := line.Script()
	readsFirst := namesScript && command == job.Sbatch && p.Mode != app.ModeOff && !line.Control.Off
	if readsFirst {
		readScript(p)
	}
	s.Setup = p.LoadRest().Aim(command)
	switch {
	case s.SbatchErr != nil || s.Sbatch.Again:
		return
	case line.Informational():
		if s.out.Terminal && (line.Has("help") || line.Has("usage")) {
			s.out.Say("this is %s's help; for gsub's own, run 'gsub help'", command)
		}
		return
	case s.ModeErr != nil:
		s.unchanged("%v", s.ModeErr)
		return
	case s.Mode == app.ModeOff || line.Control.Off:
		return
	}
	if command == job.Sbatch && len(s.args) == 0 && s.out.Terminal && s.StdinIsTerminal() {
		s.out.Say("sbatch is reading a script from the terminal; press Ctrl-C, and see 'gsub help' or 'gsub new'")
	}
	if !readsFirst {
		readScript(p)
	}
	if p.Parsed.Control.Off {
		return
	}
	if s.RulesErr != nil {
		s.unchanged("%v", s.RulesErr)
		return
	}
	s.decide(p)
}

func readScript(p *app.Pipeline) {
	p.Read()
	if !p.Parsed.Control.Off && needsCluster(p.Parsed) {
		p.ReadAhead()
	}
}

// needsCluster reports whether knowing the cluster could change what gsub does or says.
func needsCluster(parsed wrap.Parsed) bool {
	r := parsed.Request
	if len(r.Faults) > 0 {
		return parsed.NeedsPlugins || app.HasDefaults()
	}
	return parsed.NeedsPlugins || !r.Has("clusters", "cluster-constraint")
}

func (s *submission) decide(p *app.Pipeline) {
	p.Brief = !s.audible
	if s.audible {
		p.Inspector, p.Verbs = p.NewInspector(app.SubmitFilesPatience), verbNames()
	}
	if needsCluster(p.Parsed) {
		if snapshot, err := s.RecentCluster(app.SubmitPatience); err != nil {
			s.unchanged("cannot read the cluster: %v", err)
		} else {
			p.OnCluster(snapshot, true)
			if !s.Stdout.Terminal {
				p.Host = app.SubmitHost{} // a driver script pays for no question about a dependency
			}
		}
	}
	s.args = p.Parsed.Line.Args
	if p.Parsed.Control.Off {
		return
	}
	p.DecideToSubmit()
	if p.Cluster != nil { // only then is the release known, and with it what getopt will refuse
		s.Sbatch = s.Sbatch.Marked(p.Parsed.Line)
	}
	// An administrator may just have mended what the cache still shows.
	blamesJob := p.Plan.Worst() >= site.Error && p.Request.Understood()
	if blamesJob && p.Cluster != nil && time.Since(p.Cluster.Taken) > recheckAge {
		if fresh, err := s.FreshCluster(recheckAge, app.SubmitPatience); err == nil {
			p.Cluster, s.Stale, p.OldLoad = fresh, false, false
			p.DecideToSubmit()
		}
	}
	if p.Plan.Compared && !p.Advise && !p.Plan.Final.WantsGPU() {
		s.env = wrap.WithoutParentsGPUs(s.env)
	}
	s.announce(&p.Plan)
	s.denied = p.Plan.Worst() == site.Deny
	if !s.denied && len(p.Plan.Added) > 0 {
		s.changed = p.Parsed.Line.With(p.Plan.Options())
		s.env = wrap.Environment(s.env, p.Plan.Options())
	}
}

// announce prints what this reader should hear of the plan.
func (s *submission) announce(plan *advise.Plan) {
	denied := plan.Worst() == site.Deny
	// Who asks sbatch for terse output wants only the warnings.
	chatty := s.Verbose() || (s.audible && !plan.Final.Has("parsable", "quiet"))
	switch {
	case denied:
	case s.Verbose():
		s.out.Changes("gsub: added ", plan.Added)
		s.out.Changes("gsub: would add ", plan.Advised)
		s.out.Cost(plan.Cost)
	case chatty:
		s.out.Summary(plan)
	}
	onlyAdvises := chatty && s.Stale && len(plan.Advised) > 0
	if onlyAdvises || (s.Verbose() && plan.Final.Unknown != "") {
		s.unchanged("%s", plan.Unchanged)
	}
	for _, finding := range plan.Findings {
		stopsJob := finding.Refused || finding.Level == site.Deny
		isForPerson := chatty && !finding.OnlyInCheck
		if stopsJob || isForPerson || (s.audible && finding.Level > site.Note) {
			s.out.Finding("gsub: ", finding, job.Script{})
		}
	}
	if denied {
		s.out.Say("the job was not submitted")
	}
}
