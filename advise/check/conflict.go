package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/site"
)

func conflictCheck() Check {
	return Check{
		ID: "conflict", Level: site.Error, run: conflict,
		Summary: "two options exclude each other, or one lacks another that it needs",
		Explanation: "The command line overrides a directive only for the same option. Rivals such as --mem and " +
			"--mem-per-cpu, or --cpus-per-task and --cpus-per-gpu, are refused wherever each was given. " +
			"It is a warning where Slurm silently takes one of the two, or where only the job's srun fails.",
		Example: Example{Options: "--gpus=1", Script: "#SBATCH --gres=gpu:2\n./sim"},
	}
}

func conflict(j *Job) []Finding {
	return slices.Concat(
		rivals(j), gpuCountsClash(j), gpusPerNodeDiffer(j), stepsRefuseCPUs(j), borrowsWithoutRequeue(j), lacksCompanion(j))
}

func rivals(j *Job) []Finding {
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
	return findings
}

// gpuCountsClash finds a total of GPUs that no number of nodes gives.
func gpuCountsClash(j *Job) []Finding {
	r := j.Request
	total, perNode := job.CountGPUs(r.GRESPerJob), job.CountGPUs(r.GRESPerNode)
	statesBoth := total != 0 && perNode != 0
	if !statesBoth || !r.Understood() || j.PluginMayRewrite() || len(fit.GPUTypes(r)) > 1 {
		return nil
	}
	nodes := total / perNode
	isInRange := !r.Has("nodes") || (nodes >= r.MinNodes && nodes <= r.MaxNodes)
	if total%perNode == 0 && isInRange {
		return nil
	}
	all := r.Options["gpus"]
	each, _ := r.First("gpus-per-node", "gres")
	message := fmt.Sprintf("%s asks for %s in all, but %s for %d on each node",
		all, phrase.Count(total, "GPU"), each, perNode)
	if total%perNode == 0 {
		message += ", with " + r.Options["nodes"].String()
	}
	return []Finding{{
		Origin: each.Origin, Message: message + phrase.InBrackets(all.Origin.String()+" and "+each.Origin.String()),
		Fix:     fmt.Sprintf("drop --gpus, and give the GPUs of each node with --%s", each.Name),
		Refused: j.Compared,
	}}
}

func gpusPerNodeDiffer(j *Job) []Finding {
	r := j.Request
	gres, perNode := r.Options["gres"], r.Options["gpus-per-node"]
	if gres.Value == "" || perNode.Value == "" || !r.Understood() {
		return nil
	}
	lost := job.CountGPUs(r.Without("gres").GRESPerNode)
	won := job.CountGPUs(r.Without("gpus-per-node").GRESPerNode)
	if lost == 0 || won == 0 || lost == won {
		return nil
	}
	return []Finding{{
		Level: site.Warn, Origin: perNode.Origin, Fix: "keep one of them",
		Message: fmt.Sprintf("%s and %s ask for different numbers of GPUs on a node (%s and %s)",
			perNode, gres, perNode.Origin, gres.Origin),
	}}
}

func stepsRefuseCPUs(j *Job) []Finding {
	r := j.Request
	if !j.Body.CallsSrun || r.CPUsPerTask == 0 || !fit.StepsRefuseTaskCPUs(r) {
		return nil
	}
	return []Finding{{
		Level: site.Warn, Origin: j.OriginOf("ntasks-per-gpu"),
		Message: fmt.Sprintf("on Slurm %s srun fails in a job with both --ntasks-per-gpu and --cpus-per-task", r.Slurm),
		Fix:     fmt.Sprintf("use --cpus-per-gpu=%d for --cpus-per-task", r.CPUsPerTask*r.TasksPerGPU),
	}}
}

func borrowsWithoutRequeue(j *Job) []Finding {
	if !j.Borrow || !j.Request.Has("no-requeue") {
		return nil
	}
	return []Finding{{
		Level: site.Warn, Origin: j.OriginOf("no-requeue"), Fix: "drop --no-requeue, or do not ask to borrow",
		Message: "a job that borrows may be restarted, which --no-requeue forbids, so this one borrows nothing",
	}}
}

// lacksCompanion finds an option that means nothing without another. sbatch tests these after it has read them all.
func lacksCompanion(j *Job) []Finding {
	r := j.Final
	lacks := func(name, what, fix string) []Finding {
		o := r.Options[name]
		return []Finding{{
			Origin: o.Origin, Message: fmt.Sprintf("%s needs %s", o, what), Fix: fix,
			Refused: j.Compared && !slices.ContainsFunc(fit.AllGRES(r), job.GRES.IsGPUPart),
		}}
	}
	wantsWholeGPUs := job.CountGPUs(fit.AllGRES(r)) > 0 || r.TasksPerGPU > 0
	impliesTasks := r.Has("ntasks", "nodes", "gpus", "ntasks-per-node", "nodelist")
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
	case job.CountGPUs(r.GRESPerTask) > 0 && r.Has("gpus-per-task") && !impliesTasks:
		return lacks("gpus-per-task", "a number of tasks", "add --ntasks")
	case len(r.GRESPerSocket) > 0 && r.SocketsPerNode == 0:
		return lacks("gpus-per-socket", "a number of sockets", "add --sockets-per-node")
	default:
		return nil
	}
}
