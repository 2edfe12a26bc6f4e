package hold

import (
	"cmp"

	"gsub/internal/cluster"
	"gsub/internal/fit"
)

// settingReasons are found as the cluster is read, and are stored with the snapshot.
// So their entries stand in cluster.Doubts.
func settingReasons() []Reason {
	doubts := cluster.Doubts()
	reasons := make([]Reason, len(doubts))
	for i, doubt := range doubts {
		reasons[i] = Reason{ID: doubt.ID, Text: doubt.Text, Example: Example{Setting: doubt.Example}}
	}
	return reasons
}

// setting names the setting that holds back a change in a fit's partition.
func (h *Judge) setting(change cluster.Change, f fit.Fit) Cause {
	nodes := f.Demand.MinNodes
	if f.OK() && f.Demand.MaxNodes > 1 && !f.OnOneNode(fit.UpNodes) {
		nodes = max(nodes, 2)
	}
	s := h.job.Cluster
	hold := s.HoldOn(change, f.Partition, fit.JobQOS(s, f.Demand.Asked, f.Partition), nodes)
	if hold == nil {
		return Cause{}
	}
	return Cause{hold.ID(), hold.String()}
}

func (h *Judge) settingAgainstMove(m Move) Cause {
	cause := h.setting(cluster.MoveTo, m.To)
	if m.Spare {
		cause = cmp.Or(cause, h.setting(cluster.Lend, m.To))
	}
	if m.Layout.IsBorrowable(m.To.Partition) {
		cause = cmp.Or(cause, h.setting(cluster.Borrow, m.To))
	}
	for _, old := range m.Base {
		cause = cmp.Or(cause, h.setting(cluster.MoveFrom, old))
	}
	return cause
}

// stopsFill is the body of a site test: a setting under which no job is filled.
func stopsFill(applies bool, setting, reason string) []cluster.Hold {
	if !applies {
		return nil
	}
	return []cluster.Hold{{Stops: []cluster.Change{cluster.Fill}, Setting: setting, Reason: reason}}
}
