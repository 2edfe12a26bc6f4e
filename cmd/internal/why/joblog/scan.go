package joblog

import (
	"fmt"
	"slices"
	"strings"
)

const (
	linesOfEndedJob   = 3
	linesOfRunningJob = 5

	// A program that has dealt with an error says so within this many lines.
	recoveryLines = 2
	// A launcher reports a death within this many lines of the program's last words.
	linesBeforeDeath = 40
	// Of a log's errors, this many of the first and of the last are weighed.
	maxErrors = 500
)

// A position is a place in a log.
type position struct {
	number   int // of the line
	progress int // how many lines of progress came before it
}

// workedSince reports whether the job went on with its work after an earlier position.
func (p position) workedSince(earlier position) bool {
	const progressOfSurvivor = 2
	return p.progress-earlier.progress >= progressOfSurvivor
}

// follows reports whether p comes within some lines of an earlier position, with no work between.
func (p position) follows(earlier position, within int) bool {
	distance := p.number - earlier.number
	return 0 <= distance && distance <= within && !p.workedSince(earlier)
}

// A loggedError is a line that matches a signature.
type loggedError struct {
	*signature
	position
	line    string
	name    string // what the pattern's nameMark matched
	reason  string // the next line, where this one goes on there
	warning bool   // its writer goes on after it
	handled bool   // the program said that it dealt with it
	fatal   bool   // a process is known to have died of it
	minor   bool   // it is no proof that a job which exited 0 went wrong
	chained bool   // Python says that another exception followed from it
}

// A scannedLog is what is kept of a log after one pass over it.
type scannedLog struct {
	known       *index
	errors      []loggedError
	messages    []loggedError // the last few lines that look like errors, but that no signature knows
	end         position
	failedStep  position // srun's last report of a task that failed
	stoppedStep position // Slurm's last report that it has stopped a step
	last        [linesOfRunningJob]string
	outOfMemory bool
	stopped     bool // Slurm has stopped the job, so further errors are the result of that

	traceback    traceback
	lastProgress string
}

// scanLog reads the pieces of one log in order.
func scanLog(known *index, jobID int64, pieces ...string) *scannedLog {
	log := &scannedLog{known: known}
	for _, piece := range pieces {
		for line := range lines(piece) {
			log.scanLine(line, jobID)
		}
	}
	return log
}

func (l *scannedLog) scanLine(whole string, jobID int64) {
	previous := l.last[l.end.number%len(l.last)]
	l.end.number++
	l.last[l.end.number%len(l.last)] = whole

	line := withoutBar(whole)
	message := withoutLabels(line)
	l.traceback.note(message, previous)
	if isQuotedCode(message) || l.noteMarker(message) {
		return
	}
	found := l.known.find(message)
	endsTraceback := l.traceback.endsWith(message)
	if found.signature == nil && endsTraceback {
		found.signature = l.known.byID[pythonException]
	}
	if found.signature == nil || l.isResultOfStop(found.id) {
		l.noteOrdinary(line, message)
		return
	}
	if found.id == HostMemory && namesJob(line, jobID) {
		l.outOfMemory = true
	}
	l.add(l.weigh(found, line, message))
	if endsTraceback {
		l.traceback = traceback{}
	}
}

// weigh says, from a line and the traceback that it may end, how grave an error is.
func (l *scannedLog) weigh(found match, line, message string) loggedError {
	e := loggedError{signature: found.signature, position: l.end, line: line, name: found.name}
	before := line[:len(line)-len(message)+found.at]
	e.warning = isWarning(before) || isNoise(e) || l.traceback.ignored
	e.fatal = found.final && !found.onlyIfFailed
	if l.traceback.endsWith(message) { // the text of an exception may hold any word
		e.fatal = e.fatal || l.traceback.uncaught
		e.minor = found.onlyIfFailed || (l.traceback.inLibrary && e.id == pythonException)
		return e
	}
	isMention := found.at > 0 && !isReport(message)
	e.minor = found.onlyIfFailed || isMention
	e.handled = tellsOfRecovery(strings.ToLower(line))
	return e
}

// isResultOfStop reports an error that comes of Slurm's ending the job or a step.
func (l *scannedLog) isResultOfStop(id string) bool {
	stepWasStopped := l.stoppedStep.number > 0 && l.end.follows(l.stoppedStep, linesBeforeDeath)
	return (l.stopped && id != HostMemory) || (stepWasStopped && id == killed)
}

