package check

import (
	"cmp"
	"fmt"
	"path"
	"strconv"

	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func launchMismatchCheck() Check {
	return Check{
		ID: "launch-mismatch", Level: site.Warn, needsCluster: true, run: launchMismatch,
		Summary: "a launcher's workers, ranks, rendezvous or step do not match the job",
		Explanation: "torchrun, accelerate and deepspeed run once on each node, start a worker for each GPU, and " +
			"meet at the first node. Lightning wants a task for each GPU, and mpirun starts a rank for each task. A " +
			"world size is the number of tasks, and srun gets no more than its job has. With too many the job fails " +
			"or hangs; with too few it holds what it does not use.",
		Example: Example{Options: "--nodes=1 --gres=gpu:a100:2", Script: "torchrun --nproc_per_node=4 train.py"},
	}
}

func launchMismatch(j *Job) []Finding {
	// What a step would have started matters only once it can start.
	if findings := stepsTooLarge(j); len(findings) > 0 {
		return findings
	}
	findings := eachRun(j, func(w *work, run script.Run) Finding {
		return cmp.Or(multipliedRanks(w, run), tooManyRanks(w, run), wrongNodes(w, run), multipliedLauncher(w, run),
			lightningTasks(j, w, run), tooManyWorkers(w, run), fixedRank(w, run), wrongWorldSize(j, w, run),
			meetsOnOwnNode(w, run))
	})
	if f := cmp.Or(tooFewWorkers(j, workOf(j)), tooFewRanks(j, workOf(j))); len(findings) == 0 && f.Message != "" {
		return []Finding{f}
	}
	return findings
}

func multipliedRanks(w *work, run script.Run) Finding {
	s := run.Step
	if s.Under == "" || w.tasks < 2 || (s.Tasks.Given && s.Tasks.N < 2) {
		return Finding{}
	}
	return Finding{
		Message: fmt.Sprintf("%s starts %d copies of %s, and each starts its own %d ranks",
			s.Under, w.tasks, s.Launcher, cmp.Or(s.Tasks.N, w.tasks)),
		Fix: "keep one of the two",
	}
}

// tooManyRanks is about mpirun and its like. For srun, see stepsTooLarge.
func tooManyRanks(w *work, run script.Run) Finding {
	ranks, _ := w.copies(run)
	asked := run.Step.TasksPerNode
	if run.Step.Tasks.Given {
		asked = run.Step.Tasks
	}
	room := w.cpus * w.threadsPerCPU
	isSizeKnown := asked.Given && w.tasks != 0 && room != 0
	if run.Step.Launcher == "srun" || !isSizeKnown || ranks <= w.tasks {
		return Finding{}
	}
	// Open MPI counts a slot for each task or, in a GPU job that states none, perhaps for each CPU.
	if ranks <= room && w.gpus > 0 && w.tasks == w.nodes {
		return Finding{}
	}
	fix := fmt.Sprintf("ask for --ntasks=%d", ranks)
	if run.Step.Tasks.Given {
		fix += ", or write " + asked.With(strconv.Itoa(w.tasks))
	}
	return Finding{
		Level: noteUnless(ranks > room), Fix: fix,
		Message: fmt.Sprintf("%s starts %d ranks, but the job has %s and %s",
			run.Step.Launcher, ranks, phrase.Count(w.tasks, "task"), phrase.Count(w.cpus, "CPU")),
	}
}

// launchNodes returns on how many nodes a command is started, or 0.
func (w *work) launchNodes(run script.Run) int {
	total, _ := w.copies(run)
	if run.Step.Nodes.Given {
		return min(total, run.Step.Nodes.N)
	}
	return min(total, w.nodes)
}

func wrongNodes(w *work, run script.Run) Finding {
	fix := "write " + run.Nodes.With("$SLURM_JOB_NUM_NODES")
	switch started := w.launchNodes(run); {
	case run.Kind < script.NodeLauncher || w.nodes == 0:
	case run.Nodes.N > w.nodes:
		return Finding{
			Message: fmt.Sprintf("%s waits for %d nodes, but the job has %d", run.Name, run.Nodes.N, w.nodes),
			Fix:     fmt.Sprintf("%s, or ask for --nodes=%d", fix, run.Nodes.N),
		}
	case run.MostNodes > 0 && run.MostNodes < started && run.SameInEachTask && run.Kind != script.GPUSplitter:
		if run.Kind == script.NodeLauncher && run.MostNodes == 1 {
			fix += ", and give the nodes a rendezvous, as 'gsub new' does"
		}
		return Finding{
			Message: fmt.Sprintf("%s starts %s on %d nodes, but it is set for %d, so they do not work together",
				run.Step.Launcher, run.Name, started, run.MostNodes),
			Fix: fix,
		}
	}
	return Finding{}
}

func multipliedLauncher(w *work, run script.Run) Finding {
	total, copies := w.copies(run)
	workers := w.workersPerNode(run)
	// Some scripts treat each task as a node with one worker, or give each its own GPUs.
	expectsFewer := run.MostNodes > 0 && run.MostNodes < total
	takesAllGPUs := !run.Nodes.Given && !run.Workers.Given
	tooMany := copies*workers > w.gpusPerNode || (run.SameInEachTask && (expectsFewer || takesAllGPUs))
	usesGPUs := w.gpusPerNode != 0 && !w.OtherDevice
	if run.Kind != script.NodeLauncher || copies < 2 || !usesGPUs || !tooMany {
		return Finding{}
	}
	message := fmt.Sprintf("%s starts %d copies of %s on each node, and each starts its own workers",
		run.Step.Launcher, copies, run.Name)
	if workers > 0 {
		message += fmt.Sprintf(": %d on %s", copies*workers, phrase.Count(w.gpusPerNode, "GPU"))
	}
	fix := fmt.Sprintf("use --ntasks-per-node=1 --cpus-per-task=%d", max(copies, w.cpusPerNode))
	return Finding{Message: message, Fix: fix}
}

func lightningTasks(j *Job, w *work, run script.Run) Finding {
	_, copies := w.copies(run)
	devices := run.Workers.N
	// In a job with one of these names Lightning pays Slurm no heed, and starts its own workers.
	name := cmp.Or(j.Final.Options["job-name"].Value, path.Base(j.Request.Script.Name))
	ignoresSlurm := name == "bash" || name == "interactive"
	switch {
	case run.Kind != script.TaskPerGPU || devices == 0 || devices > w.gpusPerNode || ignoresSlurm:
	case run.Step.Launcher == "srun" && copies > 0 && copies != devices:
		return Finding{
			Message: fmt.Sprintf("Lightning wants a task for each of its %s on a node, but srun starts %d",
				phrase.Count(devices, "device"), copies),
			Fix: fmt.Sprintf("use --ntasks-per-node=%d", devices),
		}
	case run.Step.Launcher == "" && w.nodes == 1 && devices > 1 && j.Final.TasksPerNode > 0:
		// It starts its own workers only where Slurm states no number of tasks.
		return Finding{
			Message: fmt.Sprintf("Lightning leaves it to srun to start its %d workers, and without srun only 1 starts",
				devices),
			Fix: fmt.Sprintf("put srun before the command, with --ntasks-per-node=%d", devices),
		}
	}
	return Finding{}
}

// workersPerNode returns how many GPUs one copy of a launcher uses on its node, or 0.
func (w *work) workersPerNode(run script.Run) int {
	switch {
	case run.Kind < script.NodeLauncher || w.OtherDevice || run.GPU == script.UsesNoGPU:
		return 0
	case w.nodes == 1 || (!run.Total && run.Kind != script.GPUSplitter):
		return run.Workers.N
	case run.Total && run.Nodes.N > 0:
		return run.Workers.N / run.Nodes.N
	}
	return 0
}

// workerCounts gives a launcher's workers and the job's GPUs in the terms of its option, and the matching value.
func (w *work) workerCounts(run script.Run) (starts, has, value string) {
	workers, gpus, where := run.Workers.N, w.gpusPerNode, ""
	if run.Total && w.nodes > 1 {
		gpus, where = w.gpus, " in all"
	} else if w.nodes != 1 {
		where = " on each node"
	}
	value = "write " + run.Workers.With(strconv.Itoa(gpus))
	if run.Kind == script.GPUSplitter && run.Workers.IsProduct() {
		value = fmt.Sprintf("make its parallel sizes multiply to %d", gpus)
	}
	starts = fmt.Sprintf("%s starts %s%s", run.Name, phrase.Count(workers, "worker"), where)
	return starts, phrase.Count(gpus, "GPU") + where, value
}

func tooManyWorkers(w *work, run script.Run) Finding {
	workers := w.workersPerNode(run)
	if w.moreGPUs || w.OtherDevice || run.Kind < script.NodeLauncher || run.GPU == script.UsesNoGPU {
		return Finding{}
	}
	// However the GPUs lie on the nodes, there are no more than all of them.
	if workers*w.gpusPerNode == 0 && run.Workers.N > w.gpus && w.gpus > 0 {
		return Finding{
			Message: fmt.Sprintf("%s starts %d workers, but the job has %s in all",
				run.Name, run.Workers.N, heldGPUs(w)),
			Fix: fmt.Sprintf("start at most %d, or ask for more GPUs", w.gpus),
		}
	}
	if w.gpusPerNode == 0 || workers <= w.gpusPerNode {
		return Finding{}
	}
	starts, has, fix := w.workerCounts(run)
	return Finding{
		Message: starts + ", but the job has " + has,
		Fix:     fmt.Sprintf("%s, or ask for %d GPUs on a node", fix, workers),
	}
}

func fixedRank(w *work, run script.Run) Finding {
	nodes := w.launchNodes(run)
	if !run.FixedRank.Given || nodes < 2 || run.Nodes.N < 2 {
		return Finding{}
	}
	return Finding{
		Message: fmt.Sprintf("%s gets rank %d on all %d nodes, so it waits for the other ranks for ever",
			run.Name, run.FixedRank.N, nodes),
		Fix: fmt.Sprintf(`let each node expand its own: %s bash -c "... %s ..."`,
			run.Step.Launcher, run.FixedRank.With(`\$SLURM_NODEID`)),
	}
}
