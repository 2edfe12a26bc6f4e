package report

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/site"
)

// at counts hours from the start of the window, which is two days long.
func at(hours float64) time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(hours * float64(time.Hour)))
}

type edit func(*history.Run)

// ran is a job of the default partition that never waited, with 1G for each CPU.
func ran(user, nodes string, cpus, gpus int, from, until float64, edits ...edit) *history.Run {
	hosts, _ := job.ParseHosts(nodes)
	amounts := history.Resources{Nodes: max(1, hosts.Len()), CPUs: cpus, GPUs: gpus, Memory: job.MiB(cpus) * job.GiB}
	run := &history.Run{User: user, Partition: "all", Submit: at(from), Eligible: at(from), Requested: amounts, SubmitLine: "sbatch job.sh",
		Record: history.Record{State: history.Completed, Nodes: nodes, Start: at(from), End: at(until),
			Elapsed: at(until).Sub(at(from)), Allocated: amounts}}
	for _, change := range edits {
		change(run)
	}
	return run
}

func memory(size job.MiB) edit {
	return func(r *history.Run) { r.Requested.Memory, r.Allocated.Memory = size, size }
}

func in(partition string) edit { return func(r *history.Run) { r.Partition = partition } }

func askedNoGPU(r *history.Run) { r.Requested.GPUs = 0 }

func because(reason string) edit { return func(r *history.Run) { r.Reason = reason } }

func waitedFrom(hours float64) edit { return func(r *history.Run) { r.Eligible = at(hours) } }

func batchOn(node string, cpus int) edit {
	return func(r *history.Run) {
		r.Steps = []history.Step{{ID: "batch", Record: history.Record{Nodes: node,
			Allocated: history.Resources{CPUs: cpus, Memory: job.MiB(cpus) * job.GiB}}}}
	}
}

func gpuUse(percent int) edit {
	return func(r *history.Run) {
		r.Steps = []history.Step{{ID: "batch", GPUGathered: true, GPUPercent: percent, Record: r.Record}}
	}
}

func begin(t testing.TB, conf, rules string) *tally {
	tally := newTally(Source{Cluster: clustertest.Build(t, clustertest.Small, conf), Rules: cmp.Or(clustertest.Rules(t, rules), &site.Rules{}),
		Window: history.Window{Since: at(0), Until: at(48)}})
	tally.interval = time.Minute
	return tally
}

// play hands each run over in the page in which it became eligible, as sacct does.
func (t *tally) play(runs ...*history.Run) *Report {
	for page, end := range []time.Time{at(24), at(48)} {
		for i, run := range runs {
			if run.RawID = cmp.Or(run.RawID, int64(i+1)); run.Eligible.Before(at(24)) == (page == 0) {
				if p := t.count(run); p.nodes != nil {
					t.place(p)
				}
			}
		}
		t.advance(end)
	}
	t.sum()
	return &t.Report
}

// brief lists the figures that are not zero.
func brief(r *Report) string {
	var parts []string
	add := func(name any, hours float64) {
		if hours != 0 {
			parts = append(parts, fmt.Sprintf("%s=%.4g", name, hours))
		}
	}
	h := r.GPUHours
	add("allocated", h.Allocated)
	add("unasked", h.Unasked)
	add("stranded", h.Stranded)
	add("waiting", h.WhileWaiting)
	add("blocked", h.Blocked)
	add("assumed", h.Assumed)
	for _, c := range r.ByCause {
		add(c.Cause, c.GPUHours)
	}
	for _, u := range r.ByUser {
		add(u.User, u.GPUHours)
	}
	return strings.Join(parts, " ")
}

