package preflight

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
)

// exportVariables tell srun which variables to give its tasks. sbatch sets the first to the value of --export.
const exportVariables = "SLURM_EXPORT_ENV SRUN_EXPORT_ENV"

// steps is what decides the environment of the job's srun.
type steps struct {
	hasSetup bool // the script has loaded, activated or exported something
	told     bool // it has set or unset one of exportVariables
}

func exportsAll(r *job.Request) bool {
	option, given := r.Options["export"]
	isAll := func(item string) bool { return strings.EqualFold(item, "ALL") }
	return !given || slices.ContainsFunc(strings.Split(option.Value, ","), isAll)
}

// checkStep finds the first step that inherits an --export without ALL, and so loses what the script has set up.
func (w *walk) checkStep(c script.Command) {
	inheritsExport := !exportsAll(w.request) && !w.steps.told && w.getenv("SRUN_EXPORT_ENV") == ""
	if !inheritsExport || !w.steps.hasSetup || !c.Sure {
		return
	}
	i := slices.IndexFunc(c.OwnRunners(), func(r script.Runner) bool {
		_, hasOwnExport := valueOf(r.Options, "--export")
		// mpirun calls srun only to reach other nodes.
		usesSrun := r.Name == "srun" || (r.StartsTasks() && w.request.MinNodes > 1)
		return usesSrun && !hasOwnExport
	})
	effects := w.tools.modules.Effects()
	isExportVariable := func(name string) bool { return script.Among(name, exportVariables) }
	if i < 0 || slices.ContainsFunc(effects.Variables, isExportVariable) {
		return
	}
	// A site that makes this the default, or whose profile sets the variable, has its own way to undo it.
	option := w.request.Options["export"]
	isSitesChoice := option.Origin.Source == job.FromEnvironment || w.getenv("SLURM_EXPORT_ENV") != ""
	w.steps.told = true
	w.report(c, Problem{
		Kind: StepsLoseVariables, Doubtful: isSitesChoice || effects.Unread || w.tools.hasUnread,
		Message: fmt.Sprintf("%s inherits %s, so its tasks lose the modules and variables that the script has set",
			c.OwnRunners()[i].Name, option),
		Fix: "add above this line: export SLURM_EXPORT_ENV=ALL",
	})
}
