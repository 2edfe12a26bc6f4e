// Package job holds a batch request as sbatch understands it: its options with
// their origins, and the units, GRES and host lists that their values use.
package job

import "strconv"

// Source is the kind of place that a value came from, in sbatch's order of precedence.
type Source int

// The sources, weakest first.
const (
	FromDefaults    Source = iota + 1 // ~/.slurm/defaults
	FromScript                        // a directive
	FromEnvironment                   // an SBATCH_* variable
	FromArguments                     // the command line
	FromGsub                          // added by gsub, after the user's arguments
	FromCalledFile                    // a script that the job sources or runs, which gives findings and no options
)

// Origin is where a value came from. The zero Origin means the request as a whole.
type Origin struct {
	Source Source
	Name   string // the file or the variable
	Line   int    // from 1, for a file
	Text   string // that line, for FromCalledFile
}

func (o Origin) String() string {
	switch {
	case o.Source == FromArguments:
		return "command line"
	case o.Source == FromGsub:
		return "gsub"
	case o.Source == 0:
		return "request"
	case o.Line > 0:
		return o.Name + ":" + strconv.Itoa(o.Line)
	default:
		return o.Name
	}
}
