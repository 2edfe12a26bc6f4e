package script

import (
	"slices"
	"strings"
	"testing"

	"gsub/internal/job"
)

func follow(body string) Body { return Read(job.Script{Text: body, Wrapped: true}, Setting{}) }

// Each line asks for 12 threads, as the program's manual writes it.
func threadedCommands() []string {
	return []string{
		"bwa mem -t 12", "bwa-mem2 mem -t12", "bowtie2 -p 12", "bowtie2-build --threads 12", "hisat2 --threads 12", "hisat2-build -p 12",
		"stringtie a.bam -p 12", "minimap2 -ax sr -t 12", "hifiasm -t12", "STAR --runThreadN 12", "samtools sort -@12", "bcftools call --threads 12",
		"blastp -num_threads 12", "diamond blastx -p 12", "mmseqs easy-search a b c d --threads 12", "hmmsearch --cpu 12", "salmon quant -p 12",
		"kallisto quant --threads=12", "featureCounts -t exon -T 12", "fastqc -t 12", "python3 /opt/spades.py -t 12", "fastp -w 12", "cutadapt -j 12",
		"trimmomatic PE -threads 12", "flye -t 12", "megahit --num-cpu-threads 12", "kraken2 --threads 12", "plink2 --threads 12", "prokka --cpus 12",
		"busco -c 12", "mafft --thread 12", "iqtree -nt 12", "raxml-ng --threads 12", "pigz -p 12", "xz --threads=12", "zstd -19 -T12", "bgzip -@ 12",
		"quast.py -t 12", "orthofinder -t 12", "clustalo --threads=12", "rsem-calculate-expression -p 12", "Trinity --CPU 12", "pbzip2 -p12",
		"cellranger count --localcores=12", "trim_galore -j 12", "raxmlHPC-PTHREADS -T 12", "tophat --num-threads 12",
		"gmx mdrun -nt 12", "gmx_mpi mdrun -ntomp 12", "namd3 +p12", "psi4 -n 12", "xtb a.xyz -P 12", "crest a.xyz -T 12", "vina --cpu 12",
		"lbzip2 -n 12", "lbunzip2 -n12", "lbzcat -n 12", "plzip --threads=12", "pixz -t -p 12", "sambamba sort --nthreads=12", "seqkit stats -j 12",
		"cd-hit -t 2 -T 12", "cd-hit-est -T 12", "hhblits -cpu 12", "hhsearch -cpu 12", "foldseek easy-search a b c d --threads 12", "bowtie -p 12",
		"unicycler -t 12", "checkm lineage_wf -t 12", "gtdbtk classify_wf --cpus 12", "metaphlan a.fq --nproc 12", "humann --threads 12",
		"interproscan.sh -cpu 12", "emapper.py --cpu 12", "jellyfish count -t 12", "bamCoverage -p 12", "bamCompare --numberOfProcessors 12",
		"computeMatrix scale-regions -p 12", "multiBamSummary bins -p 12", "regenie --threads 12", "gcta64 --thread-num 12", "mosdepth -t 12",
		"racon -t 12", "pbmm2 align -j 12", "NanoPlot -t 12", "porechop --threads 12", "colabfold_search --threads 12",
		"relion_refine --j 12", "relion_refine_mpi --j 12",
	}
}

// onlyRun follows a line of one command.
func onlyRun(t *testing.T, line string) Run {
	t.Helper()
	runs := follow(line).Runs
	if len(runs) != 1 {
		t.Fatalf("%s: got %+v", line, runs)
	}
	return runs[0]
}

func TestThreadOptions(t *testing.T) {
	// gsub new writes no option for the bare names of these.
	others := []string{"vsearch --cluster_size a --threads 12", "qchem -nt 12", "braker.pl --threads=12", "julia --project -t 12 -O3 x.jl -t 99"}
	for _, line := range slices.Concat(threadedCommands(), others) {
		if run := onlyRun(t, line+" input"); run.Threads.N != 12 {
			t.Errorf("%s: got %+v", line, run)
		}
	}
	for _, line := range []string{"julia --project x.jl -t 99", "vsearch --uchime_denovo a --threads 12", "bismark --parallel 12"} {
		if run := onlyRun(t, line); run.Threads.N != 0 {
			t.Errorf("%s: got %+v", line, run)
		}
	}
}

