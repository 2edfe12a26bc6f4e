package cluster

import (
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
)

// Job is the controller's record of one job, or of the tasks of an array that have not started.
type Job struct {
	ID         string // as scontrol update takes it
	Shown      string // as sacct shows it: 7, 18_2, 19_[1-3%2] or 20+1
	Name       string
	User       string
	State      string // PENDING, RUNNING...
	Reason     string
	Dependency string
	Eligible   string // when --begin lets it start
	Partition  string
	Nodes      string // those that it runs on
	Nice       int
	Part       bool         // of a heterogeneous job
	Options    []job.Option // its request, as sbatch options

	Start, End       time.Time // for a job that waits, backfill's estimate, or zero
	Elapsed          time.Duration
	Limit            job.Minutes // 0 if it is the partition's
	CPUs, GPUs       int         // on all its nodes
	Memory           job.MiB     // likewise
	ExitCode, Signal int
	Restarts         int

	Submit     time.Time
	SubmitLine string       // only newer releases show it
	Settings   []job.Option // the options that do not bear on where it fits, such as --mail-type
	Throttle   int          // how many tasks of its array may run at once; 0 for no limit

	Command, WorkDir string
	StdOut, StdErr   string // older releases leave some of their patterns in
}

// Pending reports whether the job waits.
func (j *Job) Pending() bool { return j.State == "PENDING" }

// IsFinal reports whether a job that the controller shows in this state has ended.
func IsFinal(state string) bool {
	const final = "COMPLETED FAILED TIMEOUT CANCELLED OUT_OF_MEMORY NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE"
	return slices.Contains(strings.Fields(final), state)
}

// OwnJob is one of the user's jobs that has not ended. An array counts once.
type OwnJob struct {
	ID      uint32
	Name    string
	Pending bool // it waits, or some task of it does
}

// License is a counted resource of the whole cluster.
type License struct {
	Name        string
	Total, Free int
}

// Queued is a job, or one task of an array, that the controller still knows.
type Queued struct {
	ID         string // 7, 18_2 or 20+1
	RawID      string // which the tasks of an array share until they start
	State      string
	Reason     string
	Dependency string
	Start      time.Time // for a job that waits, backfill's estimate, or zero
	Request    string    // the same text for like requests
	Name       string

	Submit, End      time.Time // End is an estimate until the job has ended
	Elapsed          time.Duration
	Limit            job.Minutes
	ExitCode, Signal int
	Nodes            string
	Comment, WorkDir string
	Command          string // the script's path, and in 22.05 its arguments; "" for --wrap and standard input
	StdOut, StdErr   string // patterns, but 22.05 fills in its own default
}

// Family returns the id of the job's array or heterogeneous job, or else its own, and the index of an array's task.
func (q *Queued) Family() (id, task string) {
	id, task, _ = strings.Cut(q.ID, "_")
	id, _, _ = strings.Cut(id, "+")
	return id, task
}

// Running is a job that has started and not ended.
type Running struct {
	ID, User, Partition string
	Nodes               job.Hosts
	CPUs                int // on all its nodes
	GPUs                int // likewise
	Memory              job.MiB
	HasGPUs             bool
	TimeLeft            string
	Name                string
}
