package check_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

const (
	oneGPU    = "-N1 --gres=gpu:a100:1 -c8"
	twoGPUs   = "-N1 --gres=gpu:a100:2 -c8"
	fourGPUs  = "-N1 --gres=gpu:a100:4 -c16"
	twoNodes  = "-N2 --ntasks-per-node=1 --gres=gpu:a100:4 -c16"
	eightTask = "-N2 --ntasks-per-node=4 --gres=gpu:a100:4 -c4"
	meet      = " --rdzv_backend=c10d --rdzv_endpoint=$h:29400 fit.py"
)

// host is a submit host whose sh is dash, and whose controller knows job 7 alone.
type host struct{ bash, nv bool }

func (h host) ShLacksSource() bool     { return !h.bash }
func (h host) ContainersGetGPUs() bool { return h.nv }
func (host) LacksJob(id string) bool   { return id != "7" }

// bodyFindings lists the findings, each as "id level origin message fix", but for those on shares of a node and on routing.
func bodyFindings(t *testing.T, args, body string, edits ...func(*advise.Input)) (all []string) {
	t.Helper()
	in := advise.Input{Cluster: advisetest.Layout(t, "mixed"), Host: host{}}
	in.Cluster.Settings.MaxArraySize = 1001
	in.Grammar = wrap.Grammar{Slurm: in.Cluster.Slurm, PluginsKnown: true}
	if !strings.HasPrefix(body, "#!") {
		body = "#!/bin/bash\n" + body
	}
	in.Request = in.Grammar.Parse(wrap.Call{Args: append(strings.Fields(args), "job.sh"), Dir: "/home"}, job.Script{Name: "job.sh", Text: body + "\n"}).Request
	in.Skip = []string{"strands-gpus", "starved-gpu", "idle-cores"}
	for _, edit := range edits {
		edit(&in)
	}
	for _, f := range advise.Decide(in).Findings {
		all = append(all, fmt.Sprintln(f.ID, f.Level, f.Origin, f.Message, f.Fix))
	}
	return all
}

func expectOne(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if want == "" && len(got) == 0 {
		return
	}
	for word := range strings.SplitSeq(want, "|") {
		if len(got) != 1 || want == "" || !strings.Contains(got[0], word) {
			t.Errorf("%s: got %q, want %q", what, got, want)
			return
		}
	}
}

