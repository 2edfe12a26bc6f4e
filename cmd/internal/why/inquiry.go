package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/slurm"
)

// Inquiry fetches what why and usage need, each thing once and only if it is needed.
type Inquiry struct {
	*app.Setup
	ctx        context.Context
	books      history.Reader
	snapshot   func() *cluster.Snapshot // nil if it cannot be read
	site       func() *past.Site
	running    func() []cluster.Running
	failed     map[string]*JobReport // the roots of dependencies
	noScripts  bool
	queueErr   error // the last fault of the controller
	historyErr error // and of accounting
}

// NewInquiry asks nothing yet.
func NewInquiry(ctx context.Context, w *app.Setup) *Inquiry {
	q := &Inquiry{Setup: w, ctx: ctx, failed: map[string]*JobReport{}, books: history.Reader{Dir: w.Slurm().Dir}}
	q.snapshot = sync.OnceValue(func() *cluster.Snapshot {
		s, err := w.BusyCluster(ctx, "")
		if err != nil {
			q.Stderr.Say("%v", err)
			return nil
		}
		return s
	})
	q.running = sync.OnceValue(func() []cluster.Running {
		// The user may not be allowed to see them.
		jobs, _ := ask(ctx, func(ctx context.Context) ([]cluster.Running, error) { return w.Slurm().Running(ctx) })
		return jobs
	})
	q.site = sync.OnceValue(func() *past.Site {
		s := &past.Site{Rules: w.Rules, Cluster: q.snapshot, Script: q.script, GPUJobs: q.gpuJobs}
		s.Slurm, _ = ask(ctx, w.Slurm().Release)
		s.Interval = sync.OnceValue(func() time.Duration { interval, _ := ask(ctx, q.books.SampleInterval); return interval })
		s.UserName = func(uid string) string {
			name, _ := ask(ctx, func(ctx context.Context) (string, error) { return w.Slurm().UserName(ctx, uid), nil })
			return name
		}
		return s
	})
	return q
}

// find asks the controller and accounting for a job, or for the members of an array.
func (q *Inquiry) find(typed string) ([]*past.Job, error) {
	id, _, _ := strings.Cut(typed, "_[") // squeue shows the waiting tasks of an array as 7_[2-9]
	number, member, isMember := strings.Cut(strings.Replace(id, "+", "_", 1), "_")
	_, memberErr := strconv.ParseUint(member, 10, 31)
	if _, err := strconv.ParseUint(number, 10, 32); err != nil || number[0] == '0' || isMember && memberErr != nil {
		return nil, fmt.Errorf("%q is not a job id such as 4182 or 4190_7", typed)
	}
	known, err := q.known(id)
	if q.queueErr = err; errors.Is(err, slurm.ErrNoJob) {
		q.queueErr = nil
	}
	var accounted []history.Job
	if len(known) != 1 || !known[0].Pending() || known[0].Restarts > 0 || known[0].Shown != id {
		accounted = q.accounted(id, len(known) == 1)
	}
	// Tasks that were cancelled before they started share a row, which sacct finds only under the array's id.
	if array, task, isTask := strings.Cut(id, "_"); isTask && len(accounted)+len(known) == 0 && q.historyErr == nil {
		for _, j := range q.accounted(array, false) {
			if _, list, _ := strings.Cut(j.ID, "_"); slices.ContainsFunc(cluster.ParseTasks(list), func(i int) bool { return fmt.Sprint(i) == task }) {
				j.ID = id
				accounted = append(accounted, j)
			}
		}
	}
	switch jobs := past.Merge(accounted, known); {
	case len(jobs) > 0:
		return jobs, nil
	case q.queueErr != nil:
		return nil, q.queueErr
	case q.historyErr != nil:
		return nil, fmt.Errorf("there is no job %s in the queue, or you may not see it; if it has ended gsub cannot tell how: %w", id, q.historyErr)
	default:
		return nil, fmt.Errorf("there is no job %s in the queue or in accounting, or you may not see it (PrivateData)", id)
	}
}

func (q *Inquiry) accounted(id string, canDoWithout bool) (jobs []history.Job) {
	patience := time.Minute // for an array of many thousands of tasks
	if canDoWithout {
		patience = app.VerbPatience
	}
	ctx, cancel := context.WithTimeout(q.ctx, patience)
	defer cancel()
	jobs, q.historyErr = q.books.Jobs(ctx, id)
	return jobs
}

// addLive asks the nodes of a running job for its use. They answer only its owner; for anyone else it stays unmeasured.
func (q *Inquiry) addLive(j *past.Job) {
	steps, _ := ask(q.ctx, func(ctx context.Context) ([]history.Step, error) { return q.books.Live(ctx, j.RawID) })
	j.AddLive(steps)
}

// script stops asking once a job has none: few sites store them.
func (q *Inquiry) script(j *past.Job) (text string) {
	if j.Accounted && !q.noScripts {
		text, _ = ask(q.ctx, func(ctx context.Context) (string, error) { return q.books.Script(ctx, j.RawID) })
		q.noScripts = text == ""
	}
	return text
}

func (q *Inquiry) gpuJobs(nodes job.Hosts, at time.Time) (runs []*history.Run) {
	const enough = 200
	ctx, cancel := context.WithTimeout(q.ctx, 2*app.VerbPatience)
	defer cancel()
	// After a fault no run has steps, and so zeros stay unmeasured.
	_ = q.books.Runs(ctx, history.Window{Since: at.Add(-12 * time.Hour), Until: at.Add(12 * time.Hour)}, func(run *history.Run) error {
		if on, _ := job.ParseHosts(run.Nodes); run.Allocated.GPUs > 0 && len(runs) < enough && on.Minus(nodes).Len() < on.Len() {
			runs = append(runs, run)
		}
		return nil
	})
	_ = q.books.AddSteps(ctx, runs)
	return runs
}

// unknown owns up to what the answer lacks, where one of its two sources failed it.
func (q *Inquiry) unknown(jobs []*past.Job) string {
	const lacks = "; without it gsub cannot see earlier steps and runs, their use, or who cancelled a job"
	some := func(test func(*past.Job) bool) bool { return slices.ContainsFunc(jobs, test) }
	switch {
	case q.queueErr != nil && some(func(j *past.Job) bool { return !j.Ended() }):
		return q.queueErr.Error() + "; this is accounting's last word"
	case q.historyErr != nil && some(func(j *past.Job) bool { return j.Ran() || j.Ended() }):
		return q.historyErr.Error() + lacks + ", and the controller soon forgets the jobs and tasks that have ended"
	case some(func(j *past.Job) bool { return j.Ended() && !j.Accounted }):
		return "accounting does not have this ending yet" + lacks
	case len(jobs) == 1 && jobs[0].Known == nil && !jobs[0].Ended():
		return "accounting has no end for it, but the controller does not show it: it may have ended unrecorded"
	default:
		return ""
	}
}

// ask gives a question to Slurm a verb's patience.
func ask[T any](ctx context.Context, question func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*app.VerbPatience)
	defer cancel()
	return question(ctx)
}

func (q *Inquiry) known(id string) ([]*cluster.Job, error) {
	return ask(q.ctx, func(ctx context.Context) ([]*cluster.Job, error) { return q.Slurm().Jobs(ctx, id) })
}
