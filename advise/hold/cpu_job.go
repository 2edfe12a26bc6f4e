package hold

import (
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// cpuJobReasons bear on keeping a job with no GPU off GPU nodes, and on lending it their spare cores.
func cpuJobReasons() []Reason {
	return []Reason{{
		ID: "memory-of-gpu-nodes",
		Text: "The job takes more memory for each CPU than a GPU node has, so it gets no spare cores there. " +
			"A cap on CPUs does not protect the GPUs' memory.",
		Example: Example{Conf: "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8", Args: "--mem=16G"},
		enter: func(m Move) string {
			lends := m.Layout.IsLeftover(m.To.Partition) && !m.Request.WantsGPU()
			return when(lends && !borrowsFairly(m),
				"the job takes more memory for each CPU than its GPU nodes can spare")
		},
	}, {
		ID:       "charged-more-cpus",
		Text:     "The CPU partition's `MaxMemPerCPU` would charge the job for more CPUs.",
		Example:  Example{Conf: "PartitionName=cpu MaxMemPerCPU=16G", Args: "--mem=20G"},
		ownMoves: true, firstOnly: true,
		enter: addsCPUs,
	}, {
		ID:      "lender-adds-cpus",
		Text:    "A leftover partition's `MaxMemPerCPU` would charge the job for more CPUs.",
		Example: Example{Conf: "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8 MaxMemPerCPU=2G", Args: "--mem=3G"},
		enter:   lenderAddsCPUs,
	}, {
		ID: "needs-gpu-nodes",
		Text: "gsub cannot be sure that the job runs without the GPU nodes: the other nodes are too small, " +
			"too few or down.",
		Example: Example{Args: "-c24"},
		narrow: func(l List) string {
			return when(!runsOffGPUNodes(l), "gsub cannot be sure that it runs without the GPU nodes")
		},
		noMove: func(*view.Job) string { return "it has no nodes without GPUs to go to" },
	}}
}

// borrowsFairly reports whether a CPU job leaves the GPU jobs their memory.
func borrowsFairly(m Move) bool {
	if m.To.Demand.WholeNodes {
		return false
	}
	takesTooMuch := func(slot fit.Slot) bool {
		lent := fit.TimesMiB(m.Layout.BorrowersMemory(m.To.Partition, slot.Class), slot.CPUs)
		return !WithinMemory(m.To, slot) && slot.Memory > lent
	}
	return m.Rules.Partitions[m.To.Partition.Name].LimitsMemory() || !slices.ContainsFunc(m.To.Slots, takesTooMuch)
}

// WithinMemory reports whether the job takes no more memory for each CPU than a GPU node has.
func WithinMemory(f fit.Fit, slot fit.Slot) bool {
	uncounted := f.Demand.Memory.Per == "" && !f.Partition.CountsMemory
	return !slot.Class.HasGPUs() || uncounted ||
		fit.TimesMiB(slot.Memory, slot.Class.CPUs) <= fit.TimesMiB(slot.Class.Memory, slot.CPUs)
}

func addsCPUs(m Move) string {
	limit := m.To.Partition.MaxMemory
	if limit.Per != job.PerCPU || len(m.Base) == 0 || m.Cluster.HasGPUNodes(m.To.Partition) {
		return ""
	}
	adds := slices.ContainsFunc(m.Base[0].Slots, func(old fit.Slot) bool {
		return !old.Class.HasGPUs() && old.Memory > fit.TimesMiB(limit.Size, old.CPUs)
	})
	return when(adds, "its MaxMemPerCPU would charge the job for more CPUs")
}

func lenderAddsCPUs(m Move) string {
	limit := m.To.Partition.MaxMemory
	if limit.Per != job.PerCPU || !m.Spare || !m.Layout.IsLeftover(m.To.Partition) {
		return ""
	}
	unlimited := *m.To.Partition
	unlimited.MaxMemory = job.Memory{}
	asAsked := fit.In(m.Cluster, m.To.Demand.Asked, &unlimited)
	adds := slices.ContainsFunc(asAsked.Slots, func(slot fit.Slot) bool {
		return slot.Memory > fit.TimesMiB(limit.Size, slot.CPUs)
	})
	return when(adds, "its MaxMemPerCPU would charge the job for more CPUs")
}

// runsOffGPUNodes reports whether the job is sure to be accepted, and to run on CPU nodes or leftover cores.
func runsOffGPUNodes(l List) bool {
	mayRefuse := func(f fit.Fit) bool {
		return !f.OK() && (f.Obstacle.RefusesList || l.Cluster.Settings.PartitionLimits == cluster.EnforceAll)
	}
	runs := func(f fit.Fit) bool {
		f = l.judge.excusingOwnQOS(f)
		// The user chose a lone partition, so a doubt about access to it is the same with and without gsub.
		open := f.Access == job.Yes || len(l.Base) == 1
		nodes := fit.UpCPUNodes
		if l.Layout.IsLeftover(f.Partition) {
			nodes = fit.UpNodes
		}
		return open && f.Demand.Asked.Understood() && f.SureOn(nodes) && !l.Splits(f, nodes)
	}
	return !slices.ContainsFunc(l.To, mayRefuse) && slices.ContainsFunc(l.To, runs)
}
