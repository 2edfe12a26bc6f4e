package preflight

import (
	"path/filepath"
	"strings"

	"gsub/internal/job"
	"gsub/internal/script"
)

// source follows a source command.
func (w *walk) source(c script.Command) {
	if len(c.Args()) == 0 {
		return
	}
	file := c.Args()[0]
	name := script.BaseName(file.Text)
	path, known := w.files.absolute(c.Dir, file)
	isSoughtOnPath := name == file.Text && (!known || !w.files.exists(path))
	switch {
	case c.Followed:
		w.checkCalledScript(c, shellOf(w.request.Script), file)
	case isHook(file):
	case name == "conda.sh" && !file.Known() && w.conda.askedForBase:
		w.conda.hasFunction = true
	case isSoughtOnPath && script.Among(name, "activate deactivate"):
		w.sourceActivate(c)
	case isSoughtOnPath && !w.tools.lacksOnPath(c, name):
		w.sourceUnread()
	case isProfile(file.Text):
		w.useProfile()
	case name == "activate":
		w.activateByScript(c, file)
	case w.requireFile(c, file, "to source"):
		w.sourceUnread()
	case script.Among(name, "conda.sh mamba.sh micromamba.sh") && known && w.files.exists(path):
		w.conda.hook(filepath.Join(path, "../../.."))
		w.tools.addFolders(filepath.Join(path, "../../../condabin"))
	case isModuleInit(file.Text) && w.getenv("MODULEPATH") != "":
		w.tools.define("module", "ml")
	case script.ContainsAny(file.Text, "/etc/", "/init/"):
		w.tools.hasUnread = true
	default:
		w.checkCalledScript(c, shellOf(w.request.Script), file)
		w.sourceUnread()
	}
}

func isProfile(path string) bool {
	name := script.BaseName(path)
	isSites := path == "/etc/profile" || path == "/etc/bashrc" || strings.HasPrefix(path, "/etc/profile.d/")
	isUsers := script.Among(name, ".bashrc .bash_profile .bash_login .profile .zshrc .zprofile")
	return isUsers || (isSites && name != "conda.sh")
}

// sourceUnread follows code that runs in the job's own shell, and may do anything.
func (w *walk) sourceUnread() {
	w.tools.hasUnread, w.files.anyMade = true, true
}

// isHook reports whether a word is the output of a command such as "conda shell.bash hook",
// which was visited before it.
func isHook(word script.Word) bool {
	namesConda := script.ContainsAny(word.Typed, "conda", "mamba", "CONDA", "MAMBA")
	return namesConda && script.ContainsAny(word.Typed, "hook", "_setup") && !word.Known()
}

func (w *walk) eval(c script.Command) {
	if args := c.Args(); len(args) > 0 && (!isHook(args[0]) || !w.conda.hasFunction) {
		w.sourceUnread()
	}
}

// activateByScript follows the bin/activate of a virtual environment, or of conda itself.
func (w *walk) activateByScript(c script.Command, file script.Word) {
	w.steps.hasSetup = true
	path, known := w.files.absolute(c.Dir, file)
	if l, lacks := w.files.lacks(path); known && lacks {
		w.report(c, Problem{
			Kind: MissingEnvironment, Fix: w.files.fileAdvice(file.Text, l, correctPath(l)),
			Message: "there is no environment to activate at " + filepath.Dir(filepath.Dir(file.Text)),
		})
	}
	text, err := w.Disk.ReadFile(path, maxScriptSize)
	if !known || err != nil {
		w.tools.hasUnread = true
		return
	}
	prefix := filepath.Join(path, "../..")
	w.tools.addFolders(filepath.Dir(path))
	if isCondaEnvironment(w.files, prefix) {
		w.conda.hook(prefix)
		w.activateNamed(c, operands(c.Args()[1:]))
		return
	}
	w.conda.active = filepath.Dir(filepath.Dir(file.Text))
	w.tools.define("deactivate")
	w.readActivation(c, text)
}

// readActivation notes what people have added to the activate script of a virtual environment.
func (w *walk) readActivation(c script.Command, text string) {
	lookUp := func(name string) (string, bool) { return w.getenv(name), name == "HOME" }
	body := script.Read(job.Script{Text: text}, script.Setting{Dir: c.Dir, Env: lookUp})
	w.tools.hasUnread = w.tools.hasUnread || body.Cut
	for _, inner := range body.Commands {
		if script.Among(script.TextAt(inner.Words, 0), "source . module ml spack "+condaTools) {
			w.tools.hasUnread = true
		}
		if script.Among(script.TextAt(inner.Words, 0), "cd pushd") && inner.Depth == 0 {
			w.files.dirUnknown = true
		}
		for _, a := range inner.Assigns {
			if a.Name == "PATH" && strings.Contains(a.Value.Typed, "VIRTUAL") {
				folders, _ := addedFolders(a)
				w.tools.addFolders(folders...)
			} else {
				w.assign([]script.Assignment{a})
			}
		}
	}
}
