package hold

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// Move is a job in a partition that it would be sent to, and that can run it.
type Move struct {
	*view.Job
	To    fit.Fit
	Spare bool // the partition only adds to the first of a list

	bySite bool // a route of the site's names the partition
	judge  *Judge
}

// List is a job in the partitions that it would name.
type List struct {
	*view.Job
	To []fit.Fit

	judge *Judge
}

const (
	longestPartitionList = 1024    // bytes that the controller takes
	longestExclude       = 100_000 // bytes, under Linux's 128 KiB for one argument

	unknownPlacement = "gsub does not know how Slurm places a job with these options"
)

// moveReasons are the doubts that the job would be accepted, and would run as before.
func moveReasons() []Reason {
	return []Reason{{
		ID: "own-association",
		Text: "Slurm refuses a list of partitions if you have an association for one of them alone. " +
			"The job gets one partition.",
		Example: Example{Setting: "an association with Partition=spare"},
		list:    ownAssociation,
	}, {
		ID:      "too-long",
		Text:    "An added `--partition` has at most 1,024 bytes, and an added `--exclude` 100,000.",
		Example: Example{Setting: "an --exclude of 20,000 scattered nodes"},
		option: func(o job.Option) string {
			most := longestExclude
			if o.Name == "partition" {
				most = longestPartitionList
			}
			if len(o.Value) <= most {
				return ""
			}
			return fmt.Sprintf("a --%s may have at most %d bytes", o.Name, most)
		},
	}, {
		ID: "lost-default",
		Text: "The new partition gives less memory or fewer CPUs by default, and gsub cannot state the old amount: " +
			"it was all of the node, or a shell would inherit it.",
		Example: Example{Conf: "PartitionName=all DefMemPerNode=0", Args: "-G1 -c2"},
		list:    lostDefault,
	}, {
		ID: "doubtful-access",
		Text: "gsub cannot tell that the partition admits you, " +
			"as when `PrivateData` hides the accounts above yours.",
		Example: Example{Conf: "PartitionName=cpu AllocNodes=login1"},
		enter:   doubtfulAccess,
	}, {
		ID: "split-tasks",
		Text: "The script has no launcher, and its tasks could have had one node. " +
			"In the new partition they would be split.",
		Example: Example{Args: "-n24"},
		enter:   func(m Move) string { return when(m.Splits(m.To, fit.UpNodes), splitsTasks) },
	}, {
		ID:      "more-nodes",
		Text:    "The new partition's `MinNodes` would give the job more nodes than it asks for.",
		Example: Example{Conf: "PartitionName=cpu MinNodes=2"},
		enter: func(m Move) string {
			least := m.To.Partition.MinNodes
			return when(least > 1 && m.Request.MinNodes < least, "its MinNodes would give the job more nodes")
		},
	}, {
		ID:      "deadline",
		Text:    "The default time limit differs, and Slurm drops a job whose stated limit runs past its `--deadline`.",
		Example: Example{Conf: "PartitionName=all DefaultTime=30", Args: "--deadline=now+1hour"},
		enter: func(m Move) string {
			shorter := func(old fit.Fit) bool { return old.OK() && old.Time < m.To.Time }
			changesTime := statesTime(m.Job, m.To) || slices.ContainsFunc(m.Base, shorter)
			return when(m.Request.Has("deadline") && changesTime, "its time limit could run past the job's deadline")
		},
	}, {
		ID: "other-hardware",
		Text: "The job would need nodes unlike those that it could have had: other processors, other GPUs or, " +
			"where it gets its node's or whole sockets, too little memory. " +
			"Where it can do without them, gsub excludes them and moves it. " +
			"A route in the rules file may send it to any nodes.",
		Example: Example{Conf: "NodeName=g[1-2] Arch=aarch64; PartitionName=all Nodes=c[1-2]", Args: "-G1"},
		enter:   otherHardware,
	}, {
		ID:      "kept-for-others",
		Text:    "The rules file says which jobs the partition `fits`, and this job may not be one.",
		Example: Example{Rules: "partition.cpu.fits = {cpus = '4..'}"},
		enter: func(m Move) string {
			fits := m.Rules.Partitions[m.To.Partition.Name].Fits
			return when(len(fits) > 0 && !m.SurelyMatches(fits, m.To), "the site keeps it for other jobs")
		},
	}, {
		ID: "doubtful-fit",
		Text: "gsub cannot be sure that the job runs there: a limit may bind it, or nodes are down. " +
			"A job whose placement gsub does not know is moved only where it keeps the very same nodes.",
		Example: Example{Conf: "QOSName=small MaxTRESPerJob=mem=8G; PartitionName=cpu QOS=small", Args: "-c9"},
		enter:   doubtfulFit,
	}, {
		ID: "all-partitions",
		Text: "The plugin `all_partitions` offers the job nodes, or easier limits, " +
			"that it would lose by naming a partition.",
		Example: Example{Conf: "JobSubmitPlugins=all_partitions; NodeName=d1 CPUs=32; PartitionName=debug Nodes=d1"},
		chosen:  losesOffers,
	}, {
		ID:      NoBetterPartition,
		Text:    "No other partition that gsub may choose is open to the job and has its nodes.",
		Example: Example{Conf: "PartitionName=gpu MaxTime=60", Args: "-G1 -c2 -t90"},
		noMove: func(j *view.Job) string {
			return when(j.Request.WantsGPU(),
				"no ordinary partition of GPU nodes is open to it and has all the nodes that it could get")
		},
	}}
}

