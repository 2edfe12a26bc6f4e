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
	// Of a log's errors, this many of the first and of the last are weighed.
	maxErrors = 500
)

// A loggedError is a line that matches a signature.
type loggedError struct {
	*signature
	line     string
	name     string // what the pattern's nameMark matched
	number   int    // of the line
	progress int    // how many lines of progress came before it
	handled  bool   // it is only a warning, or the program said that it went on
	chained  bool   // Python says that another exception followed from it
}

// A scannedLog is what is kept of a log after one pass over it.
type scannedLog struct {
	errors      []loggedError
	progress    int // how many lines of progress followed the first error
	count       int // of lines
	last        [linesOfRunningJob]string
	suspect     string // the last line that looks like an error, whether a signature knows it or not
	outOfMemory bool

	traceback    int  // for how many more lines the exception of a Python traceback is awaited
	ignoredTrace bool // Python said that it ignores the exception that follows
	stopped      bool // Slurm has stopped the job, so further errors are the result of that
}

func scanLog(text string, jobID int64, known *index) *scannedLog {
	log := &scannedLog{}
	for line := range lines(text) {
		log.last[log.count%len(log.last)] = line
		log.count++
		line = withoutBar(line)
		message := withoutLabels(line)
		if isQuotedCode(message) {
			continue
		}
		found, name := known.find(message)
		if found != nil && found.id == HostMemory && namesJob(line, jobID) {
			log.outOfMemory = true
		}
		if log.noteMarker(message) {
			continue
		}
		if found == nil || !log.add(loggedError{signature: found, line: line, name: name}) {
			log.noteOrdinary(line)
		}
	}
	return log
}

// namesJob reports whether one of Slurm's lines is about this very job, since jobs may share a log.
func namesJob(line string, id int64) bool {
	return holds(strings.ToLower(line), fmt.Sprintf("stepid=%d.", id), fmt.Sprintf("step %d.", id), fmt.Sprintf("job %d ", id))
}

// noteMarker takes in a line that changes the meaning of those around it, and reports whether it was one.
func (l *scannedLog) noteMarker(line string) bool {
	const longestTraceback = 2000
	switch {
	case line == gapLine:
		l.progress += progressOfSurvivor
	case strings.Contains(line, "*** JOB ") && strings.Contains(line, " CANCELLED AT "):
		// A job that is requeued may append to its log, and then the earlier run's errors are not this run's.
		if holds(line, "REQUEUE", "PREEMPTION", "NODE FAILURE") {
			l.errors, l.suspect = nil, ""
		} else {
			l.stopped = true
		}
	case strings.Contains(line, "Traceback (most recent call last)"):
		l.traceback = longestTraceback
	case startsWith(line, "Exception ignored", "--- Logging error", "Error in atexit"):
		l.ignoredTrace = true
	case startsWith(line, "During handling of the above exception", "The above exception was the direct cause"):
		if len(l.errors) > 0 {
			l.errors[len(l.errors)-1].chained = true
		}
	default:
		return false
	}
	return true
}

// add records an error, unless the line only resembles one.
func (l *scannedLog) add(e loggedError) bool {
	if e.id == pythonException && (l.traceback == 0 || !isException(withoutLabels(e.line))) {
		return false
	}
	if l.stopped && e.id != HostMemory {
		return false
	}
	e.number, e.progress = l.count, l.progress
	e.handled = l.ignoredTrace || e.harmless()
	if isException(withoutLabels(e.line)) {
		l.traceback, l.ignoredTrace = 0, false
	}
	if tellsOfRecovery(strings.ToLower(e.line)) {
		e.handled = true
		l.markHandled()
	}
	if len(l.errors) == 2*maxErrors {
		l.errors = slices.Delete(l.errors, maxErrors, maxErrors+maxErrors/2)
	}
	l.errors = append(l.errors, e)
	return true
}

// harmless reports an error that is a mere warning, or that a start-up file or a command for show has caused.
func (e loggedError) harmless() bool {
	forShow := []string{"nvidia-smi", "rocm-smi", "nvcc", "gpustat", "lscpu", "seff", "tput", "clear", "git", "tree", "mail"}
	if e.id == commandNotFound && slices.Contains(forShow, e.name) {
		return true
	}
	return isWarning(e.line) || holds(e.line, "/.bashrc:", "/.bash_profile:", "/.profile:", "/etc/profile", "/etc/bashrc:")
}

// isException reports the last line of a traceback, such as "KeyError: 'x'" or "yaml.parser.ParserError".
func isException(line string) bool {
	class, _, _ := strings.Cut(line, ":")
	return !strings.ContainsAny(class, " ([=") && holds(class, "Error", "Exception")
}

func (l *scannedLog) noteOrdinary(line string) {
	l.traceback = max(0, l.traceback-1)
	if !l.stopped && looksLikeError(line) {
		l.suspect = line
	}
	if len(l.errors) == 0 {
		return
	}
	lower := strings.ToLower(line)
	if l.count-l.errors[len(l.errors)-1].number <= recoveryLines && tellsOfRecovery(lower) {
		l.markHandled()
	}
	if tellsOfProgress(strings.ToLower(withoutLabels(line))) {
		l.progress++
	}
}

func looksLikeError(line string) bool {
	return holds(line, "rror:", "ERROR", "atal", "FATAL") && !holds(line, "srun: ", "slurmstepd") && !isWarning(line)
}

// markHandled marks the error of the last few lines, with the exceptions that led to it.
// No program can deal with what a shell or Slurm reports.
func (l *scannedLog) markHandled() {
	last := len(l.errors) - 1
	if last < 0 || l.count-l.errors[last].number > recoveryLines || l.errors[last].final {
		return
	}
	l.errors[last].handled = true
	for i := last - 1; i >= 0 && l.errors[i].chained; i-- {
		l.errors[i].handled = true
	}
}

func (l *scannedLog) lastLines(n int) []string {
	var last []string
	for i := max(0, l.count-n); i < l.count; i++ {
		last = append(last, shown(l.last[i%len(l.last)]))
	}
	return slices.Compact(last)
}

// linesToShow are the log's last lines. A failed job's likeliest error comes first, as launchers bury it under their own.
func (l *scannedLog) linesToShow(job Job) []string {
	if job.End.IsZero() {
		return l.lastLines(linesOfRunningJob)
	}
	last := l.lastLines(linesOfEndedJob)
	if job.Failed && l.suspect != "" && !slices.Contains(last, shown(l.suspect)) {
		return append([]string{shown(l.suspect)}, last...)
	}
	return last
}
