package lookup

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

// Own lists the caller's jobs that waited or ran in a window, and those of a list of the queue.
// After a fault of accounting, which AccountingErr then holds, it has only the latter.
func (q *Inquiry) Own(window history.Window, queue []cluster.Queued) []*past.Job {
	runs, err := q.ownRuns(window)
	if err != nil {
		runs = nil
	}
	// squeue gives each part of a heterogeneous job an id of its own, where accounting has 20+1.
	parts := map[string]string{}
	for i := range runs {
		if strings.Contains(runs[i].ID, "+") {
			parts[strconv.FormatInt(runs[i].RawID, 10)] = runs[i].ID
		}
	}
	comments := map[string]string{}
	var known []*cluster.Job
	for i := range queue {
		queued := &queue[i]
		if cluster.IsFinal(queued.State) && queued.End.Before(window.Since) {
			continue
		}
		record := recordOf(queued, q.UserName())
		record.Shown = cmp.Or(parts[queued.ID], queued.ID)
		known = append(known, record)
		comments[record.Shown] = queued.Comment
	}
	jobs := past.Merge(history.Group(runs), known)
	for _, j := range jobs {
		j.Comment = comments[j.ID]
	}
	return jobs
}

func (q *Inquiry) ownRuns(window history.Window) (runs []history.Run, err error) {
	window.User = strconv.Itoa(os.Getuid())
	type key struct {
		id     string
		submit int64
	}
	seen := map[key]bool{}
	keep := func(run *history.Run) {
		if k := (key{run.ID, run.Submit.Unix()}); !seen[k] {
			seen[k] = true
			runs = append(runs, *run)
		}
	}
	// Each day is a question of its own, with its own patience.
	for day := window; day.Since.Before(window.Until); day.Since = day.Until {
		year, month, date := day.Since.Date()
		day.Until = time.Date(year, month, date+1, 0, 0, 0, 0, day.Since.Location())
		if day.Until.After(window.Until) || !day.Until.After(day.Since) {
			day.Until = window.Until
		}
		err := q.askAccounting(func(ctx context.Context) error {
			return q.accounting.Runs(ctx, day, func(run *history.Run) error { keep(run); return nil })
		})
		if err != nil {
			return nil, err
		}
		q.Stderr.Progress("gsub: reading " + day.Until.Format(time.DateOnly))
	}
	q.Stderr.Progress("")
	err = q.askAccounting(func(ctx context.Context) error {
		cancelled, err := q.accounting.CancelledUnstarted(ctx, window)
		for i := range cancelled {
			keep(&cancelled[i])
		}
		if ctx.Err() == nil {
			return nil // a site may refuse so wide a window, and the other jobs are worth having
		}
		return err
	})
	return runs, err
}

// recordOf makes do with what squeue tells of a job.
func recordOf(queued *cluster.Queued, user string) *cluster.Job {
	record := &cluster.Job{
		ID: queued.RawID, Shown: queued.ID, Name: queued.Name, User: user, State: queued.State, Reason: queued.Reason,
		Dependency: queued.Dependency, Nodes: queued.Nodes, Submit: queued.Submit, Start: queued.Start, End: queued.End,
		Elapsed: queued.Elapsed, Limit: queued.Limit, ExitCode: queued.ExitCode, Signal: queued.Signal,
		Command: queued.Command, WorkDir: queued.WorkDir, StdOut: queued.StdOut, StdErr: queued.StdErr,
	}
	// The squeue of 22.05 gives a task the default log of a plain job.
	plainDefault := filepath.Join(queued.WorkDir, "slurm-"+queued.RawID+".out")
	if queued.StdOut == plainDefault {
		record.StdOut = past.DefaultLog(strings.Contains(queued.ID, "_"))
	}
	if queued.StdErr == queued.StdOut || queued.StdErr == plainDefault {
		record.StdErr = ""
	}
	return record
}
