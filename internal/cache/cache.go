// Package cache keeps the answers of slow queries for one user, so that many
// short-lived processes share one query. Whatever goes wrong with it, the query is simply asked.
package cache

import (
	"context"
	"errors"
	"time"
)

const (
	// stalePatience is how long a refresh may take when an older answer is at hand.
	stalePatience = 250 * time.Millisecond
	// staleGrace is how long past its lifetime an answer still stands in for a failed refresh.
	staleGrace = 10 * time.Minute
	// failureLifetime spares a struggling controller, yet notices soon that it is back.
	failureLifetime = 30 * time.Second
)

// Query is one cached question.
type Query[T any] struct {
	Folder   Folder
	Name     string        // the file's name
	Stamp    string        // an answer stored under another stamp is ignored
	Lifetime time.Duration // zero asks afresh
	Strict   bool          // never fall back on an answer past its lifetime
	Patience time.Duration // the deadline with no answer at hand
	// Ask gets the last answer, however old, or nil. It must return soon after ctx ends.
	Ask func(ctx context.Context, last *T) (*T, error)
}

// entry is what a file holds: the last answer, and the last failure if that came later.
type entry[T any] struct {
	Answer   *T
	Answered time.Time
	Failure  string
	Failed   time.Time
	// Waited is how long a query had before it timed out. A more patient caller tries again.
	Waited time.Duration
}

func within(since time.Time, limit time.Duration) bool {
	age := time.Since(since)
	return age >= 0 && age < limit
}

// Get returns the cached answer, or asks. Of many callers at once, one asks and the others wait for it.
func (q Query[T]) Get() (*T, error) {
	known := q.load()
	if q.settled(known) {
		return q.result(known)
	}
	if q.Lifetime == 0 {
		return q.refresh(known, q.Patience)
	}
	deadline := time.Now().Add(q.Patience)
	for {
		release, busy := q.Folder.tryLock(q.Name)
		if !busy {
			defer release()
			if known = q.load(); q.settled(known) {
				return q.result(known)
			}
			return q.refresh(known, time.Until(deadline))
		}
		if q.usable(known) {
			return known.Answer, nil
		}
		if !q.Folder.awaitUnlock(q.Name, deadline) {
			return q.giveUp()
		}
		if known = q.load(); q.settled(known) {
			return q.result(known)
		}
	}
}

// giveUp records that the refresher is stuck, as one stopped by Ctrl-Z is, so that the next caller need not wait too.
func (q Query[T]) giveUp() (*T, error) {
	e := q.load()
	if !q.settled(e) {
		e.Failure, e.Failed, e.Waited = "another gsub is still waiting for the answer", time.Now(), max(q.Patience, 1)
		q.store(e)
	}
	return q.result(e)
}

func (q Query[T]) usable(e entry[T]) bool {
	return e.Answer != nil && (within(e.Answered, q.Lifetime) || !q.Strict && within(e.Answered, q.Lifetime+staleGrace))
}

// settled reports whether it is too early to ask again.
func (q Query[T]) settled(e entry[T]) bool {
	if e.Answer != nil && within(e.Answered, q.Lifetime) {
		return true
	}
	hasty := e.Waited > 0 && e.Waited < q.Patience/2 && !q.usable(e)
	return e.Failure != "" && !hasty && within(e.Failed, min(q.Lifetime, failureLifetime))
}

func (q Query[T]) result(e entry[T]) (*T, error) {
	if q.usable(e) {
		return e.Answer, nil
	}
	return nil, errors.New(e.Failure)
}

func (q Query[T]) refresh(e entry[T], patience time.Duration) (*T, error) {
	if q.usable(e) {
		patience = min(patience, stalePatience)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	answer, err := q.Ask(ctx, e.Answer)
	if err == nil {
		q.store(entry[T]{Answer: answer, Answered: time.Now()})
		return answer, nil
	}
	e.Failure, e.Failed, e.Waited = err.Error(), time.Now(), 0
	if ctx.Err() != nil {
		e.Waited = max(patience, 1)
	}
	q.store(e)
	return q.result(e)
}
