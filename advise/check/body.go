package check

import (
	"cmp"
	"slices"
	"strconv"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

// Host answers for the submit host, which stands for the nodes. Each is asked only when a finding hangs on it.
type Host interface {
	// ShLacksSource reports whether /bin/sh is a shell with no source command.
	ShLacksSource() bool
	// ContainersGetGPUs reports whether Apptainer or Singularity is set to act as if given --nv.
	ContainersGetGPUs() bool
	// LacksJob reports whether the controller is sure to know no such job.
	LacksJob(id string) bool
}

// allocation is what a job is sure to get. A count that its request leaves open is 0.
type allocation struct {
	nodes, tasks, tasksPerNode int
	gpus, gpusPerNode          int
	cpus, cpusPerNode          int  // as asked
	threadsPerCPU              int  // how many threads each may turn out to carry; 0 where the job may get further CPUs
	moreGPUs                   bool // it may get GPUs that it did not ask for
}

// work is the script's commands, beside what they will have to run on.
type work struct {
	script.Body
	allocation
}

// workOf follows the script once, and only if someone will hear of it or the site has made a finding a denial.
func workOf(j *Job) *work {
	if j.work != nil {
		return j.work
	}
	j.work = &work{Body: script.Body{Partial: true, Reaches: true}}
	denies := false
	for _, level := range j.Rules.Levels {
		denies = denies || level == site.Deny
	}
	// salloc's command runs on the submit host, and srun's comes with the text of a script that each task runs.
	if j.Request.Command == job.Sbatch && (denies || !j.Brief) {
		for i, f := range fit.Usable(j.MayGo) {
			if a := allocationIn(f, j.Body.Launcher); i == 0 {
				j.work.allocation = a
			} else {
				j.work.allocation = j.work.agreeing(a)
			}
		}
		setting := j.Setting
		setting.Slurm = slurmVariables(j, j.work.allocation)
		j.work.Body = script.Read(j.Request.Script, setting)
	}
	return j.work
}

// bodyOf returns the script's commands, with the values that Slurm will give its variables.
// There are none where nobody will hear of a finding.
func bodyOf(j *Job) *script.Body { return &workOf(j).Body }

// originOf returns the line of a command, in the job's script or in one that it sources or runs.
func originOf(j *Job, place script.Place) job.Origin {
	if place.File == "" {
		return bodyLine(j, place.Line)
	}
	text := cmp.Or(j.Body.LineAt(place), bodyOf(j).LineAt(place))
	return job.Origin{Source: job.FromCalledFile, Name: place.File, Line: place.Line, Text: text}
}

func allocationIn(f fit.Fit, launches bool) allocation {
	d, r := f.Demand, f.Demand.Asked
	a := allocation{tasks: d.Tasks, moreGPUs: d.WholeNodes}
	// A lone task with --gpus is meant for one node. That Slurm may split them is another finding.
	if d.MinNodes == d.NodeLimit() || f.Nodes() == 1 || !launches && r.MaxNodes+d.Tasks+r.TasksPerNode == 0 {
		a.nodes = d.MinNodes
	}
	each := func(total int) int {
		if a.nodes == 1 {
			return total
		}
		return 0
	}
	if a.tasks == 0 && r.TasksPerGPU+r.TasksPerSocket+r.TasksPerCore == 0 && (r.ImpliedTasks == 0 || r.TasksPerNode > 0 || r.ImpliedTasks == a.nodes) {
		a.tasks = max(1, r.TasksPerNode) * a.nodes
	}
	if a.tasksPerNode = each(a.tasks); a.nodes > 1 && a.tasks == a.nodes*max(1, r.TasksPerNode) {
		a.tasksPerNode = a.tasks / a.nodes
	}
	if gpus, exact := d.TotalGPUs(); exact && d.Modelled() {
		a.gpus = gpus
	}
	a.gpusPerNode = cmp.Or(each(a.gpus), d.GPUsPerNode, d.GPUsPerTask*a.tasksPerNode)
	if d.GPUsPerNode > 0 && d.GPUsPerTask == 0 {
		a.gpus = a.gpusPerNode * a.nodes
	}
	a.cpus, a.cpusPerNode = a.tasks*max(1, r.CPUsPerTask), a.tasksPerNode*max(1, r.CPUsPerTask)
	if d.CPUsPerGPU > 0 {
		a.cpus, a.cpusPerNode = a.gpus*d.CPUsPerGPU, a.gpusPerNode*d.CPUsPerGPU
	}
	// Each of these can raise the number of CPUs.
	if d.WholeNodes || r.MinCPUs+r.SocketsPerNode+r.CoresPerSocket > 0 || r.Overcommit ||
		f.Partition.MaxMemory.Per == job.PerCPU && r.Memory.Per != "" {
		return a
	}
	for _, slot := range f.Slots {
		a.threadsPerCPU = max(a.threadsPerCPU, fit.CeilDiv(d.Charge(slot.Class, max(1, a.tasksPerNode), max(1, a.cpusPerNode)), max(1, a.cpusPerNode)))
	}
	return a
}

// agreeing keeps what holds in both of two partitions.
func (a allocation) agreeing(b allocation) allocation {
	same := func(x, y int) int {
		if x != y {
			return 0
		}
		return x
	}
	threads := max(a.threadsPerCPU, b.threadsPerCPU) * min(1, a.threadsPerCPU, b.threadsPerCPU)
	return allocation{same(a.nodes, b.nodes), same(a.tasks, b.tasks), same(a.tasksPerNode, b.tasksPerNode), same(a.gpus, b.gpus),
		same(a.gpusPerNode, b.gpusPerNode), same(a.cpus, b.cpus), same(a.cpusPerNode, b.cpusPerNode), threads, a.moreGPUs || b.moreGPUs}
}

// slurmVariables lists those of the batch shell that the request fixes.
func slurmVariables(j *Job, a allocation) map[string]string {
	r, variables := j.Final, map[string]string{}
	state := func(n int, known bool, names ...string) {
		for _, name := range names {
			if n > 0 && known {
				variables["SLURM_"+name] = strconv.Itoa(n)
			}
		}
	}
	state(a.nodes, true, "NNODES", "JOB_NUM_NODES")
	state(a.tasks, r.Tasks+r.TasksPerNode > 0, "NTASKS", "NPROCS")
	state(r.TasksPerNode, r.TasksPerNode == a.tasksPerNode, "NTASKS_PER_NODE")
	state(r.CPUsPerTask, true, "CPUS_PER_TASK")
	state(r.CPUsPerGPU, true, "CPUS_PER_GPU")
	state(a.cpusPerNode, a.threadsPerCPU == 1, "CPUS_ON_NODE")
	state(a.cpusPerNode, a.threadsPerCPU == 1 && a.nodes == 1, "JOB_CPUS_PER_NODE")
	state(a.gpusPerNode, !a.moreGPUs, "GPUS_ON_NODE")
	// These hold the option's text, with any type of GPU.
	for option, name := range map[string]string{"gpus": "GPUS", "gpus-per-node": "GPUS_PER_NODE", "gpus-per-task": "GPUS_PER_TASK"} {
		n, err := strconv.Atoi(r.Options[option].Value)
		state(n, err == nil, name)
	}
	if r.CPUsPerTask == 0 && j.Compared && !j.PluginMayRewrite() {
		variables["SLURM_CPUS_PER_TASK"] = ""
	}
	return variables
}

// copies returns how many times a command is started, in all and on each node, or 0.
func (w *work) copies(run script.Run) (total, perNode int) {
	s := run.Step
	nodes := w.nodes
	if s.Nodes.Given {
		nodes = s.Nodes.N
	}
	switch {
	case s.Launcher == "":
		return 1, 1
	case s.Unread:
		return 0, 0
	case s.TasksPerNode.Given && !s.Tasks.Given:
		return s.TasksPerNode.N * nodes, s.TasksPerNode.N
	case s.Tasks.Given && nodes > 0:
		return s.Tasks.N, fit.CeilDiv(s.Tasks.N, nodes)
	case s.Tasks.Given:
		return s.Tasks.N, 0
	case nodes != w.nodes || s.CPUs.Given && s.CPUs.N*w.tasks < w.cpus && w.tasks == w.nodes:
		return 0, 0 // srun may work out a number of its own
	default:
		return w.tasks, w.tasksPerNode
	}
}

// accountsForAll reports whether the script's commands run one after another, and each passes the test.
func (w *work) accountsForAll(test func(script.Run) bool) bool {
	return !w.Partial && len(w.Runs) > 0 && !slices.ContainsFunc(w.Runs, func(run script.Run) bool { return !test(run) })
}

// eachRun gathers one finding for each command that has any, and none twice.
func eachRun(j *Job, judge func(*work, script.Run) Finding) (findings []Finding) {
	w := workOf(j)
	for _, run := range w.Runs {
		f := judge(w, run)
		if f.Message == "" || slices.ContainsFunc(findings, func(other Finding) bool { return other.Message == f.Message }) {
			continue
		}
		if f.Origin = cmp.Or(f.Origin, originOf(j, run.Place)); !run.Sure {
			f.Level = site.Note // its condition may be that the numbers agree
		}
		if findings = append(findings, f); len(findings) == maxOfAKind {
			break
		}
	}
	return findings
}

func bodyLine(j *Job, line int) job.Origin {
	if j.Request.Script.Wrapped {
		return j.OriginOf("wrap")
	}
	return scriptLine(j, line)
}

// noteUnless gives the level of a finding that is only a note unless it is grave.
func noteUnless(grave bool) site.Level {
	if grave {
		return site.Warn
	}
	return site.Note
}
