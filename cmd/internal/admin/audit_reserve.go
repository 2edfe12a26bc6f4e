package admin

import (
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

const (
	leastReserve = 4  // the fewest cores that the audit keeps for a GPU unless told otherwise
	enoughJobs   = 20 // a shorter history may raise the default, but not lower it
)

// Basis is where the amount that is kept for a GPU comes from.
type Basis string

// The bases.
const (
	ByDefault Basis = "default"
	ByHistory Basis = "history"
	ByOption  Basis = "option" // --reserve
	ByRules   Basis = "rules"  // a share in the rules file
)

// Reserve is what the audit keeps for each GPU of a kind of node, and so does not lend.
type Reserve struct {
	Cores int `json:"cores"`
	// Memory is 0 where nothing is known of it. Borrowers then get no more for each CPU than the node has.
	Memory job.MiB `json:"memory_mib,omitempty"`
	Basis  Basis   `json:"basis"`
	Jobs   int     `json:"jobs,omitempty"` // how many the history has on this kind of node
}

// reserves works out what each kind of node keeps for its GPUs, and so what it can lend.
type reserves struct {
	survey
	Options
}

// reserveOn decides what to keep. The rules file's share is always kept, and --reserve may add to it.
func (r reserves) reserveOn(class *cluster.Class) Reserve {
	inCores := func(cpus int) int { return (cpus + class.CPUsPerCore - 1) / class.CPUsPerCore }
	kept := Reserve{Cores: defaultReserve(class), Basis: ByDefault}
	past := r.Requests.on(class)
	if past.jobs >= enoughJobs || inCores(past.cpus) > kept.Cores {
		kept.Cores, kept.Basis = max(leastReserve, inCores(past.cpus)), ByHistory
	}
	kept.Memory, kept.Jobs = past.memory, past.jobs
	if r.Reserve > 0 {
		kept.Cores, kept.Basis = r.Reserve, ByOption
	}
	stated := r.Share(class, nil, nil).Stated
	if stated != nil && stated.CPUs > 0 && inCores(stated.CPUs) >= r.Reserve {
		kept.Cores, kept.Basis = inCores(stated.CPUs), ByRules
	}
	if stated != nil && stated.Memory > 0 {
		kept.Memory = stated.Memory
	}
	return kept
}

// defaultReserve is the usual request. The users of a node with few cores for each GPU cannot ask for that much,
// so such a node keeps all but two of them.
func defaultReserve(class *cluster.Class) int {
	coresPerGPU := class.CPUs / class.CPUsPerCore / class.GPUs()
	return max(leastReserve, min(layout.UsualCores, coresPerGPU-2))
}

// memoryToLend is what a node has left when each GPU has the memory that is kept for it.
func (r reserves) memoryToLend(class *cluster.Class) job.MiB {
	if !class.HasGPUs() {
		return class.Memory
	}
	return class.Memory - r.reserveOn(class).Memory*job.MiB(class.GPUs())
}

// spare is how many CPUs of a node its GPUs can do without. Those above the partition's own cap are the system's.
func (r reserves) spare(class *cluster.Class, terms *cluster.Partition) int {
	const leastMemoryPerCPU = 256 // with less, no job could use the CPUs
	usable := class.CPUs
	if terms.MaxCPUsPerNode > 0 {
		usable = min(usable, terms.MaxCPUsPerNode)
	}
	cores := usable/class.CPUsPerCore - r.reserveOn(class).Cores*class.GPUs()
	if terms.CountsMemory {
		cores = min(cores, int(r.memoryToLend(class)/leastMemoryPerCPU)/class.CPUsPerCore)
	}
	return max(cores, 0) * class.CPUsPerCore
}
