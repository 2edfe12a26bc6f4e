package layout_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// A row amends clustertest.Small with conf, whose GPU nodes have 32 CPUs, 128G and 4 GPUs.
type row struct{ conf, rules, want string }

func testRows(t *testing.T, show func(layout.Layout) string, rows []row) {
	t.Helper()
	for _, r := range rows {
		rules := cmp.Or(clustertest.Rules(t, r.rules), &site.Rules{})
		l := layout.New(clustertest.Build(t, clustertest.Small, r.conf), rules)
		if got := show(l); got != r.want {
			t.Errorf("[%s] %s:\n got %s\nwant %s", r.conf, r.rules, got, r.want)
		}
	}
}

func names(partitions []*cluster.Partition) string {
	var all []string
	for _, p := range partitions {
		all = append(all, p.Name)
	}
	return strings.Join(all, " ")
}

// last is the partition that a row adds.
func last(l layout.Layout) *cluster.Partition { return &l.Partitions[len(l.Partitions)-1] }

const spare = "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8 "

func TestRoles(t *testing.T) {
	const cpuDefault = "PartitionName=all Nodes=c[1-2]; "
	testRows(t, func(l layout.Layout) string { return string(l.Role(last(l))) }, []row{
		{"PartitionName=p Nodes=c1", "", "cpu"},
		{"PartitionName=p Nodes=c1 MaxCPUsPerNode=4", "", "cpu"},
		{"PartitionName=p Nodes=g1", "", "gpu"},
		{"PartitionName=p Nodes=c1,g1", "", "mixed"},
		{spare, "", "leftover"},
		{spare + "Nodes=c1,g1", "", "leftover"},
		{spare + "MaxCPUsPerNode=28", "", "leftover"}, // all but one CPU for each GPU
		{spare + "MaxCPUsPerNode=32", "", "gpu"},
		{spare + "MaxCPUsPerNode=30", "", "leftover"},
		{spare, "partition.spare.leftover = false", "gpu"},
		{"PartitionName=p Nodes=g1", "partition.p.leftover = true", "leftover"},

		// A cap alone makes no leftover partition.
		{"PartitionName=gpu MaxCPUsPerNode=30", "", "gpu"},
		{"PartitionName=gpu MaxCPUsPerNode=24", "", "gpu"},
		{"PartitionName=gpu Nodes=; PartitionName=a100 Nodes=g1 MaxCPUsPerNode=24", "", "gpu"},
		{"PartitionName=gpu Nodes=; PartitionName=p Nodes=g1 MaxCPUsPerNode=29", "", "gpu"},
		{"NodeName=h1 CPUs=32 Gres=gpu:4; " + spare + "Nodes=h1", "", "gpu"},
		{"NodeName=h1 CPUs=32 Gres=gpu:4; " + spare + "Nodes=g1,h1", "", "gpu"},
		{"PartitionName=test Nodes=g1 MaxCPUsPerNode=8", "", "gpu"},
		{spare + "MaxTime=60 PriorityTier=2", "", "gpu"},
		{spare + "MaxTime=61 PriorityTier=2", "", "leftover"},
		{spare + "MaxTime=60", "", "leftover"},
		{cpuDefault + "PartitionName=gpu Hidden=YES; " + spare, "", "gpu"},

		// Both are capped.
		{cpuDefault + "PartitionName=gpu MaxCPUsPerNode=24; " + spare, "", "leftover"},
		{cpuDefault + "PartitionName=gpu MaxCPUsPerNode=8; " + spare + "MaxCPUsPerNode=24", "", "leftover"},
		{cpuDefault + "PartitionName=gpu MaxCPUsPerNode=24; PartitionName=long Nodes=g[1-2] MaxCPUsPerNode=24", "",
			"gpu"},
		{cpuDefault + "PartitionName=gpu MaxCPUsPerNode=24; PartitionName=gpu-small Nodes=g1 MaxCPUsPerNode=8", "",
			"gpu"},
	})
}

