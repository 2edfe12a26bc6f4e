package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/script"
	"gsub/site"
)

func containerUsageCheck() Check {
	return Check{
		ID: "container-usage", Level: site.Warn, run: containerUsage,
		Summary: "a container's options, image and command are out of order",
		Explanation: "The order is: apptainer exec, options, image, command. A variable is an option: --env " +
			"NAME=value. Singularity is the same.",
		Example: Example{Script: "apptainer exec r.sif SEED=1 Rscript fit.R"},
	}
}

func containerUsage(j *Job) (findings []Finding) {
	for _, slip := range bodyOf(j).ContainerSlips {
		findings = gather(j, findings, describeSlip(j, slip), slip.Place, slip.Sure)
	}
	return findings
}

func describeSlip(j *Job, slip script.ContainerSlip) Finding {
	name, word := slip.Name, job.Printable(slip.Word)
	say := func(fix, format string, args ...any) Finding {
		return Finding{Message: fmt.Sprintf(format, args...), Fix: "write " + name + " " + fix}
	}
	switch slip.Kind {
	case script.NoImage:
		return say("[options] IMAGE "+word, "%s takes %s for its image, which must come first", name, word)
	case script.NoCommand:
		return say(word+" COMMAND, or use run", "%s has an image, but no command after it", name)
	case script.EarlyOption:
		return say(word+" ... IMAGE", "%s comes before the subcommand of %s, where it is unknown", word, name)
	case script.LateOption:
		if isGPUSwitch := word == "--nv" || word == "--rocm"; isGPUSwitch && len(containerNoGPU(j)) > 0 {
			return Finding{}
		}
		return say(word+" ... IMAGE COMMAND", "%s comes after the image, so %s takes it for the command", word, name)
	case script.BareVariable:
		return say("--env "+word+" IMAGE", "%s takes %s for its image or command, not for a variable", name, word)
	case script.BuiltinOfShell:
		return say(fmt.Sprintf("IMAGE bash -c '%s ...; COMMAND'", word), "%s starts no shell, so it has no %s",
			name, word)
	}
	return Finding{}
}

func containerNoGPUCheck() Check {
	return Check{
		ID: "container-no-gpu", Level: site.Warn, needsCluster: true, run: containerNoGPU,
		Summary: "a GPU job's container starts without --nv or --rocm",
		Explanation: "Apptainer and Singularity give a container the GPU's driver only with --nv, or --rocm for AMD, " +
			"before the image. gsub says nothing where APPTAINER_NV or the site's 'always use nv' does that. " +
			"It is a note for AMD GPUs, whose images often bring all they need.",
		Example: Example{Options: "--gres=gpu:1", Script: "apptainer exec r.sif python train.py"},
	}
}

func containerNoGPU(j *Job) []Finding {
	if !j.Final.WantsGPU() || !j.Compared {
		return nil
	}
	w := workOf(j)
	noneGetsGPU := w.all(func(run script.Run) bool { return run.Container.LacksGPUs || run.GPU == script.UsesNoGPU })
	findings := eachRun(j, func(_ *work, run script.Run) Finding {
		c := run.Container
		switch {
		case !c.LacksGPUs || run.GPU == script.UsesNoGPU:
		case c.Misplaced != "":
			return Finding{
				Message: fmt.Sprintf("%s comes after the image, so %s takes it for part of the command",
					c.Misplaced, c.Name),
				Fix: fmt.Sprintf("write %s %s IMAGE", c.Name, c.Misplaced),
			}
		case noneGetsGPU || run.GPU == script.NeedsGPU:
			option, drivers := "--nv", "no driver to use"
			if mayUseAMD(j) {
				option, drivers = "--rocm", "only the drivers that its image brings"
			}
			return Finding{
				Level: noteUnless(option == "--nv"),
				Message: fmt.Sprintf("the job holds %s, but without %s the container has %s",
					heldGPUs(w), option, drivers),
				Fix: fmt.Sprintf("write %s %s", c.Name, option),
			}
		}
		return Finding{}
	})
	if len(findings) > 0 && j.Host != nil && j.Host.ContainersGetGPUs() {
		return nil
	}
	return findings
}

func mayUseAMD(j *Job) bool {
	hasAMD := func(f fit.Fit) bool {
		return slices.ContainsFunc(f.Slots, func(slot fit.Slot) bool {
			kind := strings.ToLower(f.Demand.GPUTypeOn(slot.Class))
			return strings.HasPrefix(kind, "mi") && !strings.HasPrefix(kind, "mig")
		})
	}
	return strings.Contains(strings.ToLower(j.Request.Script.Text), "rocm") || slices.ContainsFunc(j.MayGo, hasAMD)
}
