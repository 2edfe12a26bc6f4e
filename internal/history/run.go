// Package history reads past and running jobs from Slurm's accounting, through sacct.
package history

import (
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
)

// State is the first word of sacct's State.
type State string

// The states that gsub tells apart. Others, such as BOOT_FAIL and DEADLINE, are kept as printed.
const (
	Pending     State = "PENDING"
	Running     State = "RUNNING"
	Suspended   State = "SUSPENDED"
	Completed   State = "COMPLETED"
	Failed      State = "FAILED"
	Timeout     State = "TIMEOUT"
	Cancelled   State = "CANCELLED"
	OutOfMemory State = "OUT_OF_MEMORY"
	NodeFail    State = "NODE_FAIL"
	Preempted   State = "PREEMPTED" // also when it was then requeued
	Requeued    State = "REQUEUED"
	Resizing    State = "RESIZING" // the job went on with other nodes, in the next run
)

// Bytes is an amount of memory in use.
type Bytes int64

// MiB rounds up.
func (b Bytes) MiB() job.MiB { return job.MiB((b + 1<<20 - 1) >> 20) }

// Resources are summed over all nodes. GPUs are zero where the site does not track them.
type Resources struct {
	Nodes, CPUs, GPUs int
	Memory            job.MiB
	GPUType           string // "" if types are not tracked, or there are several
	GPUParts          int    // shards and MPS shares
}

// Record is what runs and steps have in common. A time that has not come is zero.
type Record struct {
	Name             string // free text
	State            State
	CancelledBy      string // a uid, or ""
	ExitCode, Signal int
	Start, End       time.Time
	Elapsed          time.Duration // less any time suspended
	Nodes            string        // a host list, or ""
	Allocated        Resources
	CPUTime          time.Duration // of a run, the sum of the steps that were read
}

// Run is one stay of a job or an array's task in the queue and on nodes. A requeue begins another.
type Run struct {
	Record
	ID                      string // 7, 18_2, 20+1, or 19_[1,3%2] for tasks that have not started
	RawID                   int64  // what %j stands for
	User, Account, QOS      string
	Partition               string // a list, if it never started
	Submit, Eligible        time.Time
	Limit                   job.Minutes // 0 if it is the partition's
	Requested               Resources
	Constraint, Reservation string
	Reason                  string // the last that it waited for, but for Priority and Resources; None until it starts
	SubmitLine              string // free text, with gsub's additions, and without quotes or #SBATCH lines
	WorkDir                 string
	StdOut, StdErr          string // patterns; only with steps, and only where sacct has them
	SLUID                   string // what %S stands for; likewise
	Steps                   []Step
}

// Step is a script or one srun. While it runs, only Reader.Live has its use.
type Step struct {
	Record
	ID     string // batch, extern, interactive, 0, 1...
	Tasks  int
	MaxRSS Bytes // the largest task's peak; 0 if it was never sampled
	Memory Bytes // the sum of the tasks' peaks
	// GPUPercent and GPUMemory are sums of the tasks' peaks. Unmeasured reads as 0: see Run.GPUReading.
	GPUPercent  int
	GPUMemory   Bytes
	GPUGathered bool // the step has both figures
}

// Step returns the step with that ID, or nil.
func (r *Run) Step(id string) *Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.ID == id }); i >= 0 {
		return &r.Steps[i]
	}
	return nil
}

// Ran reports whether the run was ever given nodes.
func (r *Run) Ran() bool { return !r.Start.IsZero() && r.Nodes != "" }

// Interrupted reports whether Slurm took the run's nodes away, or put it back in the queue.
func (r *Run) Interrupted() bool {
	return r.Ran() && (r.State == Requeued || r.State == Preempted || r.State == NodeFail)
}

// ThroughGsub reports whether gsub ran the command, which it marks in argv[0].
// A salloc with no command needs a true path there.
func (r *Run) ThroughGsub() bool {
	program, _, _ := strings.Cut(r.SubmitLine, " ")
	marks := []string{"gsub/sbatch", "gsub/./sbatch", "gsub/srun", "gsub/salloc"}
	return slices.Contains(marks, program) || strings.HasSuffix(program, "/./salloc")
}

