package check_test

import (
	"io/fs"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/job"
	"gsub/internal/script"
)

// twin is a faulty job, and the edit that cures it.
type twin struct {
	job      string // the options, a newline, the body, and then files, each after a line "== name"
	from, to string
	says     string // words of the finding, parted by |
}

type files map[string]string

func (f files) ReadFile(path string, _ int) (string, error) {
	if text, found := f[strings.TrimPrefix(path, "/home/")]; found {
		return text, nil
	}
	return "", fs.ErrNotExist
}

// jobFindings is bodyFindings for a job that is written as in a twin.
func jobFindings(t *testing.T, text string, edits ...func(*advise.Input)) []string {
	t.Helper()
	parts := strings.Split(text, "\n== ")
	args, body, _ := strings.Cut(parts[0], "\n")
	folder := files{}
	for _, part := range parts[1:] {
		name, content, _ := strings.Cut(part, "\n")
		folder[name] = content + "\n"
	}
	inFolder := func(in *advise.Input) { in.Setting = script.SettingOf(in.Request, "/home", nil, folder) }
	return bodyFindings(t, args, body, append(edits, inFolder)...)
}

const (
	trapped   = "trap save USR1\n"
	firstNode = "$(scontrol show hostnames | head -n1)"
	ranked    = "torchrun --nnodes 2 --nproc_per_node 4 --node_rank $SLURM_NODEID"
)

