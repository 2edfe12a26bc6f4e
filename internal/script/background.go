package script

import "slices"

// Abandoned returns the first work that the script starts with &, if it then ends at once. Otherwise it is zero.
func (b *Body) Abandoned() Run {
	first := slices.IndexFunc(b.Commands, func(c Command) bool { return c.Background && c.doesWork() })
	if first < 0 {
		return Run{}
	}
	for i, c := range b.Commands {
		// A trap, or a file that was not read, may wait as the script exits.
		mayWaitAtExit := c.isUnreadSource() || Among(c.name(), "wait trap")
		runsMeanwhile := !c.Background && (i > first || c.InLoop)
		if mayWaitAtExit || (runsMeanwhile && !c.endsAtOnce()) {
			return Run{}
		}
	}
	c := b.Commands[first]
	return Run{Place: c.Place, Name: c.title(), Sure: c.Sure}
}

// endsAtOnce reports whether a command is sure to take no time, apart from the commands that are listed after it.
func (c Command) endsAtOnce() bool {
	return len(c.Program) == 0 || c.IsFunction || c.Followed ||
		Among(c.name(), "echo printf date hostname pwd cd mkdir seq basename export local disown exit")
}