// NoBetterPartition is also the id for a route of the site's whose partitions cannot run the job.
const NoBetterPartition = "no-better-partition"

const splitsTasks = "its tasks would be split over several nodes, and the script uses only the first"

func ownAssociation(l List) string {
	for _, f := range l.To {
		a := l.Cluster.User.Association(l.Request.Account, f.Partition.Name)
		if len(l.To) > 1 && a != nil && a.Partition != "" {
			return "Slurm takes no list of partitions with " + f.Partition.Name +
				", for which you have an association of its own"
		}
	}
	return ""
}

func lostDefault(l List) string {
	running := fit.Usable(l.Base)
	if len(running) == 0 {
		return ""
	}
	old, isShell := running[0], l.Request.Command != job.Sbatch
	for _, f := range l.To {
		per := old.Demand.Memory.Per
		if LosesMemory(f, old) && (per == "" || (per == job.PerGPU && isShell)) {
			return "not to " + f.Partition.Name + ": its default memory may be less"
		}
		if LosesCPUs(f, old) && (isShell || !l.judge.mayStateCPUs(old)) {
			return "not to " + f.Partition.Name + ": it gives each GPU fewer CPUs"
		}
	}
	return ""
}

func (h *Judge) mayStateCPUs(f fit.Fit) bool {
	return !view.StatesCPUs(f.Demand.Asked) && !h.Fill([]fit.Fit{f}).Found() && !h.CPUs([]fit.Fit{f}).Found()
}

// LosesMemory reports whether a job that states no memory may get less by default than it did.
func LosesMemory(f, old fit.Fit) bool {
	now, before := f.Demand.Memory, old.Demand.Memory
	byDefault := f.Demand.Asked.Memory.Per == "" && now.Per != ""
	return byDefault && (now.Per != before.Per || now.Size < before.Size)
}

// LosesCPUs reports whether a job that states no CPUs gets fewer for each GPU by default than it did.
func LosesCPUs(f, old fit.Fit) bool {
	r := f.Demand.Asked
	return r.CPUsPerTask+r.CPUsPerGPU == 0 && f.Demand.CPUsPerGPU < old.Demand.CPUsPerGPU
}

// statesTime reports whether the job has a --time in the fit that its owner did not give.
func statesTime(j *view.Job, f fit.Fit) bool { return j.Request.Time == 0 && f.Demand.Asked.Time != 0 }

// UnlikeNodes lists the nodes of a new partition that would be other hardware to the job.
// bySite is whether the move is that of a route in the rules file.
func UnlikeNodes(j *view.Job, to fit.Fit, bySite bool) (unlike []fit.Unlike) {
	// The site answers for the partitions that its route names, but not for those that gsub adds afterwards.
	if bySite && j.Final == j.Request {
		return nil
	}
	if had := slices.Concat(j.Base, j.Fits); fit.AnyOK(had) {
		return fit.UnlikeNodes(to, had)
	}
	// A job that cannot run where it is still expects the processors of those nodes, unless it has chosen others.
	if len(j.Base) == 0 || fit.NamesGPUType(j.Request) || j.Request.Constraint != "" {
		return nil
	}
	expected := map[string]bool{}
	for _, class := range j.Base[0].Demand.Classes {
		expected[class.Architecture()] = true
	}
	for _, slot := range to.Slots {
		if len(expected) > 0 && !expected[slot.Class.Architecture()] {
			unlike = append(unlike, fit.Unlike{Class: slot.Class, Difference: fit.OtherProcessors})
		}
	}
	return unlike
}

func otherHardware(m Move) string {
	if unlike := UnlikeNodes(m.Job, m.To, m.bySite); len(unlike) > 0 {
		return fmt.Sprintf("the job would find %s on %s", unlike[0].Difference, unlike[0].Class.Nodes)
	}
	isNew := !slices.ContainsFunc(m.Base, func(old fit.Fit) bool { return old.Partition == m.To.Partition })
	hasUnseen := isNew && !m.bySite && m.To.Partition.Unseen > 0 && fit.AnyOK(m.Base)
	return when(hasUnseen, "Slurm does not show the hardware of some of its nodes")
}

