package admin_test

import (
	"strings"
	"testing"

	"gsub/cmd/internal/admin"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

func TestAuditAppliedToRealClusters(t *testing.T) {
	for _, test := range []struct {
		layout string
		// The CPUs of a GPU job that bypasses gsub. On mixed, any DefCpuPerGPU would lower the fill of one type.
		bare   string
		worked [][]string // unusual requests that the harmless lines must leave working
	}{
		{"single", "4", [][]string{{"-c24"}, {"-G1", "-n12", "-N1"}, {"-G1", "--mem=0"}}},
		{"uneven", "4", [][]string{{"-c48"}, {"-pgpu", "-G1", "-n12"}, {"-pgpu", "-c2"}}},
		{"mixed", "1", [][]string{{"-pleftover", "--mem=0"}, {"-pgpu", "-Ga100:1", "-c64"}}},
	} {
		t.Run(test.layout, func(t *testing.T) {
			c := labtest.Start(t, lab.Config{Layout: test.layout, Extra: []string{lab.FastScheduler}})
			apply(t, c, admin.Audit(withoutRules(read(t, c)), 0), false)
			snapshot := settled(t, c, func(r admin.Report) bool { return len(r.Lines(admin.SlurmConf, false)) == 0 })
			for _, args := range test.worked {
				runs(t, c, args...)
			}
			for i := range snapshot.Partitions {
				if p := &snapshot.Partitions[i]; snapshot.Capped(p) || p.Name == "cpu" {
					runs(t, c, "-p"+p.Name, "-c2")
				}
			}

			apply(t, c, admin.Audit(withoutRules(snapshot), 0), true)
			settled(t, c, func(r admin.Report) bool { return len(r.Points) == 0 })
			if got := runs(t, c, "-pgpu", "--gres=gpu:1")["NumCPUs"]; got != test.bare {
				t.Errorf("a bare GPU job got %s CPUs, want %s", got, test.bare)
			}
			if down := c.MustRun(t, "sinfo", "-R", "-h"); down != "" {
				t.Errorf("nodes out of service:\n%s", down)
			}
		})
	}
}

func TestAuditKeepsCoresForEachGPU(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "single", Extra: []string{lab.FastScheduler}})
	apply(t, c, admin.Audit(withoutRules(read(t, c)), 0), true)
	settled(t, c, func(r admin.Report) bool { return len(r.Points) == 0 })
	hog := []string{"-pleftover", "-c8", "-wgn1", "-t5", "-o/dev/null", "--wrap=sleep 300"}
	c.WaitState(t, c.Run(t, "sbatch", hog...).JobID(t), "RUNNING")
	second := c.Run(t, "sbatch", hog...).JobID(t)
	if got := runs(t, c, "-pgpu", "-wgn1", "--gres=gpu:4")["NumCPUs"]; got != "16" {
		t.Errorf("the GPU job got %s CPUs, want 16", got)
	}
	if state := c.Job(t, second)["JobState"]; state != "PENDING" {
		t.Errorf("a second borrower is %s", state)
	}
}

func TestAuditLinesAreAcceptedOnEveryLayout(t *testing.T) {
	for _, name := range []string{"condo", "tiers", "wholenode"} {
		t.Run(name, func(t *testing.T) {
			before := snapshotOf(t, lab.Config{Layout: name})
			lines := texts(admin.Audit(withoutRules(before), 0).Lines(admin.SlurmConf, true))
			after := snapshotOf(t, lab.Config{Layout: name, Extra: lines})
			if again := admin.Audit(withoutRules(after), 0); len(again.Points) > 0 {
				t.Errorf("a second audit finds %s: %q", ids(again), texts(again.Lines(admin.SlurmConf, true)))
			}
			for i := range after.Partitions {
				p := &after.Partitions[i]
				old := before.Partition(p.Name)
				if old == nil {
					old = before.Default()
				}
				if withoutRules(after).Preemptible(p) && (old == nil || !withoutRules(before).Preemptible(old)) {
					t.Errorf("%s has become preemptible", p.Name)
				}
			}
		})
	}
}

