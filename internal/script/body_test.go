package script

import (
	"strings"
	"testing"

	"gsub/internal/job"
)

const bash = "#!/bin/bash\n"

func scanText(text string) Body { return Read(job.Script{Text: text}, Setting{}) }

// sighting is a GPU program's name and line.
type sighting struct {
	name string
	line int
}

func sightingIn(b Body) sighting { return sighting{b.GPUProgram.Name, b.GPUProgram.Line} }

// gpuBodies each run a GPU program. Lines count from the start of the body.
func gpuBodies() map[string]sighting {
	return map[string]sighting{
		"torchrun --nproc_per_node=4 train.py":                                  {"torchrun", 1},
		"module load cuda\nsource .venv/bin/activate\n\nnvidia-smi\ntorchrun x": {"nvidia-smi", 4},
		"/opt/x/bin/torchrun train.py":                                          {"torchrun", 1},
		`"$HOME/my env/bin"/torchrun train.py`:                                  {"torchrun", 1},
		"python3 -u -m torch.distributed.run train.py":                          {"python -m torch.distributed.run", 1},
		"python -m vllm.entrypoints.openai.api_server --model m &":              {"python -m vllm.entrypoints.openai.api_server", 1},
		"accelerate launch --num_processes 2 sft.py":                            {"accelerate launch", 1},
		"OMP_NUM_THREADS=4 A='b c' deepspeed train.py":                          {"deepspeed", 1},
		"srun -n 4 --cpu-bind cores -l -c8 \\\n  --mpi=pmix \\\n  pmemd.cuda":   {"pmemd.cuda", 3},
		"mpirun -np 4 --mca btl self -x PATH pmemd.cuda.MPI -O":                 {"pmemd.cuda.MPI", 1},
		"time env -u X A=1 nohup timeout -s INT 4h stdbuf -oL vllm serve m":     {"vllm", 1},
		"exec numactl -N 0 --membind=0 torchrun x":                              {"torchrun", 1},
		"conda run --no-capture-output -n ml torchrun x":                        {"torchrun", 1},
		"uv run --frozen --with rich torchrun x":                                {"torchrun", 1},
		"poetry run torchrun x":                                                 {"torchrun", 1},
		"pixi run -e train torchrun x":                                          {"torchrun", 1},
		"apptainer exec --nv image.sif python x.py":                             {"apptainer exec --nv", 1},
		"singularity exec -B /a:/b --cleanenv image.sif torchrun x":             {"torchrun", 1},
		"srun $SRUN_ARGS bash -c '\ncd run\ntorchrun x'":                        {"torchrun", 3},
		"bash -lc \"cd \\\"$D\\\" && \\\n  torchrun \\\n x\"":                   {"torchrun", 2},
		"eval torchrun x":                        {"torchrun", 1},
		"cd run && torchrun x 2>&1 | tee log":    {"torchrun", 1},
		"cd run || exit 1; torchrun x":           {"torchrun", 1},
		"torchrun x || exit 1":                   {"torchrun", 1},
		"nvidia-smi || { echo no GPU; exit 1; }": {"nvidia-smi", 1},
		"( cd a; { torchrun x; } ) > log":        {"torchrun", 1},
		"2>log torchrun x":                       {"torchrun", 1},
		"N=$(nvidia-smi -L | wc -l)":             {"nvidia-smi", 1},
		"echo \"it's `rocm-smi`\"":               {"rocm-smi", 1},
		"for s in 1 2; do\n torchrun x\ndone":    {"torchrun", 2},
		"while read -r s; do torchrun x; done":   {"torchrun", 1},

		"python x.py --device cuda": {"x.py", 1},
		"gmx mdrun -nb gpu":         {"gmx mdrun", 1},
		"export LAUNCHER=\"torchrun --nnodes 2\"\nsrun $LAUNCHER x": {"torchrun", 2},
		"CMD=\"dorado basecaller x\"; $CMD":                         {"dorado", 1},
		"train() {\n torchrun x\n}\ntrain":                          {"torchrun", 2},

		// What comes before must not throw the scan off.
		"# it's a comment\necho a#b ${#A[@]} $# # don't\ntorchrun x":         {"torchrun", 3},
		"echo 'a\nb' \"c\nd\" $'\\''\ntorchrun x":                            {"torchrun", 4},
		"cat <<A <<-'B'\nit's\nA\n\t\"\n\tB\ntorchrun x":                     {"torchrun", 6},
		"cat <<< word\necho $((1 << 4))\n((n <<= 1))\ntorchrun x":            {"torchrun", 4},
		"x=$(cat <<\\E\n)\nE\n)\ntorchrun x":                                 {"torchrun", 5},
		"if [[ $a =~ (x|y) && -f b ]]; then :; fi\ntorchrun x":               {"torchrun", 2},
		"x=$(case $1 in a|b) echo;; (*) ;; esac)\ntorchrun x":                {"torchrun", 2},
		"log() { echo \"${1:-a b}\"; }\nfunction f {\n:\n}\ntorchrun x":      {"torchrun", 5},
		"A=()\nfor ((i=0; i<2; i++)); do torchrun x --input output_0; done":  {"torchrun", 2},
		"nvidia-smi || true\n[ -d a ] || exit\ndiff <(ls) <(ls)\ntorchrun x": {"torchrun", 4},
	}
}