func doubtfulAccess(m Move) string {
	to := m.To.Partition
	// A doubt that the job has where it is does not come with the move.
	sameDoubt := func(old fit.Fit) bool { return old.Access != job.No && fit.SameAccess(old.Partition, to) }
	if m.To.Access == job.Yes || slices.ContainsFunc(m.Base, sameDoubt) {
		return ""
	}
	account := fit.Account(m.Cluster, m.Request)
	if len(to.AllowAccounts)+len(to.DenyAccounts) > 0 && m.Cluster.HidesAbove(account) {
		return "its AllowAccounts or DenyAccounts may name an account above " + account + ", which PrivateData hides"
	}
	return "gsub cannot tell that it is open to you"
}

func doubtfulFit(m Move) string {
	f := m.judge.excusingOwnQOS(m.To)
	sure := f.Sure()
	if m.Request.WantsGPU() || !m.Layout.IsLeftover(f.Partition) {
		// A GPU job that cannot run where it is has nothing to lose.
		rescued := m.Request.WantsGPU() && !fit.AnyOK(m.Base) && f.PartitionSure
		sure = sure || rescued || (len(m.Base) == 1 && sameNodesAndTerms(f, m.Base[0]))
	}
	if sure {
		return ""
	}
	return cmp.Or(f.Doubt, when(!f.Demand.Modelled(), unknownPlacement), when(!f.Up(), "too few of its nodes are up"),
		"gsub cannot be sure that the job runs there")
}

// excusingOwnQOS drops doubts about limits that bind the job just as much where it is.
func (h *Judge) excusingOwnQOS(f fit.Fit) fit.Fit {
	association := func(f fit.Fit) *cluster.Association {
		return h.job.Cluster.User.Association(f.Demand.Asked.Account, f.Partition.Name)
	}
	// Slurm cuts a default time down to a limit, but holds a job that states too much.
	if statesTime(h.job, f) {
		return f
	}
	// Another partition may pick another node first, and Slurm tries no second one for a job that a limit holds.
	if f.LimitsTurnOnTheNode() {
		return f
	}
	f.QOSSure = f.QOSSure || slices.ContainsFunc(h.originals(), func(old original) bool {
		sameLimits := old.Partition.QOS == f.Partition.QOS && old.Demand.Asked.QOS == f.Demand.Asked.QOS &&
			association(old.Fit) == association(f)
		return sameLimits && f.Billing() <= old.billing && f.Time <= old.Time
	})
	return f
}

// sameNodesAndTerms reports whether the job has all that it had before.
// Then gsub need not know how Slurm would place it.
func sameNodesAndTerms(f, old fit.Fit) bool {
	p, q := f.Partition, old.Partition
	sure := old.OK() && f.PartitionSure && f.QOSSure
	sameNodes := view.HoldsAll([]fit.Fit{f}, old) && q.Unseen == 0 && f.Demand.NodeLimit() >= old.Demand.NodeLimit()
	sameDefaults := f.Demand.Memory == old.Demand.Memory && f.Demand.CPUsPerGPU == old.Demand.CPUsPerGPU
	sameCaps := p.MaxMemory == q.MaxMemory && p.MaxCPUsPerNode == q.MaxCPUsPerNode &&
		p.MaxCPUsPerSocket == q.MaxCPUsPerSocket
	sameTerms := sameDefaults && sameCaps && p.Unit == q.Unit
	return sure && sameNodes && sameTerms
}

func losesOffers(l List) string {
	if len(l.To) == 0 || len(l.Request.Partitions) > 0 || !l.Cluster.Settings.OffersAllPartitions() {
		return ""
	}
	const plugin = "JobSubmitPlugins=all_partitions also offers it "
	suits := func(class *cluster.Class) bool { return l.Request.WantsGPU() || !class.HasGPUs() }
	kept := view.ClassesOf(l.To...)
	for i := range l.Cluster.Partitions { // the plugin offers hidden ones too, which fit.Everywhere leaves out
		other := fit.In(l.Cluster, l.Request, &l.Cluster.Partitions[i])
		if !other.OK() || other.Access == job.No || !other.Uses(suits) {
			continue
		}
		if other.Uses(func(class *cluster.Class) bool { return suits(class) && !kept[class] }) {
			return plugin + "the nodes of " + other.Partition.Name
		}
		allowance := other.Allowance()
		if limit := allowance.Lessens(l.To[0], false); limit != "" {
			return plugin + "the terms of " + other.Partition.Name + ", and " + limit
		}
	}
	return ""
}
