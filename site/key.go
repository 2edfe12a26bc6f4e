package site

// Key is a fact that a matcher can ask about.
type Key int

// The keys: counts, then sizes, the time, names, and options.
const (
	GPUs Key = iota
	GPUsPerNode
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
		"gpus", "gpus_per_node", "cpus", "cpus_per_node", "cpus_per_gpu", "nodes", "tasks",
		"mem", "mem_per_node", "mem_per_cpu", "mem_per_gpu", "time",
		"partition", "gpu_type", "account", "qos", "user", "group", "dir", "job_name",
		"option", "given", "absent",
	}
}

func (k Key) String() string { return keyNames()[k] }

// Numeric reports whether the key takes ranges rather than names.
func (k Key) Numeric() bool { return k <= Time }

func (k Key) isSize() bool { return k >= Memory && k <= MemoryPerGPU }
