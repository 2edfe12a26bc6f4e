package why

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/past"
	"gsub/cmd/internal/ui"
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

// PrintQueue shows the report to a person.
func PrintQueue(s ui.Screen, r *QueueReport) {
	if len(r.Waiting) == 0 {
		s.Line("no job of yours waits, and %d run; for one that runs or has ended, try 'gsub why JOBID'", r.Running)
	}
	for i, report := range r.Waiting {
		if i > 0 {
			s.Line("")
		}
		PrintJob(s, report)
	}
}

// PrintJob shows the report to a person.
func PrintJob(s ui.Screen, r *JobReport) {
	name := ui.Shorten(r.Name, 30)
	if r.OtherNames {
		name += " and others"
	}
	title := s.Paint(ui.Bold, fmt.Sprintf("job %s (%s)", ui.Shorten(r.JobID, 40), name))
	switch {
	case r.Reason != "":
		printWaiting(s, title, r)
	case r.Running != nil:
		printRunning(s, title, r)
	case r.Ending == nil:
		s.Line("%s has not ended; Slurm's state is %s", title, r.State)
	case len(r.Tasks) > 0:
		s.Line("%s is an array; %s", title, r.Summary)
	default:
		s.Line("%s has ended; Slurm's state is %s", title, r.State)
		printEnding(s, "  ", r.Ending)
	}
	if len(r.Tasks) > 1 || r.Reason == "" {
		printTasks(s, r.Tasks)
	}
	printRestarts(s, "", r.Restarts)
	if r.Unknown != "" {
		s.Prose("", r.Unknown)
	}
	if r.Ending != nil {
		printNext(s, "", r.Next)
	}
}

func printEnding(s ui.Screen, indent string, e *past.Ending) {
	for _, text := range append([]string{e.Summary}, e.Notes...) {
		s.Prose(indent, text)
	}
	if e.Log != "" {
		s.Line("%slog: %s", indent, strings.TrimSuffix(e.Log+" ("+e.LogNote+")", " ()"))
	}
	for _, line := range e.LogLines {
		s.Line("%s%s %s", indent, s.Paint(ui.Faint, "|"), line)
	}
}

func printTasks(s ui.Screen, all []past.Tasks) {
	for _, t := range all {
		what := strings.ToLower(t.State)
		if t.Ending != nil {
			what = string(t.Cause)
		}
		s.Line("%s: %s", s.Paint(ui.Bold, fmt.Sprintf("%d %s", t.Count, what)), ui.Shorten(t.Array, 56))
		if t.Ending != nil && t.Cause != past.Completed {
			example := *t.Ending
			example.Summary = t.Example + ": " + example.Summary
			printEnding(s, "  ", &example)
		}
	}
}

func printRestarts(s ui.Screen, indent string, r *past.Restarts) {
	switch {
	case r == nil:
	case r.Lost == nil:
		s.Prose(indent, phrase.Count(r.Count, "restart")+"; without accounting, the work that was lost is not known")
	default:
		s.Prose(indent, fmt.Sprintf("%s (%s) lost %s of work, less what checkpoints saved",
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

func printNext(s ui.Screen, indent string, options []string) {
	if len(options) > 0 {
		s.Line("%s%s %s", indent, s.Paint(ui.Green, "next time:"), strings.Join(options, " "))
	}
}

func printRunning(s ui.Screen, title ui.Painted, r *JobReport) {
	left := "with no time limit"
	if r.Running.SecondsLeft != nil {
		left = "with " + phrase.Duration(time.Duration(*r.Running.SecondsLeft)*time.Second) + " left"
	}
	if r.State != string(history.Running) {
		left = "and its state is " + r.State
	}
	s.Line("%s has started on %s, %s", title, ui.Shorten(r.Nodes, 30), left)
	printUse(s, r.Running.Asked, r.Running.Used, "so far", r.Running.Notes)
	if r.Running.Log != "" {
		s.Line("  log: %s", r.Running.Log)
	}
}

func printWaiting(s ui.Screen, title ui.Painted, r *JobReport) {
	if s.Line("%s waits; Slurm's reason is %s", title, ui.Shorten(r.Reason, 34)); r.Count > 1 {
		s.Line("  this answer is for %d jobs or tasks that wait alike", r.Count)
	}
	if r.Dependency == nil {
		s.Prose("  ", r.Meaning)
	} else if r.Obstacle != r.Dependency.Summary {
		s.Prose("  ", r.Dependency.Summary)
	}
	switch {
	case r.CanStart == pending.CannotStart:
		s.Line("%s", s.Paint(ui.Red, "it can never start as it is"))
		s.Prose("  ", r.Obstacle)
	case r.CanStart == pending.UnknownStart:
		s.Line("gsub cannot tell whether it can ever start")
	case r.FitsNow && !slices.Contains([]string{"None", "Resources", "Priority"}, r.Reason):
		s.Line("%s once that is over; there is room for it now", s.Paint(ui.Green, "it can start"))
	case r.FitsNow:
		s.Line("%s, and there is room for it now", s.Paint(ui.Green, "it can start"))
	default:
		s.Line("%s, once there is room for it", s.Paint(ui.Green, "it can start"))
	}
	if start, err := time.Parse(time.RFC3339, r.Estimate); err == nil {
		s.Line("  Slurm's estimate is %s, in %s, if jobs use their whole limits", start.Format("Jan 2 15:04"), phrase.Duration(time.Until(start)))
	}
	if r.Dependency != nil && r.Dependency.Failed != nil {
		nested := s
		nested.Writer = indented{s.Writer}
		PrintJob(nested, r.Dependency.Failed)
	}
	if r.Stranded.GPUs > 0 {
		s.Line("%s on %s", s.Paint(ui.Yellow, "it waits beside "+phrase.Count(r.Stranded.GPUs, "stranded GPU")), ui.Shorten(r.Stranded.Nodes, 40))
		free.PrintHolders(s, r.Stranded.Holders, "they are idle, but these jobs hold their CPUs or memory:")
	}
	if r.Withheld != nil {
		s.Line("%s on %s", s.Paint(ui.Yellow, "gsub's routing keeps it off "+phrase.Count(r.Withheld.CPUs, "idle CPU")), ui.Shorten(r.Withheld.Nodes, 36))
		s.Prose("  ", "those nodes have GPUs, which no one can use once other jobs have taken their cores. "+
			"If the job cannot wait, this undoes the routing, as --gsub-skip=route would have:")
		s.Line("  %s", r.Withheld.Unroute)
	}
	if len(r.Remedies) > 0 {
		s.Line("%s", s.Paint(ui.Bold, "what would help"))
	}
	for _, remedy := range r.Remedies[:min(len(r.Remedies), maxRemedies)] {
		s.Line("  %s", remedy.Command)
		s.Prose("      ", remedy.Effect)
	}
	if more := len(r.Remedies) - maxRemedies; more > 0 {
		s.Line("  and %d more, which --json lists", more)
	}
}
