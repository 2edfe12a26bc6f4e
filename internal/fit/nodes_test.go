package fit_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/fit"
	"gsub/internal/job"
)

func TestWhatANodeHolds(t *testing.T) {
	testOutcomes(t, []row{
		{"", "-p cpu -c16 --mem=64G", "sure"},
		{"", "-p cpu -c17", "refused: nodes in cpu offer at most 16 CPUs, and the job needs 17 on one node"},
		{"", "-c33", "refused: nodes in all offer at most 32 CPUs"},
		{"", "-p cpu --mem=65G", "refused: ...at most 64G of memory, and the job needs 65G"},
		{"", "-p cpu -c9 --mem-per-cpu=8G", "refused: ...(8G for each CPU)"},
		{"", "--gres=gpu:2 --mem-per-gpu=65G", "refused: ...(65G for each GPU)"},
		{"", "-p cpu --mincpus=17", "waits: ...needs 17"},
		{"", "--gres=gpu:4", "sure"},
		{"", "--gres=gpu:5", "refused: ...at most 4 GPUs each, and the job needs 5"},
		{"", "--gres=gpu:v100:1", "refused: ...have no v100"},
		{"", "-p cpu -G1", "refused: ...have no GPU"},
		{"", "--gres=gpu:4 --cpus-per-gpu=9", "refused: ...(9 for each GPU)"},
		{"NodeName=c2 Features=ib", "-C ib", "sure"},
		{"NodeName=c2 Features=ib", "-p gpu -C ib", "refused: no nodes in gpu have the features ib"},
		{"", "--sockets-per-node=2", "refused: ...sockets, cores and features"},
		{"PartitionName=cpu MaxCPUsPerNode=8", "-p cpu -c8", "sure"},
		{"PartitionName=cpu MaxCPUsPerNode=8", "-p cpu -c9", "waits: ...8 CPUs (MaxCPUsPerNode)"},
		{"PartitionName=cpu MaxCPUsPerSocket=8", "-p cpu -c9", "maybe"},
		{"PartitionName=cpu MaxMemPerNode=8G", "-p cpu --mem=9G", "waits: ...(MaxMemPerNode)"},
		{"PartitionName=cpu MaxMemPerCPU=2G", "-p cpu --mem=33G", "refused: ...needs 17"},
		{"NodeName=g[1-2] RestrictedCoresPerGPU=2", "-p gpu -c24", "sure"},
		{"NodeName=g[1-2] RestrictedCoresPerGPU=2", "-p gpu -c25", "waits: ...24 CPUs (RestrictedCoresPerGPU)"},
		{"NodeName=g[1-2] RestrictedCoresPerGPU=2", "-p gpu -c26 -G1", "sure"},
		{"SelectTypeParameters=CR_Core", "-p cpu -c16 --mem-per-cpu=8G", "maybe"},
		{"SelectTypeParameters=CR_Core", "-p cpu --mem=65G", "refused"},
		{"", "--threads-per-core=2", "maybe"},
		{"PartitionName=cpu Nodes=c[1-2],cloud[1-9]", "-p cpu -c500", "maybe"},
	})
}

