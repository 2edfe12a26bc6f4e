package e2e

import (
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

type usageGroup struct {
	Name        string
	JobIDs      []string `json:"job_ids"`
	Used        usedAnswer
	Restarts    struct{ Count int }
	Notes, Next []string
}

type usageAnswer struct{ Groups []usageGroup }

// startUsageCases submits jobs whose use is known, and returns their check.
func (r rig) startUsageCases(t *testing.T) func() {
	t.Helper()
	script := r.write(t, "lost.sh", "#!/bin/bash\n#SBATCH -o lost-%j.txt\n#SBATCH --mem-per-cpu=1G\necho gone\n"+lab.OutOfMemory+"\n")
	lost := r.Run(t, "sbatch", "-wa2", script).JobID(t)
	const work = "; sleep 4; true"
	ids := []string{
		r.script(t, "-J sweep1 -w a1 -c8 --mem=16G -t 8:00:00", hog+work),
		r.script(t, "-J sweep2 -w a1 -c8 --mem=16G -t 8:00:00", "true"+work),
		r.script(t, "-J wide -p gpu -w a[1-2] -N2 --mem=256 -t 10", "true"+work),
		r.script(t, "-J busy -w a1 -G1 -c2 --mem=256 -t 10", lab.UseGPUs(80, 1<<30)+work),
		r.Run(t, "sbatch", strings.Fields("-J idle -w a2 -G2 -c4 --mem=256 -t 10 "+r.write(t, "idle.sh", "#!/bin/sh\ntrue"+work))...).JobID(t),
		r.script(t, "-J blind -w v1 -G1 -c2 --mem=256 -t 10", "true"+work),
		r.script(t, "-J wide -p gpu -w a[1-2] -N2 --mem=256 -t 10", "true"+work),
		r.script(t, "-J once -w a1 --mem=64G -t 1-0", "true"+work),
		r.script(t, "-J crash -w a1 --mem=64G -t 1-0 -a 1-2", printTraceback+work),
	}
	running := r.script(t, "-J live -w a2 -t 10", hog+"; echo up; sleep 600")
	return func() { r.checkUsage(t, ids, running, lost) }
}

func (r rig) checkUsage(t *testing.T, ids []string, running, lost string) {
	t.Helper()
	for _, id := range ids {
		r.Accounted(t, id, "State")
	}
	groups := map[string]usageGroup{}
	for _, g := range answerOf[usageAnswer](t, r, "usage", "--since", "1h").Groups {
		groups[g.Name] = g
	}
	if g := groups["sweep1"]; !slices.Equal(g.JobIDs, ids[:2]) || g.Used.Memory == nil || *g.Used.Memory < 29 || *g.Used.Memory > 200 ||
		strings.Join(g.Next, " ") != "--time=0:10:00 --cpus-per-task=1 --mem=256M" {
		t.Errorf("%+v", g)
	}
	if g := groups["wide"]; !strings.Contains(strings.Join(g.Notes, " "), "ran on 1 of 2 nodes") || !slices.Equal(g.Next, []string{"--nodes=1"}) {
		t.Errorf("%+v", g)
	}
	for _, name := range []string{"once", "crash"} {
		if g := groups[name]; len(g.Next) > 0 || !strings.Contains(strings.Join(g.Notes, " "), "no smaller request") {
			t.Errorf("%s: %+v", name, g)
		}
	}
	// No job has shown that the V100 nodes measure, and before 23.02 no node does.
	want := map[string]int{"busy": 80, "idle": 0}
	if labtest.Version() == job.Slurm2205 {
		want = nil
	}
	for _, name := range []string{"busy", "idle", "blind"} {
		percent, measured := want[name]
		g := groups[name]
		if measured != (g.Used.GPUPercent != nil) || measured && *g.Used.GPUPercent != percent ||
			strings.Contains(strings.Join(g.Notes, " "), "never used") != (measured && percent == 0) {
			t.Errorf("%+v", g)
		}
	}
	if g := answerOf[usageAnswer](t, r, "usage", ids[4]).Groups[0]; (g.Used.GPUPercent != nil) != (want != nil) {
		t.Errorf("the idle job by itself: %+v", g)
	}

	r.started(t, running)
	labtest.WaitFor(t, "a sample of the running job", func() bool {
		live := answerOf[endedAnswer](t, r, "why", running).Running
		return live != nil && live.SecondsLeft > 0 && live.SecondsLeft < 600 && live.Used.Memory != nil && *live.Used.Memory >= 29 &&
			slices.Equal(live.LogLines, []string{"up"})
	})
	for args, want := range map[string]string{"usage --since soon": `"soon" is not a time`, "usage 999": "no job 999", "why 999": "no job 999", "usage x": "not a job id",
		"why 0": "not a job id", "why 5_": "not a job id"} {
		if result := r.Run(t, r.gsub, strings.Fields(args)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", args, result)
		}
	}
	r.Accounted(t, lost, "State")
	r.awaitForgotten(t, lost)
	got := answerOf[endedAnswer](t, r, "why", lost)
	if got.Cause != "out-of-memory" || !strings.HasSuffix(got.Log, "/lost-"+lost+".txt") || !slices.Contains(got.LogLines, "gone") || !slices.Equal(got.Next, []string{"--mem-per-cpu=2G"}) {
		t.Errorf("a job that the controller has forgotten: %+v", got)
	}
	r.MustRun(t, "sbatch", slices.Concat([]string{"--test-only"}, got.Next, []string{"lost.sh"})...)
}
