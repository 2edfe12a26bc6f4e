// Package past explains jobs that have started: how they ended, what they used, and what would cure them.
package past

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/why/joblog"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/site"
)

// Site is what an explanation may look up. The functions are called only when their answer matters.
type Site struct {
	Slurm    job.Version
	Rules    *site.Rules
	Settings func() history.Controller
	Cluster  func() *cluster.Snapshot // nil if it cannot be read
	UserName func(uid string) string  // "" if unknown
	Script   func(*Job) string        // Slurm's copy of the script, or ""
	// GPUJobs returns GPU jobs, with their steps, that ran on any of the nodes at about that time.
	GPUJobs func(nodes job.Hosts, at time.Time) []*history.Run

	// Thorough makes ReadLogs go on for up to a minute, where an answer would settle for a few seconds.
	Thorough bool

	stated map[submission]*job.Request
}

// Job is what accounting and the controller know of one job, task or part.
type Job struct {
	history.Job
	Known     *cluster.Job   // nil once the controller has forgotten it
	Accounted bool           // accounting has its present state
	Comment   string         // only where the job came from a list of the queue
	Log       joblog.Reading // empty until Site.ReadLogs
}

// Ended reports whether the job has left the queue for good.
func (j *Job) Ended() bool { return !j.End.IsZero() }

// WasRefused reports whether sbatch refused the job. Slurm keeps such a job as one that failed on no node.
func (j *Job) WasRefused() bool { return j.State == history.Failed && j.Nodes == "" }

// IsPart reports whether the job is part of a heterogeneous one.
func (j *Job) IsPart() bool { return strings.Contains(j.ID, "+") }

// Merge joins the two sources. The controller is the fresher, and only accounting has steps and earlier runs.
func Merge(accounted []history.Job, known []*cluster.Job) []*Job {
	inQueue := map[string]bool{}
	for _, record := range known {
		run := history.Run{ID: record.Shown}
		inQueue[run.Family()] = true
	}
	var jobs []*Job
	byID := map[string]*Job{}
	for _, row := range accounted {
		// A row of waiting tasks may still list some that have started.
		mayBeStale := inQueue[row.Family()] && row.State == history.Pending && len(row.Earlier) == 0
		if !mayBeStale {
			byID[row.ID] = &Job{Job: row, Accounted: true}
			jobs = append(jobs, byID[row.ID])
		}
	}
	for _, record := range known {
		j := byID[record.Shown]
		if j == nil {
			j = &Job{}
			jobs = append(jobs, j)
		}
		j.update(record)
	}
	return jobs
}

// update takes in what the controller knows better than accounting.
func (j *Job) update(record *cluster.Job) {
	run := runOf(record)
	idWasReused := j.Ended() && record.Restarts == 0 && record.Submit.After(j.End)
	switch {
	case !j.Accounted || idWasReused:
		*j = Job{Job: history.Job{Run: run}}
	case j.Ended() && (record.Restarts > len(j.Earlier) || record.Pending()):
		run.SubmitLine = cmp.Or(run.SubmitLine, j.SubmitLine)
		j.Run, j.Earlier, j.Accounted = run, append(j.Earlier, j.Run), false
	case !j.Ended() && j.State != run.State:
		run.Steps, run.SubmitLine = j.Steps, j.SubmitLine
		j.Run, j.Accounted = run, false
	case j.Ended() && j.State == run.State && record.ExitCode > 0:
		j.ExitCode = record.ExitCode // accounting may have folded it
	}
	j.Known = record
	j.Name = cmp.Or(record.Name, j.Name) // accounting may have lost letters of it
}

func runOf(record *cluster.Job) history.Run {
	nodes, _ := job.ParseHosts(record.Nodes) // with no count, the job is taken to have had one
	run := history.Run{
		ID: record.Shown, User: record.User, Partition: record.Partition, Limit: record.Limit,
		WorkDir: record.WorkDir, Submit: record.Submit, SubmitLine: record.SubmitLine,
		Record: history.Record{
			Name: record.Name, State: history.State(record.State), ExitCode: record.ExitCode, Signal: record.Signal,
			Elapsed: record.Elapsed, Nodes: record.Nodes,
			Allocated: history.Resources{Nodes: nodes.Len(), CPUs: record.CPUs, GPUs: record.GPUs, Memory: record.Memory},
		},
	}
	request := Line{Options: record.Options}
	run.Account, run.QOS = request.Value("account"), request.Value("qos")
	run.Constraint = request.Value("constraint")
	run.Reservation = request.Value("reservation")
	run.RawID, _ = strconv.ParseInt(record.ID, 10, 64)
	if !record.Pending() {
		run.Start = record.Start
	}
	if cluster.IsFinal(record.State) {
		run.End = cmp.Or(record.End, record.Start)
		if record.Reason == "OutOfMemory" {
			run.State = history.OutOfMemory
		}
	}
	return run
}

// NoIndex is the index of a job that is no array's task.
const NoIndex = -1

// Task is one task of an array, or a plain job. Tasks that never started share their Job.
type Task struct {
	Index int
	*Job
}

// TasksOf lists each task of one submission once, in order.
func TasksOf(jobs []*Job) []Task {
	var alone, shared []Task
	for _, j := range jobs {
		_, list, isTask := strings.Cut(j.ID, "_")
		indices := cluster.ParseTasks(list)
		switch {
		case !isTask:
			alone = append(alone, Task{NoIndex, j})
		case len(indices) == 1 && !strings.HasPrefix(list, "["):
			alone = append(alone, Task{indices[0], j})
		default:
			for _, index := range indices {
				shared = append(shared, Task{index, j})
			}
		}
	}
	// A task's own row is newer than the one that it once shared.
	tasks := slices.Concat(alone, shared)
	slices.SortStableFunc(tasks, func(a, b Task) int { return a.Index - b.Index })
	return slices.CompactFunc(tasks, func(a, b Task) bool { return a.Index == b.Index })
}

// Families parts jobs by submission: an array, a heterogeneous job or a plain one. The oldest comes first.
func Families(jobs []*Job) [][]*Job {
	var families [][]*Job
	place := map[string]int{}
	for _, j := range jobs {
		if _, seen := place[j.Family()]; !seen {
			place[j.Family()] = len(families)
			families = append(families, nil)
		}
		families[place[j.Family()]] = append(families[place[j.Family()]], j)
	}
	for _, family := range families {
		slices.SortStableFunc(family, func(a, b *Job) int { return a.Submitted().Compare(b.Submitted()) })
	}
	slices.SortStableFunc(families, func(a, b []*Job) int {
		idA, idB := a[0].Family(), b[0].Family()
		return cmp.Or(a[0].Submitted().Compare(b[0].Submitted()), len(idA)-len(idB), cmp.Compare(idA, idB))
	})
	return families
}

// MemoryPerNode is 0 where Slurm hands out none.
func MemoryPerNode(r history.Resources) job.MiB { return r.Memory / job.MiB(max(1, r.Nodes)) }

// Launched lists the steps that srun started.
func (j *Job) Launched() []history.Step {
	var steps []history.Step
	for _, step := range j.Steps {
		if strings.Trim(step.ID, "0123456789+") == "" {
			steps = append(steps, step)
		}
	}
	return steps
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
