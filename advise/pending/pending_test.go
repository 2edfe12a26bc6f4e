package pending_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/advise/pending"
	"gsub/internal/cluster"
	"gsub/internal/job"
)

// waitsFor diagnoses a row's request as the user's job 7, which waits for a reason.
func waitsFor(reason string, in advise.Input) pending.Diagnosis {
	j := cluster.Job{ID: "7", User: "user", State: "PENDING", Reason: reason, Options: in.Request.InOrder()}
	return pending.Explain(in.Cluster, in.Rules, &j)
}

func commandsOf(d pending.Diagnosis) string {
	var commands []string
	for _, remedy := range d.Remedies {
		commands = append(commands, strings.TrimPrefix(remedy.Command, "scontrol update JobId=7 "))
	}
	return strings.Join(commands, "; ")
}

func TestWhetherAWaitingJobCanStart(t *testing.T) {
	prospect := func(reason string) func(advise.Input) string {
		return func(in advise.Input) string {
			d := waitsFor(reason, in)
			return fmt.Sprintf("%s, %s", d.Prospect, cmp.Or(d.Obstacle, fmt.Sprint("room now: ", d.FitsNow)))
		}
	}
	advisetest.Table{}.Shows(t, prospect("Resources"), []advisetest.Row{
		{"", "-p cpu -c8", "yes, room now: true"},
		{"NodeName=c[1-2] CPUAlloc=9", "-p cpu -c8", "yes, room now: false"},
		{"", "-p cpu -c17", "no, nodes in cpu offer at most 16 CPUs..."},
		{"", "-p cpu,gpu -c17", "yes, room now: true"},
		{"", "-p cpu -N1 -n17", "yes, room now: true"}, // the one node is the controller's estimate
		{"", "-p gone", "unknown, ..."},
		{"", "-p cpu -c17 --reservation=r", "unknown, ..."},
		{"PartitionName=cpu AllowGroups=staff", "-p cpu", "no, partition cpu is for the group staff..."},
	})
	advisetest.Table{}.Shows(t, prospect("BadConstraints"), []advisetest.Row{
		{"", "-p cpu", "unknown, ..."},
		{"", "-p cpu -N1 -n17", "no, ..."},
	})
	advisetest.Table{}.Shows(t, prospect("DependencyNeverSatisfied"), []advisetest.Row{{"", "-p cpu", "no, a job that it depends on..."}})
}

func TestAnotherUsersGroupsAreNotKnown(t *testing.T) {
	in := advisetest.Table{Conf: "PartitionName=cpu AllowGroups=staff"}.Input(t, advisetest.Row{Args: "-p cpu"})
	if in.Cluster.User.Name = "other"; waitsFor("Priority", in).Prospect != pending.CanStart {
		t.Errorf("%+v", waitsFor("Priority", in))
	}
}

func TestGPUsStrandedForAWaitingJob(t *testing.T) {
	advisetest.Table{Conf: "NodeName=g1 CPUAlloc=30 GresUsed=1; NodeName=g2 CPUAlloc=4 GresUsed=4"}.Shows(t, func(in advise.Input) string {
		d := waitsFor("Resources", in)
		return fmt.Sprintf("%d on [%s]", d.Stranded, d.StrandedNodes)
	}, []advisetest.Row{
		{"", "-p gpu --gres=gpu:1 -c2", "0 on []"},
		{"", "-p gpu --gres=gpu:1 -c3", "3 on [g1]"},
		{"", "-p gpu,all --gres=gpu:1 -c3", "3 on [g1]"},
		{"", "-p gpu --gres=gpu:4 -c3", "0 on []"},
		{"", "-p gpu --gres=gpu:1 --exclusive", "0 on []"},
		{"NodeName=g1 AllocMem=120G", "-p gpu --gres=gpu:1 --mem=9G", "3 on [g1]"},
		{"NodeName=g2 CPUAlloc=30 GresUsed=1", "-p gpu --gres=gpu:1 -c3", "6 on [g[1-2]]"},
		{"NodeName=g2 CPUAlloc=30 GresUsed=1", "-p gpu --gres=gpu:1 -c3 -x g1", "3 on [g2]"},
	})
}

func TestCuresForAJobThatCannotStart(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) string { return commandsOf(waitsFor("PartitionConfig", in)) }, []advisetest.Row{
		{"PartitionName=cpu MaxTime=60", "-p cpu -t 90", "Partition=all; TimeLimit=1:00:00"},
		{"", "-p cpu -c40", "CPUsPerTask=16 MinCPUsNode=16 NumCPUs=16"},
		{"", "-p cpu --mem=200G", "MinMemoryNode=65536"},
		{"", "-p cpu -c2 --mem-per-cpu=100G", "MinMemoryCPU=32768"},
		{"", "-p gpu --gres=gpu:5", "Gres=gpu:4"},
		{"", "-p cpu -N5", "NumNodes=2-2 NumTasks=2 NumCPUs=2"},
		{"", "-p cpu -N5 -n10", "NumNodes=2-2"},
		{"", "-p gpu -G9", ""},
	})
}

