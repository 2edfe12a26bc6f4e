package advise

import (
	"cmp"
	"path/filepath"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

// maxNodeCounts bounds how many sizes of one job are held against the rules.
const maxNodeCounts = 8

// possibilities lists the facts for each way in which the job may turn out: on each kind of node,
// and on few nodes or many. What does not hold in all of them is not known.
func (p *planner) possibilities(fits []Fit) []*site.Facts {
	names := partitionNames(fits)
	if len(fits) == 0 {
		// A job with no partition still has its own options.
		fits, names = []Fit{FitIn(p.Cluster, p.Final, &cluster.Partition{})}, p.Final.Partitions
	} else if anyOK(fits) {
		fits = usable(fits)
	}
	var all []*site.Facts
	for _, f := range fits {
		d := f.demand
		most := max(d.minNodes, min(d.nodeLimit(), f.nodes()))
		for _, class := range distinctClasses(f) {
			for i := range min(maxNodeCounts, most-d.minNodes+1) {
				nodes := d.minNodes + i
				if i == maxNodeCounts-1 {
					nodes = most
				}
				facts := p.facts(f, class, nodes)
				facts.Partitions = names
				all = append(all, facts)
			}
		}
	}
	return all
}

// distinctClasses returns one class for each that the facts can tell apart, or nil alone if no node fits.
func distinctClasses(f Fit) []*cluster.Class {
	type kind struct {
		gpuType    string
		cpus, gpus int
		memory     job.MiB
	}
	seen := map[kind]bool{}
	var classes []*cluster.Class
	for _, slot := range f.Slots {
		k := kind{gpuType: gpuTypeOn(f.demand, slot.Class)}
		if f.demand.wholeNodes || f.demand.memory.Size == 0 {
			k.cpus, k.gpus, k.memory = slot.Class.CPUs, slot.Class.GPUs(), slot.Class.Memory
		}
		if !seen[k] {
			seen[k], classes = true, append(classes, slot.Class)
		}
	}
	if classes == nil {
		return []*cluster.Class{nil}
	}
	return classes
}

func cleanDir(dir string) string {
	if dir == "" {
		return ""
	}
	return filepath.Clean(dir)
}

// facts describes the job on so many nodes of a class, which may be nil.
func (p *planner) facts(f Fit, class *cluster.Class, nodes int) *site.Facts {
	s, d := p.Cluster, f.demand
	facts := &site.Facts{
		Request: p.stated, Partitions: []string{f.Partition.Name}, GPUType: gpuTypeOn(d, class), Dir: cleanDir(d.Dir),
		Account: account(s, d.Request), QOS: jobQOS(s, d.Request, f.Partition), User: s.User.Name, Groups: s.User.Groups,
		Nodes: site.Known(nodes),
	}
	if d.Time > 0 || f.Partition.Name != "" {
		facts.Time = site.Known(f.Time)
	}
	tasks := cmp.Or(d.tasks, nodes*max(1, d.TasksPerNode, d.TasksPerGPU*d.gpusPerNode))
	gpus := cmp.Or(d.gpus, d.gpusPerTask*tasks, d.gpusPerNode*nodes)
	cpus := tasks * max(1, d.CPUsPerTask)
	if d.Overcommit {
		cpus = nodes * max(1, d.CPUsPerTask)
	}
	cpus = max(cpus, gpus*d.cpusPerGPU, d.MinCPUs*nodes)
	gpusKnown := len(d.GRESPerSocket) == 0 && !slices.ContainsFunc(allGRES(d.Request), job.GRES.IsGPUPart)
	cpusKnown := d.SocketsPerNode+d.CoresPerSocket+d.TasksPerSocket == 0 && (gpusKnown || d.cpusPerGPU == 0)
	asked := gpus
	if d.wholeNodes && class != nil {
		cpus, gpus = class.CPUs*nodes, class.GPUs()*nodes
	} else if d.wholeNodes {
		cpusKnown = false
	}
	var memory float64
	switch size := float64(d.memory.Size); {
	case size == 0 && class != nil && (d.memory.Per != "" || f.Partition.CountsMemory):
		memory = float64(class.Memory) * float64(nodes)
	case d.memory.Per == job.PerNode:
		memory = size * float64(nodes)
	case d.memory.Per == job.PerCPU && cpusKnown:
		memory = size * float64(cpus)
	case d.memory.Per == job.PerGPU && gpusKnown:
		memory = size * float64(gpus)
	}
	ratio := func(total float64, parts int, known bool) site.Amount {
		if !known || parts == 0 {
			return site.Amount{}
		}
		return site.Known(total / float64(parts))
	}
	facts.Tasks = ratio(float64(tasks), 1, d.tasks > 0 || cpusKnown)
	facts.GPUs, facts.GPUsPerNode = ratio(float64(asked), 1, gpusKnown), ratio(float64(ceilDiv(asked, nodes)), 1, gpusKnown)
	facts.CPUs, facts.CPUsPerNode = ratio(float64(cpus), 1, cpusKnown), ratio(float64(ceilDiv(cpus, nodes)), 1, cpusKnown)
	facts.CPUsPerGPU = ratio(float64(cpus), gpus, cpusKnown && gpusKnown)
	facts.Memory, facts.MemoryPerNode = ratio(memory, 1, memory > 0), ratio(memory, nodes, memory > 0)
	facts.MemoryPerCPU, facts.MemoryPerGPU = ratio(memory, cpus, memory > 0 && cpusKnown), ratio(memory, gpus, memory > 0 && gpusKnown)
	return facts
}