// faultyBodies gives, for each "id level", the options, the body, and words of the finding parted by |.
func faultyBodies() map[string][][3]string {
	return map[string][][3]string{
		"launch-mismatch warn": {
			{twoGPUs, "N=4\ntorchrun --nproc-per-node \"${N}\" x.py", "job.sh:3|4 workers|2 GPUs|--nproc-per-node 2"},
			{twoGPUs, "L=\"python -u -m torch.distributed.run \\\n --nproc_per_node=$((2*2))\"\nC=\"$L x.py\"\nsrun $C", "job.sh:5|4 workers"},
			{twoGPUs, "#SBATCH --gres=gpu:a100:4\ntorchrun --nproc_per_node=4 x.py", "4 workers|2 GPUs"},
			{"-N1 -G2", "uv run torchrun --nproc_per_node=$SLURM_CPUS_ON_NODE x.py", "8 workers|2 GPUs"},
			{twoGPUs, "apptainer exec --nv i.sif bash -c 'torchrun --nproc_per_node 3 x.py'", "3 workers"},
			{twoGPUs, "export L='torchrun --nproc_per_node 4'\nsrun --jobid $SLURM_JOBID bash -c '$L x.py'", "4 workers"},
			{twoGPUs, "C='deepspeed --num_gpus 4 x.py'\neval \"$C\"", "4 workers"},
			{twoGPUs, "accelerate launch --multi_gpu --num_processes=4 x.py", "4 workers"},
			{twoGPUs, "python -m vllm.entrypoints.openai.api_server -tp 2 -pp 2 & wait", "4 workers|multiply to 2"},
			{twoGPUs, "python -m sglang.launch_server --tp 4", "4 workers"},
			{fourGPUs, "module load x\nnvidia-smi\ntorchrun x.py | tee log", "1 worker|4 GPUs|--nproc-per-node 4"},
			{fourGPUs, "vllm serve m", "1 worker|--tensor-parallel-size 4"},
			{twoGPUs, "torchrun --nnodes=2 --nproc_per_node=2 x.py", "2 nodes|has 1"},
			{twoNodes, "srun torchrun --nnodes=3:4 --nproc_per_node=4" + meet, "3 nodes|has 2"},
			{twoNodes, "srun torchrun --nproc_per_node=4 x.py", "on 2 nodes|set for 1|rendezvous"},
			{twoNodes, "srun torchrun --nnodes=2 --nproc_per_node=4 --node_rank=$SLURM_NODEID --master_addr=$h x.py", `rank 0|--node_rank=\$SLURM_NODEID`},
			{twoNodes, "srun bash -c \"torchrun --nnodes 2 --nproc_per_node 4 --node_rank $SLURM_PROCID x.py\"", "rank 0"},
			{twoNodes, "srun torchrun --nnodes=2 --nproc_per_node=4 --master_addr=$h x.py", "rank 0"},
			{twoNodes, "srun accelerate launch --num_machines 2 --num_processes 8 --machine_rank 0 x.py", "rank 0"},
			{twoNodes, "srun accelerate launch --num_machines 2 --num_processes 16 --rdzv_backend c10d x.py", "16 workers in all|8 GPUs"},
			{eightTask, "srun torchrun --nnodes=2 --nproc_per_node=gpu" + meet, "4 copies|--ntasks-per-node=1 --cpus-per-task=16"},
			{"-N1 -n4 --gres=gpu:a100:4 -c4", "srun deepspeed x.py", "4 copies"},
			{eightTask, "srun python x.py trainer.devices=2 +trainer.num_nodes=2", "2 devices|starts 4"},
			{eightTask, "srun python x.py fit --trainer.devices 4 --trainer.num_nodes 1", "on 2 nodes|set for 1"},
			{"-N1 --ntasks-per-node=4 --gres=gpu:a100:4 -c4", "python x.py fit --trainer.devices=4", "without srun"},
			{"-G2 -c8", "srun torchrun --nproc_per_node=4 x.py", "4 workers|2 GPUs in all"},
			{twoNodes, "srun ray start --block &\nvllm serve m -tp 8 -pp 2", "16 workers|8 GPUs in all"},
			{"-n8", "srun mpirun -np 8 ./a", "8 copies of mpirun|8 ranks"},
			{"-n8", "srun apptainer exec i.sif mpiexec ./a", "8 copies of mpiexec"},
			{twoGPUs, "torchrun --nproc_per_node=4 x.py || { echo failed; exit 1; }", "4 workers"},
			{twoGPUs, "vllm serve m -tp 4", "4 workers|write -tp 2"},
			{"-n16", "mpirun -np 64 ./a", "64 ranks|16 tasks"},
			{"-N2 --ntasks-per-node=4", "mpiexec -ppn 8 ./a", "16 ranks|8 tasks"},
			{"-n16", "NP=8; mpirun --bind-to core -np $NP ./a", "8 ranks|16 tasks|$SLURM_NTASKS"},
		},
		"launch-mismatch note": {
			{twoGPUs, "if [ -f x ]; then torchrun --nproc_per_node=8 x.py; fi", "8 workers"},
			{"-n16", "mpirun -np 12 ./a", "12 ranks"},
			{"-N1 -n1 -c8", "mpirun -np 8 ./a", "8 ranks|1 task"},
		},
		"gpus-may-spread warn": {
			{twoNodes, "h=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -1)\ntorchrun --nnodes=2 --nproc_per_node=4" + meet, "job.sh:3|2 nodes|srun"},
			{twoNodes, "deepspeed x.py", "job.sh:2|deepspeed"},
			{"-N2 -c8", "spades.py -t 16 -o x", "job.sh:2|threads, not ranks"},
			{"-n8", "bwa mem -t $SLURM_NTASKS r a", "job.sh:2|8 tasks|--ntasks=1 --cpus-per-task=8"},
		},
		"thread-mismatch warn": {
			{"-c4", "T=16\nfor s in a b; do\n STAR --runThreadN $T --readFilesIn $s\ndone", "job.sh:4|16 threads|4 CPUs|--cpus-per-task=16|$SLURM_CPUS_PER_TASK"},
			{"-c2", "tar c d | xz -T8 > d.xz", "8 threads"},
			{"-c2", "OMP_NUM_THREADS=8 ./a", "8 threads|2 CPUs"},
			{"-c2", "OMP_NUM_THREADS=8\nexport OMP_NUM_THREADS\n./a\n./b", "job.sh:2|8 threads"},
			{"-n8 -c2", "export OMP_NUM_THREADS=$SLURM_NTASKS\nmpirun ./a", "each of the 8 tasks has 2 CPUs"},
			{"-N1 -n8", "bwa mem -t $SLURM_CPUS_PER_TASK r a", "no value|--cpus-per-task=8"},
			{"-N1 -n8", "bwa mem -t ${SLURM_CPUS_PER_TASK:-1} r a", "1 thread|8 CPUs"},
			{"-N1 -n8", "srun bwa mem -t 8 r a", "8 copies|--cpus-per-task=8"},
			{"-c16", "blastn -query a -db nt", "1 thread unless|-num_threads $SLURM_CPUS_PER_TASK"},
		},
		"thread-mismatch note": {{"-c4", "samtools sort -@ 5 a", "5 threads"}, {"-c16", "bwa mem -t 12 r a", "12 threads"}},
		"container-no-gpu warn": {
			{oneGPU, "srun singularity run -B /a i.sif", "1 GPU|singularity run --nv"},
			{oneGPU, "I=$HOME/i.sif\napptainer exec $I python x.py", "job.sh:3"},
			{oneGPU, "./prepare\napptainer exec i.sif torchrun x.py", "job.sh:3"},
			{oneGPU, "apptainer exec i.sif --rocm python x.py", "--rocm comes after"},
		},
		"container-no-gpu note": {{oneGPU, "apptainer exec rocm.sif python x.py", "--rocm"}},
		"device-numbers warn": {
			{twoGPUs, "CUDA_VISIBLE_DEVICES=0,1,2,3 python x.py", "GPU 3|2 GPUs"},
			{twoGPUs, "env HIP_VISIBLE_DEVICES=\"4,5\" ./a", "GPU 5"},
			{twoGPUs, "accelerate launch --gpu_ids 2,3 x.py", "GPU 3"},
			{oneGPU, "python x.py --device cuda:1", "GPU 1|cuda:0"},
			{fourGPUs, "export CUDA_VISIBLE_DEVICES=0\npython x.py", "1 in use|4 GPUs"},
			{"-N1 -n4 --gpus-per-task=a100:1 -c4", "srun bash -c 'CUDA_VISIBLE_DEVICES=$SLURM_LOCALID ./a'", "only 1 GPU|--gpus-per-node=4"},
			{"-N1 --ntasks-per-node=4 --gpus-per-task=a100:1 -c4", "srun python x.py fit --trainer.devices=4", "only 1 GPU|looks for 4"},
		},
		"device-numbers note": {{oneGPU, "CUDA_VISIBLE_DEVICES=0 ./a", "unless the site"}, {oneGPU, "export CUDA_VISIBLE_DEVICES=3\nsrun ./a", "no effect"}},
		"gpu-program-no-gpu warn": {
			{"-c4", "gmx mdrun -nb gpu", "gmx mdrun"}, {"-n4", "srun lmp -sf gpu -in x", "lmp"}, {"", "guppy_basecaller -x cuda:0 -i a", "guppy"},
			{"", "dorado basecaller hac p/", "dorado"}, {"", "python run_alphafold.py --json_path=a.json", "run_alphafold.py"},
			{"", "python x.py --device cuda", "x.py"}, {"", "./a --accelerator=gpu || exit", "runs a "},
			{"", "L=torchrun\n$L x.py", "job.sh:3"}, {"", "cellbender remove-background --cuda", "cellbender"},
			{"", "colabfold_batch --use-gpu-relax a b", "colabfold"}, {"", "mmseqs search a b c d --gpu 1", "mmseqs"},
		},
		"gpu-unused warn": {
			{oneGPU, "python run_alphafold.py --json_path=a --run_inference=False", "1 GPU"}, {oneGPU, "colabfold_batch --msa-only a b", "colabfold"},
			{oneGPU, "bwa mem -t 8 r a | samtools sort -o b", "bwa mem"}, {oneGPU, "pmemd -O", "pmemd"},
		},
		"source-under-sh warn":  {{"", "#!/usr/bin/env sh\ncd x && source env", "job.sh:2"}, {"", "srun sh -c 'source a; b'", "job.sh:2"}},
		"array-too-large error": {{"-a 5,1001", "./a", "1001|1000"}, {"-a 2000-2010%2", "./a", "from 0 to 10|add 2000"}},
		"array-shares-log warn": {{"-a 1-9 -o l-%A.out", "./a", "l-%A_%a.out"}, {"-a 1,2 -o %j -e %x.err", "./a", "--error=%x-%A_%a.err"}},
		"bad-dependency error": {
			{"-d afterok:7:", "./a", "lacks"}, {"-d afterany", "./a", "lacks"}, {"-d afterok:7;c", "./a", "cluster's name"},
			{"-d singleton,after:train", "./a", "has train"}, {"-d afterok:Submitted", "./a", "--parsable"},
		},
		"bad-dependency warn": {{"-d afterok:7?afterany:99_1", "./a", "no job 99"}},
	}
}

