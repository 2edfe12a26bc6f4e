package wrap

import (
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

// IsStep reports whether this is an srun that asks for no new job. An empty or stale
// SLURM_JOB_ID counts: srun then fails, and never allocates.
func (c CommandLine) IsStep(env []string) bool {
	_, inJob := variable(env, "SLURM_JOB_ID")
	return c.command == job.Srun && (inJob || c.Has("jobid") || c.Has("no-allocate"))
}

// commandScript writes what srun or salloc will run as the text of a --wrap that does the same, followed by
// the shell script that it names, if any. The text is empty for a shell: nobody knows what will be typed.
func (c CommandLine) commandScript(call Call) job.Script {
	script := job.Script{Name: "command", Wrapped: true}
	if c.startsBareShell() {
		return script
	}
	words := make([]string, len(c.operands))
	for i, arg := range c.operands {
		words[i] = phrase.ShellWord(arg)
	}
	script.Text = strings.Join(words, " ")
	if c.command == job.Srun {
		script.Text = "srun " + script.Text
	}
	path := c.scriptPath(call, c.searchStart(call.Dir, reading{}))
	if !IsScript(path) {
		return script
	}
	text, _ := readFile(path) // without it, the command is a program like any other
	interpreter, _, _ := strings.Cut(strings.TrimPrefix(text, "#!"), "\n")
	if slices.ContainsFunc(strings.Fields(interpreter), isShell) {
		script.Text += "\n" + text
	}
	return script
}

// startsBareShell reports whether there is no command, or only a shell with options.
func (c CommandLine) startsBareShell() bool {
	if len(c.operands) == 0 {
		return true
	}
	return isShell(c.script) && !slices.ContainsFunc(c.operands[1:], func(arg string) bool { return !isOption(arg) })
}

func isShell(path string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"}, filepath.Base(path))
}

// checkSrun gives up where srun's own options change the meaning of those that it shares with sbatch.
func (r *reading) checkSrun(env []string) {
	forOnePart := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasSuffix(name, "_HET_GROUP_0") || strings.HasSuffix(name, "_PACK_GROUP_0")
	}
	rivalsHint := func(o job.Option) bool {
		countsCores := slices.Contains([]string{"ntasks-per-core", "cores-per-socket", "sockets-per-node"}, o.Name)
		return o.Name == "cpu-bind" || o.Name == "cpu_bind" || (countsCores && o.Origin.Source == job.FromEnvironment)
	}
	switch flags, _ := lastUse(r.options, "gres-flags"); {
	case r.uses("jobid"), r.uses("no-allocate"):
		r.unknown, r.guessed = "it is a step, not a job", true
	case r.uses("het-group"), r.uses("pack-group"), slices.ContainsFunc(env, forOnePart):
		r.giveUp(heterogeneous)
	case r.uses("relative"):
		r.giveUp("its --relative picks nodes by their position")
	case r.uses("ntasks-per-gpu") && r.uses("ntasks-per-tres"):
		r.giveUp("it gives both --ntasks-per-gpu and --ntasks-per-tres")
	case r.uses("hint") && slices.ContainsFunc(r.options, rivalsHint):
		r.giveUp("its --hint competes with --cpu-bind or with a variable")
	case strings.Contains(strings.ToLower(flags.Value), "allow-task-sharing"):
		r.unknown, r.guessed = "its --gres-flags let tasks share GPUs", true
	}
}