func TestStranding(t *testing.T) {
	type runs = []*history.Run
	const preempts = `PreemptType=partition_prio; PartitionName=all PriorityTier=2; PartitionName=gpu PriorityTier=2
		PartitionName=low Nodes=g[1-2] PreemptMode=CANCEL`
	for name, c := range map[string]struct {
		conf string
		runs runs
		want string
	}{
		"a borrower":          {preempts, runs{ran("ann", "g1", 32, 0, 1, 3, in("low"))}, ""},
		"beside a borrower":   {preempts, runs{ran("ann", "g1", 1, 0, 1, 2, in("low")), ran("bob", "g1", 31, 0, 1, 2)}, "stranded=3 cpu-jobs=3 bob=3"},
		"a CPU node":          {"", runs{ran("ann", "c1", 16, 0, 1, 3)}, ""},
		"every core":          {"", runs{ran("ann", "g1", 32, 0, 1, 3)}, "stranded=8 cpu-jobs=8 ann=8"},
		"one core left":       {"", runs{ran("ann", "g1", 31, 0, 1, 3)}, "stranded=6 cpu-jobs=6 ann=6"},
		"a core for each GPU": {"", runs{ran("ann", "g1", 28, 0, 1, 3)}, ""},
		"a greedy GPU job":    {"", runs{ran("ann", "g1", 32, 1, 1, 3)}, "allocated=2 stranded=6 gpu-jobs=6 ann=6"},
		"memory":              {"", runs{ran("ann", "g1", 1, 0, 1, 3, memory(127*job.GiB))}, "stranded=6 memory=6 ann=6"},
		"memory not counted":  {"SelectTypeParameters=CR_Core", runs{ran("ann", "g1", 1, 0, 1, 3, memory(128*job.GiB))}, ""},
		"cores come first":    {"", runs{ran("ann", "g1", 31, 0, 1, 2, memory(128*job.GiB))}, "stranded=4 cpu-jobs=3 memory=1 ann=4"},
		"a fair GPU job is not blamed": {"", runs{ran("ann", "g1", 24, 0, 1, 2), ran("bob", "g1", 8, 1, 1, 2)},
			"allocated=1 stranded=3 cpu-jobs=3 ann=3"},
		"blame goes by the excess": {"", runs{ran("ann", "g1", 8, 0, 1, 2), ran("bob", "g1", 24, 1, 1, 2)},
			"allocated=1 stranded=3 gpu-jobs=2 cpu-jobs=1 bob=2 ann=1"},
		"cut to the window": {"", runs{ran("ann", "g1", 32, 0, -5, 1), ran("bob", "g2", 32, 0, 46, 0, func(r *history.Run) { r.End = time.Time{} })},
			"stranded=12 cpu-jobs=12 bob=8 ann=4"},
		"a GPU job waits": {"", runs{ran("ann", "g[1-2]", 64, 0, 1, 4), ran("bob", "g1", 1, 1, 4, 5, waitedFrom(3))},
			"allocated=1 stranded=24 waiting=8 blocked=1 cpu-jobs=24 ann=24"},
		"it waits for another partition": {"PartitionName=second Nodes=g2",
			runs{ran("ann", "g1", 32, 0, 1, 2), ran("bob", "g2", 1, 1, 4, 5, waitedFrom(1), in("second"))},
			"allocated=1 stranded=4 cpu-jobs=4 ann=4"},
		"it needs more than one core": {"",
			runs{ran("ann", "g1", 26, 0, 1, 4), ran("ann", "g2", 26, 0, 1, 4), ran("bob", "g1", 16, 2, 4, 5, waitedFrom(1))},
			"allocated=2 blocked=6"},
		"an even split is assumed":    {"", runs{ran("ann", "g[1-2]", 62, 0, 1, 2)}, "stranded=6 assumed=6 cpu-jobs=6 ann=6"},
		"the first node settles two":  {"", runs{ran("ann", "g[1-2]", 40, 0, 1, 2, batchOn("g1", 32))}, "stranded=4 cpu-jobs=4 ann=4"},
		"a whole node for one GPU":    {"", runs{ran("ann", "g1", 32, 4, 1, 2, func(r *history.Run) { r.Requested.GPUs = 1 })}, "allocated=4 unasked=3"},
		"a whole node for a CPU job":  {"", runs{ran("ann", "g1", 32, 4, 1, 2, askedNoGPU)}, "stranded=4 cpu-jobs=4 ann=4"},
		"whole nodes of both kinds":   {"", runs{ran("ann", "c1,g1", 48, 4, 1, 2, askedNoGPU, batchOn("c1", 16))}, "stranded=4 cpu-jobs=4 ann=4"},
		"it used the GPUs unasked":    {"", runs{ran("ann", "g1", 32, 4, 1, 2, askedNoGPU, gpuUse(50))}, "allocated=4 unasked=4"},
		"a whole node that gives way": {preempts, runs{ran("ann", "g1", 32, 4, 1, 2, askedNoGPU, in("low"))}, ""},
		"it waits on a limit": {"", runs{ran("ann", "g1", 32, 0, 1, 4), ran("bob", "g2", 1, 1, 4, 5, waitedFrom(1), because("AssocGrpGRES"))},
			"allocated=1 stranded=12 cpu-jobs=12 ann=12"},
		"it waited on a dependency before": {"",
			runs{ran("ann", "g[1-2]", 64, 0, 1, 4), ran("bob", "g1", 1, 1, 4, 5, waitedFrom(3), because("Dependency"))},
			"allocated=1 stranded=24 waiting=8 blocked=1 cpu-jobs=24 ann=24"},
		"shards": {"NodeName=g1 Gres=gpu:a100:4,shard:8",
			runs{ran("ann", "g1", 32, 0, 1, 2, func(r *history.Run) { r.Allocated.GPUParts = 3 })},
			"allocated=2 stranded=2 gpu-jobs=2 ann=2"},
		"a runaway job ends at its limit": {"", runs{ran("ann", "g1", 32, 0, 1, 48, func(r *history.Run) { r.End, r.Limit = time.Time{}, 60 })},
			"stranded=4 cpu-jobs=4 ann=4"},
		"a node that is gone": {"", runs{ran("ann", "old7", 32, 4, 1, 2)}, ""},
	} {
		r := begin(t, c.conf, "").play(c.runs...)
		if got := brief(r); got != c.want || r.GPUHours.Total != 8*48 {
			t.Errorf("%s: got %q of %g, want %q", name, got, r.GPUHours.Total, c.want)
		}
	}
}

