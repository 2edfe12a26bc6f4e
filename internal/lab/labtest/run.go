package labtest

import (
	"errors"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Result is how a command ended. Code is -1 if a signal killed it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Options change how a command runs.
type Options struct {
	Stdin    io.Reader
	Env      []string // NAME=value, added to the cluster's environment
	Dir      string   // the user's Home if empty
	Ordinary bool     // run as Cluster.Ordinary, who cannot enter t.TempDir
}

// Run runs a command against the cluster. It fails the test only if the command cannot be started.
func (c *Cluster) Run(t testing.TB, name string, args ...string) Result {
	t.Helper()
	return c.RunWith(t, Options{}, name, args...)
}

// RunWith is Run with options.
func (c *Cluster) RunWith(t testing.TB, opts Options, name string, args ...string) Result {
	t.Helper()
	user := c.Owner()
	if opts.Ordinary {
		user = c.Ordinary()
	}
	var stdout, stderr strings.Builder
	cmd := c.CommandAs(user, name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = opts.Stdin, &stdout, &stderr
	cmd.Env = append(cmd.Env, opts.Env...)
	if opts.Dir != "" {
		cmd.Dir = opts.Dir
	}
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("running %s: %v", name, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun returns the stdout of a command that has to succeed.
func (c *Cluster) MustRun(t testing.TB, name string, args ...string) string {
	t.Helper()
	out, err := c.Output(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

var submitted = regexp.MustCompile(`^(?:Submitted batch job )?(\d+)`)

// JobID returns the id that a submission printed, with or without --parsable, and fails the test if it was refused.
func (r Result) JobID(t testing.TB) string {
	t.Helper()
	match := submitted.FindStringSubmatch(r.Stdout)
	if r.Code != 0 || match == nil {
		t.Fatalf("no job was submitted: exit status %d, stdout %q, stderr %q", r.Code, r.Stdout, r.Stderr)
	}
	return match[1]
}
