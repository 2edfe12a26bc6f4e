package retry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

// status is how far a task has come. Of two attempts at it, the higher status stands.
type status int

const (
	unrecorded status = iota // it belongs to the array, and Slurm has no record of it
	failed
	queued // waiting or running
	succeeded
)

// attempt is one submission: the first, or a later one of the same work.
type attempt struct {
	id     string
	jobs   []*past.Job    // none for one that this call of retry makes
	status map[int]status // by task index
	// isAside is set for one that sbatch refused, or that the user made by hand. Its options are not used again.
	isAside bool
}

// first is the member that was submitted first.
func (a *attempt) first() *past.Job { return a.jobs[0] }

// task is an array's task, or a plain job, with the attempt at it that stands.
type task struct {
	index   int
	status  status
	attempt *attempt
	job     *past.Job
}

// work is a job together with every later attempt at it.
type work struct {
	id           string // the first attempt's, which Slurm may have forgotten
	attempts     []*attempt
	tasks        map[int]*task
	mayLackTasks bool // the controller may have forgotten some, and there is no telling which
}

func (w *work) add(a *attempt) {
	w.attempts = append(w.attempts, a)
	jobs := map[int]*past.Job{}
	for _, t := range past.TasksOf(a.jobs) {
		jobs[t.Index] = t.Job
	}
	for index, status := range a.status {
		before := w.tasks[index]
		if before == nil || status > before.status || (status == before.status && !a.isAside) {
			w.tasks[index] = &task{index, status, a, jobs[index]}
		}
	}
}

func (w *work) attempt(id string) *attempt {
	if at := slices.IndexFunc(w.attempts, func(a *attempt) bool { return a.id == id }); at >= 0 {
		return w.attempts[at]
	}
	return nil
}

// tasksOf lists, in order, the tasks that an attempt was meant to do, each as it stands now.
func (w *work) tasksOf(a *attempt) (tasks []*task) {
	for _, index := range slices.Sorted(maps.Keys(a.status)) {
		tasks = append(tasks, w.tasks[index])
	}
	return tasks
}

// records is what Slurm knows of the user's jobs.
type records struct {
	*lookup.Inquiry
	queue    []cluster.Queued
	queued   map[string]*cluster.Queued // a member of each submission in the queue
	since    time.Time
	families [][]*past.Job    // the user's submissions since then, the oldest first
	works    map[string]*work // by the id of each attempt
}

func newRecords(q *lookup.Inquiry) (*records, error) {
	queue, err := q.Queue("")
	if err != nil {
		return nil, fmt.Errorf("nothing was submitted, since gsub cannot see what is already queued: %w", err)
	}
	r := &records{Inquiry: q, queue: queue, queued: map[string]*cluster.Queued{}, works: map[string]*work{}}
	for i := range queue {
		family, _ := queue[i].Family()
		r.queued[family] = &queue[i]
	}
	return r, nil
}

func (r *records) hasAccounting() bool { return !errors.Is(r.AccountingErr, history.ErrNoAccounting) }

// trouble is a fault of either source. With half of the records, a job could run twice.
func (r *records) trouble() error {
	if r.QueueErr != nil {
		return r.QueueErr
	}
	if r.AccountingErr != nil && r.hasAccounting() {
		return fmt.Errorf("gsub cannot see what has run since: %w", r.AccountingErr)
	}
	return nil
}

// familiesSince lists the user's submissions, at least those since a time.
func (r *records) familiesSince(since time.Time) ([][]*past.Job, error) {
	if r.since.IsZero() || since.Before(r.since) {
		window := history.Window{Since: since.Add(-time.Second), Until: time.Now().Add(time.Minute)}
		r.since, r.families = since, past.Families(r.Own(window, r.queue))
	}
	return r.families, r.trouble()
}

// workOf finds every attempt at the work of a submission.
func (r *records) workOf(id string) (*work, error) {
	if w := r.works[id]; w != nil {
		return w, nil
	}
	named, err := r.read(id)
	if err != nil {
		return nil, err
	}
	w := &work{id: id, tasks: map[int]*task{}}
	first := named
	if original := named.first().RetryOf(); original != "" && r.IsOwn(named.first()) {
		w.id = original
		// It may be forgotten, or its id may have gone to a newer job.
		a, err := r.read(original)
		if err == nil && r.IsOwn(a.first()) && !a.first().Submitted().After(named.first().Submitted()) {
			first = a
		}
	}
	r.findUnrecorded(w, first)
	w.add(first)
	if r.IsOwn(first.first()) {
		if err := r.addLaterAttempts(w, named); err != nil {
			return nil, err
		}
	}
	for _, a := range w.attempts {
		r.works[a.id] = w
	}
	return w, nil
}

