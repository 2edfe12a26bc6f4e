package check

import (
	"fmt"
	"slices"

	"gsub/internal/phrase"
	"gsub/internal/script"
)

// tooFewWorkers needs every command that could use a GPU to be a launcher that leaves some idle.
func tooFewWorkers(w *work) (most script.Run, f Finding) {
	if !w.accountsForAll(func(run script.Run) bool {
		_, copies := w.copies(run)
		workers := w.workersPerNode(run)
		if workers > w.workersPerNode(most) {
			most = run
		}
		return run.GPU == script.UsesNoGPU || workers > 0 && workers < w.gpusPerNode && (copies == 1 || run.Kind == script.TaskPerGPU)
	}) || most.Name == "" {
		return most, f
	}
	starts, has, fix := w.workerCounts(most)
	// One GPU of many is often kept for a server that the workers call.
	return most, Finding{Level: noteUnless(most.Sure && 4*w.workersPerNode(most) <= 3*w.gpusPerNode), Message: starts + ", but the job holds " + has,
		Fix: fmt.Sprintf("%s, or ask for %s on a node", fix, phrase.Count(w.workersPerNode(most), "GPU"))}
}

// tooFewRanks allows for ranks with threads, which a variable or any of the program's arguments may count.
func tooFewRanks(w *work) (most script.Run, f Finding) {
	used := 0
	if !w.accountsForAll(func(run script.Run) bool {
		ranks := run.Step.Tasks.N
		if ranks > most.Step.Tasks.N {
			most = run
		}
		used = max(used, ranks*max(1, run.Largest, run.ThreadVariable.N, run.Step.CPUs.N))
		return ranks > 0 && !run.Step.Unread && run.Step.CPUs.Given == (run.Step.CPUs.N > 0) &&
			run.ThreadVariable.Given == (run.ThreadVariable.N > 0) &&
			(run.Threads.N > 0 || run.Threads.Name == "")
	}) || used >= w.tasks || w.gpus > 0 && most.Step.Tasks.N >= w.gpus ||
		slices.ContainsFunc(w.Runs, func(r script.Run) bool { return r.Kind > script.Hybrid }) {
		return most, f
	}
	ranks := most.Step.Tasks
	return most, Finding{Level: noteUnless(most.Sure && 2*used <= w.tasks),
		Message: fmt.Sprintf("%s starts %s, but the job holds %d tasks", most.Step.Launcher, phrase.Count(ranks.N, "rank"), w.tasks),
		Fix:     fmt.Sprintf("write %s, or ask for %s", ranks.With("$SLURM_NTASKS"), phrase.Count(ranks.N, "task"))}
}