func twins() map[string][]twin {
	return map[string][]twin{
		"thread-mismatch warn": {
			{"-N1\nsrun snakemake -s flow.smk -j 24", "-N1", "-N1 -c24", "24 workers|1 CPU|--cpus-per-task=24"},
			{"-c4\nsnakemake --cores=32 -j 2", "=32", "=4", "32 workers|--cores=$SLURM_CPUS_PER_TASK"},
			{"-c1\nsnakemake -j 100", "-j", "--executor slurm -j", "100 workers"},
			{"-c1\nsnakemake -j 100", "100", "100\n== profiles/default", "100 workers"},
			{"-c1\nsnakemake -j 100", "snakemake", "SNAKEMAKE_PROFILE=site snakemake", "100 workers"},
			{"-c32\nsnakemake -c1", "-c1", "-c32", "1 thread|32 CPUs"},
			{"-c2\nmake -sj16 all", "16", "2", "16 workers"},
			{"-c2\ncmake --build . --parallel 16", "16", "2", "16 workers"},
			{"-N1\nmake -j $SLURM_CPUS_PER_TASK", "-N1", "-c8", "no value for -j"},
			{"-N1 -n2\nparallel --bar -j 16 ./a ::: in/*", "-n2", "-n16", "--ntasks=1 --cpus-per-task=16"},
			{"-c2\nparallel -j 16 ./a ::: in/*", "./a", "srun ./a", "16 workers"},
			{"-c2\nparallel -j 16 ./a ::: in/*", "-j 16 ./a", "./a -j 16", "16 workers"},
			{"-c2\nf() { ./a $1; }\nparallel -j 16 f ::: in/*", "./a", "rsync", "16 workers"},
			{"-c2\nls | xargs -n1 -I {} -P 16 gzip {}", "gzip", "wget", "xargs runs 16"},
			{"-c2\nbash go.sh 16\n== go.sh\n\nxargs -0P$1 ./a", "16", "2", "go.sh:2|16 workers"},
			{eightTask + "\nsrun python x.py --num_workers 16", "16", "4", "each of the 8 tasks has 4 CPUs"},
			{fourGPUs + "\ntorchrun --nproc_per_node 4 x.py --dataloader_num_workers=16", "=16", "=4",
				"64 workers|16 for each of 4 GPUs|--dataloader_num_workers=4"},
			{oneGPU + "\npython x.py data.num_workers=32", "=32", "=8", "data.num_workers=$SLURM_CPUS_PER_TASK"},
			{"-c2\npython x.py --num-workers 32", "x.py", "x.py --url http://a", "32 workers"},
			{"-c2\nbwa mem -Mt 8 r a", "-c2", "-c8", "8 threads|-Mt $SLURM_CPUS_PER_TASK"},
		},
		"thread-mismatch note": {
			{"-c4\nmake -j6", "6", "5", "6 workers"},
			{oneGPU + "\n./serve &\npython ask.py --workers 64", "64", "8", "64 workers"},
		},
		"launch-mismatch warn": {
			{twoGPUs + "\nbash go.sh\n== go.sh\naccelerate launch --num_processes 8 x.py", "es 8", "es 2", "go.sh:1|8 workers"},
			{twoGPUs + "\n. ./set.sh\ntorchrun --nproc $N x.py\n== set.sh\nN=4", "N=4", "N=2", "job.sh:3|4 workers"},
			{"-N1 --ntasks-per-node=1 --gres=gpu:a100:4 -c16\npython x.py fit --trainer.devices=4", "-N1", "-N1 -J bash", "srun"},

			{eightTask + "\nsrun python -m t --distributed-world-size 2", "size 2", "size $SLURM_NTASKS", "8 copies|is 2"},
			{twoNodes + "\nsrun python t.py --world_size=16", "=16", "=8", "never start|--world_size=$SLURM_NTASKS"},
			{eightTask + "\nexport WORLD_SIZE=4\nsrun python t.py", "export ", "", "WORLD_SIZE=$SLURM_NTASKS"},
			{"-n4\nmpirun python t.py --world-size 8", "8", "4", "mpirun starts 4"},

			{twoNodes + "\nsrun bash go.sh\n== go.sh\nA=localhost\n" + ranked + " --master_addr $A x.py", "localhost", firstNode,
				"go.sh:2|at localhost|--master_addr $MASTER_ADDR"},
			{twoNodes + "\nsrun ./go\n== go\n" + ranked + " --master_addr=$(hostname -s) x.py", "$(hostname -s)", "$A", "own node"},
			{twoNodes + "\nsrun bash -c '" + ranked + " x.py'", "x.py", "--master-addr $A x.py", "at localhost"},
			{twoNodes + "\nsrun torchrun --nnodes 2 --nproc_per_node 4 --rdzv_backend c10d --rdzv_endpoint 127.0.0.1:29400 x.py",
				"127.0.0.1", "$A", "--rdzv_endpoint $MASTER_ADDR:29400"},
			{eightTask + "\nexport MASTER_ADDR=127.0.0.1\nsrun python t.py", "127.0.0.1", "$(hostname)", "at 127.0.0.1"},
			{eightTask + "\nsrun python t.py --dist-url tcp://localhost:99", "-N2", "-N1", "tcp://$MASTER_ADDR:99"},

			{"-N2\nsrun -n 64 ./a", "-N2", "-N2 --exclusive", "64 tasks|2 CPUs|--ntasks=64"},
			{"-N1 -n2\nsrun -N2 hostname", "-N2", "-N1-2", "2 nodes|has 1"},
			{"-N1 -n4\nsrun -n4 -c2 ./a", "srun", "srun -O", "4 tasks of 2 CPUs"},
			{"-N1 -n4\nsrun --cpus-per-t=2 ./a", "--cpus", "-n2 --cpus", "4 tasks of 2 CPUs|--ntasks=4 --cpus-per-task=2"},
			{"-N2 --ntasks-per-node=2\nsrun -N1 -n4 ./a", "-N1", "-N2", "2 CPUs on 1 node"},
			{"-N2 --ntasks-per-node=2\nsrun -n1 -c4 ./a &\nsrun -n1 ./b", "-c4", "-c2", "2 CPUs on a node"},
			{"-N2\nsrun --ntasks-per-node=4 ./a", "-N2", "-N2 --ntasks-per-node=4", "8 tasks"},
			{"-n2\nsh a.sh\n== a.sh\nsrun -ln8 ./a", "-ln8", "$OPTIONS -ln8", "a.sh:1|8 tasks"},
			{"-n2\nsrun -n8 --jobid $SLURM_JOB_ID ./a", "$SLURM_JOB_ID", "$OTHER", "8 tasks"},
			{"-n2\nsrun -n8 ./a", "srun", "unset SLURM_JOB_ID; srun", "8 tasks"},
			{oneGPU + "\nsrun --gres=gpu:2 ./a", "gpu:2", "gpu:1", "2 GPUs on a node|has 1"},
			{"-N1 -n2 --gres=gpu:a100:1 -c4\nsrun --gpus-per-task=1 ./a", "a100:1", "a100:2", "2 GPUs"},
			{"-c8\nsrun -G1 ./a", "-c8", "-c8 -N1 -Ga100:1", "has none|--gres=gpu:1"},
			{"--mem=2G\nsrun --mem=4G ./a", "4G", "0", "4G|has 2G"},
			{"-N1 -n4 --mem=8G\nsrun --mem-per-cpu=4G ./a", "=4G", "=2G", "16G|has 8G"},
		},
		"launch-mismatch note": {{"-n2\nif a; then srun -n8 ./a; fi", "-n2", "-n8", "8 tasks"}},
		"container-usage warn": {
			{"\nsingularity exec --bind /a:/a python3 -m serve", "python3", "i.sif python3", "takes python3 for its image"},
			{"\napptainer exec --bind i.sif Rscript a.R", "--bind", "--bind /a", "takes Rscript"},
			{"\napptainer exec samtools view a", "view a", "view a\n== samtools", "takes samtools"},
			{"\napptainer exec i.sif", "exec", "run", "no command"},
			{"\napptainer exec $D/i.sif -B /a ./a", "exec", "run", "-B comes after the image"},
			{"\napptainer --bind /a exec i.sif ./a", "--bind /a exec", "-s exec -eB /a", "--bind comes before"},
			{"\nsingularity exec r.sif Q=blue Rscript a.R", "r.sif Q=blue", "--env Q=blue r.sif", "--env Q=blue"},
			{"\nsingularity exec --env A=1 B=$X r.sif ./a", " B=", ",B=", "takes B=$X"},
			{"\n./go\n== go\napptainer exec $I source env", "source env", "bash -c 'source env'", "go:1|no shell"},
		},
		"index-without-array warn": {
			{"\n./a $SLURM_ARRAY_TASK_ID", "$SLURM_ARRAY_TASK_ID", "${SLURM_ARRAY_TASK_ID:-1}", "job.sh:2|--array"},
			{"-t5\nF=$(sed -n \"${SLURM_ARRAY_TASK_ID}p\" list)", "-t5", "-a 1-9", "job.sh:2"},
			{"-t5\n./a ${F[SLURM_ARRAY_TASK_ID]}", "-t5", "--export=ALL,SLURM_ARRAY_TASK_ID=1", "empty"},
			{"\n./a $((SLURM_ARRAY_TASK_ID + 1))", "./a", "echo", "empty"},
			{"\nexport I=$SLURM_ARRAY_TASK_ID\n./a $I", "$I", "${I:-0}", "empty"},
			{"\n./a $SLURM_ARRAY_TASK_ID", "./a", "$TASK", "empty"},
			{"\n./a < $SLURM_ARRAY_TASK_ID.txt", "<", ">", "empty"},
			{"\n./a --name x_$SLURM_ARRAY_TASK_ID", "x_", "x_${SLURM_JOB_ID}_", "empty"},
			{"\n./a $SLURM_ARRAY_TASK_ID", "./a", "[ -z \"$SLURM_ARRAY_TASK_ID\" ] && exit\n./a", "empty"},
			{"\n./a $SLURM_ARRAY_TASK_ID", "./a", ": ${SLURM_ARRAY_TASK_ID:=1}\n./a", "empty"},
			{"\nsrun ./go\n== go\ncase $SLURM_ARRAY_TASK_ID in 1) ./a;; esac", "srun", "SLURM_ARRAY_TASK_ID=1 srun", "go:1"},
		},
		"missing-wait warn": {
			{"\nnohup ./a > log 2>&1 &\necho started", "echo started", "wait", "job.sh:2|a is started with &|wait"},
			{"-n2\nfor i in 1 2; do srun -n1 ./a $i & done\nexit 0", "exit 0", "wait", "job.sh:2"},
			{"\n./a &\npid=$!", "pid=$!", "tail --pid $! -f log", "job.sh:2"},
			{"\nfor i in 1 2; do echo; ./a & done", "for i in 1 2; do echo", "while :; do sleep 60", "job.sh:2"},
			{"\nf() { ./a; }\nf &", "f() ", "trap wait EXIT\nf() ", "job.sh:2"},
			{"\nbash go.sh\n== go.sh\n./a &", "bash go.sh", "bash go.sh | cat", "go.sh:1"},
			{"\n./a &", "./a", ". $SITE/pool.sh\n./a", "job.sh:2"},
		},
		"missed-signal warn": {
			{"--signal=USR1@60\n" + trapped + "./a &\nwait", "=USR1", "=B:USR1", "job.sh:2 never runs|--signal=B:USR1@60"},
			{"--signal=R:10\ntrap save SIGUSR1\nsrun ./a", "save SIGUSR1", "save EXIT", "--signal=BR:10, and end"},
			{"--signal=B:SIGUSR1\n" + trapped + "srun ./a | tee log", "log", "log &\nwait", "job.sh:3|after a has ended"},
			{"--signal=B:TERM\ntrap save 15\n./a", "./a", "for i in 1 2; do ./a; done", "too late"},
			{"--signal=B:USR1\nbash go.sh\n== go.sh\n" + trapped + "./a & wait", "bash", "exec bash", "go.sh:1 never runs"},
			{"--signal=B:USR1\nbash go.sh\n== go.sh\n" + trapped + "./a & wait", "bash", "source", "go.sh:1 never runs"},
			{"--signal=USR1\nbash go.sh\n== go.sh\n" + trapped + "./a & wait", "bash", "srun bash", "with srun"},
			{"--signal=B:USR2\n" + trapped + "./a & wait", "USR2", "USR1", "no trap"},
			{"--signal=B:USR1\n./a & wait", "./a", ". $SITE/checkpoint.sh\n./a", "no trap"},
			{"--signal=USR1@90\npython x.py", "python", "srun python", "no srun"},
		},
		"requeue-empties-log warn": {
			{"-t5\ntrap 'scontrol requeue $SLURM_JOB_ID' TERM\n./a", "-t5", "--open-mode=append", "--open-mode=append"},
			{"--requeue --signal=USR1 -o log\nsrun ./a", "-o log", "-o /dev/null", "empties"},
			{"-o %j\npython x.py\n== x.py\nrun(['scontrol', 'requeue', job])", "%j", "%j.%r", "empties"},
		},
		"requeue-empties-log note": {{"--requeue\n./a", "--requeue", "--no-requeue", "empties"}},
	}
}

