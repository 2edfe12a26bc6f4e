package e2e

import (
	"slices"
	"testing"

	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

// Every GPU node has cores to spare, so only the bound keeps CPU jobs off three of the four.
const allRoomy = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
GresTypes=gpu
NodeName=c1 CPUs=16 RealMemory=512000
NodeName=r[1-4] CPUs=40 RealMemory=160000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
PartitionName=cpu Nodes=c1
PartitionName=gpu Nodes=r[1-4]
`

func TestAFloodStrandsAtMostAQuarterOfTheGPUs(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Conf: allRoomy, Extra: []string{lab.FastScheduler}})
	// The flood is decided while the cluster is empty, so no live state holds any of it back.
	var flood []string
	for _, options := range []string{
		"-c8", "-c8 -a1-4", "-c8 -x r1", "-c8 -p all", "-c8 -p all,gpu", "-n8", "-c8 --mem=150G", "-c8 -a1-99",
	} {
		for range 4 {
			flood = append(flood, r.sleeper(t, r.gsub, "--hold "+options))
		}
	}
	r.MustRun(t, "scontrol", append([]string{"release"}, flood...)...)
	r.awaitRunning(t, (16+40)/8)
	r.awaitBackfill(t)
	nodes := slices.Compact(slices.Sorted(slices.Values(r.queue(t, "%N", "-t", "R"))))
	if !slices.Equal(nodes, []string{"c1", "r1"}) {
		t.Fatalf("the flood runs on %v, want c1 and r1", nodes)
	}
	for range 3 {
		r.WaitState(t, r.sleeper(t, r.gsub, "-G2 -c40"), "RUNNING")
	}
}

const twoKindsOfGPUNode = `SelectTypeParameters=CR_Core
GresTypes=gpu
SchedulerParameters=bf_interval=-1,batch_sched_delay=0,sched_interval=1
NodeName=a1 CPUs=8 Gres=gpu:2 Features=small
NodeName=b1 CPUs=32 Gres=gpu:2 Features=large
PartitionName=gpu Nodes=ALL Default=YES
`

// Backfill is off, so that a job starts only if the main scheduler starts it.
func TestSteeringCostsNoJobItsStart(t *testing.T) {
	t.Parallel()
	r := rigOf(t, lab.Config{Conf: twoKindsOfGPUNode})
	const job = "-G1 -c8"
	nodeOfNextJob := func() string { return r.WaitState(t, r.sleeper(t, r.gsub, job), "RUNNING")["NodeList"] }
	if labtest.Version().Has(release.PreferenceStopsQueue) {
		r.WaitState(t, r.sleeper(t, "sbatch", "-G2 -wb1"), "RUNNING")
		id := r.sleeper(t, "sbatch", job+" --prefer=large")
		labtest.WaitFor(t, "the preference to hold the job", func() bool { return r.Job(t, id)["Reason"] != "None" })
		if state := r.Job(t, id)["JobState"]; state != "PENDING" {
			t.Errorf("a job that prefers a busy node is %s, so gsub could steer on this release too", state)
		}
		r.MustRun(t, "scancel", id)
		nodeOfNextJob()
		return
	}
	got := []string{nodeOfNextJob(), nodeOfNextJob(), nodeOfNextJob()}
	if !slices.Equal(got, []string{"b1", "b1", "a1"}) {
		t.Errorf("three jobs ran on %v, want b1 twice and then a1", got)
	}
	r.Reset(t)
	r.sleeper(t, r.gsub, job+" -a1-3")
	r.awaitRunning(t, 3)
	r.Reset(t)
	r.MustRun(t, "scontrol", "update", "NodeName=b1", "State=DRAIN", "Reason=test")
	r.WaitState(t, r.sleeper(t, "sbatch", job+" --prefer=large"), "RUNNING")
}
