package site

import "slices"

// Key is a fact that a matcher can ask about.
type Key int

// The keys: counts, then sizes, the time, names, and options.
const (
	GPUs Key = iota
	GPUsPerNode
	NodeGPUs // those that the node has, whether or not the job asks for them
	CPUs
	CPUsPerNode
	CPUsPerGPU
	Nodes
	Tasks
	Memory
	MemoryPerNode
	MemoryPerCPU
	MemoryPerGPU
	Time
	PartitionName
	GPUType
	NodeFeature
	Interactive // its term has one name: "true" or "false"
	Account
	QOS
	User
	Group
	Dir
	JobName
	OptionValue
	Given
	Absent
)

// keyNames spells the keys as the file does, in their order.
func keyNames() []string {
	return []string{
		"gpus", "gpus_per_node", "node_gpus", "cpus", "cpus_per_node", "cpus_per_gpu", "nodes", "tasks",
		"mem", "mem_per_node", "mem_per_cpu", "mem_per_gpu", "time",
		"partition", "gpu_type", "node_feature", "interactive", "account", "qos", "user", "group", "dir", "job_name",
		"option", "given", "absent",
	}
}

func (k Key) String() string { return keyNames()[k] }

// Numeric reports whether the key takes ranges rather than names.
func (k Key) Numeric() bool { return k <= Time }

// MayBeZero reports whether a job can have none of it. It has at least one of everything but GPUs.
func (k Key) MayBeZero() bool { return k == GPUs || k == GPUsPerNode || k == NodeGPUs }

// IsOfNode reports whether the key is about the node that a job gets, and not about its request.
func (k Key) IsOfNode() bool { return k == NodeGPUs || k == NodeFeature }

// VariesByNode reports whether the amount may differ among the nodes of one job, by the tasks and GPUs that each gets.
func (k Key) VariesByNode() bool {
	return slices.Contains([]Key{GPUsPerNode, CPUsPerNode, CPUsPerGPU, MemoryPerNode, MemoryPerGPU}, k)
}

func (k Key) isSize() bool { return k >= Memory && k <= MemoryPerGPU }
