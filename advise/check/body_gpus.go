package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

func containerNoGPUCheck() Check {
	return Check{ID: "container-no-gpu", Level: site.Warn, needsCluster: true, run: containerNoGPU,
		Summary: "a GPU job's container starts without --nv or --rocm",
		Explanation: "Apptainer and Singularity give a container the GPU's driver only with --nv, or --rocm for AMD, before the image's name. " +
			"gsub says nothing where APPTAINER_NV or the site's 'always use nv' does that. It is a note for AMD GPUs, whose images often bring all they need."}
}

func containerNoGPU(j *Job) []Finding {
	w := workOf(j)
	allLack := !slices.ContainsFunc(w.Runs, func(run script.Run) bool { return !run.Container.LacksGPUs && run.GPU != script.UsesNoGPU })
	isAMD := func(kind string) bool {
		return strings.HasPrefix(strings.ToLower(kind), "mi") && !strings.HasPrefix(kind, "mig")
	}
	findings := eachRun(j, func(_ *work, run script.Run) Finding {
		c := run.Container
		switch {
		case !c.LacksGPUs || !j.Final.WantsGPU() || run.GPU == script.UsesNoGPU:
		case c.Misplaced != "":
			return Finding{Message: fmt.Sprintf("%s comes after the image, so %s takes it for part of the command", c.Misplaced, c.Name),
				Fix: fmt.Sprintf("write %s %s IMAGE", c.Name, c.Misplaced)}
		case allLack || run.GPU == script.NeedsGPU:
			option, drivers := "--nv", "no driver to use"
			if strings.Contains(strings.ToLower(j.Request.Script.Text), "rocm") || slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool {
				return slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool { return isAMD(f.Demand.GPUTypeOn(slot.Class)) })
			}) {
				option, drivers = "--rocm", "only the drivers that its image brings"
			}
			return Finding{Level: noteUnless(option == "--nv"), Fix: fmt.Sprintf("write %s %s", c.Name, option),
				Message: fmt.Sprintf("the job holds %s, but without %s the container has %s", heldGPUs(w), option, drivers)}
		}
		return Finding{}
	})
	if len(findings) > 0 && j.Host != nil && j.Host.ContainersGetGPUs() {
		return nil
	}
	return findings
}

func heldGPUs(w *work) string {
	if w.gpus == 0 {
		return "GPUs"
	}
	return phrase.Count(w.gpus, "GPU")
}

func deviceNumbersCheck() Check {
	return Check{ID: "device-numbers", Level: site.Warn, needsCluster: true, run: deviceNumbers,
		Summary: "the script picks GPUs by numbers that may not be the job's",
		Explanation: "Slurm chooses the job's GPUs, and sets CUDA_VISIBLE_DEVICES. A number set by hand names a GPU that is absent or another job's. " +
			"It is a note for numbers from 0 up, which are right only where the site hides other jobs' GPUs. " +
			"With --gpus-per-task each task sees only its own, numbered from 0."}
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
		f.Message, f.Fix = fmt.Sprintf("%s, but $SLURM_LOCALID runs to %d", sees, copies-1), f.Fix+", or use device 0"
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
	switch highest := slices.Max(d.Numbers); {
	case highest >= w.gpusPerNode && d.Replaced:
		f.Level, f.Message = site.Note, fmt.Sprintf("%s has no effect: srun sets it anew, to the job's %s", d.Text, has)
	case highest >= w.gpusPerNode:
		if f.Message = fmt.Sprintf("%s names GPU %d, but the job has %s, so that one is absent or another job's", d.Text, highest, has); d.Relative {
			f.Fix = "count from cuda:0, which is the job's first GPU"
		}
	case d.Relative || d.Replaced:
		return Finding{}
	case len(d.Numbers) < w.gpusPerNode && w.accountsForAll(func(other script.Run) bool { return slices.Equal(other.Devices.Numbers, d.Numbers) }):
		f.Message = fmt.Sprintf("%s leaves %d in use, but the job holds %s", d.Text, len(d.Numbers), has)
	case sharesNode && !w.Partial:
		f.Level, f.Message = site.Note, d.Text+" may name another job's GPU, unless the site hides those"
	default:
		return Finding{}
	}
	return f
}

func gpuUnusedCheck() Check {
	return Check{ID: "gpu-unused", Level: site.Warn, needsCluster: true, run: gpuUnused,
		Summary: "the job holds a GPU, and runs only programs that use none",
		Explanation: "Aligners, assemblers and stages such as AlphaFold 3's data pipeline run on CPUs alone. Without the GPU the job can start " +
			"on a CPU node, and the GPU is free for others. gsub says so only where it knows every program in the script."}
}

func gpuUnused(j *Job) []Finding {
	w := workOf(j)
	if !j.Final.WantsGPU() || len(w.Runs) == 0 || w.Cut ||
		slices.ContainsFunc(w.Runs, func(run script.Run) bool { return run.GPU != script.UsesNoGPU }) {
		return nil
	}
	run := w.Runs[0]
	return []Finding{{Origin: originOf(j, run.Place), Fix: "ask for no GPU, and give any stage that needs one a job of its own",
		Message: fmt.Sprintf("the job holds %s, but %s uses none as it is run here", heldGPUs(w), run.Name)}}
}

func sourceUnderShCheck() Check {
	return Check{ID: "source-under-sh", Level: site.Warn, run: sourceUnderSh,
		Summary: "the script uses source, which /bin/sh may lack",
		Explanation: "--wrap and #!/bin/sh run under /bin/sh. Where that is dash, as on Debian and Ubuntu, source is not found and the job goes on " +
			"without its environment. gsub looks at the submit host's /bin/sh, and gives a note where it has only a saved snapshot."}
}

func sourceUnderSh(j *Job) []Finding {
	run := workOf(j).Source
	if run.Line == 0 || j.Host != nil && !j.Host.ShLacksSource() {
		return nil
	}
	f := Finding{Origin: originOf(j, run.Place), Level: noteUnless(j.Host != nil && run.Sure), Fix: "write . for source, or use bash",
		Message: "this runs under /bin/sh, which has no source command here"}
	if j.Host == nil {
		f.Message = "this runs under /bin/sh, which has no source command where it is dash"
	}
	if strings.HasPrefix(j.Request.Script.Text, "#!/bin/sh") {
		f.Fix = "start the script with #!/bin/bash, or write . for source"
	}
	return []Finding{f}
}
