package check_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/advise/advisetest"
	"gsub/internal/cluster"
	"gsub/internal/job"
)

type findingCase struct {
	advisetest.Scenario
	want string // "id level"
	says string // words of its origin, message and fix, parted by |
}

func findingCases() []findingCase {
	full := func(prefix string, cpus int) func(*cluster.Snapshot) {
		return advisetest.Use(prefix, cluster.Use{State: cluster.Up, CPUs: cpus})
	}
	on2411 := func(s *cluster.Snapshot) { s.Slurm = job.Slurm2411 }
	return []findingCase{
		{advisetest.Scenario{Args: "-G v100:1 -c16"}, "strands-gpus warn", "3 of its 4|share is 4|--cpus-per-task=4"},
		{advisetest.Scenario{Args: "-G v100:1 --mincpus=16"}, "strands-gpus warn", "--mincpus=4"},
		{advisetest.Scenario{Args: "-G a100:1 --mem=0"}, "strands-gpus warn", "3 of its 4|--mem=62G"},
		{advisetest.Scenario{Args: "-G v100:1 -c16 --mem=180G"}, "strands-gpus warn", "--cpus-per-task=4 --mem=46G"},
		{advisetest.Scenario{Args: "-p leftover --mem=0"}, "strands-gpus warn", "4 of its 4"},
		{advisetest.Scenario{Args: "-G1 -c16"}, "strands-gpus note", "on v[1-2]"},
		{advisetest.Scenario{Args: "-G1 --exclusive"}, "strands-gpus note", "drop --exclusive"},
		{advisetest.Scenario{Args: "--gres=gpu:4 -c1"}, "starved-gpu warn", "1 CPU for 4 GPUs|--cpus-per-task=16"},
		{advisetest.Scenario{Args: "-G6 --gsub-skip=fill", Script: "srun work"}, "starved-gpu warn", "--gpus-per-node"},
		{advisetest.Scenario{Args: "-G1 --ntasks-per-gpu=1", Edit: on2411}, "starved-gpu note", "--cpus-per-gpu=4"},
		{advisetest.Scenario{Args: "-G1 -c1"}, "starved-gpu note", "--cpus-per-task=4"},
		{advisetest.Scenario{Script: "#SBATCH -p gpu\ntrue"}, "gpu-partition-no-gpu warn", "job.sh:2|--gres=gpu:1|--partition=cpu"},
		{advisetest.Scenario{On: "qos", Args: "-p gpu"}, "gpu-partition-no-gpu error", "the QOS gpu|1 GPU"},
		{advisetest.Scenario{Script: "module load cuda\ntorchrun train.py"}, "gpu-program-no-gpu warn", "job.sh:3|torchrun"},
		{advisetest.Scenario{Args: "--mem=200G"}, "cpu-job-on-gpu-node warn", "125G|--mem=125G"},
		{advisetest.Scenario{Edit: advisetest.Use("cpu", cluster.Use{State: cluster.Down})}, "cpu-job-on-gpu-node warn", "are up"},
		{advisetest.Scenario{Args: "-p cpu -c40"}, "never-fits error", "32 CPUs|--cpus-per-task=32|--partition=all"},
		{advisetest.Scenario{Args: "-p gpu -G1 -c2 -t 3-0"}, "never-fits error", "2 days|--time=2-00:00:00|--partition=all"},
		{advisetest.Scenario{Args: "-p cpu -G1 --mem=9T"}, "never-fits error", "needs 9T|--partition=gpu --mem="},
		{advisetest.Scenario{Args: "--gsub-of"}, "unknown-name error", "--gsub-off?"},
		{advisetest.Scenario{Args: "-p cpu -N4", Script: "srun work"}, "never-fits error", "has 3 nodes|--nodes=3"},
		{advisetest.Scenario{Args: "-p gpu --gres=gpu:8 -c200 -t 9-0"}, "never-fits error", "--gres=gpu:4 --cpus-per-task=64 --time=2-00:00:00"},
		{advisetest.Scenario{Args: "-w nope1"}, "never-fits error", "command line|none of the nodes of --nodelist|sinfo"},
		{advisetest.Scenario{Args: "-p cpu --mem=0", Edit: advisetest.Partition("cpu", func(p *cluster.Partition) { p.MaxMemory = job.Memory{Per: job.PerNode, Size: 50 * job.GiB} })},
			"never-fits error", "MaxMemPerNode"},
		{advisetest.Scenario{Args: "-p cpu -C amd"}, "never-fits error", "amd"},
		{advisetest.Scenario{Args: "-G17", Script: "srun work"}, "never-fits error", "16 GPUs|--gpus=16"},
		{advisetest.Scenario{Args: "-p leftover -c33"}, "never-fits error", "MaxCPUsPerNode"},
		{advisetest.Scenario{On: "wholenode"}, "never-fits error", "no default partition|--partition=small"},
		{advisetest.Scenario{On: "wholenode", Args: "-p small,debug -t 60"}, "never-fits error", "debug allows at most 30 minutes|whole list"},
		{advisetest.Scenario{On: "wholenode", Args: "-p debug -t 60 --time-min=5"}, "never-fits error", "30 minutes"},
		{advisetest.Scenario{On: "qos", Args: "-p biology"}, "no-access error", "account biology|physics|--partition=cpu"},
		{advisetest.Scenario{On: "qos", Args: "-A biology"}, "no-access error", "not a member|--account=physics"},
		{advisetest.Scenario{On: "qos", Args: "-q gpu"}, "no-access error", "QOS gpu|--qos=normal"},
		{advisetest.Scenario{On: "condo", Args: "-p private-lab1-cpu"}, "no-access error", "group daemon"},
		{advisetest.Scenario{On: "condo", Args: "-p private-lab1-cpu,public-cpu -t 60"}, "no-access warn", "drop private-lab1-cpu"},
		{advisetest.Scenario{Args: "--partiton=cpu"}, "unknown-name error", "--partition?"},
		{advisetest.Scenario{Args: "--cpus_per_task 4"}, "unknown-name error", "--cpus-per-task?"},
		{advisetest.Scenario{Args: "--walltime=60"}, "unknown-name error", "--time?"},
		{advisetest.Scenario{Args: "-partition=gpu"}, "unknown-name error", "--partition, with two dashes"},
		{advisetest.Scenario{Args: "-C a100"}, "unknown-name error", "--gres=gpu:a100:1"},
		{advisetest.Scenario{Args: "-p lefover"}, "unknown-name error", `"leftover"?`},
		{advisetest.Scenario{Args: "-G A100:1"}, "unknown-name error", `GPU type|"a100"?`},
		{advisetest.Scenario{Args: "--gres=gpus:1"}, "unknown-name error", `"gpu"?`},
		{advisetest.Scenario{Args: "-C intl"}, "unknown-name error", `"intel"?`},
		{advisetest.Scenario{On: "qos", Args: "-q nromal"}, "unknown-name error", `"normal"?`},
		{advisetest.Scenario{On: "qos", Args: "-A physic"}, "unknown-name error", `"physics"?`},
		{advisetest.Scenario{Args: "--gsub-skip=rout"}, "unknown-name note", `"route"?`},
		{advisetest.Scenario{Script: "cd work\n#SBATCH -t 5"}, "ignored-directive warn", "job.sh:3|line 2"},
		{advisetest.Scenario{Script: "  #SBATCH -t 5\ntrue"}, "ignored-directive warn", "indented"},
		{advisetest.Scenario{Script: "#SBACTH -t 5\ntrue"}, "ignored-directive warn", "misspelt"},
		{advisetest.Scenario{Script: "#SBATCH -o /tmp/${USER}.log\ntrue"}, "literal-variable warn", "${USER}|%u"},
		{advisetest.Scenario{Script: "#SBATCH -o ~/out\ntrue"}, "literal-variable warn", "~"},
		{advisetest.Scenario{Script: "#SBATCH -c $CORES\ntrue"}, "literal-variable error", "$CORES"},
		{advisetest.Scenario{Script: "#SBATCH -t 5\r\ntrue"}, "bad-script error", "job.sh:2|CRLF"},
		{advisetest.Scenario{Script: "#SBATCH \u2013t 5\ntrue"}, "bad-script error", "U+2013"},
		{advisetest.Scenario{Script: "#SBATCH --array=1-$N\ntrue"}, "literal-variable error", "$N"},
		{advisetest.Scenario{Args: "-mem=16G"}, "bad-value error", "--mem, with two dashes"},
		{advisetest.Scenario{Args: "-t 1h"}, "bad-value error", "1:00:00"},
		{advisetest.Scenario{Args: "--mem-per-cpu=1G", Script: "#SBATCH --mem=1G\ntrue"}, "conflict error", "job.sh:2|command line"},
		{advisetest.Scenario{Args: "--gres=gpu:1 --gpus-per-node=2 -c4"}, "conflict warn", "different numbers"},
		{advisetest.Scenario{Args: "-G1 --ntasks-per-gpu=2 -c2", Script: "srun work", Edit: on2411}, "conflict warn", "srun fails|--cpus-per-gpu=4"},
		{advisetest.Scenario{Args: "--cpus-per-gpu=2"}, "conflict warn", "needs a GPU"},
		{advisetest.Scenario{Args: "--mem-per-gpu=8G"}, "conflict error", "needs a GPU"},
		{advisetest.Scenario{Env: "SBATCH_TIMELIMIT=5", Script: "#SBATCH -t 60\ntrue"}, "overridden warn", "job.sh:2|unset SBATCH_TIMELIMIT"},
		{advisetest.Scenario{Args: "-G2"}, "gpus-may-spread warn", "--nodes=1"},
		{advisetest.Scenario{Args: "-n8"}, "gpus-may-spread warn", "--cpus-per-task=8"},
		{advisetest.Scenario{Args: "-G6 --cpus-per-gpu=4"}, "gpus-may-spread warn", "must split|srun"},
		{advisetest.Scenario{On: "uneven", Args: "-G5 --cpus-per-gpu=4", Edit: func(s *cluster.Snapshot) { s.Slurm = job.Slurm2605 }}, "gpus-may-spread warn", "--gpus-per-node=5"},
		{advisetest.Scenario{Args: "-N2"}, "gpus-may-spread warn", "2 nodes"},
		{advisetest.Scenario{Args: "-N3 -n2", Script: "srun work"}, "task-mismatch warn", "only 2 nodes"},
		{advisetest.Scenario{Args: "-N2 -n4 --ntasks-per-node=4", Script: "srun work"}, "task-mismatch warn", "--ntasks=8"},
		{advisetest.Scenario{Args: "-N2 -n9 --ntasks-per-node=4", Script: "srun work"}, "task-mismatch error", "--ntasks=8"},
		{advisetest.Scenario{Args: "-G1 --ntasks-per-gpu=2 -n3 -c2"}, "task-mismatch warn", "--ntasks=2"},
		{advisetest.Scenario{Args: "-c2 -n2 -O", Edit: on2411}, "never-fits error", "--overcommit|--cpus-per-task=1"},
		{advisetest.Scenario{Args: "--mem-per-cpu=64 -c8"}, "tiny-memory warn", "give the size a unit"},
		{advisetest.Scenario{Args: "-t 48:00"}, "short-time warn", "48 minutes|--time=48:00:00"},
		{advisetest.Scenario{Args: "-p leftover -t 48:00"}, "short-time note", "48 minutes"},
		{advisetest.Scenario{On: "condo", Args: "-G1"}, "short-time warn", "shared-gpu|1 minute|--time=1:00:00"},
		{advisetest.Scenario{On: "condo", Args: "-G1 -t 2-0"}, "never-fits error",
			"shared-gpu allows at most 12 hours|--partition=shared-gpu --time=12:00:00"},
		{advisetest.Scenario{On: "condo", Args: "-G1 -t 20:00:00"}, "never-fits error",
			"at most 12 hours|--partition=scavenge_gpu (where other jobs may preempt it)"},
		{advisetest.Scenario{On: "condo", Args: "-p privat-lab1-cpu -t 60"}, "unknown-name error", "one of public-cpu"},
		{advisetest.Scenario{Args: "-C gpu"}, "unknown-name error", "--gres=gpu:1"},
		{advisetest.Scenario{Args: "--nodes=1:ppn=4"}, "bad-value error", "--nodes=1 --ntasks-per-node=4"},
		{advisetest.Scenario{Args: "--gres=gpu:<TYPE>:2"}, "placeholder error", "<TYPE>|a100"},
		{advisetest.Scenario{Args: "-A <account>"}, "placeholder warn", "<account>"},
		{advisetest.Scenario{On: "qos", Args: "-A YOUR_PROJECT"}, "placeholder error", "YOUR_PROJECT|physics"},
		{advisetest.Scenario{Args: "-p {{queue}}"}, "placeholder error", "{{queue}}|cpu"},
		{advisetest.Scenario{Args: "-c <N>"}, "placeholder error", "<N>"},
		{advisetest.Scenario{Script: "#SBATCH -A <your account>\ntrue"}, "placeholder error", "<your account>"},
		{advisetest.Scenario{Args: "--mail-user=your.name@example.org"}, "placeholder note", "your.name"},
		{advisetest.Scenario{Args: "-G1", Script: "#SBATCH --gres=gpu:2\ntorchrun --nproc_per_node=2 a.py"},
			"conflict error", "1 GPU in all|2 on each node|job.sh:2"},
		{advisetest.Scenario{Args: "-G4 -N1 --gres=gpu:2"}, "conflict error", "--nodes=1"},
		{advisetest.Scenario{Script: "#SBATCH -t 5 #SBATCH -c 2\ntrue"}, "ignored-directive warn", "job.sh:2|-c"},
		{advisetest.Scenario{Args: "job.sh -p cpu"}, "option-after-script warn", "-p has no effect"},
		{advisetest.Scenario{Script: "#$ -pe smp 8 -l h_rt=3600,h_vmem=2G\n./sim $SGE_TASK_ID"}, "other-scheduler warn",
			"$SLURM_ARRAY_TASK_ID for $SGE_TASK_ID|#SBATCH --cpus-per-task=8 --time=1:00:00 --mem-per-cpu=2G"},
		{advisetest.Scenario{Script: "#PBS -l select=1:ncpus=4:ngpus=1:mem=8gb,walltime=2:00:00\ncd $PBS_O_WORKDIR"},
			"other-scheduler warn", "drops ngpus|$SLURM_SUBMIT_DIR|--cpus-per-task=4 --gpus-per-node=1 --mem=8G --time=2:00:00"},
		{advisetest.Scenario{Script: "#BSUB -W 4:00\n#BSUB -J a[1-9]\n#BSUB -gpu num=2\n./sim"}, "other-scheduler warn",
			"--time=4:00:00 --job-name=a --array=1-9 --gpus-per-node=2"},
		{advisetest.Scenario{Args: "-o log/%j/out"}, "log-folder-missing warn", "job's id|--output=log/%j-out"},
		{advisetest.Scenario{Args: "-J missing -o log/%x/%j"}, "log-folder-missing warn", "mkdir -p /home/log/missing"},
		{advisetest.Scenario{Args: "--mem=16"}, "tiny-memory warn", "--mem=16G"},
		{advisetest.Scenario{Args: "-o missing/%j.out -e missing/%j.err"}, "log-folder-missing warn", "mkdir -p /home/missing"},
		{advisetest.Scenario{Args: "-G v100:1 -c2", Edit: advisetest.Use("v", cluster.Use{State: cluster.Down})}, "nodes-down note", "down"},
		{advisetest.Scenario{Args: "-a1-99 -c4 -t 6:00:00"}, "idle-cores note", "160 idle CPUs|--time=4:00:00"},
		{advisetest.Scenario{Args: "--gsub-borrow"}, "nothing-to-borrow note", "leave out --gsub-borrow"},
		{advisetest.Scenario{Args: "-p cpu -c16", Edit: full("cpu", 20)}, "near-miss note", "with 12 CPUs instead of 16"},
		{advisetest.Scenario{Args: "-c16 -t 6:00:00", Edit: full("cpu", 32)}, "near-miss note", "at 4 hours it could also use leftover"},
		{advisetest.Scenario{Args: "-G1 -N2 -c4", Script: "srun work"}, "never-fits error", "whole job|--nodes=1"},
		{advisetest.Scenario{Rules: "rule = [{id = 'r', default.mem = '900G'}]"}, "r note", "--mem=900G is left out"},
		{advisetest.Scenario{Args: "-p gpu --exclusive", Rules: "rule = [{id = 'r', require.gpus = '1..', level = 'deny'}]"}, "r deny", "0 GPUs"},
		{advisetest.Scenario{Args: "-D /work/../tmp", Rules: "rule = [{id = 'r', require.dir = '/work/*', level = 'deny'}]"}, "r deny", `"/tmp"|matches /work/*`},
		{advisetest.Scenario{Args: "-t 0", Edit: advisetest.Partition("all", func(p *cluster.Partition) { p.MaxTime = 0 }),
			Rules: "rule = [{id = 'r', require.time = '..1h', level = 'deny'}]"}, "r deny", "no time limit"},
		{advisetest.Scenario{Args: "--mem=16", Rules: "levels.tiny-memory = 'deny'"}, "tiny-memory deny", ""},
		{advisetest.Scenario{Args: "-p cpu -c40", Edit: func(s *cluster.Snapshot) { s.Settings.JobSubmit = []string{"lua"} }}, "never-fits warn", ""},
	}
}

