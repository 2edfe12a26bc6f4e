package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// patience bounds each wait for the cluster. It is long because test machines are busy.
const patience = 2 * time.Minute

func (c *Cluster) boot(ctx context.Context, fragment string, cfg Config) error {
	if err := require("/usr/sbin/munged", c.slurm.daemons+"/slurmctld", c.slurm.daemons+"/slurmd"); err != nil {
		return err
	}
	if err := c.startMunge(ctx); err != nil {
		return err
	}
	accounts := directives(fragment, "sacctmgr")
	if len(accounts) > 0 {
		settings, err := c.startAccounting(ctx, directives(fragment, "slurmdbd"), cfg.SharedDatabase)
		if err != nil {
			return err
		}
		fragment = Merge(fragment, settings)
	}
	if cfg.StandIns {
		fragment = Merge(fragment, c.standInConf())
	}
	nodes, err := c.writeConf(fragment, cfg)
	if err == nil && cfg.StandIns {
		err = c.buildStandIns()
	}
	if err != nil {
		return err
	}
	// The database learns of GPUs from slurmctld, so limits that name them must come after it.
	early, late := splitAtGRES(accounts)
	if err := c.sacctmgr(early); err != nil {
		return err
	}
	if err := c.spawn("slurmctld", c.slurm.daemons+"/slurmctld", "-D", "-i"); err != nil {
		return err
	}
	if err := c.await(ctx, "slurmctld", listening(c.port)); err != nil {
		return err
	}
	for _, name := range nodes {
		if err := os.Mkdir(c.path("spool", name), 0o755); err != nil {
			return err
		}
		if err := c.spawn("slurmd-"+name, c.slurm.daemons+"/slurmd", "-D", "-N", name, "-d",
			c.slurm.daemons+"/slurmstepd"); err != nil {
			return err
		}
	}
	if err := c.await(ctx, "the nodes", c.nodesReady); err != nil {
		return err
	}
	return c.sacctmgr(late)
}

func (c *Cluster) startMunge(ctx context.Context) error {
	if err := os.WriteFile(c.path("munge.key"), []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		return err
	}
	err := c.spawn("munged", "/usr/sbin/munged", "--foreground", "--force", "--key-file="+c.path("munge.key"),
		"--socket="+c.path("munge.sock"), "--pid-file="+c.path("munge.pid"), "--seed-file="+c.path("munge.seed"))
	if err != nil {
		return err
	}
	return c.await(ctx, "munged", func() bool {
		_, err := os.Stat(c.path("munge.sock"))
		return err == nil
	})
}

// nodesReady reports whether every node has registered, but for those that the configuration keeps out of service.
func (c *Cluster) nodesReady() bool {
	states, err := c.Output("sinfo", "--all", "--noheader", "--format=%T")
	for state := range strings.FieldsSeq(states) {
		if strings.HasPrefix(state, "unk") || state == "idle*" {
			return false
		}
	}
	return err == nil
}

func (c *Cluster) spawn(name string, argv ...string) error {
	env := append([]string{"SLURM_CONF=" + c.path("slurm.conf")}, c.loopback...)
	pid, err := c.keeper.spawn(c.path("log", name), env, argv...)
	if err == nil {
		c.daemons[name] = pid
	}
	return err
}

// await polls until ready, and gives up at once if a daemon has died.
func (c *Cluster) await(ctx context.Context, what string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 5 * time.Millisecond; !ready(); pause = min(2*pause, 100*time.Millisecond) {
		for name, pid := range c.daemons {
			if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				return fmt.Errorf("%s exited:\n%s", name, c.Log(name))
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w\n%s", what, ctx.Err(), c.Log("slurmctld"))
		case <-time.After(pause):
		}
	}
	return nil
}

// Log returns the last lines that a daemon printed: slurmctld, slurmd-NODE, slurmdbd, mariadbd or munged.
func (c *Cluster) Log(daemon string) string {
	text, _ := os.ReadFile(c.path("log", daemon)) // a daemon that never started has printed nothing
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
