package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
)

func gpuProgramNoGPUCheck() Check {
	return Check{
		ID: "gpu-program-no-gpu", Level: site.Warn, needsCluster: true, run: gpuProgramNoGPU,
		Summary: "the script runs a GPU program, and asks for no GPU",
		Explanation: "Programs such as torchrun, accelerate launch, deepspeed, vllm and nvidia-smi need a GPU, and " +
			"a job gets only what it asks for. gsub leaves such a job where it is, since CPU nodes could only be " +
			"worse for it.",
		Example: Example{Script: "torchrun train.py"},
	}
}

func gpuProgramNoGPU(j *Job) []Finding {
	mayHaveOne := j.Final.WantsGPU() || j.TakesWholeNodes(j.MayGo) ||
		slices.ContainsFunc(fit.AllGRES(j.Final), isOtherAccelerator)
	// On a cluster that does not schedule its GPUs, no job asks for one.
	if mayHaveOne || !slices.Contains(j.Cluster.GRESNames(), job.GPU) {
		return nil
	}
	program := j.Body.GPUProgram
	if program.Name == "" {
		return nil
	}
	return []Finding{{
		Origin:  originOf(j, program.Place),
		Message: fmt.Sprintf("the job runs %s but asks for no GPU, so it will see none", program.Name),
		Fix:     "add " + askForGPU,
	}}
}

func isOtherAccelerator(item job.GRES) bool {
	names := strings.Fields("dcu tpu npu ipu hpu xpu gaudi fpga mic neuron ve mlu apu")
	return slices.Contains(names, strings.ToLower(item.Name))
}
