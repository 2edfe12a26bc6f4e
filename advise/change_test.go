package advise_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/wrap"
)

type changeCase struct {
	advisetest.Scenario
	want string
}

func testChanges(t *testing.T, cases []changeCase) {
	t.Helper()
	for _, c := range cases {
		plan := c.Decide(t)
		if got := advisetest.Words(plan.Added); got != c.want {
			t.Errorf("%s: added %q, want %q", c, got, c.want)
		}
		for _, change := range plan.Added {
			if change.ID == "" || change.Reason == "" {
				t.Errorf("%s: %+v lacks an id or a reason", c, change)
			}
		}
	}
}

func TestRoutingCPUJobs(t *testing.T) {
	cpu := func(edit func(*cluster.Partition)) func(*cluster.Snapshot) { return advisetest.Partition("cpu", edit) }
	const excluded = "--exclude=a[1-2],v[1-2]"
	testChanges(t, []changeCase{
		{advisetest.Scenario{Args: "-c4"}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-t 4:00:00 -c32"}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-t 4:01:00"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-t 10:00:00 --time-min=60"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "--mem=0"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-c2 --mem=48G"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-n90"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-n48", Script: "srun work"}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-n48"}, ""}, // one GPU node holds what two CPU nodes would have to share
		{advisetest.Scenario{Args: "-n48 -p all"}, ""},
		{advisetest.Scenario{Args: "--mem=40G", Edit: cpu(func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, excluded},
		{advisetest.Scenario{Args: "--mem=2G", Edit: cpu(func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-C intel"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-c33"}, ""},
		{advisetest.Scenario{Args: "-N4"}, ""},
		{advisetest.Scenario{Args: "-N2-4"}, ""},
		{advisetest.Scenario{Args: "-C amd"}, ""},
		{advisetest.Scenario{Args: "-x cpu[1-3]"}, ""},
		{advisetest.Scenario{Args: "--mem=200G"}, ""},
		{advisetest.Scenario{Args: "--exclusive"}, ""},
		{advisetest.Scenario{Args: "-w cpu1"}, ""},
		{advisetest.Scenario{Args: "--reservation=r"}, ""},
		{advisetest.Scenario{Args: "-M other"}, ""},
		{advisetest.Scenario{Args: "--gsub-skip=route"}, ""},
		{advisetest.Scenario{Script: "nvidia-smi"}, ""},
		{advisetest.Scenario{Script: "set -e\n#SBATCH -G1\ntrue"}, ""},
		{advisetest.Scenario{Args: "-p all"}, excluded},
		{advisetest.Scenario{Args: "-p all -x cpu1,a1"}, "--exclude=cpu1,a1,a2,v[1-2]"},
		{advisetest.Scenario{Env: "SBATCH_PARTITION=all"}, excluded},
		{advisetest.Scenario{Args: "-p gpu,cpu"}, "--partition=cpu"},
		{advisetest.Scenario{Args: "-p gpu,leftover,cpu"}, "--partition=leftover,cpu"},
		{advisetest.Scenario{Args: "-p gpu,all"}, "--partition=all " + excluded},
		{advisetest.Scenario{Args: "-p gpu,cpu -c40"}, ""},
		{advisetest.Scenario{Args: "-p gpu"}, ""},
		{advisetest.Scenario{Args: "-p cpu,nope"}, ""},
		{advisetest.Scenario{Edit: advisetest.Use("cpu", cluster.Use{State: cluster.Down})}, ""},
		{advisetest.Scenario{Edit: advisetest.Use("cpu", cluster.Use{State: cluster.Up, CPUs: 32})}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Edit: advisetest.Use("a", cluster.Use{State: cluster.Down})}, "--partition=cpu"},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.State = cluster.PartitionDown })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.Hidden = true })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.Name = "cpu-debug" })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.Unit = cluster.ByNode })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.MinNodes = 2 })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.SubmitHosts = "login1" })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.AllowGroups = []string{"staff"} })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.AllowGroups = []string{"users"} })}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Edit: advisetest.Both(cpu(func(p *cluster.Partition) { p.Preempts = true }), func(s *cluster.Snapshot) { s.Settings.Preemption = "qos" })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.DefaultTime = 10 })}, "--partition=cpu,leftover --time=1:00:00"},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.DefaultTime = job.Day })}, "--partition=cpu,leftover --time=1:00:00"},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.DefaultTime, p.MaxTime = 10, 30 })}, excluded},
		{advisetest.Scenario{Edit: cpu(func(p *cluster.Partition) { p.DefaultMemory.Size = 500 })}, "--partition=cpu,leftover --mem-per-cpu=2000M"},
		{advisetest.Scenario{Edit: advisetest.Partition("all", func(p *cluster.Partition) { p.DefaultMemory = job.Memory{} })}, excluded},
		{advisetest.Scenario{Args: "-p gpu,cpu", Edit: cpu(func(p *cluster.Partition) { p.DefaultTime = 10 })}, "--partition=cpu --time=1:00:00"},
		{advisetest.Scenario{On: "single"}, "--exclude=gn[1-2]"},
		{advisetest.Scenario{On: "single", Args: "-C nogpu"}, ""},
		{advisetest.Scenario{On: "uneven"}, "--partition=cpu"},
		{advisetest.Scenario{On: "tiers"}, "--exclude=gpu-4-[11-12],gpu-5-[21-22,32],gpu-6-01"},
		{advisetest.Scenario{On: "condo"}, ""},
		{advisetest.Scenario{On: "wholenode"}, ""},
		{advisetest.Scenario{On: "qos", Args: "-p cpu,gpu"}, "--partition=cpu"},
	})
}

