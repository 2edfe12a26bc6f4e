package fit

import (
	"slices"

	"gsub/internal/cluster"
)

// HasBudget reports whether the job draws on a limited number of CPU, memory or billing minutes.
func (f Fit) HasBudget() bool {
	return slices.ContainsFunc(quotasOf(f), func(q jobQuota) bool {
		return q.Measure == cluster.Budget && slices.Contains([]string{"cpu", "mem", "billing"}, q.TRES)
	})
}
