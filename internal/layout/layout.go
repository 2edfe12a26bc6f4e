// Package layout tells what each partition is for, what belongs to each GPU, and when a GPU is stranded.
// Every verb asks it, so that they all agree. It is pure.
package layout

import (
	"cmp"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// Layout is a cluster as the site's rules see it.
type Layout struct {
	*cluster.Snapshot
	Rules *site.Rules

	known *index
}

// New makes a layout whose answers take constant time. After a change to the partitions, make another.
func New(s *cluster.Snapshot, rules *site.Rules) Layout { return Layout{s, rules, &index{}} }

// Select lists the partitions that pass a test.
func (l Layout) Select(wanted func(*cluster.Partition) bool) (found []*cluster.Partition) {
	for i := range l.Partitions {
		if wanted(&l.Partitions[i]) {
			found = append(found, &l.Partitions[i])
		}
	}
	return found
}

// Lenders lists the leftover partitions that gsub may choose unasked. Slurm tries a list in order,
// so the one that puts the fewest GPUs at risk for each CPU that it lends comes first.
func (l Layout) Lenders() []*cluster.Partition {
	lenders := l.Select(func(p *cluster.Partition) bool {
		return l.IsLeftover(p) && l.IsOrdinary(p) && !l.IsPrivate(p)
	})
	if len(lenders) < 2 {
		return lenders
	}
	risk := make(map[*cluster.Partition]float64, len(lenders))
	for _, p := range lenders {
		risk[p] = l.gpusForEachLentCPU(p)
	}
	slices.SortStableFunc(lenders, func(p, q *cluster.Partition) int { return cmp.Compare(risk[p], risk[q]) })
	return lenders
}

func (l Layout) gpusForEachLentCPU(p *cluster.Partition) float64 {
	gpus, cpus := 0, 0
	for _, class := range l.ClassesOf(p) {
		if !class.HasGPUs() {
			continue
		}
		unrestricted := class.CPUs - class.RestrictedCoresPerGPU*class.CPUsPerCore*class.GPUs()
		gpus += class.GPUs() * class.Count
		cpus += min(unrestricted, cmp.Or(p.MaxCPUsPerNode, class.CPUs)) * class.Count
	}
	return float64(gpus) / float64(max(1, cpus))
}

// Preemptible reports whether another job may end or suspend one that runs in the partition.
func (l Layout) Preemptible(p *cluster.Partition) bool {
	if !p.Preempts || l.Settings.Preemption != "partition_prio" {
		return p.Preempts && l.Settings.Preemption != ""
	}
	classes := l.index().classes
	return slices.ContainsFunc(p.Classes, func(i int) bool { return classes[i].topTier > p.Tier })
}

// isSetApart reports whether a partition is only for those who name it.
func (l Layout) isSetApart(p *cluster.Partition) bool {
	return p.Hidden || l.Rules.Partitions[p.Name].Manual || IsSpecial(p.Name)
}

// isGeneral reports whether a partition is for everyday jobs, and treats them no worse than the default does.
func (l Layout) isGeneral(p *cluster.Partition) bool {
	home := l.index().home
	preemptsMore := l.Preemptible(p) && (!l.Preemptible(home) || p.Tier < home.Tier)
	sharesCores := p.Oversubscribes && !home.Oversubscribes
	shutsOthersOut := p.ExclusiveUser && !home.ExclusiveUser
	return !l.isSetApart(p) && !preemptsMore && !sharesCores && !shutsOthersOut
}

// IsOrdinary reports whether gsub may choose a partition unasked.
func (l Layout) IsOrdinary(p *cluster.Partition) bool {
	return p.Unit != cluster.ByNode && l.isGeneral(p)
}

// IsPublic reports whether a partition serves all who may use the default, on terms no worse.
func (l Layout) IsPublic(p *cluster.Partition) bool {
	if p.State != cluster.PartitionUp {
		return false
	}
	admitsFewer := l.IsPrivate(p) || p.NeedsReservation || narrower(p.AllowQOS, l.index().home.AllowQOS)
	return p.Default || (l.isGeneral(p) && !admitsFewer)
}

// IsPrivate reports whether a partition is for fewer people than the default is.
func (l Layout) IsPrivate(p *cluster.Partition) bool {
	home := l.index().home
	return p.RootOnly || narrower(p.AllowGroups, home.AllowGroups) || narrower(p.AllowAccounts, home.AllowAccounts)
}

// narrower reports whether a list of who is allowed lacks someone on the usual one. An empty list allows all.
func narrower(own, usual []string) bool {
	isMissing := func(name string) bool { return !slices.Contains(own, name) }
	return len(own) > 0 && (len(usual) == 0 || slices.ContainsFunc(usual, isMissing))
}

// IsCondo reports whether a partition is its owners' way into nodes that all may use.
func (l Layout) IsCondo(p *cluster.Partition) bool {
	classes := l.index().classes
	return l.IsPrivate(p) && slices.ContainsFunc(p.Classes, func(i int) bool { return classes[i].public })
}

// IsSpecial reports whether a partition is for debugging, teaching, big memory or the like.
// It goes by the name, as Slurm does not record what a partition is for.
func IsSpecial(name string) bool {
	name = strings.ToLower(name)
	parts := []string{"debug", "devel", "test", "interactive", "bigmem", "largemem", "highmem", "himem", "hugemem",
		"teach", "course", "class", "maint", "admin"}
	words := []string{"dev", "dbg", "int", "fat", "vis", "viz", "edu"}
	ownWords := strings.FieldsFunc(name, func(c rune) bool { return c < 'a' || c > 'z' })
	return containsAny(name, parts...) ||
		slices.ContainsFunc(ownWords, func(word string) bool { return slices.Contains(words, word) })
}

func containsAny(name string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// Rank is the one order in which partitions are preferred for a job: the lowest first.
func (l Layout) Rank(p *cluster.Partition, wantsGPU bool) (rank int) {
	role := l.Role(p)
	isForTrials := p.MaxTime > 0 && p.MaxTime <= 4*job.Hour
	// Each drawback outweighs all those after it.
	drawbacks := []bool{
		role == GPU && !wantsGPU,
		p.Unit == cluster.ByNode,
		!l.IsOrdinary(p),
		l.Preemptible(p),
		l.IsPrivate(p),
		isForTrials,
		role == Mixed,
	}
	for _, applies := range drawbacks {
		rank *= 2
		if applies {
			rank++
		}
	}
	return rank
}
