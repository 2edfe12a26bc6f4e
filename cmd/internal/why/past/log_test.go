package past_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/past/pasttest"
	"gsub/internal/history"
)

const traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n"

// logged gives a job that has just ended a log in dir.
func logged(t *testing.T, dir, name, text string) func(*past.Job) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(j *past.Job) { j.WorkDir, j.StdOut, j.End = dir, name, time.Now() }
}

func TestWhatTheLogChanges(t *testing.T) {
	const ok, failed = history.Completed, history.Failed
	for _, c := range []struct {
		state             history.State
		name, text, typed string
		cause             past.Cause
		diagnosis, next   string
	}{
		{failed, "5.out", "Detected 1 oom_kill event in StepId=5.0.", "", past.OutOfMemory, "out-of-memory", "--mem=32G"},
		{failed, "5.out", "torch.OutOfMemoryError: CUDA out of memory.", "", past.Failed, "gpu-memory", ""},
		{failed, "5.out", traceback + "MemoryError", "", past.Failed, "allocation-failed", "--mem=32G"},
		{ok, "5.out", traceback + "KeyError: 'x'\ndone", "", past.ErrorInLog, "python-exception", ""},
		{ok, "5.out", "epoch 1\ndone", "", past.Completed, "", ""},
		{ok, "all.out", traceback + "KeyError: 'x'\ndone", "--open-mode=append a.sh", past.Completed, "", ""},
	} {
		site := pasttest.Site(t)
		j := pasttest.Job(c.state, logged(t, t.TempDir(), c.name, c.text+"\n"), pasttest.Typed(c.typed))
		site.ReadLogs([]*past.Job{j})
		got, diagnosis := site.Explain(j), ""
		if got.Diagnosis != nil {
			diagnosis = got.Diagnosis.ID
		}
		if got.Cause != c.cause || diagnosis != c.diagnosis || strings.Join(got.Next, " ") != c.next {
			t.Errorf("%q: %s, %+v", c.text, diagnosis, got)
		}
	}
}

func TestAnotherJobsLineAboutMemoryIsNotBelieved(t *testing.T) {
	site := pasttest.Site(t)
	j := pasttest.Job(history.Failed, logged(t, t.TempDir(), "a.out", "Detected 1 oom_kill event in StepId=55.0.\n"))
	site.ReadLogs([]*past.Job{j})
	if got := site.Cause(j); got != past.Failed {
		t.Error(got)
	}
}

func TestAnArraysFailuresAreGroupedByWhatTheirLogsSay(t *testing.T) {
	dir, site := t.TempDir(), pasttest.Site(t)
	var jobs []*past.Job
	for i, last := range []string{"KeyError: 1", "ModuleNotFoundError: No module named 'x'", "KeyError: 2", "ValueError: 3"} {
		log := logged(t, dir, fmt.Sprint(i, ".out"), traceback+last+"\n")
		jobs = append(jobs, pasttest.Job(history.Failed, log, func(j *past.Job) { j.ID = fmt.Sprint("5_", i) }))
	}
	site.ReadLogs(jobs)
	_, groups := site.SumUp(jobs)
	got := ""
	for _, g := range groups {
		got += g.Array + " " + g.Diagnosis.ID + "; "
	}
	if want := "0,2 python-exception; 1 python-module; 3 python-exception; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASharedLogCondemnsNoTaskThatCompleted(t *testing.T) {
	log, site := logged(t, t.TempDir(), "5.out", traceback+"KeyError: 1\n"), pasttest.Site(t)
	jobs := []*past.Job{pasttest.Job(history.Failed, log), pasttest.Job(history.Completed, log)}
	site.ReadLogs(jobs)
	if got := site.Cause(jobs[1]); got != past.Completed {
		t.Error(got)
	}
}
