package admin_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"gsub/cmd/internal/admin"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/layout"
)

const twoKinds = `NodeName=c[1-2] CPUs=32; NodeName=a1 CPUs=64 RealMemory=512G Gres=gpu:a100:4
	NodeName=v1 CPUs=16 Gres=gpu:v100:4
	PartitionName=all Nodes=c[1-2],a1,v1 Default=YES; PartitionName=cpu Nodes=c[1-2]; PartitionName=gpu Nodes=a1,v1`

func layoutOf(t *testing.T, rules string, conf ...string) layout.Layout {
	t.Helper()
	return layout.New(clustertest.Build(t, conf...), clustertest.Rules(t, rules+"\n"))
}

func TestWhatEachPointSays(t *testing.T) {
	const capped, a100 = "PartitionName=spare Nodes=a1 MaxCPUsPerNode=32", "[[share]]\nwhen.gpu_type = 'a100'\n"
	for _, test := range []struct{ conf, rules, point, want string }{
		{"", "", "leftover", "PartitionName=leftover Nodes=a1 MaxCPUsPerNode=24 MaxMemPerCPU=10240 PriorityTier=1"},
		{"", a100 + "cpus = 12", "leftover",
			"PartitionName=leftover Nodes=a1 MaxCPUsPerNode=16 MaxMemPerCPU=10240 PriorityTier=1"},
		{"", a100 + "cpus = 16", "leftover", ""},
		{"", a100 + "mem = '122G'", "leftover",
			"PartitionName=leftover Nodes=a1 MaxCPUsPerNode=24 MaxMemPerCPU=1024 PriorityTier=1"},
		{"", a100 + "mem = '128G'", "leftover", ""},
		{"PartitionName=all Nodes=c[1-2]", "partition.gpu.auto = false", "leftover", ""},
		{"PartitionName=all Nodes=c[1-2]; PartitionName=gpu MaxTime=90 MaxCPUsPerNode=62", "", "leftover",
			"PartitionName=leftover Nodes=a1 MaxCPUsPerNode=22 MaxMemPerCPU=10240 PriorityTier=0 MaxTime=1:30:00"},
		{capped, a100 + "cpus = 12", "leftover-cap", "strict PartitionName=spare MaxCPUsPerNode=16"},
		{capped, "", "leftover-memory", "strict PartitionName=spare MaxMemPerCPU=8192"},
		{capped, "partition.spare.leftover = false", "leftover-memory", ""},
		{"", "", "gpu-priority", "PartitionName=gpu PriorityTier=2"},
		{"PartitionName=urgent Nodes=c1 PriorityTier=2", "", "gpu-priority", "strict PartitionName=gpu PriorityTier=2"},
		{"PartitionName=owners Nodes=a1 AllowGroups=lab", "", "gpu-priority",
			"strict PartitionName=gpu PriorityTier=2"},
		{capped + " PriorityTier=5", "", "gpu-priority", "strict PartitionName=gpu PriorityTier=6"},
		{"", "", "node-weights", ""}, // they are not known
		{"NodeName=c[1-2],a1,v1 Weight=1", "", "node-weights", "NodeName=a1,v1 Weight=11"},
		{"NodeName=c[1-2] Weight=50; NodeName=a1 Weight=9; NodeName=v1 Weight=2", "", "node-weights",
			"NodeName=a1 Weight=67; NodeName=v1 Weight=60"},
		{"NodeName=c[1-2] Weight=1; NodeName=a1,v1 Weight=2", "", "node-weights", ""},
		{"NodeName=c[1-2],a1,v1 Weight=1; PartitionName=all Nodes=c[1-2]", "", "node-weights", ""},
		{"", "", "default-cpus", ""},
		{"", a100 + "cpus = 4", "default-cpus", "strict PartitionName=gpu DefCpuPerGPU=4"},
		{"NodeName=a1,v1 Gres=gpu:1", "", "restricted-cores", ""},
		{"", "", "restricted-cores", ""}, // a1 gets a cap
		{capped, "", "restricted-cores", ""},
		{"NodeName=a1 CPUs=16; PreemptType=qos", "", "restricted-cores",
			"strict NodeName=a1,v1 RestrictedCoresPerGPU=4; NodeName=a1,v1 Name=gpu Cores=0-15"},
		{capped + "; NodeName=a1 RestrictedCoresPerGPU=8; Slurm=24.11", "", "two-ways",
			"strict NodeName=a1 RestrictedCoresPerGPU=0"},
		{capped + "; NodeName=a1 RestrictedCoresPerGPU=8; Slurm=26.05", "", "two-ways", ""},
		{"PartitionName=all MaxTime=7-0; PartitionName=gpu MaxTime=2-0; PartitionName=quick Nodes=a1 MaxTime=5:00:00",
			"", "leftover",
			"PartitionName=leftover Nodes=a1 MaxCPUsPerNode=24 MaxMemPerCPU=10240 PriorityTier=1 MaxTime=2-00:00:00"},
		{"JobSubmitPlugins=all_partitions", "", "leftover",
			"strict PartitionName=leftover Nodes=a1 MaxCPUsPerNode=24 MaxMemPerCPU=10240 PriorityTier=1"},
	} {
		got := ""
		for _, point := range admin.Audit(layoutOf(t, test.rules, twoKinds, test.conf), 0).Points {
			if point.ID == test.point {
				got += map[bool]string{true: "strict "}[point.Cost != ""] + strings.Join(texts(point.Lines), "; ")
			}
		}
		if got != test.want {
			t.Errorf("%s, %s: [%s] is %q, want %q", test.conf, test.rules, test.point, got, test.want)
		}
	}
}

