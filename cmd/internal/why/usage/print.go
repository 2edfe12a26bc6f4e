package usage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/past"
	"gsub/internal/phrase"
)

// maxGroups is how many of a span of time are printed for people.
const maxGroups = 25

// Print shows the report to a person.
func Print(s ui.Screen, r *Report) {
	since, err := time.Parse(time.RFC3339, r.Since)
	isSpan := err == nil
	switch {
	case len(r.Groups) > 0 && isSpan:
		printSummary(s, r, " since "+since.Format("Jan 2 15:04"))
	case len(r.Groups) > 0:
		printSummary(s, r, "")
	case isSpan:
		s.Line("no job of yours has run since %s", since.Format(time.DateTime))
	default:
		s.Line("nothing has run yet; 'gsub why' says why")
	}
	shown := r.Groups
	if older := len(shown) - maxGroups; older > 0 && isSpan {
		shown = shown[older:]
		s.Line("%s left out below; --json has them all", phrase.Count(older, "earlier group"))
	}
	for _, g := range shown {
		s.Line("")
		printGroup(s, g)
	}
	if r.Unknown != "" {
		s.Prose("", r.Unknown)
	}
}

func printSummary(s ui.Screen, r *Report, since string) {
	sum := r.Summary
	s.Prose("", fmt.Sprintf("%s%s: %s", phrase.Count(sum.Jobs, "job"), since, sum.Causes))
	held := fmt.Sprintf("held %.1f CPU-hours", sum.CPUHours)
	if sum.GPUHours > 0 {
		held += fmt.Sprintf(" and %.1f GPU-hours", sum.GPUHours)
	}
	if sum.BusyPercent != nil {
		held += fmt.Sprintf(", with the CPUs %d%% busy", *sum.BusyPercent)
	}
	s.Prose("", held)
	var advised []string
	for _, g := range r.Groups {
		if len(g.Next) > 0 {
			advised = append(advised, ui.Shorten(g.Name, 30))
		}
	}
	if len(advised) > 0 && len(r.Groups) > 1 {
		s.Prose("", "a better request is shown for "+phrase.SomeOf(advised, "and"))
	}
}

func printGroup(s ui.Screen, g *Group) {
	heading, noun := "used", "job"
	if len(g.JobIDs) > 1 {
		heading, noun = "most used", "jobs"
	}
	ids := ui.Shorten(strings.Join(g.JobIDs, ","), 32)
	s.Hanging(s.Paint(ui.Bold, ui.Shorten(g.Name, 30))+" ", 2, fmt.Sprintf("%s: %s %s", g.Causes, noun, ids), "")
	PrintUse(s, g.Asked, g.Used, heading)
	for _, note := range g.Notes {
		s.Prose("  ", note)
	}
	if g.Restarts != nil {
		s.Prose("  ", g.Restarts.String())
	}
	if len(g.Next) > 0 {
		s.Line("  %s %s", s.Paint(ui.Green, "next time:"), cmp.Or(g.Command, "add "+strings.Join(g.Next, " ")))
	}
}

// PrintUse sets what was used, under a heading, beside what was asked for.
func PrintUse(s ui.Screen, asked past.Asked, used past.Used, heading string) {
	const notMeasured = "not measured"
	nodes, cpus, memory, gpus := notMeasured, notMeasured, notMeasured, notMeasured
	if used.CPUs != nil {
		nodes = strconv.Itoa(*used.Nodes)
		cpus = fmt.Sprintf("%.1f busy on average", *used.CPUs)
	}
	if used.Memory != nil {
		memory = used.Memory.Human() + " at its peak"
	}
	if used.GPUPercent != nil {
		gpus = fmt.Sprintf("peaks of %d%% (of %d%%) and %s of memory",
			*used.GPUPercent, 100*asked.GPUs, used.GPUMemory.Human())
	} else if used.GPUMemory != nil {
		gpus = used.GPUMemory.Human() + " of memory at its peak"
	}
	limit, size := "no limit of its own", "-"
	if asked.Minutes > 0 {
		limit = asked.Minutes.Human()
	}
	if asked.Memory > 0 && asked.Nodes > 1 {
		size = asked.Memory.Human() + " a node"
	} else if asked.Memory > 0 {
		size = asked.Memory.Human()
	}

	rows := [][]ui.Cell{ui.Cells("time", limit, phrase.Duration(time.Duration(used.Seconds)*time.Second))}
	if asked.Nodes > 1 {
		rows = append(rows, ui.Cells("nodes", strconv.Itoa(asked.Nodes), nodes))
	}
	rows = append(rows, ui.Cells("CPUs", strconv.Itoa(asked.CPUs), cpus), ui.Cells("memory", size, memory))
	if asked.GPUs > 0 {
		rows = append(rows, ui.Cells("GPUs", strconv.Itoa(asked.GPUs), gpus))
	}
	s.Table("  ", []ui.Column{{}, {Title: "asked"}, {Title: heading}}, rows)
}
