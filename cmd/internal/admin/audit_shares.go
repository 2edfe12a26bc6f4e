package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// defaultMemory finds the GPU partitions in which a job that states no memory gets all of a node's.
func (a *auditor) defaultMemory() {
	var lines []Line
	open := a.sharedGPUPartitions()
	if home := a.mixedDefault(); home != nil && home.Unit != cluster.ByNode {
		open = append(open, home)
	}
	open = slices.DeleteFunc(open, func(p *cluster.Partition) bool {
		hasDefault := p.DefaultMemory.Size > 0 || (p.MemoryPerGPU > 0 && !a.HasCPUNodes(p))
		return !p.CountsMemory || hasDefault || p.MaxMemory.Per == job.PerCPU
	})
	for _, p := range open {
		p.DefaultMemory = job.Memory{Per: job.PerCPU, Size: a.leastMemoryPerCPU(p.Classes)}
		lines = append(lines, amendPartition(p, memorySetting("DefMem", p.DefaultMemory)))
	}
	a.point(Point{
		ID: "default-memory",
		Problem: fmt.Sprintf("in %s a job that states no memory gets all of a node's, and the node's other GPUs idle",
			names(open)),
		Lines: lines,
		Cost:  "such a job gets less memory than before, and may run out of it",
	})
}

// defaultCPUs gives GPU jobs their share of CPUs even when they do not come through gsub.
func (a *auditor) defaultCPUs() {
	hold := a.HoldOn(cluster.Fill, &cluster.Partition{}, "", 1)
	if hold != nil && strings.HasPrefix(hold.Setting, "SelectType=") {
		a.note("DefCpuPerGPU is no cure under %s: it takes select/cons_tres", hold.Setting)
		return
	}
	var uneven []*cluster.Partition
	for _, p := range a.sharedGPUPartitions() {
		shares := a.sharesByType(p)
		cpus := shares[0]
		if p.CPUsPerGPU > 0 || cpus < 2 {
			continue
		}
		if cpus < shares[len(shares)-1] {
			uneven = append(uneven, p)
			continue
		}
		a.point(Point{
			ID: "default-cpus",
			Problem: fmt.Sprintf("in %q a GPU job that states no CPUs, and does not come through gsub, "+
				"gets one core to feed its GPUs; "+
				"each GPU has at least %d CPUs to itself", p.Name, cpus),
			Lines: []Line{amendPartition(p, setting("DefCpuPerGPU", cpus))},
			Cost: fmt.Sprintf("a job with more than %d tasks for each GPU and no --cpus-per-task, such as -G1 -n%d, "+
				"is refused or is given more GPUs",
				cpus, cpus+1),
		})
	}
	if len(uneven) > 0 {
		a.note("no DefCpuPerGPU suits %s: the types of GPU there have different shares, "+
			"and gsub leaves a default as it is", names(uneven))
	}
}

// sharesByType lists, from the lowest, the fewest CPUs that a GPU of each type can count on in a partition.
func (l survey) sharesByType(p *cluster.Partition) []int {
	memoryFollowsCPUs := p.CountsMemory && p.MemoryPerGPU == 0 && p.DefaultMemory.Per == job.PerCPU
	least := map[string]int{}
	for _, class := range l.ClassesOf(p) {
		share := l.Share(class, p, nil)
		cpus := share.Spare
		if memoryFollowsCPUs && p.DefaultMemory.Size > 0 {
			cpus = min(cpus, int(share.SpareMemory/p.DefaultMemory.Size))
		}
		for _, gpuType := range class.GPUTypes() {
			if have, seen := least[gpuType]; !seen || cpus < have {
				least[gpuType] = cpus
			}
		}
	}
	return slices.Sorted(maps.Values(least))
}
