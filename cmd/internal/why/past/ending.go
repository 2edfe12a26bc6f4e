package past

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"gsub/cmd/internal/why/joblog"
	"gsub/internal/history"
	"gsub/internal/phrase"
	"gsub/internal/release"
)

// Ending is how a job ended, and what to change.
type Ending struct {
	Cause     Cause             `json:"cause"`
	Summary   string            `json:"summary"`
	Notes     []string          `json:"notes,omitempty"`
	Diagnosis *joblog.Diagnosis `json:"diagnosis,omitempty"`
	Log       string            `json:"log,omitempty"`
	LogLines  []string          `json:"log_lines,omitempty"`
	LogNote   string            `json:"log_note,omitempty"` // why the lines are missing, or may be another job's
	Next      []string          `json:"next"`               // the options to change
}

func (e *Ending) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// Explain says how a job ended. Its log must have been read.
func (s *Site) Explain(j *Job) Ending {
	cause, step := s.causeAndStep(j)
	cure := s.Cure(j, s.Stated(j))
	e := Ending{
		Cause: cause, Diagnosis: j.Log.Diagnosis, Log: j.Log.Path, LogLines: j.Log.Lines, LogNote: j.Log.Note,
		Next: Words(cure.Options),
	}
	switch cause {
	case Completed:
		s.explainCompleted(&e, j)
	case Failed:
		s.explainFailed(&e, j, step)
	case StepFailed:
		e.Summary = "the script exited with 0, but its " + s.stepFate(j, step)
		if !s.outlivedScript(j, *step) {
			e.note(useSetE)
		}
	case ErrorInLog:
		e.Summary = "the script exited with 0" + after(j) + ", but its log shows a fatal error"
		e.note(useSetE)
	case Signalled:
		e.Summary = "it was killed by " + signalName(j.Signal) + after(j)
	case OutOfMemory:
		explainOutOfMemory(&e, j, step)
	case Timeout:
		e.Summary = "it reached its time limit of " + j.timeLimit().Human()
		if step := first(j.Steps, s.lackedMemory); step != nil {
			e.note("%s had run out of memory, so the job may have hung", stepName(step))
		}
	case Cancelled:
		e.Summary = s.cancellation(j)
	case NodeFailure:
		e.Summary = fmt.Sprintf("a node of the job (%s) failed%s; that is no fault of the job's", j.Nodes, after(j))
		e.Next = append(e.Next, "--requeue")
	case Preempted:
		e.Summary = "it was preempted" + after(j) + ": another job had first call on its nodes in " + j.Partition
		e.note("to keep its work, have it write checkpoints, or use a partition or QOS that is not preemptible")
	case Refused:
		e.Summary = "Slurm refused it when it was submitted, so it never ran; 'gsub check' on the same request says why"
	case Deadline:
		e.Summary = "it could not end by its --deadline"
	default:
		e.Summary = "it ended as " + string(j.State) + after(j)
	}
	e.Notes = append(e.Notes, cure.Notes...)
	return e
}

const useSetE = "with 'set -e' the script stops at a failed command, and the job fails too"

func after(j *Job) string { return " after " + phrase.Duration(j.Elapsed) }

func (s *Site) explainCompleted(e *Ending, j *Job) {
	e.Summary = "it completed" + after(j)
	if step := first(j.Launched(), func(step history.Step) bool { return killedAtEnd(j, step) }); step != nil {
		e.note("its %s", s.stepFate(j, step))
	}
	if j.Accounted && len(j.Steps) == 0 {
		e.note("accounting has no steps of it, so one that failed would not show")
	}
}

