package script

import (
	"slices"
	"strings"

	"gsub/internal/job"
)

// Setting is what is known of the job in which a script will run. In the zero Setting nothing is.
type Setting struct {
	// Slurm holds the variables that the request fixes. An empty one is known to be unset.
	Slurm map[string]string
	// Env looks a variable up in the environment that the job inherits.
	Env func(name string) (string, bool)
	// Dir is the absolute folder in which the job starts.
	Dir string
	// Args are the script's arguments, if ArgsKnown.
	Args      []string
	ArgsKnown bool
	// Files reads what the script sources or runs. If it is nil, nothing is followed.
	Files Files
	// InSpool gives $0 the value SpoolCopy. Otherwise it is unknown.
	InSpool bool
	// SkipRuns leaves out what only the findings need: Runs, Steps, ContainerSlips, Partial and Source.
	SkipRuns bool
}

// Slurm runs a copy of the script, alone in a folder of the node's spool. These paths stand for the real ones.
const (
	Spool     = "/slurm-spool"
	SpoolCopy = Spool + "/spool/slurmd/job/slurm_script"
)

// SettingOf describes the job of a request that is submitted from a folder, with an environment.
func SettingOf(r *job.Request, submitDir string, env []string, files Files) Setting {
	inherited := func(name string) (string, bool) {
		if name == "SLURM_SUBMIT_DIR" {
			return submitDir, true
		}
		return exported(r, env, name)
	}
	return Setting{Env: inherited, Dir: r.Dir, Args: r.Arguments, ArgsKnown: true, Files: files}
}

// exported looks a variable up among those that --export passes on to the job.
func exported(r *job.Request, env []string, name string) (string, bool) {
	option, isLimited := r.Options["export"]
	if !isLimited && !r.Has("export-file") {
		return valueIn(env, name)
	}
	list := strings.Split(option.Value, ",")
	if value, isGiven := valueIn(list, name); isGiven {
		// Slurm has its own rules for quotes, within which a comma belongs to the value.
		return value, !strings.ContainsAny(option.Value, `"'`)
	}
	passesIt := func(item string) bool { return item == name || strings.EqualFold(item, "ALL") }
	isSetByLogin := Among(name, "HOME USER LOGNAME")
	if isSetByLogin || slices.ContainsFunc(list, passesIt) {
		return valueIn(env, name)
	}
	return "", false
}

func valueIn(assignments []string, name string) (string, bool) {
	for _, assignment := range slices.Backward(assignments) {
		if rest, ok := strings.CutPrefix(assignment, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:], true
		}
	}
	return "", false
}
