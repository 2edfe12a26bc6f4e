package past

import (
	"cmp"
	"slices"
	"strings"
	"syscall"
	"time"

	"gsub/internal/history"
	"gsub/internal/script"
)

// Cause is why a job ended, in a word that programs may rely on.
type Cause string

// The causes. A state that is not among them gives its own name, in lower case.
const (
	Completed   Cause = "completed"
	Failed      Cause = "failed"
	StepFailed  Cause = "step-failed"
	ErrorInLog  Cause = "error-in-log" // the script exited with 0 after a fatal error
	Signalled   Cause = "signal"
	Timeout     Cause = "timeout"
	OutOfMemory Cause = "out-of-memory"
	Cancelled   Cause = "cancelled"
	NodeFailure Cause = "node-failure"
	Preempted   Cause = "preempted"
	Deadline    Cause = "deadline"
	Refused     Cause = "refused"  // by sbatch
	Requeued    Cause = "requeued" // only of an earlier run
	Running     Cause = "running"
	Pending     Cause = "pending"
)

// logNotOpened is what becomes of ESLURMD_IO_ERROR when it is read as a wait status.
const logNotOpened = 53

// causeOfState returns "" for a state that is no ending.
func causeOfState(state history.State) Cause {
	switch state {
	case history.Completed, history.Failed, history.Timeout, history.OutOfMemory, history.Cancelled,
		history.Preempted, "DEADLINE":
		return nameOf(state)
	case history.NodeFail, "BOOT_FAIL":
		return NodeFailure
	default:
		return ""
	}
}

func nameOf(state history.State) Cause {
	return Cause(strings.ToLower(strings.ReplaceAll(string(state), "_", "-")))
}

// Cause is why the job ended or, until then, its state. It heeds the log if that has been read.
func (s *Site) Cause(j *Job) Cause {
	cause, _ := s.causeAndStep(j)
	return cause
}

// causeAndStep looks past the job's state, which may hide what happened. It returns the step at fault, if any.
func (s *Site) causeAndStep(j *Job) (Cause, *history.Step) {
	if j.WasRefused() {
		return Refused, nil
	}
	cause := cmp.Or(causeOfState(j.State), nameOf(j.State))
	if cause != Completed && cause != Failed && cause != OutOfMemory {
		return cause, nil
	}
	launched := j.Launched()
	starved := first(slices.Concat(launched, j.Steps), s.lackedMemory)
	if starved != nil && (starved.ID != "extern" || cause != Completed) {
		return OutOfMemory, starved
	}
	failed := first(launched, func(step history.Step) bool { return s.stepFailed(j, step) })
	switch {
	case j.Log.OutOfMemory:
		return OutOfMemory, failed
	case cause == Failed && j.Signal > 0 && j.Signal != logNotOpened:
		return Signalled, nil
	case cause == Completed && failed != nil:
		return StepFailed, failed
	case cause == Completed && j.Log.Diagnosis != nil:
		return ErrorInLog, nil
	default:
		return cause, failed
	}
}

// stepFailed passes over the steps that are meant to be killed: MPI's daemons, and a server that ran beside a
// script that did its own work.
func (s *Site) stepFailed(j *Job, step history.Step) bool {
	if step.State == history.Completed || step.End.IsZero() {
		return false
	}
	for _, daemon := range []string{"orted", "prted", "hydra_", "pmi_proxy"} {
		if strings.HasPrefix(step.Name, daemon) {
			return false
		}
	}
	isServer := j.Elapsed >= time.Minute && killedAtEnd(j, step) && s.backgroundWork(j) != none
	return !isServer
}

// killedAtEnd is true of a step that outlived its script, and also of one that --kill-on-bad-exit ended.
func killedAtEnd(j *Job, step history.Step) bool {
	killed := step.Signal == int(syscall.SIGKILL) || step.Signal == int(syscall.SIGTERM)
	return killed && step.State == history.Cancelled && !step.End.Before(j.End)
}

// presence is whether a script has something.
type presence int

const (
	unknown presence = iota
	none
	some
)

// backgroundWork tells whether the job's script starts anything with &.
func (s *Site) backgroundWork(j *Job) presence {
	source := s.Stated(j).Script
	body := script.Read(source, script.Setting{})
	switch {
	case slices.ContainsFunc(body.Commands, func(c script.Command) bool { return c.Background }):
		return some
	case source.Text == "" || body.Cut:
		return unknown
	default:
		return none
	}
}

// lackedMemory also knows OverMemoryKill, which leaves only a killed step whose peak is past its limit.
// Without that setting such a peak says nothing, since forked processes count their shared pages again.
func (s *Site) lackedMemory(step history.Step) bool {
	if step.State == history.OutOfMemory {
		return true
	}
	killed := step.CancelledBy != "" || step.Signal == int(syscall.SIGKILL)
	pastLimit := step.Allocated.Memory > 0 && step.Memory.MiB() > step.Allocated.Memory
	return killed && pastLimit && s.Settings().OverMemoryKill
}

func first(steps []history.Step, wanted func(history.Step) bool) *history.Step {
	if i := slices.IndexFunc(steps, wanted); i >= 0 {
		return &steps[i]
	}
	return nil
}
