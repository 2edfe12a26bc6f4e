package advise_test

import (
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
)

const offGPUNodes = "--exclude=g[1-2]"

func TestWhichCPUPartitionIsChosen(t *testing.T) {
	const second = "PartitionName=other Nodes=c[1-2] "
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{"", "", "--partition=cpu"},
		{"PartitionName=cpu Nodes=c1", "", offGPUNodes},
		{"NodeName=c3 CPUs=8; PartitionName=cpu Nodes=c[1-3]; " + second, "", "--partition=other"},
		{"PartitionName=all MaxTime=2-0; PartitionName=cpu MaxTime=9-0; " + second + "MaxTime=3-0", "-t 10", "--partition=other"},
		{"PartitionName=all MaxTime=4:00:00; PartitionName=cpu MaxTime=4:00:00; " + second + "MaxTime=9-0", "-t 10", "--partition=other"},
		{"PartitionName=cpu AllowGroups=users; " + second, "", "--partition=other"},
		{"PartitionName=cpu ExclusiveUser=YES", "", offGPUNodes},
		{"PartitionName=cpu OverSubscribe=FORCE", "", offGPUNodes},
		{"PartitionName=cpu MaxMemPerCPU=4G", "-c2 --mem=8G", "--partition=cpu"},
		{"PartitionName=cpu MaxMemPerCPU=4G", "-c2 --mem=9G", offGPUNodes},
		{"PartitionName=all Nodes=g[1-2]", "", ""},
	})
	advisetest.Table{Rules: "partition.cpu.auto = false"}.Adds(t, []advisetest.Row{{"", "", offGPUNodes}})
	advisetest.Table{Rules: "partition.cpu.fits.cpus = '..4'"}.Adds(t, []advisetest.Row{{"", "-c4", "--partition=cpu"}, {"", "-c5", offGPUNodes}})
}

func TestAMoveKeepsTheOldDefaults(t *testing.T) {
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{"PartitionName=all DefMemPerCPU=2G", "", "--partition=cpu --mem-per-cpu=2G"},
		{"PartitionName=all DefMemPerCPU=2G", "--mem=1G", "--partition=cpu"},
		{"PartitionName=cpu DefMemPerCPU=2G", "", "--partition=cpu"},
		{"PartitionName=all DefMemPerNode=8G", "", "--partition=cpu --mem=8G"},
		{"PartitionName=all DefaultTime=60; PartitionName=cpu DefaultTime=59", "", "--partition=cpu --time=1:00:00"},
		{"PartitionName=all DefaultTime=60; PartitionName=cpu DefaultTime=60", "", "--partition=cpu"},
		{"PartitionName=all DefaultTime=60; PartitionName=cpu DefaultTime=60", "--deadline=now+2hours", "--partition=cpu"},
		{"PartitionName=all DefaultTime=60; PartitionName=cpu DefaultTime=61", "--deadline=now+2hours", offGPUNodes},
	})
}

func TestTasksStayOnOneNodeWithoutALauncher(t *testing.T) {
	advisetest.Table{}.Adds(t, []advisetest.Row{{"", "-n16", "--partition=cpu"}, {"", "-n17", ""}, {"", "-n17 -p all", ""}})
	advisetest.Table{Script: "srun work"}.Adds(t, []advisetest.Row{{"", "-n17", "--partition=cpu"}, {"", "-n17 -p all", offGPUNodes}})
}

