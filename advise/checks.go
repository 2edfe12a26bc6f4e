package advise

import "gsub/site"

// Checks lists every built-in finding. The terminal, the JSON, gsub explain and docs/findings.md all draw on it.
func Checks() []Check { return append(requestChecks(), clusterChecks()...) }

func requestChecks() []Check {
	return []Check{{
		ID: "bad-script", Level: site.Error, run: (*planner).badScript,
		Summary: "the script is damaged in a way that is hard to see",
		Explanation: "sbatch refuses a script with Windows line ends, a byte order mark or no #! line, and a directive with a pasted dash, " +
			"a no-break space, an open quote or a stray word. gsub names the line and the character. " +
			"'gsub check --fix' repairs what has one right answer.",
	}, {
		ID: "bad-value", Level: site.Error, run: (*planner).badValue,
		Summary: "an option lacks its value, or sbatch cannot read it",
		Explanation: "sbatch is stricter than people are: a time is 1:30:00 and not 90m, and a size is 1536M and not 1.5G. " +
			"A bad value is fatal even where a later option replaces it.",
	}, {
		ID: "unknown-name", Level: site.Error, run: (*planner).unknownName,
		Summary: "an option, partition, GPU type, feature, QOS or account does not exist",
		Explanation: "gsub suggests the nearest name that exists, and never guesses for you. " +
			"Names of partitions, GPU types and features are case-sensitive. 'gsub free' lists the partitions and GPU types.",
	}, {
		ID: "conflict", Level: site.Error, run: (*planner).conflict,
		Summary: "two options exclude each other, or one lacks another that it needs",
		Explanation: "The command line overrides a directive only for the same option. Rivals such as --mem and --mem-per-cpu, " +
			"or --cpus-per-task and --cpus-per-gpu, are refused wherever each was given. " +
			"It is a warning where Slurm silently takes one of the two, or where only the job's srun fails.",
	}, {
		ID: "ignored-directive", Level: site.Warn, run: (*planner).ignoredDirective,
		Summary: "sbatch will not read a line that looks like a directive",
		Explanation: "A directive starts with #SBATCH in the first column, and comes before the script's first command. " +
			"sbatch passes over any other without a word. To turn a directive off on purpose, write ##SBATCH.",
	}, {
		ID: "literal-variable", Level: site.Warn, run: (*planner).literalVariable,
		Summary: "a directive holds $VARIABLE or ~, which nothing expands",
		Explanation: "sbatch reads directives before any shell runs. Give the option on the command line, or in a file name use " +
			"%u for the user, %j for the job id and %x for the job name. Single quotes or a backslash tell gsub that you mean the sign itself.",
	}, {
		ID: "overridden", Level: site.Warn, run: (*planner).overridden,
		Summary: "an SBATCH_* variable beats the script",
		Explanation: "Variables rank above directives, and sbatch does not say when one wins. " +
			"They often come from a shell profile, a module or a parent job. Unset the variable, or give the option on the command line.",
	}, {
		ID: "task-mismatch", Level: site.Warn, run: (*planner).taskMismatch,
		Summary: "the counts of tasks, nodes and GPUs contradict each other",
		Explanation: "Given --ntasks, --nodes and --ntasks-per-node that do not agree, Slurm follows --ntasks, " +
			"while programs such as PyTorch Lightning believe the others and wait for tasks that never start. " +
			"It is an error where the nodes cannot hold the tasks. gsub never changes a count.",
	}, {
		ID: "tiny-memory", Level: site.Warn, run: (*planner).tinyMemory,
		Summary:     "a memory size has no unit, and so is in megabytes",
		Explanation: "--mem=16 is 16 megabytes, and the job is killed as it starts. Write --mem=16G, or --mem=16M if you mean it.",
	}, {
		ID: "log-folder-missing", Level: site.Warn, run: (*planner).logFolderMissing,
		Summary: "the folder of --output or --error does not exist",
		Explanation: "Before 23.02 Slurm does not create the folder: the job fails as it starts, and leaves no log to say why. " +
			"A mkdir in the script comes too late.",
	}}
}

