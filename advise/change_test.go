package advise_test

import (
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

type changeCase struct {
	scenario
	want string
}

func testChanges(t *testing.T, cases []changeCase) {
	t.Helper()
	for _, c := range cases {
		plan := c.decide(t)
		if got := words(plan.Added); got != c.want {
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
	cpu := func(edit func(*cluster.Partition)) func(*cluster.Snapshot) { return partition("cpu", edit) }
	const excluded = "--exclude=a[1-2],v[1-2]"
	testChanges(t, []changeCase{
		{scenario{args: "-c4"}, "--partition=cpu,leftover"},
		{scenario{args: "-t 4:00:00 -c32"}, "--partition=cpu,leftover"},
		{scenario{args: "-t 4:01:00"}, "--partition=cpu"},
		{scenario{args: "-t 10:00:00 --time-min=60"}, "--partition=cpu"},
		{scenario{args: "--mem=0"}, "--partition=cpu"},
		{scenario{args: "-c2 --mem=48G"}, "--partition=cpu"},
		{scenario{args: "-n90"}, "--partition=cpu"},
		{scenario{args: "-n48", script: "srun work"}, "--partition=cpu,leftover"},
		{scenario{args: "-n48"}, ""}, // one GPU node holds what two CPU nodes would have to share
		{scenario{args: "-n48 -p all"}, ""},
		{scenario{args: "--mem=40G", edit: cpu(func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, excluded},
		{scenario{args: "--mem=2G", edit: cpu(func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, "--partition=cpu,leftover"},
		{scenario{args: "-C intel"}, "--partition=cpu"},
		{scenario{args: "-c33"}, ""},
		{scenario{args: "-N4"}, ""},
		{scenario{args: "-N2-4"}, ""},
		{scenario{args: "-C amd"}, ""},
		{scenario{args: "-x cpu[1-3]"}, ""},
		{scenario{args: "--mem=200G"}, ""},
		{scenario{args: "--exclusive"}, ""},
		{scenario{args: "-w cpu1"}, ""},
		{scenario{args: "--reservation=r"}, ""},
		{scenario{args: "-M other"}, ""},
		{scenario{args: "--gsub-skip=route"}, ""},
		{scenario{script: "nvidia-smi"}, ""},
		{scenario{script: "set -e\n#SBATCH -G1\ntrue"}, ""},
		{scenario{args: "-p all"}, excluded},
		{scenario{args: "-p all -x cpu1,a1"}, "--exclude=cpu1,a1,a2,v[1-2]"},
		{scenario{env: "SBATCH_PARTITION=all"}, excluded},
		{scenario{args: "-p gpu,cpu"}, "--partition=cpu"},
		{scenario{args: "-p gpu,leftover,cpu"}, "--partition=leftover,cpu"},
		{scenario{args: "-p gpu,all"}, "--partition=all " + excluded},
		{scenario{args: "-p gpu,cpu -c40"}, ""},
		{scenario{args: "-p gpu"}, ""},
		{scenario{args: "-p cpu,nope"}, ""},
		{scenario{edit: use("cpu", cluster.Use{State: cluster.Down})}, ""},
		{scenario{edit: use("cpu", cluster.Use{State: cluster.Up, CPUs: 32})}, "--partition=cpu,leftover"},
		{scenario{edit: use("a", cluster.Use{State: cluster.Down})}, "--partition=cpu"},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.State = cluster.PartitionDown })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.Hidden = true })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.Name = "cpu-debug" })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.Unit = cluster.ByNode })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.MinNodes = 2 })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.SubmitHosts = "login1" })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.AllowGroups = []string{"staff"} })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.AllowGroups = []string{"users"} })}, "--partition=cpu,leftover"},
		{scenario{edit: both(cpu(func(p *cluster.Partition) { p.Preempts = true }), func(s *cluster.Snapshot) { s.Settings.Preemption = "qos" })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.DefaultTime = 10 })}, "--partition=cpu,leftover --time=1:00:00"},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.DefaultTime = job.Day })}, "--partition=cpu"},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.DefaultTime, p.MaxTime = 10, 30 })}, excluded},
		{scenario{edit: cpu(func(p *cluster.Partition) { p.DefaultMemory.Size = 500 })}, "--partition=cpu,leftover --mem-per-cpu=2000M"},
		{scenario{edit: partition("all", func(p *cluster.Partition) { p.DefaultMemory = job.Memory{} })}, excluded},
		{scenario{args: "-p gpu,cpu", edit: cpu(func(p *cluster.Partition) { p.DefaultTime = 10 })}, "--partition=cpu --time=1:00:00"},
		{scenario{on: "single"}, "--exclude=gn[1-2]"},
		{scenario{on: "single", args: "-C nogpu"}, ""},
		{scenario{on: "uneven"}, "--partition=cpu"},
		{scenario{on: "tiers"}, "--exclude=gpu-4-[11-12],gpu-5-[21-22,32],gpu-6-01"},
		{scenario{on: "condo"}, ""},
		{scenario{on: "wholenode"}, ""},
		{scenario{on: "qos", args: "-p cpu,gpu"}, "--partition=cpu"},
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
		{scenario{args: "-G1 -c2"}, "--partition=gpu"},
		{scenario{args: "-G1 -c2 -t 3-0"}, ""},
		{scenario{args: "-G1 -c2 -p all"}, ""},
		{scenario{args: "-G1 --exclusive"}, ""},
		{scenario{args: "--gpus-per-socket=1 --sockets-per-node=2"}, "--partition=gpu"},
		{scenario{args: "-G1 -c2", edit: byType}, "--partition=a100,v100"},
		{scenario{args: "-G v100:1 -c2", edit: byType}, "--partition=v100"},
		{scenario{args: "--gres=gpu:1 -N4 -c2", edit: byType}, ""},
		{scenario{args: "-G1 -n5", edit: partition("gpu", func(p *cluster.Partition) { p.CPUsPerGPU = 2 })}, ""},
		{scenario{args: "-G1", edit: partition("all", func(p *cluster.Partition) { p.CPUsPerGPU = 3 })}, "--partition=gpu --cpus-per-gpu=3"},
		{scenario{on: "qos", args: "-G1 -c2"}, "--partition=gpu"},
		{scenario{on: "condo", args: "-G1 -c2"}, "--partition=shared-gpu"},
		{scenario{on: "condo", args: "--gres=shard:2"}, "--partition=shared-gpu"},
		{scenario{on: "condo", args: "-G1 -c2 -t 1-0"}, ""},
		{scenario{on: "wholenode", args: "-G1 -c2"}, "--partition=small-g"},
		{scenario{on: "wholenode", args: "-G a40:1 -c2"}, "--partition=lumid"},
		{scenario{on: "tiers", args: "-G1 -c2 -t 3-0"}, ""}, // long is preemptible,
	})
}

