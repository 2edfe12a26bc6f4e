package fit

import (
	"slices"
	"sync"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Difference is how a class of node is unlike all those that a job could have had.
type Difference int

// The differences, from the nearest to the farthest.
const (
	Alike Difference = iota
	TooSmall
	OtherTaskCount
	LessMemory
	OtherGPUs
	OtherProcessors
)

func (d Difference) String() string {
	return [...]string{
		"the same hardware", "too little room", "other cores or sockets", "less memory", "other GPUs",
		"other processors",
	}[d]
}

// Unlike is a class of node that would be new hardware to a job.
type Unlike struct {
	Class      *cluster.Class
	Difference Difference
}

// nodeTraits are what a job finds on one class of node.
type nodeTraits struct {
	Slot
	hardware cluster.Hardware
	tasks    int // see Fit.TasksFromCPUs
}

func (f Fit) traitsOn(slot Slot) nodeTraits {
	return nodeTraits{slot, slot.Class.Hardware(), f.TasksFromCPUs(slot)}
}

// UnlikeNodes lists the classes that the job can use in f, and that are like none that it can use in the others.
func UnlikeNodes(f Fit, others []Fit) (unlike []Unlike) {
	others = Usable(others)
	had := map[*cluster.Class]bool{}
	for _, old := range others {
		for _, slot := range old.Slots {
			had[slot.Class] = true
		}
	}
	// Most moves add no nodes, and need no labels read.
	usual := sync.OnceValue(func() (all []nodeTraits) {
		for _, old := range others {
			for _, slot := range old.Slots {
				all = append(all, old.traitsOn(slot))
			}
		}
		return all
	})
	for _, slot := range f.Slots {
		if had[slot.Class] {
			continue
		}
		difference := nearestDifference(f.Demand, f.traitsOn(slot), peersOf(slot.Class, usual()))
		if difference == Alike && f.mayOutgrow(slot) {
			difference = TooSmall
		}
		if difference != Alike {
			unlike = append(unlike, Unlike{slot.Class, difference})
		}
	}
	return unlike
}

// peersOf holds a CPU node against the job's old CPU nodes alone, if it had any: those are the ones that it is used to.
func peersOf(class *cluster.Class, usual []nodeTraits) []nodeTraits {
	cpuNodes := slices.DeleteFunc(slices.Clone(usual), func(old nodeTraits) bool { return old.Class.HasGPUs() })
	if class.HasGPUs() || len(cpuNodes) == 0 {
		return usual
	}
	return cpuNodes
}

// mayOutgrow reports whether the job's memory, with that of the CPUs which Slurm may add by rounding, is more than a
// node has. Slurm finds that out only once it has picked the node, and then tries no other.
func (f Fit) mayOutgrow(slot Slot) bool {
	_, memory := f.Demand.strictly().cpusAndMemory(slot.Class, slot.Tasks, slot.GPUs)
	return f.Partition.CountsMemory && memory > slot.Class.Memory
}

func nearestDifference(d Demand, here nodeTraits, usual []nodeTraits) Difference {
	wantsGPU, namesType := d.Asked.WantsGPU(), NamesGPUType(d.Asked)
	nearest := OtherProcessors
	for _, old := range usual {
		switch {
		case !here.hardware.RunsProgramsOf(old.hardware):
		case wantsGPU && !here.hardware.HasGPUsLike(old.hardware, namesType):
			nearest = min(nearest, OtherGPUs)
		case getsLessMemory(d, here.Slot, old.Slot):
			nearest = min(nearest, LessMemory)
		case min(here.tasks, old.tasks) > 0 && here.tasks != old.tasks:
			nearest = OtherTaskCount
		default:
			return Alike
		}
	}
	return nearest
}

// NamesGPUType reports whether a request names the type of each GPU, or part of one, that it asks for.
func NamesGPUType(r *job.Request) bool {
	return r.WantsGPU() && !slices.ContainsFunc(AllGRES(r), func(item job.GRES) bool {
		return item.Type == "" && slices.Contains([]string{job.GPU, "shard", "mps"}, item.Name)
	})
}

// getsLessMemory looks at the jobs whose memory follows the node: as all of it, or by the size of a core or a socket.
func getsLessMemory(d Demand, slot, old Slot) bool {
	isUncounted := !d.partition.CountsMemory && d.Asked.Memory.Per == ""
	switch {
	case d.Memory.Size == 0 || isUncounted:
		return slot.Class.Memory < old.Class.Memory
	case d.Memory.Per == job.PerCPU:
		return TimesMiB(slot.Memory, old.Tasks) < TimesMiB(old.Memory, slot.Tasks)
	default:
		return false
	}
}