func TestShortcutsForAJobThatWaitsForNodes(t *testing.T) {
	const full = "NodeName=c[1-2] CPUAlloc=16; "
	advisetest.Table{}.Shows(t, func(in advise.Input) string { return commandsOf(waitsFor("Resources", in)) }, []advisetest.Row{
		{full, "-p cpu -c8", ""}, // all and gpu have room, but only on GPU nodes
		{full + advisetest.Lends, "-p cpu -c8", "Partition=spare,cpu"},
		{full + advisetest.Lends + "PartitionName=spare MaxTime=60", "-p cpu -t 60 -c2 --mem=20G", "MinMemoryNode=8192 Partition=spare,cpu"},
		{full + advisetest.Lends + "PartitionName=spare MaxTime=60", "-p cpu -t 61 -c2", "TimeLimit=1:00:00 Partition=spare,cpu"},
		{full + "NodeName=c3 CPUs=8; PartitionName=more Nodes=c3", "-p cpu -c8", "Partition=more,cpu"},
		{full + "NodeName=c3 CPUs=8; PartitionName=debug Nodes=c3", "-p cpu -c8", ""},
		{"NodeName=c[1-2] CPUAlloc=12", "-p cpu -c8", "CPUsPerTask=4 MinCPUsNode=4 NumCPUs=4"},
		{"NodeName=c[1-2] CPUAlloc=13", "-p cpu -c8", ""},
	})
}

func TestSlurmsReasonsInPlainWords(t *testing.T) {
	s := advisetest.Table{}.Input(t, advisetest.Row{}).Cluster
	for _, c := range []struct {
		reason         string
		nice           int
		meaning, cures string
	}{
		{"Priority", 0, "other jobs are ahead...", ""},
		{"Priority", 5, "other jobs are ahead...", "Nice=0"},
		{"BeginTime", 0, "it may not start before...", "StartTime=now"},
		{"JobHeldUser", 0, "its owner has put it on hold", "scontrol release 7"},
		{"JobHeldAdmin", 0, "an administrator...", ""},
		{"launch_failed_requeued_held", 0, "it failed to start...", "scontrol release 7"},
		{"DependencyNeverSatisfied", 0, "...can no longer happen...", "scancel 7"},
		{"ReqNodeNotAvail,_UnavailableNodes:c1", 0, "nodes that it needs are down...", ""},
		{"Nodes_required_for_job_are_DOWN", 0, "the nodes that it needs are busy...", ""},
		{"QOSMinGRES", 0, "it asks for less than its QOS demands of GPUs...", ""},
		{"QOSMaxCpuPerJobLimit", 0, "it asks for more than its QOS allows one job of CPUs", ""},
		{"AssocGrpCPUMinutesLimit", 0, "it would pass a limit of its account on the time...", ""},
		{"Unheard", 0, "gsub does not know this reason...", ""},
	} {
		j := cluster.Job{ID: "7", User: "user", State: "PENDING", Reason: c.reason, Nice: c.nice,
			Options: advisetest.Table{}.Input(t, advisetest.Row{Args: "-p cpu"}).Request.InOrder()}
		if d := pending.Explain(s, nil, &j); !advisetest.Matches(d.Meaning, c.meaning) || commandsOf(d) != c.cures {
			t.Errorf("%s: %q with [%s], want %q with [%s]", c.reason, d.Meaning, commandsOf(d), c.meaning, c.cures)
		}
	}
}

func TestWhatIsChangedInTheQueueToStartSooner(t *testing.T) {
	const twoTypes = "NodeName=g1 CPUs=64 Gres=gpu:a100:4 GresUsed=4; NodeName=g2 Gres=gpu:t4:4"
	for _, c := range []struct {
		slurm            job.Version
		conf, args, want string
	}{
		{job.Slurm2411, twoTypes, "-p gpu --gres=gpu:a100:2", "Gres=gpu:t4:2"},
		{job.Slurm2205, twoTypes, "-p gpu --gres=gpu:a100:2", ""},
		{job.Slurm2411, twoTypes, "-p gpu -G a100:2 --cpus-per-gpu=32", ""},
		{job.Slurm2605, twoTypes, "-p gpu -N1 -G a100:2 --cpus-per-gpu=32", "TresPerJob=gres:gpu:t4:2 CpusPerTres=gres:gpu:16"},
		{job.Slurm2205, "NodeName=c[1-2] CPUAlloc=1", "-p cpu --exclusive", "OverSubscribe=YES"},
		{job.Slurm2205, "NodeName=c[1-2] CPUAlloc=1; PartitionName=cpu OverSubscribe=YES:2", "-p cpu --exclusive", ""},
	} {
		in := advisetest.Table{Conf: c.conf}.Input(t, advisetest.Row{Args: c.args})
		in.Cluster.Slurm = c.slurm
		d := waitsFor("Resources", in)
		if len(d.Sooner) != 1 || strings.TrimPrefix(d.Sooner[0].Command, "scontrol update JobId=7 ") != c.want {
			t.Errorf("%+v: got %+v", c, d.Sooner)
		}
		if strings.Contains(c.args, "exclusive") != strings.Contains(d.Meaning, "--exclusive") {
			t.Errorf("%s: %s", c.args, d.Meaning)
		}
	}
}
