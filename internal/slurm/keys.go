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
	safe     string           // the words that are modelled, or do not matter
	unlisted []cluster.Change // what a word holds back that is neither safe nor in cluster.Doubts
}

const selectWords = `NONE CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory
	CR_ONE_TASK_PER_CORE ENFORCE_BINDING_GRES CR_CORE_DEFAULT_DIST_BLOCK CR_LLN
	CR_NO_DIST_TOPO_BLOCK LL_SHARED_GRES MULTIPLE_SHARING_GRES_PJ ONE_TASK_PER_SHARING_GRES OTHER_CONS_RES
	OTHER_CONS_TRES`

func judgedKeys() []judgedKey {
	fill, enter := []cluster.Change{cluster.Fill}, []cluster.Change{cluster.MoveTo}
	lend, borrow := []cluster.Change{cluster.Lend}, []cluster.Change{cluster.Borrow}
	move := []cluster.Change{cluster.MoveTo, cluster.MoveFrom, cluster.Exclude}
	narrow := []cluster.Change{cluster.MoveTo, cluster.Exclude}
	enterOrFill := []cluster.Change{cluster.MoveTo, cluster.Fill}
	all := []cluster.Change{cluster.MoveTo, cluster.MoveFrom, cluster.Exclude, cluster.Fill}
	return []judgedKey{
		{confRecord, "SelectType", "cons_tres linear", all},
		{confRecord, "SelectTypeParameters", selectWords, fill},
		{confRecord, "CliFilterPlugins", "none syslog user_defaults", all},
		{confRecord, "MCSParameters", "ondemand enforced noselect ondemandselect privatedata", lend},
		{confRecord, "NodeFeaturesPlugins", "helpers knl_cray knl_generic", narrow},
		{confRecord, "SchedulerType", "backfill builtin", enter},
		{confRecord, "PreemptType", "none partition_prio qos", enter},
		{confRecord, "PreemptParameters", `reclaim_licenses reorder_count* send_user_signal strict_order
			suspend_grace_time youngest_first`, borrow},
		{confRecord, "AccountingStorageEnforce", `none 0 1 2 all associations limits nojobs nosteps
			qos safe wckeys`, enterOrFill},
		{confRecord, "PrivateData", `none all cloud account accounts event events job jobs node nodes partition
			partitions reservation reservations usage user users`, enterOrFill},
		{confRecord, "PriorityFlags", `MAX_TRES MAX_TRES_GRES ACCRUE_ALWAYS CALCULATE_RUNNING DEPTH_OBLIVIOUS
			FAIR_TREE NO_FAIR_TREE INCR_ONLY NO_NORMAL_ALL NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS
			NO_NORMAL_TRES SMALL_RELATIVE_TO_TIME`, enter},
		{partitionRecord, "SelectTypeParameters", selectWords, enterOrFill},
		{partitionRecord, "OverSubscribe", "NO YES FORCE EXCLUSIVE", all},
		{partitionRecord, "Exclusive", "NO NODE USER TOPO", all},
		{partitionRecord, "PreemptMode", "OFF CANCEL REQUEUE SUSPEND GANG WITHIN PRIORITY", enter},
		{reservationRecord, "Flags", `MAGNETIC HOURLY DAILY WEEKDAY WEEKEND WEEKLY TIME_FLOAT ALL_NODES
			ANY_NODES FIRST_CORES FLEX FORCE_START IGNORE_JOBS MAINT NO_* OVERLAP PART_NODES PURGE_COMP*
			REPLACE REPLACE_DOWN SPEC_NODES STATIC USER_DELETE`, move},
		{qosRecord, "Flags", `DenyOnLimit OverPartQOS PartitionMaxNodes PartitionMinNodes PartitionTimeLimit
			RequiresReservation EnforceUsageThreshold NoDecay NoReserve UsageFactorSafe PartQOS Deleted`, enterOrFill},
	}
}
