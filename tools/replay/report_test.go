package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
)

func planned(t *testing.T, opts options) ([]comparison, []*run) {
	t.Helper()
	opts.parallel = 1
	comparisons, runs, err := plan(opts)
	if err != nil {
		t.Fatal(err)
	}
	return comparisons, runs
}

func TestIntervalsArePaired(t *testing.T) {
	comparisons, runs := planned(t, options{layouts: "mixed", policies: "gsub", seeds: "1,2,3,4"})
	for i, value := range []float64{10, 20, 40, 80, 1, 2, 4, 8} {
		runs[i].stranded = value
	}
	plain, ours := comparisons[0][0], comparisons[0][1]
	if e := ours.against(plain, stranded); math.Abs(e.low-0.1)+math.Abs(e.high-0.1) > 1e-9 {
		t.Errorf("a tenth on every seed gave %+v", e)
	}
	ours[0].stranded, ours[3].stranded = 8, 1
	if e := ours.against(plain, stranded); e.low > 0.05 || e.high < 0.3 || math.Abs(e.value-0.1) > 1e-9 {
		t.Errorf("a tenth on the whole, but 80%% on one seed and 1%% on another, gave %+v", e)
	}
}

func TestRestartsAndLostWork(t *testing.T) {
	submissions := []submission{{tasks: 3, sleep: 5 * time.Second}, {tasks: 1, gpus: 1}}
	const events = `0 1 began 1000000000 4
0 2 began 1000000000 4
0 1 stopped 3000000000 4
0 1 stopped 3100000000 4
1 0 began 4000000000 8
0 2 ended 0 4
0 1 began 7000000000 4
0 1 ended 0 4
1 0 ended 0 8
`
	var got outcome
	if err := got.readEvents(events, submissions, []time.Time{time.Unix(0, 0), time.Unix(2, 0)}); err != nil {
		t.Fatal(err)
	}
	want := outcome{cpuWait: 4, cpuWait95: 7, gpuWait: 2, gpuWait95: 2, cpusPerGPU: 8, restarts: 50, lostWork: 20, unfinished: 1}
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestJournalSparesFinishedRuns(t *testing.T) {
	journal, opts := filepath.Join(t.TempDir(), "journal"), options{layouts: "mixed", policies: "sbatch", seeds: "1,10"}
	_, first := planned(t, opts)
	first[1].outcome = outcome{stranded: 1.5, lostWork: 7, lag: 0.25, rejected: 2, unfinished: 3}
	if err := first[1].record(journal, job.Slurm2605); err != nil {
		t.Fatal(err)
	}
	_, again := planned(t, opts)
	missing, err := recall(journal, job.Slurm2605, again)
	if err != nil || !slices.Equal(missing, again[:1]) || again[1].outcome != first[1].outcome {
		t.Errorf("%d runs are missing, and the other has %+v (%v)", len(missing), again[1].outcome, err)
	}
}

func TestScavengingCoversTheGPUNodes(t *testing.T) {
	mixed, _ := lab.Layout("mixed")
	conf := withScavenging(mixed)
	if !strings.Contains(conf, "scavenge Nodes=a[1-2],v[1-2] PriorityTier=1") || strings.Count(conf, "PriorityTier=2") != 4 {
		t.Errorf("got\n%s", conf)
	}
}
