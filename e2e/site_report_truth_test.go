package e2e

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

func TestSiteReportOnWholeNodesLimitsMaintenanceAndNewHardware(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "usage", SharedDatabase: true,
		Extra: []string{lab.FastScheduler, "AccountingStorageEnforce=limits,qos"}})
	r.MustRun(t, "sacctmgr", "-i", "modify", "qos", "normal", "set", "GrpTRES=gres/gpu=4")
	report := func() siteReport { return r.siteReport(t, labtest.Options{}, "--since", "1h") }
	labtest.WaitFor(t, "the controller to know the limit", func() bool {
		return strings.Contains(r.MustRun(t, "scontrol", "show", "assoc_mgr", "flags=qos"), "gres/gpu=4")
	})

	// The whole node comes with four GPUs, so the limit holds the GPU job back, while other GPUs are free.
	wholeNode := r.sleeper(t, "sbatch", "-w v1 --exclusive")
	r.WaitState(t, wholeNode, "RUNNING")
	limited := r.Run(t, "sbatch", "-G1", "-o", "/dev/null", "--wrap=true").JobID(t)
	labtest.WaitFor(t, "the limit to hold the job", func() bool { return strings.HasPrefix(r.Job(t, limited)["Reason"], "QOS") })
	r.MustRun(t, "scontrol", "create", "reservation", "users="+r.Owner().Name, "starttime=now", "duration=60", "nodes=a2", "flags=maint")
	var got siteReport
	labtest.WaitFor(t, "both jobs and the maintenance in the report", func() bool {
		got = report()
		return got.Jobs.Total == 2 && got.GPUHours.Down*3600 >= 8
	})
	if got.GPUHours.WhileWaiting != 0 {
		t.Errorf("a job that waits on a limit counts as waiting for a GPU: %+v", got)
	}
	if metrics := r.MustRun(t, r.gsub, "site", "metrics"); !strings.Contains(metrics, `gsub_gpus{partition="gpu",type="v100",state="stranded"} 4`) {
		t.Errorf("the metrics miss the whole node:\n%s", metrics)
	}

	r.MustRun(t, "scancel", wholeNode)
	seconds := r.heldFor(t, wholeNode)
	r.WaitState(t, limited, "COMPLETED")
	r.Accounted(t, limited, "State")
	got = report()
	if h := got.GPUHours; math.Abs(h.Stranded*3600-4*seconds) > 4 || h.WhileWaiting != 0 || got.Estimated {
		t.Errorf("the node was held for %.0f s; got %+v", seconds, got)
	}
	if got.ByCause[0].Cause != "cpu-jobs" || got.ByUser[0].User != r.Owner().Name || got.WorstJobs[0].JobID != wholeNode || got.Cure == nil {
		t.Errorf("job %s stranded the GPUs; got %+v", wholeNode, got)
	}

	if r.Slurm == job.Slurm2205 {
		return // it does not tell accounting of new totals on a reconfigure
	}
	until := time.Now().Format("2006-01-02T15:04:05")
	conf := filepath.Join(r.Dir, "slurm.conf")
	text, err := os.ReadFile(conf)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(conf, []byte(lab.Merge(string(text), "NodeName=v1 RealMemory=64000")), 0o644); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second) // accounting keeps whole seconds
	r.MustRun(t, "scontrol", "reconfigure")
	labtest.WaitFor(t, "the closed period to become an estimate", func() bool {
		got := r.Run(t, r.gsub, "site", "report", "--since", "1h", "--until", until)
		return strings.Contains(got.Stdout, "These are estimates") && strings.Contains(got.Stdout, "last changed")
	})
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Layout: "condo", NoNodes: true})
	metrics := r.MustRun(t, r.gsub, "site", "metrics")
	got := r.RunWith(t, labtest.Options{Stdin: strings.NewReader(metrics)}, "promtool", "check", "metrics")
	if got.Code != 0 || !strings.Contains(metrics, `state="usable"}`) {
		t.Errorf("%+v for\n%s", got, metrics)
	}
}
