package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

type endedAnswer struct {
	State, Cause, Summary, Log, Unknown string
	LogNote                             string   `json:"log_note"`
	LogLines                            []string `json:"log_lines"`
	Notes, Next                         []string
	Tasks                               []struct {
		Cause, Array string
		Next         []string
	}
	Command   string
	Diagnosis struct{ ID, Line, Cure string }
	Restarts  struct {
		Count  int
		Lost   *int `json:"lost_seconds"`
		Causes map[string]int
	}
	Running *struct {
		SecondsLeft int `json:"seconds_left"`
		Used        usedAnswer
		LogLines    []string `json:"log_lines"`
	}
}

type usedAnswer struct {
	Nodes      *int
	CPUs       *float64 `json:"mean_cpus"`
	Memory     *int     `json:"peak_memory_mib"`
	GPUPercent *int     `json:"peak_gpu_percent"`
}

// answerOf runs a verb for its JSON and, for the log of a verbose test, as people see it.
func answerOf[T any](t *testing.T, r rig, args ...string) (answer T) {
	t.Helper()
	if testing.Verbose() {
		t.Logf("gsub %s\n%s", strings.Join(args, " "), r.Run(t, r.gsub, args...).Stdout)
	}
	result := r.Run(t, r.gsub, slices.Concat(args, []string{"--json"})...)
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil || result.Code != 0 {
		t.Fatalf("gsub %q: %v: %+v", args, err, result)
	}
	return answer
}

func (r rig) script(t *testing.T, options, body string) string {
	t.Helper()
	return r.RunWith(t, labtest.Options{Stdin: strings.NewReader("#!/bin/bash\n" + body + "\n")}, "sbatch", strings.Fields(options)...).JobID(t)
}

// started waits until a job's script has written to its log, and has run for a second that accounting counts.
func (r rig) started(t *testing.T, id string) {
	t.Helper()
	labtest.WaitFor(t, "job "+id+" to speak", func() bool {
		return r.Run(t, "test", "-s", "slurm-"+id+".out").Code == 0 && r.Job(t, id)["RunTime"] != "00:00:00"
	})
}

func (r rig) awaitForgotten(t *testing.T, id string) {
	t.Helper()
	labtest.WaitFor(t, "the controller to forget job "+id, func() bool { return r.Run(t, "scontrol", "show", "job", id).Code != 0 })
}

const speakAndSleep = "echo up; exec sleep 600"

const printTraceback = `printf 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 1\n'`

// hog holds about 60M in the shell.
const hog = `x=$(head -c 30000000 /dev/zero | tr '\0' x)`