func TestGPUNeeds(t *testing.T) {
	for want, lines := range map[Need][]string{
		NeedsGPU: {"pmemd.cuda -O", "sander.quick.cuda -O", "trtexec --onnx=a", "trtllm-build", "gpu_burn 60", "pbrun fq2bam --ref a", "boltz predict a",
			"bonito basecaller m r", "whisper a --device cuda:0", "ffmpeg -hwaccel cuda -i a b", "relion_refine --gpu", `relion_refine_mpi --gpu "" --j 2`,
			"namd3 +devices 0 a", "colabfold_search --gpu 1 a", "foldseek search a --gpu 1", "fabric run x.py --accelerator=cuda"},
		likely: {"compute-sanitizer --read a", "cuda-memcheck ./a", "ncu ./a", "nvprof ./a", "trtllm-serve disaggregated -c a", "horovodrun -np 2 ./a",
			"llama-cli -m a", "llama-server -m a", "ollama serve", "colossalai run x.py", "tune run a", "text-generation-launcher",
			"boltz predict a --accelerator $A"},
		MayUseGPU: {"sander -O", "pbrun su", "whisper a", "ffmpeg -i a b", "relion_refine", "namd3 a", "colabfold_search --gpu $G a", "racon a",
			"ollama pull a", "tune download a", "julia x.jl"},
		UsesNoGPU: {"pmemd -O", "boltz predict a --accelerator cpu", "bonito basecaller --device cpu m r", "whisper a --device cpu", "bismark a",
			"fabric run --accelerator cpu x.py"},
	} {
		for _, line := range lines {
			if got := onlyRun(t, line).GPU; got != want {
				t.Errorf("%s: got need %d, want %d", line, got, want)
			}
		}
	}
}

func TestWorkersAndNodes(t *testing.T) {
	for line, want := range map[string][2]int{
		"tune run --nnodes 2 --nproc_per_node 4 recipe --config a": {4, 2}, "tune run recipe --config a": {0, 0},
		"fabric run x.py --devices=4 --num_nodes 2": {4, 2}, "fabric run --devices 0,1 x.py": {0, 0},
		"text-generation-launcher --num-shard 4": {4, 0}, "text-generation-launcher --model-id m": {0, 0},
	} {
		if run := onlyRun(t, line); [2]int{run.Workers.N, run.Nodes.N} != want {
			t.Errorf("%s: got %+v", line, run)
		}
	}
}