func TestWhoAPartitionIsFor(t *testing.T) {
	const p, preempt = "PartitionName=p Nodes=c1 ", "PreemptType=partition_prio; "
	testRows(t, func(l layout.Layout) string {
		var traits []string
		for trait, has := range map[string]func(*cluster.Partition) bool{
			"ordinary": l.IsOrdinary, "public": l.IsPublic, "private": l.IsPrivate,
			"condo": l.IsCondo, "preemptible": l.Preemptible,
		} {
			if has(last(l)) {
				traits = append(traits, trait)
			}
		}
		slices.Sort(traits)
		return strings.Join(traits, " ")
	}, []row{
		{p, "", "ordinary public"},
		{p, "partition.p.auto = false", ""},
		{p + "Hidden=YES", "", ""},
		{"PartitionName=debug Nodes=c1", "", ""},
		{p + "State=DOWN", "", "ordinary"},
		{p + "ReqResv=YES", "", "ordinary"},
		{p + "AllowQos=long", "", "ordinary"},
		{p + "OverSubscribe=EXCLUSIVE", "", "public"},
		{p + "OverSubscribe=FORCE:4", "", ""},
		{p + "OverSubscribe=FORCE:4; PartitionName=all OverSubscribe=FORCE:4", "", "ordinary public"},
		{p + "ExclusiveUser=YES", "", ""},
		{p + "ExclusiveUser=YES; PartitionName=all ExclusiveUser=YES", "", "ordinary public"},
		{p + "AllowGroups=lab", "", "condo ordinary private"},
		{p + "RootOnly=YES", "", "condo ordinary private"},
		{"NodeName=own CPUs=8; " + p + "Nodes=own AllowAccounts=lab", "", "ordinary private"},
		{p + "AllowGroups=a,b; PartitionName=all AllowGroups=a", "", "ordinary public"},
		{p + "AllowGroups=a; PartitionName=all AllowGroups=a,b", "", "condo ordinary private"},
		{p + "PreemptMode=CANCEL", "", "ordinary public"},
		{p + "PreemptMode=CANCEL; PreemptType=qos", "", "preemptible"},
		{preempt + p + "PreemptMode=CANCEL", "", "ordinary public"},
		{preempt + p + "PreemptMode=CANCEL; PartitionName=gpu PriorityTier=2", "", "ordinary public"},
		{preempt + p + "PreemptMode=CANCEL; PartitionName=cpu PriorityTier=2", "", "preemptible"},
		{preempt + p + "PreemptMode=CANCEL; PartitionName=cpu PriorityTier=3; PartitionName=all PreemptMode=CANCEL", "",
			"ordinary preemptible public"},
		{preempt + p + "PreemptMode=CANCEL; PartitionName=cpu PriorityTier=3; " +
			"PartitionName=all PreemptMode=CANCEL PriorityTier=2", "", "preemptible"},
	})
}

func TestLenders(t *testing.T) {
	testRows(t, func(l layout.Layout) string { return names(l.Lenders()) }, []row{
		{"", "", ""},
		{spare, "", "spare"},
		{spare + "Hidden=YES", "", ""},
		{spare + "AllowGroups=lab", "", ""},
	})
}

