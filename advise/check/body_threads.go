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
	return Check{ID: "thread-mismatch", Level: site.Warn, needsCluster: true, run: threadMismatch,
		Summary: "a program's threads do not match the job's CPUs",
		Explanation: "Threads run on the CPUs of one task, so ask for them with --cpus-per-task, and give the program $SLURM_CPUS_PER_TASK. " +
			"Slurm sets that variable only in a job with that option. gsub reads OMP_NUM_THREADS and the options of the programs that it knows. " +
			"It is a note below 1.5 threads for each CPU, and where more than half of the CPUs are used."}
}

func threadMismatch(j *Job) []Finding {
	findings := eachRun(j, func(w *work, run script.Run) Finding {
		if run.Threads.Unset {
			return Finding{Fix: fmt.Sprintf("ask for the CPUs with --cpus-per-task=%d", max(1, cmp.Or(w.cpusPerNode, w.cpus))),
				Message: fmt.Sprintf("%s gets no value for %s: Slurm sets $SLURM_CPUS_PER_TASK only with --cpus-per-task", run.Name, run.Threads.Name)}
		}
		return cmp.Or(repeatedTool(w, run), tooManyThreads(j, w, run))
	})
	if f := tooFewThreads(j, workOf(j)); len(findings) == 0 && f.Message != "" {
		return []Finding{f}
	}
	return findings
}

func repeatedTool(w *work, run script.Run) Finding {
	copies, _ := w.copies(run)
	// A step of one task a node often unpacks data onto each node's disk.
	if run.Kind != script.Threaded || copies < 2 || !run.SameInEachTask || run.Step.TasksPerNode.N == 1 || run.Step.Tasks.N == w.nodes && w.nodes > 1 {
		return Finding{}
	}
	return Finding{Message: fmt.Sprintf("%s starts %d copies of %s, which all do the same work: it has threads, not ranks", run.Step.Launcher,
		copies, run.Name),
		Fix: fmt.Sprintf("use --nodes=1 --ntasks=1 --cpus-per-task=%d", cmp.Or(w.cpusPerNode, w.cpus, copies))}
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

func tooManyThreads(j *Job, w *work, run script.Run) Finding {
	threads, who, place := run.Threads, run.Name, run.Place
	if !threads.Given {
		// A script of the user's own may start steps that have other sizes.
		if run.Kind == script.Threaded && run.Threads.N > 0 || run.Step.Launcher == "" && w.Reaches && w.nodes != 1 {
			return Finding{}
		}
		threads, who, place = run.ThreadVariable, run.ThreadVariable.Name, run.ThreadPlace
	}
	cpus := w.cpusFor(run)
	room := cpus * w.threadsPerCPU
	// A program that cannot leave the first of several nodes has its own finding.
	if room == 0 || threads.N <= room || run.Kind == script.Threaded && w.nodes > 1 && !w.Reaches && threads.N <= w.cpus {
		return Finding{}
	}
	has := "the job has " + phrase.Count(cpus, "CPU")
	if copies, _ := w.copies(run); copies > 1 {
		has = fmt.Sprintf("each of the %d tasks has %s", copies, phrase.Count(cpus, "CPU"))
	} else if cpus < w.cpus {
		has = "it runs on " + phrase.Count(cpus, "CPU")
	}
	verb, value := "runs", strconv.Itoa(cpus)
	if !run.Threads.Given {
		verb = "sets"
	}
	if cpus == j.Final.CPUsPerTask {
		value = "$SLURM_CPUS_PER_TASK"
	}
	// A plugin may give CPUs to a job that states none.
	sure := !j.PluginMayRewrite() || j.Final.CPUsPerTask+j.Final.CPUsPerGPU > 0 || !j.Final.WantsGPU()
	return Finding{Origin: originOf(j, place), Level: noteUnless(sure && 2*threads.N >= 3*room && threads.N > room+1),
		Message: fmt.Sprintf("%s %s %d threads, but %s", who, verb, threads.N, has),
		Fix:     fmt.Sprintf("ask for --cpus-per-task=%d, or write %s", threads.N, threads.With(value))}
}

// tooFewThreads adds up the threads of all commands, since those of a pipeline run at once.
func tooFewThreads(j *Job, w *work) Finding {
	var most script.Run
	sum := 0
	// The CPUs of a GPU job come with its GPUs.
	if j.Final.WantsGPU() || !w.accountsForAll(func(run script.Run) bool {
		copies, _ := w.copies(run)
		if sum += run.Threads.N; run.Threads.N > most.Threads.N {
			most = run
		}
		return run.Kind == script.Threaded && run.Threads.N > 0 && copies == 1
	}) || w.nodes > 1 || sum+2 >= w.cpus {
		return Finding{}
	}
	runs, value := phrase.Count(most.Threads.N, "thread"), strconv.Itoa(w.cpus)
	if !most.Threads.Given {
		runs += " unless told otherwise"
	}
	if w.cpus == j.Final.CPUsPerTask {
		value = "$SLURM_CPUS_PER_TASK"
	}
	return Finding{Origin: originOf(j, most.Place), Level: noteUnless(most.Sure && 2*sum <= w.cpus),
		Message: fmt.Sprintf("%s runs %s, but the job holds %d CPUs", most.Name, runs, w.cpus),
		Fix:     fmt.Sprintf("write %s, or ask for %s", most.Threads.With(value), phrase.Count(most.Threads.N, "CPU"))}
}
