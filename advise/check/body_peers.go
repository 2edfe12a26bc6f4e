package check

import (
	"fmt"

	"gsub/internal/phrase"
	"gsub/internal/script"
)

// wrongWorldSize holds the number of processes that a program expects against the tasks that start.
func wrongWorldSize(j *Job, w *work, run script.Run) Finding {
	size := run.WorldSize.N
	copies, _ := w.copies(run)
	// An exported size may be meant for another step than one that states its own.
	isForAnotherStep := run.WorldSize.Name == "WORLD_SIZE" && copies != w.tasks
	if size == 0 || copies < 2 || size == copies || isForAnotherStep {
		return Finding{}
	}
	mayHaveGPUForEach := size <= w.gpus || w.gpus == 0 || w.moreGPUs
	mayStartWorkers := j.Final.WantsGPU() && size%copies == 0 && mayHaveGPUForEach
	if size > copies && (mayStartWorkers || w.Partial) {
		return Finding{}
	}
	outcome := "waits for ranks that never start"
	if size < copies {
		outcome = "has no place for the others"
	}
	return Finding{
		// With a size of 1 each copy may be meant to work alone.
		Level: noteUnless(size > 1),
		Message: fmt.Sprintf("%s starts %d copies of %s, but its world size is %d, so it %s",
			run.Step.Launcher, copies, run.Name, size, outcome),
		Fix: fmt.Sprintf("write %s, or start %s",
			run.WorldSize.With(taskCount(j, w, copies)), phrase.Count(size, "task")),
	}
}

// taskCount writes a number of tasks, as Slurm's variable where that holds it.
func taskCount(j *Job, w *work, tasks int) string {
	if tasks == w.tasks && j.Final.Tasks+j.Final.TasksPerNode > 0 {
		return "$SLURM_NTASKS"
	}
	return fmt.Sprint(tasks)
}

// meetsOnOwnNode finds copies on several nodes that each look for the others at home.
func meetsOnOwnNode(w *work, run script.Run) Finding {
	address, nodes := run.OwnAddress, w.launchNodes(run)
	worksAlone := run.WorldSize.N == 1 || (run.Kind >= script.NodeLauncher && run.MostNodes == 1)
	if address.Host == "" || nodes < 2 || worksAlone {
		return Finding{}
	}
	// Without a stated number of nodes or ranks, each node may be meant to have a rendezvous of its own.
	expectsOthers := run.Nodes.N > 1 || run.WorldSize.N > 1 || (run.Kind != script.NodeLauncher && run.SameInEachTask)
	if !expectsOthers && run.Kind == script.NodeLauncher {
		return Finding{}
	}
	const firstNode = `export MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n1)`
	fix := fmt.Sprintf("before %s write %s, and set it nowhere else", run.Step.Launcher, firstNode)
	if address.Option.Name != "MASTER_ADDR" {
		fix += ", and use " + address.With("$MASTER_ADDR")
	}
	return Finding{
		Level: noteUnless(expectsOthers), Fix: fix,
		Message: fmt.Sprintf("%s runs on %d nodes, but each copy looks for the others at %s, so they never meet",
			run.Name, nodes, address.Host),
	}
}