func TestStagesThatUseNoGPU(t *testing.T) {
	const stage = "python run_alphafold.py --json_path=a --norun_inference"
	for body, hints := range map[string]bool{
		"apptainer exec --nv i.sif " + stage: false, "apptainer exec --nv i.sif bash -c '" + stage + " --gpu_device=0'": false,
		"singularity exec --nv i.sif dorado demux a": false, "apptainer exec --nv i.sif bash -c '" + stage + "; ./fold'": true,
		"apptainer exec --nv i.sif " + stage + "\ntorchrun x": true, "python run_alphafold.py --json_path=a": true, "apptainer run --nv i.sif": true,
	} {
		if got := scanText(bash + body + "\n"); got.HintsAtGPU != hints || !hints && got.GPUProgram.Name != "" {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}

func TestWriteLaunch(t *testing.T) {
	one, two, cpus := Size{GPUs: true}, Size{GPUs: true, SeveralNodes: true}, Size{CPUsPerTask: true}
	const gpus, threads = `"$SLURM_GPUS_ON_NODE"`, `"$SLURM_CPUS_PER_TASK"`
	const rendezvous = ` --rdzv_backend=c10d --rdzv_endpoint="$MASTER_ADDR:$MASTER_PORT" --rdzv_id="$SLURM_JOB_ID"`
	for _, c := range []struct {
		line string
		size Size
		want string // the last line
	}{
		{"torchrun x.py --nnodes 3", one, "torchrun --standalone --nproc_per_node=" + gpus + " x.py --nnodes 3"},
		{"torchrun --master_port 9 --nproc-per-node 1 x.py", one, "torchrun --master_port 9 --nproc-per-node 1 x.py"},
		{"torchrun --standalone --nnodes 1 --nproc-per-node=2 x.py", two,
			`srun torchrun --nnodes="$SLURM_JOB_NUM_NODES"` + rendezvous + " --nproc-per-node=2 x.py"},
		{"srun torchrun x.py", Size{SeveralNodes: true}, `srun torchrun --nnodes="$SLURM_JOB_NUM_NODES" --nproc_per_node=1` + rendezvous + " x.py"},
		{"python x.py trainer.num_nodes=1", one, "srun python x.py trainer.num_nodes=1 ++trainer.devices=" + gpus},
		{"vllm serve m > log", one, "vllm serve m --tensor-parallel-size=" + gpus + " > log"},
		{"vllm serve m -pp 2", two, "vllm serve m -pp 2"},
		{"bwa mem r a | samtools sort -@2 && echo bwa mem", cpus, "bwa mem -t " + threads + " r a | samtools sort -@2 && echo bwa mem"},
		{"java -jar $D/trimmomatic-0.39.jar PE a b", cpus, "java -jar $D/trimmomatic-0.39.jar PE -threads " + threads + " a b"},
		{"fabric run x.py", one, "fabric run x.py --devices=" + gpus + ` --main-port="$MASTER_PORT"`},
		{"fabric run x.py --num-nodes 9", two, "srun bash -c 'fabric run x.py --devices=" + gpus +
			` --num-nodes="$SLURM_JOB_NUM_NODES" --node-rank="$SLURM_NODEID" --main-address="$MASTER_ADDR" --main-port="$MASTER_PORT"'`},
		{"tune run recipe --config a", one, "tune run recipe --config a"},
		{"text-generation-launcher --sharded false", one, "text-generation-launcher --sharded false"},
		{"colossalai run --hostfile h x.py", two, "colossalai run --hostfile h x.py"},
		{"horovodrun -np 8 ./a", two, "horovodrun -np 8 ./a"},
		{"vsearch --cluster_size a", cpus, "vsearch --cluster_size a --threads " + threads},
		{"julia x.jl; qchem a; braker.pl; bismark a", cpus, "julia x.jl; qchem a; braker.pl; bismark a"},
		{"pbzip2 a", cpus, "pbzip2 -p" + threads + " a"},
		{"bwa index r", cpus, "bwa index r"},
		{"bwa mem r a", Size{SeveralNodes: true}, "bwa mem r a"},
		{"./a | xz", Size{SeveralNodes: true}, "srun bash -c './a | xz'"},
		{"crest a.xyz", cpus, "crest a.xyz -T " + threads},
		{"mpirun ./a -np 2", Size{SeveralNodes: true}, `mpirun -np "$SLURM_NTASKS" ./a -np 2`},
		{"torchrun 'open", one, "torchrun 'open"},
	} {
		if lines := strings.Split(WriteLaunch(c.line, c.size).Text, "\n"); lines[len(lines)-1] != c.want {
			t.Errorf("%s: got %q, want %s", c.line, lines, c.want)
		}
	}
	for _, line := range threadedCommands() {
		bare := strings.Join(slices.DeleteFunc(strings.Fields(line), func(w string) bool { return strings.ContainsAny(w[:1], "-+1") }), " ")
		text := WriteLaunch(bare, cpus).Text
		if runs := Read(job.Script{Text: text, Wrapped: true}, Setting{Slurm: map[string]string{"SLURM_CPUS_PER_TASK": "6"}}).Runs; runs[0].Threads.N != 6 {
			t.Errorf("%s became %s", bare, text)
		}
	}
}

// Each spelling is one that the program's own parser takes.
func TestOptionsAsTheirParsersReadThem(t *testing.T) {
	counts := func(r Run) int { return max(r.Threads.N, r.Workers.N, r.Nodes.N, r.Pool.N) }
	for line, want := range map[string]int{
		"torchrun --nnode=2 x.py": 2, "torchrun --nproc 2 x.py": 2, "vllm serve m --tensor-parallel 2": 2,
		"deepspeed --num_gpu 2 x.py": 2, "cutadapt --core 2": 2, "fabric run x.py --device 2": 0,
		"bwa mem -Mt 2 r": 2, "bwa mem -5SPt2 r": 2, "samtools view -bS@ 2": 2, "xz -9T2": 2, "orthofinder -ft dir": 0,
		"hisat2-build --threads 2": 2, "iqtree2 --threads 2": 2, "iqtree2 -bc 100": 1, "orthofinder --threads 2": 2,
		"crest a.xyz -P 2": 2, "accelerate launch --tpu_cluster --num_processes 2 x.py": 2,
		"accelerate launch --newer_switch x.py --num_processes 2": 0,
		"mpirun -genv A=5 bwa mem -t2":                            2, "mpirun -genv A 5 -prepend-rank bwa mem -t2": 2,
		"srun --x11 bwa mem -t2": 2, "srun -ln 4 bwa mem -t2": 2, "apptainer exec --net i.sif bwa mem -t2": 2,
		"micromamba run --clean-env bwa mem -t2": 2,
	} {
		if runs := follow(line).Runs; len(runs) != 1 || counts(runs[0]) != want {
			t.Errorf("%s: got %+v, want %d", line, runs, want)
		}
	}
	if got, want := WriteLaunch("zstd a", Size{CPUsPerTask: true}).Text, `zstd -T"$SLURM_CPUS_PER_TASK" a`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
