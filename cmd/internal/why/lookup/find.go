package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/slurm"
)

// IsID reports whether a word is a job's id as squeue shows it: 7, 7_3, 7_[2-9] or 20+1.
func IsID(word string) bool {
	id, _, _ := strings.Cut(word, "_[")
	number, member, isMember := strings.Cut(strings.Replace(id, "+", "_", 1), "_")
	if _, err := strconv.ParseUint(member, 10, 31); isMember && err != nil {
		return false
	}
	_, err := strconv.ParseUint(number, 10, 32)
	return err == nil && number[0] != '0'
}

// Find asks the controller and accounting for a job, or for the members of an array.
func (q *Inquiry) Find(typed string) ([]*past.Job, error) {
	if !IsID(typed) {
		return nil, fmt.Errorf("%q is not a job id such as 4182 or 4190_7", typed)
	}
	id, _, _ := strings.Cut(typed, "_[") // squeue shows the waiting tasks of an array as 7_[2-9]
	known, err := q.Known(id)
	q.QueueErr = err
	if errors.Is(err, slurm.ErrNoJob) {
		q.QueueErr = nil
	}
	var accounted []history.Job
	neverStarted := len(known) == 1 && known[0].Pending() && known[0].Restarts == 0 && known[0].Shown == id
	if !neverStarted {
		accounted = q.accounted(id)
	}
	if len(accounted)+len(known) == 0 {
		accounted = q.unstartedTask(id)
	}
	if len(known) > 0 {
		accounted = ofSubmission(accounted, known[0])
	}
	switch jobs := past.Merge(accounted, known); {
	case len(jobs) > 0:
		return jobs, nil
	case q.QueueErr != nil:
		return nil, q.QueueErr
	case q.AccountingErr != nil:
		return nil, fmt.Errorf("there is no job %s in the queue, or you may not see it; "+
			"if it has ended gsub cannot tell how: %w", id, q.AccountingErr)
	default:
		return nil, fmt.Errorf("there is no job %s in the queue or in accounting, or it is hidden from you", id)
	}
}

// ofSubmission drops an older job with the same id, which accounting gives until it has heard of the new one.
func ofSubmission(accounted []history.Job, known *cluster.Job) []history.Job {
	current := history.Run{ID: known.Shown}
	return slices.DeleteFunc(accounted, func(j history.Job) bool {
		return j.User != known.User || j.Family() != current.Family() || j.IsTask() != current.IsTask()
	})
}

func (q *Inquiry) accounted(id string) (jobs []history.Job) {
	err := q.askAccounting(func(ctx context.Context) (err error) {
		jobs, err = q.accounting.Jobs(ctx, id)
		return err
	})
	if err != nil {
		return nil // a part of an array would pass for the whole
	}
	return jobs
}

// unstartedTask finds a task that was cancelled before it started. Such tasks share a row, under the array's id.
func (q *Inquiry) unstartedTask(id string) []history.Job {
	array, task, _ := strings.Cut(id, "_")
	index, err := strconv.Atoi(task)
	if err != nil {
		return nil
	}
	for _, j := range q.accounted(array) {
		if _, list, _ := strings.Cut(j.ID, "_"); slices.Contains(cluster.ParseTasks(list), index) {
			j.ID = id
			return []history.Job{j}
		}
	}
	return nil
}

// Unknown owns up to what an answer about these jobs lacks, where one of its two sources failed it.
func (q *Inquiry) Unknown(jobs []*past.Job) string {
	const lacks = "; without it gsub cannot see earlier steps and runs, their use, or who cancelled a job"
	some := func(test func(*past.Job) bool) bool { return slices.ContainsFunc(jobs, test) }
	switch {
	case q.QueueErr != nil && some(func(j *past.Job) bool { return !j.Ended() }):
		return q.QueueErr.Error() + "; this is accounting's last word"
	case q.AccountingErr != nil && some(func(j *past.Job) bool { return j.Ran() || j.Ended() }):
		return q.AccountingErr.Error() + lacks + ", and the controller soon forgets the jobs and tasks that have ended"
	case some(func(j *past.Job) bool { return j.Ended() && !j.Accounted }):
		return "accounting does not have this ending yet" + lacks
	case len(jobs) == 1 && jobs[0].Known == nil && !jobs[0].Ended():
		return "accounting has no end for it, but the controller does not show it: it may have ended unrecorded"
	default:
		return ""
	}
}
