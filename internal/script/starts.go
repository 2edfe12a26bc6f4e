package script

import (
	"errors"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// What a command starts, for those who look for it on disk.

// Script returns the file that Python, or a launcher of Python, is told to run. It may be the zero Word.
func (c Command) Script() Word { return c.call.script }

// InContainer reports whether the program runs among other files than the host's.
func (c Command) InContainer() bool {
	asksForContainer := func(option string) bool { return hasAnyPrefix(option, "--container", "--environment", "--uenv") }
	return c.inContainer() || slices.ContainsFunc(c.Runners, func(r Runner) bool {
		return anyText(r.Options, asksForContainer)
	})
}

// StartsTasks reports whether the runner is srun, mpirun or their like.
func (r Runner) StartsTasks() bool { return r.row.startsTasks }

// ImageWord returns the word that stands where a container's image belongs.
func (r Runner) ImageWord() (Word, bool) {
	if !r.row.isContainer {
		return Word{}, false
	}
	if before := r.beforeImage(); len(before) < len(r.Options) {
		return r.Options[len(before)], true
	}
	return Word{}, false
}

// FirstSyntaxError says where a text stops being valid bash. For a construct that is never closed, that is its start.
func FirstSyntaxError(text string) (line int, why string, found bool) {
	if len(text) > maxScript {
		return 0, "", false
	}
	var at syntax.ParseError
	if _, _, err := parseShell(text); !errors.As(err, &at) {
		return 0, "", false
	}
	return int(at.Pos.Line()), at.Text, true
}