func clusterChecks() []Check {
	checks := []Check{{
		ID: "no-access", Level: site.Error, run: (*planner).noAccess,
		Summary: "a partition, account or QOS is closed to you",
		Explanation: "Partitions admit certain groups, accounts and QOS. Slurm refuses a job that is not among them, or accepts it " +
			"and never starts it. It is a warning where another partition on the job's list is open.",
	}, {
		ID: "never-fits", Level: site.Error, run: (*planner).neverFits,
		Summary: "no node or limit admits the job",
		Explanation: "Slurm refuses such a job with \"Requested node configuration is not available\", or lets it wait for ever. " +
			"gsub names the limit, the largest value that fits, and the partitions where the job would fit as it is. " +
			"--gres, --gpus-per-node and --mem are for each node, not for the job.",
	}, {
		ID: "gpu-partition-no-gpu", Level: site.Warn, run: (*planner).gpuPartitionNoGPU,
		Summary: "the job goes to a partition of GPU nodes, and asks for no GPU",
		Explanation: "Naming a GPU partition does not give a job a GPU: it sees none, and takes cores that GPU jobs need. " +
			"It is an error where the partition's QOS demands a GPU.",
	}, {
		ID: "gpu-program-no-gpu", Level: site.Warn, run: (*planner).gpuProgramNoGPU,
		Summary: "the script runs a GPU program, and asks for no GPU",
		Explanation: "Programs such as torchrun, accelerate launch, deepspeed, vllm and nvidia-smi need a GPU, and a job gets only what it asks for. " +
			"gsub leaves such a job where it is, since moving it to CPU nodes could only make it worse.",
	}, {
		ID: "cpu-job-on-gpu-node", Level: site.Warn, run: (*planner).cpuJobOnGPUNode,
		Summary: "a job with no GPU fits only GPU nodes",
		Explanation: "No CPU node that is up can hold the job, so gsub leaves it alone. " +
			"While it runs on a GPU node, that node's GPUs may lack the cores or memory to be used.",
	}, {
		ID: "strands-gpus", Level: site.Warn, run: (*planner).strandsGPUs,
		Summary: "the job takes so much of a node that its other GPUs cannot be used",
		Explanation: "A GPU's share is its node's CPUs and memory divided by the node's GPUs, or the site's own figure. " +
			"gsub counts a GPU as stranded when less than half a share is left for it. --mem=0 takes all of a node's memory. " +
			"It is a note where only some of the nodes that the job may get are too small, and for --exclusive.",
	}, {
		ID: "starved-gpu", Level: site.Warn, run: (*planner).starvedGPU,
		Summary: "the job has too few CPUs to keep its GPUs busy",
		Explanation: "A GPU waits for the CPUs that load its data. gsub fills in a GPU's share where that is safe, " +
			"but never overrides a count that you gave. Less than one core for each GPU is a warning; exactly one is a note.",
	}, {
		ID: "gpus-may-spread", Level: site.Warn, run: (*planner).gpusMaySpread,
		Summary: "GPUs or tasks may land on several nodes, and the script uses only the first",
		Explanation: "--gpus and --ntasks are totals that Slurm may split over nodes. A script runs on the first node alone, " +
			"unless it starts work on the others with srun, mpirun or the like. Add --nodes=1.",
	}, {
		ID: "nodes-down", Level: site.Note, run: (*planner).nodesDown,
		Summary:     "the nodes that can hold the job are down, drained or reserved",
		Explanation: "Slurm accepts the job, and it waits until they are back. 'sinfo -R' gives the administrators' reasons.",
	}, {
		ID: "near-miss", Level: site.Note, run: (*planner).nearMiss,
		Summary: "a slightly smaller job would fit what is free now",
		Explanation: "The job does not fit what is free at this moment, but would with somewhat fewer CPUs, less memory or less time. " +
			"This is no promise of a start: other jobs may be ahead in the queue.",
	}}
	for i := range checks {
		checks[i].needsCluster = true
	}
	return checks
}

// Changes describes the built-in changes as Checks does the findings. They have no level.
func Changes() []Check {
	return []Check{{
		ID: RouteID, Summary: "sends the job to nodes where it wastes no GPU",
		Explanation: "A job with no GPU goes to the CPU partition and to any leftover partition that it suits, or else has the GPU nodes excluded. " +
			"A GPU job that names no partition goes to the GPU partition. A job is moved only where it is sure to run, with no less time or memory.",
	}, {
		ID: FillID, Summary: "gives a GPU job its share of CPUs",
		Explanation: "Slurm gives a GPU job one CPU for each task, however many GPUs it has. For a job that says nothing of CPUs, " +
			"gsub adds --cpus-per-gpu with the smallest share among the nodes that the job could get.",
	}}
}
