package check

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

func overriddenCheck() Check {
	return Check{
		ID: "overridden", Level: site.Warn, run: overridden,
		Summary: "an SBATCH_* variable overrides the script",
		Explanation: "Variables rank above directives, and sbatch does not say when one wins. They often come from a " +
			"shell profile, a module or a parent job. Unset the variable, or give the option on the command line.",
		Example: Example{Given: "SBATCH_TIMELIMIT=5 is exported", Script: "#SBATCH --time=60\n./sim"},
	}
}

func overridden(j *Job) []Finding {
	var findings []Finding
	for _, winner := range j.Request.InOrder() {
		var loser job.Option
		for _, o := range j.Request.Replaced {
			if o.Name == winner.Name && o.Origin.Source == job.FromScript {
				loser = o
			}
		}
		if winner.Origin.Source != job.FromEnvironment || loser.Name == "" || sameMeaning(j, loser, winner) {
			continue
		}
		variable := winner.Origin.Name
		findings = append(findings, Finding{
			Origin:  loser.Origin,
			Message: fmt.Sprintf("%s=%s in your environment overrides the script's %s", variable, winner.Value, loser),
			Fix: fmt.Sprintf("type 'unset %s', or give %s on the command line", variable,
				phrase.ShellWord(loser.String())),
		})
	}
	return findings
}

// sameMeaning reports whether two uses of one option differ only in spelling, as 60 and 1:00:00 do.
func sameMeaning(j *Job, a, b job.Option) bool {
	empty := job.Request{Slurm: j.Request.Slurm}
	first, second := empty.With(a), empty.With(b)
	typed := !reflect.DeepEqual(first.Resources, job.Resources{})
	return a.Value == b.Value || (typed && reflect.DeepEqual(first.Resources, second.Resources))
}

func taskMismatchCheck() Check {
	return Check{
		ID: "task-mismatch", Level: site.Warn, run: taskMismatch,
		Summary: "the counts of tasks, nodes and GPUs contradict each other",
		Explanation: "Given --ntasks, --nodes and --ntasks-per-node that do not agree, Slurm follows --ntasks, " +
			"while programs such as PyTorch Lightning believe the others and wait for tasks that never start. " +
			"It is an error where the nodes cannot hold the tasks. gsub never changes a count.",
		Example: Example{Options: "--nodes=3 --ntasks=2", Script: "srun ./sim"},
	}
}

func taskMismatch(j *Job) []Finding {
	r := j.Request
	if r.Tasks == 0 || r.Unknown != "" {
		return nil
	}
	// The typed count: sbatch has cut MinNodes to the number of tasks.
	first, _, _ := strings.Cut(r.Options["nodes"].Value, "-")
	nodes, _ := strconv.Atoi(first)
	each, gpus := r.TasksPerNode, job.CountGPUs(r.GRESPerJob)
	leavesNodeEmpty := each > r.Tasks || (each > 0 && r.Tasks <= each*(nodes-1))
	overfillsNodes := each > 0 && r.MaxNodes > 0 && r.Tasks > each*r.MaxNodes

	finding := Finding{Origin: j.OriginOf("ntasks")}
	switch {
	case nodes > r.Tasks:
		finding.Message = fmt.Sprintf("--ntasks=%d cannot fill --nodes=%d, so the job gets only %s",
			r.Tasks, nodes, phrase.Count(r.Tasks, "node"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or --nodes=%d", nodes*max(1, each), r.Tasks)
	case leavesNodeEmpty || overfillsNodes:
		nodes = cmp.Or(nodes, 1)
		finding.Message = fmt.Sprintf("--ntasks=%d contradicts --ntasks-per-node=%d on %s, which makes %s",
			r.Tasks, each, phrase.Count(nodes, "node"), phrase.Count(each*nodes, "task"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or drop one of the two", each*nodes)
		if overfillsNodes && !r.Overcommit && !r.WantsGPU() && !j.PluginMayRewrite() {
			finding.Level = site.Error
			finding.Message += ", so no nodes can hold the job"
		}
	case r.TasksPerGPU > 0 && gpus > 0 && r.Tasks != gpus*r.TasksPerGPU:
		finding.Message = fmt.Sprintf("--ntasks=%d contradicts --ntasks-per-gpu=%d on %s, which makes %s",
			r.Tasks, r.TasksPerGPU, phrase.Count(gpus, "GPU"), phrase.Count(gpus*r.TasksPerGPU, "task"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or drop one of the two", gpus*r.TasksPerGPU)
	default:
		return nil
	}
	return []Finding{finding}
}
