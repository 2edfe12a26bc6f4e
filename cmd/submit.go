package cmd

import (
	"errors"
	"os"
	"time"

	"gsub/advise"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// recheckAge is how old a snapshot may be when gsub tells a user that their job is in error.
const recheckAge = 5 * time.Second

// submission is one call on its way to sbatch. At every moment its fields make a call that does no harm.
type submission struct {
	*world
	args    []string // as typed, less gsub's own options
	changed []string // with the additions, if there are any
	env     []string
	denied  bool

	out     screen
	audible bool // a person reads stderr
}

// submit becomes sbatch, whatever goes wrong in prepare. It returns only for a denial, or with no sbatch.
func submit(args []string, prepare func(*submission)) int {
	reserveStack(false)
	s := &submission{args: args, env: os.Environ(), out: stderr()}
	s.audible = s.out.terminal || verbose()
	func() {
		defer func() {
			if fault := recover(); fault != nil {
				s.changed, s.denied = nil, false
				s.args = withoutOwnOptions(s.args)
				s.unchanged("internal error: %v", fault)
			}
		}()
		prepare(s)
	}()
	if s.denied {
		return exitProblem
	}
	if s.world == nil {
		s.world = &world{}
		s.sbatch, s.sbatchErr = wrap.FindSbatch("", os.Getenv("PATH"))
	}
	err := s.sbatchErr
	if err == nil && s.changed != nil {
		_ = s.sbatch.Exec(s.changed, s.env) // the additions may have made the arguments too long
	}
	if err == nil {
		err = s.sbatch.Exec(s.args, s.env)
	}
	s.out.say("%v", err)
	if errors.Is(err, wrap.ErrNoSbatch) || errors.Is(err, wrap.ErrOnlyWrappers) {
		s.out.say(`load your site's Slurm module, log in to a submit host, or set sbatch = "/path/to/sbatch" in the rules file`)
		s.out.say("without Slurm, 'gsub check --snapshot FILE' still shows what gsub would do")
	}
	return exitNoSbatch
}

// withoutOwnOptions keeps the arguments as they are if it is the grammar itself that panics.
func withoutOwnOptions(args []string) (rest []string) {
	defer func() {
		if recover() != nil {
			rest = args
		}
	}()
	return wrap.Grammar{}.Split(args).Args
}

func (s *submission) unchanged(format string, args ...any) {
	if s.audible {
		s.out.say("submitting unchanged: "+format, args...)
	}
}

func (s *submission) prepare() {
	call, line := newCall(s.args), wrap.Grammar{}.Split(s.args)
	s.args = line.Args
	// Even with gsub off, a job must not trip over what gsub gave its parent.
	s.env = wrap.Environment(s.env, nil)
	s.world = loadWorld()
	mode, modeErr := readMode()
	switch {
	case s.sbatchErr != nil || s.sbatch.Again:
		return
	case line.Informational():
		if s.out.terminal && (line.Has("help") || line.Has("usage")) {
			s.out.say("this is sbatch's help; for gsub's own, run 'gsub help'")
		}
		return
	case modeErr != nil:
		s.unchanged("%v", modeErr)
		return
	case mode == modeOff || line.Control.Off:
		return
	}
	if len(s.args) == 0 && s.out.terminal && isTerminal(os.Stdin) {
		s.out.say("sbatch is reading a script from the terminal; press Ctrl-C, and see 'gsub help' or 'gsub new'")
	}
	parsed := wrap.Grammar{}.Read(call)
	if parsed.Control.Off {
		return
	}
	if s.rulesErr != nil {
		s.unchanged("%v", s.rulesErr)
		return
	}
	s.decide(call, parsed, mode)
}

// needsCluster reports whether knowing the cluster could change what gsub does or says.
func needsCluster(parsed wrap.Parsed) bool {
	r := parsed.Request
	if len(r.Faults) > 0 {
		return parsed.NeedsPlugins || hasDefaults()
	}
	return parsed.NeedsPlugins || !r.Has("clusters", "cluster-constraint")
}

func (s *submission) decide(call wrap.Call, parsed wrap.Parsed, mode mode) {
	in := advise.Input{Rules: s.rules, Advise: mode == modeAdvise, Brief: !s.audible}
	if s.audible {
		in.IsFolder = isFolder
	}
	if needsCluster(parsed) {
		var err error
		if in.Cluster, err = s.recentCluster(submitPatience); err != nil {
			s.unchanged("cannot read the cluster: %v", err)
		} else {
			parsed, in.Grammar = s.reread(call, parsed, in.Cluster, true)
			s.args = parsed.Line.Args
		}
	}
	if parsed.Control.Off {
		return
	}
	in.Request, in.Skip = parsed.Request, parsed.Control.Skip
	plan := advise.Decide(in)
	// An administrator may just have mended what the cache still shows.
	if plan.Worst() >= site.Error && parsed.Request.Understood() && isOlder(in.Cluster, recheckAge) {
		if fresh, err := s.freshCluster(recheckAge, submitPatience); err == nil {
			in.Cluster = fresh
			plan = advise.Decide(in)
		}
	}
	plan.Findings = append(withoutUnsureErrors(plan.Findings, in.Cluster), controlFindings(parsed)...)
	s.announce(&plan)
	if s.denied = plan.Worst() == site.Deny; !s.denied && len(plan.Added) > 0 {
		s.changed, s.env = parsed.Line.With(plan.Options()), wrap.Environment(s.env, plan.Options())
	}
}

func isOlder(s *cluster.Snapshot, age time.Duration) bool {
	return s != nil && time.Since(s.Taken) > age
}

// controlFindings reports #GSUB lines that gsub cannot obey.
func controlFindings(parsed wrap.Parsed) []advise.Finding {
	var findings []advise.Finding
	for _, origin := range parsed.BadControls[:min(1, len(parsed.BadControls))] {
		findings = append(findings, advise.Finding{ID: "ignored-directive", Level: site.Warn, Origin: origin,
			Message: "gsub ignores this #GSUB line", Fix: "write '#GSUB off' or '#GSUB skip=ID,...'"})
	}
	return findings
}

// announce prints what this reader should hear of the plan.
func (s *submission) announce(plan *advise.Plan) {
	denied := plan.Worst() == site.Deny
	// Who asks sbatch for terse output wants only the warnings.
	chatty := verbose() || s.audible && !plan.Final.Has("parsable", "quiet")
	if chatty && !denied {
		s.out.changes("gsub: added ", plan.Added)
		s.out.changes("gsub: would add ", plan.Advised)
	}
	if verbose() && plan.Final.Unknown != "" {
		s.unchanged("%s", plan.Unchanged)
	}
	for _, finding := range plan.Findings {
		if finding.Refused || finding.Level == site.Deny || s.audible && (chatty || finding.Level > site.Note) {
			s.out.finding("gsub: ", finding, job.Script{})
		}
	}
	if denied {
		s.out.say("the job was not submitted")
	}
}
