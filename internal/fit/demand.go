package fit

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/release"
)

// Unbounded stands for no limit on a count.
const Unbounded = math.MaxInt32

// Demand is a request as one partition would see it, with that partition's defaults.
type Demand struct {
	Asked        *job.Request
	partition    *cluster.Partition
	Classes      []*cluster.Class
	settings     *cluster.Settings
	noun         string // what messages call the nodes in question
	strict       bool   // take the costlier reading wherever gsub does not know Slurm's
	capCountsAll bool   // see Fit.WithCapCountingAll

	MinNodes, MaxNodes int
	Tasks              int // in all; 0 where each node simply gets its own
	GPUs               int // in all; 0 where each node or task simply gets its own
	GPUsPerNode        int
	GPUsPerTask        int
	GPUType            string
	CPUsPerGPU         int
	Memory             job.Memory // unset is all of the node
	WholeNodes         bool

	constraint     job.Constraint
	Excluded, only *job.Hosts
}

func newDemand(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) Demand {
	d := Demand{
		Asked: r, noun: "nodes", partition: p, Classes: s.ClassesOf(p), settings: &s.Settings,
		Tasks: r.Tasks, GPUs: job.CountGPUs(r.GRESPerJob),
		GPUsPerNode: job.CountGPUs(r.GRESPerNode), GPUsPerTask: job.CountGPUs(r.GRESPerTask),
		CPUsPerGPU: r.CPUsPerGPU, Memory: r.Memory, WholeNodes: r.WholeNodes || p.Unit == cluster.ByNode,
		constraint: job.ParseConstraint(r.Constraint),
	}
	if types := GPUTypes(r); len(types) == 1 {
		d.GPUType = types[0]
	}
	d.deriveCounts()
	if d.WantsWholeGPUs() && r.CPUsPerTask == 0 {
		d.CPUsPerGPU = cmp.Or(d.CPUsPerGPU, p.CPUsPerGPU)
	}
	if d.Memory.Per == "" {
		d.Memory = p.DefaultMemory
		if d.WantsWholeGPUs() && p.MemoryPerGPU > 0 {
			d.Memory = job.Memory{Per: job.PerGPU, Size: p.MemoryPerGPU}
		}
	}
	if nodes, err := job.ParseHosts(r.Exclude); err == nil && r.Exclude != "" {
		d.Excluded = &nodes
	}
	// A job that needs more nodes than it names may take any others.
	if nodes, err := job.ParseHosts(r.NodeList); err == nil && nodes.Len() >= d.MaxNodes {
		d.only = &nodes
	}
	return d
}

// deriveCounts works out the tasks, GPUs and nodes that the stated ones imply.
func (d *Demand) deriveCounts() {
	d.MinNodes, d.MaxNodes = max(1, d.Asked.MinNodes), cmp.Or(d.Asked.MaxNodes, Unbounded)
	switch {
	case d.Asked.TasksPerGPU > 0 && d.GPUs > 0:
		d.Tasks = d.GPUs * d.Asked.TasksPerGPU
	case d.Asked.TasksPerGPU > 0 && d.GPUsPerNode == 0:
		d.GPUs = CeilDiv(max(1, d.Tasks), d.Asked.TasksPerGPU)
	case d.GPUsPerTask > 0 && d.GPUs > 0 && d.Tasks == 0:
		d.Tasks = CeilDiv(d.GPUs, d.GPUsPerTask)
	}
	if d.GPUs > 0 {
		d.MaxNodes = min(d.MaxNodes, CeilDiv(d.GPUs, max(1, d.GPUsPerNode)))
		if d.GPUsPerNode > 0 {
			d.MinNodes = max(d.MinNodes, d.MaxNodes)
		}
	}
	if d.Tasks > 0 {
		d.MaxNodes = min(d.MaxNodes, d.Tasks)
		if d.Asked.TasksPerNode > 0 && d.Asked.MaxNodes == 0 {
			d.MinNodes = max(d.MinNodes, min(d.MaxNodes, CeilDiv(d.Tasks, d.Asked.TasksPerNode)))
		}
	}
	if d.partition.MinNodes <= cmp.Or(d.Asked.MaxNodes, Unbounded) {
		d.MinNodes = max(d.MinNodes, d.partition.MinNodes)
	}
	if d.Tasks == 0 && d.GPUs == 0 && d.Asked.MaxNodes == 0 {
		d.MaxNodes = d.MinNodes
	}
	d.MaxNodes = max(d.MaxNodes, d.MinNodes)
}

func (d Demand) strictly() Demand {
	d.strict = true
	return d
}

// loosely lets the tasks of a job with --gpus spill onto further nodes. Newer releases do so only with no --nodes.
func (d Demand) loosely() Demand {
	countsGPUsOnlyInAll := d.GPUs > 0 && d.GPUsPerNode+d.GPUsPerTask+d.Asked.TasksPerGPU == 0
	if countsGPUsOnlyInAll && (d.Asked.Slurm.Has(release.TasksSpillPastGPUs) || d.Asked.MaxNodes == 0) {
		d.MaxNodes = max(d.MaxNodes, min(d.Tasks, cmp.Or(d.Asked.MaxNodes, Unbounded)))
	}
	return d
}