func TestGPUProgram(t *testing.T) {
	for body, want := range gpuBodies() {
		if got := follow(body); sightingIn(got) != want || !got.HintsAtGPU {
			t.Errorf("--wrap %q: got %+v, want %v", body, got, want)
		}
		want.line++
		if got := sightingIn(scanText(bash + body + "\n")); got != want {
			t.Errorf("%q: got %v, want %v", body, got, want)
		}
	}
}

func TestHintsThatAreNoProof(t *testing.T) {
	for _, body := range []string{
		"export CUDA_VISIBLE_DEVICES=0,1", "CUDA_VISIBLE_DEVICES=$i python x.py",
		"python x.py --use-gpu", "python x.py --gpu 0", "./sim --num_gpus=2", "./sim -nb gpu", "python x.py trainer.accelerator=gpu",
		"srun --gres=gpu:1 ./a", "srun -G1 ./a", "srun --gpus-per-task 1 ./a", "python <<E\nimport torch\ntorch.cuda.init()\nE",
		"if [ $BIG = 1 ]; then torchrun x; else python x; fi", "[[ -n $BIG ]] && { cd a; torchrun x; }", "test -f done || torchrun x",
		"case $1 in\n big) torchrun x;;\nesac", "train() {\n torchrun x\n}", "torchrun x || python x", "exit 0\ntorchrun x",
		"if a; then L=torchrun; fi\nsrun $L x", "if a; then C=\"dorado basecaller x\"; fi\n$C",
		"hl-smi\ndeepspeed x", "xpu-smi discovery\ntorchrun x", "export NEURON_RT_NUM_CORES=2\ntorchrun x", "PJRT_DEVICE=TPU torchrun x",
		"torchrun x --backend gloo", "torchrun x --device cpu", "CUDA_VISIBLE_DEVICES= torchrun x",
		"torchrun x\necho 'never closed",
	} {
		if got := scanText(bash + body + "\n"); got.GPUProgram.Name != "" || !got.HintsAtGPU {
			t.Errorf("%q: got %+v, want a hint alone", body, got)
		}
	}
}

