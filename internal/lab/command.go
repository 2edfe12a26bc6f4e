package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// foreignVariable matches what would change how Slurm or gsub behaves, and what EnvAs sets itself.
var foreignVariable = regexp.MustCompile(
	`^((GSUB|SACCT|SALLOC|SBATCH|SCANCEL|SCONTROL|SINFO|SLURM|SLURMD|SPRIO|SQUEUE|SRUN)_|` +
		`(PATH|HOME|USER|LOGNAME|TMPDIR|XDG_CACHE_HOME|XDG_RUNTIME_DIR)=)`)

// Env returns the environment in which Slurm's commands reach this cluster. It is the caller's, without any
// setting for Slurm or gsub, and with private HOME, XDG_CACHE_HOME, XDG_RUNTIME_DIR and TMPDIR.
func (c *Cluster) Env() []string { return c.EnvAs(c.owner) }

// EnvAs is Env for the given user.
func (c *Cluster) EnvAs(u User) []string {
	return slices.Concat(slices.DeleteFunc(os.Environ(), foreignVariable.MatchString), c.loopback, []string{
		"SLURM_CONF=" + c.path("slurm.conf"),
		"PATH=" + c.path("bin") + ":" + os.Getenv("PATH"),
		"HOME=" + u.Home,
		"USER=" + u.Name,
		"LOGNAME=" + u.Name,
		"TMPDIR=" + u.TempDir(),
		"XDG_CACHE_HOME=" + u.CacheDir(),
		"XDG_RUNTIME_DIR=" + u.RuntimeDir(),
	})
}

// Command prepares a program, found on the PATH of Env, to run in Env and in the owner's Home.
func (c *Cluster) Command(name string, args ...string) *exec.Cmd {
	return c.CommandAs(c.owner, name, args...)
}

// CommandAs is Command for the given user.
func (c *Cluster) CommandAs(u User, name string, args ...string) *exec.Cmd {
	program := name
	if !strings.Contains(name, "/") {
		if ours, err := exec.LookPath(c.path("bin", name)); err == nil {
			program = ours
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Args[0], cmd.Env, cmd.Dir = name, c.EnvAs(u), u.Home
	if u.UID != c.owner.UID {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}}
	}
	return cmd
}

// Output runs a Command and returns its stdout. The error of one that fails quotes what it printed.
func (c *Cluster) Output(name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := c.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(stderr.String()+string(out)))
	}
	return string(out), err
}

// CancelAll cancels every user's jobs and waits until the queue is empty.
func (c *Cluster) CancelAll(ctx context.Context) error {
	err := c.await(ctx, "an empty queue", func() bool {
		owners, err := c.Output("squeue", "--all", "--noheader", "--format=%U")
		for _, uid := range slices.Compact(slices.Sorted(strings.FieldsSeq(owners))) {
			// Waiting jobs go first, or they would start in the others' place. A job that has just ended makes scancel fail.
			_, _ = c.Output("scancel", "--state=PENDING", "--user="+uid)
			_, _ = c.Output("scancel", "--user="+uid)
		}
		return err == nil && owners == ""
	})
	if err != nil {
		left, _ := c.Output("squeue", "--all")
		return fmt.Errorf("%w\n%s", err, left)
	}
	return nil
}

// Freeze suspends the controller: it accepts connections, and answers none until Thaw.
func (c *Cluster) Freeze() error { return c.signalController(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (c *Cluster) Thaw() error { return c.signalController(syscall.SIGCONT) }

// KillController ends the controller for good, and returns once its port refuses connections.
func (c *Cluster) KillController() error {
	if err := c.signalController(syscall.SIGKILL); err != nil {
		return err
	}
	delete(c.daemons, "slurmctld")
	return c.await(context.Background(), "slurmctld to end", func() bool { return !listening(c.port)() })
}

func (c *Cluster) signalController(signal syscall.Signal) error {
	pid, ok := c.daemons["slurmctld"]
	if !ok {
		return fmt.Errorf("the cluster in %s has no controller", c.Dir)
	}
	return syscall.Kill(pid, signal)
}
