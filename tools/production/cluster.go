package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
)

// policy is how jobs are submitted, and how the cluster is set up.
type policy string

const (
	plainSbatch   policy = "sbatch"
	gsubAlone     policy = "gsub"
	gsubWithAudit policy = "audit"
)

// settings make nodes that hold their jobs and never boot.
// The scheduler passes over a blocked job, as that of the trace's paper does.
const settings = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
GresTypes=gpu
PrivateData=cloud
SlurmdTimeout=0
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=30000
ResumeTimeout=30000
ResumeRate=0
MessageTimeout=60
MinJobAge=2
SlurmctldParameters=power_save_interval=1
SchedulerParameters=bf_min_age_reserve=86400,batch_sched_delay=0,sched_interval=1,` +
	`max_sched_time=25,default_queue_depth=100000
`

// slurmConf has the partitions all, cpu and gpu, and one line for each kind of node: every sbatch parses the file.
// A feature names each kind, as at most sites.
func slurmConf(nodes []node) string {
	var kinds []hardware
	var cpuNodes, gpuNodes []string
	namesOf := map[hardware][]string{}
	for _, n := range nodes {
		if namesOf[n.hardware] == nil {
			kinds = append(kinds, n.hardware)
		}
		namesOf[n.hardware] = append(namesOf[n.hardware], n.name)
		if n.gpus > 0 {
			gpuNodes = append(gpuNodes, n.name)
		} else {
			cpuNodes = append(cpuNodes, n.name)
		}
	}
	conf := settings
	for _, kind := range kinds {
		names := namesOf[kind]
		addresses := slices.Repeat([]string{"127.0.0.1"}, len(names))
		conf += fmt.Sprintf("NodeName=%s NodeAddr=%s Sockets=2 CoresPerSocket=%d RealMemory=%d State=CLOUD",
			strings.Join(names, ","), strings.Join(addresses, ","), kind.cpus/2, int64(kind.memory))
		conf += fmt.Sprintf(" Features=c%dm%dg%d", kind.cpus, int64(kind.memory/job.GiB), kind.gpus)
		if kind.gpus > 0 {
			conf += fmt.Sprintf(" Gres=gpu:%s:%d", kind.model, kind.gpus)
		}
		conf += "\n"
	}
	const times = " DefaultTime=7-0 MaxTime=7-0\n"
	return conf + "PartitionName=all Nodes=ALL Default=YES" + times +
		"PartitionName=cpu Nodes=" + strings.Join(cpuNodes, ",") + times +
		"PartitionName=gpu Nodes=" + strings.Join(gpuNodes, ",") + times
}

// controller is a running cluster, with the command that submits to it.
type controller struct {
	*lab.Cluster
	submitter string
}

func (s setup) start(ctx context.Context, nodes []node, gsub string) (*controller, error) {
	cfg := lab.Config{Conf: slurmConf(nodes), Slurm: s.Slurm}
	c, err := lab.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if s.Policy == gsubWithAudit {
		lines, err := c.Output(gsub, "site", "audit", "--lines", "slurm.conf")
		if err := errors.Join(err, c.Stop()); err != nil {
			return nil, err
		}
		cfg.Extra = []string{lines}
		if c, err = lab.Start(ctx, cfg); err != nil {
			return nil, err
		}
	}
	if s.Policy == plainSbatch {
		return &controller{c, "sbatch"}, nil
	}
	return &controller{c, gsub}, nil
}

// powerUp puts all nodes in one state, since Slurm prefers a node that is powering up to one that is off.
func (c *controller) powerUp(ctx context.Context, nodes []node) error {
	all := fmt.Sprintf("NodeName=n[0000-%04d]", len(nodes)-1)
	if _, err := c.Output("scontrol", "update", all, "State=POWER_UP"); err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		states, err := c.Output("sinfo", "--noheader", "--format=%t")
		isOff := func(state string) bool { return !strings.HasSuffix(state, "#") }
		return !slices.ContainsFunc(strings.Fields(states), isOff), err
	})
}

func (c *controller) submit(r request) (id string, err error) {
	args := []string{"--parsable", "-N1", "-n1", fmt.Sprint("-c", r.cpus), fmt.Sprintf("--mem=%dM", int64(r.memory))}
	if r.gpus > 0 {
		args = append(args, fmt.Sprint("--gres=gpu:", r.gpus))
	}
	id, err = c.Output(c.submitter, append(args, "-o", "/dev/null", "--wrap", "true")...)
	return strings.TrimSpace(id), err
}

// placement is where a job runs, and with how many CPUs: MaxMemPerCPU may give it more than it asked for.
type placement struct {
	node string
	cpus int
}

var mainCycles = regexp.MustCompile(`Total cycles: *\d+`)

// schedule waits for the scheduler's next pass over the queue, and returns the running jobs by their ids.
func (c *controller) schedule(ctx context.Context) (map[string]placement, error) {
	var before string
	err := poll(ctx, func() (bool, error) {
		statistics, err := c.Output("sdiag")
		now := mainCycles.FindString(statistics)
		if before == "" {
			before = now
		}
		return now != before, err
	})
	if err != nil {
		return nil, err
	}
	queue, err := c.Output("squeue", "--noheader", "--states=CF,R", "--format=%i %N %C")
	if err != nil {
		return nil, err
	}
	running := map[string]placement{}
	for line := range strings.Lines(queue) {
		var id string
		var p placement
		if _, err := fmt.Sscan(line, &id, &p.node, &p.cpus); err != nil {
			return nil, fmt.Errorf("squeue printed %q: %w", line, err)
		}
		running[id] = p
	}
	return running, nil
}

func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		if isDone, err := done(); isDone || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}
