package app

import (
	"gsub/internal/job"
	"gsub/wrap"
)

// CommandNamed returns the Slurm command of this name.
func CommandNamed(name string) (job.Command, bool) {
	for _, command := range [...]job.Command{job.Sbatch, job.Srun, job.Salloc} {
		if name == command.String() {
			return command, true
		}
	}
	return job.Sbatch, false
}

// CutCommand takes a first word that is srun or salloc. A script of that name in the working directory
// goes to sbatch as ever, but not one on PATH: that is the site's wrapper of the command.
func CutCommand(args []string) (job.Command, []string) {
	if len(args) > 0 {
		if command, _ := CommandNamed(args[0]); command != job.Sbatch && !wrap.IsScript(args[0]) {
			return command, args[1:]
		}
	}
	return job.Sbatch, args
}

// Aim makes srun or salloc the program that gets the job. As a last resort it is the one beside sbatch.
func (w *Setup) Aim(command job.Command) *Setup {
	if command == job.Sbatch {
		return w
	}
	grammar, sbatch := wrap.Grammar{Command: command}, w.Sbatch.Path
	w.Sbatch, w.SbatchErr = grammar.Find(w.Rules.Sbatch, w.Getenv("PATH"))
	if w.SbatchErr != nil {
		w.Sbatch, w.SbatchErr = grammar.Find(sbatch, w.Getenv("PATH"))
	}
	return w
}