func TestWhoMayUseSpareCores(t *testing.T) {
	advisetest.Table{Conf: advisetest.Lends}.Adds(t, []advisetest.Row{
		{"", "-c8", "--partition=cpu,spare"},
		{"", "-c9", "--partition=cpu"},
		{"", "-c2 --mem=8G", "--partition=cpu,spare"},
		{"", "-c2 --mem=9G", "--partition=cpu"},
		{"PartitionName=spare AllowGroups=users", "", "--partition=cpu"},
	})
	advisetest.Table{Conf: advisetest.Lends, Rules: "partition.spare.fits.mem = '..20G'"}.Adds(t, []advisetest.Row{
		{"", "-c2 --mem=20G", "--partition=cpu,spare"},
		{"", "-c2 --mem=21G", "--partition=cpu"},
	})
	advisetest.Table{Conf: advisetest.Lends, Rules: "partition.spare.leftover = false"}.Adds(t, []advisetest.Row{{"", "", "--partition=cpu"}})
	advisetest.Table{Conf: advisetest.Lends, Rules: "borrower_nice = 100"}.Adds(t, []advisetest.Row{
		{"", "-c8", "--partition=cpu,spare --nice=100"},
		{"", "-c9", "--partition=cpu"},
		{"", "-c8 --nice=5", "--partition=cpu,spare"},
		{"", "-p spare -G1 -c2", ""},
	})
}

func TestTheSitesCPUFeature(t *testing.T) {
	advisetest.Table{Conf: "NodeName=c[1-2] Features=nogpu,ib", Rules: "cpu_feature = 'nogpu'"}.Adds(t, []advisetest.Row{
		{"", "-p all", "--constraint=nogpu"},
		{"NodeName=g1 Features=ib", "-p all -C ib", "--constraint=ib&nogpu"},
		{"NodeName=g1 Features=nogpu", "-p all", offGPUNodes},
	})
}

func TestWhichGPUPartitionIsChosen(t *testing.T) {
	const (
		byNode    = "PartitionName=gpu Nodes=g1; PartitionName=other Nodes=g2 "
		cpuOnly   = "PartitionName=all Nodes=c[1-2]; "
		condo     = "PartitionName=lab Nodes=g[1-2] AllowGroups=users; "
		noDefault = "PartitionName=all Default=NO; "
	)
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{"", "-G1 -c2", "--partition=gpu"},
		{"PartitionName=gpu Nodes=g1", "-G1 -c2", ""},
		{byNode, "-G1 -c2", "--partition=gpu,other"},
		{byNode + "AllowGroups=users", "-G1 -c2", ""},
		{byNode, "--gres=gpu:1 -N2 -c2", ""},
		{cpuOnly, "-G1 -c2", "--partition=gpu"},
		{cpuOnly, "-G9 -c2", ""},
		{cpuOnly + condo, "-G1 -c2", "--partition=gpu"},
		{cpuOnly + condo + "PartitionName=gpu MaxTime=60", "-G1 -c2 -t 90", ""},
		{cpuOnly + "PartitionName=gpu AllowGroups=users", "-G1 -c2", "--partition=gpu"},
		{cpuOnly + byNode + "; NodeName=g1 State=DOWN", "-G1 -c2", "--partition=other"},
		{noDefault, "-G1 -c2", "--partition=gpu"},
	})
}

func TestTheSitesRoutes(t *testing.T) {
	const route = "route = [{id = 'big', when.cpus = '8..', to = 'wide'}]"
	advisetest.Table{Conf: "PartitionName=wide Nodes=c[1-2] Hidden=YES", Rules: route}.Adds(t, []advisetest.Row{
		{"", "-c8", "--partition=wide"},
		{"", "-c7", "--partition=cpu"},
		{"", "-c17", ""},
	})
}

func TestWhyAJobIsLeftAlone(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) string { return advise.Decide(in).Unchanged }, []advisetest.Row{
		{"", "", ""},
		{"", "--exclusive", "it takes whole nodes"},
		{"", "-w c1", "it names its nodes"},
		{"", "--reservation=r", "it uses a reservation"},
		{"", "-p nope", "it names a partition that the cluster lacks"},
		{"", "-M other", "it may go to another cluster"},
		{"", "-t soon", "sbatch will refuse it"},
		{"", "-x c[1", "gsub cannot read its --exclude..."},
	})
	in := advisetest.Table{}.Input(t, advisetest.Row{})
	if in.Advise = true; len(advise.Decide(in).Added) > 0 || advisetest.Words(advise.Decide(in).Advised) != "--partition=cpu" {
		t.Errorf("only advising: %+v", advise.Decide(in))
	}
	if in.Cluster = nil; advise.Decide(in).Compared {
		t.Error("a request was compared with no cluster")
	}
}

