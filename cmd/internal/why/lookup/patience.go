package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gsub/internal/history"
	"gsub/internal/phrase"
)

const (
	// quietWait is how long accounting may take before gsub says that it is waiting.
	quietWait = 2 * time.Second
	// frozenAfter is how long it may then take over a question that costs it nothing.
	frozenAfter = 10 * time.Second
	// longestAnswer is how long it may take over one job, or over one day of a user's jobs.
	longestAnswer = 2 * time.Minute
	// noSuchJob is an id that Slurm never gives.
	noSuchJob = "67108863"
)

// askAccounting puts one question to accounting, and tells the user if that takes long.
// Once accounting has proved absent or unreachable, it is not asked again.
func (q *Inquiry) askAccounting(question func(context.Context) error) error {
	if errors.Is(q.AccountingErr, history.ErrNoAccounting) || errors.Is(q.AccountingErr, history.ErrUnreachable) {
		return q.AccountingErr
	}
	ctx, giveUp := context.WithCancelCause(q.ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		q.watchAccounting(ctx, giveUp)
	}()
	err := question(ctx)
	if errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	giveUp(nil)
	<-watched
	if err != nil {
		q.AccountingErr = err
	}
	return err
}

// watchAccounting tells a slurmdbd that is busy with a large answer from one that is frozen.
func (q *Inquiry) watchAccounting(ctx context.Context, giveUp func(error)) {
	start := time.Now()
	select {
	case <-ctx.Done():
		return
	case <-time.After(quietWait):
	}
	gaveUp := func() error {
		return fmt.Errorf("%w; gsub gave up after %s", history.ErrUnreachable, phrase.Duration(time.Since(start)))
	}
	go func() {
		probe, cancel := context.WithTimeout(ctx, frozenAfter)
		defer cancel()
		if _, err := q.accounting.Jobs(probe, noSuchJob); errors.Is(err, history.ErrUnreachable) {
			giveUp(gaveUp())
		}
	}()

	if !q.saidSlow {
		q.saidSlow = true
		q.Stderr.Say("waiting for accounting; if it does not answer at all, gsub gives up in %s",
			phrase.Duration(frozenAfter))
	}
	defer q.Stderr.Progress("")
	for tick := time.Tick(time.Second); time.Since(start) < longestAnswer; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			q.Stderr.Progress("gsub: reading accounting, " + phrase.Duration(time.Since(start)) + " so far")
		}
	}
	giveUp(gaveUp())
}
