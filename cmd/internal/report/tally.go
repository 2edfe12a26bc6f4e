package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gsub/internal/history"
	"gsub/internal/job"
)

const day = 24 * time.Hour

// tally counts each run once, and hands the replay its events.
type tally struct {
	*replay
	trial    *trial        // nil without a rules file
	interval time.Duration // between samples of a job's use; 0 if GPUs' use is not gathered

	pendingReasons map[int64]string // from the controller, since accounting has none until a job starts

	seen               map[int64]uint64 // the jobs' ids, 64 to an entry
	interrupted        map[int64]bool   // the jobs whose last run was, and was not REQUEUED
	gpuWaits, cpuWaits []int32
	runaways           int
	othersSeen         bool // some job is not the caller's
	// The earliest start of any run, of one on a GPU node, and of one that held a GPU.
	firstRun, firstOnGPUNode, firstWithGPU time.Time
}

// placed is a run on at least one GPU node.
type placed struct {
	*history.Run
	nodes []*node
	names []string
}

func lower(first *time.Time, t time.Time) {
	if first.IsZero() || t.Before(*first) {
		*first = t
	}
}

// count takes in all that needs no steps.
func (t *tally) count(run *history.Run) placed {
	if entry, bit := run.RawID/64, uint64(1)<<(run.RawID%64); t.seen[entry]&bit == 0 {
		t.seen[entry] |= bit
		for _, jobs := range [...]*Jobs{&t.Jobs, &t.today().Jobs} {
			jobs.Total++
			if run.ThroughGsub() {
				jobs.ThroughGsub++
			}
		}
		t.trial.try(run)
	}
	t.countRestart(run)
	t.countWait(run)
	if !run.Ran() {
		return placed{}
	}
	// A job whose end slurmdbd missed would hold its nodes for ever.
	limit := time.Duration(run.Limit) * time.Minute
	hasLimit := run.Limit > 0 && run.Limit < job.Unlimited
	if run.End.IsZero() && hasLimit && run.Elapsed > limit+day {
		run.End, t.runaways = run.Start.Add(limit), t.runaways+1
	}
	lower(&t.firstRun, run.Start)
	nodes, names := t.nodesOf(run)
	return placed{run, nodes, names}
}

func (t *tally) endsInWindow(run *history.Run) bool {
	return !run.End.Before(t.Since) && run.End.Before(t.Until)
}

func (t *tally) countRestart(run *history.Run) {
	r := &t.Restarts
	if t.interrupted[run.RawID] {
		delete(t.interrupted, run.RawID)
		r.Count++
	}
	if !run.Interrupted() || !t.endsInWindow(run) {
		return
	}
	r.Interrupted++
	r.LostCPUHours += run.Elapsed.Hours() * float64(run.Allocated.CPUs)
	r.LostGPUHours += run.Elapsed.Hours() * float64(run.Allocated.GPUs)
	if run.State == history.Preempted {
		r.Preempted++
	}
	if run.State == history.Requeued {
		r.Count++
	} else {
		t.interrupted[run.RawID] = true
	}
}

func (t *tally) countWait(run *history.Run) {
	if run.Eligible.IsZero() {
		return
	}
	end := cmp.Or(run.Start, run.End)
	waits, seconds := &t.Waits.CPU, &t.cpuWaits
	if run.Requested.GPUs+run.Requested.GPUParts > 0 {
		waits, seconds = &t.Waits.GPU, &t.gpuWaits
		if !isLimit(cmp.Or(t.pendingReasons[run.RawID], run.Reason)) {
			t.schedule(event{wait: t.waitOf(run)}, run.Eligible, end)
		}
	}
	switch {
	case end.IsZero() || !end.Before(t.Until):
		waits.StillWaiting++
	case run.Ran() && !end.Before(t.Since):
		*seconds = append(*seconds, int32(max(0, end.Unix()-run.Eligible.Unix())))
	}
}

// isLimit reports whether a job that waits for this reason would not start on an idle GPU.
// Holds and dependencies need no entry: a job is not eligible until they are over.
func isLimit(reason string) bool {
	prefixes := []string{"QOS", "Assoc", "Max", "Account", "Invalid", "Partition", "JobArrayTaskLimit", "Licenses"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(reason, prefix) })
}

func (t *tally) needsSteps(p placed) bool {
	return len(p.nodes) > 1 || (t.interval > 0 && p.Allocated.GPUs > 0)
}

// place puts a run on its nodes, and judges what it made of their GPUs.
func (t *tally) place(p placed) {
	lower(&t.firstOnGPUNode, p.Start)
	if p.Allocated.GPUs > 0 {
		lower(&t.firstWithGPU, p.Start)
	}
	from, until := t.within(p.Start, p.End)
	hours, reading := float64(until-from)/secondsInHour, p.GPUReading(t.interval)
	// With a whole node Slurm hands a CPU job the GPUs too. Unless it was seen to use them, they stood idle.
	isCPUJob := p.Requested.GPUs+p.Requested.GPUParts == 0 && reading != history.GPUBusy
	hasWholeNodes := true
	for _, a := range split(p.Run, p.nodes, p.names) {
		hasWholeNode := a.cpus >= a.node.CPUs
		hasWholeNodes = hasWholeNodes && hasWholeNode
		if isCPUJob && hasWholeNode && a.gpus > 0 {
			a.gpus, a.shards = 0, 0
		}
		if t.preemptible[p.Partition] {
			a.cpus, a.memory, a.assumed = 0, 0, false
		}
		t.schedule(event{allocation: a}, p.Start, p.End)
		gpuHours := hours * float64(a.gpus)
		t.ledger.addAllocated(a.job, gpuHours)
		switch {
		case a.gpus == 0:
		case reading == history.GPUBusy:
			a.node.showsUse = true
			t.GPUHours.Measured += gpuHours
		case reading == history.GPUZero:
			a.node.zeroUse[a.job.User] += gpuHours
		}
	}
	if hasWholeNodes && !isCPUJob {
		t.GPUHours.Unasked += hours * float64(max(0, p.Allocated.GPUs-p.Requested.GPUs))
	}
}

// sum fills in the report once the last page has been played.
func (t *tally) sum() {
	unused := map[string]float64{}
	t.Classes = []ClassHours{}
	for _, c := range t.classes {
		t.GPUHours.add(c.hours)
		t.Classes = append(t.Classes, ClassHours{Nodes: c.Nodes, GPUs: gpusOf(c), Hours: c.hours})
		if !c.showsUse {
			continue
		}
		t.GPUHours.Unused = cmp.Or(t.GPUHours.Unused, new(float64))
		for user, hours := range c.zeroUse {
			unused[user] += hours
			*t.GPUHours.Unused += hours
			t.GPUHours.Measured += hours
		}
	}
	slices.SortStableFunc(t.Classes, func(a, b ClassHours) int { return cmp.Compare(b.Hours.Stranded, a.Hours.Stranded) })
	t.ledger.fillIn(&t.Report)
	t.UnusedByUser = rankUsers(unused)
	t.Waits.GPU.sum(t.gpuWaits)
	t.Waits.CPU.sum(t.cpuWaits)
	t.Rules = t.trial.results()
}

func (w *Waits) sum(seconds []int32) {
	w.Started = len(seconds)
	if w.Started == 0 {
		return
	}
	slices.Sort(seconds)
	var total float64
	for _, s := range seconds {
		total += float64(s)
	}
	w.Mean = total / float64(w.Started)
	w.Median = seconds[w.Started/2]
	w.P95 = seconds[w.Started*95/100]
}
