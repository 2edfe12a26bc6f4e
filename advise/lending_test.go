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
		{"NodeName=g[1-2] CPUAlloc=20", "-G1", "--partition=gpu --cpus-per-gpu=3 --ntasks=1"},
	})
	// With no Cores= in gres.conf, the controller keeps nothing.
	advisetest.Table{Conf: "NodeName=g[1-2] RestrictedCoresPerGPU=3"}.Adds(t, []advisetest.Row{{"", "", "--partition=cpu"}, {"", "-G1", "--partition=gpu --cpus-per-gpu=8 --ntasks=1"}})
}

// roomy adds two nodes with 2 GPUs and far more cores than they use. With them the cluster has 16 GPUs.
const roomy = `NodeName=r[1-2] CPUs=96 RealMemory=384G Gres=gpu:t4:2; NodeName=g3 CPUs=32 Gres=gpu:4
	PartitionName=all Nodes=c[1-2],g[1-3],r[1-2]; PartitionName=gpu Nodes=g[1-3],r[1-2]; `

const fullCPUNodes = "NodeName=c[1-2] CPUAlloc=16; "

func TestWhereACPUJobOverflows(t *testing.T) {
	const overflows, stays = "--partition=cpu,all --exclude=g[1-3]", "--partition=cpu"
	advisetest.Table{Conf: roomy}.Adds(t, []advisetest.Row{
		{"", "", overflows},
		{"", "-x c1", "--partition=cpu,all --exclude=c1,g[1-3]"},
		{"NodeName=g3 Gres=gpu:3", "", "--partition=cpu,all --exclude=g[1-3],r2"},
		{"", "-p cpu", ""},
		{"", "-G1 -c2", "--partition=gpu"},
		{advisetest.Lends, "", "--partition=cpu,spare"},

		// It must suit the nodes.
		{"", "-c4 --mem=16G", overflows},
		{"", "-c4 --mem=17G", stays},
		{"NodeName=c[1-2] CPUs=96 RealMemory=384G", "-c76", overflows},
		{"NodeName=c[1-2] CPUs=96 RealMemory=384G", "-c77", stays},
		{"NodeName=r2 RealMemory=768G", "-c4 --mem=17G", "--partition=cpu,all --exclude=g[1-3],r1"},

		// There must be room now.
		{fullCPUNodes + "NodeName=r[1-2] GresUsed=2 CPUAlloc=92", "-c4", overflows},
		{fullCPUNodes + "NodeName=r[1-2] GresUsed=2 CPUAlloc=93", "-c4", stays},
		{"NodeName=r[1-2] CPUAlloc=93", "-c4", stays},
		{fullCPUNodes + "NodeName=r[1-2] AllocMem=383G", "-c4", stays},
		{fullCPUNodes + "NodeName=r[1-2] State=DRAIN", "-c4", stays},
		{"", "-c4 -a1-46", overflows},
		{"", "-c4 -a1-47", stays},
		{"", "-c4 -a1-999%46", overflows},
		{"NodeName=r[1-2] GresUsed=2 CPUAlloc=2", "-c4 -a1-54", overflows},

		// Each idle GPU keeps 10 cores and 32G.
		{"NodeName=r[1-2] CPUAlloc=72", "-c4", overflows},
		{"NodeName=r[1-2] CPUAlloc=73", "-c4", stays},
		{"NodeName=r2 CPUAlloc=73", "-c4", "--partition=cpu,all --exclude=g[1-3],r2"},
		{"NodeName=r2 AllocMem=317G", "-c4", "--partition=cpu,all --exclude=g[1-3],r2"},
		{"NodeName=r2 GresUsed=2 CPUAlloc=96", "-c4", overflows},

		// With no list to put the CPU nodes first, their weights must, or they must be full.
		{"", "-p all", "--exclude=g[1-3],r[1-2]"},
		{fullCPUNodes, "-p all", "--exclude=g[1-3]"},
		{"NodeName=c[1-2] Weight=1; NodeName=g[1-3],r[1-2] Weight=2", "-p all", "--exclude=g[1-3]"},
		{"NodeName=c[1-2],g[1-3],r[1-2] Weight=1", "-p all", "--exclude=g[1-3],r[1-2]"},
	})
	advisetest.Table{Conf: roomy, Rules: "overflow = false"}.Adds(t, []advisetest.Row{{"", "", stays}})
	advisetest.Table{Conf: roomy, Rules: "borrower_nice = 9"}.Adds(t, []advisetest.Row{
		{"", "", overflows + " --nice=9"},
		{"", "--mem=17G", stays},
	})
}

