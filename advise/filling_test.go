package advise_test

import (
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/job"
	"gsub/wrap"
)

func TestHowManyCPUsAreFilledIn(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Adds(t, []advisetest.Row{
		{"", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{advisetest.Lends, "-G1", "--cpus-per-gpu=6 --ntasks=1"},
		{advisetest.Lends + "PartitionName=spare State=DOWN", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{"NodeName=g2 CPUs=16", "-G1", "--cpus-per-gpu=4 --ntasks=1"},
		{"NodeName=g[1-2] CPUs=30", "-G1", "--cpus-per-gpu=7 --ntasks=1"},
		{"NodeName=g[1-2] CPUs=28 ThreadsPerCore=2", "-G1 -n1", "--cpus-per-gpu=6"},
		{"NodeName=g[1-2] CPUs=4", "-G1", ""},
		{"", "-G1 --mem-per-cpu=8G", "--cpus-per-gpu=4 --ntasks=1"},
		{"SelectTypeParameters=CR_Core", "-G1 --mem-per-cpu=8G", "--cpus-per-gpu=8 --ntasks=1"},
		{"", "--gres=gpu:2 -N1 -n15", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N1 -n16", ""},
		{"", "--gres=gpu:2 -N1 -n17", ""},
		{"PartitionName=gpu DefCpuPerGPU=2", "-G1", ""},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-G1 --mem-per-cpu=2G", "--cpus-per-gpu=8 --ntasks=1"},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-G1 --mem-per-cpu=3G", ""},
		{"QOSName=normal MaxTRESPerJob=cpu=10", "--gres=gpu:2", "--cpus-per-task=10"},
		{"NodeName=g[1-2] Gres=gpu:a100:4,shard:40", "--gres=shard:2", ""},
	})
}

func TestTheSitesShareOfMemory(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU, Rules: "share = [{cpus = 4, mem = '20G'}]"}.Adds(t, []advisetest.Row{
		{"", "-G1", "--mem-per-gpu=20G --cpus-per-gpu=4 --ntasks=1"},
		{"", "-G1 -c2", "--mem-per-gpu=20G"},
		{"", "-G1 --mem=1G", "--cpus-per-gpu=4 --ntasks=1"},
		{"PartitionName=gpu DefMemPerNode=21G", "-G1", "--cpus-per-gpu=4 --ntasks=1"},
		{"PartitionName=gpu MaxMemPerCPU=8G", "-G1", "--cpus-per-gpu=4 --ntasks=1"},
		{"NodeName=g2 RealMemory=64G", "--gres=gpu:4", "--cpus-per-task=16"},
	})
}

func TestAFillKeepsTheSitesRules(t *testing.T) {
	rule := func(require string) advisetest.Table {
		return advisetest.Table{Conf: advisetest.InGPU, Rules: "rule = [{id = 'r', level = 'warn', require." + require + "}]"}
	}
	rule("cpus_per_gpu = '..5'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=5 --ntasks=1"}})
	rule("cpus_per_gpu = '10..'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=10 --ntasks=1"}})
	rule("mem = '..3G'").Adds(t, []advisetest.Row{{"", "-G1", "--cpus-per-gpu=3 --ntasks=1"}})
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
		{advisetest.Lends, "-G1", "...less the cores that are left to CPU jobs..."},
		{"", "-G1 --mem-per-cpu=8G", "with more, their memory would pass ..."},
	})
	advisetest.Table{Conf: advisetest.InGPU, Rules: "share = [{id = 'wide', cpus = 12}]"}.Shows(t, reason, []advisetest.Row{
		{"", "-G1", `...(the site's share "wide")...`},
		{"", "--gres=gpu:4", "8 for each GPU: the node has too few CPUs for ..."},
	})
}

