package history

import (
	"context"
	"errors"
	"time"
)

// Window selects the runs that waited or ran in a span of time. Held jobs are not among them.
type Window struct {
	Since, Until time.Time
	User         string // "" for everyone
	Steps        bool   // several times slower; without it a run has no exit code and no use
	Logs         bool   // with Steps, also the names of the logs, where sacct has them
	// AfterPage, if set, is called once every run that began before until has been handed over.
	// No page crosses a midnight in Since's time zone.
	AfterPage func(until time.Time) error
}

// runKey is accounting's own key: a requeue keeps the id, and sets a new time of submission.
type runKey struct{ id, submit int64 }

func (r *Run) key() runKey { return runKey{r.RawID, r.Submit.Unix()} }

// Runs hands over each run once. It asks for a day at a time, since sacct and slurmdbd each hold a whole
// answer in memory.
func (r Reader) Runs(ctx context.Context, w Window, each func(*Run) error) error {
	fields, selection := stepFields, []string{"--allusers"}
	if w.User != "" {
		selection = []string{"--user=" + w.User}
	}
	if !w.Steps {
		fields, selection = runFields, append(selection, "--allocations")
	}
	if w.Logs {
		var err error
		if fields, err = r.allFields(ctx); err != nil {
			return err
		}
	}
	var carried map[runKey]bool
	for from, span := w.Since, 24*time.Hour; from.Before(w.Until); {
		midnight := time.Date(from.Year(), from.Month(), from.Day()+1, 0, 0, 0, 0, from.Location())
		until := earliest(w.Until, from.Add(span), midnight)
		if !until.After(from) { // a clock change skipped midnight
			until = earliest(w.Until, from.Add(time.Hour))
		}
		open := map[runKey]bool{}
		err := r.sacct(ctx, fields, func(run *Run) error {
			if run.End.IsZero() || !run.End.Before(until) {
				open[run.key()] = true
			}
			if carried[run.key()] {
				return nil
			}
			return each(run)
		}, append(selection, "--starttime="+sacctTime(from), "--endtime="+sacctTime(until))...)
		if errors.Is(err, errTooWide) && span > time.Hour {
			span = max(time.Hour, span/2)
			continue
		}
		if err == nil && w.AfterPage != nil {
			err = w.AfterPage(until)
		}
		if err != nil {
			return err
		}
		from, carried = until, open
	}
	return nil
}

func sacctTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05") }

func earliest(first time.Time, others ...time.Time) time.Time {
	for _, t := range others {
		if t.Before(first) {
			first = t.In(first.Location())
		}
	}
	return first
}
