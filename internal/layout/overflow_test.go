package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/layout"
)

// roomy adds two nodes with 2 GPUs and far more cores than they use. With them the cluster has 16 GPUs.
const roomy = `NodeName=r[1-2] CPUs=96 RealMemory=512G Gres=gpu:t4:2; NodeName=g3 CPUs=32 Gres=gpu:4
	PartitionName=all Nodes=c[1-2],g[1-3],r[1-2]; PartitionName=gpu Nodes=g[1-3],r[1-2]; `

func TestWhichNodesTakeOverflow(t *testing.T) {
	testRows(t, func(l layout.Layout) string {
		var nodes []string
		for _, o := range l.Overflow() {
			nodes = append(nodes, o.Nodes.String())
		}
		return strings.Join(nodes, " ")
	}, []row{
		{"", "", ""},
		{roomy, "", "r[1-2]"},
		{roomy, "overflow = false", ""},
		{roomy, "routing = false", ""},

		// Twice the usual cores and memory.
		{roomy + "NodeName=r[1-2] CPUs=40 RealMemory=128G", "", "r[1-2]"},
		{roomy + "NodeName=r[1-2] CPUs=39", "", ""},
		{roomy + "NodeName=r[1-2] RealMemory=127G", "", ""},
		{roomy + "NodeName=r[1-2] CPUs=64 ThreadsPerCore=2", "", ""},
		{roomy + "PartitionName=gpu DefCpuPerGPU=25", "", ""},
		{roomy + "PartitionName=gpu DefMemPerGPU=129G", "", ""},
		{roomy, "[[share]]\nwhen.gpu_type = 't4'\ncpus = 25", ""},
		{roomy, "[[share]]\nwhen.gpu_type = 't4'\ncpus = 24", "r[1-2]"},

		// A quarter of the GPUs, the roomiest nodes first, whatever their state.
		{roomy + "NodeName=g3 Gres=gpu:3", "", "r1"},
		{roomy + "NodeName=g3 Gres=gpu:3; NodeName=r1 State=DOWN", "", "r1"},
		{roomy + "NodeName=g3 Gres=gpu:3; NodeName=r2 CPUs=128", "", "r2"},
		{roomy + "NodeName=g[1-3] CPUs=96 RealMemory=512G", "", "r[1-2]"},
		{roomy + "NodeName=g[1-3] CPUs=16 Gres=gpu:1", "", ""},

		// Only what plain sbatch gives to CPU jobs, and only where the site lends nothing.
		{roomy + "PartitionName=all Nodes=c[1-2],g[1-3],r2", "", "r2"},
		{roomy + "PartitionName=all OverSubscribe=EXCLUSIVE", "", ""},
		{roomy + "PartitionName=all ExclusiveUser=YES", "", ""},
		{roomy + spare, "", ""},
		{roomy + "NodeName=g1 RestrictedCoresPerGPU=2 GPUSockets=1", "", ""},
		{roomy + `PreemptType=partition_prio; PartitionName=all PriorityTier=2; PartitionName=gpu PriorityTier=2
			PartitionName=low Nodes=g[1-2] PreemptMode=REQUEUE`, "", ""},
	})
}

func TestAShareLeavesWhatIsLent(t *testing.T) {
	testRows(t, func(l layout.Layout) string {
		classes := l.ClassesOf(l.Partition("gpu"))
		share := l.Share(classes[len(classes)-1], l.Partition("gpu"), nil)
		return fmt.Sprintf("%d of %d, %v of %v", share.Spare, share.CPUs, share.SpareMemory, share.Memory)
	}, []row{
		{"", "", "8 of 8, 32G of 32G"},
		{spare, "", "6 of 8, 24G of 32G"},
		{spare + "MaxMemPerCPU=1G", "", "6 of 8, 30G of 32G"},
		{spare + "MaxMemPerCPU=9G", "", "6 of 8, 24G of 32G"},
		{spare + "MaxMemPerCPU=99G; NodeName=g[1-2] RealMemory=256G", "", "6 of 8, 44G of 64G"},
		{spare + "MaxMemPerCPU=9G; NodeName=g[1-2] RealMemory=256G", "", "6 of 8, 46G of 64G"},
		{spare, "[[share]]\nmem = '10G'", "6 of 8, 10G of 10G"},
		{roomy + "PartitionName=gpu Nodes=r[1-2]", "", "24 of 48, 128G of 256G"},
		{roomy + "PartitionName=gpu Nodes=r[1-2]", "overflow = false", "48 of 48, 256G of 256G"},
	})
}

func TestTheSafestLenderComesFirst(t *testing.T) {
	const wide = "; PartitionName=wide Nodes=r[1-2] MaxCPUsPerNode="
	testRows(t, func(l layout.Layout) string { return names(l.Lenders()) }, []row{
		{roomy + spare + wide + "78", "", "wide spare"},
		{roomy + spare + wide + "6", "", "wide spare"},
		{roomy + spare + wide + "2", "", "spare wide"},
	})
}
