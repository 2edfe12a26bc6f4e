package report

import (
	"gsub/cmd/internal/admin"
	"gsub/internal/layout"
)

// cure picks the audit's points against a cause.
func cure(l layout.Layout, largest CauseHours) *Cure {
	if largest.GPUHours == 0 {
		return nil
	}
	c := &Cure{Cause: largest.Cause, Points: []CurePoint{}}
	for _, point := range admin.Audit(l, 0).Points {
		if !cures(point.ID, largest.Cause) {
			continue
		}
		own := CurePoint{ID: point.ID, Problem: point.Problem, Cost: point.Cost}
		last := ""
		for _, line := range point.Lines {
			place := "# " + string(line.File)
			if line.Amends {
				place += ": add to the existing line"
			}
			if place != last {
				own.Lines, last = append(own.Lines, place), place
			}
			own.Lines = append(own.Lines, line.String())
		}
		c.Points = append(c.Points, own)
	}
	// Where cores are lent under a cap, the audit offers no restricted cores, and only a rule is left.
	if len(c.Points) == 0 && largest.Cause == GPUJobs {
		c.Points = append(c.Points, CurePoint{
			ID:      "cores-for-each-gpu",
			Problem: "a GPU job may take the cores that the node's other GPUs need",
			Cost:    "a job that asks for more than its GPUs' part of a node is warned or refused",
			Lines:   []string{"# draft the rules, and remove the # before those named cores-for-each-...", "gsub site init"},
		})
	}
	return c
}

// cures reports whether a point of the audit works against a cause. Most are about where CPU jobs may run.
func cures(point string, cause Cause) bool {
	switch point {
	case "backfill", "gpu-partition", "default-cpus":
		return false
	case "default-memory", "leftover-memory":
		return cause == Memory
	case "restricted-cores":
		return cause != Memory
	default:
		return cause == CPUJobs
	}
}
