package script

import (
	"slices"
	"strings"
)

// The signs in this file count wherever they stand outside comments: in quoted
// text, in a here-document, or in a language that we do not parse.

// valueGlue is what can stand between a name and its value in a shell or in Python.
const valueGlue = " \t\n\\=\"',(:"

// anyMention reports whether the text around any occurrence of needle passes the test.
func anyMention(text, needle string, test func(before, after string) bool) bool {
	for at := 0; ; {
		n := strings.Index(text[at:], needle)
		if n < 0 {
			return false
		}
		start := at + n
		at = start + len(needle)
		if test(text[:start], text[at:]) {
			return true
		}
	}
}

// standsAlone tells a program's name from a part of "job.sbatch", "sbatch_logs" or "sbatch-runs/x".
func standsAlone(before, after string) bool {
	if n := len(before) - 1; n >= 0 && (isNameByte(before[n]) || before[n] == '.') {
		return false
	}
	return after == "" || (!isNameByte(after[0]) && after[0] != '/' && after[0] != '-')
}

// mentionsSbatch does not count gsub, which clears the variables that trip a child job.
func mentionsSbatch(code string) bool { return anyMention(code, "sbatch", standsAlone) }

func mentionsSrun(code string) bool { return anyMention(code, "srun", standsAlone) }

func mentionsRequeue(code string) bool {
	return anyMention(code, "scontrol", func(_, after string) bool {
		return strings.HasPrefix(strings.TrimLeft(after, valueGlue), "requeue")
	})
}

func mentionsMemoryPerCPU(code string) bool { return strings.Contains(code, "--mem-per-c") }

func mentionsNoGRES(code string) bool {
	none := func(_, after string) bool {
		return hasAnyPrefix(strings.TrimLeft(after, valueGlue), "none", "NONE", "None", "gpu:0")
	}
	return anyMention(code, "gres", none) || anyMention(code, "GRES", none)
}

// setsStepSize looks for an assignment to a variable from which srun takes a step's CPUs or memory.
func setsStepSize(code string) bool {
	assigns := func(before, after string) bool {
		rest := strings.TrimLeft(after, `"'] :`)
		hasEquals := strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==") && !strings.HasSuffix(before, "$")
		return standsAlone(before, after) && (hasEquals || strings.HasSuffix(before, "setenv "))
	}
	names := []string{
		"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_NODE",
	}
	return slices.ContainsFunc(names, func(name string) bool { return anyMention(code, name, assigns) })
}

func mentionsMPILauncher(code string) bool { return ContainsAny(code, "mpirun", "mpiexec") }

// mentionsNodeList looks for a use of the job's host names other than printing them.
func mentionsNodeList(code string) bool {
	return anyMention(code, "_NODE", func(before, after string) bool {
		return hasAnyPrefix(after, "LIST", "FILE") && doesMoreThanPrint(before, after)
	})
}

func doesMoreThanPrint(before, after string) bool {
	const reach = 200
	before, after = before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	line := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t") + after[:lineEnd(after, 0)]
	return !hasAnyPrefix(line, "echo ", "printf ") || strings.ContainsAny(line, "|>;&`") || strings.Contains(line, "$(")
}

func mentionsCUDA(code string) bool {
	return anyMention(code, "cuda", func(before, after string) bool {
		isLibrary := hasAnySuffix(before, "torch.", "numba.", "import py", "numba import ")
		isMethod := strings.HasSuffix(before, ".") && strings.HasPrefix(after, "(")
		isDevice := hasAnySuffix(strings.TrimRight(before, valueGlue), "device", "DEVICE", ".to")
		return isLibrary || isMethod || isDevice || hasAnyPrefix(after, ":0", ":1")
	})
}

// mentionsGPUProgram is for text that was not parsed, such as Python, which may start a program or load a library.
func mentionsGPUProgram(code string) bool {
	for i := range programs {
		row := &programs[i]
		if row.gpu != NeedsGPU && row.gpu != probe {
			continue
		}
		isCalled := func(_, after string) bool {
			verb := leadingName(strings.TrimLeft(after, valueGlue))
			return row.verbs == "" || Among(verb, row.verbs)
		}
		for name := range strings.FieldsSeq(row.names) {
			if anyMention(code, name, isCalled) {
				return true
			}
		}
	}
	return ContainsAny(code, "torch.distributed", "cupy", "using CUDA", "CUDA_VISIBLE_DEVICES")
}

// mentionsOtherDevice reports whether torchrun and its like may be driving CPUs or another make of accelerator.
func mentionsOtherDevice(code string) bool {
	isWholeWord := func(before, after string) bool {
		return (before == "" || !isLetter(before[len(before)-1])) && (after == "" || !isLetter(after[0]))
	}
	for _, name := range [...]string{"xpu", "hpu", "tpu", "npu", "XPU", "HPU", "TPU", "NPU"} {
		if anyMention(code, name, isWholeWord) {
			return true
		}
	}
	isDevice := func(before, _ string) bool {
		return hasAnySuffix(strings.TrimRight(before, valueGlue), "device", "DEVICE", "accelerator", "ACCELERATOR")
	}
	return anyMention(code, "cpu", isDevice) || ContainsAny(code, "hl-smi", "habana", "HABANA", "gaudi",
		"neuron-", "neuronx", "neuron_parallel", "NEURON_", "ASCEND_", "PJRT_DEVICE",
		"ZE_AFFINITY_MASK", "gloo", "VLLM_CPU_", "USE_CPU")
}
