package admin

import (
	"gsub/cmd/internal/app"
	"gsub/internal/cluster"
	"gsub/site"
	"gsub/wrap"
)

// Mistakes holds the rules against a cluster, which may be nil, and, if live, against this machine's sbatch.
func Mistakes(w *app.Setup, s *cluster.Snapshot, live bool) (mistakes site.Errors) {
	var grammar wrap.Grammar
	if s != nil {
		grammar.Slurm = s.Slurm
	}
	if named := w.Rules.Sbatch; live && named != "" && named != w.Sbatch.Path && !w.Sbatch.Again {
		mistakes = site.Errors{{File: w.Rules.Path, Line: w.Rules.Lines["sbatch"],
			Message: "sbatch: " + named + " is missing, is no program, or is gsub itself"}}
	}
	if live && s != nil {
		grammar = w.WithPlugins(grammar)
	}
	if w.Rules.Newer {
		return mistakes
	}
	return append(mistakes, Check(w.Rules, s, grammar)...)
}
