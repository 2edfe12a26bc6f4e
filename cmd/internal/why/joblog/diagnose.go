package joblog

import (
	"slices"
	"strings"

	"gsub/internal/phrase"
)

const (
	// An error that this many lines of progress follow did not stop the work.
	progressOfSurvivor = 2
	// A general error and the specific one behind it stand within this many lines of each other.
	linesOfOneReport = 80
)

// diagnose picks the error that explains a job's end, or nil. It prefers the first cause to the last symptom.
func diagnose(log *scannedLog, failed bool) *loggedError {
	var unhandled []*loggedError
	for i := range log.errors {
		e := &log.errors[i]
		if !e.handled && (failed || !e.onlyIfFailed) {
			unhandled = append(unhandled, e)
		}
	}

	var failure *loggedError
	if failed {
		failure = lastFailure(unhandled)
	} else {
		// Nothing but the log says that this job went wrong, so an error after which work went on may have been caught.
		failure = firstCause(slices.DeleteFunc(unhandled, func(e *loggedError) bool {
			return !e.final && log.progress-e.progress >= progressOfSurvivor
		}))
	}
	if failure == nil {
		return lastWarning(log, failed)
	}
	return earlierCause(log, failure)
}

// lastFailure finds the first cause among the errors after which no more work was done.
// Symptoms do not count as the end, since other tasks work on for a while after one has died.
func lastFailure(errors []*loggedError) *loggedError {
	for _, last := range slices.Backward(errors) {
		if last.rank == symptom {
			continue
		}
		start := slices.IndexFunc(errors, func(e *loggedError) bool { return last.progress-e.progress < progressOfSurvivor })
		return firstCause(errors[start:])
	}
	return firstCause(errors)
}

// firstCause returns the first error that is more than a symptom, or else the first symptom.
func firstCause(errors []*loggedError) *loggedError {
	if len(errors) == 0 {
		return nil
	}
	place := slices.IndexFunc(errors, func(e *loggedError) bool { return e.rank != symptom && !(e.rank == general && e.chained) })
	place = max(0, place)
	first := errors[place]
	if first.rank == specific {
		return first
	}
	for _, e := range errors[place+1:] {
		// A missing file is more often what the first error failed to write.
		if e.rank == specific && e.id != missingFile && e.number-first.number <= linesOfOneReport {
			return e
		}
	}
	return first
}

// earlierCause looks for what the job survived at first but died of later,
// such as a failed "conda activate" before a missing module.
func earlierCause(log *scannedLog, failure *loggedError) *loggedError {
	for i := range log.errors {
		e := &log.errors[i]
		if e.number >= failure.number {
			break
		}
		if e.leadsTo == nil || (e.handled && !e.oftenWarning) {
			continue
		}
		workBetween := failure.progress-e.progress >= progressOfSurvivor
		if slices.Contains(e.leadsTo, failure.id) && (!workBetween || failure.rank == specific) {
			return e
		}
	}
	return failure
}

// lastWarning finds, for a job that failed with no error of its own, a warning after which it did no work.
func lastWarning(log *scannedLog, failed bool) *loggedError {
	if !failed {
		return nil
	}
	for i := range log.errors {
		e := &log.errors[i]
		if e.oftenWarning && e.progress == log.progress {
			return e
		}
	}
	return nil
}

func (e *loggedError) diagnosis(path string) *Diagnosis {
	name := phrase.ShellWord(shown(e.name))
	return &Diagnosis{
		ID:    e.id,
		Line:  shown(e.line),
		Cause: strings.ReplaceAll(e.cause, nameMark, name),
		Cure:  strings.ReplaceAll(e.cure, nameMark, name),
		Log:   path,
	}
}
