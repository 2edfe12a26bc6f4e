package admin

import (
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

// survey picks sets of nodes and partitions from a layout. Nodes are sorted indexes of classes, as in a partition.
type survey struct{ layout.Layout }

func (l survey) allClasses() []int {
	all := make([]int, len(l.Classes))
	for i := range all {
		all[i] = i
	}
	return all
}

func (l survey) gpuClasses(classes []int) []int {
	return slices.DeleteFunc(slices.Clone(classes), func(i int) bool { return l.Classes[i].GPUs() == 0 })
}

func (l survey) cpuClasses(classes []int) []int {
	return slices.DeleteFunc(slices.Clone(classes), func(i int) bool { return l.Classes[i].GPUs() > 0 })
}

func (l survey) hostList(classes []int) string {
	lists := make([]string, len(classes))
	for i, class := range classes {
		lists[i] = l.Classes[class].Nodes
	}
	all, _ := job.ParseHosts(strings.Join(lists, ",")) // each was checked as the snapshot was read
	return all.String()
}

// heldBy marks the classes that any of the partitions holds.
func (l survey) heldBy(partitions ...*cluster.Partition) []bool {
	held := make([]bool, len(l.Classes))
	for _, p := range partitions {
		for _, class := range p.Classes {
			held[class] = true
		}
	}
	return held
}

func (l survey) gpus(classes []int) int {
	total := 0
	for _, i := range classes {
		total += l.Classes[i].GPUs() * l.Classes[i].Count
	}
	return total
}

// mixedDefault returns the default partition if it holds both kinds of node.
func (l survey) mixedDefault() *cluster.Partition {
	if p := l.Default(); p != nil && l.Role(p) == layout.Mixed {
		return p
	}
	return nil
}

func (l survey) leftovers() []*cluster.Partition { return l.Select(l.IsLeftover) }

// gpuPartitions lists the public partitions of GPU nodes alone.
func (l survey) gpuPartitions() []*cluster.Partition {
	return l.Select(func(p *cluster.Partition) bool { return l.IsPublic(p) && l.Role(p) == layout.GPU })
}

// sharedGPUPartitions lists those of gpuPartitions in which jobs share a node.
func (l survey) sharedGPUPartitions() []*cluster.Partition {
	return slices.DeleteFunc(l.gpuPartitions(), func(p *cluster.Partition) bool { return p.Unit == cluster.ByNode })
}

// homes lists the public partitions of a role that may stand in for the default.
func (l survey) homes(role layout.Role) []*cluster.Partition {
	mixed := l.mixedDefault()
	return l.Select(func(p *cluster.Partition) bool {
		onlyItGivesWholeNodes := p.Unit == cluster.ByNode && mixed != nil && mixed.Unit != cluster.ByNode
		return l.IsPublic(p) && l.Role(p) == role && !onlyItGivesWholeNodes
	})
}

// homeOf returns the preferred one of them that holds the given nodes, or nil.
func (l survey) homeOf(role layout.Role, classes []int) *cluster.Partition {
	found := slices.DeleteFunc(l.homes(role), func(p *cluster.Partition) bool {
		return slices.ContainsFunc(classes, func(class int) bool {
			_, held := slices.BinarySearch(p.Classes, class)
			return !held
		})
	})
	if len(found) == 0 {
		return nil
	}
	return slices.MinFunc(found, func(p, q *cluster.Partition) int {
		return l.Rank(p, role == layout.GPU) - l.Rank(q, role == layout.GPU)
	})
}

func holds[T comparable](all, some []T) bool {
	set := make(map[T]bool, len(all))
	for _, item := range all {
		set[item] = true
	}
	return !slices.ContainsFunc(some, func(item T) bool { return !set[item] })
}

// names lists partitions in a sentence.
func names(partitions []*cluster.Partition) string {
	quoted := make([]string, len(partitions))
	for i, p := range partitions {
		quoted[i] = strconv.Quote(p.Name)
	}
	return phrase.SomeOf(quoted, "and")
}
