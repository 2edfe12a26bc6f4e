package advise

import (
	"cmp"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// IsLeftover reports whether a partition lends the spare cores of GPU nodes to CPU jobs.
func IsLeftover(s *cluster.Snapshot, rules *site.Rules, p *cluster.Partition) bool {
	if stated := rules.Partitions[p.Name].Leftover; stated != nil {
		return *stated
	}
	return s.Capped(p)
}

func (p *planner) isLeftover(to *cluster.Partition) bool { return IsLeftover(p.Cluster, p.Rules, to) }

// isGPUOnly reports whether a partition is meant for GPU jobs alone.
func (p *planner) isGPUOnly(to *cluster.Partition) bool {
	return p.Cluster.HasGPUNodes(to) && !p.Cluster.HasCPUNodes(to) && !p.isLeftover(to)
}

// isOrdinary reports whether gsub may choose a partition unasked: it must treat a job no worse than the default does.
func (p *planner) isOrdinary(to *cluster.Partition) bool {
	from := cmp.Or(p.Cluster.Default(), &cluster.Partition{})
	riskier := p.Cluster.Preemptible(to) && (!p.Cluster.Preemptible(from) || to.Tier < from.Tier)
	return !to.Hidden && !p.Rules.Partitions[to.Name].Manual && !IsSpecial(to.Name) && !riskier && to.Unit != cluster.ByNode &&
		(!to.Oversubscribes || from.Oversubscribes) && (!to.ExclusiveUser || from.ExclusiveUser)
}

// IsSpecial reports whether a partition is for debugging, teaching, big memory or the like.
// It goes by the name, as Slurm does not record what a partition is for.
func IsSpecial(name string) bool {
	name = strings.ToLower(name)
	parts := []string{"debug", "devel", "test", "interactive", "bigmem", "largemem", "highmem", "himem", "hugemem",
		"teach", "course", "class", "maint", "admin"}
	words := []string{"dev", "dbg", "int", "fat", "vis", "viz", "edu"}
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(strings.FieldsFunc(name, func(c rune) bool { return c < 'a' || c > 'z' }),
			func(word string) bool { return slices.Contains(words, word) })
}

// isPrivate reports whether a partition is for fewer people than the default is.
func (p *planner) isPrivate(to *cluster.Partition) bool {
	from := cmp.Or(p.Cluster.Default(), &cluster.Partition{})
	return to.RootOnly || len(to.AllowGroups) > 0 && !slices.Equal(to.AllowGroups, from.AllowGroups) ||
		len(to.AllowAccounts) > 0 && !slices.Equal(to.AllowAccounts, from.AllowAccounts)
}

// isCondo reports whether a private partition is its owners' way into nodes that all may use.
func (p *planner) isCondo(to *cluster.Partition) bool {
	for i := range p.Cluster.Partitions {
		if other := &p.Cluster.Partitions[i]; !p.isPrivate(other) && cluster.Overlap(other, to) {
			return true
		}
	}
	return false
}

// isShort reports whether a partition's time limit marks it as one for trials.
func isShort(p *cluster.Partition) bool { return maxTime(p) <= 4*job.Hour }

func maxTime(p *cluster.Partition) job.Minutes { return cmp.Or(p.MaxTime, job.Unlimited) }