func TestRoutingGPUJobs(t *testing.T) {
	byType := func(s *cluster.Snapshot) {
		gpu := s.Partition("gpu")
		other := *gpu
		gpu.Name, gpu.Classes, other.Name, other.Classes = "a100", gpu.Classes[:1], "v100", gpu.Classes[1:]
		s.Partitions = append(s.Partitions, other)
	}
	testChanges(t, []changeCase{
		{advisetest.Scenario{Args: "-G1 -c2"}, "--partition=gpu"},
		{advisetest.Scenario{Args: "-G1 -c2 -t 3-0"}, ""},
		{advisetest.Scenario{Args: "-G1 -c2 -p all"}, ""},
		{advisetest.Scenario{Args: "-G1 --exclusive"}, ""},
		{advisetest.Scenario{Args: "--gpus-per-socket=1 --sockets-per-node=2"}, "--partition=gpu"},
		{advisetest.Scenario{Args: "-G1 -c2", Edit: byType}, "--partition=a100,v100"},
		{advisetest.Scenario{Args: "-G v100:1 -c2", Edit: byType}, "--partition=v100"},
		{advisetest.Scenario{Args: "--gres=gpu:1 -N4 -c2", Edit: byType}, ""},
		{advisetest.Scenario{Args: "-G1 -n5", Edit: advisetest.Partition("gpu", func(p *cluster.Partition) { p.CPUsPerGPU = 2 })}, ""},
		{advisetest.Scenario{Args: "-G1", Edit: advisetest.Partition("all", func(p *cluster.Partition) { p.CPUsPerGPU = 3 })}, "--partition=gpu --cpus-per-gpu=3"},
		{advisetest.Scenario{On: "qos", Args: "-G1 -c2"}, "--partition=gpu"},
		{advisetest.Scenario{On: "condo", Args: "-G1 -c2"}, "--partition=shared-gpu --exclude=gpu003"},
		{advisetest.Scenario{On: "condo", Args: "--gres=shard:2"}, "--partition=shared-gpu"},
		{advisetest.Scenario{On: "condo", Args: "-G1 -c2 -t 1-0"}, ""},
		{advisetest.Scenario{On: "wholenode", Args: "-G1 -c2"}, "--partition=small-g"},
		{advisetest.Scenario{On: "wholenode", Args: "-G a40:1 -c2"}, "--partition=lumid"},
		{advisetest.Scenario{On: "tiers", Args: "-G1 -c2 -t 3-0"}, ""}, // long is preemptible,
	})
}