func (s *Site) explainFailed(e *Ending, j *Job, step *history.Step) {
	e.Summary = fmt.Sprintf("it failed with exit code %d%s%s", j.ExitCode, after(j), exitMeaning(j.ExitCode))
	if j.Signal == logNotOpened {
		e.Summary = "it failed at once, as Slurm could not open its log: " +
			"see that the folder exists on the nodes, and is yours to write in"
	}
	mayBeFolded := j.Known == nil && s.Slurm.MayHave(release.SacctFoldsExitCodes)
	if mayBeFolded && slices.Contains([]int{6, 9, 11, 15}, j.ExitCode) {
		whole := j.ExitCode + signalBase
		e.note("this release's accounting shows exit code %d as %d too%s", whole, j.ExitCode, exitMeaning(whole))
	}
	if step != nil {
		e.note("its %s", s.stepFate(j, step))
	}
}

func explainOutOfMemory(e *Ending, j *Job, step *history.Step) {
	had := MemoryPerNode(j.Allocated)
	e.Summary = "it ran out of memory" + after(j)
	if step != nil && step.ID != "batch" && step.ID != "extern" {
		e.Summary = "its " + stepName(step) + " ran out of memory after " + phrase.Duration(step.Elapsed)
		if j.State == history.Completed {
			e.note("the script went on and exited with 0, so Slurm calls the job COMPLETED")
		}
		if own := MemoryPerNode(step.Allocated); own > 0 && own < had {
			e.note("the step had only %s of that: raise srun's own --mem, if it has one", own.Human())
		}
	}
	if had > 0 {
		e.Summary += "; the job had " + had.Human() + " a node"
	}
}

func (s *Site) cancellation(j *Job) string {
	when := after(j)
	if !j.Ran() {
		when = " before it started"
	}
	if j.CancelledBy != "" {
		who := cmp.Or(s.UserName(j.CancelledBy), "uid "+j.CancelledBy)
		if who == j.User {
			who += ", its owner,"
		}
		return "it was cancelled by " + who + when
	}
	switch {
	case j.Known != nil && j.Known.Reason == "DependencyNeverSatisfied":
		return "Slurm cancelled it, as its dependency could never be met: " + j.Known.Dependency
	case j.Accounted && !j.Ran():
		return "Slurm itself cancelled it before it started, as it may when a dependency can never be met"
	default:
		return "it was cancelled" + when
	}
}

func stepName(step *history.Step) string {
	if step.Name == "" || step.Name == step.ID {
		return "step " + step.ID
	}
	return "step " + step.ID + " (" + step.Name + ")"
}

func (s *Site) outlivedScript(j *Job, step history.Step) bool {
	return killedAtEnd(j, step) && s.backgroundWork(j) == some
}

func (s *Site) stepFate(j *Job, step *history.Step) string {
	switch name := stepName(step); {
	case step.State == history.Timeout:
		return name + " reached its own time limit"
	case s.outlivedScript(j, *step):
		return name + " was killed as the job ended; an srun that is started with & needs a 'wait'"
	case killedAtEnd(j, *step) && step.Tasks > 1:
		return name + " was killed by " + signalName(step.Signal) + ", as srun may do when one of its tasks fails"
	case step.Signal > 0:
		return name + " was killed by " + signalName(step.Signal)
	case step.ExitCode > 0:
		return fmt.Sprintf("%s failed with exit code %d", name, step.ExitCode)
	default:
		return name + " ended as " + string(step.State)
	}
}

// signalBase is what a shell adds to a signal's number, for the exit code of a command that it killed.
const signalBase = 128

// exitMeaning gives the shell's conventions.
func exitMeaning(code int) string {
	switch {
	case code == 126:
		return ": a command could not be executed"
	case code == 127:
		return ": a command was not found"
	case code > signalBase && code < signalBase+32:
		return ": a command was killed by " + signalName(code-signalBase)
	default:
		return ""
	}
}

func signalName(number int) string {
	if name := unix.SignalName(syscall.Signal(number)); name != "" {
		return fmt.Sprintf("signal %d (%s, %s)", number, name, syscall.Signal(number))
	}
	return "signal " + strconv.Itoa(number)
}
