package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

func missedSignalCheck() Check {
	return Check{
		ID: "missed-signal", Level: site.Warn, run: missedSignal,
		Summary: "the signal of --signal will not reach its trap in time",
		Explanation: "--signal=USR1@60 goes only to what srun starts, and --signal=B:USR1@60 only to the script's " +
			"own shell. A shell runs its trap between commands, so start the work with & and then wait.",
		Example: Example{Options: "--signal=USR1@60", Script: "trap 'touch stop' USR1\n./sim & wait"},
	}
}

// warning is the signal that a job asks to get before its time limit.
type warning struct {
	job.Option
	name    string // as by script.SignalName
	toShell bool
}

func warningOf(r *job.Request) (warning, bool) {
	o, given := r.Options["signal"]
	flags, rest, hasFlags := strings.Cut(o.Value, ":")
	if !hasFlags {
		flags, rest = "", o.Value
	}
	name, _, _ := strings.Cut(rest, "@")
	return warning{o, script.SignalName(name), strings.ContainsAny(flags, "Bb")}, given && name != ""
}

// forShell writes the option so that the signal goes to the job's shell.
func (w warning) forShell() string {
	if strings.Contains(w.Value, ":") {
		return "--signal=B" + w.Value
	}
	return "--signal=B:" + w.Value
}

func missedSignal(j *Job) []Finding {
	body := bodyOf(j)
	signal, given := warningOf(j.Request)
	if !given || body.Cut {
		return nil
	}
	traps := body.TrapsOf(signal.name)
	f := missedWithoutB(j, signal, traps)
	if signal.toShell {
		f = missedByShell(j, signal, traps)
	}
	if f.Message == "" {
		return nil
	}
	f.Origin = cmp.Or(f.Origin, signal.Origin)
	return []Finding{f}
}

func missedWithoutB(j *Job, signal warning, traps script.Traps) Finding {
	body := bodyOf(j)
	mayHaveSteps := body.Reaches || body.CallsSrun || body.UnreadFile != ""
	// The shell gets TERM at the time limit in any case, so its trap may be for that.
	isMeantForSteps := traps.InStep || (mayHaveSteps && signal.name == "TERM")
	switch {
	case isMeantForSteps:
	case traps.Own.Line > 0:
		f := Finding{
			Message: fmt.Sprintf("without B: Slurm sends %s only to what srun starts, so the trap at %s never runs",
				signal.name, originOf(j, traps.Own)),
			Fix: "write " + job.Printable(signal.forShell()),
		}
		if traps.Blocker.Line > 0 {
			f.Fix += ", and " + inBackground(traps.Blocker)
		}
		return f
	case traps.Inner.Line > 0:
		return Finding{
			Message: fmt.Sprintf("Slurm sends %s only to what srun starts, so the trap at %s never runs",
				signal.name, originOf(j, traps.Inner)),
			Fix: "start that script with srun",
		}
	case !mayHaveSteps && len(body.Runs) > 0:
		return Finding{
			Message: fmt.Sprintf("Slurm sends %s only to what srun starts, and the script has no srun", signal.name),
			Fix:     "put srun before the program that handles the signal",
		}
	}
	return Finding{}
}

func missedByShell(j *Job, signal warning, traps script.Traps) Finding {
	endsShell := signal.name == "USR1" || signal.name == "USR2"
	switch {
	case traps.Unknown:
	case traps.Blocker.Line > 0:
		return Finding{
			Origin: originOf(j, traps.Blocker.Place),
			Message: fmt.Sprintf("the shell runs its trap for %s only after %s has ended, which is too late",
				signal.name, traps.Blocker.Name),
			Fix: inBackground(traps.Blocker),
		}
	case traps.Own.Line > 0:
	case traps.Inner.Line > 0:
		return Finding{
			Message: fmt.Sprintf("with B: only the job's own shell gets %s, so the trap at %s never runs",
				signal.name, originOf(j, traps.Inner)),
			Fix: "start that script with exec or source, or move the trap into the job's script",
		}
	case traps.InStep || endsShell:
		return Finding{
			Message: fmt.Sprintf("with B: only the job's own shell gets %s, and it has no trap for it", signal.name),
			Fix:     "drop the B: and start the program with srun, or trap the signal in the script",
		}
	}
	return Finding{}
}

func inBackground(run script.Run) string {
	return fmt.Sprintf("end the command of %s with &, and put wait after it", run.Name)
}

func requeueEmptiesLogCheck() Check {
	return Check{
		ID: "requeue-empties-log", Level: site.Warn, needsCluster: true, run: requeueEmptiesLog,
		Summary: "a job that is requeued loses its log",
		Explanation: "A requeued job keeps its id, and Slurm empties its log as it starts again. " +
			"It is a note where nothing but a failed node or an administrator would requeue the job.",
		Example: Example{Options: "--requeue"},
	}
}

func requeueEmptiesLog(j *Job) []Finding {
	body, r := bodyOf(j), j.Request
	requeue, asks := r.Options["requeue"]
	log := r.Options["output"].Value
	// %r and %S differ from run to run.
	keepsLog := appendsLogs(j) || isNoFile(log) || hasPattern(log, "rS")
	if keepsLog || r.Has("no-requeue") || (!asks && !body.Requeues) {
		return nil
	}
	f := Finding{
		Origin:  cmp.Or(requeue.Origin, j.OriginOf("output")),
		Message: "when the job is requeued, Slurm empties its log, and what the earlier run wrote is lost",
		Fix:     "add --open-mode=append",
	}
	isPreemptible := func(f fit.Fit) bool { return f.OK() && j.Layout.Preemptible(f.Partition) }
	f.Level = noteUnless(body.Requeues || r.Has("signal") || slices.ContainsFunc(j.MayGo, isPreemptible))
	return []Finding{f}
}
