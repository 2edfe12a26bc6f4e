package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

type whyAnswer struct {
	Reason, Meaning, Obstacle string
	CanStart                  string `json:"can_start"`
	Stranded                  struct {
		GPUs    int
		Holders []struct{ CPUs int }
	}
	Remedies []struct{ Command string }
}

// why waits for the scheduler to give a reason, and asks about it.
func (r rig) why(t *testing.T, opts labtest.Options, id string) (answer whyAnswer) {
	t.Helper()
	labtest.WaitFor(t, "a reason", func() bool { return r.Job(t, id)["Reason"] != "None" })
	result := r.RunWith(t, opts, r.gsub, "why", id, "--json")
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil {
		t.Fatalf("%v: %+v", err, result)
	}
	return answer
}

// applyRemedy runs a command that gsub why gave. A controller with no accounting fails
// some changes of partition with a stale errno, so that one error is tried again.
func (r rig) applyRemedy(t *testing.T, command string) {
	t.Helper()
	labtest.WaitFor(t, command, func() bool {
		result := r.Run(t, "sh", "-c", `gsub() { "$0" "$@"; }; `+command, r.gsub)
		if result.Code != 0 && !strings.Contains(result.Stderr, "Resource temporarily unavailable") {
			t.Fatalf("%s: %+v", command, result)
		}
		return result.Code == 0
	})
}

func TestWhysRemedyStartsTheJob(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed", "PartitionName=gpu MaxNodes=2")
	for _, c := range []struct {
		first         string // takes the room, with so many jobs
		jobs          int
		options       string
		canStart, say string
	}{
		{options: "-p gpu -G1 -t 3-0", canStart: "no", say: "2 days"},
		{options: "-p gpu --gres=gpu:1 -N3", canStart: "no", say: "2 nodes"},
		{options: "-H", canStart: "yes", say: "hold"},
		{options: "--begin=now+1hour", canStart: "yes", say: "may not start before"},
		{first: "-p cpu -c32 -a1-3", jobs: 3, options: "-p cpu -c8", canStart: "yes"},
		{first: "-p cpu -c20 -a1-3", jobs: 3, options: "-p cpu -c16 -t 1-0", canStart: "yes"},
		{first: "-p cpu --mem=100G -a1-3", jobs: 3, options: "-p cpu --mem=40G", canStart: "yes"},
	} {
		if c.first != "" {
			r.sleeper(t, "sbatch", c.first)
			r.awaitRunning(t, c.jobs)
		}
		id := r.sleeper(t, "sbatch", c.options)
		answer := r.why(t, labtest.Options{}, id)
		if answer.CanStart != c.canStart || !strings.Contains(answer.Meaning+answer.Obstacle, c.say) || len(answer.Remedies) == 0 || r.Job(t, id)["JobState"] != "PENDING" {
			t.Fatalf("%s: %+v", c.options, answer)
		}
		remedy := answer.Remedies[0].Command
		if c.canStart == "no" { // the smaller request comes after another partition
			remedy = answer.Remedies[len(answer.Remedies)-1].Command
		}
		r.applyRemedy(t, remedy)
		t.Log(c.options, "then", remedy)
		r.WaitState(t, id, "RUNNING")
		r.Reset(t)
	}
}

func TestWhyNamesWhoStrandsTheGPUs(t *testing.T) {
	t.Parallel()
	labtest.RequireOrdinary(t)
	r := startRig(t, "mixed", "PrivateData=jobs")
	r.sleeper(t, "sbatch", "-G v100:1 -c16 -a1-2")
	r.awaitRunning(t, 2)
	user := labtest.Options{Ordinary: true}
	id := r.RunWith(t, user, "sbatch", "-G", "v100:1", "--wrap", "true").JobID(t)
	if s := r.why(t, labtest.Options{}, id).Stranded; s.GPUs != 6 || len(s.Holders) != 2 || s.Holders[0].CPUs != 16 {
		t.Errorf("an administrator is told %+v", s)
	}
	if s := r.why(t, user, id).Stranded; s.GPUs != 6 || len(s.Holders) != 0 {
		t.Errorf("a user who may not see other jobs is told %+v", s)
	}
	if result := r.Run(t, r.gsub, "why", "9999"); result.Code != 2 || !strings.Contains(result.Stderr, "no job 9999") {
		t.Errorf("%+v", result)
	}
}

func TestWhatWouldStartSooner(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	r.sleeper(t, "sbatch", "-p cpu -N3")
	r.sleeper(t, "sbatch", "-p gpu -N2 --gres=gpu:a100:4")
	r.sleeper(t, "sbatch", "-p gpu -N2 --gres=gpu:v100:1")
	r.awaitRunning(t, 3)
	for options, kind := range map[string]string{
		"-p cpu --exclusive": "not-exclusive", "--gres=gpu:a100:1": "gpu-type", "--gres=gpu:v100:4": "fewer-gpus",
	} {
		type sooner struct {
			Sooner []struct{ Kind, Text, Command string }
		}
		args := append(strings.Fields(options), "-J", kind, "--wrap", "exec sleep 600")
		var checked sooner
		result := r.Run(t, r.gsub, append([]string{"check", "--json"}, args...)...)
		if err := json.Unmarshal([]byte(result.Stdout), &checked); err != nil || len(checked.Sooner) != 1 || checked.Sooner[0].Kind != kind {
			t.Errorf("check %s: %+v, %v", options, checked, err)
		}
		id := r.Run(t, r.gsub, args...).JobID(t)
		r.why(t, labtest.Options{}, id)
		got := answerOf[sooner](t, r, "why", id).Sooner
		if len(got) != 1 || got[0].Kind != kind || got[0].Command == "" {
			t.Fatalf("why %s: %+v", options, got)
		}
		r.applyRemedy(t, got[0].Command)
		labtest.WaitFor(t, "a start after "+got[0].Command, func() bool { return len(r.queue(t, "%i", "-t", "R", "-n", kind)) == 1 })
		r.MustRun(t, "scancel", "-n", kind)
		labtest.WaitFor(t, "its end", func() bool { return len(r.queue(t, "%i", "-n", kind)) == 0 })
	}
}
