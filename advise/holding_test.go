package advise_test

import (
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/cluster"
)

// addedOrHeld shows the added options, and then each reason to hold back.
func addedOrHeld(in advise.Input) string {
	plan := advise.Decide(in)
	text := advisetest.Words(plan.Added)
	for _, held := range plan.Held {
		text += " (no " + held.ID + ": " + held.Reason + ")"
	}
	return text
}

func TestLimitsCapTheFill(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, addedOrHeld, []advisetest.Row{
		{"QOSName=normal GrpTRES=cpu=9000,mem=9000G MaxJobsPerUser=500 GrpTRESMins=cpu=9000000", "-G1 -t60", "--cpus-per-gpu=8 --ntasks=1"},
		{"QOSName=normal MaxTRESPerUser=cpu=16,gres/gpu=4", "-G1 -a 1-4", "--cpus-per-gpu=4 --ntasks=1"},
		{"QOSName=normal MaxTRESPerUser=cpu=16,gres/gpu=4", "--gres=gpu:2", "--cpus-per-task=8"},
		{"QOSName=normal MaxTRESMinsPerJob=cpu=180", "-G1 -t60", "--cpus-per-gpu=3 --ntasks=1"},
		{"AccountName=root GrpTRES=cpu=6", "-G1 -a 1-2", "--cpus-per-gpu=3 --ntasks=1"},
		// Jobs that share a node count it once, so all four may run, and must share the CPUs.
		{"QOSName=normal MaxTRESPerUser=cpu=16,node=1", "-G1 -a 1-4", "--cpus-per-gpu=4 --ntasks=1"},
		// Three CPUs come as two cores, with the memory of four.
		{"SelectTypeParameters=CR_CPU_Memory; NodeName=g[1-2] ThreadsPerCore=2; QOSName=normal MaxTRESPerUser=mem=6G", "-G1 -a 1-2", "--cpus-per-gpu=2 --ntasks=1"},
		{"AccountName=root GrpTRES=cpu=1", "-G1", " (no fill: ...GrpTRES...)"},
		// A budget of two such jobs does not keep a third from starting beside them.
		{"AccountName=root GrpWall=130; QOSName=normal GrpTRES=cpu=18", "-G1 -t60 -a 1-3", "--cpus-per-gpu=6 --ntasks=1"},
		// Two CPUs cost no more than one on g1, but they do on g2.
		{"NodeName=g1 ThreadsPerCore=2; AccountName=root GrpTRES=billing=5(4)", "-G1", " (no fill: ...)"},
	})
}

func TestAMoveStatesNoTimeThatAQuotaWouldHaveLowered(t *testing.T) {
	const conf = "PartitionName=all MaxTime=480; PartitionName=cpu DefaultTime=10; "
	advisetest.Table{Conf: conf}.Shows(t, addedOrHeld, []advisetest.Row{
		{"QOSName=normal GrpWall=500", "", "--partition=cpu --time=8:00:00"},
		{"QOSName=normal GrpWall=50", "", "--exclude=g[1-2] (no route: ...GrpWall...)"},
		{"AccountName=root GrpTRESMins=cpu=900", "-c2", "--exclude=g[1-2] (no route: ...GrpTRESMins...)"},
		{"QOSName=normal GrpWall=50", "-t30", "--partition=cpu"},
	})
}

func TestNoMoveWhereALimitTurnsOnTheNode(t *testing.T) {
	const conf = "NodeName=g1 RealMemory=64G; NodeName=g2 RealMemory=256G; "
	advisetest.Table{Conf: conf}.Shows(t, addedOrHeld, []advisetest.Row{
		{"QOSName=normal MaxTRESPerJob=mem=300G", "-G1 -c2 --mem=0", "--partition=gpu"},
		{"QOSName=normal MaxTRESPerJob=mem=100G", "-G1 -c2 --mem=0", " (no route: ...has a limit of 100G...)"},
	})
}

func TestTheSystemsCoresMayCountAgainstACap(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU + "NodeName=g[1-2] CoreSpecCount=2; PartitionName=gpu MaxCPUsPerNode=28; "}.Shows(t, addedOrHeld, []advisetest.Row{
		{"Slurm=22.05", "--gres=gpu:4", "--cpus-per-task=28"},
		{"Slurm=24.11", "--gres=gpu:4", "--cpus-per-task=24"},
		{"Slurm=24.11", "--gres=gpu:1", "--cpus-per-gpu=6 --ntasks=1"},
		{"Slurm=26.05", "--gres=gpu:4", "--cpus-per-task=28"},
	})
}

