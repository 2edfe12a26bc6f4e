package e2e

import (
	"slices"
	"strings"
	"testing"
)

// Each complaint is shown with plain sbatch, and then cured on the same cluster.

func TestAGPUJobStartsBehindAFloodOfCPUJobs(t *testing.T) {
	t.Parallel()
	for layout, flood := range map[string]struct {
		options      string
		plain, ahead int // how many of its tasks run at once without gsub, and with it
	}{"mixed": {"-c16 -a1-20", 16, 10}, "uneven": {"-c4 -a1-90", 76, 20}, "single": {"-c12 -a1-16", 12, 8}} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, layout)
			r.sleeper(t, "sbatch", flood.options)
			r.awaitRunning(t, flood.plain)
			id := r.sleeper(t, "sbatch", "-G1")
			r.awaitBackfill(t)
			if state := r.Job(t, id)["JobState"]; state != "PENDING" {
				t.Fatalf("with sbatch the GPU job is %s; the complaint is that it waits", state)
			}
			r.Reset(t)

			r.sleeper(t, r.gsub, flood.options)
			r.awaitRunning(t, flood.ahead)
			if used := r.queue(t, "%P", "-t", "R"); layout == "mixed" && !slices.Contains(used, "leftover") {
				t.Errorf("the flood runs in %v, and not in leftover", used)
			}
			r.WaitState(t, r.sleeper(t, r.gsub, "-G1"), "RUNNING")
			if len(r.queue(t, "%i", "-t", "PD")) == 0 {
				t.Error("no CPU job waits, so the flood proves nothing")
			}
		})
	}
}

func TestAGPUGetsItsShareOfCPUs(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	for _, c := range [][3]string{{"sbatch", "-G1", "1"}, {r.gsub, "-G1", "4"}, {r.gsub, "-G a100:1", "8"}} {
		if got := r.WaitState(t, r.sleeper(t, c[0], c[1]), "RUNNING")["NumCPUs"]; got != c[2] {
			t.Errorf("%s %s got %s CPUs, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestWaitingGPUJobsDoNotBlockACPUJob(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed", "SchedulerParameters=bf_max_job_test=20")
	cpuJobBehindGPUJobs := func(program string) string {
		r.sleeper(t, program, "--gres=gpu:4 -c1 -a1-4")
		r.awaitRunning(t, 4)
		for range 30 {
			r.sleeper(t, program, "--gres=gpu:1")
		}
		r.awaitBackfill(t)
		return r.sleeper(t, program, "-c8")
	}
	id := cpuJobBehindGPUJobs("sbatch")
	r.awaitBackfill(t)
	if state := r.Job(t, id)["JobState"]; state != "PENDING" {
		t.Fatalf("with sbatch the CPU job is %s; the complaint is that it waits", state)
	}
	r.Reset(t)
	if node := r.WaitState(t, cpuJobBehindGPUJobs(r.gsub), "RUNNING")["NodeList"]; !strings.HasPrefix(node, "cpu") {
		t.Errorf("the CPU job runs on %s", node)
	}
}
