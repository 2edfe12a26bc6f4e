package check

import (
	"fmt"
	"slices"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

const noLauncher = "it has no srun or mpirun"

func gpusMaySpreadCheck() Check {
	return Check{
		ID: "gpus-may-spread", Level: site.Warn, needsCluster: true, run: gpusMaySpread,
		Summary: "GPUs or tasks may land on several nodes, and the script uses only the first",
		Explanation: "--gpus and --ntasks are totals that Slurm may split over nodes. A script runs on the first node " +
			"alone, unless it starts work on the others with srun, mpirun or the like. Add --nodes=1.",
		Example: Example{Options: "--gpus=2"},
	}
}

// maySpread reports whether the job could get several nodes of a partition.
func maySpread(f fit.Fit) bool {
	d, r := f.Demand, f.Demand.Asked
	// Slurm takes only nodes with room for --ntasks-per-node.
	hasOneNodeOfTasks := r.Tasks > 0 && r.Tasks <= r.TasksPerNode
	staysTogether := hasOneNodeOfTasks && d.MinNodes == 1 && r.MaxNodes <= 1 && d.GPUs == 0
	return f.OK() && d.NodeLimit() > 1 && f.Nodes() > 1 && !staysTogether
}

func gpusMaySpread(j *Job) []Finding {
	i := slices.IndexFunc(j.MayGo, maySpread)
	if i < 0 || j.Final.Script.Text == "" || j.Request.Command != job.Sbatch {
		return nil
	}
	f, d := j.MayGo[i], j.MayGo[i].Demand
	stays, known := staysOnFirstNode(j)
	switch gpus, _ := d.TotalGPUs(); {
	case known && d.MinNodes > 1:
		return []Finding{firstNodeOnly(j, stays, d.MinNodes)}
	case j.Body.Launcher:
		return nil
	case d.MinNodes > 1 && j.UsesOnlyFirstNode():
		return []Finding{{
			Origin: j.OriginOf("nodes", "ntasks", "gpus"), Fix: "use --nodes=1, or start the program with srun",
			Message: fmt.Sprintf("the job gets %d nodes, but the script uses only the first: %s", d.MinNodes, noLauncher),
		}}
	case d.MinNodes == 1 && gpus > 1 && d.GPUsPerNode == 0:
		fix := "add --nodes=1"
		if d.MisplacesGPUs(1) {
			fix = fmt.Sprintf("use --gpus-per-node=%s for --gpus", view.WriteGRES(d.Asked.GRESPerJob, gpus, false))
		}
		return []Finding{splitOverNodes(j, j.GPUOrigin(), phrase.Count(gpus, "GPU"), noLauncher, fix)}
	case d.MinNodes == 1 && d.Asked.Tasks > 1 && j.UsesOnlyFirstNode():
		return []Finding{tasksSplit(j, f, stays)}
	default:
		return nil
	}
}

// tasksSplit is about a job of several tasks whose program, which may be unknown, stays on the first node.
func tasksSplit(j *Job, f fit.Fit, program script.Run) Finding {
	r := f.Demand.Asked
	tasks, cpus := phrase.Count(r.Tasks, "task"), r.Tasks*max(1, r.CPUsPerTask)
	if program.Kind != script.Threaded {
		fix := fmt.Sprintf("add --nodes=1 or, for one program with threads, use --ntasks=1 --cpus-per-task=%d", cpus)
		return splitOverNodes(j, j.OriginOf("ntasks"), tasks, noLauncher, fix)
	}
	finding := splitOverNodes(j, originOf(j, program.Place), tasks, program.Name+" has threads, not ranks", "")
	finding.Fix = fmt.Sprintf("use --ntasks=1 --cpus-per-task=%d", min(cpus, mostCPUs(f)))
	return finding
}

// splitOverNodes offers its fix only where one node can hold the job.
func splitOverNodes(j *Job, origin job.Origin, what, why, fix string) Finding {
	verb := "may"
	if !slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool { return f.OnOneNode(fit.EveryNode) }) {
		verb, fix = "must", "start the program with srun, or ask for what one node has"
	}
	const text = "Slurm %s split these %s over several nodes, but the script uses only the first: %s"
	return Finding{Origin: origin, Message: fmt.Sprintf(text, verb, what, why), Fix: fix}
}

// staysOnFirstNode returns the first known program of a script in which nothing reaches other nodes.
func staysOnFirstNode(j *Job) (script.Run, bool) {
	body := bodyOf(j)
	allKnown := !slices.ContainsFunc(body.Runs, func(run script.Run) bool { return run.Kind == script.UnknownKind })
	// A program that gsub does not know may be given the nodes' names.
	if body.Reaches || (j.Body.Launcher && !allKnown) {
		return script.Run{}, false
	}
	// A launcher says more of the job than the tools around it.
	for _, least := range []script.Kind{script.NodeLauncher, script.Threaded} {
		for _, run := range body.Runs {
			isMainWork := allKnown || run.Kind >= script.NodeLauncher || run.Threads.Given
			if run.Kind >= least && run.Sure && isMainWork {
				return run, true
			}
		}
	}
	return script.Run{}, false
}

func firstNodeOnly(j *Job, run script.Run, nodes int) Finding {
	why := "starts only on the first: the script has no srun or mpirun"
	fix := "use --nodes=1"
	switch run.Kind {
	case script.Threaded:
		why = "has threads, not ranks, and uses only the first"
		fix += " --ntasks=1, and ask for its threads with --cpus-per-task"
	case script.NodeLauncher:
		fix += ", or start it once on each node with srun and a rendezvous, as 'gsub new' does"
	case script.TaskPerGPU, script.Hybrid:
		fix += ", or put srun before the command"
	default:
	}
	message := fmt.Sprintf("the job gets %d nodes, but %s %s", nodes, run.Name, why)
	return Finding{Origin: originOf(j, run.Place), Message: message, Fix: fix}
}

func mostCPUs(f fit.Fit) (most int) {
	for _, slot := range f.Slots {
		most = max(most, slot.Class.CPUs)
	}
	return most
}