func TestEachFaultyBodyAndItsTwin(t *testing.T) {
	for want, cases := range twins() {
		for _, c := range cases {
			if !strings.Contains(c.job, c.from) {
				t.Errorf("%s: there is no %q to cure", c.job, c.from)
			}
			expectOne(t, c.job, jobFindings(t, c.job), want+"|"+c.says)
			healthy := strings.Replace(c.job, c.from, c.to, 1)
			expectOne(t, healthy, jobFindings(t, healthy), "")
		}
	}
}

func TestStepsInheritTheCPUsOfATaskFrom2311(t *testing.T) {
	for release, want := range map[job.Version]string{job.Slurm2205: "", job.Slurm2411: "4 tasks of 4 CPUs"} {
		on := func(in *advise.Input) { in.Grammar.Slurm = release }
		expectOne(t, release.String(), jobFindings(t, "-N1 -n1 -c4\nsrun -n4 ./a", on), want)
	}
}

func TestAPluginMayGiveAJobWholeNodes(t *testing.T) {
	withPlugin := func(in *advise.Input) { in.Cluster.Settings.JobSubmit = []string{"lua"} }
	expectOne(t, "only nodes", jobFindings(t, "-p cpu -N2\nsrun -n64 ./a", withPlugin), "launch-mismatch note")
	expectOne(t, "tasks", jobFindings(t, "-p cpu -N2 -n8\nsrun -n64 ./a", withPlugin), "launch-mismatch warn")
}

func TestASiteThatAppendsKeepsTheLogOfARequeuedJob(t *testing.T) {
	appends := func(in *advise.Input) { in.Cluster.Settings.AppendsLogs = true }
	expectOne(t, "by default", jobFindings(t, "--requeue\n./a", appends), "")
	expectOne(t, "unless told", jobFindings(t, "--requeue --open-mode=truncate\n./a", appends), "requeue-empties-log")
}

// Whatever is warned of as a GPU program must also keep the job from CPU nodes.
func TestTheWarningAndTheRoutingAgree(t *testing.T) {
	for body, isGPUProgram := range map[string]bool{
		`CMD="dorado basecaller x"; $CMD`: true, `CMD="dorado demux x"; $CMD`: false,
		"f() { vllm serve m; }; f": true, "dorado basecaller --output-dir demux m r": true,
	} {
		plan := advisetest.Scenario{Script: body}.Decide(t)
		isWarned := len(plan.Findings) > 0 && plan.Findings[0].ID == "gpu-program-no-gpu"
		if isMoved := len(plan.Added) > 0; isWarned != isGPUProgram || isMoved == isGPUProgram {
			t.Errorf("%s: got %+v and %+v", body, plan.Findings, plan.Added)
		}
	}
}
