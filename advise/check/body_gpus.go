package check

import (
	"cmp"
	"fmt"
	"slices"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func heldGPUs(w *work) string {
	if w.gpus == 0 {
		return "GPUs"
	}
	return phrase.Count(w.gpus, "GPU")
}

func deviceNumbersCheck() Check {
	return Check{
		ID: "device-numbers", Level: site.Warn, needsCluster: true, run: deviceNumbers,
		Summary: "the script picks GPUs by numbers that may not be the job's",
		Explanation: "Slurm chooses the job's GPUs, and sets CUDA_VISIBLE_DEVICES. A number set by hand names a GPU " +
			"that is absent or another job's. It is a note for numbers from 0 up, which are right only where the " +
			"site hides other jobs' GPUs. With --gpus-per-task each task sees only its own, numbered from 0.",
		Example: Example{Options: "--gres=gpu:1", Script: "CUDA_VISIBLE_DEVICES=3 ./sim"},
	}
}

func deviceNumbers(j *Job) []Finding {
	return eachRun(j, func(w *work, run script.Run) Finding {
		return cmp.Or(hiddenByTask(j, w, run), handPicked(j, w, run))
	})
}

func hiddenByTask(j *Job, w *work, run script.Run) Finding {
	each := job.CountGPUs(j.Final.GRESPerTask)
	if run.Step.GPUsPerTask.Given {
		each = run.Step.GPUsPerTask.N
	}
	_, copies := w.copies(run)
	if run.Step.Launcher != "srun" || each == 0 || copies <= each || j.Final.Has("gpu-bind", "tres-bind") {
		return Finding{}
	}
	f := Finding{Fix: fmt.Sprintf("use --gpus-per-node=%d for --gpus-per-task", each*copies)}
	sees := fmt.Sprintf("with --gpus-per-task each task sees only %s, numbered from 0", phrase.Count(each, "GPU"))
	switch {
	case run.ByLocalID:
		f.Message = fmt.Sprintf("%s, but $SLURM_LOCALID runs to %d", sees, copies-1)
		f.Fix += ", or use device 0"
	case run.Kind == script.TaskPerGPU && run.Workers.N > each:
		f.Message = fmt.Sprintf("%s, but Lightning looks for %d in each", sees, run.Workers.N)
	default:
		return Finding{}
	}
	return f
}

func handPicked(j *Job, w *work, run script.Run) Finding {
	d := run.Devices
	if len(d.Numbers) == 0 || w.gpusPerNode == 0 || w.moreGPUs || run.GPU == script.UsesNoGPU {
		return Finding{}
	}
	f := Finding{Origin: originOf(j, d.Place), Fix: "drop it: Slurm shows the job its own GPUs"}
	has := phrase.Count(w.gpusPerNode, "GPU")
	if w.nodes != 1 {
		has += " on each node"
	}
	sharesNode := slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool {
		return slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool { return slot.Class.GPUs() > w.gpusPerNode })
	})
	usesSameGPUs := func(other script.Run) bool { return slices.Equal(other.Devices.Numbers, d.Numbers) }
	switch highest := slices.Max(d.Numbers); {
	case highest >= w.gpusPerNode && d.Replaced:
		f.Level = site.Note
		f.Message = fmt.Sprintf("%s has no effect: srun sets it anew, to the job's %s", d.Text, has)
	case highest >= w.gpusPerNode:
		f.Message = fmt.Sprintf("%s names GPU %d, but the job has %s, so that one is absent or another job's",
			d.Text, highest, has)
		if d.Relative {
			f.Fix = "count from cuda:0, which is the job's first GPU"
		}
	case d.Relative || d.Replaced:
		return Finding{}
	case len(d.Numbers) < w.gpusPerNode && w.accountsForAll(usesSameGPUs):
		f.Message = fmt.Sprintf("%s leaves %d in use, but the job holds %s", d.Text, len(d.Numbers), has)
	case sharesNode && !w.Partial:
		f.Level = site.Note
		f.Message = d.Text + " may name another job's GPU, unless the site hides those"
	default:
		return Finding{}
	}
	return f
}

func gpuUnusedCheck() Check {
	return Check{
		ID: "gpu-unused", Level: site.Warn, needsCluster: true, run: gpuUnused,
		Summary: "the job holds a GPU, and runs only programs that use none",
		Explanation: "Aligners, assemblers and stages such as AlphaFold 3's data pipeline run on CPUs alone. Without " +
			"the GPU the job can start on a CPU node. gsub says so only where it knows every program in the script.",
		Example: Example{Options: "--gres=gpu:1", Script: "bwa mem ref.fa reads.fq"},
	}
}

func gpuUnused(j *Job) []Finding {
	w := workOf(j)
	usesNone := func(run script.Run) bool { return run.GPU == script.UsesNoGPU }
	if !j.Final.WantsGPU() || len(w.Runs) == 0 || w.Cut || !w.all(usesNone) {
		return nil
	}
	run := w.Runs[0]
	return []Finding{{
		Origin:  originOf(j, run.Place),
		Message: fmt.Sprintf("the job holds %s, but %s uses none as it is run here", heldGPUs(w), run.Name),
		Fix:     "ask for no GPU, and give any stage that needs one a job of its own",
	}}
}
