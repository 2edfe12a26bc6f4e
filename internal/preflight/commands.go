package preflight

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const (
	shells   = "sh bash dash zsh ksh"
	builtins = ". : [ alias bg bind break builtin caller cd command compgen complete continue declare dirs disown echo " +
		"enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd " +
		"printf pushd pwd read readarray readonly return set shift shopt source suspend test time times trap true " +
		"type typeset ulimit umask unalias unset wait"
	// onNodes lists the programs that sites often install on the compute nodes alone.
	onNodes = "nvidia-smi nvidia-cuda-mps-control nvcc nsys ncu nvprof nvtop dcgmi rocm-smi rocminfo amd-smi xpu-smi " +
		"hl-smi apptainer singularity enroot podman docker shifter ibstat ibv_devinfo numactl lstopo perf " +
		"srun sbcast sgather sstat aprun ibrun"
)

// checkProgram looks for what a command starts: first its runner, if it has one, and then the program.
func (w *walk) checkProgram(c script.Command) {
	if !c.Sure || !keepsPath(c.Runners[:len(c.Runners)-len(c.OwnRunners())]) {
		return
	}
	if len(c.OwnRunners()) > 0 {
		w.requireCommand(c, c.Words[0], false)
	}
	if c.LeavesDir() || w.tools.runnerMayHideProgram(c) {
		return
	}
	isPath := strings.Contains(c.Program[0].Text, "/")
	if isPath || keepsPath(c.OwnRunners()) {
		// srun and mpirun also look in the working folder.
		w.requireCommand(c, c.Program[0], slices.ContainsFunc(c.OwnRunners(), script.Runner.StartsTasks))
	}
}

// keepsPath reports whether runners give their command the PATH that they have themselves.
func keepsPath(runners []script.Runner) bool {
	return !slices.ContainsFunc(runners, func(r script.Runner) bool {
		setsPath := slices.ContainsFunc(r.Options, func(option script.Word) bool {
			return script.ContainsAny(option.Text, "PATH", "-path", "--export", "--prefix")
		})
		return setsPath || script.Among(r.Name, "uv poetry pixi pipenv pdm watch "+condaTools)
	})
}

// runnerMayHideProgram reports whether what was taken for the value of a runner's option may be the program,
// or an option that gsub cannot see may change where the program is sought.
func (t *tools) runnerMayHideProgram(c script.Command) bool {
	const takeValues = "-n -N -c -p -o -e -J -np -ppn -x --ntasks --nodes --cpus-per-task --mpi --name " +
		"--bind-to --map-by -bind-to -map-by --hostfile -hostfile -machinefile"
	for _, runner := range c.OwnRunners() {
		for i, word := range runner.Options {
			isValue := i > 0 && script.Among(runner.Options[i-1].Text, takeValues)
			isNumber := strings.IndexAny(word.Text, "0123456789") == 0
			isVerbOrSetting := word.Text == "run" || strings.Contains(word.Text, "=")
			isClear := isOption(word) || isValue || isNumber || isVerbOrSetting
			if !isClear && (!isExact(word) || strings.Contains(word.Text, "/") || !t.lacksOnPath(c, word.Text)) {
				return true
			}
		}
		if hasWord(runner.Options, "--multi-prog --app -configfile") {
			return true
		}
	}
	return false
}

func (w *walk) requireCommand(c script.Command, name script.Word, searchesHere bool) {
	switch {
	case !isExact(name) || script.Among(name.Text, builtins) || script.Among(name.Text, onNodes):
	case name.Text == "SBATCH" || strings.HasPrefix(name.Text, "#"): // a damaged directive has its own finding
	case strings.HasPrefix(name.Text, "--") && len(c.Runners) == 0:
		w.report(c, Problem{
			Kind: MissingCommand, Message: "the shell will take the option " + name.Text + " for a command",
			Fix: `end the line above with \ and nothing after it, not even a space or a comment`,
		})
	case strings.Contains(name.Text, "/"):
		if !w.requireFile(c, name, "to run") {
			w.requireRunBit(c, name)
		}
	case !w.tools.lacksOnPath(c, name.Text):
	case searchesHere && !w.files.lacksHere(c, name):
	default:
		w.report(c, w.missingCommand(c, name.Text))
		// Whatever should have supplied this command may supply the later ones too.
		w.tools.pathUnknown = true
	}
}

