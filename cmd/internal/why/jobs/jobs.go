// Package jobs is gsub jobs: the user's waiting, running and recent jobs, one line each.
package jobs

import (
	"cmp"
	"slices"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/internal/history"
)

// maxLogs bounds the logs that are read, newest first. Older jobs have only the cause that Slurm gives.
const maxLogs = 1000

// Report is the answer of gsub jobs.
type Report struct {
	Version int    `json:"version"`
	Since   string `json:"since"`
	Jobs    []*Row `json:"jobs"` // the oldest first
	Unknown string `json:"unknown,omitempty"`
}

// Row is a job, or a whole array.
type Row struct {
	JobID     string      `json:"job_id"`
	Name      string      `json:"name"`
	State     string      `json:"state"`
	Cause     past.Cause  `json:"cause"`               // of an array, that of most of its failures
	Diagnosis string      `json:"diagnosis,omitempty"` // the id of what its log shows
	Reason    string      `json:"reason,omitempty"`    // Slurm's, while it waits
	Tasks     past.Causes `json:"tasks,omitempty"`
	RetryOf   string      `json:"retry_of,omitempty"`
	Submitted string      `json:"submitted"`
	Asked     past.Asked  `json:"asked"`
	Used      past.Used   `json:"used"` // of an array, the most that a task used

	failed bool // it, or some task of it, did not succeed
}

// List reports on the caller's jobs that are in the queue, or were since a time.
func List(q *lookup.Inquiry, since string) (*Report, error) {
	window, err := history.NewWindow(since, "", time.Now())
	if err != nil {
		return nil, err
	}
	window.Steps, window.Logs = true, true
	queue, queueErr := q.Queue("")
	own := q.Own(window, queue)
	report := &Report{Version: ui.JSONVersion, Since: window.Since.Format(time.RFC3339), Jobs: []*Row{}}
	switch {
	case queueErr != nil && q.AccountingErr != nil:
		return nil, queueErr
	case queueErr != nil:
		report.Unknown = queueErr.Error() + "; this is accounting's last word"
	case q.AccountingErr != nil:
		report.Unknown = q.AccountingErr.Error() + "; an ended job is listed only until the controller forgets it"
	}

	families := past.Families(own)
	newestFirst := slices.Concat(families...)
	slices.Reverse(newestFirst)
	q.AddLive(newestFirst)
	ended := slices.DeleteFunc(newestFirst, func(j *past.Job) bool { return !j.Ended() })
	q.Site().ReadLogs(ended[:min(len(ended), maxLogs)])
	for _, family := range families {
		report.Jobs = append(report.Jobs, rowOf(q.Site(), family))
	}
	return report, nil
}

// rowOf folds the members of one submission into a row.
func rowOf(site *past.Site, family []*past.Job) *Row {
	first := family[0]
	row := &Row{JobID: first.Family(), Name: first.Name, Submitted: first.Submitted().Format(time.RFC3339)}
	causes, examples := past.Causes{}, map[past.Cause]*past.Job{}
	members := past.TasksOf(family)
	if first.IsPart() {
		members = nil
		for _, part := range family {
			members = append(members, past.Task{Job: part})
		}
	}
	for _, member := range members {
		cause := site.Cause(member.Job)
		causes[cause]++
		examples[cause] = member.Job
		row.RetryOf = cmp.Or(row.RetryOf, member.RetryOf())
		if member.Ran() {
			row.Asked, row.Used = member.Asked(), row.Used.Max(site.Measure(member.Job))
		}
	}
	row.Asked.Minutes = cmp.Or(row.Asked.Minutes, first.Asked().Minutes)

	ordered := causes.InOrder()
	failure := slices.IndexFunc(ordered, func(c past.Cause) bool { return c != past.Completed && examples[c].Ended() })
	unfinished := slices.IndexFunc(ordered, func(c past.Cause) bool { return !examples[c].Ended() })
	if causes[past.Running] > 0 {
		unfinished = slices.Index(ordered, past.Running)
	}
	row.failed = failure >= 0
	row.Cause = ordered[firstFound(failure, unfinished)]
	row.State = string(examples[ordered[firstFound(unfinished, failure)]].State)
	if diagnosis := examples[row.Cause].Log.Diagnosis; diagnosis != nil && row.failed {
		row.Diagnosis = diagnosis.ID
	}
	if waits := examples[past.Pending]; waits != nil && waits.Known != nil {
		row.Reason = waits.Known.Reason
	}
	if first.IsTask() {
		row.Tasks = causes
	}
	return row
}

// firstFound returns the first index that a search found, or else 0.
func firstFound(preferred, other int) int {
	if preferred >= 0 {
		return preferred
	}
	return max(0, other)
}
