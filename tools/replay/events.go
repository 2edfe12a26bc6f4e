package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// life is what one task wrote of itself.
type life struct {
	began   []time.Time
	cpus    int
	running bool
	ended   bool
	lost    float64 // CPU-seconds
}

// stop counts the present run as lost. One that was killed with no time to say so counts until the next began.
func (l *life) stop(at time.Time) {
	if l.running {
		l.lost += float64(l.cpus) * at.Sub(l.began[len(l.began)-1]).Seconds()
	}
	l.running = false
}

type taskID struct{ submission, task int }

func readLives(events string) (map[taskID]life, error) {
	lives := map[taskID]life{}
	for line := range strings.Lines(events) {
		var id taskID
		var event string
		var nanoseconds int64
		var cpus int
		if _, err := fmt.Sscan(line, &id.submission, &id.task, &event, &nanoseconds, &cpus); err != nil {
			if len(strings.Fields(line)) == 4 {
				continue // the signal that stopped it hit date too
			}
			return nil, fmt.Errorf("a job wrote %q: %w", line, err)
		}
		l, at := lives[id], time.Unix(0, nanoseconds)
		switch event {
		case "began":
			l.stop(at)
			l.began, l.cpus, l.running = append(l.began, at), cpus, true
		case "stopped":
			l.stop(at)
		default:
			l.running, l.ended = false, true
		}
		lives[id] = l
	}
	return lives, nil
}

// readEvents works out the waits and the restarts from what the jobs themselves wrote.
func (o *outcome) readEvents(events string, submissions []submission, sent []time.Time) error {
	lives, err := readLives(events)
	if err != nil {
		return err
	}
	for _, s := range submissions {
		o.unfinished += s.tasks
	}
	var cpuWaits, gpuWaits, shares []float64
	var needed, lost, restarts float64
	for id, l := range lives {
		if len(l.began) == 0 {
			continue
		}
		if l.ended {
			o.unfinished--
		}
		s := submissions[id.submission]
		wait := l.began[len(l.began)-1].Sub(sent[id.submission]).Seconds()
		lost, restarts = lost+l.lost, restarts+float64(len(l.began)-1)
		if s.gpus > 0 {
			gpuWaits = append(gpuWaits, wait)
			shares = append(shares, float64(l.cpus)/float64(s.gpus))
		} else {
			cpuWaits, needed = append(cpuWaits, wait), needed+float64(l.cpus)*s.sleep.Seconds()
		}
	}
	if len(cpuWaits) == 0 || len(gpuWaits) == 0 {
		return fmt.Errorf("%d CPU and %d GPU tasks ran; both kinds are needed", len(cpuWaits), len(gpuWaits))
	}
	o.cpuWait, o.cpuWait95 = mean(cpuWaits), percentile95(cpuWaits)
	o.gpuWait, o.gpuWait95 = mean(gpuWaits), percentile95(gpuWaits)
	o.cpusPerGPU = mean(shares)
	o.restarts = 100 * restarts / float64(len(cpuWaits))
	o.lostWork = 100 * lost / needed
	return nil
}

func percentile95(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*95/100]
}
