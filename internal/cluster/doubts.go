package cluster

// Doubt is a kind of setting that holds changes back. These are the entries of advise/hold's list that are
// found as the cluster is read, and stored with the snapshot.
type Doubt struct {
	ID        string
	Stops     []Change
	MultiNode bool   // only for jobs that need several nodes
	Reason    string // a clause that follows the setting
	Text      string // for the manual
	Example   string

	// Key and Words are the test: any of the words in that key of slurm.conf, a partition or a QOS.
	// A star stands for any ending.
	// A doubt that takes more than a word is raised by its id.
	Key, Words string
}

// UnknownSetting is the id of the doubt about a word that gsub has never heard of. What it stops depends on its key.
const UnknownSetting = "unknown-setting"

// Doubts lists them all.
func Doubts() []Doubt {
	all := []Change{MoveTo, MoveFrom, Exclude, Fill}
	leaveOrFill := []Change{MoveFrom, Exclude, Fill}
	return []Doubt{{
		ID: "cons-res", Stops: []Change{Fill}, Key: "SelectType", Words: "cons_res cray_aries",
		Reason:  "--cpus-per-gpu and --mem-per-gpu need select/cons_tres",
		Text:    "No fill: Slurm refuses `--cpus-per-gpu`.",
		Example: "SelectType=select/cons_res",
	}, {
		ID: "cli-filter", Stops: all, Key: "CliFilterPlugins", Words: "lua",
		Reason:  "the site's filter may set the partition or the CPUs after gsub has",
		Text:    "No change at all: the filter may pick a partition, or set `-c`, which is fatal beside the fill.",
		Example: "CliFilterPlugins=lua",
	}, {
		ID: "partition-plugin", Stops: leaveOrFill,
		Reason: "a job that names no partition may run in another",
		Text: "No change in the default partition: the job may run elsewhere, on smaller nodes. " +
			"`all_partitions` stops only the fill.",
		Example: "JobSubmitPlugins=partition",
	}, {
		ID: "federation", Stops: all,
		Reason:  "the job would lose the other clusters, whose partitions and nodes gsub does not see",
		Text:    "No change at all: a job that names this cluster's partition loses the other clusters.",
		Example: "Federation=campus",
	}, {
		ID: "topology", Stops: []Change{MoveTo, Exclude}, MultiNode: true,
		Reason: "the network may not join the nodes that would be left to the job",
		Text: "A job of several nodes is not moved, unless the topology is a tree with one root. " +
			"Slurm refuses it if no switch or block joins the nodes that are left.",
		Example: "TopologyPlugin=topology/block",
	}, {
		ID: "pack-nodes", Stops: []Change{Fill}, MultiNode: true, Key: "SelectTypeParameters", Words: "CR_Pack_Nodes",
		Reason:  "with more CPUs, srun would pack the tasks onto fewer of the job's nodes",
		Text:    "No fill for a job of several nodes: srun would pack its tasks onto fewer.",
		Example: "SelectTypeParameters=CR_Pack_Nodes",
	}, {
		ID: "mcs-labels", Stops: []Change{Lend}, Key: "MCSParameters", Words: "select",
		Reason:  "a job would shut GPU jobs with other labels out of the whole node",
		Text:    "No spare cores are lent: one CPU job would shut GPU jobs with other labels out of the node.",
		Example: "MCSParameters=select",
	}, {
		ID: "slow-preemption", Stops: []Change{Borrow}, Key: "PreemptParameters", Words: "min_exempt_priority*",
		Reason: "a GPU job could not have its cores back in time",
		Text: "No borrowing where `PreemptExemptTime` or `GraceTime` is over ten minutes, or under " +
			"`min_exempt_priority`.",
		Example: "PreemptExemptTime=1:00:00",
	}, {
		ID: "overtime", Stops: []Change{MoveTo},
		Reason:  "jobs may run further past their time limit in the default partition",
		Text:    "No move to a partition whose `OverTimeLimit` is below the default's: the job would be ended sooner.",
		Example: "PartitionName=cpu OverTimeLimit=0",
	}, {
		ID: "alternate", Stops: leaveOrFill,
		Reason:  "the partition is closed, and Slurm sends its jobs there",
		Text:    "No change in a closed partition whose jobs Slurm sends elsewhere.",
		Example: "PartitionName=all State=INACTIVE Alternate=spare",
	}, {
		ID: "hidden-reservations", Stops: []Change{Exclude},
		Reason:  "a reservation that you may not see could take the nodes that would be left to the job",
		Text:    "No job is kept off GPU nodes: a hidden reservation may take the others.",
		Example: "PrivateData=reservations",
	}, {
		ID: "relative-qos", Stops: []Change{MoveTo, Fill}, Key: "Flags", Words: "Relative",
		Reason:  "its limits are percentages",
		Text:    "No move or fill under a QOS whose limits are percentages.",
		Example: "QOS normal Flags=Relative",
	}, {
		ID: UnknownSetting, Stops: []Change{Fill},
		Reason: "gsub does not know what this does",
		Text: "A word that gsub does not know stops only what its setting bears on, in that partition, QOS " +
			"or reservation.",
		Example: "SelectTypeParameters=CR_Novel",
	}}
}

// Hold applies the doubt to a setting, given in the words of slurm.conf or sacctmgr.
func (d Doubt) Hold(setting string) Hold {
	return Hold{Cause: d.ID, Stops: d.Stops, MultiNode: d.MultiNode, Setting: setting, Reason: d.Reason}
}

// HoldFor applies the doubt with that id.
func HoldFor(id, setting string) Hold {
	for _, doubt := range Doubts() {
		if doubt.ID == id {
			return doubt.Hold(setting)
		}
	}
	panic("no doubt has the id " + id)
}

// ID is that of the hold's Doubt. Older snapshots have only the reason.
func (h *Hold) ID() string {
	for _, doubt := range Doubts() {
		if doubt.ID == h.Cause || doubt.Reason == h.Reason {
			return doubt.ID
		}
	}
	return UnknownSetting
}
