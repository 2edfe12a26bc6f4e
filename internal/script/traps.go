package script

import (
	"slices"
	"strings"
)

// Traps says where a job catches one signal.
type Traps struct {
	Own    Place // in the job's own shell; zero where there is none
	Inner  Place // in a script that it runs outside any step
	InStep bool
	// Unknown is set where a file that was not read may set a trap, or exec hands the signal to a program.
	Unknown bool
	// Blocker is the work that the job's shell waits for in the foreground after Own, or zero.
	// A shell runs a trap only between commands.
	Blocker Run
}

// SignalName returns the name of a signal without its SIG, however it is written.
func SignalName(text string) string {
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	const numbered = " 1:HUP 2:INT 3:QUIT 10:USR1 12:USR2 14:ALRM 15:TERM 18:CONT 23:URG 24:XCPU"
	if _, rest, isNumber := strings.Cut(numbered, " "+name+":"); isNumber {
		name, _, _ = strings.Cut(rest, " ")
	}
	return name
}

// TrapsOf finds the traps for a signal, which is named as by SignalName.
func (b *Body) TrapsOf(signal string) Traps {
	traps := Traps{Unknown: b.Cut}
	for i, c := range b.Commands {
		isExec := slices.ContainsFunc(c.OwnRunners(), func(r Runner) bool { return r.Name == "exec" })
		traps.Unknown = traps.Unknown || (c.Depth == 0 && (isExec || c.isUnreadSource()))
		if c.name() != "trap" || len(c.Args()) < 2 {
			continue
		}
		action, signals := c.Args()[0].Text, c.Args()[1:]
		switch {
		case anyText(signals, func(text string) bool { return !isKnown(text) }):
			traps.Unknown = true
		case !anyText(signals, func(text string) bool { return SignalName(text) == signal }):
		case action == "" || action == "-": // it is ignored on purpose
			traps.Unknown = true
		case c.inStep():
			traps.InStep = true
		case c.Depth > 0:
			traps.Inner = c.Place
		case traps.Own.Line == 0:
			traps.Own, traps.Blocker = c.Place, foregroundWork(b.Commands[i+1:])
		}
	}
	return traps
}

// foregroundWork returns the last work among the commands, unless any runs in the background or in rounds.
func foregroundWork(commands []Command) (last Run) {
	for i := 0; i < len(commands); i++ {
		c := commands[i]
		startsStep := slices.ContainsFunc(c.OwnRunners(), Runner.StartsTasks)
		switch {
		case c.name() == "wait" || c.Background || (c.doesWork() && c.InLoop):
			return Run{}
		case c.doesWork() || startsStep:
			if c.Sure {
				last = Run{Place: c.Place, Name: c.title(), Sure: true}
			}
			i += c.inner
		}
	}
	return last
}

func (c Command) activatesEnvironment() bool {
	isHook := c.name() == "eval" && c.setsUpEnvironment()
	return isHook || isActivation(TextAt(c.Args(), 0))
}

// isUnreadSource reports whether a command runs code in the job's own shell that may do anything.
func (c Command) isUnreadSource() bool {
	return Among(c.name(), "source . eval") && !c.Followed && !c.activatesEnvironment()
}
