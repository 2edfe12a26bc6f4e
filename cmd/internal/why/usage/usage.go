// Package usage is gsub usage: what jobs asked for against what they used, and what to ask for next.
package usage

import (
	"errors"
	"fmt"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/internal/history"
)

// Report is the answer of gsub usage.
type Report struct {
	Version int      `json:"version"`
	Since   string   `json:"since,omitempty"`
	Summary Summary  `json:"summary"`
	Groups  []*Group `json:"groups"`
	Unknown string   `json:"unknown,omitempty"`
}

// Summary sums over all the jobs that have run.
type Summary struct {
	Jobs        int         `json:"jobs"`
	Causes      past.Causes `json:"causes"`
	CPUHours    float64     `json:"cpu_hours"`
	GPUHours    float64     `json:"gpu_hours"`
	BusyPercent *int        `json:"cpus_busy_percent"` // of the jobs that were measured
}

// Recent reports on the caller's jobs since a time.
func Recent(q *lookup.Inquiry, since string) (*Report, error) {
	window, err := history.NewWindow(since, "", time.Now())
	if err != nil {
		return nil, err
	}
	window.Steps, window.Logs = true, true
	jobs := q.Own(window, nil)
	if errors.Is(q.AccountingErr, history.ErrNoAccounting) {
		return nil, fmt.Errorf("%w; 'gsub usage JOBID' still measures a job while it runs", q.AccountingErr)
	}
	if q.AccountingErr != nil {
		return nil, q.AccountingErr
	}
	report := reportOn(q, jobs)
	report.Since = window.Since.Format(time.RFC3339)
	return report, nil
}

// Named reports on the jobs that the user named.
func Named(q *lookup.Inquiry, words []string) (*Report, error) {
	ids, err := q.IDs(words)
	if err != nil {
		return nil, err
	}
	var jobs []*past.Job
	seen := map[string]bool{}
	for _, id := range ids {
		found, err := q.Find(id)
		if err != nil {
			return nil, err
		}
		for _, j := range found {
			if !seen[j.ID] {
				seen[j.ID] = true
				jobs = append(jobs, j)
			}
		}
	}
	report := reportOn(q, jobs)
	report.Unknown = q.Unknown(jobs)
	return report, nil
}

func reportOn(q *lookup.Inquiry, jobs []*past.Job) *Report {
	q.AddLive(jobs)
	q.Site().ReadLogs(jobs)
	groups := Groups(q.Site(), jobs, q.Dir)
	return &Report{Version: ui.JSONVersion, Summary: sumUp(q.Site(), groups), Groups: groups}
}

func sumUp(site *past.Site, groups []*Group) Summary {
	sum := Summary{Causes: past.Causes{}}
	var measuredHours, busyHours float64
	for _, g := range groups {
		for _, j := range g.jobs {
			hours := j.Elapsed.Hours()
			sum.Jobs++
			sum.Causes[site.Cause(j)]++
			sum.CPUHours += hours * float64(j.Allocated.CPUs)
			sum.GPUHours += hours * float64(j.Allocated.GPUs)
			if busy := site.Measure(j).CPUs; busy != nil {
				measuredHours += hours * float64(j.Allocated.CPUs)
				busyHours += hours * *busy
			}
		}
	}
	if measuredHours > 0 {
		percent := int(100*busyHours/measuredHours + 0.5)
		sum.BusyPercent = &percent
	}
	return sum
}
