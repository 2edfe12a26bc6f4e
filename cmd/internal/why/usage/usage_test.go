package usage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/why/joblog"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/past/pasttest"
	"gsub/internal/history"
	"gsub/internal/job"
)

func TestUsage(t *testing.T) {
	const ok = history.Completed
	uses := func(cpus float64, memory history.Bytes) func(*past.Job) {
		return func(j *past.Job) {
			j.Steps[0].CPUTime, j.Steps[0].Memory = time.Duration(cpus*float64(time.Hour)), memory
		}
	}
	hour, onTwo := pasttest.Limit(90), func(j *past.Job) {
		j.Nodes, j.Allocated = "c[1-2]", history.Resources{Nodes: 2, CPUs: 16, Memory: 32 * job.GiB}
	}
	holds := func(memory history.Bytes, from, to int64) func(*history.Step) {
		return func(s *history.Step) { s.Memory, s.Start, s.End = memory, time.Unix(1e9+from, 0), time.Unix(1e9+to, 0) }
	}
	brief := func(j *past.Job) { j.Elapsed, j.Steps[0].CPUTime = 4*time.Minute, 32*time.Minute }
	crashed := func(j *past.Job) { j.Log.Diagnosis = &joblog.Diagnosis{ID: "python-exception"} }
	for name, c := range map[string]struct {
		jobs      []*past.Job
		say, next string
	}{
		"well asked":                {[]*past.Job{pasttest.Job(ok, hour)}, "", ""},
		"too long":                  {[]*past.Job{pasttest.Job(ok)}, "", "--time=1:30:00"},
		"one thread":                {[]*past.Job{pasttest.Job(ok, hour, uses(1, 2<<30), pasttest.Body("a"))}, "told to use threads", "--cpus-per-task=1 --mem=3G"},
		"memory is kept":            {[]*past.Job{pasttest.Job(ok, hour, uses(3, 12<<30), pasttest.Typed("--mem-per-cpu=2G"), pasttest.Body("a"))}, "", "--cpus-per-task=4 --mem-per-cpu=4G"},
		"tasks not used":            {[]*past.Job{pasttest.Job(ok, hour, uses(1, 12<<30), pasttest.Typed("-n8 --mem=16G --wrap sort x"))}, "no srun started any", "--ntasks=1 --cpus-per-task=1"},
		"tasks of mpirun":           {[]*past.Job{pasttest.Job(ok, hour, uses(2, 12<<30), pasttest.Typed("-n8 --mem=16G --wrap mpirun x"))}, "", ""},
		"its script is gone":        {[]*past.Job{pasttest.Job(ok, hour, uses(2, 12<<30), pasttest.Typed("--mem=16G gone.sh"))}, "", "--ntasks=1 --cpus-per-task=3"},
		"slow for want of threads":  {[]*past.Job{pasttest.Job(history.Timeout, uses(1, 1<<30))}, "told to use threads", "--time=8:00:00"},
		"one node of two":           {[]*past.Job{pasttest.Job(ok, hour, onTwo, pasttest.Typed("-N2 -n16"))}, "ran on 1 of 2 nodes", "--nodes=1 --ntasks=8"},
		"reached over ssh":          {[]*past.Job{pasttest.Job(ok, hour, onTwo, pasttest.Step("extern", ok, func(s *history.Step) { s.Nodes, s.CPUTime = "c[1-2]", 8*time.Hour }))}, "", ""},
		"steps in turn":             {[]*past.Job{pasttest.Job(ok, hour, uses(8, 0), pasttest.Step("0", ok, holds(8<<30, 0, 9)), pasttest.Step("1", ok, holds(8<<30, 9, 99)))}, "", "--mem=10G"},
		"steps at once":             {[]*past.Job{pasttest.Job(ok, hour, uses(8, 0), pasttest.Step("0", ok, holds(8<<30, 0, 9)), pasttest.Step("1", ok, holds(8<<30, 8, 99)))}, "", ""},
		"the largest":               {[]*past.Job{pasttest.Job(ok, hour, uses(8, 1<<30)), pasttest.Job(ok, hour, uses(1, 4<<30))}, "", "--mem=5G"},
		"one ran out":               {[]*past.Job{pasttest.Job(history.OutOfMemory, hour), pasttest.Job(ok, hour, uses(8, 1<<30))}, "", "--mem=32G"},
		"it failed early":           {[]*past.Job{pasttest.Job(history.Failed, uses(0.001, 1<<20), func(j *past.Job) { j.Elapsed = time.Minute })}, "no smaller request", ""},
		"one short run":             {[]*past.Job{pasttest.Job(ok, pasttest.Limit(24*job.Hour), brief)}, "one very short run", ""},
		"two short runs":            {[]*past.Job{pasttest.Job(ok, brief), pasttest.Job(ok, brief)}, "", "--time=0:10:00"},
		"a traceback and then echo": {[]*past.Job{pasttest.Job(ok, crashed), pasttest.Job(ok, crashed)}, "no smaller request", ""},
		"most of them crashed":      {[]*past.Job{pasttest.Job(ok), pasttest.Job(ok, crashed), pasttest.Job(history.Failed)}, "most of these jobs failed", ""},
		"nothing gathered":          {[]*past.Job{pasttest.Job(ok, hour, uses(0, 0))}, "", ""},
		"a silent step":             {[]*past.Job{pasttest.Job(ok, hour, uses(0.01, 1<<20), pasttest.Step("0", ok, nil))}, "", ""},
		"over in a second":          {[]*past.Job{pasttest.Job(ok, pasttest.Limit(10), uses(0.00001, 1<<20), func(j *past.Job) { j.Elapsed = time.Second })}, "too soon", ""},
		"under two samples":         {[]*past.Job{pasttest.Job(ok, pasttest.Limit(10), uses(8.0/72, 1<<20), func(j *past.Job) { j.Elapsed = 50 * time.Second })}, "one very short run", ""},
	} {
		groups := Groups(pasttest.Site(t), c.jobs, "")
		said := strings.Join(groups[0].Notes, " ")
		if len(groups) != 1 || !strings.Contains(said, c.say) || c.say == "" && said != "" || strings.Join(groups[0].Next, " ") != c.next {
			t.Errorf("%s: %q, %q", name, said, groups[0].Next)
		}
	}
}

