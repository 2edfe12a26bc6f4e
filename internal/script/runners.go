package script

import (
	"slices"
	"strings"
)

// unwrap looks past a command's runners to its program.
func (s *shellState) unwrap(c *Command) {
	for len(c.Program) > 0 && !s.isSpent() {
		row := programNamed(c.name())
		if row.role != wrapper {
			return
		}
		options, command, wraps := row.split(c.Args())
		hasOwnCommand := row.startsTasks || row.isContainer // in an image, or in the file of --multi-prog
		runsSomething := len(command) > 0 || (hasOwnCommand && len(options) > 0)
		if !wraps || !runsSomething || !runsInThisJob(c.name(), options) {
			return
		}
		runner := Runner{Name: c.name(), Options: options, Place: c.Place, row: row, command: command}
		if chosen, ok := firstNamed(s.inheritedBy(*c), deviceVariables); ok && runner.Name == "srun" {
			runner.devices = chosen.Value.Text
		}
		s.words += len(c.Runners)
		c.Runners = append(slices.Clip(c.Runners), runner)
		c.ownRunners++
		c.Assigns = append(c.Assigns, runner.assignments()...)
		c.Program = command
		if len(command) == 0 {
			c.Program = []Word{{Text: unknown, Line: c.Line}}
		}
	}
}

// split separates a runner's own words from the command, which may be empty.
// It reports false for a subcommand that runs nothing, such as conda activate.
func (p *program) split(args []Word) (own, command []Word, wraps bool) {
	needsVerb, operands := p.verbs != "", p.operands
	for i := 0; i < len(args); i++ {
		arg := args[i].Text
		switch {
		case strings.HasPrefix(arg, "-"):
			i += p.valuesOf(arg, TextAt(args, i+1))
		case needsVerb && !Among(arg, p.verbs):
			return nil, nil, false
		case needsVerb:
			needsVerb = false
		case arg == unknownOptions, p.takesVariables && isAssignment(arg):
		case operands > 0:
			operands--
		default:
			return args[:i], args[i:], true
		}
	}
	return args, nil, !needsVerb
}

// valuesOf says how many further words belong to a runner's option.
//
// An option that is not listed is taken to have a value. If that is wrong a program is
// missed, whereas the opposite guess would take the environment in "conda run -n vllm" for one.
func (p *program) valuesOf(option, next string) int {
	isShort := len(option) > 2 && option[1] != '-' && (!p.longDash || isDigit(option[2]))
	switch {
	case option == "--" || strings.Contains(option, "=") || Among(option, p.flags):
		return 0
	case Among(option, p.pairs) && !isAssignment(next): // -genv A 5, but -genv A=5
		return 2
	case isShort && !p.isBundleBeforeValue(option): // with its value, as in -n4
		return 0
	case strings.HasPrefix(next, "--"):
		return 0
	}
	return 1
}

// isBundleBeforeValue reports whether only the last of several short options wants a value, as in -eB /data.
func (p *program) isBundleBeforeValue(option string) bool {
	for at := 1; at < len(option); at++ {
		if !Among("-"+option[at:at+1], p.flags) {
			return at == len(option)-1 && isLetter(option[at])
		}
	}
	return false
}

func isAssignment(text string) bool {
	name := leadingName(text)
	return name != "" && strings.HasPrefix(text[len(name):], "=")
}

func runsInThisJob(name string, options []Word) bool {
	id := find(options, "--jobid")
	inOtherJob := name == "srun" && id.Given && !isHidden(id.value)
	onlyLooksUp := name == "command" && find(options, "-v -V").Given
	onlyInforms := anyText(options, func(option string) bool { return Among(option, "--help --version") })
	return !inOtherJob && !onlyLooksUp && !onlyInforms
}

// assignments lists what a runner sets for its command. What it may set in other ways is unknown.
func (r Runner) assignments() []Assignment {
	var list []Assignment
	add := func(name string, value Word) {
		list = append(list, Assignment{Name: name, Value: value, Exported: true, Place: r.Place})
	}
	for _, option := range r.Options {
		if r.row.takesVariables && isAssignment(option.Text) {
			name, value, _ := strings.Cut(option.Text, "=")
			option.Text = value
			add(name, option)
		} else if maySetWatchedVariable(option.Text) {
			for name := range strings.FieldsSeq("OMP_NUM_THREADS CUDA_VISIBLE_DEVICES " + peerVariables) {
				add(name, Word{Text: unknown})
			}
		}
	}
	return list
}

func maySetWatchedVariable(option string) bool {
	return ContainsAny(option, "_NUM_THREADS", "_VISIBLE_DEVICES", "WORLD_SIZE", "MASTER_ADDR", "--cleanenv")
}

// OwnRunners returns the runners that stand in the command itself.
func (c Command) OwnRunners() []Runner { return c.Runners[len(c.Runners)-c.ownRunners:] }

// inStep reports whether srun, mpirun or their like starts the command, or the shell that runs it.
func (c Command) inStep() bool {
	return slices.ContainsFunc(c.Runners, Runner.StartsTasks)
}

// LeavesDir reports whether a runner starts the program in another folder.
func (c Command) LeavesDir() bool {
	return slices.ContainsFunc(c.OwnRunners(), func(r Runner) bool { return find(r.Options, r.row.chdir).Given })
}
