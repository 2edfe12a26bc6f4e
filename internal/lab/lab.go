// Package lab runs a real, private Slurm cluster on 127.0.0.1, with fake GPUs: slurmctld, a slurmd for each node
// and a munged of its own. Jobs really run. Several clusters can run at once, and none outlives its starter.
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gsub/internal/job"
)

// FastScheduler is a line for Config.Extra with which jobs start at once and backfill runs every second.
const FastScheduler = "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=100000," +
	"bf_interval=1,bf_resolution=1,bf_continue"

// Config describes a cluster. In Conf, Extra and Files, $LAB stands for the cluster's folder.
type Config struct {
	Layout string      // one of Layouts; mixed if this and Conf are empty
	Conf   string      // a whole fragment, instead of a layout
	Slurm  job.Version // zero is the host's own
	Extra  []string    // more slurm.conf lines, applied by Merge

	// Files go beside slurm.conf; one that starts with #! is executable. Text for gres.conf follows the lab's own.
	Files map[string]string

	// NoNodes starts no slurmd. The nodes look idle and jobs can be submitted, but none runs.
	NoNodes bool

	// StandIns loads two plugins of the lab's own, with which a job can UseGPUs and run OutOfMemory.
	StandIns bool

	// SharedDatabase keeps the accounts in a database of their own on this process's one MariaDB,
	// which spares starting another.
	SharedDatabase bool
}

// Cluster is a running cluster.
type Cluster struct {
	Dir   string      // holds slurm.conf, and the daemons' output under log/
	Slurm job.Version // the release that it runs

	slurm    install
	owner    User
	ordinary User
	loopback []string // see loopbackEnv
	port     int      // the controller's
	sockets  []*os.File
	keeper   *keeper
	daemons  map[string]int // process ids by name
}

// Start returns once every node is ready. The context bounds only the start; call Stop to end the cluster.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	fragment, err := cfg.fragment()
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		c, err := newCluster(cfg.Slurm)
		if err != nil {
			return nil, err
		}
		if err = c.boot(ctx, fragment, cfg); err == nil {
			return c, nil
		}
		err = errors.Join(err, c.Stop())
		// Our ports are reserved, but a program that asks for one by number can still get it first.
		if attempt == 3 || !strings.Contains(err.Error(), "Address already in use") {
			return nil, err
		}
	}
}

// Client returns a cluster with no daemons, for commands that fail or finish before they need the controller,
// such as sbatch -v --bbf=/nonexistent. Extra lines go into its slurm.conf. Stop removes it.
func Client(version job.Version, extra ...string) (*Cluster, error) {
	c, err := newCluster(version)
	if err != nil {
		return nil, err
	}
	cfg := Config{Extra: extra, NoNodes: true}
	fragment, err := cfg.fragment()
	if err == nil {
		_, err = c.writeConf(fragment, cfg)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop kills the daemons and the jobs, waits until they are gone, and removes Dir. It may be called twice.
func (c *Cluster) Stop() error {
	err := c.keeper.stop()
	for _, socket := range c.sockets {
		_ = socket.Close() // nothing was written to it
	}
	if err != nil {
		return fmt.Errorf("stopping the cluster in %s: %w", c.Dir, err)
	}
	return nil
}

func (cfg Config) fragment() (string, error) {
	switch {
	case cfg.Conf != "" && cfg.Layout != "":
		return "", errors.New("a cluster takes a Layout or a Conf, not both")
	case cfg.Conf != "":
		return Merge(cfg.Conf, cfg.Extra...), nil
	case cfg.Layout == "":
		cfg.Layout = "mixed"
	}
	text, err := Layout(cfg.Layout)
	return Merge(text, cfg.Extra...), err
}

func newCluster(version job.Version) (*Cluster, error) {
	c := &Cluster{daemons: map[string]int{}}
	var err error
	if c.slurm, err = findInstall(version); err != nil {
		return nil, err
	}
	if c.loopback, err = loopbackEnv(); err != nil {
		return nil, err
	}
	if c.keeper, err = startKeeper(); err != nil {
		return nil, err
	}
	c.Dir, c.Slurm = c.keeper.dir, c.slurm.version
	if err := c.makeFolders(); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) makeFolders() error {
	for _, name := range []string{"bin", "dev", "home", "log", "plugins", "spool", "state"} {
		if err := os.Mkdir(c.path(name), 0o755); err != nil {
			return err
		}
	}
	// Links, since putting /usr/bin first on PATH would hide the caller's other programs.
	for name := range strings.FieldsSeq("sacct sacctmgr salloc sbatch scancel scontrol sdiag sinfo sprio squeue " +
		"srun sshare sstat") {
		if err := os.Symlink(filepath.Join(c.slurm.clients, name), c.path("bin", name)); err != nil {
			return err
		}
	}
	return c.addUsers()
}

func (c *Cluster) path(elem ...string) string { return filepath.Join(c.Dir, filepath.Join(elem...)) }
