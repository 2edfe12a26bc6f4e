package history

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
)

const (
	testFields = "JobID,JobIDRaw,State,ExitCode,Start,End,TimelimitRaw,NodeList,AllocTRES,TotalCPU,MaxRSS,TRESUsageInTot,SubmitLine"
	testRows   = "18_2¦20¦CANCELLED by 7¦0:0¦1000¦1060¦UNLIMITED¦a[1-2]¦cpu=8,gres/gpu:a100=2,mem=1.50G,node=2¦00:01.500¦¦¦" +
		"gsub/sbatch --wrap a\n9|b¦\n" +
		"18_2.batch¦20.batch¦CANCELLED¦0:15¦1000¦1061¦¦a1¦cpu=4¦00:00.002¦2048¦cpu=00:00:03,gres/gpumem=4K,gres/gpuutil=90,mem=4096¦¦\n" +
		"18_2.0¦20.0¦FAILED¦3:0¦1001¦1002¦¦a2¦cpu=4¦1-00:00:01¦¦¦srun x¦\n" +
		"19_[1,3%2]¦19¦PENDING¦0:0¦Unknown¦None¦Partition_Limit¦None assigned¦¦00:00:00¦¦¦sbatch gsub/x¦\n"
)

func parse(text string) (runs []Run, err error) {
	err = eachRun(strings.NewReader(text), "¦", strings.Split(testFields, ","), func(r *Run) error { runs = append(runs, *r); return nil })
	return runs, err
}

func TestRowsBecomeRunsWithSteps(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	want := []Run{{
		ID: "18_2", RawID: 20, Limit: job.Unlimited, SubmitLine: "gsub/sbatch --wrap a\n9|b",
		Record: Record{State: Cancelled, CancelledBy: "7", Start: at(1000), End: at(1060), Nodes: "a[1-2]", CPUTime: 86404 * time.Second,
			Allocated: Resources{Nodes: 2, CPUs: 8, GPUs: 2, GPUType: "a100", Memory: 1536}},
		Steps: []Step{
			{ID: "batch", MaxRSS: 2048, Memory: 4096, GPUPercent: 90, GPUMemory: 4096, GPUGathered: true, Record: Record{
				State: Cancelled, Signal: 15, Start: at(1000), End: at(1061), Nodes: "a1", Allocated: Resources{CPUs: 4}, CPUTime: 3 * time.Second}},
			{ID: "0", Record: Record{
				State: Failed, ExitCode: 3, Start: at(1001), End: at(1002), Nodes: "a2", Allocated: Resources{CPUs: 4}, CPUTime: 86401 * time.Second}},
		},
	}, {ID: "19_[1,3%2]", RawID: 19, SubmitLine: "sbatch gsub/x", Record: Record{State: Pending}}}
	got, err := parse(testRows)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
	if !got[0].ThroughGsub() || got[1].ThroughGsub() {
		t.Error("only the first went through gsub")
	}
}

