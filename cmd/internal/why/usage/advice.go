package usage

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gsub/cmd/internal/why/past"
	"gsub/internal/fit"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/script"
)

const (
	// oneCPU allows for a helper thread beside a program that has no others.
	oneCPU = 1.1
	// leastSeconds is the shortest run whose mean use of CPUs says anything, as accounting keeps whole seconds.
	leastSeconds = 3
	// settledSeconds is when a job that then failed can be taken to have come to its work.
	settledSeconds = 600
	// A run is very short if it took less than trialRun, or less than this part of its limit.
	trialRun, trialPartOfLimit = 5 * time.Minute, 100
)

// adviser works out the next request for one group.
type adviser struct {
	*Group
	site     *past.Site
	latest   *past.Job
	evidence []*past.Job // the jobs that show what the work needs; without any, nothing is lowered
	options  []job.Option
}

// advise raises what a job ran out of, and lowers what was too much. It writes the group's notes.
func advise(site *past.Site, g *Group) []job.Option {
	a := adviser{Group: g, site: site, latest: g.jobs[len(g.jobs)-1]}
	var whyNoEvidence string
	a.evidence, whyNoEvidence = evidenceIn(site, g)
	a.adviseTime()
	cpus := g.Asked.CPUs
	if g.Used.Nodes != nil && !a.adviseNodes() {
		cpus = a.adviseCPUs()
	}
	a.adviseMemory(cpus)
	if whyNoEvidence != "" && len(a.options) == 0 && g.Causes[past.Running] == 0 {
		a.note("%s, so gsub advises no smaller request", whyNoEvidence)
	}
	return a.options
}

// evidenceIn lists the jobs that did all their work or, where those prove nothing, says why.
func evidenceIn(site *past.Site, g *Group) (completed []*past.Job, whyNone string) {
	for _, j := range g.jobs {
		if site.Cause(j) == past.Completed && !j.Log.Unread {
			completed = append(completed, j)
		}
	}
	crashed := g.Causes[past.Failed] + g.Causes[past.StepFailed] + g.Causes[past.ErrorInLog] + g.Causes[past.Signalled]
	switch {
	case len(completed) == 0:
		return nil, "no job here is known to have completed"
	case len(completed) < crashed:
		return nil, "most of these jobs failed"
	case len(completed) == 1 && isVeryShort(completed[0]):
		return nil, "one very short run says little of the next"
	default:
		return completed, ""
	}
}

func isVeryShort(j *past.Job) bool {
	limit := time.Duration(j.Asked().Minutes) * time.Minute
	return j.Elapsed < max(trialRun, limit/trialPartOfLimit)
}

func (a *adviser) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (a *adviser) raise(amount past.Amount) {
	cure := a.site.More(a.latest, amount)
	a.options, a.Notes = append(a.options, cure.Options...), append(a.Notes, cure.Notes...)
}

// measured reports whether a job that counts as evidence has a figure.
func (a *adviser) measured(has func(past.Used) bool) bool {
	return slices.ContainsFunc(a.evidence, func(j *past.Job) bool { return has(a.site.Measure(j)) })
}

func (a *adviser) mayLowerCPUs() bool {
	return a.measured(func(u past.Used) bool { return u.CPUs != nil })
}

// lower proposes a smaller count of CPUs, tasks or nodes, if there is evidence for it.
func (a *adviser) lower(name string, count int) {
	if a.mayLowerCPUs() {
		a.options = append(a.options, past.Option(name, strconv.Itoa(count)))
	}
}

func savesAThird[T ~int64](next, asked T) bool { return 3*next <= 2*asked }

func (a *adviser) adviseTime() {
	minutes := roomyTime(a.Used.Seconds)
	switch {
	case a.Causes[past.Timeout] > 0:
		a.raise(past.TimeOf(a.latest))
	case len(a.evidence) > 0 && savesAThird(minutes, a.Asked.Minutes):
		a.options = append(a.options, past.Option("time", minutes.String()))
	}
}

// adviseMemory is for a next job with so many CPUs.
func (a *adviser) adviseMemory(cpus int) {
	memory := func() past.Amount { return past.MemoryOf(a.latest, a.site.Stated(a.latest), cpus) }
	hasPeak := a.measured(func(u past.Used) bool { return u.Memory != nil })
	switch {
	case a.Asked.Memory == 0:
	case a.Causes[past.OutOfMemory] > 0:
		a.raise(memory())
	case hasPeak && savesAThird(roomyMemory(*a.Used.Memory), a.Asked.Memory):
		a.options = append(a.options, memory().Write(int64(roomyMemory(*a.Used.Memory))))
	case cpus < a.Asked.CPUs && !a.site.Stated(a.latest).Has("mem", "mem-per-gpu"):
		// The memory that came with the CPUs would go with them.
		a.options = append(a.options, memory().Write(int64(a.Asked.Memory)))
	}
}

