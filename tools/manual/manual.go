// Package manual holds what the manual page (tools/man) and the reference (tools/reference) both say.
package manual

import (
	"strings"

	"github.com/spf13/cobra"
)

// SubmissionStatus says how a submission exits.
const SubmissionStatus = "A submission has the status of sbatch, srun or salloc, " +
	"or 1 if a rule of the site denies it, or 127 if that command is missing."

// Introduction is gsub's own help, without the variables, of which Variables has all.
func Introduction(root *cobra.Command) string {
	text, _, _ := strings.Cut(root.Long, "\n\nVariables:")
	return text
}

// Verbs lists the commands that can be run, with those under 'gsub site' in its place.
func Verbs(parent *cobra.Command) []*cobra.Command {
	var found []*cobra.Command
	for _, verb := range parent.Commands() {
		switch {
		case verb.Hidden:
		case verb.HasSubCommands():
			found = append(found, Verbs(verb)...)
		default:
			found = append(found, verb)
		}
	}
	return found
}

// Usage is a verb's whole command line.
func Usage(verb *cobra.Command) string { return verb.Parent().CommandPath() + " " + verb.Use }

// A Variable is one that gsub reads, or several with one meaning.
type Variable struct {
	Names   string // parted by spaces
	Meaning string // in Markdown
}

// Variables describes each. tools/reference fails if the source reads one that is not here.
func Variables() []Variable {
	return []Variable{
		{"GSUB_MODE", "`apply` (the default), `advise` to say what gsub would add and add nothing, or `off`. " +
			"Any other value is `off`."},
		{"GSUB_VERBOSE", "`1` prints gsub's notes even when stderr is not a terminal."},
		{"GSUB_SITE", "The rules file, in place of `etc/gsub/site.toml`. `/dev/null` means none."},
		{"SBATCH_* SALLOC_* SRUN_* SLURM_*", "Options, the cluster and the job at hand, as for Slurm's own commands."},
		{"APPTAINER_NV APPTAINER_ROCM SINGULARITY_NV SINGULARITY_ROCM",
			"Show that a container gets the GPUs without `--nv`."},
		{"PATH", "Where gsub looks for Slurm's commands, for a script and for the commands in it."},
		{"BASH_ENV CDPATH MODULEPATH MODULESHOME MODULES_ICASE LOADEDMODULES LMOD_* CONDA_* VIRTUAL_ENV",
			"Show which files, modules and environments a job will find."},
		{"TZ", "The zone of Slurm's times."},
		{"HOME", "Where `~` and `~/.slurm/defaults` are."},
		{"SHELL ZDOTDIR FPATH XDG_CONFIG_HOME XDG_DATA_HOME XDG_DATA_DIRS",
			"Where `gsub doctor` looks for the set-up of your shell."},
		{"XDG_RUNTIME_DIR XDG_CACHE_HOME TMPDIR",
			"The cache is the folder `gsub-UID` in the first of these that will do."},
		{"NO_COLOR TERM",
			"Any `NO_COLOR` turns colour off. `TERM=dumb` also turns off progress lines and arrow-key menus."},
	}
}