func TestFilling(t *testing.T) {
	newer := func(s *cluster.Snapshot) { s.Slurm = job.Slurm2411 }
	var cases []changeCase
	for args, cpus := range map[string]string{
		"-G1": "4", "-G a100:1": "8", "-G2": "4", "-G4 -N1": "4", "-G8 -N2": "4", "--gres=gpu:2 -N2": "4", "-G1 -C nvlink": "8",
		"-G1 -n3": "4", "--gpus-per-task=1 -n2": "",
		"-G1 --mem-per-cpu=20G": "2", "-G1 --mem=100G": "4", "-G1 -x v[1-2]": "8",
		"-G1 -c1": "", "-G1 --mincpus=2": "", "-G1 -O": "", "-G1 -B 1:2": "", "-G1 -n5": "", "-G3": "", "-G6": "",
		"--gpus-per-task=1 -n5": "", "-G1 --ntasks-per-gpu=2": "", "--gres=gpu:2 --mem-per-cpu=100G": "", "-G1 --gsub-skip=fill": "",
		"--gres=gpu:0": "", "-G1 -w a1": "",
	} {
		if cpus != "" {
			cpus = "--cpus-per-gpu=" + cpus
		}
		cases = append(cases, changeCase{scenario{args: "-p gpu " + args}, cpus})
	}
	testChanges(t, append(cases, []changeCase{
		{scenario{args: "-p gpu -G1", script: "sbatch next.sh"}, ""},
		{scenario{args: "-p gpu -G1", script: "srun --gres=none prepare"}, ""},
		{scenario{args: "-p gpu -G1", script: "export SLURM_CPUS_PER_TASK=1\nsrun work"}, ""},
		{scenario{args: "-p gpu -G1", script: "mpirun work"}, ""},
		{scenario{args: "-p gpu -G1", script: "srun -c1 work"}, ""},
		{scenario{args: "-p gpu -G1 -n1", script: "mpirun work"}, "--cpus-per-gpu=4"},
		{scenario{args: "-p gpu -G1", script: "mpirun -np 1 work"}, "--cpus-per-gpu=4"},
		{scenario{args: "-p gpu -G1 --mem=40G", edit: partition("gpu", func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerCPU, Size: 4000} })}, ""},
		{scenario{on: "single", args: "-G1"}, "--cpus-per-gpu=6"},
		{scenario{on: "uneven", args: "-G1"}, "--partition=gpu --cpus-per-gpu=4"},
		{scenario{on: "uneven", args: "-p gpu -G8 -N1", edit: newer}, "--cpus-per-gpu=6"},
		{scenario{on: "uneven", args: "-p gpu -G8 -N1", edit: func(s *cluster.Snapshot) { s.Slurm = job.Slurm2605 }}, ""},
		{scenario{on: "tiers", args: "-G1"}, ""},
		{scenario{on: "qos", args: "-G h100:1"}, "--partition=gpu --cpus-per-gpu=14"},
		{scenario{on: "wholenode", args: "-p small-g -G1"}, "--cpus-per-gpu=14"},
		{scenario{on: "wholenode", args: "-p small-g -G1 --hint=nomultithread"}, ""},
		{scenario{on: "wholenode", args: "-p small-g -G1 --hint=nomultithread", edit: newer}, "--cpus-per-gpu=7"},
		{scenario{on: "wholenode", args: "-p small-g -G1 --ntasks-per-core=1", edit: newer}, ""},
		{scenario{args: "-p gpu --gpus-per-task=1 -n2", edit: newer}, "--cpus-per-gpu=4"},
		{scenario{args: "-p gpu --gpus-per-task=1 -N2 --ntasks-per-node=4", edit: newer}, "--cpus-per-gpu=4"},
		{scenario{args: "-p gpu --gpus-per-task=1 -n5", edit: newer}, ""},
		{scenario{on: "wholenode", args: "-p standard-g -G1"}, ""},
		{scenario{on: "qos", args: "-G h100:1", edit: func(s *cluster.Snapshot) { s.FindQOS("gpu").MaxPerJob = cluster.TRES{"cpu": 6} }}, "--partition=gpu --cpus-per-gpu=6"},
		{scenario{args: "-G a100:1", rules: "[[share]]\nwhen = {gpu_type = 'a100'}\ncpus = 12\nmem = '100G'"}, "--partition=gpu --mem-per-gpu=100G --cpus-per-gpu=12"},
		{scenario{args: "-G a100:1", rules: "[[rule]]\nid = 'floor'\nrequire = {cpus_per_gpu = '12..'}\nlevel = 'deny'"}, "--partition=gpu --cpus-per-gpu=12"},
		{scenario{args: "-G1", rules: "filling = false"}, "--partition=gpu"},
		{scenario{args: "-G1", rules: "routing = false"}, ""},
	}...))
}