// One cluster serves, since the controller takes up to 30 s to enforce a time limit. It forgets ended jobs within
// seconds, so that accounting alone has to explain them.
func TestEndedJobs(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", StandIns: true, Extra: []string{lab.FastScheduler,
		"JobAcctGatherParams=OverMemoryKill", "PreemptType=preempt/partition_prio", "PreemptMode=CANCEL", "KillWait=1", "MinJobAge=2",
		"PartitionName=low Nodes=v1 PriorityTier=0 PreemptMode=CANCEL", "PartitionName=again Nodes=v2 PriorityTier=0 PreemptMode=REQUEUE",
		"PartitionName=all PreemptMode=OFF", "PartitionName=cpu PreemptMode=OFF", "PartitionName=gpu PreemptMode=OFF"}})
	checkUsage := r.startUsageCases(t)
	fifo := filepath.Join(r.Owner().Home, "pipe.out")
	preempt := func(node string) func(string) {
		return func(string) { r.script(t, "-p gpu -c16 -w "+node, "true") }
	}
	cases := []struct {
		options, body    string
		once             func(id string) // it has started
		cause, say, next string
		never            string // is said
		id               string
	}{
		{options: "-p cpu -w cpu1", body: "echo done", cause: "completed", say: "it completed"},
		{options: "-p cpu -w cpu1 -J a -o %x-%4j.log", body: `echo 'ValueError: no'; seq 100; printf '\033[2J\n'; exit 3`, cause: "failed", say: "ValueError: no"},
		{options: "-p cpu -w cpu1 -e %u-%j.err", body: "echo fine; nosuchprogram", cause: "failed", say: "nosuchprogram: command not found"},
		{options: "-p cpu -w cpu1", body: "ulimit -c 0; kill -SEGV $$", cause: "signal", say: "SIGSEGV"},
		{options: "-p cpu -w cpu1", body: "srun sh -c 'exit 4'; true", cause: "step-failed", say: "step 0 (sh) failed with exit code 4"},
		{options: "-p cpu -w cpu1 -n2", body: "srun --kill-on-bad-exit=1 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; exec sleep 600'", cause: "failed", say: "step 0", never: "wait"},
		{options: "-p cpu -w cpu1", body: printTraceback + "; echo done", cause: "error-in-log", say: "KeyError"},
		{options: "-p cpu -w cpu1 -J größe_训练 -o %x.log", body: "echo found; exit 1", cause: "failed", say: "found"},
		{options: "-p cpu -w cpu1 -o run-%r-%S.log", body: "echo found; exit 1", cause: "failed", say: "found"},
		{options: "-p cpu -w cpu1 --mem=12G", body: lab.OutOfMemory, cause: "out-of-memory", say: "had 12G", next: "--mem=24G"},
		{options: "-p cpu -w cpu1 -c2 --mem-per-cpu=1G", body: "srun sh -c '" + lab.OutOfMemory + "'; true", cause: "out-of-memory", say: "step 0", next: "--mem-per-cpu=2G"},
		{options: "-p cpu -w cpu2 --mem=100G", body: lab.OutOfMemory, cause: "out-of-memory", say: "the most memory", next: "--mem=125G"},
		{options: "-p cpu -w cpu1 --mem=20", body: hog + "; sleep 600", cause: "out-of-memory", say: "had 20M", next: "--mem=40M"},
		{options: "-p cpu -w cpu1 -o /dev/null/x", body: "true", cause: "failed", say: "could not open its log"},
		{options: "-p cpu -w cpu1 -o " + fifo, body: "rm " + fifo + "; mkfifo " + fifo + "; exit 1", cause: "failed", say: "not a regular file"},
		{options: "-p cpu -w cpu1 -o /dev/null", body: "exit 1", cause: "failed", say: "not a regular file"},
		{options: "-p cpu -w cpu1", body: speakAndSleep, cause: "cancelled", say: "by " + r.Owner().Name + ", its owner, after",
			once: func(id string) { r.MustRun(t, "scancel", id) }},
		{options: "-p low", body: speakAndSleep, once: preempt("v1"), cause: "preempted", say: "in low"},
		{options: "-w cpu3 --no-requeue", body: speakAndSleep, cause: "node-failure", say: "cpu3", next: "--requeue",
			once: func(string) { r.MustRun(t, "scontrol", "update", "NodeName=cpu3", "State=DOWN", "Reason=test") }},
		// A limit is whole minutes, and the controller looks every 30 s. A job that is brought to its end is as good.
		{options: "-p cpu -w cpu1 -t 2", body: speakAndSleep, cause: "timeout", say: "time limit", next: "--time=",
			once: func(id string) { r.MustRun(t, "scontrol", "update", "JobId="+id, "EndTime=now+1") }},
	}
	for i := range cases {
		cases[i].id = r.script(t, cases[i].options, cases[i].body)
	}
	array := r.script(t, "-p gpu -w a1 --mem=1G -a 1-9%9", "case $SLURM_ARRAY_TASK_ID in 2|3|4) "+lab.OutOfMemory+";; 7) exit 1;; esac")
	held := r.script(t, "-H -a 1-5", "true")
	r.MustRun(t, "scancel", held)
	parts := r.Run(t, "sbatch", "-wa1", ":", "-wa2", "--wrap", "srun --het-group=1 false; true").JobID(t)
	requeued := r.script(t, "-p again --requeue", speakAndSleep)
	for _, c := range slices.Backward(cases) {
		if c.once != nil {
			r.started(t, c.id)
			c.once(c.id)
		}
	}
	r.started(t, requeued)
	// 22.05 records a start some seconds late, and not at all if the job is requeued before that.
	labtest.WaitFor(t, "the start to be recorded", func() bool {
		return strings.Contains(r.MustRun(t, "sacct", "-Xj", requeued, "-o", "State"), "RUNNING")
	})
	preempt("v2")("")

	checkUsage()
	for _, c := range cases {
		r.Accounted(t, c.id, "State")
		if c.once == nil {
			r.awaitForgotten(t, c.id)
		}
		got := answerOf[endedAnswer](t, r, "why", c.id)
		said := strings.Join(slices.Concat([]string{got.Summary, got.LogNote}, got.Notes, got.LogLines), "\n")
		next := strings.Join(got.Next, " ")
		if got.Cause != c.cause || !strings.Contains(said, c.say) || !strings.HasPrefix(next, c.next) || c.next == "" && next != "" || got.Unknown != "" {
			t.Errorf("%s: %s\ngot %+v\nwant %s, %q, %q", c.options, c.body, got, c.cause, c.say, c.next)
		}
		if c.never != "" && strings.Contains(said, c.never) {
			t.Errorf("%s: %s", c.body, said)
		}
	}
	if out := r.Run(t, r.gsub, "why", cases[1].id).Stdout; strings.Contains(out, "\x1b") || !strings.Contains(out, fmt.Sprintf("/a-%04s.log\n", cases[1].id)) {
		t.Errorf("%q", out)
	}

	r.Accounted(t, array, "State")
	got := answerOf[endedAnswer](t, r, "why", array)
	if fmt.Sprint(got.Cause, got.Next, got.Tasks) != "out-of-memory[--array=2-4,7%9] "+
		"[{out-of-memory 2-4 [--mem=2G]} {failed 7 []} {completed 1,5-6,8-9 []}]" {
		t.Errorf("the array: %+v", got)
	}
	if got := answerOf[endedAnswer](t, r, "why", array+"_7"); got.Cause != "failed" || !strings.HasSuffix(got.Log, "slurm-"+array+"_7.out") {
		t.Errorf("one task: %+v", got)
	}
	r.Accounted(t, parts, "State")
	if got := answerOf[endedAnswer](t, r, "why", parts); got.Cause != "step-failed" || !strings.HasSuffix(got.Log, "slurm-"+parts+".out") {
		t.Errorf("a heterogeneous job: %+v", got)
	}
	r.Accounted(t, held, "State")
	r.awaitForgotten(t, held)
	if got := answerOf[endedAnswer](t, r, "why", held+"_2"); got.Cause != "cancelled" || !strings.Contains(got.Summary, "before it started") {
		t.Errorf("a task that never started: %+v", got)
	}
	labtest.WaitFor(t, "the preempted run", func() bool {
		return strings.Contains(r.MustRun(t, "sacct", "-XDj", requeued, "-o", "State"), "PREEMPTED")
	})
	r.WaitState(t, requeued, "PENDING")
	if got := answerOf[endedAnswer](t, r, "why", requeued).Restarts; got.Count != 1 || got.Causes["preempted"] != 1 || got.Lost == nil || *got.Lost < 1 {
		t.Errorf("the restart: %+v", got)
	}
	if got := answerOf[usageAnswer](t, r, "usage", requeued).Groups; len(got) != 1 || got[0].Restarts.Count != 1 {
		t.Errorf("the restart's usage: %+v", got)
	}

	pid, err := strconv.Atoi(strings.TrimSpace(r.MustRun(t, "cat", filepath.Join(r.Dir, "slurmdbd.pid"))))
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatal("cannot end the cluster's slurmdbd", err)
	}
	for _, args := range [][]string{{"why", cases[0].id}, {"usage"}} {
		if result := r.Run(t, r.gsub, args...); result.Code != 2 || !strings.Contains(result.Stderr, "slurmdbd, which keeps") {
			t.Errorf("%s with slurmdbd dead: %+v", args, result)
		}
	}
}

