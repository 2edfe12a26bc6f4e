package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab/labtest"
)

type waitingAnswer struct {
	whyAnswer
	JobID    string `json:"job_id"`
	Name     string
	Count    int
	Estimate time.Time `json:"estimated_start"`
	Withheld struct {
		CPUs    int
		Unroute string
	}
	Dependency struct {
		Chain []struct {
			JobID string `json:"job_id"`
		}
		Failed endedAnswer
	}
}

func TestWhyFoldsTheQueueAndFollowsDependencies(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	sweep := r.script(t, "-J sweep -p gpu -a 1-4", "test $SLURM_ARRAY_TASK_ID != 3 -o -e mended")
	merge := r.script(t, "-J merge -d afterok:"+sweep, "true")
	plot := r.script(t, "-J plot -d afterany:"+merge, "true")
	const name = "a\nJobId=7 JobName=b\n99|x|gpu"
	odd := r.Run(t, "sbatch", "-J", name, "--comment", name, "-p", "gpu", "-G1", "-t", "3-0", "--wrap", "true").JobID(t)
	held := []string{r.script(t, "-H -c2", "true"), r.script(t, "-H -a 1-50", "true")}
	r.sleeper(t, "sbatch", "-p cpu -N3 -c32")
	behind := r.sleeper(t, "sbatch", "-p cpu -N3 -c32 -t 1-0")

	want := fmt.Sprintf("[%s,%s 2 no] [%s 1 no] [%s,%s_[1-50] 51 yes] [%s 1 yes] ", merge, plot, odd, held[0], held[1], behind)
	var all []waitingAnswer
	labtest.WaitFor(t, "the queue to settle as "+want, func() bool {
		got := ""
		all = answerOf[struct{ Waiting []waitingAnswer }](t, r, "why").Waiting
		for _, w := range all {
			got += fmt.Sprint([]any{w.JobID, w.Count, w.CanStart}, " ")
		}
		return got == want && !all[3].Estimate.IsZero() && len(r.queue(t, "%i", "-n", "sweep")) == 0
	})
	if all[1].Name != name || !strings.Contains(all[1].Obstacle, "2 days") {
		t.Errorf("a name with line breaks: %+v", all[1])
	}
	if offered := r.Run(t, r.gsub, "__complete", "why", "").Stdout; strings.Contains(offered, "99\t") || !strings.Contains(offered, odd+"\t") {
		t.Errorf("completion offers %q", offered)
	}
	if slurms, err := time.ParseInLocation("2006-01-02T15:04:05", r.Job(t, behind)["StartTime"], time.Local); err != nil || slurms.Sub(all[3].Estimate).Abs() > 2*time.Minute {
		t.Errorf("the estimate is %v, and Slurm's is %v", all[3].Estimate, slurms)
	}
	got := answerOf[waitingAnswer](t, r, "why", plot)
	if d := got.Dependency; got.CanStart != "no" || len(d.Chain) != 2 || d.Chain[0].JobID != merge || !slices.Equal(d.Failed.Next, []string{"--array=3"}) {
		t.Fatalf("%+v", got)
	}
	for _, remedy := range got.Remedies {
		if strings.Contains(remedy.Command, "Dependency=") {
			t.Errorf("the merge would run on a part of its input: %s", remedy.Command)
		}
	}
	r.write(t, "mended", "")
	r.applyRemedy(t, got.Remedies[0].Command)
	r.WaitState(t, plot, "COMPLETED")
	for _, remedy := range all[2].Remedies {
		r.applyRemedy(t, remedy.Command)
	}
	if reasons := r.queue(t, "%r"); slices.Contains(reasons, "JobHeldUser") {
		t.Errorf("after %+v: %s", all[2].Remedies, reasons)
	}
}

func TestWhyOwnsUpToRouting(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, c := range []struct {
		options       string
		running, idle int
		remedy        bool
	}{
		{"-c32 -a1-9 -t 1-0", 3, 128, true},         // with less time it may use leftover
		{"-c16 -a1-14", 10, 96, false},              // leftover is full
		{"-p all -c32 -a1-9 -t 1-0", 3, 128, false}, // kept off by --exclude
	} {
		id := r.sleeper(t, r.gsub, c.options)
		r.awaitRunning(t, c.running)
		got := answerOf[waitingAnswer](t, r, "why", id)
		if got.Withheld.CPUs != c.idle || c.remedy && len(got.Remedies) == 0 {
			t.Fatalf("%s: %+v", c.options, got)
		}
		if c.remedy {
			r.applyRemedy(t, got.Remedies[0].Command)
		} else {
			r.applyRemedy(t, got.Withheld.Unroute)
		}
		r.awaitRunning(t, c.running+2)
		r.Reset(t)
	}
}

func TestWhyNamesTheReservation(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.MustRun(t, "scontrol", "create", "reservation", "Reservation=upgrade", "StartTime=now+2hours", "Duration=600", "Nodes=cpu[1-3]", "Users="+r.Owner().Name)
	inside := r.sleeper(t, "sbatch", "--reservation=upgrade")
	outside := r.sleeper(t, "sbatch", "-p cpu -t 1-0")
	if got := r.why(t, labtest.Options{}, inside); !strings.Contains(got.Meaning, "reservation upgrade does not begin") {
		t.Errorf("%+v", got)
	}
	got := r.why(t, labtest.Options{}, outside)
	if !strings.Contains(got.Meaning, "the reservation upgrade") || len(got.Remedies) == 0 {
		t.Fatalf("%+v", got)
	}
	r.applyRemedy(t, got.Remedies[0].Command)
	r.WaitState(t, outside, "RUNNING")
}

func TestFreeNamesWhoStrandsGPUs(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.sleeper(t, "sbatch", "-J fair -w v1 -G2 -c4")
	r.sleeper(t, "sbatch", "-J elsewhere -w a1 -c8")
	r.sleeper(t, "sbatch", "-J greedy -w v1 -c12")
	r.awaitRunning(t, 3)
	if got := answerOf[whyAnswer](t, r, "free").Stranded; got.GPUs != 2 || len(got.Holders) != 1 || got.Holders[0].CPUs != 12 {
		t.Errorf("%+v", got)
	}
}
