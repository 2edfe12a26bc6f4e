package script

import (
	"slices"
	"strings"
)

// arguments is the name under which $1, $2 and so on are kept, as an array.
const arguments = "@"

// variable is a shell variable, as far as it is known.
type variable struct {
	value    string   // for an array, its first element
	elements []string // nil unless it is an array whose length is known
	exported bool
	place    Place // of its assignment; zero unless the script set it
}

func array(elements []string) variable {
	v := variable{elements: append([]string{}, elements...)}
	if len(elements) > 0 {
		v.value = elements[0]
	}
	return v
}

func (v variable) equal(other variable) bool {
	return v.value == other.value && slices.Equal(v.elements, other.elements)
}

// variables are those of one shell.
type variables struct {
	byName map[string]variable
	env    func(string) (string, bool)
	// A module or an environment may have changed the inherited variables that locate programs,
	// and a file that was not read may have changed any.
	toolsChanged, anyChanged bool
	hasWatched               bool // one of watchedVariables has been set
	changes                  []change
}

// change is what a variable held before an assignment.
type change struct {
	name   string
	before variable
}

func startingVariables(setting Setting) *variables {
	v := &variables{byName: map[string]variable{}, env: setting.Env}
	for name, value := range setting.Slurm {
		if value == "" {
			value = unset
		}
		v.byName[name] = variable{value: value, exported: true}
	}
	v.setRanks("0", "0")
	if setting.Dir != "" {
		v.byName["PWD"] = variable{value: setting.Dir, exported: true}
	}
	if setting.InSpool {
		v.byName["0"] = variable{value: SpoolCopy}
		v.byName["BASH_SOURCE"] = variable{value: SpoolCopy}
	}
	if setting.ArgsKnown {
		v.byName[arguments] = array(setting.Args)
	}
	return v
}

func (v *variables) setRanks(rank, local string) {
	v.byName["SLURM_NODEID"] = variable{value: rank, exported: true}
	v.byName["SLURM_PROCID"] = variable{value: rank, exported: true}
	v.byName["SLURM_LOCALID"] = variable{value: local, exported: true}
}

func (v *variables) get(name string) variable {
	if found, ok := v.byName[name]; ok {
		return found
	}
	if v.env == nil || isSetOnTheNode(name) {
		return variable{value: unknown}
	}
	value, inherited := v.env(name)
	if !inherited {
		return variable{value: unknown} // a profile or the site's prolog may set it
	}
	mayHaveChanged := v.anyChanged || (v.toolsChanged && locatesTools(name))
	if mayHaveChanged && !Among(name, "HOME USER LOGNAME SLURM_SUBMIT_DIR") {
		value = guess(value)
	}
	return variable{value: value, exported: true}
}

// isSetOnTheNode reports whether a job gets its own value, whatever the submitter had.
func isSetOnTheNode(name string) bool {
	isSlurms := strings.HasPrefix(name, "SLURM") && name != "SLURM_SUBMIT_DIR"
	return isSlurms || strings.HasSuffix(name, "_VISIBLE_DEVICES") ||
		Among(name, "PWD OLDPWD HOSTNAME HOST TMPDIR XDG_RUNTIME_DIR SHLVL _")
}

func locatesTools(name string) bool {
	return ContainsAny(name, "PATH", "CONDA", "MAMBA", "VIRTUAL_ENV", "HOME", "ROOT", "PREFIX", "DIR", "BIN", "VERSION")
}

// guess makes a value unknown. If it looks like a path, that is kept as the likely one.
func guess(value string) string {
	isPath := strings.Contains(value, "/") || hasScriptSuffix(value)
	if !isPath || strings.ContainsAny(value, " \t\n") {
		return unknown
	}
	return guessed + strings.TrimPrefix(value, guessed)
}

func (v *variables) put(name string, value variable) {
	v.changes = append(v.changes, change{name, v.get(name)})
	v.byName[name] = value
	v.hasWatched = v.hasWatched || Among(name, watchedVariables)
}

// assign keeps a variable exported, if it was.
func (v *variables) assign(name string, value variable) {
	value.exported = value.exported || v.get(name).exported
	v.put(name, value)
}

func (v *variables) forget(name string, place Place) {
	v.assign(name, variable{value: unknown, place: place})
}

// forgetAll follows a sourced file or an eval that was not read, which may set anything.
func (v *variables) forgetAll() {
	v.anyChanged = true
	for name, old := range v.byName {
		if old.place.Line > 0 && name != "PWD" {
			v.assign(name, variable{value: guess(old.value), place: old.place})
		}
	}
}

// changeTools follows a module or an environment.
func (v *variables) changeTools() {
	v.toolsChanged = true
	if path, isSet := v.byName["PATH"]; isSet {
		v.assign("PATH", variable{value: unknown + ":" + path.value, place: path.place})
	}
}

// mark names the present moment, for undo and doubt.
func (v *variables) mark() int { return len(v.changes) }

// undo takes back all changes since a mark.
func (v *variables) undo(mark int) {
	for _, c := range slices.Backward(v.changes[mark:]) {
		v.byName[c.name] = c.before
	}
	v.changes = v.changes[:mark]
}

// doubt makes unknown what has changed since a mark. It reports whether any of that was known at the mark.
func (v *variables) doubt(mark int) (wasKnown bool) {
	if mark == len(v.changes) {
		return false
	}
	seen := map[string]bool{}
	firsts := slices.DeleteFunc(v.changes[mark:], func(c change) bool {
		repeated := seen[c.name]
		seen[c.name] = true
		return repeated
	})
	v.changes = v.changes[:mark+len(firsts)]
	for _, c := range firsts {
		now := v.byName[c.name]
		if !now.equal(c.before) {
			v.byName[c.name] = variable{value: unknown, exported: now.exported, place: now.place}
			wasKnown = wasKnown || c.before.value != unknown || c.before.elements != nil
		}
	}
	return wasKnown
}

// forChild returns what a child shell inherits.
func (v *variables) forChild() *variables {
	child := &variables{byName: map[string]variable{}, env: v.env}
	child.toolsChanged = v.toolsChanged
	child.anyChanged = v.anyChanged
	child.hasWatched = v.hasWatched
	for name, value := range v.byName {
		if value.exported && value.elements == nil {
			child.byName[name] = value
		}
	}
	return child
}

// enterStep gives a shell under srun or mpirun a rank of its own. A resized step has its own counts too.
func (v *variables) enterStep(resized bool) {
	for name, value := range v.byName {
		isCount := strings.HasPrefix(name, "SLURM_") && !Among(name, "SLURM_NNODES SLURM_JOB_NUM_NODES "+ArrayIndex)
		if resized && isCount && value.place.Line == 0 {
			delete(v.byName, name)
		}
	}
	v.setRanks(unknown, localID)
	v.byName["HOSTNAME"] = variable{value: ownHost}
	v.byName["SLURMD_NODENAME"] = variable{value: ownHost, exported: true}
}
