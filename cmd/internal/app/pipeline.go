package app

import (
	"os"
	"slices"
	"sync"
	"time"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// DefaultsPath looks the home up once, as that may take a getent. Tests replace it, to leave the user's own file alone.
var DefaultsPath = sync.OnceValue(wrap.DefaultsPath)

// HasDefaults reports whether the user has a defaults file. It can mend a request, by saying where the
// script is or by giving an option that another needs, and only the cluster can tell whether sbatch reads it.
func HasDefaults() bool {
	_, err := os.Stat(DefaultsPath())
	return err == nil
}

// Pipeline takes one call of a Slurm command to a plan: NewPipeline, Read or ReadOptions, OnCluster, and Decide.
// Submitting and every verb that judges a request go this one way.
type Pipeline struct {
	*Setup
	advise.Input
	Call   wrap.Call
	Parsed wrap.Parsed
	Plan   advise.Plan

	reading *scriptReading
}

// NewPipeline starts on a call of the command with these arguments.
func (w *Setup) NewPipeline(command job.Command, args []string) *Pipeline {
	return &Pipeline{Setup: w, Call: wrap.Call{Args: args, Env: w.Env, Dir: w.Dir, Stdin: w.Stdin},
		Input: advise.Input{Rules: w.Rules, Grammar: wrap.Grammar{Command: command}, Advise: w.Mode != ModeApply}}
}

// Read loads the script, and parses the call as any release would.
func (p *Pipeline) Read() { p.Parsed = p.Grammar.Read(p.Call) }

// ReadOptions is Read for a call that has no script.
func (p *Pipeline) ReadOptions() { p.Parsed = p.Grammar.Parse(p.Call, job.Script{}) }

// OnCluster parses the call again as this cluster's command would: with its version, defaults file and plugins.
// A saved snapshot may be of another cluster, so only a live one brings in this machine's files.
func (p *Pipeline) OnCluster(s *cluster.Snapshot, live bool) {
	p.Cluster, p.Grammar.Slurm, p.Call.Cluster = s, s.Slurm, s.Name
	if live && s.Settings.ReadsUserDefaults() {
		p.Call.Defaults = DefaultsPath()
	}
	if live {
		p.Host = SubmitHost{p.Setup}
	}
	p.Parsed = p.Grammar.Reread(p.Call, p.Parsed)
	if p.Parsed.NeedsPlugins && live {
		p.Grammar = p.WithPlugins(p.Grammar)
		p.Parsed = p.Grammar.Reread(p.Call, p.Parsed)
	}
}

// DecideToSubmit is Decide on a cached snapshot.
// If the plan rests on what is in use on the GPU nodes, that is at most LoadLifetime old.
func (p *Pipeline) DecideToSubmit() {
	if p.Cluster == nil || p.Advise || p.Setup.Stale || time.Since(p.Cluster.Taken) < LoadLifetime {
		p.Decide()
		return
	}
	query := p.gpuLoad(p.Cluster)
	// In a burst another submission has just asked, and one decision is enough.
	known := query.Peek()
	isFresh := known != nil && known.Update(p.Cluster)
	p.Decide()
	if isFresh || !p.Plan.RestsOnLoad || len(p.Plan.Advised) > 0 {
		return
	}
	load, err := query.Get()
	p.OldLoad = err != nil || !load.Update(p.Cluster)
	p.Decide()
}

// Decide makes the plan.
func (p *Pipeline) Decide() {
	p.Request, p.Skip = p.Parsed.Request, p.Parsed.Control.Skip
	p.Input.Stale, p.Borrow = p.Setup.Stale, p.Parsed.Control.Borrow
	reading := p.currentReading()
	p.Setting, p.Body = reading.setting, reading.body
	p.Plan = advise.Decide(p.Input)
	isError := func(f check.Finding) bool { return f.Level == site.Error || f.Refused }
	if p.Cluster == nil && slices.ContainsFunc(p.Plan.Findings, isError) && HasDefaults() {
		p.Plan.Findings = slices.DeleteFunc(p.Plan.Findings, isError)
	}
	if bad := p.Parsed.BadControls; len(bad) > 0 {
		p.Plan.Findings = append(p.Plan.Findings, check.Finding{
			ID: "ignored-directive", Level: site.Warn, Origin: bad[0],
			Message: "gsub ignores this #GSUB line", Fix: "write '#GSUB off', '#GSUB borrow' or '#GSUB skip=ID,...'"})
	}
}
