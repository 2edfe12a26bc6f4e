package slurm

import "gsub/internal/cluster"

// Each key that Slurm 22.05 to 26.05 prints has a row in judgedKeys, or is listed in keysOf.

type recordKind string

const (
	confRecord        recordKind = "slurm.conf"
	partitionRecord   recordKind = "partition"
	nodeRecord        recordKind = "node"
	reservationRecord recordKind = "reservation"
	qosRecord         recordKind = "QOS"
	associationRecord recordKind = "association"
)

// judgedKey is a setting whose words bear on a change. A plugin goes by its name after the slash.
type judgedKey struct {
	kind     recordKind
	key      string
	safe     string // the words that are modelled, or do not matter
	doubts   []doubt
	unlisted []cluster.Change // what any other word holds back
}

type doubt struct {
	words string
	hold  cluster.Hold
}

const selectWords = `NONE CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory CR_ONE_TASK_PER_CORE
	ENFORCE_BINDING_GRES CR_CORE_DEFAULT_DIST_BLOCK CR_LLN CR_Pack_Nodes CR_NO_DIST_TOPO_BLOCK LL_SHARED_GRES MULTIPLE_SHARING_GRES_PJ
	ONE_TASK_PER_SHARING_GRES OTHER_CONS_RES OTHER_CONS_TRES`

func judgedKeys() []judgedKey {
	fill, enter := []cluster.Change{cluster.Fill}, []cluster.Change{cluster.MoveTo}
	narrow, enterOrFill := []cluster.Change{cluster.MoveTo, cluster.Exclude}, []cluster.Change{cluster.MoveTo, cluster.Fill}
	all := []cluster.Change{cluster.MoveTo, cluster.MoveFrom, cluster.Exclude, cluster.Fill}
	return []judgedKey{
		{confRecord, "SelectType", "cons_tres linear", []doubt{
			{"cons_res cray_aries", cluster.Hold{Stops: fill, Reason: "--cpus-per-gpu and --mem-per-gpu need select/cons_tres"}}}, all},
		{confRecord, "SelectTypeParameters", selectWords, nil, fill},
		{confRecord, "CliFilterPlugins", "none syslog user_defaults", []doubt{
			{"lua", cluster.Hold{Stops: all, Reason: "the site's filter may set the partition or the CPUs after gsub has"}}}, all},
		{confRecord, "MCSParameters", "ondemand enforced noselect ondemandselect privatedata", []doubt{
			{"select", cluster.Hold{Stops: []cluster.Change{cluster.Lend}, Reason: "a job would shut GPU jobs with other labels out of the whole node"}}}, []cluster.Change{cluster.Lend}},
		{confRecord, "NodeFeaturesPlugins", "helpers knl_cray knl_generic", nil, narrow},
		{confRecord, "SchedulerType", "backfill builtin", nil, enter},
		{confRecord, "PreemptType", "none partition_prio qos", nil, enter},
		{confRecord, "PreemptParameters", "reclaim_licenses reorder_count* send_user_signal strict_order suspend_grace_time youngest_first", []doubt{
			{"min_exempt_priority*", slowPreemption("")}}, []cluster.Change{cluster.Borrow}},
		{confRecord, "AccountingStorageEnforce", "none 0 1 2 all associations limits nojobs nosteps qos safe wckeys", nil, enterOrFill},
		{confRecord, "PrivateData", `none all cloud account accounts event events job jobs node nodes partition partitions
			reservation reservations usage user users`, nil, enterOrFill},
		{confRecord, "PriorityFlags", `MAX_TRES MAX_TRES_GRES ACCRUE_ALWAYS CALCULATE_RUNNING DEPTH_OBLIVIOUS FAIR_TREE NO_FAIR_TREE INCR_ONLY
			NO_NORMAL_ALL NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES SMALL_RELATIVE_TO_TIME`, nil, enter},
		{partitionRecord, "SelectTypeParameters", selectWords, nil, enterOrFill},
		{partitionRecord, "OverSubscribe", "NO YES FORCE EXCLUSIVE", nil, all},
		{partitionRecord, "Exclusive", "NO NODE USER TOPO", nil, all},
		{partitionRecord, "PreemptMode", "OFF CANCEL REQUEUE SUSPEND GANG WITHIN PRIORITY", nil, enter},
		{reservationRecord, "Flags", `MAGNETIC HOURLY DAILY WEEKDAY WEEKEND WEEKLY TIME_FLOAT ALL_NODES ANY_NODES FIRST_CORES FLEX FORCE_START
			IGNORE_JOBS MAINT NO_* OVERLAP PART_NODES PURGE_COMP* REPLACE REPLACE_DOWN SPEC_NODES STATIC USER_DELETE`, nil, []cluster.Change{cluster.MoveTo, cluster.MoveFrom, cluster.Exclude}},
		{qosRecord, "Flags", `DenyOnLimit OverPartQOS PartitionMaxNodes PartitionMinNodes PartitionTimeLimit RequiresReservation
			EnforceUsageThreshold NoDecay NoReserve UsageFactorSafe PartQOS Deleted`, []doubt{
			{"Relative", cluster.Hold{Stops: enterOrFill, Reason: "its limits are percentages"}}}, enterOrFill},
	}
}
