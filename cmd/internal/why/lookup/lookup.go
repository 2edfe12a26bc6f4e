// Package lookup finds a user's jobs in the queue and in accounting, for why, jobs, usage and retry.
package lookup

import (
	"context"
	"os"
	"strconv"
	"sync"
	"time"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
)

// Inquiry fetches each thing once, and only if it is needed.
type Inquiry struct {
	*app.Setup
	Snapshot func() *cluster.Snapshot // nil if it cannot be read
	Site     func() *past.Site
	UserName func() string // the caller's own

	QueueErr      error // the last fault of the controller
	AccountingErr error // and of accounting

	ctx         context.Context
	accounting  history.Reader
	scriptsLeft int  // that may yet be fetched for an explanation
	keepsNone   bool // accounting stores no scripts
	saidSlow    bool // the user has been told that accounting is slow
}

// New asks nothing yet.
func New(ctx context.Context, setup *app.Setup) *Inquiry {
	const mostScripts = 10 // each costs a process; past that, the script's file will do
	q := &Inquiry{Setup: setup, ctx: ctx, accounting: history.Reader{Dir: setup.Slurm().Dir}, scriptsLeft: mostScripts}
	q.UserName = sync.OnceValue(func() string { return q.nameOf(strconv.Itoa(os.Getuid())) })
	q.Snapshot = sync.OnceValue(func() *cluster.Snapshot {
		snapshot, err := setup.BusyCluster(ctx, "")
		if err != nil {
			q.Stderr.Say("%v", err)
			return nil
		}
		return snapshot
	})
	q.Site = sync.OnceValue(func() *past.Site {
		site := &past.Site{
			Rules: setup.Rules, Cluster: q.Snapshot, UserName: q.nameOf, Script: q.someScript, GPUJobs: q.gpuJobs,
		}
		site.Slurm, _ = Ask(q, setup.Slurm().Release)
		site.Settings = sync.OnceValue(func() history.Controller {
			settings, _ := Ask(q, q.accounting.Controller) // without them, nothing counts as sampled
			return settings
		})
		return site
	})
	return q
}

// Ask puts a question to the controller or the nodes, with a verb's patience.
func Ask[T any](q *Inquiry, question func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(q.ctx, 2*app.VerbPatience)
	defer cancel()
	return question(ctx)
}

func (q *Inquiry) nameOf(uid string) string {
	name, _ := Ask(q, func(ctx context.Context) (string, error) { return q.Slurm().UserName(ctx, uid), nil })
	return name
}

// IsOwn reports whether the job is the caller's.
func (q *Inquiry) IsOwn(j *past.Job) bool { return j.User != "" && j.User == q.UserName() }

// Queue lists a user's jobs that the controller knows, task by task. For "" they are the caller's.
func (q *Inquiry) Queue(user string) ([]cluster.Queued, error) {
	return Ask(q, func(ctx context.Context) ([]cluster.Queued, error) { return q.Slurm().Queue(ctx, user) })
}

// Known asks the controller for a job, or for the members of an array.
func (q *Inquiry) Known(id string) ([]*cluster.Job, error) {
	return Ask(q, func(ctx context.Context) ([]*cluster.Job, error) { return q.Slurm().Jobs(ctx, id) })
}

// AddLive asks the nodes for the use so far of the first few jobs that run. They answer only a job's owner.
func (q *Inquiry) AddLive(jobs []*past.Job) {
	const most = 20
	var asking sync.WaitGroup
	asked := 0
	for _, j := range jobs {
		if j.State != history.Running || asked == most {
			continue
		}
		asked++
		asking.Add(1)
		go func() {
			defer asking.Done()
			steps, _ := Ask(q, func(ctx context.Context) ([]history.Step, error) { return q.accounting.Live(ctx, j.RawID) })
			j.AddLive(steps)
		}()
	}
	asking.Wait()
}

// StoredScript returns Slurm's copy of a job's script, or "". The controller has one as long as it knows the job,
// and accounting only at a few sites.
func (q *Inquiry) StoredScript(j *past.Job) (text string) {
	if j.Known != nil {
		text, err := Ask(q, func(ctx context.Context) (string, error) { return q.Slurm().BatchScript(ctx, j.Known.ID) })
		if err == nil && text != "" {
			return text
		}
	}
	if j.Accounted && !q.keepsNone {
		err := q.askAccounting(func(ctx context.Context) (err error) {
			text, err = q.accounting.Script(ctx, j.RawID)
			return err
		})
		q.keepsNone = err != nil || text == ""
	}
	return text
}

func (q *Inquiry) someScript(j *past.Job) string {
	if q.scriptsLeft == 0 {
		return ""
	}
	q.scriptsLeft--
	return q.StoredScript(j)
}

func (q *Inquiry) gpuJobs(nodes job.Hosts, at time.Time) (runs []*history.Run) {
	const enough, nearby = 200, 12 * time.Hour
	ctx, cancel := context.WithTimeout(q.ctx, 2*app.VerbPatience)
	defer cancel()
	keep := func(run *history.Run) error {
		on, _ := job.ParseHosts(run.Nodes)
		sharesNode := on.Minus(nodes).Len() < on.Len()
		if run.Allocated.GPUs > 0 && sharesNode && len(runs) < enough {
			runs = append(runs, run)
		}
		return nil
	}
	// After a fault no run has steps, and so zeros stay unmeasured.
	_ = q.accounting.Runs(ctx, history.Window{Since: at.Add(-nearby), Until: at.Add(nearby)}, keep)
	_ = q.accounting.AddSteps(ctx, runs)
	return runs
}

// Running lists the running jobs of every user, as far as the caller may see them.
func (q *Inquiry) Running() []cluster.Running {
	jobs, _ := Ask(q, func(ctx context.Context) ([]cluster.Running, error) { return q.Slurm().Running(ctx) })
	return jobs
}
