package preflight

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

const condaTools = "conda mamba micromamba"

// conda is what the job's shell knows of conda, mamba and micromamba, which share their environments.
type conda struct {
	files  *files
	tools  *tools
	getenv func(name string) string

	hasFunction  bool // the shell function that activate needs
	askedForBase bool // the script has run conda info, as it does to find conda.sh
	// callerDepth is that of a command which started a new shell, in which the function is not defined; or -1.
	callerDepth int
	roots       []string // folders that may be an installation
	folders     []string // further folders of environments
	unknown     bool     // there may be more of either
	active      string   // the last environment that was activated, of any kind, as the script names it
}

func newConda(in Inspector, f *files, t *tools) conda {
	c := conda{files: f, tools: t, getenv: in.getenv, callerDepth: -1}
	for _, assignment := range in.Env {
		if name, value, _ := strings.Cut(assignment, "="); locatesEnvironments(name) {
			c.noteVariable(name, script.Word{Text: value})
		}
	}
	return c
}

func locatesEnvironments(variable string) bool {
	return script.Among(variable, "CONDA_EXE MAMBA_EXE CONDA_ROOT CONDA_ROOT_PREFIX MAMBA_ROOT_PREFIX CONDA_PREFIX "+
		"CONDA_ENVS_PATH CONDA_ENVS_DIRS MAMBA_ENVS_DIRS CONDARC MAMBARC")
}

func (c *conda) noteVariable(name string, value script.Word) {
	switch {
	case value.Text == "":
	case !value.Known() || strings.HasSuffix(name, "RC"):
		c.unknown = true
	case strings.HasSuffix(name, "_EXE"):
		c.addRoot(filepath.Join(value.Text, "../.."))
	case strings.Contains(name, "_ENVS_"):
		c.folders = append(c.folders, strings.FieldsFunc(value.Text, func(r rune) bool { return r == ':' || r == ',' })...)
	default:
		c.addRoot(value.Text)
	}
}

// addRoot takes an installation, or one of its environments.
func (c *conda) addRoot(folder string) {
	if filepath.Base(filepath.Dir(folder)) == "envs" {
		c.addRoot(filepath.Join(folder, "../.."))
	}
	if !slices.Contains(c.roots, folder) {
		c.roots = append(c.roots, folder)
	}
}

func (c *conda) hook(root string) {
	c.hasFunction = true
	c.addRoot(root)
}

// enterShell hides the function from a new shell, which a command at some depth starts.
func (c *conda) enterShell(depth int) {
	if c.hasFunction && c.callerDepth < 0 {
		c.hasFunction, c.callerDepth = false, depth
	}
}

// reach gives the function back once the commands are those of the caller again.
func (c *conda) reach(depth int) {
	if depth <= c.callerDepth {
		c.hasFunction, c.callerDepth = true, -1
	}
}

// condaCommand follows a command of conda or its kin. It reports false for one that may change files, such as install.
func (w *walk) condaCommand(c script.Command) bool {
	tool, args := c.Program[0], operands(c.Args())
	verb := script.TextAt(args, 0)
	isHookCommand := strings.HasPrefix(verb, "shell") && hasWord(args, "hook")
	onlyLists := script.Among(verb, "info list init deactivate") || (verb == "env" && script.TextAt(args, 1) == "list")
	if verb != "activate" && !isHookCommand && !onlyLists {
		return false
	}
	if !w.conda.hasFunction {
		w.requireCommand(c, tool, false)
	}
	switch {
	case verb == "info":
		w.conda.askedForBase = tool.Text == "conda"
	case isHookCommand:
		w.conda.hasFunction = true
		if strings.Contains(tool.Text, "/") {
			w.conda.noteVariable("CONDA_EXE", tool)
		}
		if root, given := valueOf(c.Args(), "-r --root-prefix -p --prefix"); given {
			w.conda.noteVariable("CONDA_ROOT", root)
		}
		w.activateNamed(c, nil)
	case verb != "activate":
	case !w.conda.hasFunction && !w.tools.pathUnknown && w.tools.lacksFunction(script.BaseName(tool.Text)):
		w.report(c, needsHook(script.BaseName(tool.Text)))
		w.tools.hasUnread = true
	default:
		w.activateNamed(c, args[1:])
	}
	return true
}

