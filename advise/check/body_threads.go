package check

import (
	"cmp"
	"fmt"
	"strconv"

	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func threadMismatchCheck() Check {
	return Check{
		ID: "thread-mismatch", Level: site.Warn, needsCluster: true, run: threadMismatch,
		Summary: "a program's threads or workers do not match the job's CPUs",
		Explanation: "Threads, a data loader's workers and the jobs of make, snakemake, parallel and xargs share " +
			"the CPUs of one task. Ask for them with --cpus-per-task, and give the program $SLURM_CPUS_PER_TASK, " +
			"which Slurm sets only with that option. It is a note below 1.5 threads or 2 workers for each CPU, and " +
			"where more than half of the CPUs are used.",
		Example: Example{Options: "--cpus-per-task=2", Script: "make -j16"},
	}
}

func threadMismatch(j *Job) []Finding {
	findings := eachRun(j, func(w *work, run script.Run) Finding {
		return cmp.Or(unsetCount(w, run), repeatedTool(w, run), tooManyThreads(j, w, run), poolTooLarge(j, w, run))
	})
	if f := tooFewThreads(j, workOf(j)); len(findings) == 0 && f.Message != "" {
		return []Finding{f}
	}
	return findings
}

func unsetCount(w *work, run script.Run) Finding {
	for _, count := range []script.Count{run.Threads, run.Pool} {
		if !count.Unset {
			continue
		}
		return Finding{
			Message: fmt.Sprintf("%s gets no value for %s: Slurm sets $SLURM_CPUS_PER_TASK only with --cpus-per-task",
				run.Name, count.Name),
			Fix: "ask for the CPUs with " + w.askForCPUs(run, max(1, w.cpusFor(run))),
		}
	}
	return Finding{}
}

func repeatedTool(w *work, run script.Run) Finding {
	copies, _ := w.copies(run)
	// Such a step often unpacks data onto each node's disk.
	isOnePerNode := run.Step.TasksPerNode.N == 1 || (run.Step.Tasks.N == w.nodes && w.nodes > 1)
	if run.Kind != script.Threaded || copies < 2 || !run.SameInEachTask || isOnePerNode {
		return Finding{}
	}
	return Finding{
		Message: fmt.Sprintf("%s starts %d copies of %s, which all do the same work: it has threads, not ranks",
			run.Step.Launcher, copies, run.Name),
		Fix: fmt.Sprintf("use --nodes=1 --ntasks=1 --cpus-per-task=%d", cmp.Or(w.cpusPerNode, w.cpus, copies)),
	}
}

// cpusFor returns the most CPUs that one copy of a command can have, or 0.
func (w *work) cpusFor(run script.Run) int {
	copies, _ := w.copies(run)
	switch {
	case run.Step.CPUs.Given:
		return run.Step.CPUs.N
	case copies == 0:
		return 0
	case copies == 1:
		return cmp.Or(w.cpusPerNode, w.cpus)
	}
	return w.cpus / copies
}

// sayCPUs says, as a clause, what cpusFor found.
func (w *work) sayCPUs(run script.Run) string {
	cpus := w.cpusFor(run)
	if copies, _ := w.copies(run); copies > 1 {
		return fmt.Sprintf("each of the %d tasks has %s", copies, phrase.Count(cpus, "CPU"))
	}
	if cpus < w.cpus {
		return "it runs on " + phrase.Count(cpus, "CPU")
	}
	return "the job has " + phrase.Count(cpus, "CPU")
}

// askForCPUs writes the options that give each copy of a command so many CPUs, and multiply them by no idle tasks.
func (w *work) askForCPUs(run script.Run, cpus int) string {
	option := fmt.Sprintf("--cpus-per-task=%d", cpus)
	if run.Step.Launcher == "" && w.tasks > 1 && !w.Reaches {
		return "--ntasks=1 " + option
	}
	return option
}

// cpuCount writes a number of CPUs, as Slurm's variable where that holds it.
func cpuCount(j *Job, cpus int) string {
	if cpus == j.Final.CPUsPerTask {
		return "$SLURM_CPUS_PER_TASK"
	}
	return strconv.Itoa(cpus)
}

// mayGetMoreCPUs reports whether a plugin may give CPUs to a GPU job that states none.
func mayGetMoreCPUs(j *Job) bool {
	return j.PluginMayRewrite() && j.Final.WantsGPU() && j.Final.CPUsPerTask+j.Final.CPUsPerGPU == 0
}

// mayStartSteps reports whether a command outside any step may spread its work over the job's nodes.
func (w *work) mayStartSteps(run script.Run) bool {
	return run.Step.Launcher == "" && w.Reaches && w.nodes != 1
}

func tooManyThreads(j *Job, w *work, run script.Run) Finding {
	threads, who, place := run.Threads, run.Name+" runs", run.Place
	if !threads.Given {
		ignoresVariable := run.Kind == script.Threaded && run.Threads.N > 0
		if ignoresVariable || w.mayStartSteps(run) {
			return Finding{}
		}
		threads = run.ThreadVariable
		who = run.ThreadVariable.Name + " sets"
		place = run.ThreadPlace
	}
	cpus := w.cpusFor(run)
	room := cpus * w.threadsPerCPU
	// That has its own finding.
	staysOnFirstNode := run.Kind == script.Threaded && w.nodes > 1 && !w.Reaches && threads.N <= w.cpus
	if room == 0 || threads.N <= room || staysOnFirstNode {
		return Finding{}
	}
	isFarOver := 2*threads.N >= 3*room && threads.N > room+1
	return Finding{
		Origin: originOf(j, place), Level: noteUnless(isFarOver && !mayGetMoreCPUs(j)),
		Message: fmt.Sprintf("%s %d threads, but %s", who, threads.N, w.sayCPUs(run)),
		Fix:     fmt.Sprintf("ask for %s, or write %s", w.askForCPUs(run, threads.N), threads.With(cpuCount(j, cpus))),
	}
}

// poolTooLarge is milder than tooManyThreads, since such workers spend part of their time waiting for files.
func poolTooLarge(j *Job, w *work, run script.Run) Finding {
	pools, each := 1, ""
	if run.Kind == script.NodeLauncher && w.workersPerNode(run) > 1 {
		pools = w.workersPerNode(run)
		each = fmt.Sprintf(" (%d for each of %d GPUs)", run.Pool.N, pools)
	}
	workers, cpus := pools*run.Pool.N, w.cpusFor(run)
	room := cpus * w.threadsPerCPU
	if room == 0 || workers <= room+1 || w.mayStartSteps(run) {
		return Finding{}
	}
	// Beside a server in the background, the workers may be only its clients.
	mayBeClients := w.Partial && !run.PoolIsLimit && j.Final.WantsGPU()
	isFarOver := workers >= 2*room && workers > room+3
	fewer := run.Pool.With(strconv.Itoa(max(1, cpus/pools)))
	if pools == 1 {
		fewer = run.Pool.With(cpuCount(j, cpus))
	}
	return Finding{
		Level:   noteUnless(isFarOver && !mayBeClients && !mayGetMoreCPUs(j)),
		Message: fmt.Sprintf("%s runs %d workers at once%s, but %s", run.Name, workers, each, w.sayCPUs(run)),
		Fix:     fmt.Sprintf("write %s, or ask for %s", fewer, w.askForCPUs(run, workers)),
	}
}
