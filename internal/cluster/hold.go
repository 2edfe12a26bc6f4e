package cluster

import (
	"slices"
	"strings"
)

// Change is a kind of thing that gsub does to a job.
type Change string

// The changes that a setting can hold back.
const (
	MoveTo   Change = "move-to"   // naming a partition that the job did not have
	MoveFrom Change = "move-from" // taking away a partition that it had
	Exclude  Change = "exclude"   // taking nodes from the job, with --exclude or by a move
	Fill     Change = "fill"      // adding an amount for each GPU
	Lend     Change = "lend"      // sending a job with no GPU to the spare cores of GPU nodes
	Borrow   Change = "borrow"    // adding a partition in which GPU jobs may preempt it
)

// Hold is a setting under which gsub cannot be sure that a change is harmless.
type Hold struct {
	Cause     string   `json:"cause,omitempty"` // the id of its Doubt
	Stops     []Change `json:"stops"`
	Partition string   `json:"partition,omitempty"`  // only there
	QOS       string   `json:"qos,omitempty"`        // only for jobs under it, as their own or their partition's
	MultiNode bool     `json:"multi_node,omitempty"` // only for jobs that need several nodes
	Setting   string   `json:"setting"`              // in the words of slurm.conf or sacctmgr
	Reason    string   `json:"reason"`
}

func (h *Hold) String() string { return h.Setting + ": " + h.Reason }

// HoldOn returns what holds back a change in a partition, or nil. The partition is the one that the job would leave,
// enter, or be narrowed or filled in. qos is the job's own there, and nodes the fewest that it would need there.
func (s *Snapshot) HoldOn(change Change, p *Partition, qos string, nodes int) *Hold {
	applies := func(h *Hold) bool {
		coversQOS := h.QOS == "" || strings.EqualFold(h.QOS, qos) || strings.EqualFold(h.QOS, p.QOS)
		return slices.Contains(h.Stops, change) && (!h.MultiNode || nodes > 1) && coversQOS
	}
	if h := find(s.Settings.Holds, applies); h != nil {
		return h
	}
	return find(p.Holds, applies)
}

// Holds lists the cluster's holds, and then each partition's.
func (s *Snapshot) Holds() []Hold {
	holds := slices.Clone(s.Settings.Holds)
	for i := range s.Partitions {
		holds = append(holds, s.Partitions[i].Holds...)
	}
	return holds
}
