package past_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/past/pasttest"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
)

func pastItsLimit(j *past.Job) { j.Signal, j.Steps[0].Signal, j.Steps[0].Memory = 9, 9, 17<<30 }

func TestExplain(t *testing.T) {
	const ok, failed, oom = history.Completed, history.Failed, history.OutOfMemory
	killedTasks := func(s *history.Step) { s.Signal, s.Tasks = 9, 2 }
	for name, c := range map[string]struct {
		job       *past.Job
		cause     past.Cause
		say, next string
	}{
		"folded exit code": {pasttest.Job(failed, func(j *past.Job) { j.ExitCode = 9 }), past.Failed, "137 as 9 too: a command was killed by signal 9", ""},
		"the step to blame": {pasttest.Job(failed, pasttest.Step("0", ok, nil), pasttest.Step("1", failed, func(s *history.Step) { s.ExitCode = 2 })),
			past.Failed, "step 1 failed with exit code 2", ""},
		"no wait":            {pasttest.Job(ok, pasttest.Step("0", history.Cancelled, func(s *history.Step) { s.Signal = 9 }), func(j *past.Job) { j.Elapsed = 0 }, pasttest.Body("srun a &")), past.StepFailed, "needs a 'wait'", ""},
		"a server beside it": {pasttest.Job(ok, pasttest.Step("0", history.Cancelled, func(s *history.Step) { s.Signal = 9 }), pasttest.Body("srun a & b")), past.Completed, "killed as the job ended", ""},
		"kill-on-bad-exit": {pasttest.Job(failed, pasttest.Step("0", history.Cancelled, killedTasks), pasttest.Body("srun -K a")),
			past.Failed, "when one of its tasks fails", ""},
		"and the script went on": {pasttest.Job(ok, pasttest.Step("0", history.Cancelled, killedTasks), pasttest.Body("srun -K a; echo")),
			past.StepFailed, "when one of its tasks fails", ""},
		"forks past the limit": {pasttest.Job(failed, pastItsLimit), past.Signalled, "SIGKILL", ""},
		"MPI's daemon":         {pasttest.Job(ok, pasttest.Step("0", failed, func(s *history.Step) { s.Name = "orted" })), past.Completed, "", ""},
		"extern is no fault":   {pasttest.Job(ok, pasttest.Step("extern", oom, nil)), past.Completed, "completed after 1 hour", ""},
		"a step's own limit": {pasttest.Job(failed, pasttest.Step("0", oom, func(s *history.Step) { s.Allocated.Memory = job.GiB })),
			past.OutOfMemory, "only 1G of that", "--mem=32G"},
		"killed within it":    {pasttest.Job(failed, func(j *past.Job) { j.Signal, j.Steps[0].Signal = 9, 9 }), past.Signalled, "SIGKILL", ""},
		"memory for each CPU": {pasttest.Job(oom, pasttest.Typed("--wrap a b --mem-per-cpu 2G")), past.OutOfMemory, "", "--mem-per-cpu=4G"},
		"all of a node": {pasttest.Job(oom, func(j *past.Job) { j.Allocated.Memory = 128 * job.GiB; j.Partition = "gpu" }),
			past.OutOfMemory, "no partition would give it twice the memory", ""},
		"time":                {pasttest.Job(history.Timeout), past.Timeout, "limit of 4 hours", "--time=8:00:00"},
		"time up to the most": {pasttest.Job(history.Timeout, pasttest.Limit(8*job.Hour)), past.Timeout, "the most time", "--time=10:00:00"},
		"time elsewhere":      {pasttest.Job(history.Timeout, pasttest.Limit(10*job.Hour)), past.Timeout, "no more time in cpu", "--time=20:00:00 --partition=all"},
		"hung for memory":     {pasttest.Job(history.Timeout, pasttest.Step("0", oom, nil)), past.Timeout, "may have hung", "--time=8:00:00"},
		"by its owner":        {pasttest.Job(history.Cancelled, func(j *past.Job) { j.CancelledBy = "7" }), past.Cancelled, "by ann, its owner, after", ""},
		"by a stranger":       {pasttest.Job(history.Cancelled, func(j *past.Job) { j.CancelledBy = "8" }), past.Cancelled, "by uid 8 after", ""},
		"refused":             {pasttest.Job(failed, func(j *past.Job) { j.Nodes, j.Signal = "", 1 }), past.Refused, "never ran", ""},
		"a later state":       {pasttest.Job("NEW_KIND"), "new-kind", "ended as NEW_KIND", ""},
	} {
		got := pasttest.Site(t).Explain(c.job)
		if said := got.Summary + " " + strings.Join(got.Notes, " "); got.Cause != c.cause || !strings.Contains(said, c.say) || strings.Join(got.Next, " ") != c.next {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAPeakPastTheLimitCountsUnderOverMemoryKill(t *testing.T) {
	site := pasttest.Site(t)
	site.Settings = func() history.Controller { return history.Controller{OverMemoryKill: true} }
	got := site.Explain(pasttest.Job(history.Failed, pastItsLimit))
	if got.Cause != past.OutOfMemory || got.Next[0] != "--mem=32G" {
		t.Errorf("%+v", got)
	}
}

func TestSumUp(t *testing.T) {
	task := func(id string, state history.State) *past.Job {
		return pasttest.Job(state, func(j *past.Job) {
			if j.ID = "5_" + id; !cluster.IsFinal(string(state)) {
				j.End = time.Time{}
			}
		})
	}
	done, waits := task("1", history.Completed), task("[8-9%1]", history.Pending)
	if e, tasks := pasttest.Site(t).SumUp([]*past.Job{done, waits}); e != nil || len(tasks) != 2 || tasks[1].Count != 2 {
		t.Errorf("an array that has not ended: %+v, %+v", e, tasks)
	}
	e, groups := pasttest.Site(t).SumUp([]*past.Job{done, waits, task("2", history.Timeout), task("3", history.OutOfMemory), task("[4-6:2]", history.Cancelled)})
	if got := fmt.Sprint(e.Cause, e.Next); got != "cancelled[--array=2-4,6]" {
		t.Error(got)
	}
	// Each cause has its own cure, and the list is not yet final.
	cures := fmt.Sprint(groups[1].Next, groups[2].Next)
	if cures != "[--time=8:00:00] [--mem=32G]" || !strings.Contains(e.Summary, "4 did not succeed so far") {
		t.Errorf("%s: %s", e.Summary, cures)
	}
}

func TestMergePrefersTheFresherSource(t *testing.T) {
	for name, c := range map[string]struct {
		accounted *past.Job
		known     cluster.Job
		want      string
	}{
		"accounting lags": {pasttest.Job(history.Running, func(j *past.Job) { j.End = time.Time{} }), cluster.Job{State: "FAILED", ExitCode: 3}, "FAILED 3 true false 0"},
		"a folded code":   {pasttest.Job(history.Failed, func(j *past.Job) { j.ExitCode = 9 }), cluster.Job{State: "FAILED", ExitCode: 137}, "FAILED 137 true true 0"},
		"being cleaned":   {pasttest.Job(history.Timeout), cluster.Job{State: "COMPLETING"}, "TIMEOUT 0 true true 0"},
		"requeued":        {pasttest.Job(history.Preempted), cluster.Job{State: "PENDING", Restarts: 1}, "PENDING 0 false false 1"},
	} {
		c.known.Shown, c.known.End = "5", time.Unix(2e9, 0)
		jobs := past.Merge([]history.Job{c.accounted.Job}, []*cluster.Job{&c.known})
		j := jobs[0]
		if got := fmt.Sprintf("%s %d %v %v %d", j.State, j.ExitCode, j.Ended(), j.Accounted, len(j.Earlier)); len(jobs) != 1 || got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