func (f *files) lacksHere(c script.Command, name script.Word) bool {
	path, known := f.absolute(c.Dir, name)
	_, lacks := f.lacks(path)
	return known && lacks
}

func (f *files) hasShebang(path string) bool {
	start, _ := f.disk.ReadFile(path, len("#!")) // a longer file gives its start, and an error
	return strings.HasPrefix(start, "#!")
}

func isRunnable(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Mode()&0o111 != 0 }

func (w *walk) requireRunBit(c script.Command, name script.Word) {
	path, known := w.files.absolute(c.Dir, name)
	if !known || w.files.anyMade || w.files.modesChanged {
		return
	}
	info, err := w.Disk.Stat(path)
	if err != nil || isRunnable(info) || w.files.wrote(w.files.resolved(path)) {
		return
	}
	problem := Problem{
		Kind: MissingFile, Message: name.Text + " lacks the permission to be run",
		Fix: "chmod +x " + phrase.ShellWord(filepath.Clean(path)),
	}
	switch {
	case info.IsDir():
		problem.Message = name.Text + " is a folder, which cannot be run"
		problem.Fix = "name the program, or put cd before it"
	case strings.HasSuffix(name.Text, "bin/activate"):
		problem.Message = name.Text + " is run and not sourced, so it activates nothing"
		problem.Fix = "write . " + phrase.ShellWord(name.Text)
	case hasSuffixAmong(name, ".py .R .r .jl .pl") && !w.files.hasShebang(path):
		// With the permission alone, the shell would take it for commands of its own.
		problem.Fix = "it has no #! line either, so put its interpreter before it, such as python or Rscript"
	}
	w.report(c, problem)
}

func (w *walk) missingCommand(c script.Command, name string) Problem {
	return Problem{
		Kind: MissingCommand, Message: fmt.Sprintf("the job will not find the command %s on its PATH", name),
		Fix: w.commandAdvice(c, name), Doubtful: w.tools.programRan,
	}
}

func (w *walk) commandAdvice(c script.Command, name string) string {
	if info, err := w.Disk.Stat(filepath.Join(c.Dir, name)); err == nil && c.Dir != "" && !info.IsDir() {
		if isRunnable(info) {
			return "it is in the job's folder, so write " + phrase.ShellWord("./"+name)
		}
		return fmt.Sprintf("write %s, and let it be run: chmod +x %[1]s", phrase.ShellWord("./"+name))
	}
	switch {
	case strings.HasPrefix(script.TextAt(c.Args(), 0), "="):
		return "to set a variable, write " + name + "=VALUE, with no space around the ="
	case name == "$":
		return "remove the $, which is a prompt that was pasted with the command"
	case name == "sudo":
		return "leave sudo out: a job runs with your own rights"
	case len(w.tools.modules.Versions(name)) > 0:
		return "add above this line: module load " + phrase.ShellWord(name)
	}
	var commands []string
	for _, folder := range slices.Concat(w.tools.path, w.tools.modules.Effects().Path) {
		if filepath.IsAbs(folder) {
			commands = append(commands, w.files.names(folder)...)
		}
	}
	// Among thousands of commands, some name is two edits from almost any short one.
	if meant, found := nearest.Typo(name, commands); found {
		return fmt.Sprintf("did you mean %s?", meant)
	}
	if w.conda.active != "" {
		return fmt.Sprintf("install it in %s, or load the module that has it", w.conda.active)
	}
	return "load the module or activate the environment that has it, or write its full path"
}