func TestAJobWithGPUsOnFewNodesIsFilledOnlyIfItStartsAtOnce(t *testing.T) {
	const held, filled = " (no fill: ...--gpus-per-node is filled)", "--cpus-per-gpu=8"
	advisetest.Table{Conf: advisetest.InGPU + "Slurm=26.05; "}.Shows(t, addedOrHeld, []advisetest.Row{
		{"", "-G2 -N1 -n2", filled},
		{"NodeName=g1 GresUsed=2", "-G2 -N1 -n2", filled},
		{"NodeName=g1 GresUsed=4", "-G2 -N1 -n2", filled},
		{"NodeName=g1 GresUsed=3", "-G2 -N1 -n2", held},
		{"NodeName=g1 GresUsed=3", "-G2 -n1", held},
		{"NodeName=g[1-2] GresUsed=4", "-G2 -N1 -n2", held},
		{"", "-G3 -N1 -a 1-2 -n2", held},
		{"", "-G2 -N1 --hold -n2", held},
		{"NodeName=g1 GresUsed=3", "-G2 -N1 -x g1 --hold -n2", filled},
		{"NodeName=g1 GresUsed=3", "-G2 -n2", filled},
		{"NodeName=g1 GresUsed=3", "--gpus-per-node=2 -n2", filled},
		{"NodeName=g1 GresUsed=3; Slurm=24.11", "-G2 -N1 -n2", filled},
		{"NodeName=g1 GresUsed=3", "-G2 -N1", "--cpus-per-task=16"},
	})
}

