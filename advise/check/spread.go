package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func gpusMaySpreadCheck() Check {
	return Check{ID: "gpus-may-spread", Level: site.Warn, needsCluster: true, run: gpusMaySpread,
		Summary: "GPUs or tasks may land on several nodes, and the script uses only the first",
		Explanation: "--gpus and --ntasks are totals that Slurm may split over nodes. A script runs on the first node alone, " +
			"unless it starts work on the others with srun, mpirun or the like. Add --nodes=1."}
}

func gpusMaySpread(j *Job) []Finding {
	spreads := func(f fit.Fit) bool {
		d := f.Demand
		// Slurm takes only nodes with room for --ntasks-per-node.
		together := d.MinNodes == 1 && d.Asked.MaxNodes <= 1 && d.GPUs == 0 && d.Asked.Tasks > 0 && d.Asked.Tasks <= d.Asked.TasksPerNode
		return f.OK() && d.NodeLimit() > 1 && f.Nodes() > 1 && !together
	}
	i := slices.IndexFunc(j.MayGo, spreads)
	if i < 0 || j.Final.Script.Text == "" || j.Request.Command != job.Sbatch {
		return nil
	}
	d := j.MayGo[i].Demand
	stays, known := staysOnFirstNode(j)
	if known && d.MinNodes > 1 {
		return []Finding{firstNodeOnly(j, stays, d.MinNodes)}
	} else if j.Body.Launcher {
		return nil
	}
	split := func(what, fix string) Finding {
		const text = "Slurm %s split these %s over several nodes, but the script uses only the first: " + noLauncher
		if slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool { return f.OnOneNode(fit.EveryNode) }) {
			return Finding{Message: fmt.Sprintf(text, "may", what), Fix: fix}
		}
		return Finding{Message: fmt.Sprintf(text, "must", what), Fix: "start the program with srun, or ask for what one node has"}
	}
	var finding Finding
	switch gpus, _ := d.TotalGPUs(); {
	case d.MinNodes > 1 && j.UsesOnlyFirstNode():
		finding = Finding{Origin: j.OriginOf("nodes", "ntasks", "gpus"), Fix: "use --nodes=1, or start the program with srun",
			Message: fmt.Sprintf("the job gets %d nodes, but the script uses only the first: %s", d.MinNodes, noLauncher)}
	case d.MinNodes == 1 && gpus > 1 && d.GPUsPerNode == 0:
		fix := "add --nodes=1"
		if d.MisplacesGPUs(1) {
			fix = fmt.Sprintf("use --gpus-per-node=%s for --gpus", view.WriteGRES(d.Asked.GRESPerJob, gpus, false))
		}
		finding = split(phrase.Count(gpus, "GPU"), fix)
		finding.Origin = j.GPUOrigin()
	case d.MinNodes == 1 && d.Asked.Tasks > 1 && j.UsesOnlyFirstNode():
		finding = split(phrase.Count(d.Asked.Tasks, "task"),
			fmt.Sprintf("add --nodes=1 or, for one program with threads, use --ntasks=1 --cpus-per-task=%d", d.Asked.Tasks*max(1, d.Asked.CPUsPerTask)))
		if finding.Origin = j.OriginOf("ntasks"); known && stays.Kind == script.Threaded {
			finding.Origin, finding.Message = originOf(j, stays.Place),
				strings.Replace(finding.Message, noLauncher, stays.Name+" has threads, not ranks", 1)
			finding.Fix = fmt.Sprintf("use --ntasks=1 --cpus-per-task=%d", min(d.Asked.Tasks*max(1, d.Asked.CPUsPerTask), mostCPUs(j.MayGo[i])))
		}
	default:
		return nil
	}
	return []Finding{finding}
}

const noLauncher = "it has no srun or mpirun"

// staysOnFirstNode returns the first known program of a script in which nothing reaches other nodes.
func staysOnFirstNode(j *Job) (script.Run, bool) {
	w := workOf(j)
	allKnown := !slices.ContainsFunc(w.Runs, func(run script.Run) bool { return run.Kind == script.UnknownKind })
	if w.Reaches || j.Body.Launcher && !allKnown { // a program that gsub does not know may be given the nodes' names
		return script.Run{}, false
	}
	// A launcher says more of the job than the tools around it.
	for _, least := range []script.Kind{script.NodeLauncher, script.Threaded} {
		if i := slices.IndexFunc(w.Runs, func(run script.Run) bool {
			return run.Kind >= least && run.Sure && (allKnown || run.Kind >= script.NodeLauncher || run.Threads.Given)
		}); i >= 0 {
			return w.Runs[i], true
		}
	}
	return script.Run{}, false
}

func firstNodeOnly(j *Job, run script.Run, nodes int) Finding {
	f := Finding{Origin: originOf(j, run.Place), Fix: "use --nodes=1",
		Message: fmt.Sprintf("the job gets %d nodes, but %s starts only on the first: the script has no srun or mpirun", nodes, run.Name)}
	switch run.Kind {
	case script.Threaded:
		f.Message = fmt.Sprintf("the job gets %d nodes, but %s has threads, not ranks, and uses only the first", nodes, run.Name)
		f.Fix += " --ntasks=1, and ask for its threads with --cpus-per-task"
	case script.NodeLauncher:
		f.Fix += ", or start it once on each node with srun and a rendezvous, as 'gsub new' does"
	case script.TaskPerGPU, script.Hybrid:
		f.Fix += ", or put srun before the command"
	default:
	}
	return f
}

func mostCPUs(f fit.Fit) (most int) {
	for _, slot := range f.Slots {
		most = max(most, slot.Class.CPUs)
	}
	return most
}
