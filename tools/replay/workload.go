package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
)

// minutesPerSecond compresses time: a second of sleep stands for this much of --time, so that
// backfill and MaxTime see realistic limits.
const minutesPerSecond = 20

// submission is a job, or an array of them, that names no partition.
type submission struct {
	at      time.Duration // after the start of the run
	sleep   time.Duration
	limit   job.Minutes
	tasks   int
	cpus    int     // zero leaves it to Slurm
	memory  job.MiB // likewise
	gpus    int
	gpuType string
}

// workload is a CPU burst, a trickle of GPU jobs, a GPU rush that must queue, and CPU jobs behind that,
// sized to the cluster.
func workload(nodes []node, seed uint64) []submission {
	g := generator{rng: rand.New(rand.NewPCG(seed, 0))}
	var cpus, plainCPUs, gpus int
	for _, n := range nodes {
		cpus, gpus = cpus+n.cpus, gpus+n.gpus
		if n.gpus == 0 {
			plainCPUs += n.cpus
		} else {
			g.gpuTypes = append(g.gpuTypes, n.gpuType)
		}
	}
	plainCPUs = cmp.Or(plainCPUs, cpus/2)
	g.cpuPhase(0, 2, cpus*3/2, min(8, 16*float64(plainCPUs)/float64(cpus)))
	g.gpuPhase(3, 11, gpus*5/4)
	g.gpuPhase(14, 16, gpus*9/4)
	g.cpuPhase(16, 22, plainCPUs, 3)
	slices.SortFunc(g.submissions, func(a, b submission) int { return cmp.Compare(a.at, b.at) })
	return g.submissions
}

type generator struct {
	rng         *rand.Rand
	gpuTypes    []string
	submissions []submission
}

// cpuPhase adds jobs that arrive between two times in seconds, until they ask for the wanted CPUs.
func (g *generator) cpuPhase(from, to float64, wanted int, sleep float64) {
	for wanted > 0 {
		s := submission{at: g.seconds(from, to), sleep: g.seconds(0.7*sleep, 1.3*sleep),
			cpus: g.oneOf(2, 4, 4, 8, 8, 8, 16)}
		s.tasks = min(g.oneOf(1, 1, 1, 1, 4, 8), (wanted+s.cpus-1)/s.cpus)
		s.memory = job.MiB(g.oneOf(0, 0, 0, 2000*s.cpus, 3000*s.cpus, 48000))
		g.add(s, g.between(1.1, 1.8))
		wanted -= s.cpus * s.tasks
	}
}

func (g *generator) gpuPhase(from, to float64, wanted int) {
	for wanted > 0 {
		s := submission{at: g.seconds(from, to), sleep: g.seconds(3, 5), gpus: g.oneOf(1, 1, 1, 1, 2)}
		s.tasks = min(g.oneOf(1, 1, 1, 1, 4), (wanted+s.gpus-1)/s.gpus)
		s.memory = job.MiB(g.oneOf(0, 16000*s.gpus))
		switch roll := g.rng.Float64(); { // most say nothing of CPUs, and a few are greedy
		case roll < 0.15:
			s.cpus = 2 * s.gpus
		case roll < 0.3:
			s.cpus = 4 * s.gpus
		case roll < 0.4:
			s.cpus = 12
		}
		if g.rng.Float64() < 0.4 {
			s.gpuType = g.gpuTypes[g.rng.IntN(len(g.gpuTypes))]
		}
		g.add(s, g.between(1.5, 8)) // GPU users ask for long limits
		wanted -= s.gpus * s.tasks
	}
}

func (g *generator) add(s submission, padding float64) {
	s.limit = job.Minutes(math.Round(s.sleep.Seconds() * minutesPerSecond * padding))
	g.submissions = append(g.submissions, s)
}

func (g *generator) oneOf(values ...int) int           { return values[g.rng.IntN(len(values))] }
func (g *generator) between(low, high float64) float64 { return low + (high-low)*g.rng.Float64() }

func (g *generator) seconds(low, high float64) time.Duration {
	return time.Duration(g.between(low, high) * float64(time.Second))
}

// script is named after its index. It notes in the file "events" when it began, with how many CPUs, and how it ended.
func (s submission) script(index int) string {
	options := []string{fmt.Sprint("job-name=j", index), "output=/dev/null", fmt.Sprintf("time=%d", s.limit)}
	if s.cpus > 0 {
		options = append(options, fmt.Sprint("cpus-per-task=", s.cpus))
	}
	if s.memory > 0 {
		options = append(options, fmt.Sprintf("mem=%d", s.memory))
	}
	if s.gpus > 0 {
		options = append(options, fmt.Sprintf("gres=%s:%d", strings.TrimSuffix("gpu:"+s.gpuType, ":"), s.gpus))
	}
	if s.tasks > 1 {
		options = append(options, fmt.Sprint("array=1-", s.tasks))
	}
	return fmt.Sprintf(`#!/bin/sh
#SBATCH --%s
note() { echo %d ${SLURM_ARRAY_TASK_ID:-0} $1 $2 $SLURM_CPUS_ON_NODE >>events; }
trap 'note stopped $(date +%%s%%N); exit 143' TERM
note began $(date +%%s%%N)
sleep %.2f & wait $! && note ended 0 || note stopped $(date +%%s%%N)
`, strings.Join(options, "\n#SBATCH --"), index, s.sleep.Seconds())
}
