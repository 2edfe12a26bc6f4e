package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// outcome is what a reported fault should come to.
type outcome struct {
	added    string
	findings string // the ids above a note, in order
	says     string // words of any finding, parted by |
	refused  bool
}

func reportOutcomes() map[string]outcome {
	const toCPU, toGPU = "--partition=cpu,leftover", "--partition=gpu"
	return map[string]outcome{
		"cpu-job-lands-on-gpu-node":          {added: toCPU},
		"cpu-job-in-partition-list":          {added: "--partition=cpu"},
		"auto-choice-picks-gpu-partition":    {findings: "cpu-job-on-gpu-node", says: "32 CPUs"},
		"one-gpu-takes-all-cores":            {findings: "strands-gpus", says: "3 of its 4 GPUs|share is 4"},
		"gpu-request-on-cpu-partition":       {findings: "never-fits", says: "cpu have no GPUs|--partition=gpu", refused: true},
		"gpu-job-default-partition-has-none": {findings: "never-fits", says: "SBATCH_PARTITION|no v100|--partition=gpu", refused: true},
		"gpu-partition-no-gpu-request":       {findings: "gpu-partition-no-gpu gpu-program-no-gpu", says: "--gres=gpu:1"},
		"gpus-from-environment":              {added: toGPU + " --cpus-per-task=16"},
		"empty-gres":                         {},
		"ntasks-per-gpu-with-cpus-per-task":  {},
		"ntasks-per-gpu-doubles-the-program": {findings: "gpus-may-spread", says: "16 CPUs for 2"},
		"cpus-per-gpu-rejected":              {findings: "never-fits", says: "--cpus-per-gpu=4", refused: true},
		"mem-and-mem-per-gpu":                {findings: "conflict", says: "job.sh:4 and job.sh:5", refused: true},
		"wrapper-changed-stdout":             {added: toCPU},
		"parsable-inside-script":             {added: toCPU},
		"command-before-directives":          {findings: "ignored-directive ignored-directive ignored-directive", says: "job.sh:3|job.sh:5|line 2"},
		"space-in-job-name":                  {findings: "bad-script", says: "job.sh:2|run", refused: true},
		"no-break-space":                     {findings: "bad-script", says: "job.sh:2|U+00A0", refused: true},
		"variable-in-directive":              {added: toCPU, findings: "literal-variable", says: "$proj"},
		"partition-name-case":                {findings: "unknown-name", says: `"gpu"`, refused: true},
		"quoted-partition-list":              {},
		"ambiguous-gpu-option":               {findings: "unknown-name", says: "--gpus?", refused: true},
		"gres-is-per-node":                   {findings: "never-fits", says: "per node|at most 4|--gres=gpu:4|--gpus=8", refused: true},
		"more-cores-than-a-node":             {findings: "never-fits", says: "at most 32 CPUs", refused: true},
		"lightning-task-mismatch":            {added: toGPU, findings: "task-mismatch", says: "--ntasks=1|--ntasks-per-node=2"},
	}
}

func TestFaultsThatUsersReported(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	data, err := os.ReadFile("testdata/reports.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var report struct {
			Name, Script string
			Argv         []string
			Env          map[string]string
		}
		if err := json.Unmarshal(line, &report); err != nil {
			t.Fatal(err)
		}
		t.Run(report.Name, func(t *testing.T) {
			want, known := reportOutcomes()[report.Name]
			if !known {
				t.Fatal("no outcome is stated")
			}
			// Releases differ on these two, so sbatch says which outcome is right.
			works := func(args ...string) bool { return r.Run(t, "sbatch", args...).Code == 0 }
			if report.Name == "ntasks-per-gpu-with-cpus-per-task" && !works(append([]string{"--wait"}, report.Argv...)...) {
				want = outcome{findings: "conflict", says: "srun fails"}
			} else if report.Name == "empty-gres" && works("--test-only", "--gres=", "--wrap", "true") {
				want.added = "--partition=cpu,leftover"
			}
			var opts labtest.Options
			for name, value := range report.Env {
				opts.Env = append(opts.Env, name+"="+value)
			}
			if i := slices.Index(report.Argv, "SCRIPT"); i >= 0 {
				r.write(t, "job.sh", report.Script)
				report.Argv[i] = "job.sh"
			}
			c := r.check(t, opts, append([]string{skipMissing}, report.Argv...)...)
			var ids []string
			for _, f := range c.Findings {
				if f.Level != "note" {
					ids = append(ids, f.ID)
				}
			}
			if c.added() != want.added || strings.Join(ids, " ") != want.findings {
				t.Errorf("added %q with %+v; want %+v", c.added(), c.Findings, want)
			}
			for word := range strings.SplitSeq(want.says, "|") {
				if !strings.Contains(fmt.Sprint(c.Findings), word) {
					t.Errorf("no %q in %+v", word, c.Findings)
				}
			}
			plain, ours := r.RunWith(t, opts, "sbatch", report.Argv...), r.RunWith(t, opts, r.gsub, report.Argv...)
			sameAsSbatch(t, plain, ours)
			if explained := strings.Contains(ours.Stderr, "gsub:"); explained != want.refused || want.refused && ours.Code == 0 {
				t.Errorf("exit status %d, and a program would read: %q", ours.Code, ours.Stderr)
			}
		})
	}
}