// Memory that comes by default is no sure breach of a limit, only a doubt.
func TestOnlyADoubtThatComesWithTheMoveStopsIt(t *testing.T) {
	advisetest.Table{Conf: "QOSName=limited MaxTRESPerJob=mem=8G; PartitionName=cpu QOS=limited"}.Adds(t, []advisetest.Row{
		{"", "-c8", "--partition=cpu"},
		{"", "-c9", offGPUNodes},
		{"PartitionName=all QOS=limited", "-c9", "--partition=cpu"},
	})
}

func TestAnExtraThatSelectsNodesIsNotMoved(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) string {
		in.Cluster.Settings.SchedulerParameters = []string{"extra_constraints"}
		return advisetest.Words(advise.Decide(in).Added)
	}, []advisetest.Row{{"", "", "--partition=cpu"}, {"", "--extra=a=1", ""}})
}

func TestAMoveTakesNoNodeAndNoStart(t *testing.T) {
	const crowded = "NodeName=g[1-2] CPUAlloc=30; "
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{"SelectTypeParameters=CR_Socket_Memory; Slurm=26.05", "-G1", ""},
		{"SelectTypeParameters=CR_Socket_Memory; Slurm=26.05", "-G1 --mem=4G", "--partition=gpu"},
		{"SelectTypeParameters=CR_Socket_Memory; PartitionName=gpu DefCpuPerGPU=2", "-G1 --mem=4G", ""},
		{"SelectTypeParameters=CR_Socket_Memory; Slurm=24.11", "-G1", ""},
		{"SelectTypeParameters=CR_Socket_Memory; Slurm=22.05", "-G1", "--partition=gpu"},
		{"PartitionName=all MinNodes=2", "-G2 -c2", ""},
		{"PartitionName=all MinNodes=2", "-N2 --gres=gpu:1 -c2", "--partition=gpu"},
		{crowded + "PartitionName=gpu DefCpuPerGPU=4", "-G1", "--cpus-per-gpu=2 --ntasks=1"},
		{"PartitionName=gpu DefCpuPerGPU=4", "-G1", "--partition=gpu --cpus-per-gpu=4 --ntasks=1"},
	})
}

func TestAMoveGivesNoOtherHardware(t *testing.T) {
	const (
		arm   = "NodeName=arm1 CPUs=16 Arch=aarch64; PartitionName=cpu Nodes=c[1-2],arm1; "
		small = "NodeName=old1 CPUs=16 RealMemory=8G; PartitionName=cpu Nodes=c[1-2],old1; "
		amd   = "NodeName=amd1 CPUs=32 Gres=gpu:mi210:4; PartitionName=gpu Nodes=g[1-2],amd1; "
		lends = "NodeName=h1 CPUs=32 Gres=gpu:4 Arch=aarch64; PartitionName=gpu Nodes=g[1-2],h1; "
	)
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{arm, "", "--partition=cpu --exclude=arm1"},
		{arm, "--exclude=c2", "--partition=cpu --exclude=c2,arm1"},
		{arm, "--exclude=arm1", "--partition=cpu"},
		{arm + "PartitionName=all Nodes=c[1-2],g[1-2],arm1", "", "--partition=cpu"},
		{small, "", "--partition=cpu"},
		{small + "DefMemPerNode=0", "", "--partition=cpu --exclude=old1"},
		{small + "DefMemPerNode=0", "--mem=1G", "--partition=cpu"},
		{amd, "-G1 -c2", "--partition=gpu --exclude=amd1"},
		{amd, "-G a100:1 -c2", "--partition=gpu"},
		{amd, "-G mi210:1 -c2", "--partition=gpu"},
		{amd + "NodeName=amd1 Gres=gpu:a100:8", "-G1 -c2", "--partition=gpu"},
		{lends + "PartitionName=spare Nodes=g[1-2],h1 MaxCPUsPerNode=8", "", "--partition=cpu,spare --exclude=h1"},
		{lends + "PartitionName=spare Nodes=h1 MaxCPUsPerNode=8", "", "--partition=cpu"},
	})
	advisetest.Table{Rules: "route = [{id = 'all', to = ['cpu']}]"}.Adds(t, []advisetest.Row{
		{arm, "", "--partition=cpu"},
	})
}

