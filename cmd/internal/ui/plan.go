package ui

import (
	"fmt"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

// LongestOption is where an option's value is cut, for people. JSON has it whole.
const LongestOption = 60

// Changes prints each added option, with the reasons in a column.
func (s Screen) Changes(prefix string, changes []advise.Change) {
	width := 0
	for _, change := range changes {
		width = max(width, min(len(change.Option.String()), 28))
	}
	for _, change := range changes {
		head := s.Paint(Plain, prefix) + Pad(s.Paint(Green, Shorten(change.Option.String(), LongestOption)), width) + " "
		s.Hanging(head, len(prefix)+width+2, change.Reason, "")
	}
}

// Level names a finding's level, in its colour.
func (s Screen) Level(level site.Level) Painted {
	switch level {
	case site.Deny:
		return s.Paint(Red, "denied")
	case site.Error:
		return s.Paint(Red, "error")
	case site.Warn:
		return s.Paint(Yellow, "warning")
	default:
		return s.Paint(Cyan, level.String())
	}
}

// Finding prints a finding as a compiler would, quoting its line if the script is given.
func (s Screen) Finding(prefix string, f check.Finding, source job.Script) {
	const longestMessage, longestLine = 600, 200
	var place Painted
	if f.Origin.Source != 0 && f.Origin.Source != job.FromArguments {
		place = s.Paint(Bold, f.Origin.String()) + ": "
	}
	s.Hanging(s.Paint(Plain, prefix)+place+s.Level(f.Level)+":", 6, Shorten(f.Message, longestMessage),
		s.Paint(Faint, "["+f.ID+"]"))
	quoted := f.Origin.Text
	if f.Origin.Source == job.FromScript {
		quoted = script.Line(source.Text, f.Origin.Line)
	}
	if quoted != "" {
		s.Line("  %s %s", s.Paint(Faint, fmt.Sprintf("%5d |", f.Origin.Line)), Shorten(quoted, longestLine))
	}
	if f.Fix != "" {
		s.Hanging("      "+s.Paint(Bold, "fix:"), 11, Shorten(f.Fix, longestMessage), "")
	}
	if f.Link != "" {
		s.Line("      %s %s", s.Paint(Bold, "see:"), f.Link)
	}
}
