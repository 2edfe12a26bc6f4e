package cluster

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

// Partition is a partition with its limits. A zero limit is no limit.
// Where the partition leaves a memory or GPU default to the cluster, it has the cluster's.
type Partition struct {
	Name    string         `json:"name"`
	Default bool           `json:"default,omitempty"`
	Hidden  bool           `json:"hidden,omitempty"`
	State   PartitionState `json:"state"`
	Classes []int          `json:"classes"`          // indexes into the snapshot's
	Unseen  int            `json:"unseen,omitempty"` // nodes that scontrol hides, as 22.05 does cloud nodes

	DefaultTime      job.Minutes `json:"default_minutes,omitempty"`
	MaxTime          job.Minutes `json:"max_minutes,omitempty"`
	MinNodes         int         `json:"min_nodes,omitempty"`
	MaxNodes         int         `json:"max_nodes,omitempty"`
	MaxCPUsPerNode   int         `json:"max_cpus_per_node,omitempty"`
	MaxCPUsPerSocket int         `json:"max_cpus_per_socket,omitempty"`
	DefaultMemory    job.Memory  `json:"default_memory,omitzero"` // unset: all of the node
	MaxMemory        job.Memory  `json:"max_memory,omitzero"`
	CPUsPerGPU       int         `json:"default_cpus_per_gpu,omitempty"`
	MemoryPerGPU     job.MiB     `json:"default_mib_per_gpu,omitempty"`

	Tier           int  `json:"priority_tier"`
	Preempts       bool `json:"preempt_mode,omitempty"` // PreemptMode is not OFF; see layout.Layout.Preemptible
	Unit           Unit `json:"unit"`
	CountsMemory   bool `json:"counts_memory,omitempty"` // the scheduler hands out memory as well as CPUs
	ExclusiveUser  bool `json:"exclusive_user,omitempty"`
	Oversubscribes bool `json:"oversubscribes,omitempty"` // OverSubscribe=FORCE with several jobs a core

	// Snapshots of earlier versions of gsub lack these.
	JobFactor     int         `json:"priority_job_factor,omitempty"`
	OverSubscribe string      `json:"oversubscribe,omitempty"` // NO, EXCLUSIVE, YES:4 or FORCE:4
	PreemptMode   PreemptMode `json:"preemption,omitempty"`    // off too where the cluster has no PreemptType
	OverTimeLimit job.Minutes `json:"over_time_minutes,omitempty"`
	Billing       string      `json:"billing_weights,omitempty"` // TRESBillingWeights as written; see BillingWeights
	// Other has the further settings that a copy of the partition must state, as Key=Value.
	Other []string `json:"other,omitempty"`
	Holds []Hold   `json:"holds,omitempty"`

	RootOnly         bool     `json:"root_only,omitempty"`
	NoRoot           bool     `json:"no_root,omitempty"`
	NeedsReservation bool     `json:"needs_reservation,omitempty"`
	SubmitHosts      string   `json:"submit_hosts,omitempty"` // AllocNodes
	AllowGroups      []string `json:"allow_groups,omitempty"`
	AllowAccounts    []string `json:"allow_accounts,omitempty"`
	DenyAccounts     []string `json:"deny_accounts,omitempty"`
	AllowQOS         []string `json:"allow_qos,omitempty"`
	DenyQOS          []string `json:"deny_qos,omitempty"`
	QOS              string   `json:"qos,omitempty"`
}

// PartitionState is Slurm's: up, down, drain or inactive.
type PartitionState string

// The states that decisions tell apart. In the other two, submissions are refused.
const (
	PartitionUp   PartitionState = "up"
	PartitionDown PartitionState = "down" // jobs are accepted, and wait
)

// Unit is the smallest part of a node that a job can get.
type Unit string

// The units.
const (
	ByCPU    Unit = "cpu"
	ByCore   Unit = "core"
	BySocket Unit = "socket"
	ByNode   Unit = "node" // OverSubscribe=EXCLUSIVE or select/linear
)

// TimeIfUnstated is the limit of a job without --time.
func (p *Partition) TimeIfUnstated() job.Minutes {
	return cmp.Or(p.DefaultTime, p.MaxTime, job.Unlimited)
}

// Overlap reports whether two partitions have a node in common.
func Overlap(p, q *Partition) bool {
	for i, j := 0, 0; i < len(p.Classes) && j < len(q.Classes); {
		switch {
		case p.Classes[i] == q.Classes[j]:
			return true
		case p.Classes[i] < q.Classes[j]:
			i++
		default:
			j++
		}
	}
	return false
}

// MayGivePartOfASocket reports whether a job that is used to whole sockets, and their memory,
// may get less beside the jobs of another partition.
func (p *Partition) MayGivePartOfASocket(slurm job.Version) bool {
	return p.Unit == BySocket && p.CountsMemory && slurm.Has(release.PartitionsShareSockets)
}

// SharesOnRequest reports whether the partition grants --oversubscribe.
func (p *Partition) SharesOnRequest() bool { return strings.HasPrefix(p.OverSubscribe, "YES") }

// MayKeepNodesToItself reports whether a job of the partition may keep those of others off its node,
// unless they share cores. On 22.05 any job does, and on 24.11 and 26.05 one with --oversubscribe.
func (p *Partition) MayKeepNodesToItself() bool {
	return p.SharesOnRequest() && p.OverSubscribe != "YES:1"
}

// PreemptMode is what becomes of a job that is preempted. It is empty where that is not known.
type PreemptMode string

// The modes.
const (
	PreemptOff     PreemptMode = "off"
	PreemptCancel  PreemptMode = "cancel"
	PreemptRequeue PreemptMode = "requeue"
	PreemptSuspend PreemptMode = "suspend"
)

// BillingWeights returns what one unit of each resource is billed, by the names and units of TRES.
// It is nil if no weight is set.
func (p *Partition) BillingWeights() map[string]float64 {
	var weights map[string]float64
	for item := range strings.SplitSeq(strings.ToLower(p.Billing), ",") {
		name, value, _ := strings.Cut(item, "=")
		number := strings.TrimRight(value, "kmgtpb")
		weight, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(weight) || math.IsInf(weight, 0) {
			continue
		}
		// Mem=0.25G is a quarter for each GiB, and memory is counted in MiB.
		if unit := value[len(number):]; unit != "" {
			steps := 1 + strings.IndexByte("kmgtp", unit[0])
			if name == "mem" || strings.HasPrefix(name, "bb/") {
				steps -= 2
			}
			weight = math.Ldexp(weight, -10*max(0, steps))
		}
		if weights == nil {
			weights = map[string]float64{}
		}
		weights[name] = weight
	}
	return weights
}
