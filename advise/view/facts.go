package view

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

// maxNodeCounts bounds how many sizes of one job are held against the rules.
const maxNodeCounts = 8

// Possibilities lists the facts for each way in which the job may turn out: on each kind of node,
// and on few nodes or many. What does not hold in all of them is not known.
func (j *Job) Possibilities(fits []fit.Fit) []*site.Facts {
	names := fit.Names(fits)
	if len(fits) == 0 {
		// A job with no partition still has its own options.
		fits = []fit.Fit{fit.In(j.Cluster, j.Final, &cluster.Partition{})}
		names = j.Final.Partitions
	} else if fit.AnyOK(fits) {
		fits = fit.Usable(fits)
	}
	var all []*site.Facts
	for _, f := range fits {
		d := f.Demand
		most := max(d.MinNodes, min(d.NodeLimit(), f.Nodes()))
		for _, class := range distinctClasses(f, j.Rules.AskNodes()) {
			for i := range min(maxNodeCounts, most-d.MinNodes+1) {
				nodes := d.MinNodes + i
				if i == maxNodeCounts-1 {
					nodes = most
				}
				facts := j.Facts(f, class, nodes)
				facts.Partitions = names
				all = append(all, facts)
			}
		}
	}
	return all
}

// distinctClasses returns one class for each that the facts can tell apart, or nil alone if no node fits.
func distinctClasses(f fit.Fit, rulesAskNodes bool) []*cluster.Class {
	type kind struct {
		gpuType, features string
		cpus, gpus        int
		memory            job.MiB
	}
	seen := map[kind]bool{}
	var classes []*cluster.Class
	for _, slot := range f.Slots {
		k := kind{gpuType: f.Demand.GPUTypeOn(slot.Class)}
		if f.Demand.WholeNodes || f.Demand.Memory.Size == 0 {
			k.cpus, k.gpus, k.memory = slot.Class.CPUs, slot.Class.GPUs(), slot.Class.Memory
		}
		if rulesAskNodes {
			k.gpus, k.features = slot.Class.GPUs(), strings.Join(slot.Class.Features, ",")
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

// Facts describes the job on so many nodes of a class, which may be nil.
func (j *Job) Facts(f fit.Fit, class *cluster.Class, nodes int) *site.Facts {
	s, d := j.Cluster, f.Demand
	facts := &site.Facts{
		Request: j.Stated, Partitions: []string{f.Partition.Name}, Dir: cleanDir(d.Asked.Dir),
		Account: fit.Account(s, d.Asked), QOS: fit.JobQOS(s, d.Asked, f.Partition),
		User: s.User.Name, Groups: s.User.Groups, Nodes: site.Known(nodes), GPUType: d.GPUTypeOn(class),
	}
	if class != nil {
		facts.OnNode(class.GPUs(), class.Features)
	}
	if d.Asked.Time > 0 || f.Partition.Name != "" {
		facts.Time = site.Known(f.Time)
	}
	addAmounts(facts, f, class, nodes)
	return facts
}

// addAmounts works out the job's tasks, GPUs, CPUs and memory, and the ratios between them.
func addAmounts(facts *site.Facts, f fit.Fit, class *cluster.Class, nodes int) {
	d := f.Demand
	tasks := cmp.Or(d.Tasks, nodes*max(1, d.Asked.TasksPerNode, d.Asked.TasksPerGPU*d.GPUsPerNode))
	gpus := cmp.Or(d.GPUs, d.GPUsPerTask*tasks, d.GPUsPerNode*nodes)
	cpus := tasks * max(1, d.Asked.CPUsPerTask)
	if d.Asked.Overcommit {
		cpus = nodes * max(1, d.Asked.CPUsPerTask)
	}
	cpus = max(cpus, gpus*d.CPUsPerGPU, d.Asked.MinCPUs*nodes)
	gpusKnown := len(d.Asked.GRESPerSocket) == 0 && !slices.ContainsFunc(fit.AllGRES(d.Asked), job.GRES.IsGPUPart)
	countsSockets := d.Asked.SocketsPerNode+d.Asked.CoresPerSocket+d.Asked.TasksPerSocket > 0
	cpusKnown := !countsSockets && (gpusKnown || d.CPUsPerGPU == 0)
	asked := gpus
	if d.WholeNodes && class != nil {
		cpus, gpus = class.CPUs*nodes, class.GPUs()*nodes
	} else if d.WholeNodes {
		cpusKnown = false
	}
	var memory float64
	switch size := float64(d.Memory.Size); {
	case size == 0 && class != nil && (d.Memory.Per != "" || f.Partition.CountsMemory):
		memory = float64(class.Memory) * float64(nodes)
	case d.Memory.Per == job.PerNode:
		memory = size * float64(nodes)
	case d.Memory.Per == job.PerCPU && cpusKnown:
		memory = size * float64(cpus)
	case d.Memory.Per == job.PerGPU && gpusKnown:
		memory = size * float64(gpus)
	}
	// --exclusive does not lift a ratio: the GPUs that come with the nodes are none that the job will use.
	if asked > 0 && f.Partition.Unit != cluster.ByNode {
		gpus = asked
	}
	ratio := func(total float64, parts int, known bool) site.Amount {
		if !known || parts == 0 {
			return site.Amount{}
		}
		return site.Known(total / float64(parts))
	}
	facts.Tasks = ratio(float64(tasks), 1, d.Tasks > 0 || cpusKnown)
	facts.GPUs = ratio(float64(asked), 1, gpusKnown)
	facts.GPUsPerNode = ratio(float64(fit.CeilDiv(asked, nodes)), 1, gpusKnown)
	facts.CPUs = ratio(float64(cpus), 1, cpusKnown)
	facts.CPUsPerNode = ratio(float64(fit.CeilDiv(cpus, nodes)), 1, cpusKnown)
	facts.CPUsPerGPU = ratio(float64(cpus), gpus, cpusKnown && gpusKnown)
	facts.Memory = ratio(memory, 1, memory > 0)
	facts.MemoryPerNode = ratio(memory, nodes, memory > 0)
	facts.MemoryPerCPU = ratio(memory, cpus, memory > 0 && cpusKnown)
	facts.MemoryPerGPU = ratio(memory, gpus, memory > 0 && gpusKnown)
}

// MatchesAll reports whether a matcher is sure to hold in each of the ways in which a job may turn out.
func MatchesAll(m site.Matcher, possibilities []*site.Facts) bool {
	return !slices.ContainsFunc(possibilities, func(facts *site.Facts) bool { return m.Match(facts) != job.Yes })
}

// SurelyMatches reports whether it is sure to hold in a fit's partition.
func (j *Job) SurelyMatches(m site.Matcher, f fit.Fit) bool {
	return MatchesAll(m, j.Possibilities([]fit.Fit{f}))
}