func TestARescuedJobGetsProperNodes(t *testing.T) {
	const more = "NodeName=x1 CPUs=32 Gres=gpu:t4:2; PartitionName=more Nodes=x1; "
	const mixedIn = "NodeName=x1 CPUs=32; PartitionName=gpu Nodes=g[1-2],x1; NodeName=x1 "
	const displays = "NodeName=x1 CPUs=32 Gres=gpu:t4:8; PartitionName=visualisation Nodes=x1; "
	advisetest.Table{Conf: "PartitionName=all Nodes=c[1-2]"}.Adds(t, []advisetest.Row{
		{more, "-G1 -c2", "--partition=gpu,more"},
		{more + "NodeName=x1 Features=viz", "-G1 -c2", "--partition=gpu"},
		{more + "NodeName=x1 Gres=gpu:k80:2", "-G1 -c2", "--partition=gpu"},
		{more + "NodeName=x1 Gres=gpu:k80:2", "-G k80:1 -c2", "--partition=more"},
		{more + "NodeName=x1 Gres=gpu:k80:2; NodeName=g[1-2] State=DOWN", "-G1 -c2", "--partition=more"},
		{displays, "-G1 -c2", "--partition=gpu"},
		{displays, "-G8 -N1 -c2", "--partition=visualisation"},
		{displays + "PartitionName=visualisation Nodes=x1,g[1-2] MaxTime=1-0", "-G1 -c2", "--partition=gpu"},
		{mixedIn + "Gres=gpu:1g.10gb:7", "-G1 -c2", "--partition=gpu --exclude=x1"},
		{mixedIn + "Gres=gpu:mi210:4", "-G1 -c2", "--partition=gpu --exclude=x1"},
		{mixedIn + "Gres=gpu:mi250:24", "-G1 -c2", "--partition=gpu --exclude=g[1-2]"}, // a cluster of AMD cards
		{mixedIn + "Gres=gpu:mi210:4", "-N3 --gres=gpu:1 -c2", "--partition=gpu"},
		{mixedIn + "Gres=gpu:a100:4 Arch=aarch64", "-G1 -c2", "--partition=gpu --exclude=x1"},
		{"NodeName=g[1-2] Arch=aarch64", "-G1 -c2", ""},
		{"NodeName=g[1-2] Arch=aarch64", "-G a100:1 -c2", "--partition=gpu"},
		// The job is only too long for the default, whose GPUs it expects.
		{more + "PartitionName=all Nodes=c[1-2],g1 MaxTime=60", "-G1 -c2 -t90", "--partition=gpu"},
	})
}

func TestAMoveKeepsTheTimeAndThePriority(t *testing.T) {
	const weighs = "PriorityWeightPartition=1000; "
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{"PartitionName=all DefaultTime=30", "", "--partition=cpu --time=0:30:00"},
		{"PartitionName=all MaxTime=30", "-G1 -c2", "--partition=gpu --time=0:30:00"},
		{"PartitionName=all DefaultTime=30", "-t90", "--partition=cpu"},
		{"PartitionName=all DefaultTime=30; PartitionName=cpu DefaultTime=30", "", "--partition=cpu"},
		{weighs + "PartitionName=all PriorityJobFactor=10", "", "--exclude=g[1-2]"},
		{weighs + "PartitionName=all PriorityJobFactor=10", "-G1 -c2", ""},
		{weighs + "PartitionName=gpu PriorityJobFactor=10", "-G1 -c2", "--partition=gpu"},
		{"PartitionName=all PriorityJobFactor=10", "-G1 -c2", "--partition=gpu"},
	})
}

