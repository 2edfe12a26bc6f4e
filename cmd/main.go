// Package cmd is gsub's command line: it tells a verb from a submission, and has one thin file for each verb.
package cmd

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"gsub/cmd/internal/app"
	"gsub/internal/slurm"
	"gsub/wrap"
)

// Main runs gsub and returns its exit status. A submission does not return: it becomes sbatch, srun or salloc.
func Main(argv []string) int {
	time.Local = slurm.Zone(os.Getenv("TZ"), time.Local)
	return run(app.ThisProcess(), argv)
}

func run(process *app.Process, argv []string) int {
	if len(argv) == 0 {
		argv = []string{"gsub"}
	}
	if args, isVerb := verbArguments(process, argv); isVerb {
		return runVerb(process, args)
	}
	command, args := standsInFor(argv)
	return standIn(process, command, args, (*submission).prepare)
}

// verbArguments decides before cobra sees anything, which would take "--exclusive job.sh check" for a verb.
func verbArguments(process *app.Process, argv []string) (args []string, isVerb bool) {
	args = argv[1:]
	switch _, isLink := app.CommandNamed(filepath.Base(argv[0])); {
	case len(args) == 0:
		return nil, false
	case args[0] == "--gsub":
		return args[1:], true
	case isLink || !slices.Contains(verbNames(), args[0]):
		return nil, false
	}
	path, found := wrap.FindScript(args[0], process.Dir, process.Getenv("PATH"))
	return args, !found || !wrap.IsScript(path)
}
