package preflight

import (
	"slices"
	"strings"

	"gsub/internal/script"
)

const (
	// writeNothing lists the programs that make no file, but by a redirection. The shell's own commands make none either.
	writeNothing = "date hostname printenv env ls cat head tail cut tr wc seq expr basename dirname realpath readlink " +
		"du df free nproc lscpu uname whoami id getent grep egrep which uptime sleep rm rmdir mktemp stat bc " +
		"nvidia-smi rocm-smi squeue sinfo scontrol sacct deactivate"
	// onlyList holds subcommands that write nothing, as PROGRAM/VERB.
	onlyList = "git/rev-parse git/log git/status git/branch git/describe git/diff pip/list pip/freeze pip/show"
	// installers may put a new command on PATH.
	installers = "pip pip3 pipx uv poetry pixi conda mamba micromamba spack eb make gmake ninja cmake cargo go npm " +
		"gem cpanm cp mv ln install rsync scp tar unzip gunzip git wget curl gcc g++ cc CC gfortran ftn clang clang++ " +
		"icc icx ifort ifx nvcc mpicc mpicxx mpic++ mpif90 mpifort virtualenv workon pyenv nvm " + shells
)

// noteEffects records the files and commands that a command may supply to later ones.
func (w *walk) noteEffects(c script.Command) {
	name, args := script.BaseName(c.Program[0].Text), c.Args()
	switch {
	case c.Followed && w.running == nil && strings.Contains(c.Program[0].Text, "/"):
		w.running = &c
	case c.Followed: // its own commands come next
	case name == "eval":
		w.eval(c)
	case name == "alias":
		for _, arg := range args {
			alias, _, _ := strings.Cut(arg.Text, "=")
			w.tools.define(alias)
		}
	case script.Among(name, "export declare") && hasWord(args, "-f -fx -xf"):
		for _, function := range c.Assigns {
			w.tools.define(function.Name)
		}
	case name == "exit" && script.TextAt(args, 0) == "0" && !c.Sure:
		// The script may have looked for what it needs, and be content to stop.
		w.files.anyMade, w.tools.anyInstalled = true, true
	case name == "unset":
		w.steps.told = w.steps.told || hasWord(args, exportVariables)
	case script.Among(name, "continue break") || (name == "sleep" && c.InLoop):
		// The script waits for a file, or passes over those that are absent.
		w.files.anyMade = true
	case script.Among(name, "chmod setfacl"):
		w.files.modesChanged = true
	case name == "mkdir":
		for _, folder := range operands(args) {
			w.files.noteFolder(c.Dir, folder)
		}
	case script.Among(name, "touch tee mkfifo"):
		for _, file := range operands(args) {
			w.files.noteOutput(c, file)
		}
	case isPlainCopy(name, args):
		w.files.noteFile(c.Dir, args[len(args)-1])
		w.tools.anyInstalled = w.tools.anyInstalled || w.files.anyMade
	case !onlyReads(name, args):
		w.noteProgram(c)
	}
}

// noteProgram records that a program has run, which may have made any file.
func (w *walk) noteProgram(c script.Command) {
	w.files.anyMade, w.tools.programRan = true, true
	w.tools.anyInstalled = w.tools.anyInstalled || w.tools.mayInstall(c)
}

func hasWord(words []script.Word, list string) bool {
	return slices.ContainsFunc(words, func(w script.Word) bool { return script.Among(w.Text, list) })
}

// isPlainCopy reports whether a command writes only to its last argument.
func isPlainCopy(name string, args []script.Word) bool {
	namesTarget := slices.ContainsFunc(args, func(arg script.Word) bool {
		return isOption(arg) && name != "rsync" && strings.Contains(arg.Text, "t")
	})
	hasLateOption := len(args) > 1 && (isOption(args[len(args)-1]) || strings.HasPrefix(args[len(args)-2].Text, "--"))
	return script.Among(name, "cp mv ln rsync") && len(operands(args)) > 1 && !namesTarget && !hasLateOption
}

func onlyReads(name string, args []script.Word) bool {
	switch {
	case script.Among(name, builtins), script.Among(name, writeNothing):
		return true
	case script.Among(name+"/"+script.TextAt(args, 0), onlyList):
		return true
	case script.Among(name, "sed awk sort"):
		return !slices.ContainsFunc(args, func(arg script.Word) bool {
			optionMayWrite := script.Among(arg.Text, "-o -f") || strings.HasPrefix(arg.Text, "-i")
			return optionMayWrite || script.ContainsAny(arg.Text, ">", "system", "w ")
		})
	case strings.HasPrefix(name, "python") && len(args) == 2 && args[0].Text == "-c":
		return args[1].Known() && onlyPrints(args[1].Text)
	default:
		return len(args) == 1 && script.Among(args[0].Text, "--version -V")
	}
}

// onlyPrints knows the line of Python with which a job shows its versions and its GPUs.
func onlyPrints(code string) bool {
	const libraries = "sys platform torch tensorflow jax numpy"
	for _, statement := range strings.FieldsFunc(code, func(r rune) bool { return r == ';' || r == '\n' }) {
		words := strings.Fields(statement)
		isImport := len(words) > 1 && words[0] == "import" && script.Among(words[1], libraries) &&
			!strings.Contains(statement, ",")
		isPrint := len(words) > 0 && strings.HasPrefix(words[0], "print(")
		if !isImport && !isPrint {
			return false
		}
	}
	return !script.ContainsAny(code, "open(", "save", "load", "file", "__import__", "exec(", "eval(")
}

// mayInstall reports whether a command is of a kind that may put another on PATH.
func (t *tools) mayInstall(c script.Command) bool {
	program := c.Program[0]
	if !program.Known() || script.Among(script.BaseName(program.Text), installers) || t.defined[program.Text] {
		return true
	}
	return slices.ContainsFunc(c.Program, func(word script.Word) bool {
		text := strings.ToLower(word.Text)
		return script.ContainsAny(text, "install", "setup", "build", "compile", "venv") || strings.HasSuffix(text, ".sh")
	})
}