// launchedTasks is the most tasks that srun ran at once.
func (a *adviser) launchedTasks() (most int) {
	for _, j := range a.jobs {
		most = max(most, int(past.Peak(j.Launched(), func(step *history.Step) int64 { return int64(step.Tasks) })))
	}
	return most
}

// adviseNodes reports whether some nodes were idle.
func (a *adviser) adviseNodes() bool {
	used := *a.Used.Nodes
	if used == 0 || used >= a.Asked.Nodes {
		return false
	}
	a.note("ran on %d of %d nodes: only srun, or a launcher that uses it, reaches the others", used, a.Asked.Nodes)
	stated := a.site.Stated(a.latest)
	if stated.Has("gpus") { // those would not fit on fewer
		return true
	}
	a.lower("nodes", used)
	if stated.Tasks > used {
		a.lower("ntasks", max(1, a.launchedTasks(), stated.Tasks*used/a.Asked.Nodes))
	}
	return true
}

// adviseCPUs names the cause of idle CPUs. It returns the CPUs that the next job would have.
func (a *adviser) adviseCPUs() int {
	busy := *a.Used.CPUs
	need := max(1, 2*a.Asked.GPUs) // a GPU's data is loaded in bursts, which a mean hides
	if busy > oneCPU {
		need = max(need, int(math.Ceil(busy*1.25)))
	}
	cameToItsWork := a.Causes[past.Completed] > 0 || a.Used.Seconds >= settledSeconds
	if 2*need > a.Asked.CPUs || !cameToItsWork {
		return a.Asked.CPUs
	}
	if a.Used.Seconds < leastSeconds {
		a.note("ended too soon to tell how many CPUs it needs")
		return a.Asked.CPUs
	}

	stated, launched := a.site.Stated(a.latest), a.launchedTasks()
	statedTasks := max(stated.Tasks, stated.TasksPerNode*a.Asked.Nodes, a.Asked.Nodes)
	tasks := max(1, launched)
	neverLaunched := launched == 0 && statedTasks > 1 && !script.Read(stated.Script, script.Setting{}).Launcher
	switch {
	case neverLaunched:
		a.note("had %d tasks, and no srun started any: a program with threads needs one task, and --cpus-per-task",
			statedTasks)
	case busy < 0.25*float64(tasks):
		a.note("mostly waited: for files, the network, a GPU or a person")
	case busy <= oneCPU*float64(tasks):
		a.note("kept one CPU busy for each task at most: the program may need to be told to use threads")
	}

	cpus, each := a.Asked.CPUs, fit.CeilDiv(need, tasks)
	scriptIsGone := stated.Script.Text == "" && stated.CPUsPerTask != a.Asked.CPUs
	scriptMayHaveStatedTasks := launched == 0 && scriptIsGone && a.Asked.Nodes == 1
	switch {
	case stated.WholeNodes:
		a.note("--exclusive gave it every CPU of its nodes")
	case stated.Has("cpus-per-gpu") && a.Asked.GPUs > 0:
		a.lower("cpus-per-gpu", fit.CeilDiv(need, a.Asked.GPUs))
		cpus = fit.RoundUp(need, a.Asked.GPUs)
	case neverLaunched || scriptMayHaveStatedTasks:
		a.lower("ntasks", 1)
		if stated.TasksPerNode > 1 {
			a.lower("ntasks-per-node", 1)
		}
		fallthrough
	case statedTasks <= tasks && each*tasks < a.Asked.CPUs:
		a.lower("cpus-per-task", each)
		cpus = each * tasks
	}
	if !a.mayLowerCPUs() {
		return a.Asked.CPUs
	}
	return cpus
}

// roomyTime adds a half, and rounds up to a figure that a person would write.
func roomyTime(seconds int64) job.Minutes {
	minutes, unit := fit.CeilDiv(seconds*3/2, 60), int64(10)
	if minutes > 4*int64(job.Hour) {
		unit = int64(job.Hour)
	}
	return job.Minutes(max(1, fit.CeilDiv(minutes, unit)) * unit)
}

// roomyMemory adds a quarter, since samples miss brief peaks.
func roomyMemory(peak job.MiB) job.MiB {
	size, unit := int64(peak+peak/4), int64(256)
	if size > 2*int64(job.GiB) {
		unit = int64(job.GiB)
	}
	return job.MiB(fit.CeilDiv(size, unit) * unit)
}
