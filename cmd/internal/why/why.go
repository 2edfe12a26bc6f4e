// Package why is gsub why: it explains waiting, running and ended jobs.
//
// The packages under it hold all else about such jobs. lookup finds them, past and joblog tell how they ended, and
// waiting what they wait for. jobs, usage and retry are one verb each.
package why

import (
	"slices"
	"strings"
	"sync"

	"gsub/advise/pending"
	"gsub/cmd/internal/free"
	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/usage"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

// Reports is the answer about several jobs.
type Reports struct {
	Version int          `json:"version"`
	Jobs    []*JobReport `json:"jobs"`
}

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
	Sooner      []soonerReport    `json:"sooner,omitempty"`
	Remedies    []remedyReport    `json:"remedies"`

	// Of one that has started.
	*past.Ending
	Command  string         `json:"command,omitempty"` // what submits again all that did not succeed
	Running  *runningReport `json:"running,omitempty"`
	Tasks    []*past.Group  `json:"tasks,omitempty"`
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
	LogLines    []string   `json:"log_lines,omitempty"`
	LogNote     string     `json:"log_note,omitempty"`
	Asked       past.Asked `json:"asked"`
	Used        past.Used  `json:"used"`
	Notes       []string   `json:"notes"`
}

type remedyReport struct {
	Command string `json:"command"`
	Effect  string `json:"effect"`
}

func newJobReport(id, name, state string) *JobReport {
	return &JobReport{
		Version: ui.JSONVersion, JobID: id, Name: name, State: state,
		Stranded: free.Stranded{Holders: []free.Holder{}}, Remedies: []remedyReport{},
	}
}

// explainer answers one call of gsub why.
type explainer struct {
	*lookup.Inquiry
	running func() []cluster.Running
	roots   map[string]*JobReport // the failed jobs that others wait for
}

func newExplainer(q *lookup.Inquiry) *explainer {
	running := sync.OnceValue(q.Running)
	return &explainer{Inquiry: q, running: running, roots: map[string]*JobReport{}}
}

// Named explains the jobs that the user named.
func Named(q *lookup.Inquiry, words []string) (*Reports, error) {
	ids, err := q.IDs(words)
	if err != nil {
		return nil, err
	}
	e, reports := newExplainer(q), &Reports{Version: ui.JSONVersion}
	for _, id := range ids {
		report, err := e.job(id)
		if err != nil {
			return nil, err
		}
		reports.Jobs = append(reports.Jobs, report)
	}
	return reports, nil
}

// job explains the job, or the array, with this id.
func (e *explainer) job(id string) (*JobReport, error) {
	jobs, err := e.Find(id)
	if err != nil {
		return nil, err
	}
	site := e.Site()
	isArray := jobs[0].IsTask() && (len(jobs) > 1 || strings.Contains(jobs[0].ID, "["))
	if isArray {
		site.ReadLogs(slices.DeleteFunc(slices.Clone(jobs), func(j *past.Job) bool { return !j.Ended() }))
	} else {
		site.ReadLogs(jobs[:1]) // of a heterogeneous job, only the first part has the script
	}

	j := mostTelling(site, jobs)
	report := newJobReport(id, j.Name, string(j.State))
	report.Nodes, report.Restarts = j.Nodes, past.RestartsOf(jobs...)
	switch {
	case isArray:
		report.Nodes = ""
		report.Ending, report.Tasks = site.SumUp(jobs)
		if j.Ended() && len(report.Tasks) > 0 {
			report.State = report.Tasks[0].State
		}
	case j.Ended():
		j.Log = jobs[0].Log
		ending := site.Explain(j)
		report.Ending = &ending
	case j.Ran():
		j.Log = jobs[0].Log
		report.Running = e.progress(j)
	}
	if report.Ending != nil && report.Cause != past.Completed && e.canRetry(j) {
		report.Command = "gsub retry " + phrase.ShellWord(id)
	}
	if j.Known != nil && j.Known.Pending() {
		e.explainWaiting(report, j.Known, isArray)
	}
	report.Unknown = e.Unknown(jobs)
	return report, nil
}

func (e *explainer) canRetry(j *past.Job) bool {
	return e.IsOwn(j) && !j.IsInteractive() && !j.IsPart() && !j.WasRefused()
}

// mostTelling picks the member that speaks for the rest: one that waits, or runs, or went wrong.
func mostTelling(site *past.Site, jobs []*past.Job) *past.Job {
	for _, wanted := range []func(*past.Job) bool{
		func(j *past.Job) bool { return j.State == history.Pending },
		func(j *past.Job) bool { return !j.Ended() },
		func(j *past.Job) bool { return j.State != history.Completed && j.State != history.Cancelled },
		func(j *past.Job) bool { return site.Cause(j) != past.Completed },
	} {
		if at := slices.IndexFunc(jobs, wanted); at >= 0 {
			return jobs[at]
		}
	}
	return jobs[0]
}

func (e *explainer) progress(j *past.Job) *runningReport {
	e.AddLive([]*past.Job{j})
	group := usage.Groups(e.Site(), []*past.Job{j}, e.Dir)[0]
	r := &runningReport{
		Log: j.Log.Path, LogLines: j.Log.Lines, LogNote: j.Log.Note,
		Asked: group.Asked, Used: group.Used, Notes: group.Notes,
	}
	if r.Asked.Minutes > 0 {
		left := max(0, 60*int64(r.Asked.Minutes)-r.Used.Seconds)
		r.SecondsLeft = &left
	}
	return r
}