func TestChangesToSrunAndSalloc(t *testing.T) {
	for _, c := range []struct {
		command           job.Command
		args, conf, rules string
		want              string
	}{
		{job.Srun, "-p gpu -G1 --pty bash", "", "", "--mincpus=8"},
		{job.Srun, "-p gpu --gres=gpu:2 -N2 a", "", "", "--mincpus=16"},
		{job.Salloc, "-p gpu -G2 -N1 a", "", "", "--cpus-per-task=16"},
		{job.Salloc, "-p gpu -G2 -N2 --no-shell", "", "", "--mincpus=8"},
		{job.Salloc, "-p gpu -G1 sbatch job.sh", "", "", ""},
		{job.Srun, "-p gpu -G1 sbatch job.sh", "", "", "--mincpus=8"},
		{job.Salloc, "-p gpu -G1", "", "", ""},
		{job.Salloc, "-p gpu -G1 bash -l", "", "", ""},
		{job.Salloc, "-p gpu -G1 -n2 a", "", "", "--cpus-per-gpu=8"},
		{job.Salloc, "-p gpu -G1 mpirun a", "", "", "--cpus-per-gpu=8 --ntasks=1"},
		{job.Srun, "-p gpu -G1 -n1 a", "", "", ""},
		{job.Srun, "-p gpu -G1 --ntasks-per-node=1 a", "", "", ""},
		{job.Srun, "-p gpu --gpus-per-task=1 -N1 a", "", "", ""},
		{job.Srun, "-p gpu -G1 -c2 a", "", "", ""},
		{job.Srun, "-p gpu -G1 --exact a", "", "", ""},
		{job.Srun, "-G1 -I a", "", "", ""},
		{job.Srun, "-p gpu -G1 a", "", "share = [{ cpus = 6, mem = '20G' }]", "--mincpus=6"},
		{job.Srun, "-p gpu --gres=gpu:2 a", "", "rule = [{ id = 'r', require = { cpus_per_gpu = '..5' }, level = 'deny' }]", "--mincpus=10"},

		{job.Srun, "-n24 a", "", "", "--partition=cpu"},
		{job.Srun, "-n24 --pty bash", "", "", ""}, // a shell would have only its first node's share
		{job.Salloc, "-n24", "", "", ""},
		{job.Salloc, "-n24 srun a", "", "", "--partition=cpu"},
		{job.Salloc, "-G1", "PartitionName=all DefCpuPerGPU=6", "", ""}, // to move it, gsub would have to state --cpus-per-gpu

		{job.Srun, "-p cpu a", "", "rule = [{ id = 'r', default = { output = 'log', array = '1', time = '5' } }]", "--time=0:05:00"},
	} {
		s := clustertest.Build(t, clustertest.Small, c.conf)
		grammar := wrap.Grammar{Command: c.command, Slurm: s.Slurm}
		request := grammar.Read(wrap.Call{Args: strings.Fields(c.args)}).Request
		plan := advise.Decide(advise.Input{Request: request, Cluster: s, Grammar: grammar, Rules: clustertest.Rules(t, c.rules)})
		var added []string
		for _, o := range plan.Options() {
			added = append(added, o.String())
		}
		if got := strings.Join(added, " "); got != c.want || !plan.Compared {
			t.Errorf("%v %s: got %q (%s), want %q", c.command, c.args, got, plan.Unchanged, c.want)
		}
	}
}

// under makes a row's request one of srun or salloc that starts a shell.
func under(command job.Command) func(advise.Input) string {
	return func(in advise.Input) string {
		in.Request = (&job.Request{Command: command, Slurm: in.Cluster.Slurm}).With(in.Request.InOrder()...)
		in.Grammar.Command = command
		return advisetest.Words(advise.Decide(in).Added)
	}
}

func TestAShellIsFilledWithNothingThatItInherits(t *testing.T) {
	command := job.Srun
	advisetest.Table{}.Shows(t, under(command), []advisetest.Row{
		{"", "", "--partition=cpu"},
		{"", "-G1", "--partition=gpu --mincpus=8"},
		{"", "--gres=gpu:2", "--partition=gpu --mincpus=16"},
		{"", "-G2 -N1", "--partition=gpu --mincpus=16"},
		{"", "-G2 -N2", "--partition=gpu --mincpus=8"},
		{"", "-G2", "--partition=gpu --mincpus=16"},
		{"NodeName=g1 GresUsed=3", "-G2", "--partition=gpu --mincpus=8"},
		{"", "-G1 -n1", "--partition=gpu"},
		{"", "-G1 -c2", "--partition=gpu"},
		{"", "-n17", ""},
		{"QOSName=normal MaxTRESPerJob=cpu=5", "-G1", "--partition=gpu --mincpus=5"},
		{"PartitionName=all DefCpuPerGPU=3", "-G1", ""},
	})
	advisetest.Table{Rules: "share = [{mem = '20G'}]"}.Shows(t, under(command), []advisetest.Row{{"", "-G1", "--partition=gpu --mincpus=8"}})
	advisetest.Table{Rules: "rule = [{id = 'r', default = {output = 'log', comment = 'c'}}]"}.Shows(t, under(command), []advisetest.Row{{"", "-p cpu", "--comment=c"}})
	advisetest.Table{}.Shows(t, under(job.Salloc), []advisetest.Row{{"", "", "--partition=cpu"}, {"", "-G1", "--partition=gpu"}, {"", "-n17", ""}})
}

func TestTheReasonForAShellsCPUs(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, func(in advise.Input) string {
		in.Request.Command = job.Srun
		return advise.Decide(in).Added[0].Reason
	}, []advisetest.Row{{"", "--gres=gpu:1", "one a100's share..."}, {"", "--gres=gpu:2", "8 for each GPU: one a100's share..."}})
}

// held is a row's text for a fill that is left out for the reason with that id.
func held(id string) string { return "[" + id + "]" }

func addedOrCause(in advise.Input) string {
	plan := advise.Decide(in)
	text := advisetest.Words(plan.Added)
	for _, h := range plan.Held {
		text += held(h.Cause)
	}
	return text
}