func TestAFillNeverCostsAStart(t *testing.T) {
	const secondFull = "NodeName=g2 CPUAlloc=32 GresUsed=4; "
	advisetest.Table{Conf: advisetest.InGPU + secondFull}.Shows(t, addedOrHeld, []advisetest.Row{
		{"NodeName=g1 CPUAlloc=24 GresUsed=3", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3", "-G1", "--cpus-per-gpu=5 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=26 GresUsed=2", "-G1", "--cpus-per-gpu=3 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=1 AllocMem=125G GresUsed=3", "-G1", "--cpus-per-gpu=3 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=31 GresUsed=3", "-G1", " (no fill: too few CPUs...)"},
		{"NodeName=g1 CPUAlloc=31 GresUsed=3", "-G1 --hold", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=32 GresUsed=4", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3; NodeName=g2 CPUAlloc=0 GresUsed=0", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3; NodeName=g2 CPUAlloc=0 GresUsed=0", "-G1 -a 1-5", "--cpus-per-gpu=5 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=26 GresUsed=2; NodeName=g2 CPUAlloc=0 GresUsed=0", "-N2 --gres=gpu:1 -a 1-2", "--cpus-per-task=3"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3; NodeName=g2 CPUAlloc=1 GresUsed=0; PartitionName=gpu ExclusiveUser=YES",
			"-G1", "--cpus-per-gpu=5 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3; NodeName=g2 CPUAlloc=0 GresUsed=0; PartitionName=gpu ExclusiveUser=YES",
			"-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g1 CPUAlloc=30; NodeName=g2 CPUAlloc=0 GresUsed=0", "-N2 --gres=gpu:1 -a 1-2", " (no fill: too few CPUs...)"},
		{"NodeName=g1 CPUAlloc=27 GresUsed=3; NodeName=g2 CPUAlloc=0 GresUsed=0; ReservationName=r Nodes=g2 StartTime=9 EndTime=99",
			"-G1 -t10", "--cpus-per-gpu=5 --ntasks=1"},
	})
}

func TestAMoveCostsTheJobNothing(t *testing.T) {
	const kept = offGPUNodes + " (no route: "
	advisetest.Table{}.Shows(t, addedOrHeld, []advisetest.Row{
		{"PartitionName=cpu QOS=part; QOSName=part MaxJobsPerUser=1", "", kept + "...MaxJobsPerUser=1)"},
		{"PartitionName=all PriorityTier=2", "", kept + "...PriorityTier would fall from 2 to 1)"},
		{"PartitionName=cpu MaxCPUsPerNode=8", "", kept + "...fewer such jobs on c[1-2])"},
		{"PartitionName=cpu TRESBillingWeights=CPU=10", "-c2", kept + "...billing would rise from 2 to 20...)"},
		{"PartitionName=cpu TRESBillingWeights=CPU=1", "-c2", "--partition=cpu"},
		{"PartitionName=all OverSubscribe=YES:4", "-s", kept + "...OverSubscribe=YES:4...)"},
		{"PartitionName=all OverSubscribe=YES:4", "", kept + "...could keep this one off its node)"},
		{"PartitionName=all OverSubscribe=YES:4", "-G1", "--cpus-per-gpu=8 --ntasks=1 (no route: ...could keep this one off its node)"},
		{"PartitionName=all OverSubscribe=YES:1", "", "--partition=cpu"},
		{"PartitionName=all OverSubscribe=YES:4; PartitionName=cpu OverSubscribe=YES:4", "-s", "--partition=cpu"},
		{"PartitionName=cpu OverSubscribe=YES:4", "", "--partition=cpu"},
		{advisetest.Lends + "PartitionName=spare TRESBillingWeights=CPU=2", "", "--partition=cpu (no route: ...billing...)"},
		{advisetest.Lends + "PartitionName=spare QOS=part; QOSName=part MaxSubmitJobsPerUser=2", "", "--partition=cpu (no route: ...MaxSubmitJobsPerUser=2)"},
	})
	advisetest.Table{Rules: "route = [{id = 'r', to = 'cpu'}]"}.Shows(t, addedOrHeld, []advisetest.Row{
		{"PartitionName=cpu TRESBillingWeights=CPU=10", "", "--partition=cpu"},
		{"PartitionName=cpu QOS=part; QOSName=part MaxJobsPerUser=1", "", " (no r...: ...MaxJobsPerUser=1)"},
	})
}

func TestAMoveNeedsNoMoreNodesThanAccountingAllows(t *testing.T) {
	advisetest.Table{Script: "srun ./simulate"}.Adds(t, []advisetest.Row{
		{"QOSName=normal MaxTRESPerJob=node=1", "-n24", ""},
		{"QOSName=normal MaxTRESPerJob=node=2", "-n24", "--partition=cpu"},
		{"QOSName=normal MaxTRESPerJob=node=1", "-n16", "--partition=cpu"},
		{"QOSName=normal MaxTRESPerUser=node=1", "-n24", ""},
		{"AccountName=root GrpTRES=node=1", "-n24", ""},
	})
}

func TestAMoveMeetsWhatIsBusyOnTheNode(t *testing.T) {
	const memory, sockets = "PartitionName=gpu DefMemPerGPU=12000; NodeName=g1 ", "PartitionName=gpu MaxCPUsPerSocket=8; NodeName=g1 "
	advisetest.Table{Conf: "NodeName=g2 CPUAlloc=32 GresUsed=4; "}.Adds(t, []advisetest.Row{
		{memory + "CPUAlloc=1 AllocMem=120G", "-G1 -c1 --mem=2G", ""},
		{memory + "CPUAlloc=1 AllocMem=120G", "-G1 -c1 --mem-per-gpu=2G", "--partition=gpu"},
		{memory + "CPUAlloc=1 AllocMem=64G", "-G1 -c1 --mem=2G", "--partition=gpu"},
		{sockets + "Sockets=2 CPUAlloc=8", "-G1 -c1", ""},
		{sockets + "Sockets=2 CPUAlloc=4", "-G1 -c1", "--partition=gpu"},
	})
}

func TestBusyCPUsMayCountAgainstACap(t *testing.T) {
	const conf = "NodeName=g2 CPUAlloc=32 GresUsed=4; PartitionName=gpu MaxCPUsPerNode=16; "
	const stays = "--cpus-per-gpu=... (no route: ...MaxCPUsPerNode=16 may be used up...)"
	advisetest.Table{Conf: conf}.Shows(t, addedOrHeld, []advisetest.Row{
		{"Slurm=26.05; NodeName=g1 CPUAlloc=16 GresUsed=1", "-G1", stays},
		{"Slurm=24.11; NodeName=g1 CPUAlloc=16", "-G1", stays},
		{"Slurm=26.05; NodeName=g1 CPUAlloc=16", "-G1", "--partition=gpu --cpus-per-gpu=4 --ntasks=1"},
		{"Slurm=26.05; NodeName=g1 CPUAlloc=4 GresUsed=1", "-G1", "--partition=gpu --cpus-per-gpu=4 --ntasks=1"},
		{"Slurm=26.05; NodeName=g1 CPUAlloc=16 GresUsed=4", "-G1", "--partition=gpu --cpus-per-gpu=4 --ntasks=1"},
		{"Slurm=26.05; NodeName=g1 CPUAlloc=14 GresUsed=3", "-p gpu -G1", "--cpus-per-gpu=2 --ntasks=1"},
		{"Slurm=24.11; NodeName=g1 CPUAlloc=8", "-p gpu -G1", "--cpus-per-gpu=2 --ntasks=1"},
		{"Slurm=26.05; NodeName=g1 CPUAlloc=8", "-p gpu -G1", "--cpus-per-gpu=4 --ntasks=1"},
		// If all these counted, the job would not start unfilled either.
		{"Slurm=26.05; NodeName=g1 CPUAlloc=20 GresUsed=1", "-p gpu -G1", "--cpus-per-gpu=4 --ntasks=1"},
	})
}

func TestAMoveKeepsWhatAllPartitionsWouldOffer(t *testing.T) {
	const moreGPUs, moreCPUs = "NodeName=d1 CPUs=32 Gres=gpu:4; PartitionName=debug Nodes=d1", "NodeName=d1 CPUs=32; PartitionName=debug Nodes=d1"
	advisetest.Table{Conf: "JobSubmitPlugins=all_partitions; "}.Shows(t, addedOrHeld, []advisetest.Row{
		{"", "", "--partition=cpu"},
		{"", "-G1 -c2", "--partition=gpu"},
		{moreGPUs, "", "--partition=cpu"},
		{moreGPUs, "-G1 -c2", " (no route: ...the nodes of debug)"},
		{moreGPUs + " AllowGroups=others", "-G1 -c2", "--partition=gpu"},
		{moreGPUs + " MaxTime=10", "-G1 -c2 -t20", "--partition=gpu"},
		{moreCPUs, "", offGPUNodes + " (no route: ...the nodes of debug)"},
		{"PartitionName=all DefMemPerGPU=12G; QOSName=normal GrpTRES=mem=27G", "-G1 -c2 -a 1-3", " (no route: ...the terms of gpu...GrpTRES...)"},
	})
}

func TestAListKeepsALimitOnNodes(t *testing.T) {
	advisetest.Table{Conf: "PartitionName=gpu Nodes=g1; PartitionName=other Nodes=g2; "}.Shows(t, addedOrHeld, []advisetest.Row{
		{"QOSName=normal MaxTRESPerUser=node=2", "-G1 -c2 -a 1-4", "--partition=gpu,other"},
		{"QOSName=normal MaxTRESPerUser=node=1", "-G1 -c2 -a 1-4", " (no route: ...MaxTRESPerUser...)"},
	})
}

func TestReservationsAndMoves(t *testing.T) {
	const inAnHour = "ReservationName=r StartTime=60 EndTime=9000 "
	advisetest.Table{}.Shows(t, addedOrHeld, []advisetest.Row{
		{inAnHour + "Nodes=c[1-2]", "-t 60", "--partition=cpu"},
		{inAnHour + "Nodes=c[1-2]", "-t 61", " (no route: ...the reservation r...)"},
		{inAnHour + "Nodes=c[1-2]", "-t 61 -p all", " (no route: ...the reservation r...)"},
		{inAnHour + "Nodes=c[1-2]", "-t 61 -p gpu,cpu", " (no route: ...the reservation r...)"},
		{inAnHour + "Nodes=c[1-2],g[1-2] Flags=MAINT", "-t 61", "--partition=cpu"},
		{inAnHour + "Nodes=c[1-2],g[1-2] Flags=MAINT", "-t 61 -G1", "--partition=gpu --cpus-per-gpu=8 --ntasks=1"},
		{inAnHour + "Nodes=g1 Flags=MAGNETIC Users=user", "-t 10", " (no route: the magnetic reservation r may take it in)"},
	})
}

func TestAChangeSaysWhatItCosts(t *testing.T) {
	reasons := func(in advise.Input) string { return advise.Decide(in).Added[0].Reason }
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, reasons, []advisetest.Row{
		{"", "-G1", "...1 CPU a task"},
		{"QOSName=normal", "-G1", "...; this raises the job's billing from 1 to 8"},
		{"PartitionName=gpu TRESBillingWeights=CPU=1,GRES/gpu=8", "-G1", "...; this raises the job's billing from 9 to 16"},
		{"PartitionName=gpu TRESBillingWeights=CPU=1,GRES/gpu=8; PriorityFlags=MAX_TRES", "-G1", "...1 CPU a task"},
	})
	advisetest.Table{Rules: "route = [{id = 'r', to = 'cpu'}]"}.Shows(t, reasons, []advisetest.Row{
		{"PartitionName=cpu TRESBillingWeights=CPU=10; QOSName=normal", "-c2", "...; this raises the job's billing from 2 to 20"},
		{"PartitionName=cpu TRESBillingWeights=CPU=10", "-c2", "...; this raises the job's billing from 2 to 20"},
	})
}

