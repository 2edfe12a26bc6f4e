package advise_test

import (
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
)

func TestHowManyCPUsAreFilledIn(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Adds(t, []advisetest.Row{
		{"", "-G1", "--cpus-per-gpu=8"},
		{advisetest.Lends, "-G1", "--cpus-per-gpu=6"},
		{advisetest.Lends + "PartitionName=spare State=DOWN", "-G1", "--cpus-per-gpu=8"},
		{"NodeName=g2 CPUs=16", "-G1", "--cpus-per-gpu=4"},
		{"NodeName=g[1-2] CPUs=30", "-G1", "--cpus-per-gpu=7"},
		{"NodeName=g[1-2] CPUs=28 ThreadsPerCore=2", "-G1", "--cpus-per-gpu=6"},
		{"NodeName=g[1-2] CPUs=4", "-G1", ""},
		{"", "-G1 --mem-per-cpu=8G", "--cpus-per-gpu=4"},
		{"SelectTypeParameters=CR_Core", "-G1 --mem-per-cpu=8G", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N1 -n15", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N1 -n16", ""},
		{"", "--gres=gpu:2 -N1 -n17", ""},
		{"PartitionName=gpu DefCpuPerGPU=2", "-G1", ""},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-G1 --mem-per-cpu=2G", "--cpus-per-gpu=8"},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-G1 --mem-per-cpu=3G", ""},
		{"QOSName=normal MaxTRESPerJob=cpu=10", "--gres=gpu:2", "--cpus-per-gpu=5"},
		{"NodeName=g[1-2] Gres=gpu:a100:4,shard:40", "--gres=shard:2", ""},
	})
}

func TestTheSitesShareOfMemory(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU, Rules: "share = [{cpus = 4, mem = '20G'}]"}.Adds(t, []advisetest.Row{
		{"", "-G1", "--mem-per-gpu=20G --cpus-per-gpu=4"},
		{"", "-G1 -c2", "--mem-per-gpu=20G"},
		{"", "-G1 --mem=1G", "--cpus-per-gpu=4"},
		{"PartitionName=gpu DefMemPerNode=21G", "-G1", "--cpus-per-gpu=4"},
		{"PartitionName=gpu MaxMemPerCPU=8G", "-G1", "--cpus-per-gpu=4"},
		{"NodeName=g2 RealMemory=64G", "--gres=gpu:4", "--cpus-per-gpu=4"},
	})
}

func TestAFillKeepsTheSitesRules(t *testing.T) {
	rule := func(require string) advisetest.Table {
		return advisetest.Table{Conf: advisetest.InGPU, Rules: "rule = [{id = 'r', level = 'warn', require." + require + "}]"}
	}
	rule("cpus_per_gpu = '..5'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=5"}})
	rule("cpus_per_gpu = '10..'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=10"}})
	rule("mem = '..3G'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=3"}})
}

func TestTheReasonForAFill(t *testing.T) {
	reason := func(in advise.Input) (text string) {
		for _, change := range advise.Decide(in).Added {
			text += change.Reason
		}
		return text
	}
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, reason, []advisetest.Row{
		{"", "-G1", "one a100's share of its node; ..."},
		{"NodeName=g[1-2] Gres=gpu:4", "-G1", "one GPU's share of its node; ..."},
		{advisetest.Lends, "-G1", "...less the cores that CPU jobs may borrow..."},
		{"", "-G1 --mem-per-cpu=8G", "with more, their memory would pass ..."},
	})
	advisetest.Table{Conf: advisetest.InGPU, Rules: "share = [{id = 'wide', cpus = 12}]"}.Shows(t, reason, []advisetest.Row{
		{"", "-G1", `...(the site's share "wide")...`},
		{"", "--gres=gpu:4", "the node has too few CPUs for ..."},
	})
}