func TestFilling(t *testing.T) {
	newer := func(s *cluster.Snapshot) { s.Slurm = job.Slurm2411 }
	var cases []changeCase
	const four, eight = "--cpus-per-gpu=4 --ntasks=1", "--cpus-per-gpu=8 --ntasks=1"
	for args, want := range map[string]string{
		"-G1": four, "-G1 --mem=100G": four, "-G a100:1": eight, "-G1 -C nvlink": eight, "-G1 -x v[1-2]": eight,
		"-G1 --mem-per-cpu=20G": "--cpus-per-gpu=2 --ntasks=1", "-G1 -n3": "--cpus-per-gpu=4",
		"-G2": "--cpus-per-task=8", "-G3": "--cpus-per-task=12", "-G6": "--cpus-per-task=4",
		"-G4 -N1": "--cpus-per-task=16", "-G8 -N2": "--cpus-per-task=16", "--gres=gpu:2 -N2": "--cpus-per-task=8",
		"-G1 -c1": "", "-G1 --mincpus=2": "", "-G1 -O": "", "-G1 -B 1:2": "", "-G1 -n5": "", "-G3 -n3": "", "-G6 -n6": "",
		"--gpus-per-task=1 -n2": "", "--gpus-per-task=1 -n5": "", "-G1 --ntasks-per-gpu=2": "",
		"--gres=gpu:2 --mem-per-cpu=100G": "", "-G1 --gsub-skip=fill": "", "--gres=gpu:0": "", "-G1 -w a1": "",
	} {
		cases = append(cases, changeCase{advisetest.Scenario{Args: "-p gpu " + args}, want})
	}
	testChanges(t, append(cases, []changeCase{
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "sbatch next.sh"}, ""},
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "srun --gres=none prepare"}, "--cpus-per-task=4"},
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "export SLURM_CPUS_PER_TASK=1\nsrun work"}, ""},
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "mpirun work"}, four},
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "srun -c1 work"}, four},
		{advisetest.Scenario{Args: "-p gpu -G1 -n1", Script: "mpirun work"}, "--cpus-per-gpu=4"},
		{advisetest.Scenario{Args: "-p gpu -G1", Script: "mpirun -np 1 work"}, four},
		{advisetest.Scenario{Args: "-p gpu -G1 --mem=40G", Edit: advisetest.Partition("gpu", func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, ""},
		{advisetest.Scenario{On: "single", Args: "-G1"}, "--cpus-per-gpu=6 --ntasks=1"},
		{advisetest.Scenario{On: "uneven", Args: "-G1 -n1"}, "--partition=gpu --cpus-per-gpu=4"},
		{advisetest.Scenario{On: "uneven", Args: "-G1"}, "--partition=gpu " + four},
		{advisetest.Scenario{On: "uneven", Args: "-p gpu -G8 -N1", Edit: newer}, "--cpus-per-task=48"},
		{advisetest.Scenario{On: "uneven", Args: "-p gpu -G8 -N1", Edit: func(s *cluster.Snapshot) { s.Slurm = job.Slurm2605 }}, ""},
		{advisetest.Scenario{On: "tiers", Args: "-G1"}, ""},
		{advisetest.Scenario{On: "qos", Args: "-G h100:1"}, "--partition=gpu --cpus-per-gpu=14 --ntasks=1"},
		{advisetest.Scenario{On: "wholenode", Args: "-p small-g -G1"}, "--mincpus=14 --cpus-per-task=7"},
		{advisetest.Scenario{On: "wholenode", Args: "-p small-g -G1 --hint=nomultithread"}, ""},
		{advisetest.Scenario{On: "wholenode", Args: "-p small-g -G1 --hint=nomultithread", Edit: newer}, "--cpus-per-gpu=7 --ntasks=1"},
		{advisetest.Scenario{On: "wholenode", Args: "-p small-g -G1 --ntasks-per-core=1", Edit: newer}, ""},
		{advisetest.Scenario{Args: "-p gpu --gpus-per-task=1 -n2", Edit: newer}, "--cpus-per-gpu=4"},
		{advisetest.Scenario{Args: "-p gpu --gpus-per-task=1 -N2 --ntasks-per-node=4", Edit: newer}, "--cpus-per-gpu=4"},
		{advisetest.Scenario{Args: "-p gpu --gpus-per-task=1 -n5", Edit: newer}, ""},
		{advisetest.Scenario{On: "wholenode", Args: "-p standard-g -G1"}, ""},
		{advisetest.Scenario{On: "qos", Args: "-G h100:1", Edit: func(s *cluster.Snapshot) { s.FindQOS("gpu").MaxPerJob = cluster.TRES{"cpu": 6} }}, "--partition=gpu --cpus-per-gpu=6 --ntasks=1"},
		{advisetest.Scenario{Args: "-G a100:1", Rules: "[[share]]\nwhen = {gpu_type = 'a100'}\ncpus = 12\nmem = '100G'"}, "--partition=gpu --mem-per-gpu=100G --cpus-per-gpu=12 --ntasks=1"},
		{advisetest.Scenario{Args: "-G a100:1", Rules: "[[rule]]\nid = 'floor'\nrequire = {cpus_per_gpu = '12..'}\nlevel = 'deny'"}, "--partition=gpu --cpus-per-gpu=12 --ntasks=1"},
		{advisetest.Scenario{Args: "-G1", Rules: "filling = false"}, "--partition=gpu"},
		{advisetest.Scenario{Args: "-G1", Rules: "routing = false"}, ""},
	}...))
}

