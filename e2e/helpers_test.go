package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// rig is a running cluster with a gsub to use on it.
type rig struct {
	*labtest.Cluster
	gsub string
}

// startRig starts a layout whose scheduler runs at once. Extra lines amend its slurm.conf.
func startRig(t *testing.T, layout string, extra ...string) rig {
	t.Helper()
	return rigOf(t, lab.Config{Layout: layout, Extra: append([]string{lab.FastScheduler}, extra...)})
}

func rigOf(t *testing.T, cfg lab.Config) rig {
	t.Helper()
	return rig{labtest.Start(t, cfg), labtest.Gsub(t)}
}

// write makes a file that every user can read and run, in the owner's home.
func (r rig) write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(r.Owner().Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func (r rig) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(r.Owner().Home, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// sleeper submits a job that holds its resources until it is cancelled.
func (r rig) sleeper(t *testing.T, program, options string) string {
	t.Helper()
	return r.Run(t, program, append(strings.Fields(options), "-o", "/dev/null", "--wrap", "exec sleep 600")...).JobID(t)
}

// queue returns a field of each job that squeue lists with these options.
func (r rig) queue(t *testing.T, format string, options ...string) []string {
	t.Helper()
	out := r.MustRun(t, "squeue", append([]string{"-ahr", "-o", format}, options...)...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == '\n' })
}

func (r rig) awaitRunning(t *testing.T, jobs int) {
	t.Helper()
	labtest.WaitFor(t, strconv.Itoa(jobs)+" running jobs", func() bool { return len(r.queue(t, "%i", "-t", "R")) >= jobs })
}

// awaitBackfill returns once backfill has run from start to end, or has had nothing to look at.
func (r rig) awaitBackfill(t *testing.T) {
	t.Helper()
	cycles := func() int {
		_, backfill, _ := strings.Cut(r.MustRun(t, "sdiag"), "Backfilling stats")
		_, rest, _ := strings.Cut(backfill, "Total cycles:")
		n, _ := strconv.Atoi(strings.Fields(rest + " 0")[0])
		return n
	}
	// Backfill sleeps until something changes, and counts a cycle only if a job waits.
	poke := func() bool {
		r.Run(t, "scontrol", "update", "PartitionName="+strings.Fields(r.MustRun(t, "sinfo", "-ho", "%R"))[0], "GraceTime=0")
		return true
	}
	first, polls := cycles(), 0
	labtest.WaitFor(t, "two cycles of backfill", func() bool {
		polls++
		return poke() && (cycles() >= first+2 || polls > 40)
	})
}

type checkedFinding struct{ ID, Level, Origin, Message, Fix string }

// checked is the JSON of gsub check, with its exit status.
type checked struct {
	Argv           []string
	Added, Advised []struct{ ID, Option, Reason string }
	Options        map[string]struct{ Value, Origin string }
	Findings       []checkedFinding
	Unchanged      string
	code           int
}

func (r rig) check(t *testing.T, opts labtest.Options, args ...string) checked {
	t.Helper()
	result := r.RunWith(t, opts, r.gsub, append([]string{"check", "--json"}, args...)...)
	c := checked{code: result.Code}
	if err := json.Unmarshal([]byte(result.Stdout), &c); err != nil {
		t.Fatalf("gsub check %q: %v\n%s%s", args, err, result.Stdout, result.Stderr)
	}
	return c
}

func (c checked) added() string {
	var options []string
	for _, change := range c.Added {
		options = append(options, change.Option)
	}
	return strings.Join(options, " ")
}

func (c checked) finding(id string) *checkedFinding {
	if i := slices.IndexFunc(c.Findings, func(f checkedFinding) bool { return f.ID == id }); i >= 0 {
		return &c.Findings[i]
	}
	return nil
}

// scaled multiplies a property test's sample by GSUB_TEST_SCALE, for a longer search.
func scaled(n int) int {
	factor, _ := strconv.Atoi(os.Getenv("GSUB_TEST_SCALE"))
	return n * max(1, factor)
}