func TestARunThatWasCancelledWithNoEndHasEnded(t *testing.T) {
	const rows = "7¦7¦CANCELLED¦1000¦Unknown¦26¦None assigned¦\n8¦8¦PENDING¦1000¦Unknown¦0¦None assigned¦\n"
	fields := strings.Split("JobID,JobIDRaw,State,Submit,End,ElapsedRaw,NodeList", ",")
	err := eachRun(strings.NewReader(rows), "¦", fields, func(r *Run) error {
		if hasEnded := r.End.Equal(r.Submit); hasEnded != (r.State == Cancelled) || r.Elapsed != 0 {
			t.Errorf("got %+v", r)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestBrokenRowsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"7¦7¦FAILED¦":               `job "7": the row ends before ExitCode`,
		"7¦7¦FAILED¦0:0¦Tuesday¦":   `job "7": Start: "Tuesday" is not a time`,
		"7¦x¦":                      `JobIDRaw: "x" is not a job's number`,
		"Welcome to the cluster!\n": `"Welcome to the cluster!" is not a row`,
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestGroupJoinsRequeuesAndDropsReusedIDs(t *testing.T) {
	run := func(id string, state State, start int64) Run {
		return Run{ID: id, Submit: time.Unix(start, 0),
			Record: Record{State: state, Nodes: "a1", Start: time.Unix(start, 0), End: time.Unix(start+60, 0), Elapsed: time.Minute}}
	}
	jobs := Group([]Run{run("7", Completed, 9e6+200), run("7", Failed, 1), run("7", Preempted, 9e6),
		run("7", Resizing, 9e6+100), run("8", Failed, 2)})
	if count, lost := jobs[0].Restarts(); len(jobs) != 2 || jobs[0].State != Completed || count != 1 || lost != time.Minute {
		t.Errorf("got %d restarts, %v lost, in %+v", count, lost, jobs)
	}
}

func TestGPUReading(t *testing.T) {
	step := func(id string, seconds int, gathered bool, memory Bytes) Step {
		return Step{ID: id, GPUGathered: gathered, GPUMemory: memory, Record: Record{Elapsed: time.Duration(seconds) * time.Second}}
	}
	for name, c := range map[string]struct {
		steps []Step
		want  GPUReading
	}{
		"no steps":            {nil, GPUUnknown},
		"zeros":               {[]Step{step("batch", 90, true, 0), step("extern", 90, false, 0)}, GPUZero},
		"too short":           {[]Step{step("batch", 89, true, 0)}, GPUUnknown},
		"only extern":         {[]Step{step("extern", 90, true, 0)}, GPUUnknown},
		"a step not gathered": {[]Step{step("batch", 90, true, 0), step("0", 90, false, 0)}, GPUUnknown},
		"memory alone":        {[]Step{step("batch", 90, false, 0), step("0", 1, true, 1)}, GPUBusy},
	} {
		run := Run{Steps: c.steps, Record: Record{End: time.Unix(1, 0)}}
		if got := run.GPUReading(30 * time.Second); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestWindow(t *testing.T) {
	now := time.Date(2030, 3, 15, 18, 30, 20, 0, time.FixedZone("", 3600))
	for since, want := range map[string]string{
		"7d": "2030-03-08 18:30:20", "1h30m": "2030-03-15 17:00:20", "45s": "2030-03-15 18:29:35", "2 Weeks": "2030-03-01 18:30:20",
		"now": "2030-03-15 18:30:20", "now-20": "2030-03-15 18:30:00", "now-1day": "2030-03-14 18:30:20", "NOW - 5seconds": "2030-03-15 18:30:15",
		"today": "2030-03-15 00:00:00", "midnight": "2030-03-15 00:00:00", "teatime": "2030-03-15 16:00:00", "noon yesterday": "2030-03-14 12:00:00",
		"9:05": "2030-03-15 09:05:00", "1:05 PM": "2030-03-15 13:05:00", "2030-01-31": "2030-01-31 00:00:00",
		"2030-01-31T08:00": "2030-01-31 08:00:00", "2030-01-31 08:00:09": "2030-01-31 08:00:09", "0301": "2030-03-01 00:00:00",
		"12/24": "2029-12-24 00:00:00", "02.03.29": "2029-02-03 00:00:00", "020329": "2029-02-03 00:00:00", "02/03/29-08:00": "2029-02-03 08:00:00",
		"uts1893456000": "2030-01-01 01:00:00",
		"7":             "is not a time", "": "is not a time", "2030-02-30": "is not a time", "now*3": "is not a time", "-7d": "is not a time",
		"unlimited": "is not a time", "tomorrow": "in the future", "now+1hour": "in the future", "1970-01-01": "at most 10 years",
	} {
		w, err := NewWindow(since, "", now)
		got := w.Since.Format(time.DateTime)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || err != nil && want[0] == '2' {
			t.Errorf("%q: got %s, want %s", since, got, want)
		}
	}
	if _, err := NewWindow("1d", "2d", now); err == nil || !strings.Contains(err.Error(), "must come before --until") {
		t.Errorf("a window that ends before it begins: %v", err)
	}
}

func FuzzSacct(f *testing.F) {
	f.Add(testRows)
	f.Fuzz(func(t *testing.T, text string) {
		runs, _ := parse(text)
		for _, j := range Group(runs) {
			if a := j.Allocated; a.CPUs < 0 || a.GPUs < 0 || a.Memory < 0 || j.CPUTime < 0 {
				t.Errorf("a negative amount in %+v", j)
			}
		}
	})
}

func FuzzWindow(f *testing.F) {
	f.Add("now-2weeks", "01/02/30-3:04pm")
	f.Fuzz(func(t *testing.T, since, until string) {
		now := time.Unix(1.9e9, 0)
		if w, err := NewWindow(since, until, now); err == nil && (!w.Since.Before(w.Until) || w.Until.Sub(now) > time.Second) {
			t.Errorf("got %v to %v", w.Since, w.Until)
		}
	})
}

func TestAnIdThatWasUsedAgainMeansTheNewestJob(t *testing.T) {
	run := func(id, user, line string, submit int64) Run {
		return Run{ID: id, User: user, SubmitLine: line, Submit: time.Unix(submit, 0)}
	}
	for want, runs := range map[string][]Run{
		"4":       {run("2_7", "bob", "a", 1), run("4", "ann", "b", 2)},
		"4_1":     {run("4", "ann", "a", 1), run("4_1", "ann", "a", 2)},
		"4_2":     {run("4_9", "ann", "a", 1), run("4_2", "ann", "b", 2)},
		"4_1 4_2": {run("4_1", "ann", "a", 1), run("4_2", "ann", "a", 1), run("4_2", "ann", "a", 9)},
		"4+0 4+1": {run("4+0", "ann", "a", 1), run("4+1", "ann", "b", 1)},
	} {
		var ids []string
		for _, j := range newestSubmission(Group(runs)) {
			ids = append(ids, j.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