func TestWhatSeveralNodesHold(t *testing.T) {
	testOutcomes(t, []row{
		{"", "-p cpu -n32", "sure"},
		{"", "-p cpu -n33", "waits: 2 nodes in cpu can hold at most 32 tasks of this size, and the job has 33"},
		{"", "-p cpu -N2 -n17", "sure"},
		{"", "-p cpu -N2 -n2 -c16", "sure"},
		{"", "-p cpu -N3", "waits: the job needs 3 nodes, and cpu has 2 nodes"},
		{"", "-N3 -c17", "waits: ...has 2 nodes that can hold its part"},
		{"", "-p cpu -N1-3", "maybe"}, // Slurm grants as many nodes of a range as it can
		{"", "-p cpu -n32 --ntasks-per-node=16", "sure"},
		{"", "-p cpu -n32 --ntasks-per-node=8", "waits: the job needs 4 nodes"},
		{"", "-G8", "sure"},
		{"", "-G9", "waits: 2 nodes in all can give this job at most 8 GPUs, and it needs 9"},
		{"", "-G5 -N1", "refused: ...at most 4 GPUs each"},
		{"", "-G6 --gpus-per-node=2", "waits: the job needs 3 nodes"},
		{"", "-G1 -N2", "refused: --gpus counts for the whole job"},
		{"", "-G4 --gpus-per-task=2 -c16", "sure"},
		{"", "-G8 --ntasks-per-gpu=8", "sure"},
		{"", "-n9 --ntasks-per-gpu=1", "waits"},
		{"", "-n2 --ntasks-per-node=3 --gpus-per-task=1", "waits: with GPUs for each task"},
		{"", "-G1 -n40", "maybe"},
		{"Slurm=24.05", "-G1 -N1-2 -n40", "maybe"},
		{"Slurm=24.11", "-G1 -N1-2 -n40", "refused"},
		{"Slurm=22.05", "-O -n2 -c2", "sure"},
		{"Slurm=24.11", "-O -n2 -c2", "waits: Slurm 24.11 never starts a job with --overcommit"},
		{"", "-O --ntasks-per-node=2 -c2", "waits: ...--overcommit"},
		{"", "-O --ntasks-per-node=1 -c2", "sure"},
		{"", "-O -n2 -N2 -c2", "sure"},
		{"", "-p cpu -x c1", "sure"},
		{"", "-p cpu -x c[1-2]", "waits: cpu has no node that the job may use"},
		{"", "-w c1 -c17", "refused: the nodes of --nodelist offer at most 16 CPUs"},
		{"", "-p cpu -w g1", "waits: cpu has none of the nodes of --nodelist"},
		{"", "--contiguous", "maybe"},
		{"", "--gpus-per-socket=1 --sockets-per-node=1", "maybe"},
	})
}

func TestWhatAJobIsCharged(t *testing.T) {
	const threads = "NodeName=g[1-2] ThreadsPerCore=2 Sockets=2; "
	slot := func(f fit.Fit) string {
		return fmt.Sprintf("%d CPUs, %v, %d GPUs", f.Slots[0].CPUs, f.Slots[0].Memory, f.Slots[0].GPUs)
	}
	testRows(t, slot, []row{
		{"", "-p gpu -n2 -c3", "6 CPUs, 6G, 0 GPUs"},
		{"", "-p gpu -N2 -n6", "3 CPUs, 3G, 0 GPUs"},
		{"", "-p gpu -O -n6", "1 CPUs, 1G, 0 GPUs"},
		{"", "-p gpu --mincpus=6", "6 CPUs, 6G, 0 GPUs"},
		{"", "-p gpu --mincpus=6 -n1", "1 CPUs, 1G, 0 GPUs"},
		{"", "-p gpu --mem=0", "1 CPUs, 128G, 0 GPUs"},
		{"", "-p gpu --exclusive --mem=1G", "32 CPUs, 1G, 0 GPUs"},
		{"", "-p gpu --exclusive --mem-per-cpu=2G", "32 CPUs, 64G, 0 GPUs"},
		{"", "-p gpu -G2 --cpus-per-gpu=3 --mem-per-gpu=5G", "6 CPUs, 10G, 2 GPUs"},
		{"PartitionName=gpu DefCpuPerGPU=4 DefMemPerGPU=9G", "-p gpu -G2", "8 CPUs, 18G, 2 GPUs"},
		{"PartitionName=gpu DefCpuPerGPU=4", "-p gpu -G2 -c1", "1 CPUs, 1G, 2 GPUs"},
		{"PartitionName=gpu DefMemPerNode=0", "-p gpu", "1 CPUs, 128G, 0 GPUs"},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-p gpu --mem-per-cpu=6G", "3 CPUs, 6G, 0 GPUs"},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-p gpu --mem=7G", "4 CPUs, 7G, 0 GPUs"},
		{threads, "-p gpu -c3", "4 CPUs, 4G, 0 GPUs"},
		{threads, "-p gpu -n3", "4 CPUs, 4G, 0 GPUs"},
		{threads + "SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE", "-p gpu -n3", "6 CPUs, 3G, 0 GPUs"},
		{threads, "-p gpu -c3 --threads-per-core=1", "6 CPUs, 3G, 0 GPUs"},
		{threads, "-p gpu -n3 --ntasks-per-core=1", "6 CPUs, 3G, 0 GPUs"},
		{threads + "SelectTypeParameters=CR_CPU_Memory", "-p gpu -c3", "3 CPUs, 3G, 0 GPUs"},
		{threads + "SelectTypeParameters=CR_Socket_Memory", "-p gpu -c3", "16 CPUs, 16G, 0 GPUs"},
	})
}

