package check

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
	"gsub/internal/script"
	"gsub/wrap"
)

// step is what one srun asks of its job. A count that cannot be known is 0.
type step struct {
	*job.Request
	nodes, tasks, cpusPerTask int
}

// stepsTooLarge finds the calls of srun that Slurm will refuse, or keep waiting until the job ends.
func stepsTooLarge(j *Job) (findings []Finding) {
	w := workOf(j)
	for _, srun := range w.Steps {
		if s, known := readStep(j, w, srun); known {
			f := cmp.Or(stepNodes(w, s), stepGPUs(j, w, s), stepCPUs(j, w, s), stepMemory(j, w, s))
			findings = gather(j, findings, f, srun.Place, srun.Sure)
		}
	}
	return findings
}

// readStep parses srun's options, and adds what it inherits from the job.
func readStep(j *Job, w *work, srun script.Srun) (step, bool) {
	grammar := wrap.Grammar{Command: job.Srun, Slurm: j.Grammar.Slurm}
	args := slices.Concat(srun.Options, []string{"program"})
	r := grammar.Parse(wrap.Call{Args: args}, job.Script{}).Request
	s := step{Request: r, nodes: w.nodes, tasks: r.Tasks, cpusPerTask: max(1, r.CPUsPerTask)}
	if r.Has("nodes", "nodelist") {
		s.nodes = r.MaxNodes
	}
	jobStatesTasks := j.Final.Tasks+j.Final.TasksPerNode > 0
	switch {
	case r.Has("ntasks", "ntasks-per-gpu"):
	case !jobStatesTasks:
		s.tasks = r.TasksPerNode * s.nodes
	case !r.Has("nodes", "nodelist", "ntasks-per-node"):
		s.tasks = w.tasks
	}
	setsOwnCPUs := r.Has("cpus-per-task", "cpus-per-gpu", "tres-per-task") || w.SizesSteps
	if !setsOwnCPUs && j.Grammar.Slurm.Has(release.StepsInheritTaskCPUs) {
		s.cpusPerTask = max(1, j.Final.CPUsPerTask)
	}
	return s, !r.Has("het-group", "pack-group", "no-allocate")
}

func stepNodes(w *work, s step) Finding {
	if w.nodes == 0 || s.MinNodes <= w.nodes {
		return Finding{}
	}
	return Finding{
		Message: fmt.Sprintf("srun asks for %d nodes, but the job has %d, so the step fails", s.MinNodes, w.nodes),
		Fix:     fmt.Sprintf("ask for --nodes=%d, or give srun --nodes=%d", s.MinNodes, w.nodes),
	}
}

func stepGPUs(j *Job, w *work, s step) Finding {
	perNode := job.CountGPUs(s.GRESPerNode)
	total := max(job.CountGPUs(s.GRESPerJob), job.CountGPUs(s.GRESPerTask)*max(1, s.tasks))
	tooMany := func(asked int, has, where string) Finding {
		return Finding{
			Message: fmt.Sprintf("srun asks for %s%s, but the job has %s, so the step fails",
				phrase.Count(asked, "GPU"), where, has),
			Fix: fmt.Sprintf("ask for %s%s in the job too, or for fewer in the step",
				phrase.Count(asked, "GPU"), where),
		}
	}
	switch {
	case w.moreGPUs || perNode+total == 0:
	case !j.Final.WantsGPU():
		f := tooMany(max(perNode, total), "none", "")
		f.Fix = fmt.Sprintf("add --gres=gpu:%d to the job's own options", max(perNode, total))
		f.Level = noteUnless(!j.PluginMayRewrite())
		return f
	case w.gpusPerNode > 0 && perNode > w.gpusPerNode:
		return tooMany(perNode, fmt.Sprint(w.gpusPerNode), " on a node")
	case w.gpus > 0 && total > w.gpus:
		return tooMany(total, fmt.Sprint(w.gpus), "")
	}
	return Finding{}
}

func stepCPUs(j *Job, w *work, s step) Finding {
	has, where := w.cpus, ""
	tasks := max(1, s.tasks)
	if w.cpusPerNode > 0 && w.nodes > 1 {
		fitsInAll := tasks*s.cpusPerTask <= w.cpus*w.threadsPerCPU
		if fitsInAll && s.cpusPerTask > w.cpusPerNode*w.threadsPerCPU {
			tasks, has, where = 1, w.cpusPerNode, " on a node"
		} else if s.nodes > 0 && s.nodes < w.nodes {
			has, where = w.cpusPerNode*s.nodes, " on "+phrase.Count(s.nodes, "node")
		}
	}
	room := has * w.threadsPerCPU
	if room == 0 || s.Overcommit || tasks*s.cpusPerTask <= room {
		return Finding{}
	}
	asks := phrase.Count(tasks, "task")
	fix := fmt.Sprintf("ask for --ntasks=%d", max(1, s.tasks))
	if s.cpusPerTask > 1 {
		asks += " of " + phrase.Count(s.cpusPerTask, "CPU")
		fix += fmt.Sprintf(" --cpus-per-task=%d", s.cpusPerTask)
	}
	if has < w.cpus && tasks > 1 {
		fix = "let the step use all the job's nodes"
	}
	// A plugin may give whole nodes to a job that states only nodes.
	statesSize := j.Final.Tasks+j.Final.TasksPerNode+j.Final.CPUsPerTask > 0
	return Finding{
		Level: noteUnless(statesSize || !j.PluginMayRewrite()),
		Message: fmt.Sprintf("srun asks for %s, but the job has %s%s, so the step cannot start",
			asks, phrase.Count(has, "CPU"), where),
		Fix: fix + ", or give srun less",
	}
}

func stepMemory(j *Job, w *work, s step) Finding {
	needs := s.Memory.Size
	switch {
	case s.Memory.Per == job.PerCPU && s.nodes > 0:
		needs = fit.TimesMiB(needs, s.cpusPerTask*max(1, fit.CeilDiv(s.tasks, s.nodes)))
	case s.Memory.Per == job.PerGPU:
		return Finding{}
	}
	if w.memory == 0 || needs <= w.memory || s.Overcommit {
		return Finding{}
	}
	return Finding{
		Level: noteUnless(j.Final.Memory.Per != "" || !j.PluginMayRewrite()),
		Message: fmt.Sprintf("srun asks for %s of memory on a node, but the job has %s, so the step cannot start",
			needs.Human(), w.memory.Human()),
		Fix: fmt.Sprintf("give the job %s on a node, or take the memory option off srun", needs.Human()),
	}
}
