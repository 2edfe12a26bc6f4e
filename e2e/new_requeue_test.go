package e2e

import (
	"strings"
	"testing"
	"time"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// resumable needs three runs. It saves only when it gets the signal that its argument names, and takes a while to do so.
// Slurm signals a child before its parent, so the end of one sleep must not end the program.
const resumable = `#!/bin/bash
saved=$(cat "$1.saved" 2>/dev/null || echo 0)
echo "resumed from $saved"
if [ "$saved" = 2 ]; then exit 0; fi
trap 'sleep 1; echo $((saved + 1)) >"$1.saved"; exit 0' "$1"
bash hurry "$SLURM_JOB_ID"
while :; do sleep 1000 & wait; done
`

// hurry spares a second run the wait for its time limit, by having Slurm send the same signal at once.
const hurry = `if [ "$SLURM_RESTART_COUNT" ]; then scancel --batch --signal=USR1 "$1"; fi`

// With GSUB_TEST_SCALE, each job waits for its second limit as for its first.
func TestGuidedJobOutlivesTwoTimeLimits(t *testing.T) {
	t.Parallel() // Slurm looks at time limits every 30 s, and this test only waits meanwhile
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	dir := t.TempDir()
	guidedWrite(t, dir, "work", resumable)
	guidedWrite(t, dir, "hurry", hurry)
	if scaled(1) > 1 {
		guidedWrite(t, dir, "hurry", "")
	}
	submit := func(name, command, saves, runs string, more ...string) string {
		r := guidedStart(t, c, guidedSetup{dir: dir, args: []string{"--", command}})
		r.answer("no GPU", "", "1m", name, "more", "outlive", saves, runs)
		r.answer(append(more, "save and")...)
		id := r.jobID()
		guidedPassesCheck(t, c, dir, name+".sbatch")
		return id
	}
	onTerm := submit("term", "bash work TERM", "by itself", "")
	onUSR1 := submit("usr1", "cd . && bash work USR1 && echo next step", "SIGUSR1", "")
	// The last task has the array's own id. The first is done at once, and must not be requeued with it.
	const task = `if [ "$SLURM_ARRAY_TASK_ID" = 1 ]; then bash hurry "${SLURM_ARRAY_JOB_ID}_1"; sleep 1000; fi`
	array := submit("array", task, "by itself", "2", "more", "array", "0-1")

	r := guidedStart(t, c, guidedSetup{dir: dir, args: []string{"--", "torchrun work"}})
	r.answer("v100", "", "", "", "", "more", "outlive", "by itself", "", "save only")
	if menu := r.expect("How many runs"); strings.Contains(menu, "SIGUSR1") {
		t.Errorf("a signal is on offer that would kill the launcher: %s", menu)
	}
	r.wait(0)

	releaseUntilAllEnd(t, c)

	for log, id := range map[string]string{"term-" + onTerm + ".out": onTerm, "usr1-" + onUSR1 + ".out": onUSR1} {
		guidedFields(t, c, id, "JobState=COMPLETED Restarts=2")
		text := guidedRead(t, dir, log)
		if strings.Count(text, "resumed from") != 3 || !strings.Contains(text, "resumed from 2") {
			t.Errorf("%s:\n%s", log, text)
		}
	}
	if text := guidedRead(t, dir, "usr1-"+onUSR1+".out"); strings.Count(text, "next step") != 1 {
		t.Errorf("what follows the program must run once, at the end:\n%s", text)
	}
	guidedFields(t, c, array+"_0", "JobState=COMPLETED Restarts=0")
	guidedFields(t, c, array+"_1", "JobState=FAILED Restarts=1")
	if text := guidedRead(t, dir, "array-"+array+"_1.out"); !strings.Contains(text, "run 2 was the last") {
		t.Errorf("the task that never finishes printed:\n%s", text)
	}
}

// releaseUntilAllEnd cuts short the two minutes for which Slurm holds a requeued job.
// A node refuses a job in the second in which its last run ended, so each run is released once, a while after that.
func releaseUntilAllEnd(t *testing.T, c *labtest.Cluster) {
	t.Helper()
	released := map[string]bool{}
	deadline := time.Now().Add(5 * time.Minute)
	for c.MustRun(t, "squeue", "--noheader") != "" && time.Now().Before(deadline) {
		waiting := c.MustRun(t, "squeue", "--noheader", "--array", "--states=PD", "--Format=JobArrayID,RestartCnt")
		time.Sleep(2 * time.Second)
		for run := range strings.Lines(waiting) {
			fields := strings.Fields(run)
			id, restarts := fields[0], fields[1]
			if restarts != "0" && !released[id+" "+restarts] {
				released[id+" "+restarts] = true
				c.MustRun(t, "scontrol", "update", "JobId="+id, "StartTime=now")
			}
		}
	}
}
