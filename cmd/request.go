package cmd

import (
	"context"
	"os"
	"slices"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/wrap"
)

const (
	pluginsLifetime = time.Hour
	pluginsPatience = 300 * time.Millisecond
)

// defaultsPath is a variable so that tests can leave the user's own file alone.
var defaultsPath = wrap.DefaultsPath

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
	if call.Cluster = s.Name; live && slices.Contains(s.Settings.CLIFilters, "user_defaults") {
		call.Defaults = defaultsPath()
	}
	return call
}

// defaultsMayMend reports whether a request that was read without the user's defaults file
// has a fault that may not be one. Only the cluster can tell whether that file counts.
func defaultsMayMend(r *job.Request) bool {
	if len(r.Faults) == 0 {
		return false
	}
	_, err := os.Stat(defaultsPath())
	return err == nil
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
