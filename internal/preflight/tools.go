package preflight

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/modules"
	"gsub/internal/script"
)

// tools is where the job's shell finds its commands. Nothing is ever taken out, so it errs towards finding them.
type tools struct {
	files     *files
	path      []string // every folder that has been on PATH
	inherited int      // how many of them came from the submitter
	onPath    map[string]bool
	defined   map[string]bool // functions and aliases
	found     map[string]bool // commands that were looked up before
	modules   *modules.Session

	pathUnknown  bool // PATH has gained a folder whose name is not known
	hasProfile   bool // the job runs the user's login files, as the submitting shell once did
	hasUnread    bool // it has sourced something else that was not read
	anyInstalled bool
	programRan   bool // some program has run that is no installer, but was not read
}

// maxPathFolders keeps the time of a look-up bounded.
const maxPathFolders = 200

func newTools(in Inspector, f *files) *tools {
	t := &tools{
		files: f, onPath: map[string]bool{}, defined: map[string]bool{}, found: map[string]bool{},
		modules: modules.New(in.Disk, in.getenv), pathUnknown: in.getenv("PATH") == "",
	}
	t.addFolders(filepath.SplitList(in.getenv("PATH"))...)
	t.inherited = len(t.path)
	return t
}

func (t *tools) define(names ...string) {
	for _, name := range names {
		t.defined[name] = true
	}
}

func (t *tools) addFolders(folders ...string) {
	for _, folder := range folders {
		switch {
		case t.onPath[folder]:
		case len(t.path) == maxPathFolders:
			t.pathUnknown = true
		default:
			t.onPath[folder], t.path = true, append(t.path, folder)
		}
	}
}

func (t *tools) addToPath(a script.Assignment) {
	folders, known := addedFolders(a)
	t.addFolders(folders...)
	t.pathUnknown = t.pathUnknown || !known
}

func (t *tools) addToModulePath(a script.Assignment) {
	folders, known := addedFolders(a)
	t.modules.Use(strings.Join(folders, ":"))
	if !known {
		t.modules.UseUnknown()
	}
}

// addedFolders returns the known folders in a list such as PATH, and whether only its old value is left unknown.
func addedFolders(a script.Assignment) (folders []string, allKnown bool) {
	values := strings.Split(a.Value.Text, ":")
	typed := strings.Split(strings.NewReplacer(`"`, "", "{", "", "}", "").Replace(a.Value.Typed), ":")
	old := slices.Index(typed, "$"+a.Name)
	allKnown = true
	for i, value := range values {
		isOld := a.Value.Typed == "" || (old >= 0 && i >= old && len(values)-i >= len(typed)-old)
		switch {
		case script.Word{Text: value}.Known():
			folders = append(folders, value)
		case !isOld:
			allKnown = false
		}
	}
	return folders, allKnown
}

// mayDefineAnything reports whether something that was not read may have defined any function.
func (t *tools) mayDefineAnything() bool {
	return t.hasProfile || t.hasUnread || t.modules.Effects().Unread
}

func (t *tools) lacksFunction(name string) bool {
	return !t.defined[name] && !t.mayDefineAnything() && !slices.Contains(t.modules.Effects().Commands, name)
}

// lacksOnPath reports whether the job's shell is sure to find no command by this name.
func (t *tools) lacksOnPath(c script.Command, name string) bool {
	mayHaveAnyCommand := t.pathUnknown || t.anyInstalled || t.hasProfile || t.hasUnread
	if t.found[name] || t.defined[name] || mayHaveAnyCommand {
		return false
	}
	// Modulefiles are opened only for a command that the plain PATH lacks.
	for i, folder := range t.path {
		if t.files.mayHold(c, folder, name, i < t.inherited) {
			t.found[name] = filepath.IsAbs(folder)
			return false
		}
	}
	effects := t.modules.Effects()
	holdsIt := func(folder string) bool { return t.files.mayHold(c, folder, name, false) }
	t.found[name] = !t.lacksFunction(name) || effects.PathUnknown || slices.ContainsFunc(effects.Path, holdsIt)
	return !t.found[name]
}

// mayHold reports whether a folder of PATH may have a command when the job looks for it.
func (f *files) mayHold(c script.Command, folder, name string, inherited bool) bool {
	path, known := f.absolute(c.Dir, script.Word{Text: filepath.Join(folder, name)})
	if !known {
		return true
	}
	if _, err := f.disk.Stat(path); err == nil || !errors.Is(err, fs.ErrNotExist) {
		// A folder that the user may not enter is as closed to the job.
		return !errors.Is(err, fs.ErrPermission)
	}
	l, err := f.locate(path)
	if err != nil || f.wrote(l.path()) || (f.anyMade && !filepath.IsAbs(folder)) {
		return true
	}
	// A tree that this machine lacks may be on the nodes. Most people's PATH also names a few folders that are nowhere.
	isStale := inherited && (strings.Count(l.rest, "/") == 1 || strings.HasPrefix(folder, "/snap/"))
	return l.rest != name && !f.isShared(l) && !isStale
}
