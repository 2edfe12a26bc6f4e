package joblog

// slurmSignatures are the errors of srun and slurmstepd.
func slurmSignatures() []signature {
	return []signature{{
		id: HostMemory, standsAlone: true, final: true,
		says: []string{"Detected * oom_kill event", "Detected * oom-kill event", "exceeded memory limit",
			"Exceeded job memory limit", "srun: error: *: Out Of Memory", "Exceeded step memory limit",
			"exceeded virtual memory limit"},
		cause: "the job used more memory than it asked for, and Slurm killed it",
		cure:  "Ask for more memory with --mem.",
	}, {
		id: "step-cpus", standsAlone: true, final: true,
		says:  []string{"Unable to create step*More processors requested than permitted"},
		cause: "srun asked for more tasks or CPUs than the job has",
		cure:  "Raise the job's --ntasks or --cpus-per-task, or lower srun's -n or -c.",
	}, {
		id: "step-memory", standsAlone: true, final: true,
		says:  []string{"Unable to create step*Memory required by task is not available"},
		cause: "srun asked for more memory than the job has",
		cure:  "Raise the job's --mem, or lower srun's --mem or --mem-per-cpu.",
	}, {
		id: "step-gpus", standsAlone: true, final: true,
		says: []string{"Unable to create step*Invalid generic resource",
			"Unable to create step*Invalid Trackable RESource", "Unable to create step*Insufficient GRES available"},
		cause: "srun asked for GPUs that the job does not have",
		cure:  "Ask for the GPUs in an #SBATCH line, and take the GPU options off srun, which inherits them.",
	}, {
		id: "step-nodes", final: true,
		says: []string{"Unable to create step*Requested node configuration is not available",
			"Unable to create step*Node count specification invalid", "error: Only allocated * nodes asked for"},
		cause: "srun asked for nodes, or for more on one node, than the job has",
		cure:  "Make srun's --nodes, --nodelist and --cpus-per-task fit the job's request, or leave them out.",
	}, {
		id: "step-waiting", oftenWarning: true,
		says:  []string{"step creation temporarily disabled", "step creation still disabled"},
		cause: "srun waited for CPUs, GPUs or memory that the job's other steps held",
		cure: "Give each srun only its share, with --exact, --ntasks, --cpus-per-task and --mem, and start none " +
			"inside another.",
	}, {
		id: "srun-option", final: true,
		says: []string{"srun: unrecognized option", "srun: invalid option", "srun: option *requires an argument",
			"srun: error: Invalid numeric value", "srun: fatal: No command given to execute"},
		cause: "srun refused its arguments",
		cure: "Correct srun's line: its own options go before the program. " +
			"Look for a variable that is empty in the job.",
	}, {
		id: "step-log", final: true,
		says: []string{"error: *Could not open stdout file", "error: *Could not open stderr file",
			"launch failed: Slurmd could not connect IO"},
		cause: "srun could not open a step's log",
		cure:  "Create the folder that srun's --output or --error names before srun starts.",
	}, {
		id: "step-variables", standsAlone: true, final: true,
		says: []string{"SLURM_MEM_PER_NODE are mutually exclusive", "set by two different environment variables",
			"CPU binding outside of job step allocation"},
		cause: "srun met Slurm variables that disagree, as happens when a job is submitted from inside another",
		cure:  "Submit from a login shell, not from salloc, srun or another job, and set no SLURM_ variable yourself.",
	}, {
		id: "ended-allocation", final: true,
		says:  []string{"Unable to confirm allocation for job*Invalid job id", "Check SLURM_JOB_ID environment variable"},
		cause: "srun was sent to a job that has ended",
		cure:  "Give srun no --jobid, and do not set SLURM_JOB_ID or load it from a saved environment.",
	}, {
		id: "step-time", final: true, rank: general, onlyIfFailed: true,
		says:  []string{"STEP * CANCELLED AT * DUE TO TIME LIMIT"},
		cause: "a step reached its time limit",
		cure:  "Raise --time, on srun's line too if it has one.",
	}, {
		id: "interpreter", final: true,
		says: []string{": bad interpreter", "cannot execute: required file not found",
			"execve(): */slurm_script: No such file or directory"},
		cause: "the first line of a script names a program that the node does not have",
		cure: "Correct its #! line, and run dos2unix on it if it was saved on Windows. " +
			"An environment that was moved or copied must be made again.",
	}, {
		id: "step-program", final: true,
		says:  []string{"execve(): {}: No such file or directory"},
		cause: "srun could not find the program {}",
		cure: "Load its module or give its whole path. " +
			"If the job has --export=NONE, steps lose your PATH unless the script first says:\n" +
			"export SLURM_EXPORT_ENV=ALL",
	}, {
		id: "step-not-executable", final: true,
		says:  []string{"execve(): {}: Permission denied", "execve(): {}: Exec format error"},
		cause: "srun could not run {}",
		cure:  "Make it executable with chmod +x, and begin a script with a line such as #!/bin/bash.",
	}, {
		id: "working-directory", onlyIfFailed: true, leadsTo: []string{missingFile},
		says:  []string{"couldn't chdir to `{}'"},
		cause: "the node cannot enter {}, so the job ran in /tmp",
		cure:  "Submit from a folder that the nodes share, such as your home or scratch folder.",
	}, {
		id: "submission-refused", final: true,
		says:  []string{"sbatch: error: Batch job submission failed"},
		cause: "Slurm refused a job that this one submitted",
		cure:  "Run \"gsub check\" on that script, with the same options, to see what to change.",
	}, {
		id: "mpi-plugin", final: true,
		says:  []string{"error: Couldn't find the specified plugin name for mpi/", "error: *nvalid MPI type"},
		cause: "this Slurm lacks the plugin that --mpi names",
		cure:  "Give --mpi one of those that this lists, or start the program with mpirun:\nsrun --mpi=list",
	}, {
		id: "node-fault", standsAlone: true, final: true,
		says: []string{"srun: error: Node failure on ", "error: Task launch for * failed on node ",
			"Unable to confirm allocation for job*Socket timed out", "Unable to create step*Socket timed out",
			"Couldn't determine user account information", "error: Munge encode failed"},
		cause: "a node or Slurm itself failed, not your program",
		cure:  "Submit the job again. If it happens again, tell the cluster's support the job's id.",
	}}
}
