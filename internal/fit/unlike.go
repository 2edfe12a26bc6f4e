package fit

import (
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Difference is how a class of node is unlike all those that a job could have had.
type Difference int

// The differences, from the nearest to the farthest.
const (
	Alike Difference = iota
	LessMemory
	OtherGPUs
	OtherProcessors
)

func (d Difference) String() string {
	return [...]string{"the same hardware", "less memory", "other GPUs", "other processors"}[d]
}

// Unlike is a class of node that would be new hardware to a job.
type Unlike struct {
	Class      *cluster.Class
	Difference Difference
}

// labelledSlot has the labels of its class read, once for all comparisons.
type labelledSlot struct {
	Slot
	hardware cluster.Hardware
}

// UnlikeNodes lists the classes that the job can use in f, and that are like none that it can use in the others.
func UnlikeNodes(f Fit, others []Fit) (unlike []Unlike) {
	had := map[*cluster.Class]Slot{}
	for _, old := range Usable(others) {
		for _, slot := range old.Slots {
			had[slot.Class] = slot
		}
	}
	var oldSlots []labelledSlot
	for _, slot := range f.Slots {
		if _, isOld := had[slot.Class]; isOld {
			continue
		}
		if oldSlots == nil {
			for class, old := range had {
				oldSlots = append(oldSlots, labelledSlot{old, class.Hardware()})
			}
		}
		if difference := nearestDifference(f.Demand, slot, oldSlots); difference != Alike {
			unlike = append(unlike, Unlike{slot.Class, difference})
		}
	}
	return unlike
}

func nearestDifference(d Demand, slot Slot, oldSlots []labelledSlot) Difference {
	hardware, wantsGPU, namesType := slot.Class.Hardware(), d.Asked.WantsGPU(), NamesGPUType(d.Asked)
	nearest := OtherProcessors
	for _, old := range oldSlots {
		switch {
		case !hardware.RunsProgramsOf(old.hardware):
		case wantsGPU && !hardware.HasGPUsLike(old.hardware, namesType):
			nearest = min(nearest, OtherGPUs)
		case getsLessMemory(d, slot, old.Slot):
			nearest = LessMemory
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