func TestFindings(t *testing.T) {
	for _, c := range findingCases() {
		findings := c.Decide(t).Findings
		if len(findings) != 1 || fmt.Sprint(findings[0].ID, " ", findings[0].Level) != c.want {
			t.Errorf("%s: got %+v, want %s alone", c, findings, c.want)
			continue
		}
		f := findings[0]
		for word := range strings.SplitSeq(c.says, "|") {
			if text := fmt.Sprintln(f.Origin, f.Message, f.Fix); !strings.Contains(text, word) || f.Fix == "" {
				t.Errorf("%s: want %q and a fix in: %s", c, word, text)
			}
		}
	}
}

func TestNoFalseAlarm(t *testing.T) {
	for _, sc := range []advisetest.Scenario{
		{}, {Args: "-G1"}, {Args: "-G v100:1 -c8"}, {Args: "--gres=gpu:v100:4 -c16 --mem=0"}, {Args: "-p leftover -c32"},
		{Args: "--mem 4096"}, {Args: "--mem=100"}, {Args: "--mem=16M"}, {Args: "-G2 -N1"}, {Args: "-G2", Script: "srun work"},
		{Args: "-N2 -n7 --ntasks-per-node=4", Script: "mpirun work"}, {Args: "-N2", Script: "hostname"},
		{Args: "-p gpu --exclusive", Script: "nvidia-smi"}, {Args: "--mem=16 --gsub-skip=tiny-memory"},
		{Args: "--mem=16", Rules: "levels.tiny-memory = 'off'"}, {Args: "-M other -p elsewhere -c500"},
		{Args: "-G1 -n66 --gsub-skip=strands-gpus", Script: "srun work", Edit: func(s *cluster.Snapshot) { s.Slurm = 2411 }},
		{Args: "-n2 --ntasks-per-node=2 --gpus-per-task=1 -c4"},
		{Args: "-t 30:00"}, {Args: "-t 120:00"}, {Args: "-t 48:00:00"}, {Args: "--comment=<none> -x cpu[1-2]"},
		{Args: "-G4 --gres=gpu:2 -c8", Script: "srun work"}, {Args: "-H -o log/%j/out"},
		{Args: "job.sh --mem=4G", Script: `./sim "$@"`}, {Args: "job.sh --epochs=4"},
		{Script: "#SBATCH -t 5 #SBATCH --time=9\n#SBATCH -c 2 # or #SBATCH --mem=1G\n./sim"},
		{Script: "#SBATCH -c 8\n#$ -pe smp 8\n./sim"}, {Script: "#SBATCH --ignore-pbs\n#PBS -q long\n./sim"},
		{Args: "-p leftover,cpu -t 5:00:00"}, {Args: "-p leftover -t 5:00:00 --time-min=60"}, {Args: "--reservation=r -t 30-0"},
		{Env: "SBATCH_TIMELIMIT=60", Script: "#SBATCH -t 1:00:00\ntrue"}, {Args: "-t 5", Env: "SBATCH_TIMELIMIT=9", Script: "#SBATCH -t 60\ntrue"},
		{Script: "module load cuda\n# torchrun x\necho 'nvidia-smi'"}, {Script: "##SBATCH -t 5\ncat <<E\n#SBATCH -t 5\nE"},
		{Script: "#SBATCH -J 'costs $5' --comment=US\\$x\ntrue"}, {Args: "-o logs/%x/%j.out"},
		{Args: "-o missing/out", Edit: func(s *cluster.Snapshot) { s.Slurm = 2411 }},
		{Args: "-p cpu -c500 -C cloud", Edit: advisetest.Partition("cpu", func(p *cluster.Partition) { p.Unseen = 10 })},
		{On: "qos", Args: "-G1 -c4", Edit: func(s *cluster.Snapshot) { s.Settings.JobSubmit = []string{"lua"} }},
		{On: "qos", Args: "-t 9-0", Edit: func(s *cluster.Snapshot) { s.FindQOS("normal").Flags = []string{"PartitionTimeLimit"} }},
	} {
		if findings := sc.Decide(t).Findings; len(findings) > 0 {
			t.Errorf("%s: %+v", sc, findings)
		}
	}
}
