package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"gsub/internal/job"
	"gsub/internal/lab"
)

const (
	samplePause = 400 * time.Millisecond
	runLimit    = 90 * time.Second // tasks still queued by then count as unfinished
)

// run is one replay of one workload on a cluster of its own.
type run struct {
	layout string
	policy policy
	seed   uint64
	outcome
}

// outcome has its times in seconds.
type outcome struct {
	stranded, held       float64 // GPU-seconds; see wastedGPUs
	lasting              float64 // the stranded ones that no preemption would free
	gpuWait, gpuWait95   float64
	cpuWait, cpuWait95   float64 // until the last start
	gpuUse, cpuUse       float64 // percent of the cluster allocated over the makespan
	makespan             float64
	cpusPerGPU           float64
	restarts             float64 // for each 100 CPU tasks
	lostWork             float64 // CPU time of the runs that were stopped, in percent of what the CPU tasks need
	rejected, unfinished int
	lag                  float64 // the most that a submission was late; large on a machine too busy to trust
}

var defaultMemory = regexp.MustCompile(`(?m)^DefMemPerCPU += \d+`)

func (r *run) play(ctx context.Context, version job.Version, gsub string) (err error) {
	c, err := r.policy.start(ctx, r.layout, version, gsub)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	return r.playOn(ctx, c, gsub)
}

// playOn replays the workload on an idle cluster, and fills in the outcome.
func (r *run) playOn(ctx context.Context, c *lab.Cluster, gsub string) error {
	nodes, nodesErr := readNodes(c)
	config, configErr := c.Output("scontrol", "show", "config")
	submitter, rulesErr := r.policy.submitter(c, gsub)
	if err := errors.Join(nodesErr, configErr, rulesErr); err != nil {
		return err
	}
	submissions := workload(nodes, r.seed)
	for i, s := range submissions {
		if err := os.WriteFile(filepath.Join(c.Owner().Home, fmt.Sprintf("j%d.sh", i)), []byte(s.script(i)),
			0o644); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	allIn := make(chan struct{})
	var sent []time.Time
	go func() {
		defer close(allIn)
		sent = r.submitAll(ctx, c, submissions, submitter)
	}()
	err := r.watch(ctx, c, submissions, job.MiB(trailingNumber(defaultMemory.FindString(config))), allIn)
	cancel()
	<-allIn
	if err != nil {
		return err
	}
	events, err := os.ReadFile(filepath.Join(c.Owner().Home, "events"))
	if err != nil {
		return fmt.Errorf("no job ran: %w", err)
	}
	return r.readEvents(string(events), submissions, sent)
}

// watch samples the cluster until everything has been submitted and has ended.
func (r *run) watch(ctx context.Context, c *lab.Cluster, submissions []submission, memoryPerCPU job.MiB,
	allIn <-chan struct{}) error {
	start := time.Now()
	for pause(ctx, samplePause) {
		last := false
		select {
		case <-allIn:
			last = true
		default:
		}
		nodes, nodesErr := readNodes(c)
		q, queueErr := readQueue(c, submissions, memoryPerCPU)
		if err := errors.Join(nodesErr, queueErr); err != nil {
			return err
		}
		step := time.Since(start).Seconds() - r.makespan
		r.makespan += step
		held, stranded := wastedGPUs(nodes, q.waiting)
		_, lasting := wastedGPUs(q.withoutBorrowers(nodes), q.waiting)
		r.lasting += float64(lasting) * step
		r.held += float64(held) * step
		r.stranded += float64(stranded) * step
		var all node
		for _, n := range nodes {
			all.cpus, all.freeCPUs = all.cpus+n.cpus, all.freeCPUs+n.freeCPUs
			all.gpus, all.freeGPUs = all.gpus+n.gpus, all.freeGPUs+n.freeGPUs
		}
		r.cpuUse += 100 * step * float64(all.cpus-all.freeCPUs) / float64(all.cpus)
		r.gpuUse += 100 * step * float64(all.gpus-all.freeGPUs) / float64(all.gpus)
		if (last && q.tasks == 0) || time.Since(start) > runLimit {
			r.cpuUse, r.gpuUse = r.cpuUse/r.makespan, r.gpuUse/r.makespan
			return nil
		}
	}
	return ctx.Err()
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