// WantsWholeGPUs reports whether the job asks for GPUs, and not only for shards or MPS.
func (d Demand) WantsWholeGPUs() bool {
	return d.GPUs+d.GPUsPerNode+d.GPUsPerTask+job.CountGPUs(d.Asked.GRESPerSocket) > 0
}

func (d Demand) gpuKind() job.GRES { return job.GRES{Name: job.GPU, Type: d.GPUType} }

// StepsRefuseTaskCPUs reports whether --cpus-per-task would make every srun in the job fail.
func StepsRefuseTaskCPUs(r *job.Request) bool {
	return r.TasksPerGPU > 0 && r.Slurm.Has(release.TasksPerGPUBreaksSteps)
}

// Modelled reports whether gsub knows the effect of every option that bears on where the job fits.
func (d Demand) Modelled() bool {
	nodesKnown := d.partition.Unseen == 0 && !d.constraint.Loose && !d.boundToSockets()
	return nodesKnown && !hasUnmodelledOption(d) && !mixesGRESOddly(d) && countsAgree(d)
}

func hasUnmodelledOption(d Demand) bool {
	r := d.Asked
	selectsByExtra := r.Has("extra") && listed(d.settings.SchedulerParameters, "extra_constraints")
	listsNodeCounts := strings.ContainsAny(r.Options["nodes"].Value, ",:")
	countsBySocket := r.SocketsPerNode+r.CoresPerSocket+r.TasksPerSocket+len(r.GRESPerSocket) > 0
	return selectsByExtra || listsNodeCounts || countsBySocket ||
		r.Has("contiguous", "tmp", "core-spec", "thread-spec", "gres-flags", "segment", "nodelist", "prefer", "network",
			"resources", "spread-job", "spread-segments", "consolidate-segments", "cluster-constraint")
}

func mixesGRESOddly(d Demand) bool {
	r := d.Asked
	typesNotByNode := len(GPUTypes(r)) > 1 && len(r.GRESPerJob)+len(r.GRESPerTask) > 0
	byNodeAndByTask := d.GPUsPerNode > 0 && d.GPUsPerTask+r.TasksPerGPU > 0
	return typesNotByNode || byNodeAndByTask
}

// countsAgree reports whether the stated tasks and nodes can all be met, so that Slurm changes none of them.
func countsAgree(d Demand) bool {
	r := d.Asked
	keepsStatedTasks := r.Tasks == 0 || r.Tasks == d.Tasks
	keepsStatedNodes := d.MinNodes <= cmp.Or(r.MaxNodes, Unbounded)
	hasATaskForEachNode := d.MinNodes <= cmp.Or(d.Tasks, Unbounded)
	hasNodesForAllTasks := d.Tasks <= cmp.Or(r.TasksPerNode, Unbounded)*min(d.MaxNodes, 1<<24)
	return keepsStatedTasks && keepsStatedNodes && hasATaskForEachNode && hasNodesForAllTasks
}

// boundToSockets reports whether the site keeps the job to the cores of its GPUs' own sockets.
// Even where no GPU is tied to one, the job may then get more cores than it asks for, and their memory.
func (d Demand) boundToSockets() bool {
	return d.settings.BindsGPUs && d.Asked.WantsGPU()
}

// TotalGPUs is the least number of whole GPUs that the job gets, and whether it can be no more.
func (d Demand) TotalGPUs() (count int, exact bool) {
	fixed := d.MinNodes == d.MaxNodes
	switch {
	case d.GPUs > 0:
		return d.GPUs, true
	case d.GPUsPerTask > 0:
		tasks, exact := d.totalTasks()
		return d.GPUsPerTask * tasks, exact
	case len(d.Asked.GRESPerSocket) > 0:
		return job.CountGPUs(d.Asked.GRESPerSocket) * d.MinNodes, false
	default:
		return d.GPUsPerNode * d.MinNodes, fixed || d.GPUsPerNode == 0
	}
}

// totalTasks is the least number of tasks, and whether it can be no more.
func (d Demand) totalTasks() (count int, exact bool) {
	if d.Tasks > 0 {
		return d.Tasks, true
	}
	return d.MinNodes * max(1, d.Asked.TasksPerNode, d.Asked.TasksPerGPU*d.GPUsPerNode), d.MinNodes == d.MaxNodes
}

// AllGRES lists the generic resources that a request names, in any of its options.
func AllGRES(r *job.Request) []job.GRES {
	return slices.Concat(r.GRESPerNode, r.GRESPerJob, r.GRESPerTask, r.GRESPerSocket)
}

// GPUTypes lists the types of GPU that a request names.
func GPUTypes(r *job.Request) []string {
	var types []string
	for _, item := range AllGRES(r) {
		if item.Name == job.GPU && item.Type != "" && !slices.Contains(types, item.Type) {
			types = append(types, item.Type)
		}
	}
	return types
}

// CeilDiv divides, and rounds up.
func CeilDiv[T ~int | ~int64](a, b T) T { return (a + b - 1) / b }

// RoundUp goes to the next multiple of a unit.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// GPUTypeOn is the type of GPU that the job would get on such a node, or "".
func (d Demand) GPUTypeOn(class *cluster.Class) string {
	if d.GPUType != "" || class == nil || !d.WantsWholeGPUs() {
		return d.GPUType
	}
	return class.GPUType()
}
