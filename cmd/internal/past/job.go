// Package past explains jobs that have started: how they ended, what they used, and what to ask for next.
package past

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/site"
)

// Site is what an explanation may look up. The functions are called only when their answer matters.
type Site struct {
	Slurm    job.Version
	Rules    *site.Rules
	Interval func() time.Duration     // between samples of a job's use; 0 if none are taken
	Cluster  func() *cluster.Snapshot // nil if it cannot be read
	UserName func(uid string) string  // "" if unknown
	Script   func(*Job) string        // the stored script, or ""
	// GPUJobs returns GPU jobs, with their steps, that ran on any of the nodes at about that time.
	GPUJobs func(nodes job.Hosts, at time.Time) []*history.Run
}

// Job is what accounting and the controller know of one job, task or part.
type Job struct {
	history.Job
	Known     *cluster.Job // nil once the controller has forgotten it
	Accounted bool         // accounting has its present state

	stated *job.Request
}

// Ended reports whether the job has left the queue for good.
func (j *Job) Ended() bool { return !j.End.IsZero() }

// Merge joins the two sources. The controller is the fresher, and only accounting has steps and earlier runs.
func Merge(accounted []history.Job, known []*cluster.Job) []*Job {
	var jobs []*Job
	byID := map[string]*Job{}
	for _, a := range accounted {
		// A row of waiting tasks may still list some that have started.
		if len(known) == 0 || a.State != history.Pending || len(a.Earlier) > 0 {
			byID[a.ID] = &Job{Job: a, Accounted: true}
			jobs = append(jobs, byID[a.ID])
		}
	}
	for _, k := range known {
		j, run := byID[k.Shown], runOf(k)
		switch {
		case j == nil:
			j = &Job{Job: history.Job{Run: run}}
			jobs = append(jobs, j)
		case j.Ended() && k.Restarts > len(j.Earlier):
			j.Run, j.Earlier, j.Accounted = run, append(j.Earlier, j.Run), false
		case !j.Ended() && j.State != run.State:
			run.Steps, run.SubmitLine = j.Steps, j.SubmitLine
			j.Run, j.Accounted = run, false
		case j.Ended() && j.State == run.State && k.ExitCode > 0:
			j.ExitCode = k.ExitCode // accounting may have folded it
		}
		j.Known = k
	}
	return jobs
}

func runOf(k *cluster.Job) history.Run {
	nodes, _ := job.ParseHosts(k.Nodes) // with no count, the job is taken to have had one
	run := history.Run{ID: k.Shown, User: k.User, Partition: k.Partition, Limit: k.Limit, WorkDir: k.WorkDir, Record: history.Record{
		Name: k.Name, State: history.State(k.State), ExitCode: k.ExitCode, Signal: k.Signal, Elapsed: k.Elapsed, Nodes: k.Nodes,
		Allocated: history.Resources{Nodes: nodes.Len(), CPUs: k.CPUs, GPUs: k.GPUs, Memory: k.Memory}}}
	run.RawID, _ = strconv.ParseInt(k.ID, 10, 64)
	if !k.Pending() {
		run.Start = k.Start
	}
	if k.Reason == "OutOfMemory" && cluster.IsFinal(k.State) {
		run.State = history.OutOfMemory
	}
	if cluster.IsFinal(k.State) {
		run.End = cmp.Or(k.End, k.Start)
	}
	return run
}

// memoryPerNode is 0 where Slurm hands out none.
func memoryPerNode(r history.Resources) job.MiB { return r.Memory / job.MiB(max(1, r.Nodes)) }

// launched lists the steps that srun started.
func (j *Job) launched() []history.Step {
	return slices.DeleteFunc(slices.Clone(j.Steps), func(s history.Step) bool { return strings.Trim(s.ID, "0123456789+") != "" })
}

// AddLive replaces the running steps, whose use accounting does not have yet, with what sstat says of them.
func (j *Job) AddLive(live []history.Step) {
	for _, step := range live {
		if old := j.Step(step.ID); old != nil {
			step.Start, step.Elapsed, step.Allocated = old.Start, old.Elapsed, old.Allocated
			*old = step
		} else {
			step.Start, step.Elapsed = j.Start, j.Elapsed
			j.Steps = append(j.Steps, step)
		}
	}
}

// Restarts is what requeues have cost.
type Restarts struct {
	Count  int           `json:"count"`
	Lost   *int64        `json:"lost_seconds"` // nil where accounting lacks the earlier runs
	Causes map[Cause]int `json:"causes,omitempty"`
}

// RestartsOf sums over the jobs, and returns nil if none was restarted.
func RestartsOf(jobs ...*Job) *Restarts {
	r := Restarts{Causes: map[Cause]int{}}
	var seconds int64
	for _, j := range jobs {
		count, lost := j.Restarts()
		if count > 0 {
			seconds, r.Lost = seconds+int64(lost/time.Second), &seconds
		} else if j.Known != nil {
			count = j.Known.Restarts
		}
		r.Count += count
		for _, run := range j.Earlier {
			if run.Ran() && run.State != history.Resizing {
				r.Causes[cmp.Or(causeOfState(run.State), Requeued)]++
			}
		}
	}
	if r.Count == 0 {
		return nil
	}
	return &r
}
