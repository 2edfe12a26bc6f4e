package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// refillTime lets the controller's default bucket of 30 tokens fill again, at two a second.
const refillTime = 16 * time.Second

// timings are the wall times of a case's rounds.
type timings []time.Duration

func (t timings) median() time.Duration {
	sorted := slices.Sorted(slices.Values(t))
	return (sorted[len(t)/2] + sorted[(len(t)-1)/2]) / 2
}

type result struct {
	benchCase
	plain, gsub timings
	peakMB      float64 // zero where it was not measured
	refreshes   float64 // the most in any burst
}

// measure times the baseline and gsub in turn, and swaps their order each round.
func (t *trial) measure(ctx context.Context, rounds int) (result, error) {
	r := result{benchCase: t.benchCase}
	if err := t.dropCache(); err != nil {
		return r, err
	}
	perRefresh, err := t.nodeQueries(t.confirm)
	if err != nil {
		return r, err
	}
	if perRefresh == 0 {
		return r, errors.New("gsub did not ask for the nodes after its cache was removed: has the cache moved?")
	}
	if err := t.enter(); err != nil {
		return r, err
	}
	if t.nodeState != notNeeded {
		if err := t.ageSnapshot(ctx); err != nil {
			return r, err
		}
	}
	for turn := range 2 * rounds {
		withGsub := turn%4 == 1 || turn%4 == 2
		if err := t.prepare(ctx, withGsub); err != nil {
			return r, err
		}
		var took time.Duration
		work := func() (err error) {
			took, err = t.time(withGsub)
			return err
		}
		if withGsub && t.action == burst {
			var queries int
			queries, err = t.nodeQueries(work)
			r.refreshes = max(r.refreshes, float64(queries)/float64(perRefresh))
		} else {
			err = work()
		}
		if err != nil {
			return r, err
		}
		if withGsub {
			r.gsub = append(r.gsub, took)
		} else {
			r.plain = append(r.plain, took)
		}
	}
	if (t.action == submit && !t.bare) || t.action == submitLarge {
		r.peakMB, err = t.peakMB()
	}
	return r, cmp.Or(err, t.cluster.CancelAll(ctx))
}

// enter sets the variables under which the case runs.
func (t *trial) enter() error {
	if t.action == switchedOff {
		t.env = append(t.env, "GSUB_MODE=off")
	}
	if t.action != step {
		return nil
	}
	if _, err := t.cluster.Output("salloc", "--no-shell", "--job-name=steps"); err != nil {
		return err
	}
	id, err := t.cluster.Output("squeue", "--noheader", "--name=steps", "--format=%i")
	t.env = append(t.env, "SLURM_JOB_ID="+strings.TrimSpace(id))
	return err
}

// prepare brings the cache and the rate limit to where the case starts.
func (t *trial) prepare(ctx context.Context, withGsub bool) error {
	if t.action == throttled {
		select {
		case <-ctx.Done():
		case <-time.After(refillTime):
		}
	}
	switch {
	case ctx.Err() != nil || !withGsub:
		return ctx.Err()
	case t.cold:
		return t.dropCache()
	case t.nodeState == mustAsk:
		return t.dropNodeState()
	case t.action == burst: // bursts are long enough for the cache to expire between them
		return cmp.Or(t.dropCache(), t.confirm())
	}
	return nil
}

// time runs the case's action once.
func (t *trial) time(withGsub bool) (time.Duration, error) {
	program, count := "sbatch", 1
	if (withGsub && t.bare) || (!withGsub && t.overFloor) {
		program = t.floor
	} else if withGsub {
		program = t.gsub
	}
	var cmds []*exec.Cmd
	switch baseline, args := t.action.calls(); {
	case args != nil && withGsub:
		cmds, count = append(cmds, t.command(t.gsub, args...)), 0
	case args != nil:
		cmds, count = append(cmds, t.command(baseline[0], baseline[1:]...)), 0
	case t.action == submitLarge && !withGsub:
		cmds = append(cmds, t.command("scontrol", "-aod", "show", "node"))
	case t.action == burst:
		count = burstSize
	case t.action == throttled:
		count = throttledSize
	}
	for range count {
		cmds = append(cmds, t.command(program, "job.sh"))
	}
	// A file, since a pipe for each command would have this process compete with them.
	stderr, err := os.Create(t.file("stderr"))
	if err != nil {
		return 0, err
	}
	defer stderr.Close()

	start := time.Now()
	for _, cmd := range cmds {
		cmd.Stderr = stderr
		if t.action == burst {
			err = cmp.Or(err, cmd.Start())
		} else {
			err = cmp.Or(err, cmd.Run())
		}
	}
	if t.action == burst {
		for _, cmd := range cmds {
			err = cmp.Or(err, cmd.Wait())
		}
	}
	took := time.Since(start)
	// The audit's status is 1 when it has something to propose.
	if err != nil && (t.action != audit || cmds[0].ProcessState.ExitCode() != 1 || !withGsub) {
		said, _ := os.ReadFile(stderr.Name())
		return 0, fmt.Errorf("%s: %w: %.1000s", program, err, said)
	}
	return took, nil
}