func TestNoSignOfGPU(t *testing.T) {
	for _, body := range []string{
		"module load cuda/12.1", "nvcc -o a a.cu", "./configure --with-cuda", "pip install vllm deepspeed", "python -m pip install vllm",
		"conda install vllm", "conda activate vllm", "conda run -n vllm python x.py", "uv run --with vllm python x.py", "uv add vllm",
		"srun -J deepspeed ./a", "srun --job-name vllm ./a", "apptainer exec vllm python x.py", "cd vllm", "ls > nvidia-smi",
		"echo torchrun", "echo a \\\n torchrun", "echo 'a\ntorchrun x\n'", "echo \"; torchrun x\"", "echo '$(nvidia-smi)'", `echo "\$(nvidia-smi)"`,
		"# torchrun x --device cuda", "true # ; torchrun x", "#export CUDA_VISIBLE_DEVICES=0",
		"cat <<E\ntorchrun x\nE", "cat <<-E\n\ttorchrun x\n\tE", "cat << 'E'\n E\ntorchrun x\nE", "cat <<\"E F\" | wc\ntorchrun x\nE F",
		"tools=(\n torchrun\n vllm\n)", "for p in torchrun vllm; do :; done", "case $1 in\nvllm) :;;\ndeepspeed|torchrun) :;;\nesac",
		"[[ $a == x || vllm == $b ]]", "vllm() { :; }", "engine=vllm",
		"which nvidia-smi", "command -v nvidia-smi", "type torchrun", "torchrun --help", "vllm --version", "deepspeed -h",
		"accelerate launch --cpu x.py", "accelerate config", "vllm chat --url http://server", "vllm bench serve",
		"nvidia-smi || true", "nvidia-smi ||\n echo none", "nvidia-smi -L | wc -l || :", "n=$(nvidia-smi -L) || n=0", "{ date; nvidia-smi; } || true",
		"nvidia-smi || exit 0", "nvidia-smi || echo will not exit", "nvidia-smi 2>/dev/null", "nvidia-smi && d=1 || d=0", "bash -c nvidia-smi || true",
		"if nvidia-smi; then echo yes; fi", "command -v nvidia-smi >/dev/null && nvidia-smi", "if [ -e /dev/x ]; then\n nvidia-smi\nfi",
		"until nvidia-smi; do sleep 1; done",
		"ssh node nvidia-smi", "sbatch --gpus=1 --wrap 'torchrun x'", "srun --jobid=7 nvidia-smi", "squeue -p gpu",
		"export CUDA_VISIBLE_DEVICES=", `export CUDA_VISIBLE_DEVICES=""`, "CUDA_VISIBLE_DEVICES=-1 python x", "echo $CUDA_VISIBLE_DEVICES",
		"python x --no-cuda", "python x --gpus 0", "python x --gpu=-1", "python x --use_gpu False", "srun --gres=none ./a", "srun -G0 ./a",
	} {
		if got := scanText(bash + body + "\n"); got.GPUProgram.Name != "" || got.HintsAtGPU {
			t.Errorf("%q: got %+v, want no sign of a GPU", body, got)
		}
	}
}

func TestInterpreters(t *testing.T) {
	for first, isShell := range map[string]bool{
		"#!/bin/sh": true, "#! /bin/bash -l": true, "#!/usr/bin/env -S A=1 zsh -e": true, "#!/bin/tcsh": false,
		"\ufeff#!/bin/bash\r": true, "# no interpreter": true,
		"#!/usr/bin/env python3": false, "#!/usr/bin/perl -w": false, "#!/usr/bin/env Rscript": false,
	} {
		got := scanText(first + "\ntorchrun x\n")
		if (got.GPUProgram.Name != "") != isShell || got.Launcher == isShell {
			t.Errorf("%q: got %+v", first, got)
		}
	}
	const python = "#!/usr/bin/env python\n"
	if got := scanText(python + "x = torch.cuda.device_count()\nrun(['sbatch', f])\nrun(['srun', '--gres', 'none'])\n"); !got.HintsAtGPU ||
		!got.CallsSbatch || !got.StepWithoutGPU {
		t.Errorf("signs in Python: got %+v", got)
	}
	if got := scanText(python + "# sbatch this\nx = 1 # no torch.cuda\n"); got.HintsAtGPU || got.CallsSbatch {
		t.Errorf("comments in Python: got %+v", got)
	}
}

