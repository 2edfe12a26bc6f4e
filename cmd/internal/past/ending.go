package past

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
)

// Ending is how a job ended, and what to change.
type Ending struct {
	Cause    Cause    `json:"cause"`
	Summary  string   `json:"summary"`
	Notes    []string `json:"notes,omitempty"`
	Log      string   `json:"log,omitempty"`
	LogLines []string `json:"log_lines,omitempty"`
	LogNote  string   `json:"log_note,omitempty"` // why the lines are missing, or may be another job's
	Next     []string `json:"next"`
}

func (e *Ending) note(when bool, format string, args ...any) {
	if when {
		e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
	}
}

// Explain says how a job ended.
func (s *Site) Explain(j *Job) Ending {
	e, log := Ending{Next: []string{}}, s.logOf(j)
	e.Log, e.LogLines, e.LogNote = log.path, log.telling(), log.note
	var step *history.Step
	if e.Cause, step = j.cause(); log.saysOutOfMemory(j.RawID) && slices.Contains([]Cause{Completed, Failed, StepFailed, Signalled}, e.Cause) {
		e.Cause = OutOfMemory
	}
	after := " after " + phrase.Duration(j.Elapsed)
	switch e.Cause {
	case Completed:
		e.Summary = "it completed" + after
		if step := first(j.launched(), j.outlived); step != nil {
			e.note(true, "its %s", stepFate(step, j))
		}
		e.note(j.Accounted && len(j.Steps) == 0, "accounting has no steps of it, so one that failed would not show")
	case Failed:
		e.Summary = fmt.Sprintf("it failed with exit code %d%s%s", j.ExitCode, after, exitMeaning(j.ExitCode))
		if j.Signal == logNotOpened {
			e.Summary = "it failed at once, as Slurm could not open its log: see that the folder exists on the nodes, and is yours to write in"
		}
		folded := j.Known == nil && s.Slurm.MayHave(release.SacctFoldsExitCodes) && slices.Contains([]int{6, 9, 11, 15, 127}, j.ExitCode)
		e.note(folded, "this release's accounting shows exit code %d as %d too%s", j.ExitCode+128, j.ExitCode, exitMeaning(j.ExitCode+128))
		if step != nil {
			e.note(true, "its %s", stepFate(step, j))
		}
	case StepFailed:
		e.Summary = "the script exited with 0, but its " + stepFate(step, j)
		e.note(!j.outlived(*step), "with 'set -e' the script stops at a failed command, and the job fails too")
	case Signalled:
		e.Summary = "it was killed by " + signalName(j.Signal) + after
	case OutOfMemory:
		s.outOfMemory(&e, j, step, after)
	case Timeout:
		e.Summary = "it reached its time limit of " + j.timeLimit().Human()
		if step := first(j.Steps, lackedMemory); step != nil {
			e.note(true, "%s had run out of memory, so the job may have hung", stepName(step))
		}
		s.more(&e, j, timeOf(j))
	case Cancelled:
		e.Summary = s.cancellation(j, after)
	case NodeFailure:
		e.Summary = fmt.Sprintf("a node of the job (%s) failed%s; that is no fault of the job's", j.Nodes, after)
		e.Next = append(e.Next, "--requeue")
	case Preempted:
		e.Summary = "it was preempted" + after + ": another job had first call on its nodes in " + j.Partition
		e.note(true, "to keep its work, have it write checkpoints, or use a partition or QOS that is not preemptible")
	case Deadline:
		e.Summary = "it could not end by its --deadline"
	default:
		e.Summary = "it ended as " + string(j.State) + after
	}
	e.note(e.Cause != Completed && log.saysGPUFull(),
		"the log says that a GPU's memory was full: --mem cannot help, but smaller batches or a larger GPU can")
	return e
}

func (s *Site) outOfMemory(e *Ending, j *Job, step *history.Step, after string) {
	asked := memoryPerNode(j.Allocated)
	if e.Summary = "it ran out of memory" + after; step != nil && step.ID != "batch" && step.ID != "extern" {
		e.Summary = "its " + stepName(step) + " ran out of memory after " + phrase.Duration(step.Elapsed)
		e.note(j.State == history.Completed, "the script went on and exited with 0, so Slurm calls the job COMPLETED")
		own := memoryPerNode(step.Allocated)
		e.note(own > 0 && own < asked, "the step had only %s of that: raise srun's own --mem, if it has one", own.Human())
	}
	if asked > 0 {
		e.Summary += "; the job had " + asked.Human() + " a node"
		s.more(e, j, s.memoryOf(j, j.Allocated.CPUs))
	}
}

func (s *Site) cancellation(j *Job, after string) string {
	if !j.Ran() {
		after = " before it started"
	}
	switch {
	case j.Known != nil && j.Known.Reason == "DependencyNeverSatisfied" && j.CancelledBy == "":
		return "Slurm cancelled it, as its dependency could never be met: " + j.Known.Dependency
	case j.CancelledBy == "" && j.Accounted && !j.Ran():
		return "Slurm itself cancelled it before it started, as it may when a dependency can never be met"
	case j.CancelledBy == "":
		return "it was cancelled" + after
	}
	who := cmp.Or(s.UserName(j.CancelledBy), "uid "+j.CancelledBy)
	if who == j.User {
		who += ", its owner,"
	}
	return "it was cancelled by " + who + after
}

func stepName(step *history.Step) string {
	if step.Name == "" || step.Name == step.ID {
		return "step " + step.ID
	}
	return "step " + step.ID + " (" + step.Name + ")"
}

func stepFate(step *history.Step, j *Job) string {
	switch name := stepName(step); {
	case step.State == history.Timeout:
		return name + " reached its own time limit"
	case j.outlived(*step):
		return name + " was killed as the job ended; an srun that is started with & needs a 'wait'"
	case step.Signal > 0:
		return name + " was killed by " + signalName(step.Signal)
	case step.ExitCode > 0:
		return fmt.Sprintf("%s failed with exit code %d", name, step.ExitCode)
	default:
		return name + " ended as " + string(step.State)
	}
}

// exitMeaning gives the shell's conventions.
func exitMeaning(code int) string {
	switch {
	case code == 126:
		return ": a command could not be executed"
	case code == 127:
		return ": a command was not found"
	case code > 128 && code < 160:
		return ": a command was killed by " + signalName(code-128)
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

// timeLimit falls back on the time that the job ran, where the limit was its partition's.
func (j *Job) timeLimit() job.Minutes {
	return cmp.Or(j.Limit, job.Minutes(max(1, j.Elapsed.Minutes())))
}
