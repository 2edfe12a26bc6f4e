package harms

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
)

// sideEffect is a site on which a changed job starts, but may do something else than under sbatch, or cost another its start.
type sideEffect struct {
	site
	// outcome submits with sbatch or with gsub, and tells what came of it.
	outcome func(v *venue, submit string) string
	want    string // under both
}

func testSideEffects(t *testing.T, cases map[string]sideEffect) {
	t.Helper()
	sideBySide(t, slices.Sorted(maps.Keys(cases)), func(t *testing.T, name string) {
		c := cases[name]
		v := c.open(t)
		for _, submit := range []string{"sbatch", v.gsub} {
			if got := c.outcome(v, submit); got != c.want {
				t.Errorf("under %s: %q, want %q", filepath.Base(submit), got, c.want)
			}
		}
	})
}

func siteOf(lines ...string) site {
	return site{conf: append([]string{"SelectTypeParameters=CR_Core_Memory", "GresTypes=gpu"}, lines...)}
}

// landing is the outcome that names the job's nodes.
func landing(request string) func(*venue, string) string {
	return func(v *venue, submit string) string {
		f := v.try(1, submit, sleeping(judged, request))
		if len(f.started) != 1 {
			return f.String()
		}
		return f.started[0].nodes
	}
}

// starts submits the requests, and counts the jobs that start.
func (v *venue) starts(submit string, requests ...string) string {
	v.t.Helper()
	var submissions [][]string
	for _, request := range requests {
		submissions = append(submissions, sleeping(judged, request))
	}
	return fmt.Sprint(len(v.try(len(requests), submit, submissions...).started), " started")
}

// occupy submits jobs that are not under test, and gives each the time to start.
func (v *venue) occupy(submit string, requests ...string) {
	v.t.Helper()
	for _, request := range requests {
		v.run(submit, sleeping("running", request)...).JobID(v.t)
		v.settle("running")
	}
}

// In each site the node that the job must not get has the lowest weight, so that Slurm would pick it.
func TestAMoveGivesNoOtherHardware(t *testing.T) {
	t.Parallel()
	testSideEffects(t, map[string]sideEffect{
		"a GPU of another make": {siteOf("DefMemPerCPU=1000",
			"NodeName=c1 CPUs=16 RealMemory=64000",
			"NodeName=nv1 CPUs=32 RealMemory=256000 Gres=gpu:a100:4 Weight=10",
			"NodeName=amd1 CPUs=32 RealMemory=256000 Gres=gpu:mi210:4",
			"PartitionName=main Nodes=c1,nv1 Default=YES",
			"PartitionName=gpu Nodes=nv1,amd1"), landing("--gres=gpu:1 -t5"), "nv1"},
		"ARM nodes in the CPU partition": {siteOf("DefMemPerCPU=1000",
			"NodeName=x1 CPUs=16 RealMemory=64000 Features=x86_64,avx512 Weight=10",
			"NodeName=arm1 CPUs=16 RealMemory=64000 Features=aarch64",
			"NodeName=xg1 CPUs=32 RealMemory=256000 Gres=gpu:a100:4 Features=x86_64,avx512 Weight=20",
			"PartitionName=main Nodes=x1,xg1 Default=YES",
			"PartitionName=cpu Nodes=x1,arm1"), landing("-t5"), "x1"},
		"the whole memory of a smaller node": {siteOf(
			"NodeName=n1 CPUs=16 RealMemory=256000 Weight=10",
			"NodeName=old1 CPUs=16 RealMemory=32000",
			"NodeName=g1 CPUs=32 RealMemory=256000 Gres=gpu:4 Weight=20",
			"PartitionName=main Nodes=n1,g1 Default=YES",
			"PartitionName=cpu Nodes=n1,old1"), landing("-t5"), "n1"},
	})
}

// sbatch refuses this job, so there is nothing to compare with.
func TestARescuedJobGetsProperGPUs(t *testing.T) {
	t.Parallel()
	v := siteOf("DefMemPerCPU=1000",
		"NodeName=c1 CPUs=16 RealMemory=64000",
		"NodeName=w[1-2] CPUs=8 RealMemory=64000 Gres=gpu:rtx2080:1",
		"NodeName=m1 CPUs=32 RealMemory=256000 Gres=gpu:1g.10gb:7",
		"NodeName=t1 CPUs=16 RealMemory=256000 Gres=gpu:v100:4 Weight=10",
		"PartitionName=main Nodes=c1 Default=YES",
		"PartitionName=visualisation Nodes=w[1-2]",
		"PartitionName=accel Nodes=m1,t1").open(t)
	if got := landing("--gres=gpu:1 -t5")(v, v.gsub); got != "t1" {
		t.Errorf("got %s, want t1", got)
	}
}

func TestAMoveGivesNoWorseTerms(t *testing.T) {
	t.Parallel()
	const nodes = `DefMemPerCPU=1000
NodeName=c1 CPUs=16 RealMemory=64000
NodeName=g1 CPUs=16 RealMemory=128000 Gres=gpu:1`
	reserved := site{conf: []string{twoNodes, leftover},
		reservations: []string{"users=root nodes=c1 starttime=now+1hour duration=7-0 flags=maint"}}
	testSideEffects(t, map[string]sideEffect{
		"a lower PriorityJobFactor": {siteOf(nodes,
			"PriorityType=priority/multifactor", "PriorityWeightPartition=10000", "PriorityWeightAge=1000",
			"PartitionName=main Nodes=ALL Default=YES PriorityJobFactor=100",
			"PartitionName=cpu Nodes=c1 PriorityJobFactor=1",
			"PartitionName=gpu Nodes=g1 PriorityJobFactor=1"), keepsItsTurn, "1 started"},
		"a longer default time": {siteOf(nodes,
			"PartitionName=main Nodes=ALL Default=YES DefaultTime=30 MaxTime=7-0",
			"PartitionName=cpu Nodes=c1 MaxTime=7-0"), backfills, "1 started"},
		"a POSIX time zone": {reserved, func(v *venue, submit string) string {
			v.env = []string{"TZ=JST-9"}
			return v.starts(submit, "-t 5:00:00")
		}, "1 started"},
	})
}

// keepsItsTurn queues the job for the only GPU, and a later one behind it.
func keepsItsTurn(v *venue, submit string) string {
	defer v.cancel("later")
	defer v.cancel(judged)
	v.occupy("sbatch", "-G1 -t60")
	v.run(submit, sleeping(judged, "-G1 -t60")...).JobID(v.t)
	v.run("sbatch", sleeping("later", "-G1 -t60")...).JobID(v.t)
	v.cancel("running")
	f := v.settleAfter(judged, 6, func(fate) bool { return false })
	return fmt.Sprint(len(f.started), " started")
}

// backfills leaves a gap of five hours, before a job that waits for all of c1.
func backfills(v *venue, submit string) string {
	defer v.cancel("running")
	v.occupy("sbatch", "-w g1 -G1 -c16 -t600", "-w c1 -c8 -t300", "-p cpu -c16 -t300")
	return v.starts(submit, "")
}