func TestEndedJobsWithNoAccounting(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	failed, array := r.script(t, "-p cpu -o a%3j.txt", "echo oops; exit 137"), r.script(t, "-p cpu -a 1-3", "exit $((SLURM_ARRAY_TASK_ID == 2))")
	labtest.WaitFor(t, "the jobs to end", func() bool { return len(r.queue(t, "%i")) == 0 })
	got := answerOf[endedAnswer](t, r, "why", failed)
	if got.Cause != "failed" || !strings.Contains(got.Summary, "137") || !slices.Equal(got.LogLines, []string{"oops"}) || !strings.Contains(got.Unknown, "no accounting") {
		t.Errorf("%+v", got)
	}
	if got := answerOf[endedAnswer](t, r, "why", array); !slices.Equal(got.Next, []string{"--array=2"}) {
		t.Errorf("%+v", got)
	}
	if got := answerOf[usageAnswer](t, r, "usage", failed).Groups[0]; got.Used.CPUs != nil || got.Used.Memory != nil || len(got.Next) > 0 {
		t.Errorf("%+v", got)
	}
	if result := r.Run(t, r.gsub, "usage"); result.Code != 2 || !strings.Contains(result.Stderr, "AccountingStorageType") {
		t.Errorf("%+v", result)
	}
}

