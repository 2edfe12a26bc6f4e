package wrap

import (
	"slices"

	"gsub/internal/job"
)

// CommandLine is a command's arguments, parted from gsub's own.
type CommandLine struct {
	Args    []string // what the command gets, byte for byte
	Control Control

	reading
	command   job.Command
	insertAt  int // in Args, where added options go
	script    string
	operands  []string // the script or the program to run, and its arguments
	dangling  bool     // the last option may lack its value
	hasScript bool
	lost      bool // which word is the script is not sure
}

// separator parts a heterogeneous job. sbatch drops each one before it looks for the script.
const separator = ":"

const heterogeneous = "it is a heterogeneous job"

// Split reads a command line, without the program's name. It does no I/O.
func (g Grammar) Split(args []string) CommandLine {
	s := scanner{Grammar: g, words: make([]word, 0, len(args))}
	places := make([]int, 0, len(args)+1) // of each word in args
	for i, arg := range args {
		if arg != separator {
			s.words = append(s.words, word{arg, job.Origin{Source: job.FromArguments}})
			places = append(places, i)
		}
	}
	places = append(places, len(args))

	line := CommandLine{command: g.Command}
	own := make([]bool, len(args))
	insertAt := 0
	for s.more() && isOption(s.words[s.next].text) && s.words[s.next].text != "--" {
		start := s.next
		if line.Control.readOption(&s) {
			for _, place := range places[start:s.next] {
				own[place] = true
			}
			continue
		}
		s.option()
		last := places[s.next-1]
		if !s.dangling {
			insertAt = last + 1
		}
		s.guessed = s.guessed || last-places[start] > 1 // a separator where a value belongs
	}
	if s.more() && s.words[s.next].text == "--" {
		s.next++
	}
	line.operands = args[places[s.next]:]
	// srun sees a separator even among the program's arguments.
	partsOperands := g.Command == job.Srun && slices.Contains(line.operands, separator)
	if slices.Contains(args[:places[s.next]], separator) || partsOperands {
		s.giveUp(heterogeneous)
	}
	line.hasScript = s.more()
	if line.hasScript {
		line.script = s.take().text
	}
	line.reading, line.lost, line.dangling = s.reading, s.lost || s.guessed, s.dangling

	line.Args = make([]string, 0, len(args))
	for i, arg := range args {
		if !own[i] {
			line.Args = append(line.Args, arg)
		}
		if i < insertAt {
			line.insertAt = len(line.Args)
		}
	}
	return line
}

// Has reports whether the command line uses the option with this full long name.
func (c CommandLine) Has(name string) bool {
	_, ok := lastUse(c.options, name)
	return ok
}

func lastUse(options []job.Option, name string) (job.Option, bool) {
	for _, option := range slices.Backward(options) {
		if option.Name == name {
			return option, true
		}
	}
	return job.Option{}, false
}

// Informational reports whether the command will only print its help, version, options or kinds of MPI.
func (c CommandLine) Informational() bool {
	mpi, _ := lastUse(c.options, "mpi")
	return slices.ContainsFunc([]string{"help", "usage", "version", "autocomplete"}, c.Has) || mpi.Value == "list"
}

// Script returns the word that names the script, if there is one and it can be told.
func (c CommandLine) Script() (string, bool) { return c.script, c.hasScript && !c.lost }

// Operands returns the script, or the program to run, with its arguments.
func (c CommandLine) Operands() []string { return c.operands }

// With returns Args with the additions after the user's options, so that they win.
// They go before a last option that lacks its value, lest it take one of them.
func (c CommandLine) With(added []job.Option) []string {
	words := make([]string, len(added))
	for i, option := range added {
		words[i] = option.String()
	}
	return slices.Concat(c.Args[:c.insertAt], words, c.Args[c.insertAt:])
}

// OptionComesNext reports whether sbatch would read the word after these as an option.
func OptionComesNext(args []string) bool { return Grammar{}.OptionComesNext(args) }

// OptionComesNext reports whether the command would read the word after these as an option.
func (g Grammar) OptionComesNext(args []string) bool {
	return g.Split(append(slices.Clone(args), "--usage")).Has("usage")
}