func TestHoursByAccountPartitionAndJob(t *testing.T) {
	var runs []*history.Run
	for i := range maxWorstJobs + 2 { // each strands for longer than the last
		from := float64(2 * i)
		runs = append(runs, ran("ann", "g1", 32, 0, from, from+float64(i+1)/8, func(r *history.Run) { r.ID, r.Account = fmt.Sprint(i), "bio" }))
	}
	r := begin(t, "", "").play(append(runs, ran("bob", "g2", 2, 2, 1, 4, in("gpu"), func(r *history.Run) { r.Account = "ml" }))...)
	if !slices.Equal(r.ByAccount, []GroupHours{{"bio", 0, 39}, {"ml", 6, 0}}) ||
		!slices.Equal(r.ByPartition, []GroupHours{{"all", 0, 39}, {"gpu", 6, 0}}) {
		t.Errorf("got %v and %v", r.ByAccount, r.ByPartition)
	}
	worst, last := *r.WorstJobs[0], r.WorstJobs[len(r.WorstJobs)-1]
	if worst != (JobHours{"11", "ann", "bio", "all", CPUJobs, 6}) || last.JobID != "2" {
		t.Errorf("the worst jobs run from %+v to %+v", worst, last)
	}
}

func TestHardwareChanges(t *testing.T) {
	record := func(hours float64, nodes, cpus, gpus int, gib job.MiB) history.Hardware {
		return history.Hardware{Since: at(hours), Resources: history.Resources{Nodes: nodes, CPUs: cpus, GPUs: gpus, Memory: gib * job.GiB}}
	}
	var got []string
	for _, change := range hardwareChanges([]history.Hardware{
		record(0, 2, 64, 8, 256), record(1, 2, 64, 8, 256), record(2, 2, 64, 8, 512), record(3, 1, 32, 4, 512),
	}) {
		got = append(got, fmt.Sprint(change.At.UTC().Hour(), ": ", change.What))
	}
	want := []string{"2: memory from 256G to 512G", "3: nodes from 2 to 1, GPUs from 8 to 4, CPUs from 64 to 32"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADrainedNodeStrandsNothing(t *testing.T) {
	tally := begin(t, "", "")
	tally.schedule(event{outage: tally.nodes["g1"]}, at(23), at(26))
	r := tally.play(ran("ann", "g1", 32, 1, 22, 25))
	if h := r.GPUHours; h.Stranded != 3 || h.Down != 3*2+4 || r.Days[1].Hours.Down != 3+4 || r.Days[1].Date != "2030-01-02" {
		t.Errorf("got %+v in %+v", h, r.Days)
	}
}

func TestZeroUseIsBelievedOnlyWhereUseIsSeen(t *testing.T) {
	const twoClasses = "NodeName=g2 Gres=gpu:v100:4"
	idle := func() []*history.Run {
		return []*history.Run{ran("ann", "g1", 1, 2, 1, 4, gpuUse(0)), ran("bob", "g2", 1, 1, 1, 2, gpuUse(0)),
			ran("cy", "g1", 1, 1, 1, 1.01, gpuUse(0))}
	}
	if r := begin(t, twoClasses, "").play(idle()...); r.GPUHours.Unused != nil {
		t.Errorf("with zeros alone, %g hours are called unused", *r.GPUHours.Unused)
	}
	r := begin(t, twoClasses, "").play(append(idle(), ran("di", "g1", 1, 1, 30, 31, gpuUse(50)))...)
	if h := r.GPUHours; h.Unused == nil || *h.Unused != 6 || h.Measured != 7 || !slices.Equal(r.UnusedByUser, []UserHours{{"ann", 6}}) {
		t.Errorf("got %+v, by %v", h, r.UnusedByUser)
	}
}

func TestJobsWaitsAndRestarts(t *testing.T) {
	as := func(id int64, state history.State) edit {
		return func(r *history.Run) { r.RawID, r.State, r.SubmitLine = id, state, "gsub/sbatch job.sh" }
	}
	r := begin(t, "", "").play(
		ran("ann", "g1", 2, 1, 1, 3, as(70, history.Preempted)), ran("ann", "g1", 2, 1, 4, 5, as(70, history.Requeued), waitedFrom(3)),
		ran("ann", "g1", 2, 1, 30, 31, as(70, history.Completed), waitedFrom(25)), ran("bob", "c1", 4, 0, 1, 2, as(71, history.Preempted)),
		ran("cy", "", 1, 0, 1, 1, func(r *history.Run) { r.Record = history.Record{State: history.Pending} }))
	if want := (Restarts{Interrupted: 3, Preempted: 2, Count: 2, LostCPUHours: 10, LostGPUHours: 3}); r.Restarts != want {
		t.Errorf("restarts: got %+v, want %+v", r.Restarts, want)
	}
	if r.Jobs != (Jobs{Total: 3, ThroughGsub: 2}) || r.Waits.CPU != (Waits{Started: 1, StillWaiting: 1}) ||
		r.Waits.GPU != (Waits{Started: 3, Mean: 7200, Median: 3600, P95: 18000}) {
		t.Errorf("got %+v and %+v", r.Jobs, r.Waits)
	}
}

func TestTheReplayAgreesWithCountingEachMinute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var runs []*history.Run
	var idle [2][48 * 60]cluster.Idle
	for n := range idle {
		for minute := range idle[n] {
			idle[n][minute] = cluster.Idle{GPUs: 4, CPUs: 32, Memory: 128 * job.GiB}
		}
	}
	for range 2000 {
		n, from, cpus, gpus, size := random.IntN(2), random.IntN(44*60), 1<<random.IntN(5), random.IntN(2), job.GiB<<random.IntN(7)
		span := idle[n][from : from+1+random.IntN(240)]
		if slices.ContainsFunc(span, func(i cluster.Idle) bool { return i.CPUs < cpus || i.GPUs < gpus || i.Memory < size }) {
			continue
		}
		for i, was := range span {
			span[i] = cluster.Idle{GPUs: was.GPUs - gpus, CPUs: was.CPUs - cpus, Memory: was.Memory - size}
		}
		runs = append(runs, ran(fmt.Sprint("u", cpus), fmt.Sprint("g", n+1), cpus, gpus, 0, 0, memory(size), func(r *history.Run) {
			r.Start = at(0).Add(time.Duration(from) * time.Minute)
			r.Eligible, r.End = r.Start, r.Start.Add(time.Duration(len(span))*time.Minute)
		}))
	}
	var want float64
	for _, i := range slices.Concat(idle[0][:], idle[1][:]) {
		want += float64(i.GPUs-min(i.GPUs, i.CPUs, int(i.Memory/job.GiB))) / 60
	}
	r := begin(t, "", "").play(runs...)
	sums := map[string]float64{"all": r.GPUHours.Stranded, "days": r.Days[0].Hours.Stranded + r.Days[1].Hours.Stranded,
		"classes": r.Classes[0].Hours.Stranded}
	for _, c := range r.ByCause {
		sums["causes"] += c.GPUHours
	}
	for _, u := range r.ByUser {
		sums["users"] += u.GPUHours
	}
	for name, got := range sums {
		if math.Abs(got-want) > 1e-6 || len(sums) != 5 {
			t.Errorf("%s: got %g stranded hours, want %g", name, got, want)
		}
	}
}
