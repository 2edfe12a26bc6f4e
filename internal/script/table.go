package script

// What several rows share.
const (
	torchrunFlags      = "--standalone -m --module --no-python --run-path --use-env --virtual-local-rank"
	torchrunRendezvous = "--standalone --rdzv-backend --rdzv-endpoint --rdzv-id --master-addr --master-port"

	accelerateFlags = "-q --quiet --cpu --multi-gpu --tpu --use-deepspeed --use-fsdp --use-megatron-lm " +
		"--use-parallelism-config --same-network -m --module --no-python --debug --enable-cpu-affinity " +
		"--dynamo-use-fullgraph --dynamo-use-dynamic --dynamo-use-regional-compilation --downcast-bf16 " +
		"--tpu-cluster --no-tpu-cluster --tpu-use-sudo --fp8-use-autocast-during-eval"
	accelerateAlone    = "--num_processes=$SLURM_GPUS_ON_NODE --main_process_port=$MASTER_PORT"
	accelerateTogether = "--multi_gpu --num_machines=$SLURM_JOB_NUM_NODES " +
		"--num_processes=$((SLURM_JOB_NUM_NODES*SLURM_GPUS_ON_NODE)) --machine_rank=$SLURM_NODEID " +
		"--main_process_ip=$MASTER_ADDR --main_process_port=$MASTER_PORT"

	mpirunFlags = "-v -q -l --verbose --oversubscribe --allow-run-as-root --report-bindings --tag-output " +
		"--use-hwthread-cpus --display-map --display-allocation --timestamp-output --merge-stderr-to-stdout " +
		"--nooversubscribe --nolocal --bynode --bycore --byslot --pernode --quiet -oversubscribe -allow-run-as-root " +
		"-report-bindings -tag-output -display-map -nolocal -bynode -pernode -verbose " +
		"-genvall -genvnone -envall -envnone -prepend-rank -print-rank-map"
	mpirunPairs = "-mca --mca -gmca --gmca --prtemca -genv -env"

	gromacsOnGPU = "-nb=gpu -pme=gpu -bonded=gpu -update=gpu"
)

