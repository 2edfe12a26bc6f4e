// Package report replays a cluster's accounting against its nodes, and tells how much GPU time was stranded,
// by what and by whom.
package report

import (
	"time"
)

// Report is also the JSON. Hours are not rounded.
type Report struct {
	Version int       `json:"version"`
	Cluster string    `json:"cluster"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	// Estimated is set where the nodes of that time were not today's.
	Estimated       bool             `json:"estimated"`
	HardwareChanges []HardwareChange `json:"hardware_changes"`

	GPUHours struct {
		Hours
		// Unused is nil where use is not measured. It is a part of Measured, the allocated hours that could be judged.
		Unused   *float64 `json:"unused"`
		Measured float64  `json:"use_measured"`
		// Unasked came with whole nodes, beyond the GPUs that GPU jobs asked for.
		Unasked float64 `json:"allocated_unasked"`
		// Blocked is stranded for the needs of the jobs that waited, where Stranded is for the least need.
		Blocked float64 `json:"stranded_for_waiting_jobs"`
	} `json:"gpu_hours"`
	ByCause      []CauseHours `json:"stranded_by_cause"`
	ByUser       []UserHours  `json:"stranded_by_user"`
	ByAccount    []GroupHours `json:"by_account"`
	ByPartition  []GroupHours `json:"by_partition"`
	WorstJobs    []*JobHours  `json:"worst_jobs"`
	UnusedByUser []UserHours  `json:"unused_by_user"`
	Classes      []ClassHours `json:"node_classes"`
	Days         []Day        `json:"days"`
	Jobs         Jobs         `json:"jobs"`
	Waits        struct {
		GPU Waits `json:"gpu_jobs"`
		CPU Waits `json:"cpu_jobs"`
	} `json:"waits"`
	Restarts  Restarts `json:"restarts"`
	RulesFile string   `json:"rules_file,omitempty"`
	Rules     []Rule   `json:"rules"`
	Cure      *Cure    `json:"cure"`
	Notes     []string `json:"notes"` // what accounting cannot tell
}

// Hours are GPU-hours. What is not allocated, stranded or down was free for any job.
type Hours struct {
	Total     float64 `json:"total"`
	Allocated float64 `json:"allocated"`
	Down      float64 `json:"down"`
	Stranded  float64 `json:"stranded"`
	// These are parts of Stranded: while a GPU job waited for such nodes, and while a job's part of the node was a guess.
	WhileWaiting float64 `json:"stranded_while_waiting"`
	Assumed      float64 `json:"stranded_assumed"`
}

func (h *Hours) add(more Hours) {
	h.Total += more.Total
	h.Allocated += more.Allocated
	h.Down += more.Down
	h.Stranded += more.Stranded
	h.WhileWaiting += more.WhileWaiting
	h.Assumed += more.Assumed
}

func (h Hours) free() float64 { return max(0, h.Total-h.Allocated-h.Stranded-h.Down) }

// Cause is what held the part of a node that its idle GPUs lacked.
type Cause string

// A GPU that lacked both a core and memory counts under the jobs that held the cores.
const (
	CPUJobs Cause = "cpu-jobs"
	GPUJobs Cause = "gpu-jobs"
	Memory  Cause = "memory"
)

// CauseHours is the stranding that one cause accounts for.
type CauseHours struct {
	Cause    Cause   `json:"cause"`
	GPUHours float64 `json:"gpu_hours"`
}

// UserHours is what one user's jobs account for.
type UserHours struct {
	User     string  `json:"user"`
	GPUHours float64 `json:"gpu_hours"`
}

// GroupHours is for the jobs of one account or partition.
type GroupHours struct {
	Name      string  `json:"name"`
	Allocated float64 `json:"allocated"`
	Stranded  float64 `json:"stranded"`
}

// JobHours is what one run of a job stranded.
type JobHours struct {
	JobID     string  `json:"job_id"`
	User      string  `json:"user"`
	Account   string  `json:"account"`
	Partition string  `json:"partition"`
	Cause     Cause   `json:"cause"`
	GPUHours  float64 `json:"gpu_hours"`
}

// HardwareChange is a change in the cluster's totals, within the period or after it.
type HardwareChange struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

// ClassHours is for like nodes.
type ClassHours struct {
	Nodes string `json:"nodes"`
	GPUs  string `json:"gpus"` // of one node: "4 a100"
	Hours Hours  `json:"gpu_hours"`
}

// Day is one in the local time zone. Its jobs are those that first appear in it.
type Day struct {
	Date  string `json:"date"`
	Hours Hours  `json:"gpu_hours"`
	Jobs  Jobs   `json:"jobs"`
}

// Jobs counts each started task of an array as one, and a requeued job once.
type Jobs struct {
	Total       int `json:"total"`
	ThroughGsub int `json:"through_gsub"`
}

// Waits run from when a job could first have started to when it did.
type Waits struct {
	Started      int     `json:"started"`
	StillWaiting int     `json:"still_waiting"`
	Mean         float64 `json:"mean_seconds"`
	Median       int32   `json:"median_seconds"`
	P95          int32   `json:"p95_seconds"`
}

// Restarts is about the runs that were preempted, were requeued or lost a node.
type Restarts struct {
	Interrupted  int     `json:"interrupted"`
	Preempted    int     `json:"preempted"`
	Count        int     `json:"count"` // of those, the ones that were queued again
	LostCPUHours float64 `json:"lost_cpu_hours"`
	LostGPUHours float64 `json:"lost_gpu_hours"`
}

// Rule is what a route, rule or level would have done to past jobs.
type Rule struct {
	ID       string    `json:"id"`
	Jobs     int       `json:"jobs"`
	Users    int       `json:"users"`
	Changed  int       `json:"changed"`
	Warned   int       `json:"warned"` // notes too
	Refused  int       `json:"refused"`
	Examples []Example `json:"examples"`
	Doubt    string    `json:"doubt,omitempty"`

	users map[string]bool
}

// Example is one job that a rule would have touched.
type Example struct {
	JobID   string `json:"job_id"`
	User    string `json:"user"`
	Outcome string `json:"outcome"`
}

// Cure is what the audit offers against the largest cause.
type Cure struct {
	Cause  Cause       `json:"cause"`
	Points []CurePoint `json:"points"`
}

// CurePoint is one point of the audit.
type CurePoint struct {
	ID      string   `json:"id"`
	Problem string   `json:"problem"`
	Cost    string   `json:"cost,omitempty"`
	Lines   []string `json:"lines"`
}