func TestRecommendedWays(t *testing.T) {
	// Seven kinds of node, which spare 2, 4, 8 and so on up to 128 CPUs.
	const gpuNodes = "a1,v1,b[1-8],d[1-4],e[1-16],f1,h[1-32]"
	const uneven = `NodeName=a1 CPUs=100; NodeName=v1 CPUs=68; NodeName=b[1-8] CPUs=32 Gres=gpu:4
		NodeName=d[1-4] CPUs=52 Gres=gpu:4; NodeName=e[1-16] CPUs=20 Gres=gpu:4; NodeName=f1 CPUs=164 Gres=gpu:4
		NodeName=h[1-32] CPUs=18 Gres=gpu:4
		PartitionName=gpu Nodes=` + gpuNodes + "; PartitionName=all Nodes=c[1-2]," + gpuNodes
	for _, test := range []struct {
		conf string
		lend admin.Way
		want string
	}{
		{"", "", "capped none"},
		{"NodeName=a1 CPUs=16", "", "preemptible"},
		{"NodeName=a1 CPUs=16; NodeName=c[1-2] CPUs=512", "", "none"},
		{"NodeName=a1 CPUs=16; PreemptType=preempt/qos", "", "none"},
		{"NodeName=v1 RestrictedCoresPerGPU=3", "", "restricted restricted!"},
		{"NodeName=a1 RestrictedCoresPerGPU=3", admin.Capped, "none none"},
		{"PartitionName=spare Nodes=a1 MaxCPUsPerNode=8", admin.Restricted, "none none"},
		{"NodeName=a1,v1 RestrictedCoresPerGPU=3", "", "restricted! restricted!"},
		{"", admin.Preemptible, "preemptible preemptible"},
		{"", admin.Restricted, "restricted none"},
		{"Slurm=23.11", admin.Restricted, "none none"},
		{uneven + "; Slurm=26.05", "", "restricted" + strings.Repeat(" restricted", 6)},
		{uneven + "; Slurm=22.05", "", "capped" + strings.Repeat(" capped", 6)},
	} {
		var got []string
		report := admin.AuditWith(layoutOf(t, "", twoKinds, test.conf), admin.Options{Lend: test.lend})
		for _, offer := range report.Lending {
			way := cmp.Or(string(offer.Way), "none")
			if offer.InPlace {
				way += "!"
			}
			got = append(got, way)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s, --lend=%s: got %q, want %s", test.conf, test.lend, got, test.want)
		}
	}
}

func TestNodesThatAllDifferNeedFewPartitions(t *testing.T) {
	conf := []string{"NodeName=c1 CPUs=8; PartitionName=all Nodes=c1,g[1-40] Default=YES; Slurm=26.05"}
	for i := 1; i <= 40; i++ {
		conf = append(conf, fmt.Sprintf("NodeName=g%d CPUs=%d Gres=gpu:%d", i, 36+2*i, 2+i%7))
	}
	report := admin.Audit(layoutOf(t, "", conf...), 0)
	if added := strings.Count(strings.Join(texts(report.Lines(admin.SlurmConf, true)), "\n"), " Nodes="); added > 6 {
		t.Errorf("%d new partitions", added)
	}
	for _, offer := range report.Lending {
		spare := offer.CPUs - offer.Kept.Cores*offer.GPUs
		if offer.Capped > spare || offer.Kept.Cores < 4 || offer.Restricted != spare {
			t.Errorf("%+v", offer)
		}
	}
}

func TestInitDraftsALimitForEachGPU(t *testing.T) {
	for conf, want := range map[string]string{
		"": `cpus_per_gpu = "..4", mem_per_gpu = "..16G"|cpus_per_gpu = "..16", mem_per_gpu = "..128G"`,
		"NodeName=a1,v1 Gres=gpu:4; PartitionName=gpu DefMemPerNode=32G": `cpus_per_gpu = "..4"`,
	} {
		var got []string
		for line := range strings.Lines(admin.Init(layoutOf(t, "", twoKinds, conf))) {
			if limits, ok := strings.CutPrefix(line, "#require = { "); ok && strings.HasPrefix(limits, "cpus_per_gpu") {
				got = append(got, strings.TrimSuffix(limits, " }\n"))
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %s", conf, got, want)
		}
	}
}