func TestASettingHoldsBackOnlyItsOwnChange(t *testing.T) {
	stops := func(change cluster.Change) func(advise.Input) string {
		return func(in advise.Input) string {
			in.Cluster.Settings.Holds = []cluster.Hold{{Stops: []cluster.Change{change}, Setting: "Key=word", Reason: "why"}}
			return addedOrHeld(in)
		}
	}
	const noRoute = " (no route: ...Key=word: why)"
	tb := advisetest.Table{Conf: advisetest.Lends}
	tb.Shows(t, stops(cluster.Fill), []advisetest.Row{{"", "-G1", "--partition=gpu (no fill: Key=word: why)"}, {"", "-G1 -c2", "--partition=gpu"}})
	tb.Shows(t, stops(cluster.MoveTo), []advisetest.Row{{"", "-G1", "--cpus-per-gpu=6 --ntasks=1" + noRoute}, {"", "", offGPUNodes + noRoute}})
	tb.Shows(t, stops(cluster.MoveFrom), []advisetest.Row{{"", "", offGPUNodes + noRoute}, {"", "-p gpu,cpu", noRoute}})
	tb.Shows(t, stops(cluster.Exclude), []advisetest.Row{{"", "", noRoute}, {"", "-G1", "--partition=gpu --cpus-per-gpu=6 --ntasks=1"}})
	tb.Shows(t, stops(cluster.Lend), []advisetest.Row{{"", "", "--partition=cpu" + noRoute}})
}