func (r *records) addLaterAttempts(w *work, named *attempt) error {
	first := w.attempts[0]
	since := first.first().Submitted()
	if first.id != w.id { // with the first attempt forgotten, the named one may have elder siblings
		since = since.Add(-time.Hour)
	}
	families, err := r.familiesSince(since)
	if err != nil {
		return err
	}
	isRerun := r.rerunsOf(first)
	for _, family := range families {
		j := family[0]
		original := j.RetryOf()
		isRetry := original == w.id || w.attempt(original) != nil
		belongs := isRetry || (isRerun(j) && (original == "" || r.isRerunOf(original, first)))
		if !belongs || j.Submitted().Before(since) || w.attempt(j.Family()) != nil {
			continue
		}
		a := named
		if j.Family() != named.id {
			if a, err = r.read(j.Family()); err != nil {
				return err
			}
		}
		a.isAside = original == "" || j.WasRefused()
		r.findUnrecorded(w, a)
		w.add(a)
	}
	if w.attempt(named.id) == nil {
		r.findUnrecorded(w, named)
		w.add(named)
	}
	return nil
}

// read finds a submission, and tells which of its tasks succeeded.
func (r *records) read(id string) (*attempt, error) {
	jobs, err := r.findAccounted(id)
	if err != nil {
		return nil, err
	}
	jobs = past.Families(jobs)[0]
	a := &attempt{id: jobs[0].Family(), jobs: jobs, status: map[int]status{}}
	var ended []*past.Job
	for _, j := range jobs {
		if member := r.queued[a.id]; member != nil {
			j.Comment = member.Comment
		}
		if j.Ended() {
			ended = append(ended, j)
		}
	}
	r.Site().ReadLogs(ended)
	for _, t := range past.TasksOf(jobs) {
		switch {
		case t.Log.Unread:
			return nil, fmt.Errorf("gsub cannot tell how job %s ended: reading %s took too long", t.ID, t.Log.Path)
		case !t.Ended():
			a.status[t.Index] = queued
		case r.Site().Cause(t.Job) == past.Completed:
			a.status[t.Index] = succeeded
		default:
			a.status[t.Index] = failed
		}
	}
	return a, nil
}

// findAccounted gives accounting a moment to hear of an ending. Only it has the steps, and mostly the submit line.
func (r *records) findAccounted(id string) ([]*past.Job, error) {
	const tries, pause = 12, 500 * time.Millisecond
	lags := func(j *past.Job) bool {
		hasLeftQueue := j.Known == nil && !j.Ended()
		return hasLeftQueue || (j.Ended() && j.Ran() && !j.Accounted)
	}
	for try := 1; ; try++ {
		jobs, err := r.Find(id)
		if err == nil {
			err = r.trouble()
		}
		if err != nil {
			return nil, err
		}
		hasLine := slices.ContainsFunc(jobs, func(j *past.Job) bool { return j.SubmitLine != "" || !j.Ended() })
		if !r.hasAccounting() || try == tries || (hasLine && !slices.ContainsFunc(jobs, lags)) {
			return jobs, nil
		}
		time.Sleep(pause)
	}
}

// findUnrecorded adds the tasks that an array was given and Slurm does not show. A task that was cancelled while it
// waited may leave no record, and without accounting every ended task is soon forgotten.
func (r *records) findUnrecorded(w *work, a *attempt) {
	j := a.first()
	if !j.IsTask() {
		return
	}
	kept := r.Site().Settings().MinJobAge
	mayBeForgotten := !r.hasAccounting() && kept > 0 && time.Since(j.Submitted()) >= kept
	stated := r.Site().Stated(j).Options["array"]
	isSure := j.SubmitLine != "" && (strings.Contains(j.SubmitLine, stated.Value) || !scriptIsNewer(j, r.Site()))
	if !mayBeForgotten && !isSure {
		return
	}
	indices := cluster.ParseTasks(stated.Value)
	isStated := map[int]bool{}
	for _, index := range indices {
		isStated[index] = true
	}
	for index := range a.status {
		if !isStated[index] { // so the array was given other tasks than these
			w.mayLackTasks = w.mayLackTasks || mayBeForgotten
			return
		}
	}
	for _, index := range indices {
		if _, isRecorded := a.status[index]; !isRecorded {
			a.status[index] = unrecorded
		}
	}
}
