package past

import (
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/wrap"
)

// Line is a command line of sbatch, in parts.
type Line struct {
	Options  []job.Option // with --wrap and those of plugins
	Operands []string     // the script and its arguments
}

// ParseLine reads arguments that still have their quoting. Of an option that is repeated, the last use counts.
func ParseLine(grammar wrap.Grammar, args []string) (Line, []job.Fault) {
	parsed := grammar.Parse(wrap.Call{Args: args}, job.Script{})
	var line Line
	line.Options = append(parsed.Request.InOrder(), parsed.Request.Foreign...)
	if _, named := parsed.Line.Script(); named {
		line.Operands = parsed.Line.Operands()
	}
	return line, parsed.Request.Faults
}

// Option returns the option of that name, and whether the line has it.
func (l Line) Option(name string) (job.Option, bool) {
	at := slices.IndexFunc(l.Options, func(o job.Option) bool { return o.Name == name })
	if at < 0 {
		return job.Option{}, false
	}
	return l.Options[at], true
}

// Value returns the value of an option, or "".
func (l Line) Value(name string) string {
	option, _ := l.Option(name)
	return option.Value
}

// Has reports whether the line has any of the named options.
func (l Line) Has(names ...string) bool {
	return slices.ContainsFunc(l.Options, func(o job.Option) bool { return slices.Contains(names, o.Name) })
}

// Rivals lists an option with those that say the same thing in another way, and so cannot stand beside it.
func Rivals(name string) []string {
	for _, rivals := range [][]string{
		{"mem", "mem-per-cpu", "mem-per-gpu"},
		{"cpus-per-task", "cpus-per-gpu"},
		{"gres", "gpus", "gpus-per-node", "gpus-per-task"},
		{"requeue", "no-requeue"},
		{"exclusive", "oversubscribe"},
	} {
		if slices.Contains(rivals, name) {
			return rivals
		}
	}
	return []string{name}
}

// With returns a line in which the options take the place of their rivals.
func (l Line) With(options ...job.Option) Line {
	for _, option := range options {
		rivals := Rivals(option.Name)
		// A --gres may also name other things than GPUs.
		if gres := l.Value("gres"); option.Name != "gres" && !strings.HasPrefix(gres, job.GPU) {
			rivals = slices.DeleteFunc(rivals, func(name string) bool { return name == "gres" })
		} else if option.Name == "gres" && !strings.Contains(option.Value, job.GPU) {
			rivals = []string{"gres"}
		}
		l = l.Without(rivals...)
	}
	l.Options = slices.Concat(l.Options, options)
	return l
}

// Without returns a line that lacks the named options.
func (l Line) Without(names ...string) Line {
	named := func(o job.Option) bool { return slices.Contains(names, o.Name) }
	l.Options = slices.DeleteFunc(slices.Clone(l.Options), named)
	return l
}

// Args writes the line for sbatch. --wrap is the last option, so that accounting shows where its text ends.
func (l Line) Args() []string {
	args := Words(l.Without("wrap").Options)
	if wrapped, found := l.Option("wrap"); found {
		args = append(args, wrapped.String())
	}
	if len(l.Operands) > 0 && strings.HasPrefix(l.Operands[0], "-") {
		args = append(args, "--")
	}
	return append(args, l.Operands...)
}

// String writes the line for a shell.
func (l Line) String() string {
	var words []string
	for _, arg := range l.Args() {
		name, value, hasValue := strings.Cut(arg, "=")
		if hasValue && strings.HasPrefix(name, "--") && name == phrase.ShellWord(name) {
			words = append(words, name+"="+phrase.ShellWord(value))
		} else {
			words = append(words, phrase.ShellWord(arg))
		}
	}
	return strings.Join(words, " ")
}
