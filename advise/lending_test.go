package advise_test

import (
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
)

// scavenges adds a partition over Small's GPU nodes that gives way to all others.
const scavenges = "PreemptType=partition_prio; PartitionName=all PriorityTier=2; PartitionName=cpu PriorityTier=2; " +
	"PartitionName=gpu PriorityTier=2; PartitionName=low Nodes=g[1-2] PriorityTier=1 PreemptMode=REQUEUE; "

func borrowing(in advise.Input) advise.Plan {
	in.Borrow = true
	return advise.Decide(in)
}

func TestWhereAJobBorrows(t *testing.T) {
	const borrowed = "--partition=cpu,low --requeue --open-mode=append"
	const owned = "NodeName=h1 CPUs=8; PartitionName=owner Nodes=h1 PriorityTier=3 AllowGroups=lab; " +
		"PartitionName=low Nodes=h1; "
	advisetest.Table{Conf: scavenges}.Shows(t, func(in advise.Input) string { return advisetest.Words(borrowing(in).Added) }, []advisetest.Row{
		{"", "", borrowed},
		{"", "-p cpu", borrowed},
		{"", "--mem=60G", borrowed},
		{"", "--requeue --open-mode=truncate", "--partition=cpu,low"},
		{"", "-p low", "--requeue --open-mode=append"},
		{"", "--no-requeue", "--partition=cpu"},
		{"", "-p all", offGPUNodes},
		{"", "-G1 -c2", "--partition=gpu"},
		{owned + "NodeName=h1 Gres=gpu:a100:1", "-G1 -c2", "--partition=gpu,low --requeue --open-mode=append"},
		{owned + "NodeName=h1 Gres=gpu:mi210:1", "-G1 -c2", "--partition=gpu"},
		{"PartitionName=low PreemptMode=CANCEL", "", "--partition=cpu"},
		{"PartitionName=low PreemptMode=SUSPEND", "", "--partition=cpu"},
		{"PartitionName=gpu PriorityTier=1", "", "--partition=cpu"},
		{"PartitionName=accel Nodes=g[1-2] MaxCPUsPerNode=30; PartitionName=gpu Nodes=c1", "-p cpu", ""},
		{advisetest.Lends, "", "--partition=cpu,spare,low --requeue --open-mode=append"},
		{"", "--exclusive", ""},
		{"PreemptType=qos", "", "--partition=cpu"},
		{"PartitionName=low MaxTime=60", "-t 60", borrowed},
		{"PartitionName=low MaxTime=60", "-t 61", "--partition=cpu"},
		{"PartitionName=low AllowGroups=lab", "", "--partition=cpu"},
	})
}

func TestOnlyTheOwnersWordBorrows(t *testing.T) {
	advisetest.Table{Conf: scavenges}.Adds(t, []advisetest.Row{{"", "", "--partition=cpu"}, {"", "--requeue", "--partition=cpu"}, {"", "-p cpu,low", ""}})
	advisetest.Table{Conf: scavenges}.Finds(t, "gpu-partition-no-gpu", []advisetest.Row{{"", "-p low", ""}, {"", "-p gpu", "warn: ..."}})
}

func TestWhatABorrowerIsTold(t *testing.T) {
	advisetest.Table{Conf: scavenges}.Shows(t, func(in advise.Input) (said string) {
		for _, f := range borrowing(in).Findings {
			said += f.ID + ": " + f.Message
		}
		return said
	}, []advisetest.Row{
		{"", "", ""},
		{"", "--no-requeue", "conflict: ...--no-requeue..."},
		{"", "-p all", "nothing-to-borrow: ...holds the same GPU nodes..."},
		{"PartitionName=low MaxTime=60", "-t 61", "nothing-to-borrow: ...low allows at most 1 hour..."},
		{"PartitionName=low PreemptMode=CANCEL", "", "nothing-to-borrow: ...no partition that lends..."},
	})
}

func TestTheCostOfRoutingIsSaid(t *testing.T) {
	advisetest.Table{}.Finds(t, "idle-cores", []advisetest.Row{
		{"", "-a1-32", ""},
		{"", "-a1-33", "note: ...off 64 idle CPUs on g[1-2]; wait..."},
		{"", "-a1-33%32", ""},
		{"", "-a1-33 --hold", ""},
		{"", "-a1-33 -p cpu", ""},
		{"NodeName=c[1-2] CPUAlloc=16", "-c8", ""},
		{"NodeName=g[1-2] CPUAlloc=32", "-a1-33", ""},
		{scavenges, "-a1-33", "note: ...; use --gsub-borrow..."},
		{advisetest.Lends, "-a1-48", ""},
		{advisetest.Lends, "-a1-49", "note: ...off 48 idle CPUs..."},
		{advisetest.Lends + "PartitionName=spare MaxTime=60", "-a1-33 -t 90", "note: ...; use --time=1:00:00 to get some of them (partition spare)"},
		{advisetest.Lends, "-a1-33 --mem=6G", "note: ...; use --mem=4G to get some of them (partition spare)"},
	})
}

func TestRestrictedCoresAreLent(t *testing.T) {
	const shared = "PartitionName=gpu PriorityTier=2; PartitionName=shared Nodes=g[1-2] PriorityTier=1"
	advisetest.Table{Conf: "NodeName=g[1-2] RestrictedCoresPerGPU=3 GPUSockets=1; "}.Adds(t, []advisetest.Row{
		{"PartitionName=all Nodes=c[1-2]", "-p gpu -G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"", "-c2 --mem=8G", "--partition=cpu,all"},
		{"", "-c2 --mem=9G", "--partition=cpu"},
		{"", "-p all -c2 --mem=8G", ""},
		{"", "-p all -c2 --mem=9G", offGPUNodes},
		{"NodeName=g2 RestrictedCoresPerGPU=0", "", "--partition=cpu,all --exclude=g2"},
		{advisetest.Lends + "Slurm=26.05", "", "--partition=cpu,spare"},
		{advisetest.Lends + "Slurm=24.11", "", "--partition=cpu"},
		{shared, "", "--partition=cpu,shared"},
		{shared, "-G1", "--partition=gpu --cpus-per-gpu=3 --ntasks=1"},
		{"", "-G1", "--partition=gpu --cpus-per-gpu=3 --ntasks=1"},
	})
	// With no Cores= in gres.conf, the controller keeps nothing.
	advisetest.Table{Conf: "NodeName=g[1-2] RestrictedCoresPerGPU=3"}.Adds(t, []advisetest.Row{{"", "", "--partition=cpu"}, {"", "-G1", "--partition=gpu --cpus-per-gpu=8 --ntasks=1"}})
}
