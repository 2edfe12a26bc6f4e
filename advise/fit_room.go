package advise

import (
	"gsub/internal/cluster"
	"gsub/internal/job"
)

// room is a number of like nodes, with what is taken on each.
type room struct {
	class *cluster.Class
	count int
	used  *cluster.Use // nil for empty nodes
}

// roomView is how much of the live state a question takes into account.
type roomView int

const (
	everyNode  roomView = iota // whatever its state, and empty
	upNodes                    // empty
	upCPUNodes                 // empty, and without GPUs
	freeRoom                   // up, less what is in use
)

func (f Fit) rooms(view roomView) []room {
	var rooms []room
	for _, class := range f.demand.classes {
		if view == upCPUNodes && hasGPUs(class) {
			continue
		}
		if view == everyNode {
			rooms = append(rooms, room{class: class, count: f.demand.permitted(class.Nodes, class.Count)})
			continue
		}
		empty := room{class: class}
		for i := range class.Use {
			use := &class.Use[i]
			if use.State != cluster.Up {
				continue
			}
			if count := f.demand.permitted(use.Nodes, use.Count); view == freeRoom {
				rooms = append(rooms, room{class, count, use})
			} else {
				empty.count += count
			}
		}
		rooms = append(rooms, empty)
	}
	return rooms
}

// permitted counts the nodes of a list that --exclude and --nodelist leave to the job.
func (d demand) permitted(list string, count int) int {
	if d.excluded == nil && d.only == nil {
		return count
	}
	nodes, _ := job.ParseHosts(list) // the snapshot's own
	if d.excluded != nil {
		nodes = nodes.Minus(*d.excluded)
	}
	if d.only != nil {
		return nodes.Len() - nodes.Minus(*d.only).Len()
	}
	return nodes.Len()
}

func (r room) cpus() int {
	if r.used == nil {
		return r.class.CPUs
	}
	return r.class.CPUs - r.used.CPUs
}

func (r room) memory() job.MiB {
	if r.used == nil {
		return r.class.Memory
	}
	return r.class.Memory - r.used.Memory
}

// gres returns how much of a resource the node has, and how much of that is free. An untyped item takes any type.
func (r room) gres(wanted job.GRES) (installed, free int64) {
	for i, have := range r.class.GRES {
		if have.Name == wanted.Name && (wanted.Type == "" || have.Type == wanted.Type) {
			installed, free = installed+have.Count, free+have.Count
			if r.used != nil {
				free -= r.used.Taken(i)
			}
		}
	}
	return installed, free
}