// programs is all that gsub knows of programs. docs/programs.md is made from it.
// It holds only constants, so it costs nothing at start-up.
var programs = [...]program{
	// The shell's own, and chores.
	{names: "sh bash zsh dash ksh ash mksh csh tcsh", role: shell},
	{names: "source . eval exit return cd pushd popd shift set printf read unset let getopts mapfile readarray " +
		"module ml", role: builtin},
	{names: "[ test which type hash grep egrep lspci lsmod false", role: question},
	{names: "echo : true export declare local readonly typeset alias ulimit umask shopt trap break continue wait " +
		"sleep date hostname pwd printenv ls cat cp mv rm mkdir rmdir ln chmod touch mktemp sed awk head tail tee " +
		"cut tr wc sort uniq seq expr basename dirname realpath readlink rsync tar gzip gunzip zcat unzip du df free " +
		"nproc lscpu uname whoami id getent git man pkill pgrep killall pip pip3 configure activate deactivate " +
		"sbatch gsub squeue sinfo sacct scancel scontrol seff SBATCH", role: chore},

	// Wrappers.
	{names: "srun", role: wrapper, startsTasks: true, chdir: "-D --chdir",
		tasks: "--ntasks -n", tasksPerNode: "--ntasks-per-node --tasks-per-node",
		flags: "-l -u -v -vv -K -k -O -Q -s -X -E -I -H -Z --label --unbuffered --verbose --quiet --exclusive " +
			"--exact --overlap --overcommit --oversubscribe --pty --kill-on-bad-exit --no-kill --preserve-env " +
			"--whole --multi-prog --bcast --compress --send-libs --immediate --hold --nice --no-allocate " +
			"--propagate --reboot --resv-ports --x11 --disable-status --quit-on-interrupt --test-only " +
			"--use-min-nodes --external-launcher --wait-for-children --async --spread-job --contiguous " +
			"--container-writable --container-remap-root --no-container-remap-root --container-mount-home " +
			"--no-container-mount-home"},
	{names: "mpirun mpiexec mpiexec.hydra orterun", role: wrapper, startsTasks: true, chdir: "-wdir --wdir -wd --wd",
		tasks: "-np -n --np --n -c", tasksPerNode: "-ppn --ppn -N -npernode --npernode -perhost",
		flags: mpirunFlags, pairs: mpirunPairs, longDash: true},
	{names: "mpiexec_mpt ibrun aprun", role: wrapper, startsTasks: true,
		flags: mpirunFlags, pairs: mpirunPairs, longDash: true},
	{names: "env", role: wrapper, flags: "- -i -v -0 --ignore-environment --debug", takesVariables: true,
		chdir: "-C --chdir"},
	{names: "time", role: wrapper, flags: "-p -v -a --verbose --portability --append"},
	{names: "exec nohup setsid command stdbuf nice unbuffer", role: wrapper, flags: "-c -l -p -f -w -v -V"},
	{names: "timeout", role: wrapper, flags: "-v --verbose --foreground --preserve-status", operands: 1},
	{names: "taskset", role: wrapper, flags: "-a -c --cpu-list", operands: 1},
	{names: "numactl", role: wrapper, flags: "-l -a --localalloc --all"},
	{names: "watch", role: wrapper, flags: "-d -t", takesVariables: true},
	{names: "conda mamba micromamba", role: wrapper, verbs: "run", takesVariables: true, chdir: "--cwd",
		flags: "-v -d --no-capture-output --live-stream --clean-env --detach"},
	{names: "uv poetry pixi pipenv pdm", role: wrapper, verbs: "run", chdir: "--directory -C",
		flags: "-q -v --quiet --frozen --locked --no-sync --no-dev --no-project --active --offline --isolated " +
			"--all-extras"},
	{names: "apptainer singularity", role: wrapper, verbs: "exec run", operands: 1, isContainer: true,
		chdir: "--pwd --cwd -C -c --contain --containall",
		flags: "-e -c -C -f -w -q -s -d -u -i -p --nv --nvccli --rocm --cleanenv --contain --containall --compat " +
			"--fakeroot --writable --writable-tmpfs --no-home --no-init --no-eval --userns --quiet --silent --debug " +
			"--ipc --pid -n -v --net --uts --no-pid --no-nv --no-rocm --compat32 --disable-cache --keep-privs " +
			"--no-privs --allow-setuid --no-umask --oom-kill-disable --unsquash --underlay --sharens --intel-hpu " +
			"--nocolor --verbose --docker-login --no-https --passphrase"},

	// Programs that build, or that start work elsewhere.
	{names: "make", role: delegates, reads: "Makefile makefile GNUmakefile", pool: "-j --jobs"},
	{names: "ninja", role: delegates, pool: "-j"},
	{names: "cmake", role: delegates, pool: "-j --parallel"},
	{names: "nvcc spack", role: delegates},
	{names: "ssh pdsh clush rsh pssh salloc", role: delegates, spreads: true},
	{names: "nextflow", role: delegates, submits: true},
	{names: "snakemake", role: delegates, submits: true, pool: "--cores -c,--jobs -j", poolIsLimit: true,
		poolElsewhere: "--executor -e --profile --workflow-profile --slurm --cluster --cluster-sync --drmaa " +
			"--kubernetes --dry-run --dryrun -n -np -pn --touch --unlock",
		profiles: "$SNAKEMAKE_PROFILE profiles/default workflow/profiles/default"},
	{names: "mpirun_rsh mpprun prun oshrun upcrun cafrun jsrun charmrun dask-ssh dask-mpi flux paramrun spark-start",
		spreads: true},
	// These start MPI themselves.
	{names: "orca fluent cfx5solve abaqus comsol starccm+ runParallel", spreads: true},
	{names: "ray", spreads: true, clients: "stop"},
	{names: "parallel", spreadsWith: "-S", pool: "-j --jobs -P --max-procs", startsScript: true,
		poolElsewhere: "-S --sshlogin --sshloginfile --slf --dry-run",
		flags: "-0 -k -m -q -r -t -u -v -X --bar --eta --progress --keep-order --null --pipe --pipepart --quote " +
			"--tag --link --xapply --plus --resume --resume-failed --shuf --ungroup --line-buffer --lb --verbose " +
			"--dry-run --will-cite --no-notice --gnu --xargs --no-run-if-empty"},
	{names: "xargs", pool: "-P --max-procs", startsScript: true,
		flags: "-0 -e -i -l -o -p -r -t -x -I{} -I% -0r -r0 --null --replace --no-run-if-empty --verbose --exit"},

	// Launchers of GPU workers.
	{names: "torchrun torch.distributed.run torch.distributed.launch", kind: NodeLauncher, gpu: NeedsGPU,
		workers: "--nproc-per-node", oneByDefault: true, nodes: "--nnodes", rank: "--node-rank",
		address:      "--rdzv-endpoint,--master-addr",
		startsScript: true, flags: torchrunFlags, rendezvous: torchrunRendezvous,
		alone: "--standalone --nproc_per_node=$SLURM_GPUS_ON_NODE",
		together: "--nnodes=$SLURM_JOB_NUM_NODES --nproc_per_node=$SLURM_GPUS_ON_NODE " +
			"--rdzv_backend=c10d --rdzv_endpoint=$MASTER_ADDR:$MASTER_PORT --rdzv_id=$SLURM_JOB_ID"},
	// Nothing is added, since a recipe for one device refuses torchrun's options.
	{names: "tune", verbs: "run", kind: NodeLauncher, gpu: likely,
		workers: "--nproc-per-node", nodes: "--nnodes", rank: "--node-rank", address: "--rdzv-endpoint",
		startsScript: true, flags: torchrunFlags, rendezvous: torchrunRendezvous},
	{names: "accelerate accelerate.commands.accelerate_cli", verbs: "launch", kind: NodeLauncher, gpu: NeedsGPU,
		workers: "--num-processes", total: true, nodes: "--num-machines", rank: "--machine-rank", devices: "--gpu-ids",
		address:      "--main-process-ip",
		startsScript: true, flags: accelerateFlags, rendezvous: "--main-process-ip --main-process-port",
		alone: accelerateAlone, together: accelerateTogether},
	{names: "accelerate-launch accelerate.commands.launch", kind: NodeLauncher, gpu: NeedsGPU,
		workers: "--num-processes", total: true, nodes: "--num-machines", rank: "--machine-rank", devices: "--gpu-ids",
		address:      "--main-process-ip",
		startsScript: true, flags: accelerateFlags, rendezvous: "--main-process-ip --main-process-port",
		alone: accelerateAlone, together: accelerateTogether},
	{names: "deepspeed deepspeed.launcher.runner", kind: NodeLauncher, gpu: NeedsGPU,
		workers: "--num-gpus --num-accelerators", nodes: "--num-nodes", rank: "--node-rank", devices: "--include -i",
		address: "--master-addr", spreadsWith: "--hostfile -H --launcher", startsScript: true,
		flags: "--module --no-python --no-local-rank --no-ssh --no-ssh-check --force-multi --save-pid " +
			"--elastic-training --bind-cores-to-rank -q --quiet",
		rendezvous: "--hostfile -H --no-ssh --launcher --master-addr --master-port",
		alone:      "--master_port=$MASTER_PORT",
		together: "--hostfile=$HOSTFILE --no_ssh --node_rank=$SLURM_NODEID " +
			"--master_addr=$MASTER_ADDR --master_port=$MASTER_PORT"},
	{names: "fabric", verbs: "run", kind: NodeLauncher, last: true, sharesArguments: true, gpu: likely,
		address: "--main-address",
		gpuWith: "--accelerator=cuda --accelerator=gpu", cpuWith: "--accelerator=cpu",
		workers: "--devices", nodes: "--num-nodes", rank: "--node-rank", rendezvous: "--main-address --main-port",
		alone: "--devices=$SLURM_GPUS_ON_NODE --main-port=$MASTER_PORT",
		together: "--devices=$SLURM_GPUS_ON_NODE --num-nodes=$SLURM_JOB_NUM_NODES --node-rank=$SLURM_NODEID " +
			"--main-address=$MASTER_ADDR --main-port=$MASTER_PORT"},
	// It is no GPUSplitter: without the option it takes every GPU, not one.
	{names: "text-generation-launcher", kind: NodeLauncher, gpu: likely, workers: "--num-shard"},
	{names: lightning, kind: TaskPerGPU, last: true, sharesArguments: true,
		cpuWith: "--trainer.accelerator=cpu trainer.accelerator=cpu",
		gpuWith: "--trainer.accelerator=gpu trainer.accelerator=gpu " +
			"--trainer.accelerator=cuda trainer.accelerator=cuda",
		workers: "--trainer.devices trainer.devices", nodes: "--trainer.num-nodes trainer.num-nodes",
		alone:    "--trainer.devices=$SLURM_GPUS_ON_NODE",
		together: "--trainer.devices=$SLURM_GPUS_ON_NODE --trainer.num_nodes=$SLURM_JOB_NUM_NODES"},
	{names: "vllm", kind: GPUSplitter, gpu: NeedsGPU, last: true, clients: "chat complete collect-env bench/serve",
		workers: "--tensor-parallel-size -tp,--pipeline-parallel-size -pp,--data-parallel-size -dp",
		nodes:   "--nnodes", alone: "--tensor-parallel-size=$SLURM_GPUS_ON_NODE"},
	{names: "sglang.launch_server", kind: GPUSplitter, gpu: NeedsGPU, last: true,
		workers: "--tp-size --tp --tensor-parallel-size,--pp-size --pp --pipeline-parallel-size," +
			"--dp-size --dp --data-parallel-size",
		nodes: "--nnodes", alone: "--tp-size=$SLURM_GPUS_ON_NODE"},

	// Chemistry.
	{names: "gmx gmx_d", verbs: "mdrun", kind: Hybrid, threads: "-nt -ntomp", gpuWith: gromacsOnGPU,
		cpuWith: "-nb=cpu"},
	{names: "gmx_mpi gmx_mpi_d", verbs: "mdrun", kind: Hybrid, threads: "-ntomp",
		gpuWith: gromacsOnGPU, cpuWith: "-nb=cpu"},
	{names: "namd2 namd3", kind: Hybrid, threads: "+p#", gpuWith: "+devices"},
	{names: "lmp lmp_mpi lmp_gpu", gpuWith: "-sf=gpu -suffix=gpu -pk=gpu -package=gpu"},
	// Not sander, whose input may have it call TeraChem on a GPU.
	{names: "pmemd pmemd.MPI", gpu: UsesNoGPU},
	{names: "psi4", kind: Threaded, threads: "-n --nthread"},
	{names: "xtb", kind: Threaded, threads: "--parallel -P", last: true},
	{names: "crest", kind: Threaded, gpu: UsesNoGPU, threads: "-T --T -P -parallel", last: true},
	{names: "vina", kind: Threaded, gpu: UsesNoGPU, threads: "--cpu"},

	// A row of no kind is read, and never written. These may start workers of their own, on any node.
	{names: "qchem", threads: "-nt"},
	{names: "julia", threads: "--threads -t", startsScript: true,
		flags: "-- --project -i --interactive -q --quiet --optimize -O -g --code-coverage --track-allocation"},

	// Other programs that use GPUs, or may.
	{names: "nvidia-smi rocm-smi amd-smi gpustat nvtop deviceQuery", gpu: probe},
	{names: "pmemd.cuda pmemd.cuda.MPI pmemd.cuda_SPFP pmemd.cuda_SPFP.MPI pmemd.cuda_DPFP " +
		"pmemd.cuda_DPFP.MPI pmemd.hip pmemd.hip.MPI pmemd.hip_SPFP pmemd.hip_SPFP.MPI pmemd.hip_DPFP " +
		"pmemd.hip_DPFP.MPI sander.quick.cuda sander.quick.cuda.MPI", gpu: NeedsGPU},
	{names: "trtexec trtllm-build gpu_burn deepspeed.launcher.launch", gpu: NeedsGPU},
	// A program like sudo has the same name.
	{names: "pbrun", gpu: NeedsGPU,
		verbs: "fq2bam fq2bam_meth haplotypecaller deepvariant deepsomatic germline deepvariant_germline"},
	// They also read saved reports.
	{names: "nvprof ncu compute-sanitizer cuda-memcheck", gpu: likely},
	// It may be only the proxy of servers elsewhere.
	{names: "trtllm-serve", gpu: likely},
	// They also run on CPUs.
	{names: "llama-cli llama-server", gpu: likely},
	{names: "horovodrun", gpu: likely, spreads: true},
	{names: "ollama", gpu: likely, verbs: "serve"},
	// It reaches other nodes by ssh, so as a NodeLauncher it would get an srun too many.
	{names: "colossalai", gpu: likely, verbs: "run"},
	// Only AlphaFold 3 has these options.
	{names: "run_alphafold.py",
		gpuWith: "--json-path --input-dir",
		cpuWith: "--norun-inference --run-inference=false --run-inference=0 --jax-backend=cpu"},
	{names: "dorado",
		gpuWith: "basecaller duplex -x=cuda --device=cuda",
		cpuWith: "-x=cpu --device=cpu demux trim aligner summary download"},
	{names: "guppy_basecaller", gpuWith: "-x=cuda --device=cuda -x=auto --device=auto"},
	{names: "colabfold_batch", gpuWith: "--use-gpu-relax", cpuWith: "--msa-only"},
	{names: "cellbender", gpuWith: "--cuda"},
	// Not UsesNoGPU by default, since a variable may hold the 1.
	{names: "colabfold_search", kind: Threaded, threads: "--threads", gpuWith: "--gpu=1"},
	{names: "boltz", gpuWith: "predict", cpuWith: "--accelerator=cpu"},
	{names: "bonito", gpuWith: "basecaller", cpuWith: "--device=cpu"},
	{names: "whisper", gpuWith: "--device=cuda", cpuWith: "--device=cpu"},
	{names: "ffmpeg", gpuWith: "-hwaccel=cuda"},
	{names: "relion_refine", kind: Threaded, threads: "--j", serial: true, gpuWith: "--gpu"},
	{names: "relion_refine_mpi", kind: Hybrid, threads: "--j", gpuWith: "--gpu"},

	// Bioinformatics.
	{names: "bwa bwa-mem2", kind: Threaded, gpu: UsesNoGPU, threads: "-t", serial: true, verbs: "mem aln bwasw"},
	{names: "bowtie bowtie2 hisat2", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -p", serial: true},
	{names: "bowtie-build", kind: Threaded, gpu: UsesNoGPU, threads: "--threads", serial: true},
	{names: "bowtie2-build", kind: Threaded, gpu: UsesNoGPU, threads: "--threads", serial: true},
	{names: "hisat2-build", kind: Threaded, gpu: UsesNoGPU, threads: "-p --threads", serial: true},
	{names: "stringtie", kind: Threaded, gpu: UsesNoGPU, threads: "-p", serial: true},
	{names: "minimap2 hifiasm", kind: Threaded, gpu: UsesNoGPU, threads: "-t"},
	{names: "orthofinder", kind: Threaded, gpu: UsesNoGPU, threads: "-t --threads"},
	{names: "STAR", kind: Threaded, gpu: UsesNoGPU, threads: "--runThreadN", serial: true},
	{names: "samtools", verbs: "view sort index merge markdup fixmate flagstat stats depth fastq fasta collate calmd",
		kind: Threaded, gpu: UsesNoGPU, threads: "-@ --threads"},
	{names: "bcftools", verbs: "view call norm merge concat mpileup annotate index filter",
		kind: Threaded, gpu: UsesNoGPU, threads: "--threads"},
	{names: "sambamba", verbs: "view sort index merge markdup flagstat",
		kind: Threaded, gpu: UsesNoGPU, threads: "-t --nthreads"},
	{names: "seqkit", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -j"},
	{names: "pbmm2", kind: Threaded, gpu: UsesNoGPU, threads: "-j --num-threads", verbs: "align"},
	// --parallel counts whole copies, each with several threads and its own index in memory.
	{names: "bismark", gpu: UsesNoGPU},
	{names: "bamCoverage bamCompare", kind: Threaded, gpu: UsesNoGPU, threads: "-p --numberOfProcessors"},
	{names: "computeMatrix", verbs: "scale-regions reference-point",
		kind: Threaded, gpu: UsesNoGPU, threads: "-p --numberOfProcessors"},
	{names: "multiBamSummary", verbs: "bins BED-file",
		kind: Threaded, gpu: UsesNoGPU, threads: "-p --numberOfProcessors"},
	{names: "blastn blastp blastx tblastn tblastx psiblast",
		kind: Threaded, gpu: UsesNoGPU, threads: "-num_threads", serial: true},
	{names: "diamond", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -p", verbs: "blastp blastx makedb"},
	{names: "mmseqs", verbs: "search easy-search cluster easy-cluster linclust easy-linclust",
		kind: Hybrid, threads: "--threads", gpuWith: "--gpu=1"},
	{names: "foldseek",
		kind: Hybrid, verbs: "search easy-search easy-cluster", threads: "--threads", last: true, gpuWith: "--gpu=1"},
	// Only some of its commands have threads, and a file must follow the command.
	{names: "vsearch",
		kind: Threaded, gpu: UsesNoGPU, threads: "--threads", last: true,
		verbs: "--usearch_global --cluster_fast --cluster_size --cluster_smallmem --cluster_unoise " +
			"--uchime_ref --fastq_mergepairs --search_exact --sintax --allpairs_global"},
	{names: "cd-hit cd-hit-est", kind: Threaded, gpu: UsesNoGPU, threads: "-T", serial: true},
	{names: "hhblits hhsearch", kind: Threaded, gpu: UsesNoGPU, threads: "-cpu"},
	{names: "hmmsearch hmmscan phmmer jackhmmer nhmmer", kind: Hybrid, gpu: UsesNoGPU, threads: "--cpu"},
	{names: "salmon", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -p", verbs: "quant index alevin"},
	{names: "kallisto", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -t", serial: true, verbs: "quant bus"},
	{names: "featureCounts", kind: Threaded, gpu: UsesNoGPU, threads: "-T", serial: true},
	{names: "fastqc spades.py metaspades.py quast.py quast unicycler NanoPlot porechop mosdepth",
		kind: Threaded, gpu: UsesNoGPU, threads: "--threads -t"},
	{names: "fastp", kind: Threaded, gpu: UsesNoGPU, threads: "--thread -w"},
	{names: "cutadapt", kind: Threaded, gpu: UsesNoGPU, threads: "--cores -j", serial: true},
	{names: "trimmomatic", kind: Threaded, gpu: UsesNoGPU, threads: "-threads", verbs: "PE SE"},
	{names: "flye", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -t", serial: true},
	// It has a CUDA build.
	{names: "racon", kind: Threaded, threads: "--threads -t", serial: true},
	{names: "jellyfish", kind: Threaded, gpu: UsesNoGPU, threads: "--threads -t", serial: true, verbs: "count"},
	{names: "checkm", verbs: "lineage_wf taxonomy_wf analyze tree qa",
		kind: Threaded, gpu: UsesNoGPU, threads: "--threads -t", serial: true},
	{names: "gtdbtk", verbs: "classify_wf de_novo_wf identify align classify infer ani_rep",
		kind: Threaded, gpu: UsesNoGPU, threads: "--cpus", serial: true},
	{names: "metaphlan", kind: Threaded, gpu: UsesNoGPU, threads: "--nproc"},
	{names: "gcta64", kind: Threaded, gpu: UsesNoGPU, threads: "--thread-num --threads"},
	{names: "megahit", kind: Threaded, gpu: UsesNoGPU, threads: "-t --num-cpu-threads"},
	{names: "kraken2 kraken2-build plink plink2 clustalo humann regenie",
		kind: Threaded, gpu: UsesNoGPU, threads: "--threads"},
	{names: "rsem-calculate-expression tophat tophat2", kind: Threaded, gpu: UsesNoGPU, threads: "-p --num-threads"},
	{names: "Trinity", kind: Threaded, gpu: UsesNoGPU, threads: "--CPU"},
	{names: "cellranger", kind: Hybrid, gpu: UsesNoGPU, verbs: "count multi vdj aggr", threads: "--localcores"},
	// It starts several processes for each that is counted.
	{names: "trim_galore", kind: Hybrid, gpu: UsesNoGPU, threads: "--cores -j"},
	{names: "raxmlHPC-PTHREADS raxmlHPC-PTHREADS-SSE3 raxmlHPC-PTHREADS-AVX raxmlHPC-PTHREADS-AVX2",
		kind: Threaded, gpu: UsesNoGPU, threads: "-T"},
	{names: "prokka", kind: Threaded, gpu: UsesNoGPU, threads: "--cpus"},
	{names: "emapper.py", kind: Threaded, gpu: UsesNoGPU, threads: "--cpu"},
	// It has a mode for clusters.
	{names: "interproscan.sh", kind: Hybrid, threads: "--cpu -cpu"},
	// Of no kind, so never written: not every version has this option.
	{names: "braker.pl", gpu: UsesNoGPU, threads: "--threads"},
	{names: "busco", kind: Threaded, gpu: UsesNoGPU, threads: "--cpu -c"},
	{names: "mafft", kind: Threaded, gpu: UsesNoGPU, threads: "--thread", serial: true},
	{names: "iqtree iqtree2 iqtree3", kind: Threaded, gpu: UsesNoGPU, threads: "-nt -T --threads -c", serial: true},
	{names: "iqtree-mpi iqtree2-mpi iqtree3-mpi", kind: Hybrid, gpu: UsesNoGPU, threads: "-nt -T --threads -c"},
	{names: "raxml-ng raxml-ng-mpi", kind: Hybrid, gpu: UsesNoGPU, threads: "--threads"},

	// Compression.
	{names: "pigz unpigz", kind: Threaded, gpu: UsesNoGPU, threads: "-p --processes"},
	{names: "xz", kind: Threaded, gpu: UsesNoGPU, threads: "-T --threads"},
	{names: "zstd", kind: Threaded, gpu: UsesNoGPU, threads: "-T# --threads"},
	{names: "pbzip2", kind: Threaded, gpu: UsesNoGPU, threads: "-p#"},
	{names: "lbzip2 lbunzip2 lbzcat", kind: Threaded, gpu: UsesNoGPU, threads: "-n"},
	{names: "plzip", kind: Threaded, gpu: UsesNoGPU, threads: "-n --threads"},
	{names: "pixz", kind: Threaded, gpu: UsesNoGPU, threads: "-p"},
	{names: "bgzip", kind: Threaded, gpu: UsesNoGPU, threads: "-@ --threads"},
}
