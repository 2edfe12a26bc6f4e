package jobs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/past"
	"gsub/internal/history"
)

// Print shows the report to a person.
func Print(s ui.Screen, r *Report) {
	columns := []ui.Column{
		{Title: "JOB"}, {Title: "NAME", Widest: 20}, {Title: "STATE"}, {Title: "ELAPSED", Right: true},
		{Title: "TIME", Right: true}, {Title: "CPU", Right: true}, {Title: "MEM", Right: true}, {Title: "CAUSE"},
	}
	retries := map[string][]string{}
	for _, row := range r.Jobs {
		retries[row.RetryOf] = append(retries[row.RetryOf], row.JobID)
	}
	var rows [][]ui.Cell
	for _, row := range r.Jobs {
		rows = append(rows, row.cells(retries[row.JobID]))
	}
	if len(rows) == 0 {
		since, _ := time.Parse(time.RFC3339, r.Since) // List wrote it
		s.Line("you have had no job since %s", since.Format(time.DateTime))
	} else {
		s.Table("", columns, rows)
	}
	for _, row := range slices.Backward(r.Jobs) {
		isKnown := row.Cause == past.Cancelled || row.Cause == past.Refused
		if row.failed && !isKnown && len(retries[row.JobID]) == 0 {
			s.Line("to see what went wrong: gsub why %s", row.JobID)
			break
		}
	}
	if r.Unknown != "" {
		s.Prose("", r.Unknown)
	}
}

func (row *Row) cells(retries []string) []ui.Cell {
	elapsed, timeUsed, cpus, memory := "-", "-", "-", "-"
	used, asked := row.Used, row.Asked
	if hasStarted := asked.Nodes > 0; hasStarted {
		elapsed = fmt.Sprintf("%d:%02d:%02d", used.Seconds/3600, used.Seconds/60%60, used.Seconds%60)
		timeUsed = percent(float64(used.Seconds), 60*float64(asked.Minutes))
	}
	if used.CPUs != nil {
		cpus = percent(*used.CPUs, float64(asked.CPUs))
	}
	if used.Memory != nil {
		memory = percent(float64(*used.Memory), float64(asked.Memory))
	}
	cells := ui.Cells(row.JobID, row.Name, row.State, elapsed, timeUsed, cpus, memory, row.causeText(retries))
	if row.failed {
		cells[len(cells)-1].Tone = ui.Red
	}
	return cells
}

func percent(part, whole float64) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*part/whole)
}

func (row *Row) causeText(retries []string) string {
	var parts []string
	switch {
	case row.Tasks != nil:
		parts = append(parts, row.Tasks.String())
	case row.Diagnosis != "" && row.Cause != past.OutOfMemory && row.Cause != past.Timeout && row.Cause != past.Cancelled:
		parts = append(parts, string(row.Cause)+": "+row.Diagnosis)
	case row.failed:
		parts = append(parts, string(row.Cause))
	}
	if row.State == string(history.Pending) && row.Reason != "" && row.Reason != "None" {
		parts = append(parts, ui.Shorten(row.Reason, 34))
	}
	if row.RetryOf != "" {
		parts = append(parts, "a retry of "+row.RetryOf)
	}
	if len(retries) > 0 {
		parts = append(parts, "retried")
	}
	return strings.Join(parts, "; ")
}