func TestLiveState(t *testing.T) {
	state := func(f fit.Fit) string { return fmt.Sprintf("sure %v, up %v, now %v", f.Sure(), f.Up(), f.Now()) }
	const free, busy, down = "sure true, up true, now true", "sure true, up true, now false", "sure false, up false, now false"
	testRows(t, state, []row{
		{"NodeName=c[1-2] CPUAlloc=12", "-p cpu -c4", free},
		{"NodeName=c[1-2] CPUAlloc=12", "-p cpu -c5", busy},
		{"NodeName=c[1-2] AllocMem=60G", "-p cpu --mem=4G", free},
		{"NodeName=c[1-2] AllocMem=60G", "-p cpu --mem=5G", busy},
		{"NodeName=g[1-2] GresUsed=3", "--gres=gpu:1", free},
		{"NodeName=g[1-2] GresUsed=3", "--gres=gpu:2", busy},
		{"PartitionName=cpu MaxCPUsPerNode=8; NodeName=c[1-2] CPUAlloc=6 Held=cpu=6", "-p cpu -c3", busy},
		{"NodeName=c1 State=DOWN", "-p cpu", free},
		{"NodeName=c1 State=DOWN", "-p cpu -x c2", down},
		{"NodeName=c1 State=RESERVED", "-p cpu -N2", down},
	})
}

func TestCPUNodesAlone(t *testing.T) {
	show := func(f fit.Fit) string {
		return fmt.Sprintf("all %v, one %v", f.MayFit(fit.UpCPUNodes), f.OnOneNode(fit.UpCPUNodes))
	}
	testRows(t, show, []row{{"", "-n16", "all true, one true"}, {"", "-n17", "all true, one false"}, {"", "-n33", "all false, one false"}})
	f := row{args: "-n17"}.fit(t)
	if several, one := f.CPUNodeObstacle(false), f.CPUNodeObstacle(true); several != nil || !strings.HasPrefix(one.Text, "CPU nodes in all offer at most 16") {
		t.Errorf("on several nodes %+v, on one %+v", several, one)
	}
}

func TestWhichPartitionsAreAsked(t *testing.T) {
	s := clustertest.Build(t, clustertest.Small, "PartitionName=secret Nodes=c1 Hidden=YES")
	for _, c := range []struct {
		ask        func(*cluster.Snapshot, *job.Request) []fit.Fit
		args, want string
	}{
		{fit.Each, "", "[all] of [all]"},
		{fit.Each, "-p gpu,nope,secret,cpu", "[gpu secret cpu] of [gpu secret cpu]"},
		{fit.Each, "-p cpu -G1", "[] of [cpu]"},
		{fit.Everywhere, "-p cpu -G1", "[all gpu] of [all cpu gpu]"},
	} {
		fits := c.ask(s, clustertest.Request(s, c.args))
		usable := fit.Usable(fits)
		if got := fmt.Sprint(fit.Names(usable), " of ", fit.Names(fits)); got != c.want || fit.AnyOK(fits) != (len(usable) > 0) {
			t.Errorf("%s: %s, want %s", c.args, got, c.want)
		}
	}
}

func TestAListTakesItsFirstMembersDefaultTime(t *testing.T) {
	s := clustertest.Build(t, clustertest.Small, "PartitionName=gpu DefaultTime=90; PartitionName=cpu MaxTime=60")
	if got := outcome(fit.Each(s, clustertest.Request(s, "-p gpu,cpu"))[1]); !strings.HasPrefix(got, "waits: cpu allows at most 1 hour") {
		t.Errorf("in cpu it %s", got)
	}
}
