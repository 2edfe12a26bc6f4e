package guide

import (
	"cmp"
	"slices"
	"strconv"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

// leastMemory keeps memory from deciding a question about something else.
const leastMemory job.MiB = 256

// size is CPUs for each task and memory for each node. A zero is not stated.
type size struct {
	cpus   int
	memory job.MiB
}

func sized(d draft, s size) draft {
	if s.cpus > 0 {
		d = d.set("cpus-per-task", strconv.Itoa(s.cpus))
	}
	if s.memory > 0 {
		d = d.set("mem", s.memory.String())
	}
	return d
}

// briefly keeps the time, which is asked last, from deciding an earlier question.
func briefly(d draft) draft { return d.set("time", "1").without("time-min") }

// fairlySized stands for the draft until its size and time are asked.
func fairlySized(j judge, d draft) draft {
	return briefly(sized(d.without(memoryOptions()...), fairShare(j, d, 0)))
}

// fairShare is the part of a node that goes with the draft's GPUs, or with so many CPUs, within the site's limits.
func fairShare(j judge, d draft, cpus int) size {
	d = briefly(d)
	withCPUs := func(n int) draft { return sized(d, size{n, leastMemory}) }
	threads := 0 // with no GPU, the command's own count of threads is the best guess
	if !j.request(d).WantsGPU() {
		threads = fit.Largest(1, d.typed().CPUs, func(n int) bool { return j.runs(withCPUs(n)) })
	}

	var fair size
	fair.cpus, fair.memory = j.offer(withCPUs(cmp.Or(cpus, threads, 1))).FairShare()
	if cpus > 0 {
		fair.cpus = cpus
	} else {
		fair.cpus = mostWithoutNewWarning(j, withCPUs(1), withCPUs, cmp.Or(threads, fair.cpus))
	}
	if fair.memory == 0 {
		return fair
	}

	step := job.GiB
	if fair.memory < 2*job.GiB {
		step = leastMemory
	}
	withSteps := func(n int) draft { return sized(d, size{fair.cpus, job.MiB(n) * step}) }
	fair.memory = step * job.MiB(mostWithoutNewWarning(j, withCPUs(fair.cpus), withSteps, int(fair.memory/step)))
	return fair
}

// mostWithoutNewWarning is the largest number up to high whose trial gets no warning that the least draft does not.
func mostWithoutNewWarning(j judge, least draft, trial func(n int) draft, high int) int {
	j = j.ignoring(slices.Concat(j.ignored, j.sharedWarnings(least)))
	return fit.Largest(1, high, func(n int) bool { return len(j.problems(trial(n), site.Warn)) == 0 })
}

// withSize states the given size. What is not given stays as the user had it, or else is the fair share.
func withSize(j judge, d draft, given size) draft {
	if !d.ownSize {
		d = d.without(append(memoryOptions(), "cpus-per-task")...)
	}
	r := j.request(d)
	if given.cpus == r.CPUsPerTask {
		given.cpus = 0
	}
	if r.Memory == (job.Memory{Per: job.PerNode, Size: given.memory}) {
		given.memory = 0
	}
	d = sized(d, given)

	r = j.request(d)
	if d.source != "" && !r.WantsGPU() {
		return d // it has run with Slurm's defaults, which may be more
	}
	fair := fairShare(j, d, r.CPUsPerTask)
	if r.CPUsPerTask > 0 || r.CPUsPerGPU > 0 || r.WholeNodes {
		fair.cpus = 0
	}
	// Tasks may spread over nodes in ways that no one size for each node suits.
	if r.Memory.Per != "" || r.Tasks > 1 {
		fair.memory = 0
	}
	return sized(d, fair)
}
