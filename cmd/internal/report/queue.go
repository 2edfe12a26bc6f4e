package report

import (
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// Waiting jobs are matched to idle GPUs after each event, or at even intervals where a page has more events than its
// part of these.
const samplesInReport, leastSamplesInPage = 20_000, 200

// wait is a kind of waiting GPU job, and how many such wait at present.
type wait struct {
	waitKind
	classes []*class
	jobs    int
}

// waitKind is where a job may run, and what it needs of each of its nodes.
type waitKind struct {
	partitions, gpuType string
	nodes               int
	need                layout.Need
}

// queue allocations the GPU jobs that wait at the moment that the replay has reached.
type queue struct {
	kinds            map[waitKind]*wait
	waiting          []*wait // the oldest first
	sample, interval int64   // the next sample, and the seconds between them in this page
	longestInterval  int64
}

// beginPage sets the samples of the page that ends at end.
func (r *replay) beginPage(end int64) {
	q, seconds := &r.queue, end-r.reached
	q.sample, q.interval = r.reached, 1
	samples := max(leastSamplesInPage, samplesInReport*seconds/(r.Until.Unix()-r.Since.Unix()))
	if int64(len(r.events)) > samples {
		q.interval = seconds/samples + 1
	}
	q.longestInterval = max(q.longestInterval, q.interval)
}

// asked is a run's request, with what a count of CPUs for each GPU added to it: ReqTRES may leave that out.
func asked(run *history.Run) history.Resources {
	request := run.Requested
	if given := run.Allocated; request.GPUs > 0 && given.GPUs == request.GPUs && given.Nodes == request.Nodes {
		request.CPUs, request.Memory = given.CPUs, given.Memory
	}
	return request
}

// waitOf returns the kind of wait of a GPU job.
func (r *replay) waitOf(run *history.Run) *wait {
	request := asked(run)
	n := max(1, request.Nodes)
	kind := waitKind{partitions: run.Partition, gpuType: request.GPUType, nodes: n,
		need: layout.Need{GPUs: max(1, request.GPUs/n), CPUs: max(1, request.CPUs/n), Memory: request.Memory / job.MiB(n)}}
	w := r.queue.kinds[kind]
	if w == nil {
		kind.partitions = strings.Clone(kind.partitions)
		kind.gpuType = strings.Clone(kind.gpuType)
		w = &wait{waitKind: kind}
		named := strings.Split(kind.partitions, ",")
		for _, c := range r.classes {
			inPartition := slices.ContainsFunc(c.partitions, func(name string) bool { return slices.Contains(named, name) })
			hasType := kind.gpuType == "" || slices.Contains(c.GPUTypes(), kind.gpuType)
			isLargeEnough := kind.need.GPUs <= c.GPUs() && kind.need.CPUs <= c.CPUs
			if inPartition && hasType && isLargeEnough {
				w.classes = append(w.classes, c)
			}
		}
		if len(r.queue.kinds) >= maxKinds {
			clear(r.queue.kinds)
		}
		r.queue.kinds[kind] = w
	}
	return w
}

func (q *queue) change(w *wait, sign int, now int64) {
	for _, c := range w.classes {
		c.waited, c.waitedFrom = c.waitedBy(now), now
		c.waiting += sign
	}
	w.jobs += sign
	if w.jobs == 0 {
		q.waiting = slices.DeleteFunc(q.waiting, func(other *wait) bool { return other == w })
	} else if w.jobs == 1 && sign > 0 {
		q.waiting = append(q.waiting, w)
	}
}

// sampleUpTo counts the blocked GPUs for each sample that falls before now. Nothing has changed since the last.
func (r *replay) sampleUpTo(now, pageEnd int64) {
	q := &r.queue
	if q.sample >= now {
		return
	}
	from := q.sample
	q.sample += (now - from + q.interval - 1) / q.interval * q.interval
	if len(q.waiting) > 0 {
		r.GPUHours.Blocked += float64(r.blocked()) * float64(min(q.sample, pageEnd)-from) / secondsInHour
	}
}

// blocked gives idle GPUs to waiting jobs, each GPU once: first to those that fit in full, and then, which
// is what it counts, to those whose GPUs are stranded for their own need.
func (r *replay) blocked() (gpus int) {
	idle := map[*class][]cluster.Idle{}
	for _, c := range r.classes {
		for _, n := range c.nodes {
			if c.waiting > 0 && n.outages == 0 && n.idle.GPUs > 0 {
				idle[c] = append(idle[c], n.unused())
			}
		}
	}
	unplaced := make([]int, len(r.queue.waiting))
	for i, w := range r.queue.waiting {
		unplaced[i] = w.jobs*w.nodes - w.takeGPUs(idle, w.jobs*w.nodes, true)
	}
	for i, w := range r.queue.waiting {
		gpus += w.need.GPUs * w.takeGPUs(idle, unplaced[i], false)
	}
	return gpus
}

// takeGPUs places up to so many of these jobs on idle GPUs, and returns how many found some.
// With inFull, a job must also find its CPUs and memory.
func (w *wait) takeGPUs(idle map[*class][]cluster.Idle, most int, inFull bool) (placed int) {
	for _, c := range w.classes {
		need := w.need
		if c.need.Memory == 0 {
			need.Memory = 0
		}
		for i := 0; i < len(idle[c]) && placed < most; i++ {
			room := &idle[c][i]
			usable := room.GPUs
			if inFull {
				usable -= layout.Stranded(*room, need).GPUs()
			}
			jobs := min(most-placed, usable/need.GPUs)
			room.GPUs -= jobs * need.GPUs
			room.CPUs -= jobs * need.CPUs
			room.Memory -= job.MiB(jobs) * need.Memory
			placed += jobs
		}
	}
	return placed
}