func needsHook(tool string) Problem {
	hook := "conda shell.bash hook"
	if tool != "conda" {
		hook = tool + " shell hook --shell bash"
	}
	return Problem{
		Kind: MissingCommand, Fix: fmt.Sprintf(`add above this line: eval "$(%s)"`, hook),
		Message: tool + " activate will fail: it is not set up in this shell, which does not read ~/.bashrc",
	}
}

// sourceActivate follows the older "source activate NAME", which finds conda's script on PATH.
func (w *walk) sourceActivate(c script.Command) {
	switch {
	case c.Args()[0].Text == "deactivate":
	case w.tools.lacksOnPath(c, "activate"):
		w.report(c, Problem{
			Kind: MissingCommand, Message: "the job will not find conda's activate script on its PATH",
			Fix: `write 'conda activate' in its place, and above it: eval "$(conda shell.bash hook)"`,
		})
		w.tools.hasUnread = true
	default:
		w.conda.hasFunction = true
		w.activateNamed(c, operands(c.Args()[1:]))
	}
}

func (w *walk) condaRun(c script.Command, runner script.Runner) {
	if name, given := valueOf(runner.Options, "-n --name -p --prefix"); given && !hasWord(runner.Options, "-r") {
		w.findEnvironments(c, name)
	}
}

// activateNamed puts an environment on PATH. With no name, it is the base.
func (w *walk) activateNamed(c script.Command, names []script.Word) {
	name := script.Word{Text: "base"}
	if len(names) > 0 {
		name, w.conda.active = names[0], names[0].Typed
	}
	w.steps.hasSetup = true
	prefixes := w.findEnvironments(c, name)
	w.tools.pathUnknown = w.tools.pathUnknown || len(prefixes) == 0
	for _, prefix := range prefixes {
		w.tools.addFolders(filepath.Join(prefix, "bin"))
		scripts := filepath.Join(prefix, "etc/conda/activate.d")
		for _, file := range w.files.names(scripts) {
			text, err := w.Disk.ReadFile(filepath.Join(scripts, file), maxScriptSize)
			if err != nil || mayAddCommands(text) {
				w.tools.pathUnknown = true
			}
		}
	}
}

// mayAddCommands judges a script that an environment runs as it is activated.
func mayAddCommands(text string) bool {
	return script.ContainsAny("\n"+text, " PATH=", "\nPATH=", "source ", "\n. ", " . ", "module ", "alias ")
}

// findEnvironments returns the folders that a name or a path may stand for, and reports one that is sure to be none.
func (w *walk) findEnvironments(c script.Command, name script.Word) []string {
	if !isExact(name) {
		return nil
	}
	if strings.Contains(name.Text, "/") {
		return w.environmentAt(c, name)
	}
	roots := w.conda.installations()
	if script.Among(name.Text, "base root") {
		return roots
	}
	all, complete := w.conda.environments(roots)
	knowsAll := complete && len(roots) > 0 && !w.tools.anyInstalled
	if len(all[name.Text]) > 0 || !knowsAll || w.conda.mayDiffer() {
		return all[name.Text]
	}
	names := slices.Sorted(maps.Keys(all))
	p := Problem{
		Kind: MissingEnvironment, Message: "there is no conda environment named " + name.Text,
		Doubtful: w.tools.hasProfile || w.files.anyMade,
	}
	switch meant, found := nearest.To(name.Text, names); {
	case found:
		p.Fix = fmt.Sprintf("did you mean %s?", meant)
	case len(names) > 0:
		p.Fix = "use " + phrase.SomeOf(names, "or") + ", or create it"
	default:
		p.Fix = fmt.Sprintf("create it with 'conda create -n %s'", phrase.ShellWord(name.Text))
	}
	w.report(c, p)
	return nil
}

func (w *walk) environmentAt(c script.Command, name script.Word) []string {
	// conda expands a ~ that the shell has left.
	path, known := w.files.absolute(c.Dir, name)
	if !known || strings.HasPrefix(name.Text, "~") {
		return nil
	}
	l, lacks := w.files.lacks(path)
	if !lacks {
		return []string{path}
	}
	w.report(c, Problem{
		Kind: MissingEnvironment, Message: "there is no conda environment at " + name.Text,
		Fix: w.files.fileAdvice(name.Text, l, correctPath(l)),
	})
	return nil
}