func TestASitesRulesNeverCostAJobItsPartition(t *testing.T) {
	rule := func(keys string) string { return "rule = [{id = 'r', " + keys + "}]" }
	testChanges(t, []changeCase{
		{advisetest.Scenario{On: "qos", Args: "-G1 -c2", Rules: rule("when.partition = 'gpu', default.qos = 'gpu'")}, "--partition=gpu"},
		{advisetest.Scenario{Rules: rule("default.mem = '200G'")}, "--partition=cpu"},
		{advisetest.Scenario{Rules: rule("default.mem = '900G'")}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-G1 -c2 -C amd", Rules: rule("append.constraint = 'intel'")}, "--partition=gpu"},
		{advisetest.Scenario{Args: "-G1 -c2", Rules: rule("default.time = '3d'")}, "--time=3-00:00:00"},
		{advisetest.Scenario{Args: "-p gpu -N2", Rules: rule("default.gpus = 1")}, ""},
		{advisetest.Scenario{Args: "-p cpu --deadline=now+2hours", Rules: rule("default.time = '4h'")}, ""},
		{advisetest.Scenario{Args: "-G1 -c2 --deadline=now+2hours", Edit: advisetest.Partition("gpu", func(p *cluster.Partition) { p.DefaultTime = job.Day })}, ""},
		{advisetest.Scenario{Args: "-G1 -c2", Rules: rule("when.partition = 'gpu', require.group = 'lab', level = 'deny'")}, ""},
		{advisetest.Scenario{Args: "-G1 -c2", Rules: rule("when.partition = 'gpu', require.group = 'users', level = 'deny'")}, "--partition=gpu"},
		{advisetest.Scenario{Rules: "route = [{id = 'r', to = 'cpuu'}]"}, "--partition=cpu,leftover"},
		{advisetest.Scenario{Args: "-p gpu --exclusive", Rules: "route = [{id = 'r', when.gpus = 0, to = 'cpu'}]"}, ""},
	})
}

func TestASitePluginLeavesOnlyAdvice(t *testing.T) {
	sc := advisetest.Scenario{Args: "-G1", Edit: func(s *cluster.Snapshot) { s.Settings.JobSubmit = []string{"lua"} }}
	if plan := sc.Decide(t); len(plan.Added) > 0 || advisetest.Words(plan.Advised) != "--partition=gpu --cpus-per-gpu=4 --ntasks=1" || !strings.Contains(plan.Unchanged, "lua") {
		t.Errorf("with no rules file: %+v", plan)
	}
	sc.Rules = "routing = true"
	if plan := sc.Decide(t); len(plan.Added) != 3 {
		t.Errorf("with a rules file: added %q", advisetest.Words(plan.Added))
	}
}

func TestAHugeHostListPassesThrough(t *testing.T) {
	if plan := (advisetest.Scenario{Args: "-x n[1-999999999]"}).Decide(t); len(plan.Added) > 0 || !strings.Contains(plan.Unchanged, "1,000,000 hosts") {
		t.Errorf("added %q because %q", advisetest.Words(plan.Added), plan.Unchanged)
	}
}

// Parse a call of sbatch, and print what gsub would add to it and say about it.
func Example() {
	snapshot, err := cluster.Load("../examples/cluster.json")
	if err != nil {
		log.Fatal(err)
	}
	grammar := wrap.Grammar{Slurm: snapshot.Slurm, PluginsKnown: true}
	parsed := grammar.Read(wrap.Call{Args: []string{"--gres=gpu:a100:1", "--mem=16", "--wrap=python train.py"}})

	plan := advise.Decide(advise.Input{Request: parsed.Request, Cluster: snapshot, Grammar: grammar})
	for _, change := range plan.Added {
		fmt.Printf("%s: %s\n", change.ID, change.Option)
	}
	for _, finding := range plan.Findings {
		fmt.Printf("%s: %s\n", finding.Level, finding.ID)
	}
	// Output:
	// route: --partition=gpu
	// fill: --cpus-per-gpu=8
	// fill: --ntasks=1
	// warn: tiny-memory
}
