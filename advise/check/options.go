package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/site"
)

func conflictCheck() Check {
	return Check{ID: "conflict", Level: site.Error, run: conflict,
		Summary: "two options exclude each other, or one lacks another that it needs",
		Explanation: "The command line overrides a directive only for the same option. Rivals such as --mem and --mem-per-cpu, " +
			"or --cpus-per-task and --cpus-per-gpu, are refused wherever each was given. " +
			"It is a warning where Slurm silently takes one of the two, or where only the job's srun fails."}
}

func conflict(j *Job) []Finding {
	var findings []Finding
	for _, fault := range faults(j, job.Rivals) {
		finding := refusal(fault, "keep one of them")
		origins := make([]string, len(fault.Rivals))
		for i, rival := range fault.Rivals {
			origins[i] = rival.Origin.String()
		}
		finding.Message += phrase.InBrackets(strings.Join(origins, " and "))
		findings = append(findings, finding)
	}
	gres, perNode := j.Request.Options["gres"], j.Request.Options["gpus-per-node"]
	if gres.Value != "" && perNode.Value != "" && j.Request.Understood() {
		loser, winner := j.Request.Without("gres").GRESPerNode, j.Request.Without("gpus-per-node").GRESPerNode
		if lost, won := job.CountGPUs(loser), job.CountGPUs(winner); lost > 0 && won > 0 && lost != won {
			findings = append(findings, Finding{Level: site.Warn, Origin: perNode.Origin, Fix: "keep one of them", Message: fmt.Sprintf(
				"%s and %s ask for different numbers of GPUs on a node (%s and %s)", perNode, gres, perNode.Origin, gres.Origin)})
		}
	}
	if j.Body.CallsSrun && j.Request.CPUsPerTask > 0 && fit.StepsRefuseTaskCPUs(j.Request) {
		findings = append(findings, Finding{Level: site.Warn, Origin: j.OriginOf("ntasks-per-gpu"),
			Message: fmt.Sprintf("on Slurm %s srun fails in a job with both --ntasks-per-gpu and --cpus-per-task", j.Request.Slurm),
			Fix:     fmt.Sprintf("use --cpus-per-gpu=%d for --cpus-per-task", j.Request.CPUsPerTask*j.Request.TasksPerGPU)})
	}
	if o, ok := j.Request.First("no-requeue"); ok && j.Borrow {
		findings = append(findings, Finding{Level: site.Warn, Origin: o.Origin, Fix: "drop --no-requeue, or do not ask to borrow",
			Message: "a job that borrows may be restarted, which --no-requeue forbids, so this one borrows nothing"})
	}
	return append(findings, lacksCompanion(j)...)
}

// lacksCompanion finds an option that means nothing without another. sbatch tests these after it has read them all.
func lacksCompanion(j *Job) []Finding {
	r := j.Final
	lacks := func(name, what, fix string) []Finding {
		o := r.Options[name]
		return []Finding{{Origin: o.Origin, Message: fmt.Sprintf("%s needs %s", o, what), Fix: fix,
			Refused: j.Compared && !slices.ContainsFunc(fit.AllGRES(r), job.GRES.IsGPUPart)}}
	}
	wantsWholeGPUs := job.CountGPUs(fit.AllGRES(r)) > 0 || r.TasksPerGPU > 0
	switch {
	case !r.Understood() || j.PluginMayRewrite():
		return nil
	case r.Memory.Per == job.PerGPU && !wantsWholeGPUs:
		return lacks("mem-per-gpu", "a GPU, and the job asks for none", "add "+askForGPU+", or use --mem")
	case r.CPUsPerGPU > 0 && !wantsWholeGPUs:
		findings := lacks("cpus-per-gpu", "a GPU, and the job asks for none", "add "+askForGPU+", or use --cpus-per-task")
		if !r.Slurm.Has(release.CPUsPerGPUNeedsGPU) {
			findings[0].Level, findings[0].Refused = site.Warn, false
		}
		return findings
	case job.CountGPUs(r.GRESPerTask) > 0 && r.Has("gpus-per-task") && !r.Has("ntasks", "nodes", "gpus", "ntasks-per-node", "nodelist"):
		return lacks("gpus-per-task", "a number of tasks", "add --ntasks")
	case len(r.GRESPerSocket) > 0 && r.SocketsPerNode == 0:
		return lacks("gpus-per-socket", "a number of sockets", "add --sockets-per-node")
	default:
		return nil
	}
}

