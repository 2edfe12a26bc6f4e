package preflight

import (
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
)

// walk is the job's shell, as it stands after the commands that were visited so far.
type walk struct {
	Inspector
	request *job.Request

	files  *files
	tools  *tools
	conda  conda
	steps  steps
	syntax syntaxChecker

	// running is the script that the job has started, while the commands that are visited are that script's.
	running *script.Command

	problems []Problem
}

func newWalk(in Inspector, r *job.Request) *walk {
	f := newFiles(in)
	f.scriptFolder = filepath.Dir(r.Script.Path)
	f.startFolder, f.hasChdir = r.Dir, r.Has("chdir")
	t := newTools(in, f)
	w := &walk{
		Inspector: in, request: r, files: f, tools: t,
		conda: newConda(in, f, t), syntax: syntaxChecker{files: f, tools: t},
	}
	// Another job, or the user, has time to make whatever this one lacks.
	if r.Has("dependency", "hold", "begin") {
		w.files.anyMade, w.tools.anyInstalled = true, true
	}
	for _, name := range []string{"output", "error"} {
		if log, given := r.Options[name]; given {
			w.files.noteLog(r.Dir, log.Value)
		}
	}
	// Slurm then gives the job the variables of a fresh login.
	if !exportsAll(r) || r.Has("get-user-env", "export-file") || strings.Contains(r.Options["export"].Value, "PATH=") {
		w.tools.hasProfile = true
	}
	w.startShell(shellOf(r.Script))
	return w
}

// report adds a problem of a command, unless the command may not run or is allowed to fail.
func (w *walk) report(c script.Command, p Problem) {
	p.Place, p.Message = c.Place, withoutSpool(p.Message)
	isRepeat := slices.ContainsFunc(w.problems, func(old Problem) bool { return old.Message == p.Message })
	if c.Sure && !isRepeat {
		w.problems = append(w.problems, p)
	}
}

// visit checks what a command needs, and then notes what it supplies to the later ones.
func (w *walk) visit(c script.Command) {
	if w.running != nil && c.Depth <= w.running.Depth {
		w.noteProgram(*w.running)
		w.running = nil
	}
	w.conda.reach(c.Depth)
	w.checkRedirects(c)
	w.assign(c.Assigns)
	if len(c.Program) == 0 || c.IsFunction {
		return
	}
	w.checkStep(c)
	w.checkRunners(c)
	name := script.BaseName(c.Program[0].Text)
	switch {
	case c.InContainer():
	case script.Among(c.Program[0].Text, "source ."):
		w.source(c)
		return
	case script.Among(c.Program[0].Text, "module ml"):
		w.module(c)
		return
	case script.Among(c.Program[0].Text, "cd pushd"):
		w.changeDir(c)
		return
	case script.Among(name, condaTools) && w.condaCommand(c):
		return
	default:
		w.checkProgram(c)
		w.checkScriptOperand(c)
		w.checkPythonModule(c)
		w.enterCalledShell(c)
	}
	w.noteEffects(c)
}

func (w *walk) assign(assignments []script.Assignment) {
	for _, a := range assignments {
		switch {
		case a.Name == "PATH":
			w.tools.addToPath(a)
		case a.Name == "MODULEPATH":
			w.tools.addToModulePath(a)
		case a.Name == "CDPATH":
			w.files.hasCDPath = true
		case script.Among(a.Name, exportVariables):
			w.steps.told = true
		case locatesEnvironments(a.Name):
			w.conda.noteVariable(a.Name, a.Value)
		}
		w.steps.hasSetup = w.steps.hasSetup || a.Exported
	}
}

// shell is a shell as it is started.
type shell struct {
	path    string // as it is written
	options []string
}

func (s shell) name() string { return script.BaseName(s.path) }

// shellOf reads a #! line. The result may be another interpreter than a shell.
func shellOf(s job.Script) shell {
	if s.Wrapped {
		return shell{path: "/bin/sh"}
	}
	line, _, _ := strings.Cut(s.Text, "\n")
	line, found := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if len(words) > 1 && script.BaseName(words[0]) == "env" {
		words = words[1:]
		if words[0] == "-S" {
			words = words[1:]
		}
	}
	if !found || len(words) == 0 {
		return shell{}
	}
	return shell{path: words[0], options: words[1:]}
}

func (s shell) readsProfile() bool {
	return slices.ContainsFunc(s.options, func(option string) bool {
		isShort := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
		return script.Among(option, "--login --rcfile --init-file") || (isShort && strings.ContainsAny(option, "li"))
	})
}

// startShell notes what a shell reads before its first command.
func (w *walk) startShell(s shell) {
	switch startup := w.getenv("BASH_ENV"); {
	case s.readsProfile() || !script.Among(s.name(), "sh bash dash"): // zsh always reads ~/.zshenv
		w.useProfile()
	case s.name() == "bash" && isModuleInit(startup):
		w.tools.define("module", "ml")
	case s.name() == "bash" && startup != "":
		w.useProfile()
	}
	if s.name() == "bash" || w.files.isBash(s) {
		for _, assignment := range w.Env {
			if rest, isFunction := strings.CutPrefix(assignment, "BASH_FUNC_"); isFunction {
				w.tools.define(rest[:strings.IndexAny(rest+"=", "%(=")])
			}
		}
	}
}

// isBash reports whether sh is another name for bash here. Only bash takes functions from its environment.
func (f *files) isBash(s shell) bool {
	return s.name() == "sh" && script.BaseName(f.resolved("/bin/sh")) != "dash"
}

// useProfile notes that the user's login files run, which may define any command and change the folder.
func (w *walk) useProfile() {
	w.tools.hasProfile = true
	for _, name := range []string{".bash_profile", ".bashrc", ".profile", ".zshenv", ".zprofile"} {
		text, _ := w.Disk.ReadFile(filepath.Join(w.getenv("HOME"), name), maxScriptSize)
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "cd ") || strings.Contains(line, "&& cd ") {
				w.files.dirUnknown = true
			}
		}
	}
}

// enterCalledShell does for a shell that the job starts what was done for its own.
func (w *walk) enterCalledShell(c script.Command) {
	program, args := c.Program[0], c.Args()
	called, file := shell{path: program.Text}, program
	switch {
	case script.Among(called.name(), shells):
		for len(args) > 0 && isOption(args[0]) {
			called.options, args = append(called.options, args[0].Text), args[1:]
		}
		if len(args) > 0 && len(called.options) == 0 {
			file = args[0]
		}
	case c.Followed && strings.Contains(program.Text, "/"):
		text, _ := w.files.readCalled(c, file)
		called = shellOf(job.Script{Text: text})
		if called.path == "" {
			return
		}
	default:
		w.checkCalledScript(c, shell{}, file)
		return
	}
	w.startShell(called)
	w.conda.enterShell(c.Depth)
	w.checkCalledScript(c, called, file)
}
