package e2e

import (
	"strings"
	"testing"
	"time"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

const lendingNodes = `
SelectTypeParameters=CR_Core
GresTypes=gpu
NodeName=c1 CPUs=4
PartitionName=all Nodes=ALL Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=cpu Nodes=c1 PriorityTier=2 PreemptMode=OFF
PartitionName=gpu Nodes=g1 PriorityTier=3 PreemptMode=OFF
`

func TestABorrowerGivesWayAndKeepsItsLog(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Extra: []string{lab.FastScheduler}, Conf: "NodeName=g1 CPUs=4 Gres=gpu:1" + lendingNodes + `
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
JobRequeue=0
PartitionName=low Nodes=g1 PriorityTier=1 PreemptMode=REQUEUE
`})
	r.sleeper(t, r.gsub, "-c4")
	r.awaitRunning(t, 1)
	script := r.write(t, "borrower.sh", "#!/bin/bash\n#SBATCH -c4 -o borrower.log\n#GSUB borrow\necho run ${SLURM_RESTART_COUNT:-0}\nexec sleep 600\n")
	r.write(t, "borrower.log", "")
	id := r.Run(t, r.gsub, script).JobID(t)
	labtest.WaitFor(t, "the first run", func() bool { return strings.Contains(r.read(t, "borrower.log"), "run 0") })
	if got := r.Job(t, id); got["Partition"] != "low" || got["NodeList"] != "g1" {
		t.Fatalf("the borrower runs in %s on %s", got["Partition"], got["NodeList"])
	}
	if free := r.MustRun(t, r.gsub, "free", "--json"); !strings.Contains(free, `"usable": 1`) || strings.Contains(free, `"stranded": 1`) {
		t.Errorf("the borrower is said to strand the GPU:\n%s", free)
	}

	gpuJob := r.sleeper(t, r.gsub, "-G1 -c4")
	r.WaitState(t, gpuJob, "RUNNING")
	r.WaitState(t, id, "PENDING")
	r.MustRun(t, "scancel", gpuJob)
	// Slurm holds a requeued job back for two minutes, since its node refuses it just after the last run has ended.
	labtest.WaitFor(t, "the controller to take a new time", func() bool {
		return r.Run(t, "scontrol", "update", "JobId="+id, "StartTime=now+4").Code == 0
	})
	labtest.WaitFor(t, "the second run", func() bool { return strings.Contains(r.read(t, "borrower.log"), "run 1") })
	if log := r.read(t, "borrower.log"); !strings.Contains(log, "run 0") {
		t.Errorf("the restart lost the earlier log: %q", log)
	}
}

func TestRestrictedCoresServeBothKindsOfJob(t *testing.T) {
	t.Parallel()
	labtest.NeedSlurm(t)
	if !labtest.Version().Has(release.RestrictedCores) {
		t.Skip("this release has no RestrictedCoresPerGPU")
	}
	r := rigOf(t, lab.Config{Extra: []string{lab.FastScheduler}, Conf: "NodeName=g1 Sockets=1 CoresPerSocket=12 Gres=gpu:2 RestrictedCoresPerGPU=3\n" +
		"#gres NodeName=g1 Name=gpu File=gpu[0-1] Cores=0-11" + lendingNodes})
	r.sleeper(t, r.gsub, "-c2 -a1-12")
	r.awaitRunning(t, 5)
	for range 2 {
		if got := r.WaitState(t, r.sleeper(t, r.gsub, "--gres=gpu:1"), "RUNNING"); got["NumCPUs"] != "3" {
			t.Errorf("a GPU job got %s CPUs, and 3 are kept for it", got["NumCPUs"])
		}
	}
}

func TestOverflowLeavesAnIdleGPUItsCores(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Extra: []string{lab.FastScheduler}, Conf: `SelectTypeParameters=CR_Core
GresTypes=gpu
NodeName=c1 CPUs=6
NodeName=roomy CPUs=24 RealMemory=128000 Gres=gpu:1
NodeName=tight CPUs=12 RealMemory=128000 Gres=gpu:3
PartitionName=all Nodes=ALL Default=YES
PartitionName=cpu Nodes=c1
PartitionName=gpu Nodes=roomy,tight
`})
	for _, want := range []string{"c1", "roomy", "roomy"} {
		if got := r.WaitState(t, r.sleeper(t, r.gsub, "-c6"), "RUNNING")["NodeList"]; got != want {
			t.Fatalf("a CPU job runs on %s, and not on %s", got, want)
		}
	}
	time.Sleep(2 * time.Second) // so old may the node state be by which gsub lends
	if got := r.Job(t, r.sleeper(t, r.gsub, "-c6"))["Partition"]; got != "cpu" {
		t.Errorf("a job that would leave the GPU 6 cores may run in %s", got)
	}
	r.WaitState(t, r.sleeper(t, r.gsub, "--gres=gpu:1 -c10 -w roomy"), "RUNNING")
}
