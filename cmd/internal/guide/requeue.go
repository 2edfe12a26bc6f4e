package guide

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/script"
)

const requeueLabel = "outlive the time limit"

// A requeue says how a job goes on past its time limit. The zero value means that it does not.
type requeue struct {
	runs     int  // at most, so that a program which never resumes does not run for ever
	onSignal bool // the program saves its work when it gets USR1
}

func askRequeue(in *interview) error {
	const usualRuns = 10
	in.view.Note("Shortly before each time limit the job goes back into the queue, and later runs its command again. " +
		"So the program must save checkpoints, and resume from the last one when it starts.")
	askRuns := func(onSignal bool) func() error {
		return func() error {
			usual := strconv.Itoa(cmp.Or(in.draft.requeue.runs, usualRuns))
			return in.askText("How many runs at most?", usual, func(answer string) error {
				runs, err := parseCount(answer)
				if err != nil {
					return err
				}
				next := in.draft
				next.requeue = requeue{runs: runs, onSignal: onSignal}
				return in.acceptAlone(next)
			})
		}
	}
	never := func() error { in.draft.requeue = requeue{}; return nil }
	actions := []action{{"by itself", "from time to time, or when it gets SIGTERM", askRuns(false)}}
	if passesOnSignal(in.draft) {
		actions = append(actions, action{"on SIGUSR1", "the script sends that, and then waits", askRuns(true)})
	}
	actions = append(actions, action{"never", "so the job ends at its time limit", never})
	return in.menu("When does the program save a checkpoint?", 0, actions...)
}

// passesOnSignal reports whether USR1 would reach the program. A launcher such as torchrun may die of it instead.
func passesOnSignal(d draft) bool { return d.typed().Kind != script.NodeLauncher }

// notice is how long before the time limit Slurm signals the job.
func notice(limit job.Minutes) time.Duration {
	return min(5*time.Minute, time.Duration(max(1, limit))*time.Minute/4)
}

// withRequeue adds the directives that the script's body relies on.
func withRequeue(d draft) draft {
	signal := fmt.Sprintf("B:USR1@%.0f", notice(d.resources().Time).Seconds())
	return d.without("no-requeue").
		with(job.Option{Name: "requeue"}, stated("signal", signal), stated("open-mode", "append"))
}

// body runs a command so that the job requeues itself when Slurm's signal comes.
func (r requeue) body(command string, limit job.Minutes) string {
	// Anything but one plain command runs in a subshell, whose children are the program.
	started, processes := command+" &", "$program"
	if strings.ContainsAny(command, ";&|()#!\n") || strings.HasPrefix(command, "time ") {
		started = "{\ntrap exit TERM # but only once the program has ended\n" + command + "\n} &"
		processes = `"$program $(pgrep -d ' ' -P "$program")"`
	}
	var text strings.Builder
	fmt.Fprintf(&text, startAndWait, started)
	if r.onSignal {
		// The rest of the notice is left for the requeue itself.
		fmt.Fprintf(&text, signalAndWait, processes, int(notice(limit).Seconds())*3/4)
	}
	fmt.Fprintf(&text, requeueUnlessLast, r.runs)
	return text.String()
}

const startAndWait = `# It runs in the background, since bash acts on a signal only between commands.
near_limit=no
trap 'near_limit=yes' USR1
%s
program=$!
wait "$program"
status=$?
if [ "$near_limit" = no ]; then exit "$status"; fi
`

const signalAndWait = `
# Tell the program to save, and give it %[2]d seconds.
processes=%[1]s
kill -USR1 $processes
for _ in {1..%[2]d}; do kill -0 $processes 2>/dev/null && sleep 1; done
`

// A task is named as ARRAY_TASK, since the job id of one task is that of the whole array.
// A second USR1 would end the last wait, and with it the job, while the program still saves.
const requeueUnlessLast = `
# Go back into the queue. Slurm then sends TERM, and kills what is left soon after.
run=$((${SLURM_RESTART_COUNT:-0} + 1))
if [ "$run" -ge %d ]; then
    echo "Time is up, and run $run was the last. Submit the job again to go on." >&2
    exit 1
fi
echo "Time is up for run $run, so the job is requeued." >&2
trap '' TERM USR1
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
scontrol requeue "$job" || exit
wait`
