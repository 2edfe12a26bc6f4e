package wrap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"gsub/internal/job"
)

// Exec replaces this process with the command, whose streams, signals and exit status then are its own.
// It returns only if that could not be started.
func (s Sbatch) Exec(args, env []string) error {
	s.trail.leave(s.command)
	argv := append([]string{cmp.Or(s.name, s.command.String())}, args...)
	return fmt.Errorf("%s: %w", s.Path, syscall.Exec(s.Path, argv, env))
}

// Environment returns the variables for sbatch, less those of a parent job that would make
// srun fail in this one because of what gsub has filled in, here or there.
// Slurm sets each of them again if the new job asks for it.
func Environment(env []string, added []job.Option) []string {
	isSet := func(name string) bool {
		return slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	var stale []string
	fillsCPUs := func(o job.Option) bool { return o.Name == "cpus-per-gpu" || o.Name == "cpus-per-task" }
	// A parent with GPUs, CPUs for each task and no number of tasks has the shape that gsub fills.
	parentHasTaskCPUs := isSet("SLURM_JOB_GPUS") && isSet("SLURM_TRES_PER_TASK") && !isSet("SLURM_NTASKS")
	if slices.ContainsFunc(added, fillsCPUs) || parentHasTaskCPUs {
		stale = append(stale, "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK")
	}
	if slices.ContainsFunc(added, func(o job.Option) bool { return o.Name == "mem-per-gpu" }) {
		stale = append(stale, "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_NODE")
	}
	if isSet("SLURM_JOB_ID") && (isSet("SLURM_CPUS_PER_GPU") || isSet("SLURM_MEM_PER_GPU")) {
		stale = append(stale, "SLURM_CPUS_PER_GPU", "SLURM_MEM_PER_GPU", "SLURM_GPUS", "SLURM_GPUS_PER_NODE",
			"SLURM_GPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND", "SLURM_GPU_BIND",
			"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE")
	}
	return without(env, stale...)
}

// WithoutParentsGPUs is for a job with no GPU. Its srun would ask for those of the job that submits it, and fail.
func WithoutParentsGPUs(env []string) []string {
	if _, inJob := variable(env, "SLURM_JOB_ID"); !inJob {
		return env
	}
	return without(env, "SLURM_GPUS", "SLURM_GPUS_PER_NODE")
}

func without(env []string, stale ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(stale, name)
	})
}