func TestAuditDemandsGPUByQOS(t *testing.T) {
	c := labtest.Start(t, lab.Config{Layout: "qos", Extra: []string{lab.FastScheduler}})
	c.MustRun(t, "sacctmgr", "-i", "modify", "qos", "gpu", "set", "MinTRESPerJob=gres/gpu=-1", "Flags-=DenyOnLimit")
	var report admin.Report
	labtest.WaitFor(t, "the QOS to change", func() bool {
		report = admin.Audit(withoutRules(read(t, c)), 0)
		return len(report.Lines(admin.Sacctmgr, true)) == 3 // one for gpu's own QOS, two for a new one on teaching
	})
	runs(t, c, "-pteaching")

	apply(t, c, report, true)
	settled(t, c, func(r admin.Report) bool { return len(r.Points) == 0 })
	for _, partition := range []string{"-pgpu", "-pteaching"} {
		if got := c.Run(t, "sbatch", partition, "--wrap=true"); !strings.Contains(got.Stderr, "QOSMinGRES") {
			t.Errorf("%s with no GPU: %+v", partition, got)
		}
		runs(t, c, partition, "-G1")
	}
	runs(t, c, "-pleftover32")
}

func TestAuditLines(t *testing.T) {
	const times = " DefaultTime=1:00:00 MaxTime=14-00:00:00"
	for _, test := range []struct {
		layout, extra string
		reserve       int
		point, want   string
	}{
		{"single", "", 5, "leftover",
			"PartitionName=leftover Nodes=gn[1-2] MaxCPUsPerNode=4 MaxMemPerCPU=5333 PriorityTier=1" + times},
		{"single", "", 6, "leftover", ""},
		{"single", "PartitionName=all AllowGroups=root MaxNodes=3", 0, "gpu-partition",
			"PartitionName=gpu Nodes=gn[1-2] PriorityTier=2" + times + " MaxNodes=3 AllowGroups=root"},
		{"single", "PartitionName=cpu Nodes=cn[1-4] AllowGroups=root", 0, "cpu-partition",
			"PartitionName=cpu-2 Nodes=cn[1-4] PriorityTier=1" + times},
		{"single", "SchedulerParameters=bf_max_job_test=20,bf_continue", 0, "backfill",
			"SchedulerParameters=bf_continue,bf_max_job_test=500"},
		{"single", "SchedulerType=sched/builtin", 0, "backfill", "SchedulerType=sched/backfill"},
		{"mixed", "", 0, "gpu-priority", "PartitionName=gpu PriorityTier=2"},
		{"mixed", "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE", 0, "gpu-priority", ""},
		{"mixed", "", 12, "leftover-cap", "PartitionName=leftover MaxCPUsPerNode=16"},
		{"mixed", "", 0, "leftover-memory", "PartitionName=leftover MaxMemPerCPU=8000"},
		{"mixed", "DefMemPerCPU=0", 0, "default-memory",
			"PartitionName=gpu DefMemPerCPU=8000; PartitionName=all DefMemPerCPU=4000"},
		{"mixed", "DefMemPerCPU=20000\nNodeName=a[1-2] Gres=gpu:v100:4", 0, "default-cpus",
			"PartitionName=gpu DefCpuPerGPU=2"},
	} {
		t.Run(test.point, func(t *testing.T) {
			cfg := lab.Config{Layout: test.layout, Extra: []string{test.extra}}
			report := admin.Audit(withoutRules(snapshotOf(t, cfg)), test.reserve)
			var got []string
			for _, point := range report.Points {
				if point.ID == test.point {
					got = append(got, texts(point.Lines)...)
				}
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %s", got, test.want)
			}
			cfg.Extra = append(cfg.Extra, texts(report.Lines(admin.SlurmConf, true))...)
			if again := admin.Audit(withoutRules(snapshotOf(t, cfg)), test.reserve); len(again.Points) > 0 {
				t.Errorf("a second audit finds %s", ids(again))
			}
		})
	}
}

func TestAuditCountsGPUsBeforeItLimitsThem(t *testing.T) {
	snapshot := snapshotOf(t, lab.Config{Layout: "mixed"})
	snapshot.Settings.Enforce = []string{"associations", "limits"}
	report := admin.Audit(withoutRules(snapshot), 0)
	lines := texts(report.Lines(admin.SlurmConf, true))
	if lines[len(lines)-1] != "AccountingStorageTRES=gres/gpu" || report.Lines(admin.Sacctmgr, true) != nil {
		t.Errorf("%+v", report)
	}
}
