package hold

import (
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// Loan is a job with no GPU, and the GPU nodes of a mixed partition onto which it would overflow.
type Loan struct {
	*view.Job
	In    fit.Fit
	Nodes []layout.Overflow
	Safe  job.Hosts // those of them that the job may have now; Judge.Overflow sets it
}

// OverflowFull is the one reason against overflow that rests on how full the nodes are.
const OverflowFull = "overflow-full"

func overflowReasons() []Reason {
	const roomy = "NodeName=g1 CPUs=64 RealMemory=256G Gres=gpu:2; NodeName=g2 Gres=gpu:8"
	return []Reason{{
		ID: "overflow-too-large",
		Text: "The job would take cores that the node's GPUs usually need, " +
			"or more memory for each CPU than the node has.",
		Example: Example{Conf: roomy, Args: "--mem=16G"},
		overflow: func(l Loan) string {
			return when(len(l.Nodes) == 0,
				"no overflow: the job takes more cores or memory than the GPU nodes can spare")
		},
	}, {
		ID:      "overflow-unseen-nodes",
		Text:    "Slurm hides some nodes of the partition. They may have GPUs, and gsub cannot exclude them.",
		Example: Example{Setting: "powered-down cloud nodes, without PrivateData=cloud"},
		overflow: func(l Loan) string {
			return when(l.In.Partition.Unseen > 0, "no overflow: Slurm hides some nodes of "+l.In.Partition.Name)
		},
	}, {
		ID: OverflowFull,
		Text: "There is no room on those nodes for the job, or for all that its array runs at once. " +
			"Jobs that queue for GPU nodes hold back the GPU jobs behind them.",
		Example: Example{Conf: roomy, Args: "-c8 --array=1-100"},
		overflow: func(l Loan) string {
			_, atOnce := l.Request.ArraySize()
			if atOnce <= 1 {
				return when(!l.hasRoom() || l.Safe.Len() == 0,
					"no overflow: the GPU nodes with cores to spare are full")
			}
			room := l.roomForTasks()
			return when(room < atOnce,
				fmt.Sprintf("no overflow: there is room for %d of the array's %d tasks", room, atOnce))
		},
	}}
}

// Overflow narrows a loan to the nodes that suit the job, or says why there is to be none.
func (h *Judge) Overflow(l Loan) (Loan, Cause) {
	if cause := h.setting(cluster.Lend, l.In); cause.Found() {
		return l, cause
	}
	l.Nodes = slices.DeleteFunc(slices.Clone(l.Nodes), func(o layout.Overflow) bool {
		return !slices.ContainsFunc(l.In.Slots, func(slot fit.Slot) bool {
			return slot.Class == o.Class && slot.CPUs <= o.SpareCPUs() && WithinMemory(l.In, slot)
		})
	})
	l.Safe = l.safeNodes()
	return l, h.first(func(r *Reason) string { return run(r.overflow, l) })
}

// safeNodes is the lent nodes, less those whose idle GPUs would lack cores or memory beside the job now.
func (l Loan) safeNodes() (safe job.Hosts) {
	for _, o := range l.Nodes {
		slot := l.In.Slots[slices.IndexFunc(l.In.Slots, func(slot fit.Slot) bool { return slot.Class == o.Class })]
		nodes := o.Nodes
		for i := range o.Class.Use {
			use := &o.Class.Use[i]
			free := o.Class.IdleOn(use)
			lacksCPUs := free.CPUs-slot.CPUs < o.Need.CPUs*free.GPUs
			lacksMemory := l.In.Partition.CountsMemory && free.Memory-slot.Memory < o.Need.Memory*job.MiB(free.GPUs)
			if free.GPUs > 0 && (lacksCPUs || lacksMemory) {
				crowded, _ := job.ParseHosts(use.Nodes) // checked as the snapshot was read
				nodes = nodes.Minus(crowded)
			}
		}
		safe = safe.Union(nodes)
	}
	return safe
}

// hasRoom reports whether the job could start on the lent nodes now. Room on the CPU nodes needs no loan.
func (l Loan) hasRoom() bool {
	l.In.Slots = slices.DeleteFunc(slices.Clone(l.In.Slots), func(slot fit.Slot) bool { return !slot.Class.HasGPUs() })
	return l.count(func(free cluster.Idle, _ layout.Need) cluster.Idle { return free }) > 0
}

// roomForTasks counts the tasks of an array that could start now, and leave each idle GPU what it usually needs.
func (l Loan) roomForTasks() int {
	return l.count(func(free cluster.Idle, need layout.Need) cluster.Idle {
		free.CPUs -= need.CPUs * free.GPUs
		return free
	})
}

// count adds up how many such jobs fit in what the CPU nodes and the lent nodes offer of their free room.
func (l Loan) count(offered func(free cluster.Idle, need layout.Need) cluster.Idle) (jobs int) {
	for _, slot := range l.In.Slots {
		lent := slices.IndexFunc(l.Nodes, func(o layout.Overflow) bool { return o.Class == slot.Class })
		if slot.Class.HasGPUs() && lent < 0 {
			continue
		}
		for i := range slot.Class.Use {
			use := &slot.Class.Use[i]
			if use.State != cluster.Up {
				continue
			}
			nodes, free := use.Count, slot.Class.IdleOn(use)
			if lent >= 0 {
				nodes, free = l.Nodes[lent].Among(use), offered(free, l.Nodes[lent].Need)
			}
			onEach := free.CPUs / max(1, slot.CPUs)
			if l.In.Partition.CountsMemory && slot.Memory > 0 {
				onEach = min(onEach, int(free.Memory/slot.Memory))
			}
			jobs += nodes * max(0, onEach)
		}
	}
	return jobs / max(1, l.In.Demand.MinNodes)
}
