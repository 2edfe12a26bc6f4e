package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// checkTRES tests the job against one source's limits on resources, and says which it breaks.
func (f *Fit) checkTRES(source limitSource, seen map[string]bool) string {
	for _, group := range []struct {
		limits  cluster.TRES
		scope   string
		isFloor bool
	}{
		{source.MinPerJob, "a job", true}, {source.MaxPerJob, "for a job", false},
		{source.MaxPerNode, "on a node", false}, {source.MaxPerUser, "for a user", false},
	} {
		for _, name := range slices.Sorted(maps.Keys(group.limits)) {
			if seen[group.scope+name] {
				continue
			}
			seen[group.scope+name] = true
			limit := group.limits[name]
			least, most := f.amount(name, group.scope == "on a node")
			switch {
			case group.isFloor && most < limit:
				return fmt.Sprintf("takes only jobs with at least %s", tresWords(name, limit))
			case !group.isFloor && least > limit:
				return fmt.Sprintf("allows at most %s %s, and the job needs %s", tresWords(name, limit), group.scope, tresWords(name, least))
			case group.isFloor && least < limit, !group.isFloor && most > limit:
				f.QOSSure, f.Doubt = false, fmt.Sprintf("%s has a limit of %s %s", source.words, tresWords(name, limit), group.scope)
			}
		}
	}
	return ""
}

// amount bounds how much of a trackable resource the job is charged, in all or on one node.
func (f *Fit) amount(name string, onNode bool) (least, most int64) {
	d := f.Demand
	minNodes, maxNodes := int64(d.MinNodes), int64(d.NodeLimit())
	if onNode {
		minNodes, maxNodes = 1, 1
	}
	var cpus, memory, gpus int64
	for _, slot := range f.Slots {
		cpus, memory, gpus = max(cpus, int64(slot.CPUs)), max(memory, int64(slot.Memory)), max(gpus, int64(slot.Class.GPUs()))
		if d.boundToSockets() {
			cpus = max(cpus, int64(slot.Class.CPUs)) // it may get the whole node
		}
	}
	tasks, _ := d.totalTasks()
	if d.Asked.Overcommit || onNode {
		tasks = 1
	}
	asked := int64(tasks) * int64(max(1, d.Asked.CPUsPerTask))
	kind, isGRES := strings.CutPrefix(name, "gres/")
	switch resource, gpuType, _ := strings.Cut(kind, ":"); {
	case name == "node":
		return minNodes, maxNodes
	case name == "cpu" && !onNode && f.cpusOfGPUs() > 0:
		gpus, _ := d.TotalGPUs()
		asked = max(asked, int64(gpus*d.Asked.CPUsPerGPU))
		return asked, max(asked, f.cpusOfGPUs())
	case name == "cpu":
		// A job of many tasks is charged for those, rounded up on each node.
		return asked, max(asked, min(cpus*maxNodes, cpus*minNodes+asked))
	case name == "mem":
		if most = memory * maxNodes; d.Memory.Size > 0 && d.Memory.Per != job.PerNode {
			_, units := f.amount(map[job.MemoryScope]string{job.PerCPU: "cpu", job.PerGPU: "gres/gpu"}[d.Memory.Per], onNode)
			if most = min(most, times(int64(d.Memory.Size), units)); d.Memory.Per == job.PerCPU && !onNode {
				most = max(most, times(int64(d.Memory.Size), f.cpusOfGPUs())) // even CR_CPU gives such a job whole cores
			}
		}
		if !f.Partition.CountsMemory {
			return 0, most // the controller may then charge none
		}
		return times(int64(d.Asked.Memory.Size), map[job.MemoryScope]int64{job.PerNode: minNodes, job.PerCPU: asked}[d.Asked.Memory.Per]), most
	case name == "billing":
		return 0, f.Billing()
	case isGRES && resource == job.GPU:
		return f.gpuAmount(gpuType, onNode, gpus*maxNodes)
	case isGRES && !slices.ContainsFunc(AllGRES(d.Asked), func(g job.GRES) bool { return g.Name == resource }):
		return 0, 0
	case isGRES:
		return 0, math.MaxInt64
	case strings.HasPrefix(name, "license/") && strings.Contains(strings.ToLower(d.Asked.Options["licenses"].Value), kind[len("license/"):]):
		return 0, math.MaxInt64
	default:
		return 0, 0
	}
}

// cpusOfGPUs is the most CPUs in all of a job that counts them by its GPUs, or 0.
func (f *Fit) cpusOfGPUs() (most int64) {
	gpus, exact := f.Demand.TotalGPUs()
	for _, slot := range f.Slots {
		if f.Demand.Asked.CPUsPerGPU == 0 || !exact || slot.GPUs == 0 {
			return 0
		}
		most = max(most, int64(gpus*CeilDiv(RoundUp(slot.CPUs, slot.Class.CPUsPerCore), slot.GPUs)))
		if gpus > 1 && f.Demand.MaxNodes > 1 { // each node rounds up to its own cores
			most = max(most, int64(gpus*f.Demand.Charge(slot.Class, 1, f.Demand.CPUsPerGPU)))
		}
	}
	return most
}

// times multiplies, and stops at a value past any limit.
func times(a, b int64) int64 { return int64(min(float64(a)*float64(b), 1<<62)) }

func (f *Fit) gpuAmount(gpuType string, onNode bool, installed int64) (least, most int64) {
	d := f.Demand
	total, exact := d.TotalGPUs()
	if onNode {
		total, exact = CeilDiv(total, max(d.MinNodes, min(total, d.MaxNodes))), d.MaxNodes == 1 || d.GPUsPerNode > 0
		total = max(total, d.GPUsPerNode)
	}
	least, most = int64(total), int64(total)
	if d.WholeNodes || !exact && d.WantsWholeGPUs() {
		most = max(most, installed)
	}
	switch {
	case gpuType == "" || strings.EqualFold(gpuType, d.GPUType):
		return least, most
	case d.GPUType == "":
		return 0, most
	default:
		return 0, 0
	}
}

func tresWords(name string, n int64) string {
	kind, isGRES := strings.CutPrefix(name, "gres/")
	resource, gresType, _ := strings.Cut(kind, ":")
	switch {
	case name == "cpu":
		return phrase.Count(int(n), "CPU")
	case name == "node":
		return phrase.Count(int(n), "node")
	case name == "mem":
		return job.MiB(n).Human() + " of memory"
	case isGRES && n > 0:
		return job.GRESWords(job.GRES{Name: resource, Type: gresType}, n)
	default:
		return fmt.Sprintf("%d of %s", n, name)
	}
}