// Under CR_Socket each task takes a socket, and the memory of all its CPUs.
func TestTasksThatTakeSeveralSockets(t *testing.T) {
	advisetest.Table{Conf: "Slurm=22.05 SelectTypeParameters=CR_Socket_Memory; NodeName=c[1-2] CPUs=16 Sockets=2 RealMemory=64G; " +
		"NodeName=g[1-2] CPUs=16 Sockets=2 RealMemory=256G"}.Adds(t, []advisetest.Row{
		{"", "-c4 --mem-per-cpu=5G", "--partition=cpu"},
		{"", "-n4 --mem-per-cpu=4G", "--partition=cpu"},
		{"", "-n4 --mem-per-cpu=5G", ""},
	})
}

func TestAFillLooksAtAllTheNodesOfAJob(t *testing.T) {
	const list = "PartitionName=one Nodes=g1; PartitionName=two Nodes=g2; AccountName=root GrpTRES=cpu=32"
	advisetest.Table{}.Adds(t, []advisetest.Row{
		{list, "-p one,two -G1 -n1 -a1-8", "--cpus-per-gpu=4"}, // each partition alone runs only four
		{list, "-p one -G1 -n1 -a1-8", "--cpus-per-gpu=8"},
		{"NodeName=g1 ThreadsPerCore=2", "-p gpu -N2 --gres=gpu:1", ""}, // SLURM_TASKS_PER_NODE is "2,1"
	})
}

func TestACapThatSlurmReadsOtherwise(t *testing.T) {
	const sockets = "Slurm=22.05 SelectTypeParameters=CR_Socket_Memory; PartitionName=all MaxCPUsPerNode=6 "
	advisetest.Table{}.Adds(t, []advisetest.Row{
		// The default runs this job, so the move is no rescue, and keeps its terms.
		{sockets + "DefaultTime=30", "-G1 -c2", "--partition=gpu --time=0:30:00"},
		{"", "-G1 --exclusive=user", "--partition=gpu"},
		{"PartitionName=gpu MaxCPUsPerNode=30", "-G1 --exclusive=user", ""},
	})
}

func TestAMoveKeepsTheTasksOfANode(t *testing.T) {
	const charges = "PartitionName=gpu MaxMemPerCPU=2G; "
	advisetest.Table{Rules: "filling = false"}.Adds(t, []advisetest.Row{
		{"PartitionName=gpu DefCpuPerGPU=4", "-G1", "--partition=gpu --cpus-per-gpu=4 --ntasks=1"},
		{"PartitionName=gpu DefCpuPerGPU=4", "--gres=gpu:2", "--partition=gpu --cpus-per-task=8"},
		{"PartitionName=gpu DefCpuPerGPU=4; PartitionName=all DefCpuPerGPU=2", "-G1", ""},
		{"PartitionName=all DefMemPerNode=4000; PartitionName=gpu DefMemPerNode=8000 MaxMemPerCPU=4000", "-G1 -c1", ""},
		{"PartitionName=gpu DefCpuPerGPU=4", "-G1 -n1", "--partition=gpu"},
		{"PartitionName=gpu DefCpuPerGPU=4", "-G1 -c2", "--partition=gpu"},
		{charges + "Slurm=22.05", "-G1 --mem=8G", ""},
		{charges + "Slurm=22.05", "-G1 --mem=8G -n1", "--partition=gpu"},
		{charges + "Slurm=24.11", "-G1 --mem=8G", "--partition=gpu"}, // its one task gets the CPUs
	})
}
