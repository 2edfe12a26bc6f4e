package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"gsub/internal/job"
)

// setup is all that tells one run from another.
type setup struct {
	Slurm      job.Version `json:"slurm"`
	Drawn      bool        `json:"drawn"`
	Order      order       `json:"order"`
	Mix        mix         `json:"mix"`
	Policy     policy      `json:"policy"`
	Experiment experiment  `json:"experiment"`
	Seed       uint32      `json:"seed"`
}

func (s setup) String() string {
	return fmt.Sprintf("%s, %s, %s, seed %d", s.Mix, s.Experiment, s.Policy, s.Seed)
}

// submitted is a job in the queue, or one that has been.
type submitted struct {
	request
	id               string
	node             string // "" while it waits
	arrived, started int    // ticks
}

func (j *submitted) waits() bool { return j.node == "" }

func (s setup) run(ctx context.Context, folder, gsub string) (_ result, err error) {
	t := drawTrace(s.Mix)
	if folder != "" {
		if t, err = readTrace(folder, s.Mix); err != nil {
			return result{}, err
		}
	}
	nodes := sampleNodes(t.nodes, s.Experiment, s.Order)
	waves, err := arrivals(t.jobs, nodes, s.Experiment, s.Seed)
	if err != nil {
		return result{}, err
	}
	return s.play(ctx, nodes, waves, gsub)
}

// play submits each tick's jobs to a cluster of its own, and ends those whose time is up.
func (s setup) play(ctx context.Context, nodes []node, waves [][]request, gsub string) (_ result, err error) {
	c, err := s.start(ctx, nodes, gsub)
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := c.powerUp(ctx, nodes); err != nil {
		return result{}, err
	}
	var all, queue []*submitted
	var moments []moment
	refused := 0
	for tick, wave := range waves {
		if s.Experiment == churn {
			if queue, err = c.endJobs(queue, tick); err != nil {
				return result{}, err
			}
		}
		for _, r := range wave {
			id, err := c.submit(r)
			if err != nil {
				fmt.Fprintln(os.Stderr, "production: refused:", err)
				refused++
				continue
			}
			j := &submitted{request: r, id: id, arrived: tick}
			all, queue = append(all, j), append(queue, j)
		}
		running, err := c.schedule(ctx)
		if err != nil {
			return result{}, err
		}
		for _, j := range queue {
			if p, runs := running[j.id]; runs && j.waits() {
				j.node, j.cpus, j.started = p.node, p.cpus, tick
			}
		}
		moments = append(moments, measure(nodes, queue))
	}
	measured := moments[len(moments)-1:]
	if s.Experiment == churn {
		measured = moments[min(warmUpTicks, len(moments)-1):]
	}
	got := summarise(nodes, measured, all, len(waves))
	got.Refused = refused
	return got, nil
}

// endJobs cancels the jobs whose time is up, and returns the others.
func (c *controller) endJobs(queue []*submitted, tick int) (rest []*submitted, err error) {
	var ids []string
	rest = slices.DeleteFunc(queue, func(j *submitted) bool {
		ends := !j.waits() && j.started+j.ticks <= tick
		if ends {
			ids = append(ids, j.id)
		}
		return ends
	})
	if len(ids) > 0 {
		_, err = c.Output("scancel", ids...)
	}
	return rest, err
}
