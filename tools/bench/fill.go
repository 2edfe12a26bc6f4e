package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// nodeState says how a case's fill learns what is free on the GPU nodes. A held job's fill does not need to.
type nodeState int

const (
	notNeeded     nodeState = iota
	sharedInBurst           // another submission has just asked
	mustAsk
)

// loadLifetime is how long gsub goes by what it has read of the nodes.
const loadLifetime = 2 * time.Second

// neverSchedule keeps jobs that are not held from starting, which would compete with the measurement.
const neverSchedule = "SchedulerParameters=defer,sched_interval=-1,bf_interval=-1"

func fillCases() []benchCase {
	small := shape{nodes: 7, neverSchedules: true}
	large := shape{nodes: 10000, gpuNodes: 1000, neverSchedules: true}
	return []benchCase{
		{name: "fill-burst-7", shape: small, nodeState: sharedInBurst, maxRatio: 1.75},
		{name: "fill-asks-7", shape: small, nodeState: mustAsk, maxRatio: 3},
		{name: "fill-burst-10000", shape: large, nodeState: sharedInBurst, maxRatio: 1.75},
		{name: "fill-asks-10000", shape: large, nodeState: mustAsk, maxAddedMS: 50},
	}
}

// ageSnapshot waits until the snapshot is too old for a fill, and makes sure that a submission then asks for the nodes.
func (t *trial) ageSnapshot(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(loadLifetime):
	}
	asked, err := t.nodeQueries(t.confirm)
	if err == nil && asked != 1 {
		err = fmt.Errorf("a fill on an older snapshot asked for the nodes %d times", asked)
	}
	return err
}

// dropNodeState removes what gsub has read of the GPU nodes, and keeps its snapshot.
func (t *trial) dropNodeState() error {
	files, err := filepath.Glob(filepath.Join(t.user.RuntimeDir(), "gsub-*", "load-*"))
	if err == nil && len(files) == 0 {
		err = errors.New("gsub has not cached the state of the nodes: has the file moved?")
	}
	for _, file := range files {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}
