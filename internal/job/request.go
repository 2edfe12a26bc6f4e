package job

import (
	"cmp"
	"maps"
	"slices"
)

// Option is one use of an sbatch option.
type Option struct {
	Name     string // the full long name, aliases resolved: "cpus-per-task"
	Value    string // as typed, after unquoting
	HasValue bool
	Origin   Origin
	// Off marks a variable that turns a flag off, such as SBATCH_OVERCOMMIT=0.
	// It displaces earlier uses and is never in force itself.
	Off bool
}

// String gives the option as one command-line word.
func (o Option) String() string {
	if !o.HasValue {
		return "--" + o.Name
	}
	return "--" + o.Name + "=" + o.Value
}

// Script is the batch script, or the text of --wrap.
type Script struct {
	Name    string // for messages: as typed, "stdin" or "--wrap"
	Path    string // the regular file that sbatch will read; empty for a pipe or --wrap
	Text    string
	Wrapped bool
}

// FaultKind says why sbatch will refuse a request without asking the controller.
type FaultKind int

// The kinds of fault.
const (
	UnknownOption   FaultKind = iota + 1 // no option of sbatch or of a known plugin
	AmbiguousOption                      // a prefix of several
	MissingValue
	BadValue
	StrayWord // a word in a directive that is no option
	BadQuote
	Rivals    // two options that exclude each other
	BadScript // missing, empty, no #!, a NUL, CRLF
)

// Fault is a reason for which sbatch is sure to refuse the request.
type Fault struct {
	Kind       FaultKind
	Origin     Origin
	Word       string   // the offending word or option, as typed
	Message    string   // one line, lower case, no full stop, without the origin
	Candidates []string // for AmbiguousOption, the long names that it could mean
	Rivals     []Option // for Rivals, the options that clash

	derived bool // found by With, which will look again
}

// Request is one call of sbatch, with every source of options merged.
type Request struct {
	Command  Command
	Slurm    Version
	Options  map[string]Option // what is in force, by long name
	Replaced []Option          // uses that lost to a later or stronger one
	// Foreign holds long options that are not sbatch's own, with the name as typed.
	// They may be a plugin's, and they do not hide the rest of the request.
	Foreign []Option
	Script  Script
	// Arguments are the words after the script, which sbatch passes on to it.
	Arguments []string
	Dir       string // where the job will run: the working directory, or --chdir, made absolute

	Resources // the typed meaning of Options

	Faults []Fault
	// Unknown says why gsub cannot tell what is asked, as a clause: "it is a heterogeneous job".
	// Such a request goes to sbatch unchanged.
	Unknown string

	uses           []Option // every use, in the order in which sbatch applies them
	derivedUnknown bool     // Unknown was set by With, which will look again
}

// Has reports whether any of the named options is in force.
func (r *Request) Has(names ...string) bool {
	_, ok := r.First(names...)
	return ok
}

// First returns the first of the named options that is in force.
func (r *Request) First(names ...string) (Option, bool) {
	for _, name := range names {
		if option, ok := r.Options[name]; ok {
			return option, true
		}
	}
	return Option{}, false
}

// Understood reports whether Resources can be relied on.
func (r *Request) Understood() bool { return r.Unknown == "" && len(r.Faults) == 0 }

// InOrder lists the options in force by their origin, weakest first.
func (r *Request) InOrder() []Option {
	return slices.SortedFunc(maps.Values(r.Options), func(a, b Option) int {
		return cmp.Or(cmp.Compare(a.Origin.Source, b.Origin.Source), cmp.Compare(a.Origin.Line, b.Origin.Line),
			cmp.Compare(a.Name, b.Name))
	})
}
