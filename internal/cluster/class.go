package cluster

import (
	"gsub/internal/job"
	"gsub/internal/release"
)

// Class is a set of nodes with the same hardware, features and partitions.
type Class struct {
	Nodes          string     `json:"nodes"` // a host list
	Count          int        `json:"count"`
	CPUs           int        `json:"cpus"` // those that jobs can get: CPUEfctv
	Sockets        int        `json:"sockets"`
	CoresPerSocket int        `json:"cores_per_socket"`
	CPUsPerCore    int        `json:"cpus_per_core"` // 1 where Slurm counts cores, not threads
	Memory         job.MiB    `json:"memory_mib"`    // less MemSpecLimit
	GRES           []job.GRES `json:"gres,omitempty"`
	Features       []string   `json:"features,omitempty"`
	// Arch is as the nodes report it. It is empty for x86_64, and for nodes that have not reported.
	Arch string `json:"arch,omitempty"`
	// RestrictedCoresPerGPU are kept by the controller for the jobs that use the GPU.
	RestrictedCoresPerGPU int `json:"restricted_cores_per_gpu,omitempty"`
	// GPUSockets counts the sockets to which gres.conf ties the node's GPUs, or is 0 where it ties them to none.
	GPUSockets int     `json:"gpu_sockets,omitempty"`
	Weights    Weights `json:"weights,omitzero"`
	// MayBoot says that a job could have to wait for one of the nodes to boot:
	// it is powered down, or has features that are not active.
	MayBoot bool  `json:"may_boot,omitempty"`
	Use     []Use `json:"use"`
}

// Weights is the range of some nodes' Weight. Slurm fills the nodes of the lowest first.
type Weights struct {
	Known bool `json:"known"` // an earlier gsub did not save them
	Least int  `json:"least"`
	Most  int  `json:"most"`
}

// With widens the range to take in a weight.
func (w Weights) With(weight int) Weights {
	if !w.Known {
		return Weights{true, weight, weight}
	}
	return Weights{true, min(w.Least, weight), max(w.Most, weight)}
}

// NodeState is whether a node takes new jobs.
type NodeState string

// The states that decisions tell apart.
const (
	Up       NodeState = "up"       // powered-down cloud nodes too
	Reserved NodeState = "reserved" // or under maintenance
	Down     NodeState = "down"     // drained, failing or not responding too
)

// Use is a set of a class's nodes in the same state and with the same amounts allocated on each.
type Use struct {
	Nodes  string    `json:"nodes"`
	Count  int       `json:"count"`
	State  NodeState `json:"state"`
	CPUs   int       `json:"cpus,omitempty"`
	Memory job.MiB   `json:"memory_mib,omitempty"`
	// GRES runs parallel to the class's, and is empty when none is in use.
	// A GPU that serves shards counts as in use.
	GRES   []int64 `json:"gres,omitempty"`
	JobUse `json:"-"`
}

// JobUse is whose jobs use a node's CPUs and memory. Nodes do not tell it; see slurm.Commands.CountPartitionUse.
type JobUse struct {
	CPUsByPartition map[string]int // the CPUs of the jobs of each partition that is capped, or gives way
	Borrowed        Idle           // the CPUs and memory of the jobs that give way to GPU jobs
}

// CPUsOf returns how many CPUs a capped partition's jobs are known to use on each node. u may be nil.
func (u *Use) CPUsOf(partition string) int {
	if u == nil {
		return 0
	}
	return u.CPUsByPartition[partition]
}

// Taken returns how much of the class's i-th resource is in use on each node.
func (u *Use) Taken(i int) int64 {
	if i < len(u.GRES) {
		return u.GRES[i]
	}
	return 0
}

// GPUs counts the GPUs of one node, of all types.
func (c *Class) GPUs() int {
	total := 0
	for _, item := range c.GRES {
		if item.Name == job.GPU {
			total += int(item.Count)
		}
	}
	return total
}

// GPUTypes lists the types of the node's GPUs; an untyped GPU has the type "".
func (c *Class) GPUTypes() []string {
	var types []string
	for _, item := range c.GRES {
		if item.Name == job.GPU {
			types = append(types, item.Type)
		}
	}
	return types
}

// HasGPUs reports whether these are GPU nodes.
func (c *Class) HasGPUs() bool { return c.GPUs() > 0 }

// Idle is what no job uses of one node.
type Idle struct {
	GPUs, CPUs int
	Memory     job.MiB
}

// Plus adds two amounts.
func (i Idle) Plus(more Idle) Idle {
	return Idle{i.GPUs + more.GPUs, i.CPUs + more.CPUs, i.Memory + more.Memory}
}

// IdleOn returns what no job holds of each node of one of the class's uses.
func (c *Class) IdleOn(use *Use) Idle {
	idle := Idle{GPUs: c.GPUs(), CPUs: c.CPUs - use.CPUs, Memory: c.Memory - use.Memory}
	for i, item := range c.GRES {
		if item.Name == job.GPU {
			idle.GPUs -= int(use.Taken(i))
		}
	}
	return idle
}

// GPUType is the one type of the node's GPUs, or "".
func (c *Class) GPUType() string {
	if types := c.GPUTypes(); len(types) == 1 {
		return types[0]
	}
	return ""
}

// CapLoss is how many CPUs of a partition's MaxCPUsPerNode no job may get on such a node.
func (c *Class) CapLoss(slurm job.Version) int {
	if !slurm.Has(release.CapCountsSystemCores) {
		return 0
	}
	return max(0, c.Sockets*c.CoresPerSocket*c.CPUsPerCore-c.CPUs)
}
