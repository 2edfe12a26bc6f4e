package check

import (
	"fmt"

	"gsub/internal/phrase"
	"gsub/internal/script"
)

// tooFewWorkers needs every command that could use a GPU to be a launcher that leaves some idle.
func tooFewWorkers(j *Job, w *work) Finding {
	leavesGPUsIdle := func(run script.Run) bool {
		_, copies := w.copies(run)
		workers := w.workersPerNode(run)
		startsAll := copies == 1 || run.Kind == script.TaskPerGPU
		return run.GPU == script.UsesNoGPU || (startsAll && workers > 0 && workers < w.gpusPerNode)
	}
	most, workers := w.largest(w.workersPerNode)
	if workers == 0 || !w.accountsForAll(leavesGPUsIdle) {
		return Finding{}
	}
	starts, has, fix := w.workerCounts(most)
	return Finding{
		Origin: originOf(j, most.Place),
		// One GPU of many is often kept for a server that the workers call.
		Level:   noteUnless(most.Sure && 4*workers <= 3*w.gpusPerNode),
		Message: starts + ", but the job holds " + has,
		Fix:     fmt.Sprintf("%s, or ask for %s on a node", fix, phrase.Count(workers, "GPU")),
	}
}

// tooFewRanks allows for ranks with threads, which a variable or any of the program's arguments may count.
func tooFewRanks(j *Job, w *work) Finding {
	most, ranks := w.largest(func(run script.Run) int { return run.Step.Tasks.N })
	_, used := w.largest(func(run script.Run) int {
		return run.Step.Tasks.N * max(1, run.Largest, run.ThreadVariable.N, run.Step.CPUs.N)
	})
	hasRankPerGPU := w.gpus > 0 && ranks >= w.gpus
	if used >= w.tasks || hasRankPerGPU || !w.accountsForAll(hasKnownRanks) {
		return Finding{}
	}
	return Finding{
		Origin: originOf(j, most.Place), Level: noteUnless(most.Sure && 2*used <= w.tasks),
		Message: fmt.Sprintf("%s starts %s, but the job holds %d tasks",
			most.Step.Launcher, phrase.Count(ranks, "rank"), w.tasks),
		Fix: fmt.Sprintf("write %s, or ask for %s", most.Step.Tasks.With("$SLURM_NTASKS"), phrase.Count(ranks, "task")),
	}
}

// hasKnownRanks reports whether a command's ranks and their threads can all be counted.
func hasKnownRanks(run script.Run) bool {
	isUnknown := func(c script.Count) bool { return c.Given && c.N == 0 }
	takesAllCPUs := run.Threads.Name != "" && run.Threads.N == 0
	hasOpenThreads := isUnknown(run.Step.CPUs) || isUnknown(run.ThreadVariable) || takesAllCPUs
	return run.Step.Tasks.N > 0 && !run.Step.Unread && !hasOpenThreads && run.Kind <= script.Hybrid
}

// tooFewThreads adds up the threads of all commands, since those of a pipeline run at once.
func tooFewThreads(j *Job, w *work) Finding {
	isCounted := func(run script.Run) bool {
		copies, _ := w.copies(run)
		return copies == 1 && threadLimit(run).N > 0
	}
	// The CPUs of a GPU job come with its GPUs.
	if j.Final.WantsGPU() || w.nodes > 1 || !w.accountsForAll(isCounted) {
		return Finding{}
	}
	sum := 0
	for _, run := range w.Runs {
		sum += threadLimit(run).N
	}
	const spareCPUs = 2
	if sum+spareCPUs >= w.cpus {
		return Finding{}
	}
	most, n := w.largest(func(run script.Run) int { return threadLimit(run).N })
	threads, runs := threadLimit(most), phrase.Count(n, "thread")
	if !threads.Given {
		runs += " unless told otherwise"
	}
	return Finding{
		Origin: originOf(j, most.Place), Level: noteUnless(most.Sure && 2*sum <= w.cpus),
		Message: fmt.Sprintf("%s runs %s, but the job holds %d CPUs", most.Name, runs, w.cpus),
		Fix:     fmt.Sprintf("write %s, or ask for %s", threads.With(cpuCount(j, w.cpus)), phrase.Count(n, "CPU")),
	}
}

// threadLimit returns the count past which a command uses no CPU, or zero.
func threadLimit(run script.Run) script.Count {
	switch {
	case run.PoolIsLimit:
		return run.Pool
	case run.Kind == script.Threaded:
		return run.Threads
	}
	return script.Count{}
}

// largest returns the first command with the highest count.
func (w *work) largest(count func(script.Run) int) (most script.Run, n int) {
	for _, run := range w.Runs {
		if count(run) > n {
			most, n = run, count(run)
		}
	}
	return most, n
}
