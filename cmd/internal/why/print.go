package why

import (
	"fmt"
	"strings"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/usage"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

// Print shows the reports to a person.
func Print(s ui.Screen, r *Reports) { printEach(s, r.Jobs) }

// PrintQueue shows the report to a person.
func PrintQueue(s ui.Screen, r *QueueReport) {
	if len(r.Waiting) == 0 {
		s.Prose("", "no job of yours waits; 'gsub jobs' lists the running and the ended ones")
	}
	printEach(s, r.Waiting)
}

func printEach(s ui.Screen, reports []*JobReport) {
	for i, report := range reports {
		if i > 0 {
			s.Line("")
		}
		PrintJob(s, report)
	}
}

// PrintJob shows the report to a person.
func PrintJob(s ui.Screen, r *JobReport) {
	printState(s, r)
	if r.Ending != nil {
		printNext(s, r)
	}
}

func printState(s ui.Screen, r *JobReport) {
	name := ui.Shorten(r.Name, 30)
	if r.OtherNames {
		name += " and others"
	}
	title := s.Paint(ui.Bold, fmt.Sprintf("job %s (%s)", ui.Shorten(r.JobID, 40), name))
	isArray := len(r.Tasks) > 0
	switch {
	case r.Reason != "":
		printWaiting(s, title, r)
		if r.Ending != nil {
			s.Prose("", r.Summary)
		}
	case r.Running != nil:
		printRunning(s, title, r)
	case r.Ending == nil:
		s.Hanging(title, 2, "has not ended; Slurm's state is "+r.State, "")
	case isArray:
		s.Hanging(title, 2, "is an array; "+r.Summary, "")
	default:
		s.Hanging(title, 2, "has ended; Slurm's state is "+r.State, "")
		printEnding(s, *r.Ending)
	}
	if len(r.Tasks) > 1 || r.Reason == "" {
		printTasks(s, r.Tasks)
	}
	if r.Restarts != nil {
		s.Prose("", r.Restarts.String())
	}
	if r.Unknown != "" {
		s.Prose("", r.Unknown)
	}
}

func printEnding(s ui.Screen, e past.Ending) {
	s.Prose("  ", e.Summary)
	for _, note := range e.Notes {
		s.Prose("  ", note)
	}
	printLog(s, e.Log, e.LogNote, e.LogLines)
	if e.Diagnosis == nil || e.Cause == past.OutOfMemory { // the summary has said it, and the retry cures it
		return
	}
	cure, commands, _ := strings.Cut(e.Diagnosis.Cure, "\n")
	s.Labelled("  cause: ", e.Diagnosis.Cause)
	s.Labelled("  cure: ", cure)
	for command := range strings.Lines(commands) {
		s.Line("          %s", strings.TrimSuffix(command, "\n"))
	}
}

func printLog(s ui.Screen, path, note string, lines []string) {
	if path != "" {
		s.Line("  log: %s%s", path, phrase.InBrackets(note))
	}
	for _, line := range lines {
		s.Line("  %s %s", s.Paint(ui.Faint, "|"), line)
	}
}

func printTasks(s ui.Screen, groups []*past.Group) {
	for _, g := range groups {
		what := strings.ToLower(g.State)
		if g.Ending != nil {
			what = string(g.Cause)
		}
		s.Line("%s: %s", s.Paint(ui.Bold, fmt.Sprintf("%d %s", g.Count, what)), ui.Shorten(g.Array, 56))
		if !g.Failed() {
			continue
		}
		example := *g.Ending
		example.Summary = g.Example + ": " + example.Summary
		printEnding(s, example)
		if len(g.Next) > 0 {
			s.Line("  these need %s", strings.Join(g.Next, " "))
		}
	}
}

// printNext gives a whole command where there is one, and otherwise the options to change.
func printNext(s ui.Screen, r *JobReport) {
	options := strings.Join(r.Next, " ")
	switch {
	case r.Command == "" && options != "":
		s.Line("%s add %s", s.Paint(ui.Green, "next time:"), options)
	case r.Command == "":
	case len(r.Tasks) > 0:
		s.Line("%s %s", s.Paint(ui.Green, "to run again what did not succeed:"), r.Command)
	case r.Cause == past.NodeFailure:
		s.Line("%s %s %s", s.Paint(ui.Green, "to run it again:"), r.Command, options)
	case options != "":
		s.Line("%s %s", s.Paint(ui.Green, "to run it again with "+options+":"), r.Command)
	case r.Cause == past.Cancelled || r.Cause == past.Preempted:
		s.Line("%s %s", s.Paint(ui.Green, "to run it again:"), r.Command)
	default:
		s.Line("%s %s", s.Paint(ui.Green, "once that is mended:"), r.Command)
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
	s.Hanging(title, 2, "has started on "+ui.Shorten(r.Nodes, 30)+", "+left, "")
	usage.PrintUse(s, r.Running.Asked, r.Running.Used, "so far")
	for _, note := range r.Running.Notes {
		s.Prose("  ", note)
	}
	printLog(s, r.Running.Log, r.Running.LogNote, r.Running.LogLines)
}