// These need a cluster without OverMemoryKill, whose ids wrap.
func TestEndingsThatMislead(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", SharedDatabase: true,
		Extra: []string{lab.FastScheduler, "MaxJobId=14", "MinJobAge=2", "KillWait=1"}})
	old := r.RunWith(t, labtest.Options{Ordinary: true}, "sbatch", "-J", "old", "-a", "1-8", "--wrap", "false").JobID(t)

	// Each fork counts the 60M again, so that the step's peak is past its limit.
	const forks = hog + "; for i in 1 2 3 4 5 6; do { sleep 600; true; } & done; echo up; wait"
	r.write(t, "forks.sh", "#!/bin/bash\n"+forks+"\n")
	forked := r.script(t, "--mem=150M", "srun ./forks.sh")
	r.started(t, forked)
	labtest.WaitFor(t, "a sample of the forks", func() bool {
		live := answerOf[endedAnswer](t, r, "why", forked).Running
		return live != nil && live.Used.Memory != nil && *live.Used.Memory > 150
	})
	r.MustRun(t, "scancel", forked+".0")
	r.Accounted(t, forked, "State")
	if got := answerOf[endedAnswer](t, r, "why", forked); got.Cause != "failed" || len(got.Next) > 0 {
		t.Errorf("a step that was cancelled: %+v", got)
	}

	r.awaitForgotten(t, old)
	var again string
	for range 14 {
		if again = r.script(t, "-J new", "true"); again == "4" {
			break
		}
	}
	labtest.WaitFor(t, "the new job 4 to be accounted", func() bool {
		return strings.Contains(r.MustRun(t, "sacct", "-nXDj4", "-o", "JobName,State", "-P"), "new|COMPLETED")
	})
	r.awaitForgotten(t, again)
	if got := answerOf[endedAnswer](t, r, "why", "4"); got.Cause != "completed" || len(got.Tasks) > 0 {
		t.Errorf("an id that was used again: %+v", got)
	}
	if got := answerOf[usageAnswer](t, r, "usage", "4").Groups; len(got) != 1 || !slices.Equal(got[0].JobIDs, []string{"4"}) {
		t.Errorf("its usage: %+v", got)
	}

	pid, err := strconv.Atoi(strings.TrimSpace(r.MustRun(t, "cat", filepath.Join(r.Dir, "slurmdbd.pid"))))
	if err != nil || syscall.Kill(pid, syscall.SIGSTOP) != nil {
		t.Fatal("cannot freeze the cluster's slurmdbd", err)
	}
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	frozen := r.shell(t, `$GSUB usage 2>usage & $GSUB retry 4 2>retry & $GSUB jobs >jobs; wait`)
	for name, want := range map[string]string{"usage": "waiting for accounting", "retry": "gave up after", "jobs": "gave up after"} {
		if said := strings.Join(strings.Fields(r.read(t, name)), " "); !strings.Contains(said, want) || !strings.Contains(said, "does not answer") {
			t.Errorf("%s with slurmdbd frozen: %s, %+v", name, said, frozen)
		}
	}
}

func TestAJobThatSlurmCancelsAsItIsSubmitted(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", SharedDatabase: true, NoNodes: true})
	// The two are alike and mostly of one second, and yet the first is no rerun of the second.
	first := r.Run(t, "sbatch", "-H", "--wrap", "true").JobID(t)
	r.MustRun(t, "scancel", first)
	merge := r.Run(t, "sbatch", "--kill-on-invalid-dep=yes", "-d", "afterok:"+first, "--wrap", "true").JobID(t)
	labtest.WaitFor(t, "accounting to have the job", func() bool {
		return strings.Contains(r.MustRun(t, "sacct", "-nXo", "State", "-j", merge), "CANCELLED")
	})
	if got := answerOf[endedAnswer](t, r, "why", merge); got.Cause != "cancelled" || got.Unknown != "" {
		t.Errorf("why: %+v", got)
	}
	if got := r.Run(t, r.gsub, "retry", merge); !strings.Contains(got.Stdout, "gsub retry "+first) {
		t.Errorf("retry: %+v", got)
	}
}
