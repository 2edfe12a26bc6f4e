package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
)

const fillSite = `
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
GresTypes=gpu
NodeName=c1 CPUs=8 RealMemory=32000
NodeName=g[1-2] Sockets=2 CoresPerSocket=48 RealMemory=768000 Gres=gpu:24
NodeName=t1 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=256000 Gres=gpu:8
PartitionName=cpu Nodes=c1
PartitionName=gpu Nodes=g[1-2] Default=YES
PartitionName=capped Nodes=g[1-2] MaxMemPerCPU=8000
PartitionName=threads Nodes=t1
`

func TestAFilledJobHasTheTasksOfAPlainOne(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Conf: fillSite})
	// Each prints the job's CPUs, and then what must not change.
	const show = `echo $SLURM_JOB_CPUS_PER_NODE tasks $SLURM_TASKS_PER_NODE`
	const ranks = `; srun printenv SLURM_NODEID | sort`
	r.write(t, "quiet.sh", "#!/bin/sh\n"+show+"\n")
	r.write(t, "count.sh", "#!/bin/sh\n"+show+` count $SLURM_NTASKS`+ranks+"; srun -N1 printenv SLURM_PROCID\n")
	r.write(t, "steps.sh", "#!/bin/sh\n"+show+ranks+"\n")
	for i, c := range []struct{ command, cpus string }{
		{"sbatch --gres=gpu:1 steps.sh", "4"},
		{"sbatch --gres=gpu:2 count.sh", "8"},
		{"sbatch --gres=gpu:1 -N2 count.sh", "4(x2)"},
		{"sbatch --gres=gpu:2 -N2 --ntasks-per-node=2 steps.sh", "8(x2)"},
		{"sbatch -p capped --gres=gpu:2 --mem=12G steps.sh", "8"},
		{"sbatch -p threads --gres=gpu:1 quiet.sh", "8"},
		{"salloc --gres=gpu:1 sh steps.sh", "4"},
		{"salloc --gres=gpu:2 sh count.sh", "8"},
		{"srun --gres=gpu:2 sh quiet.sh", "8"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			run := func(isChanged bool) (cpus, tasks string) {
				line := c.command
				if args, isBatch := strings.CutPrefix(line, "sbatch "); isBatch {
					// sbatch --wait polls ever more slowly.
					log := "log" + strconv.Itoa(i) + strconv.FormatBool(isChanged)
					line = "sbatch --parsable -o " + log + " " + args
					if isChanged {
						line = "$GSUB" + strings.TrimPrefix(line, "sbatch")
					}
					line = "id=$(" + line + `); while [ -n "$(squeue -hj $id)" ]; do sleep 0.3; done; cat ` + log
				} else if isChanged {
					line = "$GSUB " + line
				}
				cpus, tasks, _ = strings.Cut(r.shell(t, line).Stdout, " ")
				return cpus, tasks
			}
			_, want := run(false)
			if cpus, got := run(true); got != want || !strings.HasPrefix(want, "tasks ") || cpus != c.cpus {
				t.Errorf("it has %s CPUs and %q, want %s and %q", cpus, got, c.cpus, want)
			}
		})
	}
}

func TestAFillGoesByTheNodesAsTheyAreNow(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Conf: fillSite})
	const submit = `$GSUB --parsable -p threads -n1 --gres=gpu:1 --wrap 'sleep 600'`
	awaitStart := func(id string) {
		t.Helper()
		labtest.WaitFor(t, "job "+id+" to start", func() bool { return r.Job(t, id)["JobState"] == "RUNNING" })
	}
	r.shell(t, `$GSUB -H --wrap true`).JobID(t)
	cached := time.Now()
	crowd := r.shell(t, `sbatch -p threads -c48 --wrap 'sleep 600'`).JobID(t)
	awaitStart(crowd)
	time.Sleep(time.Until(cached.Add(2 * time.Second)))

	r.MustRun(t, "sdiag", "-r")
	start := time.Now()
	ids := strings.Fields(r.shell(t, `for i in $(seq 8); do `+submit+` & done; wait`).Stdout)
	asked, most := r.requests(t), 1+int(time.Since(start)/(2*time.Second))
	if n := asked["REQUEST_NODE_INFO"]; n < 1 || n > most || asked["REQUEST_RESERVATION_INFO"] > 0 || len(ids) != 8 {
		t.Errorf("%d submissions asked %v, where %d requests for nodes would do", len(ids), asked, most)
	}
	for _, id := range ids { // with the whole share, two would start
		awaitStart(id)
	}
}