func TestAStaleSnapshotOnlyAdvises(t *testing.T) {
	in := advisetest.Table{}.Input(t, advisetest.Row{Args: "-G1"})
	in.Stale = true
	if plan := advise.Decide(in); len(plan.Added) > 0 || advisetest.Words(plan.Advised) != "--partition=gpu --cpus-per-gpu=8 --ntasks=1" || plan.Unchanged == "" {
		t.Errorf("added %q and advised %q, because %q", advisetest.Words(plan.Added), advisetest.Words(plan.Advised), plan.Unchanged)
	}
}

func TestAPartitionThatIsClosedToTheUserIsNoPlaceForTheJob(t *testing.T) {
	const second = "PartitionName=other Nodes=c[1-2] "
	for _, closed := range []string{"AllowGroups=staff", "AllowAccounts=biology", "DenyAccounts=physics", "AllowQos=long", "DenyQos=normal"} {
		advisetest.Table{Conf: "QOSName=normal; "}.Adds(t, []advisetest.Row{
			{"PartitionName=cpu " + closed, "", offGPUNodes},
			{"PartitionName=gpu " + closed, "-G1 -c2", ""},
			// Without gpu, the job would have no partition that takes it.
			{"PartitionName=cpu " + closed, "-p gpu,cpu", ""},
			{second + closed, "-p gpu,other,cpu", "--partition=other,cpu"},
		})
	}
	// Here gsub cannot tell whether the partition is open.
	advisetest.Table{Conf: "PartitionName=cpu AllocNodes=login1"}.Adds(t, []advisetest.Row{{"", "-p gpu,cpu", ""}})
}

func TestAJobOfUnknownPlacementMovesOnlyToTheSameTerms(t *testing.T) {
	const job = "-G1 -c2 --tmp=1G"
	rows := []advisetest.Row{{"", job, "--partition=gpu"}}
	for _, term := range []string{"MaxCPUsPerSocket=32", "MaxCPUsPerNode=32", "MaxMemPerNode=128G", "DefMemPerCPU=2G"} {
		rows = append(rows, advisetest.Row{"PartitionName=gpu " + term, job, ""},
			advisetest.Row{"PartitionName=gpu " + term + "; PartitionName=all " + term, job, "--partition=gpu"})
	}
	advisetest.Table{}.Adds(t, rows)
}

func TestAScriptPastTheLimitGetsOnlyWhatItsDirectivesJustify(t *testing.T) {
	for _, script := range []string{strings.Repeat("echo one two\n", 11_000), "work\n#" + strings.Repeat("x", 300<<10)} {
		advisetest.Table{Script: script}.Shows(t, addedOrCause, []advisetest.Row{
			{"", "", held("long-script")},
			{"", "-G1", "--partition=gpu" + held("unread-script")},
		})
	}
}
