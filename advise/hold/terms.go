package hold

import (
	"fmt"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// original is what the job has in one partition under plain sbatch.
type original struct {
	fit.Fit
	allowance fit.Allowance
	billing   int64
	perNode   map[*cluster.Class]int // how many such jobs a node holds
}

func originalsOf(j *view.Job) []original {
	var all []original
	for _, f := range fit.Usable(j.Base) {
		s := original{f, f.Allowance(), f.Billing(), make(map[*cluster.Class]int, len(f.Slots))}
		for _, slot := range f.Slots {
			s.perNode[slot.Class] = f.PerNode(slot)
		}
		all = append(all, s)
	}
	return all
}

// termsReasons hold the new partition against each that the job had.
func termsReasons() []Reason {
	return []Reason{{
		ID: "tighter-limit",
		Text: "A limit there would let fewer such jobs run. " +
			"A limit on submitted jobs must leave room for the array and for 100 jobs, " +
			"about what a workflow engine submits in a minute.",
		Example:   Example{Conf: "QOSName=few MaxJobsPerUser=1; PartitionName=cpu QOS=few"},
		narrowing: true,
		compare:   func(m Move, old original) string { return old.allowance.Lessens(m.To, m.Spare) },
	}, {
		ID: "reserved-nodes",
		Text: "A reservation in the next week could hold the job on the nodes that are left to it. " +
			"One over every node stops nothing.",
		Example:   Example{Conf: "ReservationName=repair Nodes=c[1-2] StartTime=60 EndTime=9000", Args: "-t90"},
		firstOnly: true, narrowing: true,
		compare: func(m Move, old original) string {
			if r := m.To.Reservations().Delaying(old.Fit); r != nil {
				return fmt.Sprintf("the reservation %s would hold the job on the nodes that are left to it", r.Name)
			}
			return ""
		},
	}, {
		ID:        "shared-cores",
		Text:      "A job that may share cores, in either partition, is moved only to the same `OverSubscribe`.",
		Example:   Example{Conf: "PartitionName=all OverSubscribe=FORCE:2"},
		firstOnly: true, narrowing: true,
		compare: sharesCores,
	}, {
		ID:       "higher-billing",
		Text:     "The job would be billed more. Only a route in the rules file may do that.",
		Example:  Example{Conf: "PartitionName=cpu TRESBillingWeights=CPU=10"},
		ownMoves: true,
		compare: func(m Move, old original) string {
			if billing := m.To.Billing(); m.To.Billed() && billing > old.billing {
				return fmt.Sprintf("its billing would rise from %d to %d (TRESBillingWeights)", old.billing, billing)
			}
			return ""
		},
	}, {
		ID:       "fewer-nodes",
		Text:     "The job gets more nodes where it is, by that partition's `MinNodes`.",
		Example:  Example{Conf: "PartitionName=all MinNodes=2"},
		ownMoves: true,
		compare: func(m Move, old original) string {
			if m.To.Demand.MinNodes >= old.Demand.MinNodes {
				return ""
			}
			return fmt.Sprintf("the MinNodes=%d of %s gives the job more nodes",
				old.Partition.MinNodes, old.Partition.Name)
		},
	}, {
		ID:   "packed-tasks",
		Text: "The job's tasks could land on fewer nodes, and its memory is for each node or socket.",
		Example: Example{
			Conf: "NodeName=c3 CPUs=32 RealMemory=64G; PartitionName=cpu Nodes=c[1-3]",
			Args: "-n24 --mem=8G", Script: "srun ./simulate",
		},
		ownMoves: true,
		compare:  packsTasks,
	}, {
		ID: "part-of-a-socket",
		Text: "After Slurm 22.05, under `CR_Socket`, " +
			"a job whose memory follows its CPUs could get part of a socket, and so less memory.",
		Example:  Example{Conf: "Slurm=26.05 SelectTypeParameters=CR_Socket_Memory"},
		ownMoves: true,
		compare: func(m Move, _ original) string {
			return when(m.To.Demand.Memory.Per == job.PerCPU && m.To.Partition.MayGivePartOfASocket(m.Request.Slurm),
				"SelectTypeParameters=CR_Socket: beside another partition's jobs it may get part of a socket, "+
					"and less memory")
		},
	}, {
		ID: "later-start",
		Text: "The new partition's defaults, or its `MaxCPUsPerNode` or `MaxCPUsPerSocket`, " +
			"would keep a GPU job from GPUs that are idle now.",
		Example:  Example{Conf: "NodeName=g[1-2] CPUAlloc=30; PartitionName=gpu DefCpuPerGPU=4", Args: "-G1"},
		ownMoves: true, firstOnly: true,
		compare: laterStart,
	}, {
		ID: "held-nodes",
		Text: "Jobs of the old partition, which has `OverSubscribe=YES`, " +
			"could keep this job off their nodes once it has left.",
		Example:  Example{Conf: "PartitionName=all OverSubscribe=YES:4"},
		ownMoves: true, firstOnly: true,
		compare: func(m Move, old original) string {
			from := old.Partition
			if !from.MayKeepNodesToItself() || m.To.Demand.Asked.Has("oversubscribe") {
				return ""
			}
			return fmt.Sprintf("under the OverSubscribe=%s of %s, a job there could keep this one off its node",
				from.OverSubscribe, from.Name)
		},
	}, {
		ID:       "lower-tier",
		Text:     "The new partition has a lower `PriorityTier`.",
		Example:  Example{Conf: "PartitionName=all PriorityTier=2"},
		ownMoves: true, firstOnly: true,
		compare: func(m Move, old original) string {
			if m.To.Partition.Tier >= old.Partition.Tier {
				return ""
			}
			return fmt.Sprintf("its PriorityTier would fall from %d to %d", old.Partition.Tier, m.To.Partition.Tier)
		},
	}, {
		ID:       "lower-priority",
		Text:     "The new partition has a lower `PriorityJobFactor`, so later jobs would overtake this one.",
		Example:  Example{Conf: "PriorityWeightPartition=1000; PartitionName=all PriorityJobFactor=10"},
		ownMoves: true, firstOnly: true,
		compare: func(m Move, old original) string {
			from, to := old.Partition.JobFactor, m.To.Partition.JobFactor
			if to >= from || m.Cluster.Settings.IgnoresJobFactor {
				return ""
			}
			return fmt.Sprintf("its PriorityJobFactor would fall from %d to %d", from, to)
		},
	}, {
		ID: "other-task-count",
		Text: "The job states no tasks, and would get another number of CPUs. " +
			"`SLURM_TASKS_PER_NODE` follows them, and so do the ranks of mpirun.",
		Example:  Example{Conf: "PartitionName=all DefCpuPerGPU=2; PartitionName=gpu DefCpuPerGPU=4", Args: "-G1"},
		ownMoves: true,
		compare:  changesTaskCount,
	}, {
		ID:       "fewer-on-a-node",
		Text:     "The new partition's caps and defaults fit fewer such jobs on a node.",
		Example:  Example{Conf: "PartitionName=cpu MaxCPUsPerNode=8"},
		ownMoves: true, firstOnly: true,
		compare: func(m Move, old original) string {
			for _, slot := range m.To.Slots {
				if m.To.PerNode(slot) < old.perNode[slot.Class] {
					return "its caps and defaults fit fewer such jobs on " + slot.Class.Nodes
				}
			}
			return ""
		},
	}}
}

// sharesCores also stops a move that gains sharing: a job that shares does not start beside those that do not.
func sharesCores(m Move, old original) string {
	from, to := old.Partition, m.To.Partition
	for _, p := range []*cluster.Partition{from, to} {
		shares := p.Oversubscribes || (m.To.Demand.Asked.Has("oversubscribe") && p.SharesOnRequest())
		if shares && to.OverSubscribe != from.OverSubscribe {
			return fmt.Sprintf("the job may share cores under the OverSubscribe=%s of %s", p.OverSubscribe, p.Name)
		}
	}
	return ""
}

func packsTasks(m Move, old original) string {
	d := m.To.Demand
	bySocket := m.To.Partition.Unit == cluster.BySocket && d.Memory.Per == job.PerCPU
	byNode := d.Memory.Per == job.PerNode && d.Memory.Size > 0
	followsNodes := m.To.Partition.CountsMemory && (byNode || bySocket)
	if !followsNodes || d.MinNodes == d.MaxNodes {
		return ""
	}
	mostBefore := 0 // on the kind of node that the job is sent to
	for _, slot := range old.Slots {
		if slot.Class.HasGPUs() == m.Request.WantsGPU() {
			mostBefore = max(mostBefore, slot.Tasks)
		}
	}
	for _, slot := range m.To.Slots {
		isSameKind := slot.Class.HasGPUs() == m.Request.WantsGPU()
		if isSameKind && mostBefore > 0 && slot.Tasks > mostBefore {
			return fmt.Sprintf("%d of its tasks, and not %d, could share one node's memory", slot.Tasks, mostBefore)
		}
	}
	return ""
}

func laterStart(m Move, old original) string {
	if !m.Request.WantsGPU() {
		return ""
	}
	to, before := m.To, []fit.Fit{old.Fit}
	longer := to.Time > old.Time && len(m.Cluster.Reservations) > 0
	larger := to.Demand.CPUsPerGPU > old.Demand.CPUsPerGPU || to.Demand.Memory != old.Demand.Memory ||
		to.Partition.MemoryPerGPU > old.Partition.MemoryPerGPU
	if (longer || larger) && losesAStart(m.Job, before, []fit.Fit{to}) {
		return "its default time, CPUs or memory would keep the job from GPUs that are idle now"
	}
	if limit := capOf(to); limit != "" && losesAStart(m.Job, before, []fit.Fit{to.WithCapCountingAll()}) {
		return "its " + limit + " may be used up beside GPUs that are idle now"
	}
	return ""
}

func changesTaskCount(m Move, old original) string {
	if m.Request.Command == job.Srun {
		return "" // its tasks see the count of their step
	}
	before := make(map[*cluster.Class]int, len(old.Slots))
	for _, slot := range old.Slots {
		before[slot.Class] = old.TasksFromCPUs(slot)
	}
	for _, slot := range m.To.Slots {
		from, hadNode := before[slot.Class]
		switch to := m.To.TasksFromCPUs(slot); {
		case hadNode && from > 0 && mayTakeMoreSockets(m.To, old.Fit):
			return "DefCpuPerGPU could give it more sockets, and SLURM_TASKS_PER_NODE with them, as it states no --ntasks"
		case !hadNode || to == from:
		case min(from, to) > 0:
			return fmt.Sprintf("its SLURM_TASKS_PER_NODE would be %d and not %d, as it states no --ntasks", to, from)
		case m.To.MemoryAddsCPUs() || old.MemoryAddsCPUs():
			return "MaxMemPerCPU could change its SLURM_TASKS_PER_NODE, as it states no --ntasks"
		}
	}
	return ""
}

// mayTakeMoreSockets reports whether the job gains default CPUs, which Slurm deals out over whole sockets.
func mayTakeMoreSockets(to, old fit.Fit) bool {
	return to.Partition.Unit == cluster.BySocket && to.Demand.CPUsPerGPU > max(1, old.Demand.CPUsPerGPU)
}