func TestFaultyBodies(t *testing.T) {
	for want, cases := range faultyBodies() {
		for _, c := range cases {
			expectOne(t, c[0]+" "+c[1], bodyFindings(t, c[0], c[1]), want+"|"+c[2])
		}
	}
}

func TestGPUsThatMaySpreadStillCountTheirWorkers(t *testing.T) {
	got := strings.Join(bodyFindings(t, "-G2", "torchrun --nproc_per_node=4 x.py"), "")
	if !strings.Contains(got, "gpus-may-spread") || !strings.Contains(got, "4 workers, but the job has 2 GPUs") {
		t.Errorf("got %s", got)
	}
}

func TestHealthyBodies(t *testing.T) {
	for args, bodies := range map[string][]string{
		twoGPUs: {
			"torchrun --nproc_per_node=${N:-8} x.py", "torchrun --nproc_per_node=$(nvidia-smi -L | wc -l) x.py", "torchrun $ARGS x.py",
			"torchrun --nproc_per_node $1 x.py", "A=(--nproc_per_node 2)\ntorchrun \"${A[@]}\" x.py", "N=8\nN=2\ntorchrun --nproc_per_node $N x.py",
			"N=8\nif a; then N=2; fi\ntorchrun --nproc_per_node $N x.py", "N=8\nsource site.cfg\ntorchrun --nproc_per_node $N x.py",
			"N=8\nread N < f\ntorchrun --nproc_per_node $N x.py", "N=8\n((N /= 4))\ntorchrun --nproc_per_node $N x.py",
			"f() { N=2; }\nN=8\nf\ntorchrun --nproc_per_node $N x.py", "N=8\nf() { torchrun --nproc_per_node $N x.py; }\nN=2\nf",
			"N=8\nfor N in 1 2; do torchrun --nproc_per_node $N x.py; done", "N=1\nwhile a=1; do torchrun --nproc_per_node $N x.py; N=2; done",
			"N=2\nN=8 true\ntorchrun --nproc_per_node $N x.py", "N=2\nbash -c 'N=8'\ntorchrun --nproc_per_node $N x.py",
			"torchrun --nproc_per_node=8 x.py --backend gloo", "exit 0\ntorchrun --nproc_per_node=8 x.py", "cat <<E\ntorchrun --nproc_per_node=8 x.py\nE",
			"torchrun --nproc_per_node=1 a.py &\ntorchrun --nproc_per_node=1 b.py &\nwait", "torchrun --nproc_per_node=1 a.py\npython b.py",
			"export PET_NPROC_PER_NODE=2\ntorchrun x.py", "accelerate launch --config_file c.yaml x.py", "deepspeed x.py --num_gpus 8",
			"vllm serve m --config c.yaml", "vllm serve m $EXTRA", "sbatch --wrap 'torchrun --nproc_per_node=8 x.py'",
			"for i in 0 1; do CUDA_VISIBLE_DEVICES=$i ./a & done; wait", "CUDA_VISIBLE_DEVICES=0 ./a &\nCUDA_VISIBLE_DEVICES=1 ./a", "python x.py --device cuda:1",
			"python x.py fit --trainer.devices=2", "python x.py --multirun trainer.devices=8",
			"apptainer exec $FLAGS i.sif ./a", "apptainer exec $X i.sif ./a", "apptainer exec instance://i ./a", "SINGULARITY_NV=1 singularity exec i.sif ./a",
			"apptainer exec i.sif ./prepare\npython x.py", "apptainer exec --nv \"$I\" ./a", "apptainer pull i.sif docker://x", "apptainer --silent exec --nv i.sif a",
			"python run_alphafold.py --json_path=a --norun_inference\npython run_alphafold.py --json_path=b --norun_data_pipeline",
			"python run_alphafold.py --json_path=a --run_inference=$1", "bwa mem -t 8 r a\n./call", "nvidia-smi",
		},
		fourGPUs: {"export CUDA_VISIBLE_DEVICES=0,1,2,3\n./a", "export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID\nsrun ./a"},
		twoNodes: {
			"srun torchrun --nnodes=$SLURM_NNODES --nproc_per_node=4 --node_rank=0" + meet, "srun torchrun --nnodes 2 --nproc_per_node 4 $MEET x.py",
			"export L='torchrun --nnodes 2 --nproc_per_node 4 --node_rank $SLURM_PROCID --master_addr $H x.py'\nsrun bash -c \"$L\"",
			"for n in $H; do srun -N1 -n1 -w $n torchrun --nnodes 2 --nproc_per_node 4 --node_rank 0 x.py & done; wait",
			"ssh $n ./worker &\ntorchrun --nnodes 2 --nproc_per_node 4 --node_rank 0 x.py", "deepspeed --hostfile h --num_nodes 2 --num_gpus 4 x.py",
			"srun ray start --block &\nvllm serve m -tp 4 -pp 2", "srun bash -c 'torchrun --standalone --nproc_per_node=4 x.py --part $SLURM_NODEID'",
		},
		eightTask:                            {"srun --ntasks-per-node=1 torchrun --nnodes=2 --nproc_per_node=4" + meet, "srun $SRUN_ARGS torchrun --nnodes=2 --nproc_per_node=4" + meet},
		"-N1 -n4 --gpus-per-task=a100:1 -c4": {"srun --gpu-bind=none bash -c './a --gpu $SLURM_LOCALID'", "srun bash -c './a --seed $SLURM_LOCALID'"},
		"-N1 --exclusive --gres=gpu:1":       {"torchrun --nproc_per_node=4 x.py", "CUDA_VISIBLE_DEVICES=3 ./a", "OMP_NUM_THREADS=16 ./a"},
		"-N1 -n16": {
			"bwa mem -t 16 r a", "export OMP_NUM_THREADS=4\nmpirun -np 4 ./a", "mpirun -np 4 ./a -T 4", "mpirun --oversubscribe -np 64 ./a",
			"mpirun -np 1 ./a : -np 15 ./b", "mpirun -np 4 --map-by slot:PE=4 ./a", "srun -n4 -c4 ./a",
			"srun -n1 mpirun ./a", "srun mpirun -host localhost -np 1 ./a", "srun mpirun -np 1 ./a", "srun bash -c 'mpirun -np 2 ./a $SLURM_PROCID'",
			"srun -n1 ./a &\nsrun -n1 ./b",
			"srun bash -c 'bwa mem r part$SLURM_PROCID'", "export OMP_NUM_THREADS=16\n./a", "export OMP_NUM_THREADS=16\nsrun -n1 ./a", "srun gmx_mpi mdrun",
		},
		"-c16": {
			"bwa mem -t 8 r a | samtools sort -@ 8", "parallel bwa mem -t 1 r ::: a b", "bwa mem $OPTS r a", "bwa index r", "bwa mem -t 2 r a\n./call",
			"OMP_NUM_THREADS=64\n./a", "export OMP_NUM_THREADS=1\npython x.py", "export OMP_NUM_THREADS=64\nexport OMP_NUM_THREADS=16\n./a",
			"samtools view -t 64 a", "xz -T0 a", "iqtree2 -T AUTO", "mafft --thread -1 a", "python x.py --threads 64", "julia -t4 -O3 x.jl -t 99",
			"gmx mdrun -ntmpi 8 -ntomp 2", "#!/bin/tcsh\nsetenv OMP_NUM_THREADS 64\n./a",
			"python submit.py --device cuda", "./a --device cuda --device cpu", "./a --device cuda || ./a",
			"dorado basecaller hac p/ -x $DEVICE", "gmx mdrun -nb gpu || gmx mdrun", "#!/bin/sh\n. env\nbash -c 'source env'",
		},
		"-N2 -c8":             {"xz -d -T8 a.xz\n./a --hosts $SLURM_JOB_NODELIST", "srun --ntasks-per-node=1 zstd -d a.zst -o /tmp/a"},
		"-a 0-1000 -o %A_%3a": {"./a"}, "-a 1-9 -o /dev/null": {"./a"}, "-a 4 -o log": {"./a"}, "-a 1-9": {"./a"},
		"-d afterok:7+5,singleton": {"./a"}, "-d aftercorr:7_*": {"./a"},
	} {
		for _, body := range bodies {
			expectOne(t, args+" "+body, bodyFindings(t, args, body), "")
		}
	}
}

