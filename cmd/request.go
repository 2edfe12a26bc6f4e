package cmd

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"gsub/advise"
	"gsub/internal/cluster"
	"gsub/site"
	"gsub/wrap"
)

const (
	pluginsLifetime = time.Hour
	pluginsPatience = 300 * time.Millisecond
)

// defaultsPath looks the home up once, as that may take a getent. Tests replace it, to leave the user's own file alone.
var defaultsPath = sync.OnceValue(wrap.DefaultsPath)

// withPlugins adds the options of the site's SPANK plugins to a grammar, if sbatch will tell them.
func (w *world) withPlugins(g wrap.Grammar) wrap.Grammar {
	if w.sbatchErr != nil {
		return g
	}
	type answer struct{ Specs []wrap.Spec }
	query := cached[answer]("plugins")
	query.Lifetime, query.Patience = pluginsLifetime, pluginsPatience
	query.Ask = func(ctx context.Context, _ *answer) (*answer, error) {
		specs, err := wrap.Plugins(ctx, w.sbatch.Path, g.Slurm, os.Environ())
		return &answer{specs}, err
	}
	if plugins, err := query.Get(); err == nil {
		g.Plugins, g.PluginsKnown = plugins.Specs, true
	}
	return g
}

func newCall(args []string) wrap.Call {
	dir, _ := os.Getwd()
	return wrap.Call{Args: args, Env: os.Environ(), Dir: dir, Stdin: os.Stdin}
}

// onCluster adds the user's defaults file to a call, if this cluster's sbatch reads it.
// A saved snapshot may be of another cluster, so only a live one brings in this machine's files.
func onCluster(call wrap.Call, s *cluster.Snapshot, live bool) wrap.Call {
	if call.Cluster = s.Name; live && s.Settings.ReadsUserDefaults() {
		call.Defaults = defaultsPath()
	}
	return call
}

// hasDefaults reports whether the user has a defaults file. It can mend a request, by saying where the
// script is or by giving an option that another needs, and only the cluster can tell whether sbatch reads it.
func hasDefaults() bool {
	_, err := os.Stat(defaultsPath())
	return err == nil
}

// withoutUnsureErrors drops the errors that were found with no cluster at hand, if the user's defaults may mend them.
func withoutUnsureErrors(findings []advise.Finding, s *cluster.Snapshot) []advise.Finding {
	isError := func(f advise.Finding) bool { return f.Level == site.Error || f.Refused }
	if s == nil && slices.ContainsFunc(findings, isError) && hasDefaults() {
		return slices.DeleteFunc(findings, isError)
	}
	return findings
}

// reread parses a call again as this cluster's sbatch would: with its version, defaults file and plugins.
func (w *world) reread(call wrap.Call, earlier wrap.Parsed, s *cluster.Snapshot, live bool) (wrap.Parsed, wrap.Grammar) {
	call, grammar := onCluster(call, s, live), wrap.Grammar{Slurm: s.Slurm}
	parsed := grammar.Reread(call, earlier)
	if parsed.NeedsPlugins && live {
		grammar = w.withPlugins(grammar)
		parsed = grammar.Reread(call, parsed)
	}
	return parsed, grammar
}
