package wrap

import (
	"strings"
	"testing"

	"gsub/internal/job"
)

func TestAJobInheritsNoFillFromItsParent(t *testing.T) {
	const taskCPUs = " SLURM_CPUS_PER_TASK=8 SLURM_TRES_PER_TASK=cpu=8"
	for _, c := range []struct{ env, added, want string }{
		{"SLURM_JOB_ID=1 SLURM_CPUS_PER_GPU=4 SLURM_NTASKS=1", "", "SLURM_JOB_ID=1"},
		{"SLURM_JOB_GPUS=0,1" + taskCPUs, "", "SLURM_JOB_GPUS=0,1"},
		{"SLURM_JOB_GPUS=0 SLURM_NTASKS=2" + taskCPUs, "", "SLURM_JOB_GPUS=0 SLURM_NTASKS=2" + taskCPUs},
		{"SLURM_JOB_ID=1" + taskCPUs, "", "SLURM_JOB_ID=1" + taskCPUs},
		{"A=b SRUN_CPUS_PER_TASK=1", "cpus-per-task", "A=b"},
	} {
		if got := strings.Join(Environment(strings.Fields(c.env), []job.Option{{Name: c.added}}), " "); got != c.want {
			t.Errorf("%s, adding %q: got %s, want %s", c.env, c.added, got, c.want)
		}
	}
}
