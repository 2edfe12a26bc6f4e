package why

import (
	"io"
	"slices"
	"time"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/ui"
	"gsub/internal/phrase"
)

// maxRemedies is how many are printed for people, where many jobs are folded together.
const maxRemedies = 5

// indented shifts what a screen prints, which comes a line at a time.
type indented struct{ io.Writer }

func (w indented) Write(line []byte) (int, error) {
	return w.Writer.Write(append([]byte("  "), line...))
}

func printWaiting(s ui.Screen, title ui.Painted, r *JobReport) {
	s.Hanging(title, 2, "waits; Slurm's reason is "+ui.Shorten(r.Reason, 34), "")
	if r.Count > 1 {
		s.Line("  this answer is for %d jobs or tasks that wait alike", r.Count)
	}
	if r.Dependency == nil {
		s.Prose("  ", r.Meaning)
	} else if r.Obstacle != r.Dependency.Summary {
		s.Prose("  ", r.Dependency.Summary)
	}
	printProspect(s, r)
	if r.Dependency != nil && r.Dependency.Failed != nil {
		nested := s
		nested.Writer, nested.Columns = indented{s.Writer}, max(0, s.Columns-2)
		printState(nested, r.Dependency.Failed)
	}
	if r.Stranded.GPUs > 0 {
		beside := "it waits beside " + phrase.Count(r.Stranded.GPUs, "stranded GPU")
		s.Line("%s on %s", s.Paint(ui.Yellow, beside), ui.Shorten(r.Stranded.Nodes, 40))
		free.PrintHolders(s, r.Stranded.Holders, "they are idle, but these jobs hold their CPUs or memory:")
	}
	if r.Withheld != nil {
		keptOff := "gsub's routing keeps it off " + phrase.Count(r.Withheld.CPUs, "idle CPU")
		s.Line("%s on %s", s.Paint(ui.Yellow, keptOff), ui.Shorten(r.Withheld.Nodes, 36))
		s.Prose("  ", "those nodes have GPUs, which no one can use once other jobs have taken their cores. "+
			"If the job cannot wait, this undoes the routing, as --gsub-skip=route would have:")
		s.Line("  %s", r.Withheld.Unroute)
	}
	for _, sooner := range r.Sooner {
		if sooner.Command == "" {
			s.Prose("", sooner.Text)
		}
	}
	printRemedies(s, r.Remedies)
}

func printProspect(s ui.Screen, r *JobReport) {
	canStart := s.Paint(ui.Green, "it can start")
	waitsItsTurn := slices.Contains([]string{"None", "Resources", "Priority"}, r.Reason)
	switch {
	case r.CanStart == pending.CannotStart:
		s.Line("%s", s.Paint(ui.Red, "it can never start as it is"))
		s.Prose("  ", r.Obstacle)
	case r.CanStart == pending.UnknownStart:
		s.Line("gsub cannot tell whether it can ever start")
	case r.FitsNow && !waitsItsTurn:
		s.Line("%s once that is over; there is room for it now", canStart)
	case r.FitsNow:
		s.Line("%s, and there is room for it now", canStart)
	default:
		s.Line("%s, once there is room for it", canStart)
	}
	if start, err := time.Parse(time.RFC3339, r.Estimate); err == nil {
		s.Line("  Slurm's estimate is %s, in %s, if jobs use their whole limits",
			start.Format("Jan 2 15:04"), phrase.Duration(time.Until(start)))
	}
}

func printRemedies(s ui.Screen, remedies []remedyReport) {
	if len(remedies) == 0 {
		return
	}
	s.Line("%s", s.Paint(ui.Bold, "what would help"))
	for _, remedy := range remedies[:min(len(remedies), maxRemedies)] {
		s.Line("  %s", remedy.Command)
		s.Prose("      ", remedy.Effect)
	}
	if more := len(remedies) - maxRemedies; more > 0 {
		s.Line("  and %d more, which --json lists", more)
	}
}
