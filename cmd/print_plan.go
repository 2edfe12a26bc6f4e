package cmd

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"gsub/advise"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

// longestOption is where an option's value is cut, for people. JSON has it whole.
const longestOption = 60

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// changes prints each added option, with the reasons in a column.
func (s screen) changes(prefix string, changes []advise.Change) {
	width := 0
	for _, change := range changes {
		width = max(width, min(len(change.Option.String()), 28))
	}
	for _, change := range changes {
		head := s.paint(plain, prefix) + pad(s.paint(green, shorten(change.Option.String(), longestOption)), width) + " "
		s.hanging(head, len(prefix)+width+2, change.Reason, "")
	}
}

func (s screen) level(level site.Level) painted {
	switch level {
	case site.Deny:
		return s.paint(red, "denied")
	case site.Error:
		return s.paint(red, "error")
	case site.Warn:
		return s.paint(yellow, "warning")
	default:
		return s.paint(cyan, level.String())
	}
}

// finding prints a finding as a compiler would, quoting its line if the script is given.
func (s screen) finding(prefix string, f advise.Finding, source job.Script) {
	const longestMessage, longestLine = 600, 200
	var place painted
	if f.Origin.Source != 0 && f.Origin.Source != job.FromArguments {
		place = s.paint(bold, f.Origin.String()) + ": "
	}
	s.hanging(s.paint(plain, prefix)+place+s.level(f.Level)+":", 6, shorten(f.Message, longestMessage), s.paint(faint, "["+f.ID+"]"))
	if f.Origin.Source == job.FromScript && f.Origin.Line > 0 && source.Text != "" {
		s.line("  %s %s", s.paint(faint, fmt.Sprintf("%5d |", f.Origin.Line)), shorten(script.Line(source.Text, f.Origin.Line), longestLine))
	}
	if f.Fix != "" {
		s.line("      %s %s", s.paint(bold, "fix:"), shorten(f.Fix, longestMessage))
	}
	if f.Link != "" {
		s.line("      %s %s", s.paint(bold, "see:"), f.Link)
	}
}