func TestSpecialNames(t *testing.T) {
	for name, want := range map[string]bool{
		"debug": true, "GPU-Devel": true, "gputest": true, "dev": true, "a100_dev": true, "fat2": true,
		"gpu": false, "intel": false, "device": false, "general": false,
	} {
		if got := layout.IsSpecial(name); got != want {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestTheOrderOfPreference(t *testing.T) {
	order := func(wantsGPU bool) func(layout.Layout) string {
		return func(l layout.Layout) string {
			all := l.Select(func(*cluster.Partition) bool { return true })
			slices.Reverse(all) // so that a tie does not give the wanted order
			slices.SortStableFunc(all, func(a, b *cluster.Partition) int {
				return l.Rank(a, wantsGPU) - l.Rank(b, wantsGPU)
			})
			return names(all)
		}
	}
	testRows(t, order(false), []row{{`
		PartitionName=short Nodes=c1 MaxTime=4:00:00
		PartitionName=lab   Nodes=c1 AllowGroups=lab
		PartitionName=debug Nodes=c1
		PartitionName=idle  Nodes=c1 PreemptMode=CANCEL; PreemptType=qos
		PartitionName=whole Nodes=c1 OverSubscribe=EXCLUSIVE
		PartitionName=cpu   MaxTime=4:01:00`, "", "cpu all short lab debug idle whole gpu"}})
	testRows(t, order(true), []row{{"PartitionName=cpu Hidden=YES", "", "gpu all cpu"}})
}

func TestShares(t *testing.T) {
	in := func(name string) func(layout.Layout) string {
		return func(l layout.Layout) string {
			s := l.Share(l.ClassesOf(l.Partition("gpu"))[0], l.Partition(name), nil)
			return fmt.Sprintf("%d CPUs, %d not lent, %v", s.CPUs, s.Spare, s.Memory)
		}
	}
	testRows(t, in("gpu"), []row{
		{"", "", "8 CPUs, 8 not lent, 32G"},
		{"NodeName=g[1-2] CPUs=31", "", "7 CPUs, 7 not lent, 32G"},
		{"NodeName=g[1-2] CPUs=28 ThreadsPerCore=2", "", "6 CPUs, 6 not lent, 32G"},
		{"NodeName=g[1-2] CPUs=2", "", "1 CPUs, 1 not lent, 32G"},
		{"PartitionName=gpu MaxCPUsPerNode=30", "", "7 CPUs, 7 not lent, 32G"},
		{"NodeName=g[1-2] Sockets=2; PartitionName=gpu MaxCPUsPerSocket=12", "", "6 CPUs, 6 not lent, 32G"},
		{spare, "", "8 CPUs, 6 not lent, 32G"},
		{spare + "; PartitionName=more Nodes=g[1-2] MaxCPUsPerNode=4", "", "8 CPUs, 5 not lent, 32G"},
		{spare + "State=DOWN", "", "8 CPUs, 8 not lent, 32G"},
		{spare, "partition.spare.leftover = false", "8 CPUs, 8 not lent, 32G"},
		{spare, "share = [{cpus = 10}]", "10 CPUs, 10 not lent, 32G"},
		{spare, "share = [{mem = '20G', when = {gpu_type = 'a100', partition = 'gpu'}}]", "8 CPUs, 6 not lent, 20G"},
		{"", "share = [{cpus = 10, when.gpu_type = 'v100'}]", "8 CPUs, 8 not lent, 32G"},
	})
	testRows(t, in("none"), []row{{spare, "", "8 CPUs, 6 not lent, 32G"}})
	testRows(t, in("spare"), []row{{spare + "MaxCPUsPerNode=24", "", "6 CPUs, 6 not lent, 32G"}})
}

func TestTheLeastNeed(t *testing.T) {
	testRows(t, func(l layout.Layout) string {
		gpu := l.Partition("gpu")
		need := layout.LeastNeed(gpu, l.ClassesOf(gpu)[0])
		return fmt.Sprint(need.GPUs, need.CPUs, need.Memory)
	}, []row{
		{"", "", "1 1 1G"},
		{"NodeName=g[1-2] ThreadsPerCore=2", "", "1 2 2G"},
		{"DefMemPerCPU=100G", "", "1 1 32G"},
		{"DefMemPerNode=0", "", "1 1 1M"},
		{"SelectTypeParameters=CR_Core", "", "1 1 0M"},
	})
}

func TestStranded(t *testing.T) {
	one, two := layout.Need{GPUs: 1, CPUs: 4, Memory: 10}, layout.Need{GPUs: 2, CPUs: 4, Memory: 10}
	for _, c := range []struct {
		gpus, cpus int
		memory     job.MiB
		need       layout.Need
		want       string
	}{
		{3, 12, 30, one, "0: 0 by CPUs, 0 by memory"},
		{3, 11, 30, one, "1: 1 by CPUs, 0 by memory"},
		{3, 12, 29, one, "1: 0 by CPUs, 1 by memory"},
		{3, 8, 10, one, "2: 1 by CPUs, 2 by memory"},
		{3, -8, -20, one, "3: 3 by CPUs, 3 by memory"},
		{0, 0, 0, one, "0: 0 by CPUs, 0 by memory"},
		{4, 7, 20, two, "2: 2 by CPUs, 0 by memory"},
		{4, 8, 19, two, "2: 0 by CPUs, 2 by memory"},
		{3, 12, 0, layout.Need{GPUs: 1, CPUs: 4}, "0: 0 by CPUs, 0 by memory"},
	} {
		s := layout.Stranded(cluster.Idle{GPUs: c.gpus, CPUs: c.cpus, Memory: c.memory}, c.need)
		if got := fmt.Sprintf("%d: %d by CPUs, %d by memory", s.GPUs(), s.ByCPUs, s.ByMemory); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
