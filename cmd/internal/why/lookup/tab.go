package lookup

import (
	"context"
	"errors"
	"slices"
	"time"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/past"
	"gsub/completions"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

// Ended lists for a Tab the caller's jobs that ended in the last few days, the newest first. Without accounting they
// are those that the controller still knows.
func Ended(ctx context.Context, setup *app.Setup) (ended []completions.EndedJob, err error) {
	const days = 3
	runs, err := history.Reader{Dir: setup.Slurm().Dir}.Recent(ctx, time.Now().AddDate(0, 0, -days))
	var known []*cluster.Job
	if errors.Is(err, history.ErrNoAccounting) {
		var queue []cluster.Queued
		queue, err = setup.Slurm().Queue(ctx, "")
		for i := range queue {
			known = append(known, recordOf(&queue[i], ""))
		}
	}
	for _, family := range slices.Backward(past.Families(past.Merge(history.Group(runs), known))) {
		if slices.ContainsFunc(family, (*past.Job).Ended) {
			failed := slices.ContainsFunc(family, func(j *past.Job) bool { return j.Ended() && j.State != history.Completed })
			ended = append(ended, completions.EndedJob{ID: family[0].Family(), Name: family[0].Name, Failed: failed})
		}
	}
	return ended, err
}
