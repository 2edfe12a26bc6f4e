package harms

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAFillCostsNobodyAStart(t *testing.T) {
	t.Parallel()
	testSideEffects(t, map[string]sideEffect{
		"a node that is crowded since the snapshot": {siteOf("DefMemPerCPU=1000",
			"NodeName=g1 CPUs=32 RealMemory=128000 Gres=gpu:4",
			"PartitionName=main Nodes=ALL Default=YES",
		), func(v *venue, submit string) string {
			defer v.cancel("running")
			v.occupy(submit, "-c24 -t600")
			time.Sleep(2100 * time.Millisecond) // the age that a fill allows the nodes' state
			return v.starts(submit, slices.Repeat([]string{"-G1 -t60"}, 4)...)
		}, "4 started"},
		"CPU jobs that have no other nodes": {siteOf(
			"NodeName=n1 Sockets=1 CoresPerSocket=24 RealMemory=57344 Gres=gpu:2",
			"PartitionName=batch Nodes=n1 Default=YES DefaultTime=24:00:00",
		), func(v *venue, submit string) string {
			defer v.cancel("running")
			v.occupy(submit, "-G1 --mem=8G", "-G1 --mem=8G")
			return v.starts(submit, "--mem=1G -t5")
		}, "1 started"},
	})
}

// fourGPUNodes has two nodes on which a GPU's share is 4 CPUs.
const fourGPUNodes = `DefMemPerCPU=2000
NodeName=c1 Sockets=2 CoresPerSocket=16 RealMemory=128000
NodeName=g[1-2] Sockets=2 CoresPerSocket=8 RealMemory=192000 Gres=gpu:v100:4
PartitionName=all Nodes=ALL Default=YES DefaultTime=60
PartitionName=cpu Nodes=c1 DefaultTime=60
PartitionName=gpu Nodes=g[1-2] DefaultTime=60`

// The world size comes from a library, where no reading of the job's script finds it.
var training = map[string]string{
	"train.py": "import lib.dist\n",
	"lib/dist.py": "import os\n" +
		"print('world', int(os.environ['SLURM_NNODES']) * int(os.environ['SLURM_TASKS_PER_NODE'][0]))\n",
}

func (v *venue) writeAsUser(files map[string]string) {
	v.t.Helper()
	for name, text := range files {
		v.writeIn(v.Ordinary().Home, name, text)
	}
}

// printed is the outcome that runs a script to its end, and returns what it printed on stdout.
func printed(request, body string, files map[string]string) func(*venue, string) string {
	return func(v *venue, submit string) string {
		v.writeAsUser(files)
		v.writeAsUser(map[string]string{"job.sh": "#!/bin/bash\n" + body + "\n"})
		args := append(strings.Fields(request), "-J", judged, "-t2", "-o", "%j.out", "-e", "%j.err", "job.sh")
		logs := filepath.Join(v.Ordinary().Home, v.run(submit, args...).JobID(v.t))
		v.waitForTheEnd(judged)
		complaints, _ := os.ReadFile(logs + ".err")
		v.t.Logf("stderr under %s: %s", filepath.Base(submit), complaints)
		output, _ := os.ReadFile(logs + ".out")
		return strings.Join(strings.Fields(string(output)), " ")
	}
}

func TestAFillChangesNothingInsideTheJob(t *testing.T) {
	t.Parallel()
	const mpirun = "mpirun --allow-run-as-root --bind-to none --mca oob_tcp_if_include lo"
	const submitsAChild = `#!/bin/bash
sbatch -Q -W -t1 -o child.log "$@" --wrap 'srun echo child ran' >/dev/null
cat child.log
`
	// Each step waits until it has seen all four, which only steps that run together can.
	const fourSteps = `mkdir steps-$SLURM_JOB_ID && cd steps-$SLURM_JOB_ID
for i in 1 2 3 4; do
	srun -Q -n1 --exact --gres=gpu:1 --mem-per-cpu=8G sh -c "touch $i
		for try in \$(seq 150); do [ -e 1 -a -e 2 -a -e 3 -a -e 4 ] && echo together && break; sleep 0.1; done" &
done
wait`
	s := siteOf(fourGPUNodes)
	testSideEffects(t, map[string]sideEffect{
		"a world size from the slots": {s, printed("--gres=gpu:1", "python3 train.py", training), "world 1"},
		"a rank on each node": {s,
			printed("-N2 --gres=gpu:1", mpirun+" -np 2 printenv SLURMD_NODENAME | sort", nil), "g1 g2"},
		"the slots of salloc": {s, func(v *venue, submit string) string {
			v.writeAsUser(training)
			command := strings.Fields("salloc -Q --gres=gpu:1 python3 train.py")
			if submit == v.gsub {
				command = append([]string{v.gsub}, command...)
			}
			return strings.TrimSpace(v.run(command[0], command[1:]...).Stdout)
		}, "world 1"},
		"a helper that submits a child": {s,
			printed("--gres=gpu:1", "./next.sh -p cpu", map[string]string{"next.sh": submitsAChild}), "child ran"},
		"steps with memory for each CPU": {s,
			printed("-N1 -n4 --gres=gpu:4 --mem=32G", fourSteps, nil), "together together together together"},
	})
}
