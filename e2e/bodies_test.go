package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gsub/internal/lab/labtest"
)

// bodyCase is a script whose body contradicts its request, or its healthy twin. Warn and Line are model-labelled.
type bodyCase struct {
	Name, Kind, Script string
	Argv               []string
	Warn               bool
	Line               int
}

func (c bodyCase) ids() []string {
	return strings.Fields(map[string]string{
		"launcher-count": "launch-mismatch", "one-node-only": "gpus-may-spread", "threads": "thread-mismatch",
		"array": "array-too-large array-shares-log", "dependency": "bad-dependency", "container-no-nv": "container-no-gpu",
		"visible-devices": "device-numbers", "gpus-per-task": "device-numbers", "gpu-program": "gpu-program-no-gpu",
		"wrap-sh": "source-under-sh", "cpu-stage": "gpu-unused",
	}[c.Kind])
}

func TestBodiesThatContradictTheirRequest(t *testing.T) {
	t.Parallel()
	r := startRig(t, "mixed")
	data, err := os.ReadFile("testdata/bodies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	shHasSource := exec.Command("/bin/sh", "-c", "source /dev/null").Run() == nil
	for line := range bytes.Lines(data) {
		var c bodyCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			if i := slices.Index(c.Argv, "SCRIPT"); i >= 0 {
				r.write(t, "job.sh", c.Script)
				c.Argv[i] = "job.sh"
			}
			got := r.check(t, labtest.Options{}, append([]string{skipMissing}, c.Argv...)...)
			warnings := slices.DeleteFunc(got.Findings, func(f checkedFinding) bool { return f.Level == "note" })
			if c.Name == "af3-data-stage-holds-gpu-ok" && !strings.HasPrefix(got.added(), "--partition=cpu") {
				t.Errorf("added %q", got.added())
			}
			if !c.Warn || c.Kind == "wrap-sh" && shHasSource {
				if len(warnings) > 0 {
					t.Errorf("false alarm: %+v", warnings)
				}
				return
			}
			if !slices.ContainsFunc(warnings, func(f checkedFinding) bool {
				return slices.Contains(c.ids(), f.ID) && f.Fix != "" && (c.Line == 0 || f.Origin == fmt.Sprint("job.sh:", c.Line))
			}) {
				t.Errorf("got %+v, want one of %q on line %d", warnings, c.ids(), c.Line)
			}
			// A program hears only why Slurm refuses its job.
			args := append([]string{"--hold"}, c.Argv...)
			plain, ours := r.Run(t, "sbatch", args...), r.Run(t, r.gsub, args...)
			sameAsSbatch(t, plain, ours)
			if plain.Code == 0 && ours.Stderr != plain.Stderr {
				t.Errorf("a program would read: %q", ours.Stderr)
			}
		})
	}
	if got := r.check(t, labtest.Options{}, "-d", "afterok:"+r.sleeper(t, "sbatch", "-H -a 1-3"), "--wrap", "true"); got.code != 0 {
		t.Errorf("a dependency on a job that exists: %+v", got.Findings)
	}
}