// GPUReading is what a run's steps say of its GPUs.
type GPUReading int

// GPUZero means unused only if other jobs on such nodes read GPUBusy: a node that measures nothing reports zeros.
const (
	GPUUnknown GPUReading = iota
	GPUZero
	GPUBusy
)

// GPUReading believes zeros only from an ended run that lasted several samples, taken at that interval.
func (r *Run) GPUReading(interval time.Duration) GPUReading {
	const severalSamples = 3
	if slices.ContainsFunc(r.Steps, func(s Step) bool { return s.GPUPercent > 0 || s.GPUMemory > 0 }) {
		return GPUBusy
	}
	reading := GPUUnknown
	for _, step := range r.Steps {
		switch {
		case step.ID == "extern":
		case !step.GPUGathered:
			return GPUUnknown
		case interval > 0 && step.Elapsed >= severalSamples*interval && !r.End.IsZero():
			reading = GPUZero
		}
	}
	return reading
}

// Job is a job, an array's task or a heterogeneous job's part. Its own fields are those of its last run.
type Job struct {
	Run
	Earlier []Run // oldest first
}

// Restarts counts the earlier runs that had started, and the time that they had run.
func (j *Job) Restarts() (count int, lost time.Duration) {
	for i := range j.Earlier {
		if run := &j.Earlier[i]; run.Ran() && run.State != Resizing {
			count, lost = count+1, lost+run.Elapsed
		}
	}
	return count, lost
}

// Family returns the id of the run's array or heterogeneous job, or else its own.
func (r *Run) Family() string {
	if end := strings.IndexAny(r.ID, "_+"); end >= 0 {
		return r.ID[:end]
	}
	return r.ID
}

// IsTask reports whether the run belongs to an array.
func (r *Run) IsTask() bool { return strings.Contains(r.ID, "_") }

// sameSubmission tells the runs of one call of sbatch from those of an older job whose id Slurm has used again.
func (r *Run) sameSubmission(other *Run) bool {
	linesDiffer := r.SubmitLine != "" && other.SubmitLine != "" && r.SubmitLine != other.SubmitLine
	isPart := strings.Contains(r.ID, "+")
	sameID := r.Family() == other.Family() && r.IsTask() == other.IsTask()
	return sameID && r.User == other.User && (isPart || !linesDiffer)
}

// Submitted is when the job first joined the queue.
func (j *Job) Submitted() time.Time {
	if len(j.Earlier) > 0 {
		return j.Earlier[0].Submit
	}
	return j.Submit
}

// Group joins runs into jobs, in the order of their first runs. Where Slurm has reused an id, the newest job stands.
func Group(runs []Run) []Job {
	const requeueWithin = 24 * time.Hour // the controller forgets an ended job long before
	order := make([]*Run, len(runs))
	for i := range runs {
		order[i] = &runs[i]
	}
	slices.SortStableFunc(order, func(a, b *Run) int { return a.Submit.Compare(b.Submit) })
	jobs := make([]Job, 0, len(runs))
	index := map[string]int{}
	for _, run := range order {
		i, known := index[run.ID]
		if !known {
			index[run.ID] = len(jobs)
			jobs = append(jobs, Job{Run: *run})
			continue
		}
		before := &jobs[i]
		longAfter := !before.End.IsZero() && run.Submit.Sub(before.End) > requeueWithin
		if longAfter || !run.sameSubmission(&before.Run) {
			*before = Job{Run: *run}
		} else {
			*before = Job{Run: *run, Earlier: append(before.Earlier, before.Run)}
		}
	}
	return jobs
}

// newestSubmission keeps the jobs that were submitted together with the newest. For an id that Slurm has used again,
// sacct also gives older jobs, and the tasks of older arrays that had it as their raw id.
func newestSubmission(jobs []Job) []Job {
	if len(jobs) == 0 {
		return nil
	}
	newest := slices.MaxFunc(jobs, func(a, b Job) int { return a.Submitted().Compare(b.Submitted()) })
	return slices.DeleteFunc(jobs, func(j Job) bool { return !j.sameSubmission(&newest.Run) })
}
