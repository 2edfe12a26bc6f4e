package joblog

import (
	"slices"
	"strings"

	"gsub/internal/phrase"
)

// A general error and the specific one behind it stand within this many lines of each other.
const linesOfOneReport = 80

// diagnose picks the error that explains a job's end, or nil. It prefers the first cause to the last symptom.
func diagnose(log *scannedLog, failed bool) *loggedError {
	var failure *loggedError
	if failed {
		failure = lastFailure(log.matching(func(e *loggedError) bool { return !e.warning && (e.fatal || !e.handled) }))
	} else {
		// Nothing but the log says that this job went wrong, so an error after which work went on may have been caught.
		failure = firstCause(log.matching(func(e *loggedError) bool {
			lastWords := !e.minor && !log.end.workedSince(e.position)
			return !e.warning && !e.handled && (e.fatal || lastWords)
		}))
	}
	if failure == nil {
		return withoutKnownError(log, failed)
	}
	failure = earlierCause(log, failure)
	if failure.rank == symptom {
		return ownMessage(log, failure)
	}
	return failure
}

func (l *scannedLog) matching(wanted func(*loggedError) bool) []*loggedError {
	var found []*loggedError
	for i := range l.errors {
		if wanted(&l.errors[i]) {
			found = append(found, &l.errors[i])
		}
	}
	return found
}

// lastFailure finds the first cause among the errors after which no more work was done.
// Symptoms do not count as the end, since other tasks work on for a while after one has died.
func lastFailure(errors []*loggedError) *loggedError {
	for _, last := range slices.Backward(errors) {
		if last.rank != symptom {
			start := slices.IndexFunc(errors, func(e *loggedError) bool { return !last.workedSince(e.position) })
			return firstCause(errors[start:])
		}
	}
	return firstCause(errors)
}

// firstCause returns the first error that is more than a symptom, or else the first symptom.
func firstCause(errors []*loggedError) *loggedError {
	if len(errors) == 0 {
		return nil
	}
	place := max(0, slices.IndexFunc(errors, func(e *loggedError) bool {
		wasWrapped := e.rank == general && e.chained
		return e.rank != symptom && !wasWrapped
	}))
	first := errors[place]
	for _, later := range errors[place+1:] {
		if saysMore(later, first) {
			return later
		}
	}
	return first
}

// saysMore reports whether a later error tells more of a failure than the first one does.
func saysMore(later, first *loggedError) bool {
	isSlip := (first.final || first.id == pythonModule) && !first.standsAlone
	if isSlip && later.standsAlone {
		return true // the script went on after a slip, and then ran out of something
	}
	// A missing file is more often what the first error failed to write.
	isLaterStep := later.id == missingFile && first.id != noSuchFile && first.id != rError
	namesCause := later.rank == specific && !isLaterStep
	return first.rank != specific && namesCause && later.number-first.number <= linesOfOneReport
}

// ownMessage returns what the program itself said before a launcher reported its death, or else that report.
func ownMessage(log *scannedLog, death *loggedError) *loggedError {
	message := log.messageBefore(death.position)
	if message == nil {
		return death
	}
	if death.id == rHalted {
		message.signature = log.known.byID[rError]
	}
	return message
}

func (l *scannedLog) messageBefore(death position) *loggedError {
	for i := range l.messages {
		if death.follows(l.messages[i].position, linesBeforeDeath) {
			return &l.messages[i]
		}
	}
	return nil
}

// earlierCause looks for what the job survived at first but died of later,
// such as a failed "conda activate" before a missing module.
func earlierCause(log *scannedLog, failure *loggedError) *loggedError {
	// Only a warning about the GPU leads to an exception that no signature knows.
	if failure.id == pythonException && !holds(strings.ToLower(failure.line), "assertionerror", "cuda", "gpu") {
		return failure
	}
	causes := log.matching(func(e *loggedError) bool {
		counts := e.oftenWarning || (!e.warning && !e.handled)
		stillHolds := failure.rank == specific || !failure.workedSince(e.position)
		return e.number < failure.number && slices.Contains(e.leadsTo, failure.id) && counts && stillHolds
	})
	if len(causes) == 0 {
		return failure
	}
	return causes[0]
}

// withoutKnownError looks at the end of a log in which nothing fatal was found, if the job is known to have gone wrong.
func withoutKnownError(log *scannedLog, failed bool) *loggedError {
	const linesAfterStop = 5
	warnings := log.matching(func(e *loggedError) bool {
		if e.progress != log.end.progress {
			return false
		}
		if log.stopped { // it may have hung on this until its time was up
			return e.oftenWarning && log.end.follows(e.position, linesAfterStop)
		}
		retriedInVain := e.handled && !e.warning && log.end.follows(e.position, linesAfterStop)
		return failed && (e.oftenWarning || retriedInVain)
	})
	switch {
	case len(warnings) > 0:
		return warnings[0]
	case failed:
		return log.messageBefore(log.end)
	}
	return log.messageBefore(log.failedStep)
}

func (e *loggedError) diagnosis(path string) *Diagnosis {
	name := phrase.ShellWord(shown(e.name))
	return &Diagnosis{
		ID:    e.id,
		Line:  shown(strings.TrimSpace(e.line + " " + e.reason)),
		Cause: strings.ReplaceAll(e.cause, nameMark, name),
		Cure:  strings.ReplaceAll(e.cure, nameMark, name),
		Log:   path,
	}
}