func TestOverflowGoesByFreshNodeState(t *testing.T) {
	for conf, want := range map[string]bool{"": true, "NodeName=r[1-2] CPUAlloc=96": true, advisetest.Lends: false} {
		plan := advise.Decide(advisetest.Table{Conf: roomy}.Input(t, advisetest.Row{Conf: conf}))
		if plan.RestsOnLoad != want {
			t.Errorf("[%s]: RestsOnLoad is %v", conf, plan.RestsOnLoad)
		}
	}
}

func TestNoOverflowPastNodesThatCannotBeExcluded(t *testing.T) {
	in := advisetest.Table{Conf: roomy + fullCPUNodes}.Input(t, advisetest.Row{Args: "-p all"})
	in.Cluster.Default().Unseen = 1
	plan := advise.Decide(in)
	if len(plan.Held) == 0 || plan.Held[0].Cause != "overflow-unseen-nodes" {
		t.Errorf("added %s, and held back %v", advisetest.Words(plan.Added), plan.Held)
	}
}

func TestALenderMustNotAddCPUs(t *testing.T) {
	const rich = "NodeName=g[1-2] RealMemory=256G; " // 8G for each CPU
	advisetest.Table{Conf: advisetest.Lends}.Adds(t, []advisetest.Row{
		{"PartitionName=spare MaxMemPerCPU=2G", "-c2 --mem=4G", "--partition=cpu,spare"},
		{"PartitionName=spare MaxMemPerCPU=2G", "-c2 --mem=5G", "--partition=cpu"},
		{"PartitionName=spare MaxMemPerCPU=2G", "--mem-per-cpu=3G", "--partition=cpu"},
		{rich, "-c2 --mem=17G", "--partition=cpu"},
		{rich + "PartitionName=spare MaxMemPerCPU=99G", "-c2 --mem=20G", "--partition=cpu,spare"},
		{rich + "PartitionName=spare MaxMemPerCPU=99G", "-c2 --mem=21G", "--partition=cpu"},
	})
}

func TestWhichGPUJobsAreSteered(t *testing.T) {
	// A GPU's share is 8 CPUs and 32G on g[1-3], and 48 CPUs and 192G on r[1-2].
	const kinds = roomy + advisetest.InGPU + `Slurm=26.05; NodeName=g[1-3] Weight=1 Features=intel,small
		NodeName=r[1-2] Weight=1 Features=intel,large; `
	const steered = "--prefer=large"
	advisetest.Table{Conf: kinds}.Adds(t, []advisetest.Row{
		{"", "-G1 -c11", ""},
		{"", "-G1 -c12", steered},
		{"", "--gres=gpu:2 -c19", steered},
		{"", "-G2 -N1 -c19", steered},
		{"", "-G1 -c2 --mem=47G", steered},
		{"", "-G4 -c32", ""},
		{"", "-G1 -c60", ""},
		{"", "-G t4:1 -c12", ""},
		{"NodeName=r2 Features=new", "-G1 -c12", "--prefer=large|new"},
		{"NodeName=r2 Features=new,large", "-G1 -c12", steered},
		{"NodeName=r2 Features=intel", "-G1 -c12", ""},
		{"NodeName=r[1-2] Features=a*2", "-G1 -c12", ""},

		// Wherever it could cost the job, or another, anything.
		{"Slurm=25.11", "-G1 -c12", ""},
		{"", "-G1 -c12 -C intel", ""},
		{"", "-G1 -c12 --prefer=small", ""},
		{"", "-G1 -c12 -p gpu,all", ""},
		{"", "--gres=gpu:1 -N2 -c12", ""},
		{"", "-G2 -n2 -c12", ""},
		{"", "-G1 -c12 --exclusive", ""},
		{"NodeName=r[1-2] Weight=2", "-G1 -c12", ""},
		{"NodeName=r[1-2] Gres=gpu:k80:2", "-G1 -c12", ""},
		{"NodeName=r1 MayBoot=YES", "-G1 -c12", ""},
		{"PreemptType=qos", "-G1 -c12", ""},
		{"PartitionName=gpu TRESBillingWeights=GRES/gpu:t4=9", "-G1 -c12", ""},
		{"NodeName=g[1-3] GresUsed=4; NodeName=r[1-2] GresUsed=2", "-G1 -c12", ""},
	})
	advisetest.Table{Conf: kinds, Rules: "routing = false"}.Adds(t, []advisetest.Row{{"", "-G1 -c12", ""}})
}