func TestASitesRulesNeverCostAJobItsPartition(t *testing.T) {
	rule := func(keys string) string { return "rule = [{id = 'r', " + keys + "}]" }
	testChanges(t, []changeCase{
		{scenario{on: "qos", args: "-G1 -c2", rules: rule("when.partition = 'gpu', default.qos = 'gpu'")}, "--partition=gpu"},
		{scenario{rules: rule("default.mem = '200G'")}, "--partition=cpu"},
		{scenario{rules: rule("default.mem = '900G'")}, "--partition=cpu,leftover"},
		{scenario{args: "-G1 -c2 -C amd", rules: rule("append.constraint = 'intel'")}, "--partition=gpu"},
		{scenario{args: "-G1 -c2", rules: rule("default.time = '3d'")}, "--time=3-00:00:00"},
		{scenario{args: "-p gpu -N2", rules: rule("default.gpus = 1")}, ""},
		{scenario{args: "-p cpu --deadline=now+2hours", rules: rule("default.time = '4h'")}, ""},
		{scenario{args: "-G1 -c2 --deadline=now+2hours", edit: partition("gpu", func(p *cluster.Partition) { p.DefaultTime = job.Day })}, ""},
		{scenario{args: "-G1 -c2", rules: rule("when.partition = 'gpu', require.group = 'lab', level = 'deny'")}, ""},
		{scenario{args: "-G1 -c2", rules: rule("when.partition = 'gpu', require.group = 'users', level = 'deny'")}, "--partition=gpu"},
		{scenario{rules: "route = [{id = 'r', to = 'cpuu'}]"}, "--partition=cpu,leftover"},
		{scenario{args: "-p gpu --exclusive", rules: "route = [{id = 'r', when.gpus = 0, to = 'cpu'}]"}, ""},
	})
}

func TestASitePluginLeavesOnlyAdvice(t *testing.T) {
	sc := scenario{args: "-G1", edit: func(s *cluster.Snapshot) { s.Settings.JobSubmit = []string{"lua"} }}
	if plan := sc.decide(t); len(plan.Added) > 0 || words(plan.Advised) != "--partition=gpu --cpus-per-gpu=4" || !strings.Contains(plan.Unchanged, "lua") {
		t.Errorf("with no rules file: %+v", plan)
	}
	sc.rules = "routing = true"
	if plan := sc.decide(t); len(plan.Added) != 2 {
		t.Errorf("with a rules file: added %q", words(plan.Added))
	}
}

func TestAHugeHostListPassesThrough(t *testing.T) {
	if plan := (scenario{args: "-x n[1-999999999]"}).decide(t); len(plan.Added) > 0 || !strings.Contains(plan.Unchanged, "1,000,000 hosts") {
		t.Errorf("added %q because %q", words(plan.Added), plan.Unchanged)
	}
}