// namesJob reports whether one of Slurm's lines is about this very job, since jobs may share a log.
func namesJob(line string, id int64) bool {
	return holds(strings.ToLower(line),
		fmt.Sprintf("stepid=%d.", id), fmt.Sprintf("step %d.", id), fmt.Sprintf("job %d ", id))
}

// noteMarker takes in a line that changes the meaning of those around it, and reports whether it was one.
func (l *scannedLog) noteMarker(line string) bool {
	switch {
	case line == gapLine:
		l.end.progress += maxErrors // as much as any work
	case strings.Contains(line, "*** JOB ") && strings.Contains(line, " CANCELLED AT "):
		// A job that is requeued may append to its log, and then the earlier run's errors are not this run's.
		if holds(line, "REQUEUE", "PREEMPTION", "NODE FAILURE") {
			l.errors, l.messages, l.failedStep = nil, nil, position{}
		} else {
			l.stopped = true
		}
	case startsWith(line, "srun: error: ") && strings.Contains(line, ": Exited with exit code") && !l.stopped:
		l.failedStep = l.end
		l.markFatal()
	case strings.Contains(line, "*** STEP ") && strings.Contains(line, " CANCELLED AT "):
		l.stoppedStep = l.end
		return false // it may also be an error
	case startsWith(line, "srun: Step created for"):
		l.end.progress++
	case startsWith(line, "During handling of the above exception", "The above exception was the direct cause"):
		if len(l.errors) > 0 {
			l.errors[len(l.errors)-1].chained = true
		}
	default:
		return false
	}
	return true
}

func (l *scannedLog) add(e loggedError) {
	if e.handled {
		l.markHandled()
	} else if e.final && e.rank == symptom {
		l.markFatal()
	}
	if len(l.errors) == 2*maxErrors {
		l.errors = slices.Delete(l.errors, maxErrors, maxErrors+maxErrors/2)
	}
	l.errors = append(l.errors, e)
}

func (l *scannedLog) noteOrdinary(line, message string) {
	if l.stopped {
		return
	}
	if len(l.errors) > 0 || len(l.messages) > 0 {
		l.noteAftermath(message)
	}
	if looksLikeError(line, message) {
		l.messages = slices.DeleteFunc(l.messages, func(m loggedError) bool {
			return !l.end.follows(m.position, linesOfOneReport)
		})
		l.messages = append(l.messages, loggedError{signature: l.known.byID[errorMessage], position: l.end, line: line})
	}
}

// noteAftermath takes in an ordinary line that comes after an error.
func (l *scannedLog) noteAftermath(message string) {
	for _, list := range [][]loggedError{l.errors, l.messages} {
		if len(list) == 0 {
			continue
		}
		last := &list[len(list)-1]
		goesOn := strings.HasSuffix(last.line, ":") || strings.HasSuffix(last.line, " are") // Lmod folds its lines
		if last.number == l.end.number-1 && goesOn && !isRule(message) {
			last.reason = message
		}
	}
	lower := strings.ToLower(message)
	if l.justAfterError() && tellsOfRecovery(lower) {
		l.markHandled()
	}
	// A bar that is only drawn again, as when its program exits, shows no more work.
	count, _, _ := strings.Cut(lower, " [")
	if tellsOfProgress(lower) && count != l.lastProgress {
		l.end.progress++
		l.lastProgress = count
	}
}

func (l *scannedLog) justAfterError() bool {
	return len(l.errors) > 0 && l.end.number-l.errors[len(l.errors)-1].number <= recoveryLines
}

// markHandled marks the error of the last few lines, with the exceptions that led to it.
// No program can deal with what a shell or Slurm reports.
func (l *scannedLog) markHandled() {
	last := len(l.errors) - 1
	if !l.justAfterError() || l.errors[last].final {
		return
	}
	l.errors[last].handled = true
	for i := last - 1; i >= 0 && l.errors[i].chained; i-- {
		l.errors[i].handled = true
	}
}

// markFatal marks the errors that came just before the report of a death.
func (l *scannedLog) markFatal() {
	for i := len(l.errors) - 1; i >= 0 && l.end.follows(l.errors[i].position, linesBeforeDeath); i-- {
		l.errors[i].fatal = l.errors[i].fatal || !l.errors[i].handled
	}
}

func (l *scannedLog) lastLines(n int) []string {
	var last []string
	for number := max(0, l.end.number-n) + 1; number <= l.end.number; number++ {
		last = append(last, shown(l.last[number%len(l.last)]))
	}
	return slices.Compact(last)
}