func TestAFillKeepsTheJobsTasks(t *testing.T) {
	const threads, capped = "NodeName=g[1-2] ThreadsPerCore=2; ", "PartitionName=gpu MaxMemPerCPU=8G; "
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, addedOrCause, []advisetest.Row{
		{"", "--gres=gpu:1", "--cpus-per-gpu=8 --ntasks=1"},
		{"", "--gres=gpu:1 -N2", "--cpus-per-task=8"},
		{"", "--gres=gpu:4", "--cpus-per-task=32"},
		{"", "--gres=gpu:2 -n2", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N2 -n2", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N2 --ntasks-per-node=2", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N2 -n4 --ntasks-per-node=2", "--cpus-per-gpu=8"},
		{"", "--gres=gpu:2 -N2 -n4", held("tasks-would-move")},
		{"", "--gres=gpu:1 -N2 -m block,Pack", held("tasks-would-move")},
		{"", "--gres=gpu:1 -N2 -m block,NoPack", "--cpus-per-task=8"},
		{"NodeName=g2 ThreadsPerCore=2; QOSName=normal MinTRESPerJob=cpu=2", "-G1", held("unknown-tasks")},
		{"", "-G2", "--cpus-per-task=16"},
		{"", "-G2 --hold", "--cpus-per-task=8"}, // by then it may get two nodes
		{"NodeName=g1 GresUsed=3", "-G2", "--cpus-per-task=8"},
		{threads, "-G1", "--mincpus=8 --cpus-per-task=4"},
		{"NodeName=g2 ThreadsPerCore=2", "-G1", "--cpus-per-gpu=8 --ntasks=1"}, // as on g1
		{threads, "-G1 --hint=nomultithread", "--cpus-per-gpu=4 --ntasks=1"},
		{threads + "SelectTypeParameters=CR_CPU_Memory", "-G1", "--cpus-per-gpu=8 --ntasks=1"},
		{capped, "-G1 --mem=20G", "--cpus-per-gpu=8 --ntasks=1"},
		{capped + "Slurm=22.05", "-G1 --mem=20G", "--mincpus=6 --cpus-per-task=2"},
		{capped, "-G1 --mem-per-gpu=20G", held("unknown-tasks")},
	})
	advisetest.Table{Conf: advisetest.InGPU, Script: "srun work"}.Shows(t, addedOrCause, []advisetest.Row{
		{"", "--gres=gpu:2", "--cpus-per-task=16"},
		{threads, "-G1", held("task-per-cpu")},
		{threads, "-G1 -n1", "--cpus-per-gpu=8"},
		{threads + "Slurm=22.05", "-G1", "--mincpus=8 --cpus-per-task=4"},
	})
}

func TestNoFillWhereMemoryWouldBreakItsSteps(t *testing.T) {
	const job, filled = "-N1 --ntasks-per-node=1 --gres=gpu:1 --mem=32G", "--cpus-per-gpu=8"
	broken := held("memory-breaks-steps")
	advisetest.Table{Conf: advisetest.InGPU + "PartitionName=gpu MaxMemPerCPU=8000; "}.Shows(t, addedOrCause, []advisetest.Row{
		{"Slurm=22.05.8", job, filled},
		{"Slurm=23.11.11", job, broken},
		{"Slurm=23.11.11", "--gres=gpu:1 --mem=32G", broken},
		{"Slurm=23.11.11", "-n1 --gres=gpu:1 --mem=32G", filled},
		{"Slurm=23.11.11", "--ntasks-per-node=1 --gres=gpu:1 --mem=8000", filled},
		{"Slurm=24.05.8", job, broken},
		{"Slurm=24.11.3", job, broken},
		{"Slurm=24.11.4", job, filled},
		{"Slurm=26.05.5", job, filled},
	})
}

func TestAFillLeavesCoresToCPUJobsThatHaveNoOtherNodes(t *testing.T) {
	const onlyGPUs = "PartitionName=all Nodes=g[1-2]; PartitionName=cpu Nodes=c[1-2] AllowGroups=others; "
	advisetest.Table{Conf: advisetest.InGPU + onlyGPUs}.Adds(t, []advisetest.Row{
		{"", "-G1 -n1", "--cpus-per-gpu=6"},
		{"", "-G1 -n1 --mem-per-cpu=8G", "--cpus-per-gpu=3"},
		{"NodeName=g[1-2] CPUs=8", "-G1 -n1", ""},
		{"PartitionName=cpu AllowGroups=", "-G1 -n1", "--cpus-per-gpu=8"},
	})
	advisetest.Table{Conf: advisetest.InGPU + onlyGPUs, Rules: "share = [{cpus = 8}]"}.Adds(t, []advisetest.Row{
		{"", "-G1 -n1", "--cpus-per-gpu=8"},
	})
}

func TestOnlyAFillThatMayStartNowRestsOnTheLoad(t *testing.T) {
	for args, want := range map[string]bool{"-G1": true, "-G1 --hold": false, "-G1 -c2": false, "-G1 -O": false, "-p cpu": false} {
		if plan := advise.Decide(advisetest.Table{}.Input(t, advisetest.Row{Args: args})); plan.RestsOnLoad != want {
			t.Errorf("%s: RestsOnLoad is %v", args, plan.RestsOnLoad)
		}
	}
}