func TestWhatDependsOnTheSite(t *testing.T) {
	with := func(h check.Host) func(*advise.Input) { return func(in *advise.Input) { in.Host = h } }
	on := func(edit func(*cluster.Snapshot)) func(*advise.Input) {
		return func(in *advise.Input) { edit(in.Cluster) }
	}
	hyperthreads := on(func(s *cluster.Snapshot) {
		for i := range s.Classes {
			s.Classes[i].CPUsPerCore, s.Classes[i].CPUs = 2, 2*s.Classes[i].CPUs
		}
	})
	for name, c := range map[string]struct {
		args, body, want string
		edit             func(*advise.Input)
	}{
		"sh is bash":     {"", "#!/bin/sh\nsource a", "", with(host{bash: true})},
		"sh is unknown":  {"", "#!/bin/sh\nsource a", "source-under-sh note", with(nil)},
		"always use nv":  {oneGPU, "apptainer exec i.sif a", "", with(host{nv: true})},
		"appended logs":  {"-a 1-9 -o log", "./a", "", on(func(s *cluster.Snapshot) { s.Settings.AppendsLogs = true })},
		"unknown limit":  {"-a 1-9999", "./a", "", on(func(s *cluster.Snapshot) { s.Settings.MaxArraySize = 0 })},
		"private jobs":   {"-d afterok:9", "./a", "bad-dependency note", on(func(s *cluster.Snapshot) { s.Settings.PrivateData = []string{"jobs"} })},
		"whole cores":    {"-c1", "bwa mem -t 2 r a", "", hyperthreads},
		"nobody listens": {"-c1 -d afterok:9", "bwa mem -t 32 r a", "", func(in *advise.Input) { in.Brief = true }},
		"unless it's law": {"-c1", "bwa mem -t 32 r a", "thread-mismatch deny", func(in *advise.Input) {
			in.Brief, in.Rules = true, &site.Rules{Levels: map[string]site.Level{"thread-mismatch": site.Deny}}
		}},
	} {
		expectOne(t, name, bodyFindings(t, c.args, c.body, c.edit), c.want)
	}
}
