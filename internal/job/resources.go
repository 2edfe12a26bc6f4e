package job

// MemoryScope is what a memory size applies to.
type MemoryScope string

// The scopes. The zero scope means that no memory was stated.
const (
	PerNode MemoryScope = "node"
	PerCPU  MemoryScope = "cpu"
	PerGPU  MemoryScope = "gpu"
)

// Memory is a memory request, default or limit. A stated size of 0 means all of the node.
type Memory struct {
	Per  MemoryScope `json:"per"`
	Size MiB         `json:"mib"`
}

// Resources is what a request asks of the cluster. A zero field was not asked for.
// Counts are those that sbatch sends: -N is already cut to -n, and -B is split into its parts.
type Resources struct {
	Partitions []string
	Account    string
	QOS        string

	MinNodes, MaxNodes int // -N2 sets both
	Tasks              int // only if stated with -n
	ImpliedTasks       int // without -n, what sbatch makes of -N or -B and the parts of a node
	TasksPerNode       int
	TasksPerSocket     int
	TasksPerCore       int
	TasksPerGPU        int // --ntasks-per-gpu or --ntasks-per-tres

	CPUsPerTask    int // -c or --tres-per-task=cpu=
	CPUsPerGPU     int
	MinCPUs        int
	SocketsPerNode int
	CoresPerSocket int
	ThreadsPerCore int // 1 for --hint=nomultithread too
	Overcommit     bool
	WholeNodes     bool // a bare --exclusive or =topo, not =user or =mcs

	Memory        Memory
	Time, MinTime Minutes

	// Items with a count of 0 are dropped, and a repeated item keeps its last count.
	GRESPerNode   []GRES // --gres and --gpus-per-node
	GRESPerJob    []GRES // --gpus
	GRESPerTask   []GRES // --gpus-per-task and --tres-per-task
	GRESPerSocket []GRES // --gpus-per-socket

	Constraint string
	Exclude    string // a host list, as typed
	NodeList   string
}

// WantsGPU reports whether the job asks for a GPU or for a part of one (shard, mps).
func (r *Resources) WantsGPU() bool {
	for _, list := range [][]GRES{r.GRESPerNode, r.GRESPerJob, r.GRESPerTask, r.GRESPerSocket} {
		for _, item := range list {
			if item.Name == GPU || item.IsGPUPart() {
				return true
			}
		}
	}
	return r.TasksPerGPU > 0
}
