package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/cmd/internal/admin"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// ran makes so many runs of an hour, each with one GPU.
func ran(count int, nodes string, cpus int, memory job.MiB) []history.Run {
	run := history.Run{Record: history.Record{Start: time.Unix(1, 0), Elapsed: time.Hour, Nodes: nodes,
		Allocated: history.Resources{GPUs: 1, CPUs: cpus, Memory: memory}}}
	return slices.Repeat([]history.Run{run}, count)
}

func changed(runs []history.Run, change func(*history.Run)) []history.Run {
	for i := range runs {
		change(&runs[i])
	}
	return runs
}

func TestWhatIsKeptForEachGPU(t *testing.T) {
	const gib = job.GiB
	long := func(run *history.Run) { run.Elapsed = 60 * time.Hour }
	filled := func(run *history.Run) { run.SubmitLine = "gsub/sbatch --cpus-per-gpu=16 job.sh" }
	filledByTask := func(run *history.Run) { run.SubmitLine = "gsub/sbatch --cpus-per-task=16 job.sh" }
	noGPU := func(run *history.Run) { run.Allocated.GPUs = 0 }
	for name, test := range map[string]struct {
		conf, rules string
		reserve     int
		runs        []history.Run
		want        string // of a1, which has 64 CPUs, 512G and 4 GPUs
	}{
		"no history":           {want: "10 default: 24 CPUs, 10240"},
		"a small node":         {conf: "NodeName=a1 CPUs=32", want: "6 default: 8 CPUs, 20480"},
		"large requests":       {runs: ran(20, "a1", 14, gib), want: "14 history: 8 CPUs, 10240"},
		"small requests":       {runs: ran(20, "a1", 6, gib), want: "6 history: 40 CPUs, 8192"},
		"bare requests":        {runs: ran(20, "a1", 1, gib), want: "4 history: 48 CPUs, 8192"},
		"a few small requests": {runs: ran(19, "a1", 6, gib), want: "10 default: 24 CPUs, 10240"},
		"a few large requests": {runs: ran(2, "a1", 12, gib), want: "12 history: 16 CPUs, 10240"},
		"much memory":          {runs: ran(20, "a1", 8, 120*gib), want: "8 history: 32 CPUs, 1024"},
		"all the memory":       {runs: ran(20, "a1", 8, 128*gib), want: "8 history: nothing"},
		"another kind of node": {runs: ran(20, "v1", 14, gib), want: "10 default: 24 CPUs, 10240"},
		"a retired node":       {runs: ran(20, "a9", 14, gib), want: "10 default: 24 CPUs, 10240"},
		"filled by gsub":       {runs: changed(ran(20, "a1", 16, gib), filled), want: "10 default: 24 CPUs, 10240"},
		"filled by task":       {runs: changed(ran(20, "a1", 16, gib), filledByTask), want: "10 default: 24 CPUs, 10240"},
		"jobs with no GPU":     {runs: changed(ran(20, "a1", 16, gib), noGPU), want: "10 default: 24 CPUs, 10240"},
		"long jobs weigh more": {runs: append(ran(20, "a1", 4, gib), changed(ran(1, "a1", 16, gib), long)...),
			want: "13 history: 12 CPUs, 10240"},
		"threads": {conf: "NodeName=a1 ThreadsPerCore=2", runs: ran(20, "a1", 11, gib),
			want: "6 history: 16 CPUs, 10240"},
		"--reserve": {reserve: 5, runs: ran(20, "a1", 14, gib), want: "5 option: 44 CPUs, 8192"},
		"a share":   {rules: "[[share]]\ncpus = 10", reserve: 5, want: "10 rules: 24 CPUs, 10240"},
	} {
		l := layoutOf(t, test.rules, twoKinds, test.conf)
		requests := admin.NewRequests(l.Snapshot)
		for i := range test.runs {
			requests.Add(&test.runs[i])
		}
		report := admin.AuditWith(l, admin.Options{Reserve: test.reserve, Requests: requests})
		lent := "nothing"
		for _, line := range report.Lines(admin.SlurmConf, false) {
			if line.Head == "PartitionName=leftover" {
				lent = strings.TrimPrefix(line.Settings[1], "MaxCPUsPerNode=") + " CPUs, " +
					strings.TrimPrefix(line.Settings[2], "MaxMemPerCPU=")
			}
		}
		kept := report.Lending[0].Kept
		if got := fmt.Sprintf("%d %s: %s", kept.Cores, kept.Basis, lent); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheAuditReadsRealAccounting(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "usage", Extra: []string{lab.FastScheduler}})
	runs(t, c, "-pgpu", "--gres=gpu:a100:2", "-c28", "--mem=200G")
	runs(t, c, "-pgpu", "-wa1", "-c60")
	snapshot := read(t, c)
	var report admin.Report
	labtest.WaitFor(t, "the job to reach accounting", func() bool {
		requests := admin.ReadRequests(t.Context(), history.Reader{}, snapshot)
		report = admin.AuditWith(withoutRules(snapshot), admin.Options{Requests: requests})
		return report.NoHistory != "" || report.Lending[0].Kept.Jobs > 0
	})
	want := admin.Reserve{Cores: 14, Memory: 100 * job.GiB, Basis: admin.ByHistory, Jobs: 1}
	if got := report.Lending[0].Kept; got != want || report.HistoryDays != 30 {
		t.Errorf("got %+v from %d days (%s), want %+v", got, report.HistoryDays, report.NoHistory, want)
	}
	lines := strings.Join(texts(report.Lines(admin.SlurmConf, true)), "\n")
	if !strings.Contains(lines, "PartitionName=leftover MaxCPUsPerNode=8 ") {
		t.Errorf("the cap does not follow the history:\n%s", lines)
	}
}

func TestNodeWeightsFillCPUNodesFirst(t *testing.T) {
	const conf = "SelectTypeParameters=CR_Core\nGresTypes=gpu\nNodeName=a1 CPUs=4 Gres=gpu:1\n" +
		"NodeName=b1 CPUs=4 Gres=gpu:1 Features=new Weight=3\nNodeName=c1 CPUs=16 Weight=5\n" +
		"PartitionName=all Nodes=ALL Default=YES\n"
	c := labtest.Start(t, lab.Config{Conf: conf, Extra: []string{lab.FastScheduler}})
	if node := runs(t, c, "-c2")["NodeList"]; node != "a1" {
		t.Fatalf("the case shows nothing: a CPU job ran on %s", node)
	}
	apply(t, c, admin.Audit(withoutRules(read(t, c)), 0), false)
	settled(t, c, func(r admin.Report) bool { return len(r.Lines(admin.SlurmConf, false)) == 0 })
	if node := runs(t, c, "-c2")["NodeList"]; node != "c1" {
		t.Errorf("a CPU job ran on %s", node)
	}
	if node := runs(t, c, "--gres=gpu:1")["NodeList"]; node != "a1" {
		t.Errorf("the GPU nodes lost their order: a GPU job ran on %s", node)
	}
}
