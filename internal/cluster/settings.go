package cluster

import (
	"slices"

	"gsub/internal/job"
)

// Settings has the few cluster-wide settings that decisions and the audit need.
type Settings struct {
	Unit          Unit       `json:"unit"`
	CountsMemory  bool       `json:"counts_memory,omitempty"`
	TasksPerCore  bool       `json:"one_task_per_core,omitempty"` // CR_ONE_TASK_PER_CORE
	BindsGPUs     bool       `json:"enforce_binding,omitempty"`   // ENFORCE_BINDING_GRES
	DefaultMemory job.Memory `json:"default_memory,omitzero"`
	MaxMemory     job.Memory `json:"max_memory,omitzero"`
	CPUsPerGPU    int        `json:"default_cpus_per_gpu,omitempty"`
	MemoryPerGPU  job.MiB    `json:"default_mib_per_gpu,omitempty"`

	PartitionLimits Enforcement `json:"enforce_partition_limits,omitempty"`
	Preemption      string      `json:"preemption,omitempty"` // "partition_prio", "qos" or none
	TakesTurns      bool        `json:"gang,omitempty"`       // PreemptMode=GANG
	JobSubmit       []string    `json:"job_submit_plugins,omitempty"`
	OwnExport       bool        `json:"own_export,omitempty"` // the Lua plugin runs only the script that gsub exported
	CLIFilters      []string    `json:"cli_filter_plugins,omitempty"`

	Accounting bool     `json:"accounting,omitempty"`
	Enforce    []string `json:"accounting_enforce,omitempty"` // associations, limits, qos, with those that they imply
	TRES       []string `json:"accounting_tres,omitempty"`    // the gres/ items of AccountingStorageTRES

	Backfill            bool     `json:"backfill,omitempty"`
	SchedulerParameters []string `json:"scheduler_parameters,omitempty"`

	// IgnoresFairShare says that what a user has used is known to have no weight in a job's priority.
	IgnoresFairShare bool `json:"ignores_fair_share,omitempty"`
	// IgnoresJobFactor says that a partition's PriorityJobFactor is known to have no weight in a job's priority.
	IgnoresJobFactor bool `json:"ignores_job_factor,omitempty"`

	// MaxArraySize is one more than the highest index. It is 0 if not known, or with arrays turned off.
	MaxArraySize  int         `json:"max_array_size,omitempty"`
	AppendsLogs   bool        `json:"appends_logs,omitempty"` // JobFileAppend
	OverTimeLimit job.Minutes `json:"over_time_minutes,omitempty"`
	PrivateData   []string    `json:"private_data,omitempty"`   // in lower case and in the plural; see Hides
	PriorityFlags []string    `json:"priority_flags,omitempty"` // in upper case

	Holds []Hold `json:"holds,omitempty"` // those about no one partition; see Snapshot.HoldOn
}

// Enforcement is the value of EnforcePartLimits. With none, a job over a limit waits instead of being refused.
type Enforcement string

// How many partitions of a job's list must admit it.
const (
	EnforceAny Enforcement = "any"
	EnforceAll Enforcement = "all"
)

// Enforces reports whether AccountingStorageEnforce covers "associations", "limits" or "qos".
func (s *Settings) Enforces(what string) bool { return slices.Contains(s.Enforce, what) }

// Hides reports whether PrivateData keeps "usage", "jobs", "reservations" or the like from ordinary users.
func (s *Settings) Hides(what string) bool { return slices.Contains(s.PrivateData, what) }

// OffersAllPartitions reports whether a plugin gives every partition to a job that names none.
func (s *Settings) OffersAllPartitions() bool { return slices.Contains(s.JobSubmit, "all_partitions") }

// SitePlugin names a job_submit plugin that may route jobs by the site's own code, or returns "".
func (s *Settings) SitePlugin() string {
	stock := []string{"all_partitions", "defaults", "logging", "partition", "pbs",
		"require_timelimit", "throttle", "cray_aries"}
	for _, name := range s.JobSubmit {
		if !slices.Contains(stock, name) && (name != "lua" || !s.OwnExport) {
			return name
		}
	}
	return ""
}

// ReadsUserDefaults reports whether sbatch takes options from ~/.slurm/defaults.
func (s *Settings) ReadsUserDefaults() bool { return slices.Contains(s.CLIFilters, "user_defaults") }
