package report

import (
	"fmt"
	"strings"
	"time"

	"gsub/internal/history"
)

// hardwareChanges describes each change in the cluster's totals. The replay knows only today's nodes,
// so any change since the start of the period makes its figures estimates.
func hardwareChanges(records []history.Hardware) []HardwareChange {
	changes := []HardwareChange{}
	for i := 1; i < len(records); i++ {
		before, after := records[i-1], records[i]
		var what []string
		if before.Nodes != after.Nodes && before.Nodes > 0 {
			what = append(what, fmt.Sprintf("nodes from %d to %d", before.Nodes, after.Nodes))
		}
		if before.GPUs != after.GPUs {
			what = append(what, fmt.Sprintf("GPUs from %d to %d", before.GPUs, after.GPUs))
		}
		if before.CPUs != after.CPUs {
			what = append(what, fmt.Sprintf("CPUs from %d to %d", before.CPUs, after.CPUs))
		}
		if before.Memory != after.Memory {
			what = append(what, fmt.Sprintf("memory from %s to %s", before.Memory.Human(), after.Memory.Human()))
		}
		if len(what) > 0 {
			changes = append(changes, HardwareChange{after.Since.Local(), strings.Join(what, ", ")})
		}
	}
	return changes
}

// hardwareNote says why the figures are estimates, and from when on they would be exact.
func (r *Report) hardwareNote() string {
	if len(r.HardwareChanges) == 0 {
		return ""
	}
	last := r.HardwareChanges[len(r.HardwareChanges)-1]
	return fmt.Sprintf("The hardware last changed on %s (%s), and the replay knows only today's nodes. "+
		"For exact figures, report on the time since then: gsub site report --since %s",
		last.At.Format(time.DateOnly), last.What, last.At.Add(time.Second).Format("2006-01-02T15:04:05"))
}
