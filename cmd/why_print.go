package cmd

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/advise"
	"gsub/cmd/internal/past"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

// maxRemedies is how many are printed for people, where many jobs are folded together.
const maxRemedies = 5

// indented shifts what a screen prints, which comes a line at a time.
type indented struct{ io.Writer }

func (w indented) Write(line []byte) (int, error) {
	return w.Writer.Write(append([]byte("  "), line...))
}

func (s screen) whyAll(r *whyAllReport) {
	if len(r.Waiting) == 0 {
		s.line("no job of yours waits, and %d run; for one that runs or has ended, try 'gsub why JOBID'", r.Running)
	}
	for i, report := range r.Waiting {
		if i > 0 {
			s.line("")
		}
		s.why(report)
	}
}

func (s screen) why(r *whyReport) {
	name := shorten(r.Name, 30)
	if r.OtherNames {
		name += " and others"
	}
	title := s.paint(bold, fmt.Sprintf("job %s (%s)", shorten(r.JobID, 40), name))
	switch {
	case r.Reason != "":
		s.waiting(title, r)
	case r.Running != nil:
		s.running(title, r)
	case r.Ending == nil:
		s.line("%s has not ended; Slurm's state is %s", title, r.State)
	case len(r.Tasks) > 0:
		s.line("%s is an array; %s", title, r.Summary)
	default:
		s.line("%s has ended; Slurm's state is %s", title, r.State)
		s.ending("  ", r.Ending)
	}
	if len(r.Tasks) > 1 || r.Reason == "" {
		s.tasks(r.Tasks)
	}
	s.restarts("", r.Restarts)
	if r.Unknown != "" {
		s.prose("", r.Unknown)
	}
	if r.Ending != nil {
		s.next("", r.Next)
	}
}

func (s screen) ending(indent string, e *past.Ending) {
	for _, text := range append([]string{e.Summary}, e.Notes...) {
		s.prose(indent, text)
	}
	if e.Log != "" {
		s.line("%slog: %s", indent, strings.TrimSuffix(e.Log+" ("+e.LogNote+")", " ()"))
	}
	for _, line := range e.LogLines {
		s.line("%s%s %s", indent, s.paint(faint, "|"), line)
	}
}

func (s screen) tasks(all []past.Tasks) {
	for _, t := range all {
		what := strings.ToLower(t.State)
		if t.Ending != nil {
			what = string(t.Cause)
		}
		s.line("%s: %s", s.paint(bold, fmt.Sprintf("%d %s", t.Count, what)), shorten(t.Array, 56))
		if t.Ending != nil && t.Cause != past.Completed {
			example := *t.Ending
			example.Summary = t.Example + ": " + example.Summary
			s.ending("  ", &example)
		}
	}
}

func (s screen) restarts(indent string, r *past.Restarts) {
	switch {
	case r == nil:
	case r.Lost == nil:
		s.prose(indent, phrase.Count(r.Count, "restart")+"; without accounting, the work that was lost is not known")
	default:
		s.prose(indent, fmt.Sprintf("%s (%s) lost %s of work, less what checkpoints saved",
			phrase.Count(r.Count, "restart"), causesText(r.Causes), phrase.Duration(time.Duration(*r.Lost)*time.Second)))
	}
}

func causesText(causes map[past.Cause]int) string {
	var parts []string
	for _, cause := range slices.SortedFunc(maps.Keys(causes), func(a, b past.Cause) int { return cmp.Or(causes[b]-causes[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprint(causes[cause], " ", cause))
	}
	return strings.Join(parts, ", ")
}

func (s screen) next(indent string, options []string) {
	if len(options) > 0 {
		s.line("%s%s %s", indent, s.paint(green, "next time:"), strings.Join(options, " "))
	}
}

func (s screen) running(title painted, r *whyReport) {
	left := "with no time limit"
	if r.Running.SecondsLeft != nil {
		left = "with " + phrase.Duration(time.Duration(*r.Running.SecondsLeft)*time.Second) + " left"
	}
	if r.State != string(history.Running) {
		left = "and its state is " + r.State
	}
	s.line("%s has started on %s, %s", title, shorten(r.Nodes, 30), left)
	s.use(r.Running.Asked, r.Running.Used, "so far", r.Running.Notes)
	if r.Running.Log != "" {
		s.line("  log: %s", r.Running.Log)
	}
}

func (s screen) waiting(title painted, r *whyReport) {
	if s.line("%s waits; Slurm's reason is %s", title, shorten(r.Reason, 34)); r.Count > 1 {
		s.line("  this answer is for %d jobs or tasks that wait alike", r.Count)
	}
	if r.Dependency == nil {
		s.prose("  ", r.Meaning)
	} else if r.Obstacle != r.Dependency.Summary {
		s.prose("  ", r.Dependency.Summary)
	}
	switch {
	case r.CanStart == advise.CannotStart:
		s.line("%s", s.paint(red, "it can never start as it is"))
		s.prose("  ", r.Obstacle)
	case r.CanStart == advise.UnknownStart:
		s.line("gsub cannot tell whether it can ever start")
	case r.FitsNow && !slices.Contains([]string{"None", "Resources", "Priority"}, r.Reason):
		s.line("%s once that is over; there is room for it now", s.paint(green, "it can start"))
	case r.FitsNow:
		s.line("%s, and there is room for it now", s.paint(green, "it can start"))
	default:
		s.line("%s, once there is room for it", s.paint(green, "it can start"))
	}
	if start, err := time.Parse(time.RFC3339, r.Estimate); err == nil {
		s.line("  Slurm's estimate is %s, in %s, if jobs use their whole limits", start.Format("Jan 2 15:04"), phrase.Duration(time.Until(start)))
	}
	if r.Dependency != nil && r.Dependency.Failed != nil {
		nested := s
		nested.Writer = indented{s.Writer}
		nested.why(r.Dependency.Failed)
	}
	if r.Stranded.GPUs > 0 {
		s.line("%s on %s", s.paint(yellow, "it waits beside "+phrase.Count(r.Stranded.GPUs, "stranded GPU")), shorten(r.Stranded.Nodes, 40))
		s.holders(r.Stranded.Holders, "they are idle, but these jobs hold their CPUs or memory:")
	}
	if r.Withheld != nil {
		s.line("%s on %s", s.paint(yellow, "gsub's routing keeps it off "+phrase.Count(r.Withheld.CPUs, "idle CPU")), shorten(r.Withheld.Nodes, 36))
		s.prose("  ", "those nodes have GPUs, which no one can use once other jobs have taken their cores. "+
			"If the job cannot wait, this undoes the routing, as --gsub-skip=route would have:")
		s.line("  %s", r.Withheld.Unroute)
	}
	if len(r.Remedies) > 0 {
		s.line("%s", s.paint(bold, "what would help"))
	}
	for _, remedy := range r.Remedies[:min(len(r.Remedies), maxRemedies)] {
		s.line("  %s", remedy.Command)
		s.prose("      ", remedy.Effect)
	}
	if more := len(r.Remedies) - maxRemedies; more > 0 {
		s.line("  and %d more, which --json lists", more)
	}
}
