package check

import (
	"cmp"
	"maps"
	"slices"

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

// work is the script's commands, beside what they will have to run on.
type work struct {
	script.Body
	allocation
}

// workOf reads the script with the job's own numbers. It does so once, and only if
// someone will hear of it or the site has made a finding a denial.
func workOf(j *Job) *work {
	if j.work != nil {
		return j.work
	}
	j.work = &work{Body: script.Body{Cut: true, Partial: true, Reaches: true}}
	isHeard := !j.Brief || slices.Contains(slices.Collect(maps.Values(j.Rules.Levels)), site.Deny)
	// salloc's command runs on the submit host, and srun's comes with the text of a script that each task runs.
	if j.Request.Command == job.Sbatch && isHeard {
		j.work.allocation = allocationOf(j)
		setting := j.Setting
		setting.Slurm = slurmVariables(j, j.work.allocation)
		setting.InSpool, setting.SkipRuns = true, false
		j.work.Body = script.Read(j.Request.Script, setting)
	}
	return j.work
}

// bodyOf returns the script's commands, with the values that Slurm will give its variables.
// There are none where nobody will hear of a finding.
func bodyOf(j *Job) *script.Body { return &workOf(j).Body }

// originOf returns the line of a command, in the job's script or in one that it sources or runs.
func originOf(j *Job, place script.Place) job.Origin {
	switch {
	case place.File != "":
		text := cmp.Or(j.Body.LineAt(place), bodyOf(j).LineAt(place))
		return job.Origin{Source: job.FromCalledFile, Name: place.File, Line: place.Line, Text: text}
	case j.Request.Script.Wrapped:
		return j.OriginOf("wrap")
	}
	return scriptLine(j, place.Line)
}

// copies returns how many times a command is started, in all and on each node, or 0.
func (w *work) copies(run script.Run) (total, perNode int) {
	s := run.Step
	nodes := w.nodes
	if s.Nodes.Given {
		nodes = s.Nodes.N
	}
	cutsUpTasks := s.CPUs.Given && s.CPUs.N*w.tasks < w.cpus && w.tasks == w.nodes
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
	case nodes != w.nodes || cutsUpTasks:
		return 0, 0 // srun may work out a number of its own
	default:
		return w.tasks, w.tasksPerNode
	}
}

// all reports whether every command that does work passes the test.
func (w *work) all(test func(script.Run) bool) bool {
	return !slices.ContainsFunc(w.Runs, func(run script.Run) bool { return !test(run) })
}

// accountsForAll is all, for a script whose commands are known and run one after another.
func (w *work) accountsForAll(test func(script.Run) bool) bool {
	return !w.Partial && len(w.Runs) > 0 && w.all(test)
}

// eachRun gathers one finding for each command that has any.
func eachRun(j *Job, judge func(*work, script.Run) Finding) (findings []Finding) {
	w := workOf(j)
	for _, run := range w.Runs {
		findings = gather(j, findings, judge(w, run), run.Place, run.Sure)
	}
	return findings
}

// gather adds the finding on a command, unless it is empty, a repeat or one too many.
func gather(j *Job, findings []Finding, f Finding, place script.Place, sureToRun bool) []Finding {
	isRepeat := slices.ContainsFunc(findings, func(other Finding) bool { return other.Message == f.Message })
	if f.Message == "" || isRepeat || len(findings) >= maxOfAKind {
		return findings
	}
	f.Origin = cmp.Or(f.Origin, originOf(j, place))
	if !sureToRun {
		f.Level = site.Note // its condition may be that the numbers agree
	}
	return append(findings, f)
}

// noteUnless gives the level of a finding that is only a note unless it is grave.
func noteUnless(grave bool) site.Level {
	if grave {
		return site.Warn
	}
	return site.Note
}
