package jobs

import (
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/joblog"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/past/pasttest"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

func TestOneLineForEachSubmission(t *testing.T) {
	member := func(id string, state history.State, changes ...func(*past.Job)) *past.Job {
		j := pasttest.Job(state, changes...)
		j.ID, j.Name = id, "a\x1b"
		if !cluster.IsFinal(string(state)) {
			j.End = time.Time{}
		}
		if state == history.Pending {
			j.Start, j.Known = time.Time{}, &cluster.Job{Reason: "Priority"}
		}
		return j
	}
	diagnosed := func(j *past.Job) { j.Log.Diagnosis = &joblog.Diagnosis{ID: "python-module"} }
	report := &Report{}
	for _, family := range past.Families([]*past.Job{
		member("10", history.Pending, pasttest.Typed("--comment=gsub-retry=7 a.sh")),
		member("6", history.Completed), member("7", history.Failed, diagnosed),
		member("8_1", history.Completed), member("8_2", history.Timeout), member("8_3", history.Running),
		member("8_[4-9%2]", history.Pending),
		member("9+0", history.Completed), member("9+1", history.OutOfMemory),
	}) {
		report.Jobs = append(report.Jobs, rowOf(pasttest.Site(t), family))
	}
	var got strings.Builder
	Print(ui.Screen{Writer: &got}, report)
	const want = `JOB  NAME       STATE          ELAPSED  TIME   CPU  MEM  CAUSE
6    a<U+001B>  COMPLETED      1:00:00   25%  100%  75%
7    a<U+001B>  FAILED         1:00:00   25%  100%  75%  failed: python-module; retried
8    a<U+001B>  RUNNING        1:00:00   25%  100%  75%  6 pending, 1 completed, 1 running, 1 timeout
9    a<U+001B>  OUT_OF_MEMORY  1:00:00   25%  100%  75%  out-of-memory
10   a<U+001B>  PENDING              -     -     -    -  Priority; a retry of 7
to see what went wrong: gsub why 9
`
	if got.String() != want || report.Jobs[2].Cause != past.Timeout {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
