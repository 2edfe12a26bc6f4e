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
	// mostPatience bounds how far a query that insists stretches its deadline, as a multiple of Patience.
	mostPatience = 4
)

// Query is one cached question.
type Query[T any] struct {
	Folder   Folder
	Name     string        // the file's name
	Stamp    string        // an answer stored under another stamp is ignored
	Lifetime time.Duration // zero asks afresh
	Strict   bool          // never fall back on an answer past its lifetime
	Patience time.Duration // the deadline with no answer at hand
	// Insists is for a caller that can do little with an old answer. It waits as if it had none and, where answers
	// have been slow, longer: otherwise a slow source would never be read.
	Insists bool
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
	Took   time.Duration // by the last answer
}

func within(since time.Time, limit time.Duration) bool {
	age := time.Since(since)
	return age >= 0 && age < limit
}

// Get returns the cached answer, or asks. Of many callers at once, one asks and the others wait for it.
func (q Query[T]) Get() (*T, error) {
	answer, _, err := q.GetAged()
	return answer, err
}

// Peek returns the cached answer if it is within its lifetime, and otherwise nil. It never asks.
func (q Query[T]) Peek() *T {
	if e := q.load(); within(e.Answered, q.Lifetime) {
		return e.Answer
	}
	return nil
}

// GetAged also tells whether the answer is past its lifetime.
func (q Query[T]) GetAged() (answer *T, stale bool, err error) {
	start := time.Now()
	e := q.get()
	// An answer counts as fresh if it was so when the caller began to wait.
	wasFresh := !e.Answered.Before(start) || within(e.Answered, q.Lifetime+time.Since(start))
	fresh := e.Answer != nil && wasFresh
	if fresh || q.usable(e) {
		return e.Answer, !fresh, nil
	}
	return nil, false, errors.New(e.Failure)
}

func (q Query[T]) get() entry[T] {
	known := q.load()
	if q.settled(known) {
		return known
	}
	if q.Lifetime == 0 {
		return q.refresh(known, q.Patience)
	}
	patience := q.Patience
	if q.Insists {
		patience = min(max(patience, 2*known.Waited, 2*known.Took), mostPatience*patience)
	}
	deadline := time.Now().Add(patience)
	for {
		release, busy := q.Folder.tryLock(q.Name)
		if !busy {
			defer release()
			known = q.load()
			if q.settled(known) {
				return known
			}
			return q.refresh(known, time.Until(deadline))
		}
		if q.usable(known) && !q.Insists {
			return known
		}
		if !q.Folder.awaitUnlock(q.Name, deadline) {
			return q.giveUp()
		}
		known = q.load()
		if q.settled(known) {
			return known
		}
	}
}

// giveUp records that the refresher is stuck, as one stopped by Ctrl-Z is, so that the next caller need not wait too.
func (q Query[T]) giveUp() entry[T] {
	e := q.load()
	if !q.settled(e) {
		e.Failure = "another gsub is still waiting for the answer"
		e.Failed = time.Now()
		e.Waited = max(q.Patience, 1)
		q.store(e)
	}
	return e
}

func (q Query[T]) usable(e entry[T]) bool {
	limit := q.Lifetime + staleGrace
	if q.Strict {
		limit = q.Lifetime
	}
	return e.Answer != nil && within(e.Answered, limit)
}

// settled reports whether it is too early to ask again.
func (q Query[T]) settled(e entry[T]) bool {
	if e.Answer != nil && within(e.Answered, q.Lifetime) {
		return true
	}
	// A timeout does not count if that caller waited much less than this one would.
	gaveUpEarly := e.Waited > 0 && e.Waited < q.Patience/2 && (q.Insists || !q.usable(e))
	// The longer the last caller waited in vain, the longer the pause before the next try.
	pause := min(q.Lifetime, failureLifetime)
	if q.Insists && e.Waited > q.Patience {
		pause = time.Duration(float64(pause) * e.Waited.Seconds() / q.Patience.Seconds())
	}
	return e.Failure != "" && !gaveUpEarly && within(e.Failed, pause)
}

func (q Query[T]) refresh(e entry[T], patience time.Duration) entry[T] {
	start := time.Now()
	if q.usable(e) && !q.Insists {
		patience = min(patience, stalePatience)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	answer, err := q.Ask(ctx, e.Answer)
	if err == nil {
		e = entry[T]{Answer: answer, Answered: time.Now(), Took: time.Since(start)}
		q.store(e)
		return e
	}
	e.Failure, e.Failed, e.Waited = err.Error(), time.Now(), 0
	if ctx.Err() != nil {
		e.Waited = max(patience, 1)
	}
	q.store(e)
	return e
}