func TestSigns(t *testing.T) {
	for name, c := range map[string]struct {
		sign    func(Body) bool
		yes, no []string
	}{
		"Launcher": {
			func(b Body) bool { return b.Launcher },
			[]string{
				"srun ./a", "time /usr/bin/mpirun ./a", "ibrun ./a", "if x; then ssh $h a; fi", "pdsh -w a b", "charmrun +p8 namd2", "ray start --head",
				"deepspeed x", "parallel --sshloginfile f a", "parallel 'srun -n1 {}' ::: a", "h=$(scontrol show hostnames)",
				"./a --hosts $SLURM_JOB_NODELIST", "echo $SLURM_NODELIST > hosts", "bash run.sh", "./run.sh", "source steps.sh", "$CMD x", `eval "$CMD"`,
				"bash -c 'srun a'", "echo 'never closed", strings.Repeat("$(", 500),
			},
			[]string{
				"python x.py", "./a.out", "$HOME/bin/sim", "torchrun x", "# srun a", "echo srun", "which mpirun", "module load openmpi",
				"echo \"nodes: $SLURM_JOB_NODELIST\"", "source ~/.bashrc", ". $V/bin/activate", "source /opt/conda/etc/profile.d/conda.sh",
				`eval "$(conda shell.bash hook)"`, "bash -c 'python x'",
			},
		},
		"CallsSbatch": {
			func(b Body) bool { return b.CallsSbatch },
			[]string{"sbatch next.sh", "id=$(/usr/bin/sbatch x)", "trap 'sbatch $0' USR1", "python <<E\nos.system('sbatch x')\nE", "a # b\nsbatch x"},
			[]string{"# sbatch job.sh", "true # then sbatch it", "cp job.sbatch sbatch_logs/", "gsub next.sh", "python sbatch-runs/x.py sbatch/y", "#SBATCH -c2"},
		},
		"CallsSrun": {
			func(b Body) bool { return b.CallsSrun },
			[]string{"srun a", "time /usr/bin/srun a", "L='srun -l'"},
			[]string{"# srun a", "mpirun a", "cd srun_logs"},
		},
		"SizesSteps": {
			func(b Body) bool { return b.SizesSteps },
			[]string{"export SLURM_CPUS_PER_TASK=1", "SRUN_CPUS_PER_TASK=2 srun a", ": ${SLURM_CPUS_PER_TASK:=1}", "setenv SLURM_TRES_PER_TASK cpu=1",
				"python <<E\nos.environ['SLURM_MEM_PER_CPU'] = '1'\nE"},
			[]string{"T=$SLURM_CPUS_PER_TASK", "a -t ${SLURM_CPUS_PER_TASK:-1}", "[ $SLURM_CPUS_PER_TASK = 1 ]", "MY_SLURM_CPUS_PER_TASK=1",
				"# export SLURM_CPUS_PER_TASK=1", "CPUS_PER_TASK=4"},
		},
		"SrunCountsCPUs": {
			func(b Body) bool { return b.SrunCountsCPUs },
			[]string{"srun -c1 a", "srun --cpus-per-t 1 a", "srun $OPTIONS a", "if a\nsrun b"},
			[]string{"srun a -c 1", "srun -n1 -c1 a", "mpirun a", "a $SLURM_TASKS_PER_NODE"},
		},
		"StepWithoutGPU": {
			func(b Body) bool { return b.StepWithoutGPU },
			[]string{"srun --gres=none a", "srun --gres \\\n none a", "OPTS='--gres=none'", "export SLURM_GRES=none"},
			[]string{"# srun --gres=none a", "srun --gres=gpu:1 a"},
		},
	} {
		for want, bodies := range map[bool][]string{true: c.yes, false: c.no} {
			for _, body := range bodies {
				if c.sign(scanText(bash+body+"\n")) != want {
					t.Errorf("%q: want %s to be %v", body, name, want)
				}
			}
		}
	}
}

func TestUnreadScripts(t *testing.T) {
	const start = "true\n#SBATCH -c2\n"
	const end = "torchrun x\nsbatch y\n"
	for text, why := range map[string]string{
		"#!/bin/tcsh\n" + start + "if ( -e a ) then\nendif\n" + end:           "written for tcsh",
		bash + start + "if a; then\n" + end:                                   "at line 4",
		bash + start + strings.Repeat("python step.py\n", maxScript/10) + end: "larger than 256 KiB",
		bash + start + strings.Repeat("a b c d e f\n", maxWords/5) + end:      "30,000 words",
		bash + start + strings.Repeat("$(", 50_000) + "\n" + end:              "cannot parse",
	} {
		got := scanText(text)
		isUnknown := got.Cut && got.Launcher && len(got.Commands) == 0 && got.GPUProgram.Name == ""
		isLarge := ContainsAny(why, "KiB", "words")
		isSearched := got.HintsAtGPU && got.CallsSbatch && len(got.Ignored) == 1
		if !strings.Contains(got.Unread, why) || !isUnknown || !isSearched || got.TooLarge != isLarge {
			t.Errorf("%.60q: got %+v, want it unread for %q", text, got, why)
		}
	}
}

func TestLine(t *testing.T) {
	for n, want := range map[int]string{-1: "", 0: "", 1: "one", 2: "", 3: " three", 4: ""} {
		if got := Line("one\r\n\n three", n); got != want {
			t.Errorf("line %d: got %q, want %q", n, got, want)
		}
	}
}
