// Package labtest gives tests a real Slurm cluster, and a gsub to run on it.
// GSUB_TEST_SLURM names the release under test; without it, that is the host's own.
package labtest

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
	"gsub/internal/release"
)

// Cluster is a lab.Cluster whose methods fail the test.
type Cluster struct{ *lab.Cluster }

// Version returns the release under test, or zero if that is the host's and it has none.
func Version() job.Version {
	text := os.Getenv("GSUB_TEST_SLURM")
	if text == "" {
		version, _ := lab.HostVersion() // Start reports the error
		return version
	}
	version, err := release.Parse(text)
	if err != nil {
		panic("GSUB_TEST_SLURM: " + err.Error())
	}
	return version
}

// NeedSlurm skips, under -short, a test that needs Slurm.
func NeedSlurm(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that need Slurm")
	}
}

// Start runs a cluster until the test ends. A zero cfg.Slurm means Version. Without Slurm the test fails.
func Start(t testing.TB, cfg lab.Config) *Cluster {
	t.Helper()
	NeedSlurm(t)
	if cfg.Slurm == 0 {
		cfg.Slurm = Version()
	}
	c, err := lab.Start(t.Context(), cfg)
	return adopt(t, c, err)
}

// Client is lab.Client for the release under test.
func Client(t testing.TB, extra ...string) *Cluster {
	t.Helper()
	NeedSlurm(t)
	c, err := lab.Client(Version(), extra...)
	return adopt(t, c, err)
}

func adopt(t testing.TB, c *lab.Cluster, err error) *Cluster {
	t.Helper()
	if err != nil {
		t.Fatalf("starting Slurm: %v", err)
	}
	t.Cleanup(func() {
		if log := c.Log("slurmctld"); t.Failed() && testing.Verbose() && log != "" {
			t.Logf("the end of slurmctld's log:\n%s", log)
		}
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return &Cluster{c}
}

// RequireOrdinary is for a test that needs Ordinary to lack privileges, which takes root.
// For anyone else it skips the test or, where CI is set, fails it.
func RequireOrdinary(t testing.TB) {
	t.Helper()
	switch {
	case os.Getuid() == 0:
	case os.Getenv("CI") != "":
		t.Fatal("this test acts as a second user, so CI must run it as root")
	default:
		t.Skip("this test acts as a second user, which takes root")
	}
}

// WaitFor polls until done, and fails the test after a time that even a busy machine should not need.
func WaitFor(t testing.TB, what string, done func() bool) {
	t.Helper()
	const patience = 90 * time.Second
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

// Reset cancels every job and waits until the queue is empty.
func (c *Cluster) Reset(t testing.TB) {
	t.Helper()
	if err := c.CancelAll(t.Context()); err != nil {
		t.Fatal(err)
	}
}

var fieldStart = regexp.MustCompile(`(?:^|\s)([A-Z][\w:/]*)=`)

// Job returns the fields of scontrol -od show job.
// Where one repeats, as for an array or for each node, the first counts.
func (c *Cluster) Job(t testing.TB, id string) map[string]string {
	t.Helper()
	text := c.MustRun(t, "scontrol", "-aod", "show", "job", id)
	fields := map[string]string{}
	starts := fieldStart.FindAllStringSubmatchIndex(text, -1)
	for i, end := len(starts)-1, len(text); i >= 0; i-- {
		at := starts[i]
		fields[text[at[2]:at[3]]] = strings.TrimSpace(text[at[1]:end])
		end = at[0]
	}
	return fields
}

// WaitState waits until a job is in one of the states, such as RUNNING, and returns its fields.
func (c *Cluster) WaitState(t testing.TB, id string, states ...string) map[string]string {
	t.Helper()
	var fields map[string]string
	WaitFor(t, "job "+id+" to be "+strings.Join(states, " or "), func() bool {
		t.Helper()
		fields = c.Job(t, id)
		state := fields["JobState"]
		if slices.Contains(states, state) {
			return true
		}
		if slices.Contains([]string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"}, state) {
			t.Fatalf("job %s ended as %s with exit code %s; want %v", id, state, fields["ExitCode"], states)
		}
		return false
	})
	return fields
}

// Accounted waits until accounting has the end of a job and of all its steps, and returns sacct's rows:
// the job's own and then each step's, with the fields joined by "|".
func (c *Cluster) Accounted(t testing.TB, id string, fields ...string) []string {
	t.Helper()
	sacct := func(format string) string { return c.MustRun(t, "sacct", "-nP", "--noconvert", "-j", id, "-o", format) }
	WaitFor(t, "accounting to have the end of job "+id, func() bool {
		ends := sacct("End")
		return ends != "" && !strings.Contains(ends, "Unknown")
	})
	return strings.Split(strings.TrimSuffix(sacct(strings.Join(fields, ",")), "\n"), "\n")
}
