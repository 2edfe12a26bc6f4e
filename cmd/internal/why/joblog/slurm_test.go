package joblog

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

// The words of srun change between releases, so they and the shells' are tried in a real job.
func TestMessagesOfARealJob(t *testing.T) {
	cases := [][2]string{
		{"step-cpus", "srun -n 99 true"},
		{"step-memory", "srun --mem=50G true"},
		{"step-gpus", "srun --gres=gpu:1 true"},
		{"step-nodes", "srun -N 2 true"},
		{"step-variables", "SLURM_MEM_PER_CPU=1 srun true"},
		{"step-program", "srun no-such-program"},
		{"step-not-executable", "touch plain; srun ./plain"},
		{"step-log", "srun -o /dev/null/%t.log true"},
		{"srun-option", `srun -c "" true`},
		{"srun-option", "srun --no-such true"},
		{"srun-option", "srun"},
		{"mpi-plugin", "srun --mpi=nonesuch true"},
		{"working-directory", "srun -D /no/such false"},
		{"submission-refused", "sbatch -p nonesuch --wrap true"},
		{"segmentation-fault", "srun bash -c 'kill -SEGV $$'"},
		{"aborted", "srun bash -c 'kill -ABRT $$'"},
		{"illegal-instruction", "bash -c 'kill -ILL $$'; true"},
		{killed, "bash -c 'kill -KILL $$'; true"},
		{commandNotFound, "no-such-program"},
		{commandNotFound, "sh -c no-such-program"},
		{"not-bash", "dash -c 'source a'"},
		{"shell-syntax", "bash -c 'if true'"},
		{"unset-variable", "bash -uc 'echo $NONE'"},
		{"empty-variable", "echo >$NONE"},
		{"windows-line-ends", `printf '\r\n' >dos; bash dos`},
		{"interpreter", "echo '#!/no/such' >old; chmod +x old; ./old"},
		{"missing-folder", "cd nowhere"},
		{"disk-full", "cat plain old >/dev/full"},
	}
	script := "#!/bin/bash\nulimit -c 0\n"
	for i, c := range cases {
		script += fmt.Sprintf("{ %s; } >%d.log 2>&1\n", c[1], i)
	}
	c := labtest.Start(t, lab.Config{Layout: "mixed", Extra: []string{lab.FastScheduler}})
	dir := t.TempDir()
	path := writeLog(t, script+"exit 0\n")
	c.WaitState(t, c.RunWith(t, labtest.Options{Dir: dir}, "sbatch", "--mem=1G", path).JobID(t), "COMPLETED")

	var jobs []Job
	for i := range cases {
		jobs = append(jobs, Job{Output: filepath.Join(dir, fmt.Sprintf("%d.log", i)), End: time.Now(), Failed: true})
	}
	for i, got := range Read(jobs) {
		if got.Diagnosis == nil || got.Diagnosis.ID != cases[i][0] {
			t.Errorf("%q: got %+v of\n%s", cases[i], got.Diagnosis, strings.Join(got.Lines, "\n"))
		}
	}
}