func overriddenCheck() Check {
	return Check{ID: "overridden", Level: site.Warn, run: overridden,
		Summary: "an SBATCH_* variable beats the script",
		Explanation: "Variables rank above directives, and sbatch does not say when one wins. " +
			"They often come from a shell profile, a module or a parent job. Unset the variable, or give the option on the command line."}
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
		findings = append(findings, Finding{Origin: loser.Origin,
			Message: fmt.Sprintf("%s=%s in your environment beats the script's %s", winner.Origin.Name, winner.Value, loser),
			Fix:     fmt.Sprintf("unset %s, or give %s on the command line", winner.Origin.Name, phrase.ShellWord(loser.String()))})
	}
	return findings
}

// sameMeaning reports whether two uses of one option differ only in spelling, as 60 and 1:00:00 do.
func sameMeaning(j *Job, a, b job.Option) bool {
	empty := job.Request{Slurm: j.Request.Slurm}
	first, second := empty.With(a), empty.With(b)
	typed := !reflect.DeepEqual(first.Resources, job.Resources{})
	return a.Value == b.Value || typed && reflect.DeepEqual(first.Resources, second.Resources)
}

func taskMismatchCheck() Check {
	return Check{ID: "task-mismatch", Level: site.Warn, run: taskMismatch,
		Summary: "the counts of tasks, nodes and GPUs contradict each other",
		Explanation: "Given --ntasks, --nodes and --ntasks-per-node that do not agree, Slurm follows --ntasks, " +
			"while programs such as PyTorch Lightning believe the others and wait for tasks that never start. " +
			"It is an error where the nodes cannot hold the tasks. gsub never changes a count."}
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
	finding := Finding{Origin: j.OriginOf("ntasks")}
	switch {
	case nodes > r.Tasks:
		finding.Message = fmt.Sprintf("--ntasks=%d cannot fill --nodes=%d, so the job gets only %s", r.Tasks, nodes, phrase.Count(r.Tasks, "node"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or --nodes=%d", nodes*max(1, each), r.Tasks)
	case each > r.Tasks, each > 0 && r.Tasks <= each*(nodes-1), each > 0 && r.MaxNodes > 0 && r.Tasks > each*r.MaxNodes:
		nodes = cmp.Or(nodes, 1)
		finding.Message = fmt.Sprintf("--ntasks=%d contradicts --ntasks-per-node=%d on %s, which makes %s",
			r.Tasks, each, phrase.Count(nodes, "node"), phrase.Count(each*nodes, "task"))
		finding.Fix = fmt.Sprintf("use --ntasks=%d, or drop one of the two", each*nodes)
		if r.MaxNodes > 0 && r.Tasks > each*r.MaxNodes && !r.Overcommit && !r.WantsGPU() && !j.PluginMayRewrite() {
			finding.Level, finding.Message = site.Error, finding.Message+", so no nodes can hold the job"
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

func tinyMemoryCheck() Check {
	return Check{ID: "tiny-memory", Level: site.Warn, run: tinyMemory,
		Summary:     "a memory size has no unit, and so is in megabytes",
		Explanation: "--mem=16 is 16 megabytes, and the job is killed as it starts. Write --mem=16G, or --mem=16M if you mean it."}
}

func tinyMemory(j *Job) []Finding {
	o, ok := j.Request.First("mem", "mem-per-cpu", "mem-per-gpu")
	// 100 and 128 are real sizes for a small CPU job, but no GPU program starts in them.
	limit := 64
	if j.Request.WantsGPU() && o.Name != "mem-per-cpu" {
		limit = 256
	}
	size, err := strconv.Atoi(o.Value)
	if !ok || err != nil || size < 1 || size > limit {
		return nil
	}
	meant := view.Option(o.Name, o.Value+"G")
	fix := "use " + meant.String()
	if fit.AnyOK(j.Fits) && !fit.AnyOK(fit.Everywhere(j.Cluster, j.Request.With(meant))) {
		fix = fmt.Sprintf("give the size a unit, as in --%s=2G", o.Name)
	}
	return []Finding{{Origin: o.Origin, Fix: fix, Message: fmt.Sprintf("%s is %d megabytes, too little for most programs to start", o, size)}}
}