func TestLikeJobsAreGrouped(t *testing.T) {
	named := func(name, line string, changes ...func(*past.Job)) *past.Job {
		return pasttest.Job(history.Completed, append(changes, pasttest.Typed(line), func(j *past.Job) { j.Name = name })...)
	}
	var sizes []int
	for _, g := range Groups(pasttest.Site(t), []*past.Job{
		named("fit7", "a.sh"), named("fit12", "b.sh"), named("fit7", "a.sh", pasttest.Limit(60)), named("plot", "a.sh"),
		named("wrap", "--wrap python a.py 1"), named("wrap", "--wrap=python a.py x"), named("wrap", "--wrap python b.py"),
	}, "") {
		sizes = append(sizes, len(g.JobIDs))
	}
	if !slices.Equal(sizes, []int{2, 1, 1, 2, 1}) {
		t.Error(sizes)
	}
}

func TestTheNextRequestIsAWholeCommand(t *testing.T) {
	for line, want := range map[string]string{
		`--parsable -t 240 --wrap python a.py "x y"`: `cd /nowhere && gsub --time=1:30:00 --wrap='python a.py "x y"'`,
		"--wrap python a.py -o x":                    "", // -o may be sbatch's
		"gone.sh":                                    "",
	} {
		named := func(j *past.Job) { j.Name = "wrap" }
		g := Groups(pasttest.Site(t), []*past.Job{pasttest.Job(history.Completed, pasttest.Typed(line), named)}, "/")[0]
		if g.Command != want || len(g.Next) != 1 {
			t.Errorf("%s: got %s with %s, want %s", line, g.Command, g.Next, want)
		}
	}
}
