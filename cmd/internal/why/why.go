// Package why explains waiting, running and ended jobs.
package why

import (
	"slices"
	"strings"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/past"
	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/waiting"
	"gsub/internal/history"
	"gsub/internal/job"
)

// JobReport tells why a job waits, or how it runs or ended.
type JobReport struct {
	Version int    `json:"version"`
	JobID   string `json:"job_id"`
	Name    string `json:"name"`
	State   string `json:"state"`
	Nodes   string `json:"nodes,omitempty"`

	// Of a job that waits.
	Count       int               `json:"count,omitempty"`       // of jobs and tasks that wait alike
	OtherNames  bool              `json:"other_names,omitempty"` // some of those are named otherwise
	Reason      string            `json:"reason,omitempty"`
	Meaning     string            `json:"meaning,omitempty"`
	CanStart    pending.Prospect  `json:"can_start,omitempty"`
	Obstacle    string            `json:"obstacle,omitempty"`
	FitsNow     bool              `json:"fits_now"`
	Reservation string            `json:"reservation,omitempty"`
	Estimate    string            `json:"estimated_start,omitempty"`
	Dependency  *dependencyReport `json:"dependency,omitempty"`
	Withheld    *withheldReport   `json:"withheld,omitempty"`
	Stranded    free.Stranded     `json:"stranded"`
	Remedies    []remedyReport    `json:"remedies"`

	// Of one that has started.
	*past.Ending
	Running  *runningReport `json:"running,omitempty"`
	Tasks    []past.Tasks   `json:"tasks,omitempty"`
	Restarts *past.Restarts `json:"restarts,omitempty"`
	Unknown  string         `json:"unknown,omitempty"` // what cannot be told, and why
}

type dependencyReport struct {
	Chain   []waiting.Link `json:"chain"`
	Summary string         `json:"summary"`
	Failed  *JobReport     `json:"failed,omitempty"` // the job at the root, if it has ended as it must not
}

type withheldReport struct {
	CPUs    int    `json:"cpus"`
	Nodes   string `json:"nodes"`
	Unroute string `json:"unroute"`
}

type runningReport struct {
	SecondsLeft *int64     `json:"seconds_left"` // nil with no limit
	Log         string     `json:"log,omitempty"`
	Asked       past.Asked `json:"asked"`
	Used        past.Used  `json:"used"`
	Notes       []string   `json:"notes"`
}

type remedyReport struct {
	Command string `json:"command"`
	Effect  string `json:"effect"`
}

func newJobReport(id, name, state string) *JobReport {
	return &JobReport{Version: ui.JSONVersion, JobID: id, Name: name, State: state,
		Stranded: free.Stranded{Holders: []free.Holder{}}, Remedies: []remedyReport{}}
}

// Job explains the job, or the array, with this id.
func (q *Inquiry) Job(typed string) (*JobReport, error) {
	jobs, err := q.find(typed)
	if err != nil {
		return nil, err
	}
	// What still waits or runs comes first. Of a heterogeneous job, the part that went wrong does.
	j := jobs[0]
	for _, wanted := range []func(*past.Job) bool{
		func(j *past.Job) bool { return j.Cause() != past.Completed },
		func(j *past.Job) bool { return j.State != history.Completed && j.State != history.Cancelled },
		func(j *past.Job) bool { return !j.Ended() },
		func(j *past.Job) bool { return j.State == history.Pending },
	} {
		if at := slices.IndexFunc(jobs, wanted); at >= 0 {
			j = jobs[at]
		}
	}
	report := newJobReport(typed, j.Name, string(j.State))
	report.Nodes, report.Restarts = j.Nodes, past.RestartsOf(jobs...)
	isArray := strings.Contains(j.ID, "_") && (len(jobs) > 1 || strings.Contains(j.ID, "["))
	switch {
	case isArray:
		if report.Ending, report.Tasks = q.site().SumUp(jobs); j.Ended() {
			report.State = report.Tasks[0].State
		}
		report.Nodes = ""
	case j.Ended():
		ending := q.site().Explain(j)
		if j != jobs[0] { // only the first part has the script
			first := q.site().Explain(jobs[0])
			ending.Log, ending.LogLines, ending.LogNote = first.Log, first.LogLines, first.LogNote
		}
		report.Ending = &ending
	case j.Ran():
		report.Running = q.progress(j)
	}
	if j.Known != nil && j.Known.Pending() {
		q.explainWaiting(report, j.Known, isArray)
	}
	report.Unknown = q.unknown(jobs)
	return report, nil
}

func (q *Inquiry) progress(j *past.Job) *runningReport {
	q.addLive(j)
	group := q.site().Usage([]*past.Job{j})[0]
	r := &runningReport{Log: q.site().LogPath(j), Asked: group.Asked, Used: group.Used, Notes: group.Notes}
	if left := max(0, 60*int64(j.Limit)-r.Used.Seconds); j.Limit > 0 && j.Limit < job.Unlimited {
		r.SecondsLeft = &left
	}
	return r
}
