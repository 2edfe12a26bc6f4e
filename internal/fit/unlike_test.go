package fit_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster/clustertest"
	"gsub/internal/fit"
)

func TestUnlikeNodes(t *testing.T) {
	for _, c := range []struct{ old, new, args, want string }{
		{"", "", "", ""},
		{"", "CPUs=64", "", ""},

		{"", "Arch=aarch64", "", "other processors"},
		{"", "Features=ib,ARM", "", "other processors"},
		{"", "Features=cpu_gen:neoverse-v2", "", "other processors"},
		{"", "Features=power9", "", "other processors"},
		{"", "Features=low_power,farm", "", ""},
		{"Arch=aarch64", "", "", "other processors"},
		{"Arch=aarch64", "Features=a64fx", "", ""},
		{"Features=x86_64,avx2,avx512", "Features=x86_64,avx2", "", "other processors"},
		{"Features=avx2", "Features=avx2,avx512", "", ""},
		{"Features=intel", "Features=AMD_EPYC_7763", "", "other processors"},
		{"Features=skylake,rack1", "Features=Skylake,rack2", "", ""},

		{"Gres=gpu:a100:4", "Gres=gpu:a100:8", "-G1", ""},
		{"Gres=gpu:a100:4", "Gres=gpu:mi210:4", "-G1", "other GPUs"},
		{"Gres=gpu:a100:4", "Gres=gpu:mi210:4", "", ""},
		{"Gres=gpu:a100:4", "Gres=gpu:a100:2,gpu:1g.10gb:7", "-G1", "other GPUs"},
		{"Gres=gpu:a100:4", "Gres=gpu:a100:2,gpu:1g.10gb:7", "-G a100:1", ""},
		{"Gres=gpu:a100:4", "Gres=gpu:a100:4 Features=aarch64", "-G a100:1", "other processors"},
		{"Gres=gpu:a100:4 Features=a100_80gb", "Gres=gpu:a100:4 Features=a100_40gb", "-G a100:1", "other GPUs"},
		{"Gres=gpu:a100:4,shard:8", "Gres=gpu:t4:4,shard:8", "--gres=shard:1", "other GPUs"},
		{"Gres=gpu:4 Features=a100,ib", "Gres=gpu:4 Features=ib,a100", "-G1", ""},
		{"Gres=gpu:4 Features=a100", "Gres=gpu:4 Features=mi210", "-G1", "other GPUs"},
		{"Gres=gpu:4", "Gres=gpu:2", "-G1", "other GPUs"},

		{"RealMemory=256G", "RealMemory=32G", "", ""},
		{"RealMemory=256G", "RealMemory=32G", "--mem=0", "less memory"},
		{"RealMemory=256G; DefMemPerNode=0", "RealMemory=32G", "", "less memory"},
		{"RealMemory=256G; DefMemPerNode=0", "RealMemory=32G", "--mem=8G", ""},
		{"RealMemory=32G; DefMemPerNode=0", "RealMemory=256G", "", ""},
		{"RealMemory=256G; SelectTypeParameters=CR_Core", "RealMemory=32G", "", "less memory"},
		{"ThreadsPerCore=2", "", "", "less memory"}, // a core is two CPUs, each with its memory
		{"ThreadsPerCore=2", "", "-c4", ""},
		{"", "ThreadsPerCore=2", "", "other cores or sockets"}, // mpirun would start two ranks
		{"", "ThreadsPerCore=2", "-n1", ""},
		{"SelectTypeParameters=CR_Socket_Memory", "Sockets=4", "", "less memory"},
		{"Sockets=2; SelectTypeParameters=CR_Socket_Memory", "Sockets=2 RealMemory=12G", "-n4", "too little room"},
		{"Sockets=2; SelectTypeParameters=CR_Socket_Memory", "Sockets=2 RealMemory=12G", "-n1", ""},
	} {
		old := "NodeName=old CPUs=16 " + strings.Replace(c.old, "SelectType", "; SelectType", 1)
		s := clustertest.Build(t, old, "NodeName=new CPUs=16 "+c.new,
			"PartitionName=from Nodes=old Default=YES; PartitionName=to Nodes=old,new")
		r := clustertest.Request(s, c.args, "")
		to := fit.In(s, r, s.Partition("to"))
		if to.Nodes() != 2 {
			t.Fatalf("%+v: the job fits on %d nodes", c, to.Nodes())
		}
		got := ""
		for _, unlike := range fit.UnlikeNodes(to, fit.Each(s, r)) {
			got += fmt.Sprint(unlike.Difference)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestACPUJobsNewNodesAreLikeItsCPUNodes(t *testing.T) {
	for from, want := range map[string]int{"c1,g1": 1, "g1": 0} {
		s := clustertest.Build(t, "NodeName=c1 CPUs=16; NodeName=c2 CPUs=16 Arch=aarch64",
			"NodeName=g1 CPUs=16 Arch=aarch64 Gres=gpu:1",
			"PartitionName=from Nodes="+from+" Default=YES; PartitionName=to Nodes=c2")
		r := clustertest.Request(s, "", "")
		if got := fit.UnlikeNodes(fit.In(s, r, s.Partition("to")), fit.Each(s, r)); len(got) != want {
			t.Errorf("from %s: got %v", from, got)
		}
	}
}
