package check_test

import (
	"testing"

	"gsub/advise/advisetest"
)

func TestStrandsGPUs(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Finds(t, "strands-gpus", []advisetest.Row{
		{"", "-G1 -c20", ""}, // 4 CPUs, half a share, are left for each other GPU
		{"", "-G1 -c21", "warn: taking 21 of a node's 32 CPUs for 1 a100... leaves 1 of its 4 GPUs unusable...; use --cpus-per-task=8, or ask for more GPUs"},
		{"", "-G1 -c1 --mem=80G", ""},
		{"", "-G1 -c1 --mem=81G", "warn: ...leaves 1 of...; use --mem=32G, or ask for more GPUs"},
		{"", "-G1 -c21 --mem=81G", "warn: ...leaves 1 of...; use --cpus-per-task=8 --mem=32G, ..."},
		{"", "-G1 -c8 --mem-per-cpu=16G", "warn: ...; use --mem-per-cpu=4G, ..."},
		{"", "-G1 -c1 --mem-per-gpu=128G", "warn: ...; use --mem-per-gpu=32G, ..."},
		{"", "-G1 --cpus-per-gpu=32", "warn: ...; use --cpus-per-gpu=8, ..."},
		{"", "-G1 -N1 -n32", "warn: ...; use --ntasks=8, ..."},
		{"", "-G1 --ntasks-per-node=32", "warn: ...; use --ntasks-per-node=8, ..."},
		{"", "-G1 --ntasks-per-node=8 -c4", "warn: ...; use --cpus-per-task=1, ..."},
		{"", "-c32", "warn: ...with no GPU leaves 4 of..."},
		{"SelectTypeParameters=CR_Core", "-G1 -c1 --mem=128G", ""},
		{"NodeName=g2 CPUs=128", "-G1 -c32", "note: on g1, ..."},
	})
	// The site's share is more than the node has for each GPU.
	advisetest.Table{Conf: advisetest.InGPU, Rules: "share = [{cpus = 16}]"}.Finds(t, "strands-gpus", []advisetest.Row{
		{"", "-G1 -c16", ""},
		{"", "-G1 -c17", "warn: ...(a GPU's share is 16)..."},
	})
}

func TestStarvedGPU(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Finds(t, "starved-gpu", []advisetest.Row{
		{"", "--gres=gpu:2 -c1", "warn: 1 CPU for 2 GPUs...; use --cpus-per-task=16"},
		{"", "--gres=gpu:2 -c2", "note: ..."},
		{"", "--gres=gpu:2 -c3", ""},
		{"", "--gres=gpu:2 -c1 --mem-per-cpu=16G", "warn: ...; use --cpus-per-task=4"},
		{"", "-G3 -O", "warn: ... --nodes=1"},
		{"NodeName=g[1-2] CPUs=4", "-G1 -c1", ""},
		{"Slurm=23.02", "-G1 --ntasks-per-gpu=1", "note: ...; use --cpus-per-task=8"},
		{"Slurm=23.11", "-G1 --ntasks-per-gpu=1", "note: ...; use --cpus-per-gpu=8"},
		{"Slurm=25.11", "-G1 --ntasks-per-gpu=1", "note: ...; use --cpus-per-task=8"},
	})
}

func TestNearMiss(t *testing.T) {
	advisetest.Table{}.Finds(t, "near-miss", []advisetest.Row{
		{"NodeName=c[1-2] CPUAlloc=12", "-c4", ""},
		{"NodeName=c[1-2] CPUAlloc=12", "-c8", "note: with 4 CPUs instead of 8..."},
		{"NodeName=c[1-2] CPUAlloc=12", "-c9", ""},
		{"NodeName=c[1-2] CPUAlloc=12", "-c8 --hold", ""},
		{"NodeName=c[1-2] AllocMem=50G", "--mem=20G", "note: with 14G of memory instead of 20G..."},
	})
	advisetest.Table{Conf: advisetest.Lends + "PartitionName=spare MaxTime=60; NodeName=c[1-2] CPUAlloc=16"}.Finds(t, "near-miss", []advisetest.Row{
		{"", "-t 60", ""},
		{"", "-t 180", "note: at 1 hour it could also use spare...; use --time=1:00:00..."},
		{"", "-t 181", ""},
	})
}

func TestNeverFits(t *testing.T) {
	advisetest.Table{Script: "srun work"}.Finds(t, "never-fits", []advisetest.Row{
		{"", "-p cpu -c16", ""},
		{"", "-p cpu -c17", "error: ...; use --cpus-per-task=16, or --partition=all"},
		{"", "-p gpu -N2 --gres=gpu:6", "error: ...count per node; use --gres=gpu:4, or --gpus=6 for that many in all"},
		{"", "-p gpu -n1 --gpus-per-task=a100:5", "error: ...; use --gpus-per-task=a100:4"},
		{"PartitionName=cpu State=DOWN", "-p cpu", "warn: ...waits until that changes; use --partition=all"},
	})
}

func TestOptionsThatNeedAnother(t *testing.T) {
	advisetest.Table{}.Finds(t, "conflict", []advisetest.Row{
		{"Slurm=22.05", "--cpus-per-gpu=2", "warn: ...needs a GPU..."},
		{"Slurm=23.02", "--cpus-per-gpu=2", "error: ...needs a GPU..."},
		{"", "--gpus-per-task=1", "error: ...; add --ntasks"},
		{"", "--gpus-per-socket=1", "error: ...; add --sockets-per-node"},
	})
}

func TestAPastedCharacterExplainsOnlyItsOwnLine(t *testing.T) {
	advisetest.Table{Script: "#SBATCH -J \u201ca b\u201d\n#SBATCH --mem=lots\ntrue"}.Finds(t, "bad-value", []advisetest.Row{{"", "", "error: ...lots..."}})
}
