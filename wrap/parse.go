package wrap

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"gsub/internal/job"
	"gsub/internal/release"
)

// Call is everything that sbatch would be started with.
type Call struct {
	Args     []string // without the program's name; gsub's own options may be among them
	Env      []string
	Dir      string   // the working directory
	Defaults string   // the path of ~/.slurm/defaults, or "" if the site has not enabled it
	Cluster  string   // the cluster's name, which lines of that file may be limited to
	Stdin    *os.File // nil if there is none
	// Consume lets Load read a terminal or a named FIFO, and not put a pipe back.
	// It is for a caller that will not run sbatch.
	Consume bool
}

// Parsed is a call as sbatch will understand it.
type Parsed struct {
	Request *job.Request
	Line    CommandLine
	Control Control // from the command line and the script's #GSUB lines
	// BadControls are the #GSUB lines that say none of off, borrow and skip=ID,...
	BadControls []job.Origin
	// NeedsPlugins says that a long option was not found, or was ambiguous, and the plugins
	// were not known. One of them may own it: call AskPlugins, and Reread before trusting a fault.
	NeedsPlugins bool

	loadErr     error
	searchStart string // where the search for the script began
}

const noJob = "it submits no job"

// Read loads the call's script and parses the call. A script that sbatch cannot
// read becomes a fault, and one that gsub must leave alone makes the request unknown.
func (g Grammar) Read(call Call) Parsed {
	script, err := Load(g.Split(call.Args), call)
	return g.parse(call, script, err)
}

// Reread is Read for a call that was read before, with less knowledge of the version, the
// plugins or the defaults. It keeps the script, unless that now turns out to be another.
func (g Grammar) Reread(call Call, earlier Parsed) Parsed {
	parsed := g.parse(call, earlier.Request.Script, earlier.loadErr)
	if parsed.hasOtherScript(call, earlier) {
		return g.Read(call)
	}
	return parsed
}

func (p Parsed) hasOtherScript(call Call, earlier Parsed) bool {
	line, was := p.Line, earlier.Line
	sameWord := line.hasScript == was.hasScript && line.script == was.script
	if line.lost || was.lost || !sameWord || line.Has("wrap") != was.Has("wrap") {
		return true
	}
	// A --chdir that is newly known can make the same name mean another file.
	return line.hasScript && p.searchStart != earlier.searchStart &&
		line.scriptPath(call, p.searchStart) != line.scriptPath(call, earlier.searchStart)
}

// Parse merges every source of options. It reads the defaults file, but not the script:
// that is given, or is the zero Script for a request of options alone.
func (g Grammar) Parse(call Call, script job.Script) Parsed { return g.parse(call, script, nil) }

func (g Grammar) parse(call Call, script job.Script, loadErr error) Parsed {
	line := g.Split(call.Args)
	parsed := Parsed{Line: line, Control: line.Control, loadErr: loadErr}
	parsed.Control.Skip = slices.Clone(line.Control.Skip)
	if wrapped, ok := line.wrapped(); ok {
		script = wrapped
	}

	var header reading
	if script != (job.Script{}) && !script.Wrapped && loadErr == nil {
		header = g.readDirectives(script, &parsed)
		header.faults = append(scriptFaults(script), header.faults...)
	}
	defaults := g.readDefaults(call)
	parsed.searchStart = line.searchStart(call.Dir, defaults)
	all := merge(defaults, header, g.readVariables(call.Env), line.reading)
	all.checkScript(line, script, loadErr)
	if g.Command == job.Srun {
		all.checkSrun(call.Env)
	}
	if _, set := variable(call.Env, "SLURM_HOSTFILE"); set && !all.uses("nodelist") {
		all.giveUp("it takes a list of nodes from SLURM_HOSTFILE")
	}

	base := job.Request{Command: g.Command, Slurm: g.Slurm, Foreign: all.foreign, Script: script,
		Faults: all.faults, Unknown: all.unknown}
	request := base.With(all.options...)
	request.Dir = workingDir(call.Dir, request.Options["chdir"].Value)
	if _, named := line.Script(); named && g.Command == job.Sbatch && len(line.operands) > 1 {
		request.Arguments = line.operands[1:]
	}
	// With part of the request out of sight, only some faults are sure.
	request.Faults = slices.DeleteFunc(request.Faults, func(fault job.Fault) bool {
		return (all.guessed && fault.Kind != job.BadScript) || (all.unknown != "" && fault.Kind == job.Rivals)
	})
	if g.Slurm == 0 && len(request.Faults) > 0 && g.someReleaseAccepts(call, script, loadErr) {
		request.Faults, request.Unknown = nil, "only some releases of Slurm accept it"
	}
	parsed.Request, parsed.NeedsPlugins = request, all.needsPlugins
	return parsed
}

func (g Grammar) someReleaseAccepts(call Call, script job.Script, loadErr error) bool {
	for _, g.Slurm = range release.Known() {
		if r := g.parse(call, script, loadErr).Request; r.Understood() && len(r.Foreign) == 0 {
			return true
		}
	}
	return false
}

// merge joins the sources, which are given weakest first.
func merge(sources ...reading) (all reading) {
	for _, source := range sources {
		all.options = append(all.options, source.options...)
		all.foreign = append(all.foreign, source.foreign...)
		all.faults = append(all.faults, source.faults...)
		all.giveUp(source.unknown)
		all.guessed = all.guessed || source.guessed
		all.needsPlugins = all.needsPlugins || source.needsPlugins
	}
	return all
}

func (r *reading) uses(name string) bool {
	return slices.ContainsFunc(r.options, func(option job.Option) bool { return option.Name == name && !option.Off })
}

// checkScript accounts for whatever keeps sbatch, or gsub, from the script's own directives.
func (r *reading) checkScript(line CommandLine, script job.Script, loadErr error) {
	origin := job.Origin{Source: job.FromArguments}
	var unread *unreadError
	switch {
	case line.Informational():
		r.unknown, r.guessed = noJob, true
	case r.uses("external"):
		r.giveUp("it is an external job, which runs no script")
	case line.lost: // there is a fault or a reason already
	case line.command != job.Sbatch: // it has no script
	case script.Wrapped && line.hasScript:
		r.refuse(job.BadScript, word{line.script, origin}, "--wrap takes the place of a script, but "+
			job.Printable(line.script)+" follows; put the whole command in quotes")
	case errors.As(loadErr, &unread):
		r.giveUp(unread.Why)
	case loadErr != nil:
		r.refuse(job.BadScript, word{line.script, origin}, loadErr.Error()+line.scriptAdvice())
	case !script.Wrapped && !r.uses("ignore-pbs"):
		if prefix := otherScheduler(script.Text); prefix != "" {
			r.giveUp("sbatch obeys its " + prefix + " lines")
		}
	}
}

// scriptAdvice explains a missing script that was likely meant as the value of the last option.
func (c CommandLine) scriptAdvice() string {
	if len(c.options) == 0 || c.insertAt+1 >= len(c.Args) {
		return ""
	}
	last := c.options[len(c.options)-1]
	if spec, _ := (Grammar{}).named(last.Name); spec.Arity != Optional || last.HasValue {
		return ""
	}
	return "; to give --" + last.Name + " a value, write " + job.Printable("--"+last.Name+"="+c.script)
}

func workingDir(dir, chdir string) string {
	switch {
	case chdir == "":
		return dir
	case filepath.IsAbs(chdir):
		return chdir
	}
	return inDir(dir, chdir)
}
