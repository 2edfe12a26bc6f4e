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
