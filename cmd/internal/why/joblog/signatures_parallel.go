package joblog

// gpuSignatures are the errors of CUDA and ROCm, and of the frameworks above them.
func gpuSignatures() []signature {
	return []signature{{
		id: GPUMemory, standsAlone: true,
		says: []string{"CUDA out of memory", "CUDA error: out of memory", "HIP out of memory",
			"CUDA_ERROR_OUT_OF_MEMORY", "OOM when allocating tensor", "RESOURCE_EXHAUSTED: Out of memory",
			"RESOURCE_EXHAUSTED: Failed to allocate request for",
			"cudaErrorMemoryAllocation", "CUBLAS_STATUS_ALLOC_FAILED", "cupy.cuda.memory.OutOfMemoryError",
			"cudaMalloc*failed*out of memory", "Cuda failure*out of memory",
			"No available memory for the cache blocks", "ResourceExhaustedError: ",
			"tokens that can be stored in KV cache", "which is larger than the available KV cache memory"},
		cause: "the GPU's own memory ran out, so --mem cannot help",
		cure:  "Lower the batch size or the precision, or ask for a type of GPU with more memory.",
	}, {
		id: "cuda-driver", oftenWarning: true, leadsTo: []string{noGPU, cudaError, pythonException},
		says: []string{"driver on your system is too old", "CUDA driver version is insufficient",
			"PTX was compiled with an unsupported toolchain", "cudaErrorInsufficientDriver",
			"CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
		cause: "the program was built for a newer CUDA than the node's driver supports",
		cure:  "Install a build for the CUDA version that nvidia-smi shows on that node, or for an older one.",
	}, {
		id: "gpu-architecture", oftenWarning: true, leadsTo: []string{cudaError},
		says: []string{"no kernel image is available for execution",
			"is not compatible with the current PyTorch installation", "CUDA error: invalid device function",
			"hipErrorNoBinaryForGpu", "Unsupported gpu architecture", "only supports Ampere GPUs or newer",
			"Bfloat16 is only supported on GPUs"},
		cause: "the program was not built for this type of GPU",
		cure:  "Ask for a type that it supports, or install a build for this one. This lists the types:\ngsub free",
	}, {
		id:    "cpu-only-build",
		says:  []string{"Torch not compiled with CUDA enabled", "Distributed package doesn't have NCCL built in"},
		cause: "this PyTorch was built for CPUs only",
		cure:  "Install a CUDA build of PyTorch in the job's environment.",
	}, {
		id: noGPU,
		says: []string{"No CUDA GPUs are available", "no CUDA-capable device is detected", "Found no NVIDIA driver",
			"No HIP GPUs are available", "CUDA_ERROR_NO_DEVICE", "libcuda.so.1: cannot open shared object file",
			"on a CUDA device but torch.cuda.is_available() is False", "No supported gpu backend found",
			"only supported with GPUs, no GPUs found", "no supported devices found for platform CUDA",
			"no GPU is detected", "interactions on a GPU because no GPU is", "No compatible CUDA device is available"},
		cause: "the program found no GPU",
		cure:  "Ask for one with --gpus=1, and do not set CUDA_VISIBLE_DEVICES yourself. A container also needs --nv.",
	}, {
		id: "no-driver", rank: symptom, onlyIfFailed: true,
		says:  []string{"NVIDIA-SMI has failed because it couldn't communicate"},
		cause: "the node has no GPU, or its driver does not answer",
		cure:  "Ask for a GPU with --gpus=1. If the job had one, tell the cluster's support the job's id.",
	}, {
		id: "gpu-number", oftenWarning: true, leadsTo: []string{noGPU},
		says: []string{"invalid device ordinal", "But your machine only has: ",
			"Error: The number of required GPUs exceeds the total"},
		cause: "the program used a GPU number that the job does not have",
		cure: "Slurm numbers a job's GPUs from 0 on each node. " +
			"Start no more processes on a node than it has GPUs, and name no GPU yourself.",
	}, {
		id: "gpu-fault", standsAlone: true,
		says: []string{"uncorrectable ECC error", "GPU is lost", "fallen off the bus", "uncorrectable NVLink error",
			"Driver/library version mismatch", "system not yet initialized",
			"Unable to determine the device handle for GPU"},
		cause: "the node's GPU or its driver is faulty, not your program",
		cure:  "Submit again with --exclude and the node's name, and tell the cluster's support the job's id.",
	}, {
		id: "gpu-busy", oftenWarning: true, leadsTo: []string{noGPU},
		says:  []string{"busy or unavailable", "on startup is less than desired GPU memory"},
		cause: "another process holds the GPU",
		cure:  "Start one process for each GPU. If you do, submit again with --exclude and the node's name.",
	}, {
		id: "cuda-assert",
		says: []string{"device-side assert triggered", "an illegal memory access was encountered",
			".cu:*Assertion `*` failed"},
		cause: "code on the GPU failed, most often on an index or a label out of range",
		cure: "Check labels and indices against the sizes of the model. " +
			"To get the right line in the traceback, run once with:\nexport CUDA_LAUNCH_BLOCKING=1",
	}, {
		id: "cuda-toolkit",
		says: []string{"CUDA_HOME environment variable is not set", "CUDA_HOME does not exist",
			"mismatches the version that was used to compile", "libdevice not found at",
			"No such file or directory: '*/bin/nvcc'", "torch was compiled with *, unable to compile",
			"Error: *Couldn't invoke ptxas"},
		cause: "the program compiles GPU code, and has no CUDA toolkit of the right version",
		cure:  "In the script, load the CUDA module of the version that your framework was built with.",
	}, {
		id:    "cudnn-version",
		says:  []string{"cuDNN version incompatibility", "Loaded runtime CuDNN library: * but source was compiled with"},
		cause: "the program found another cuDNN than it was built with",
		cure:  "Load no CUDA or cuDNN module beside a framework that brings its own, and take theirs off LD_LIBRARY_PATH.",
	}, {
		id:    "no-compiler",
		says:  []string{"Failed to find C compiler. Please specify"},
		cause: "the program compiles code as it runs, and the node has no C compiler",
		cure:  "In the script, load a compiler's module, such as gcc.",
	}, {
		id:    "no-ninja",
		says:  []string{"RuntimeError: Ninja is required to load C++ extensions"},
		cause: "the program compiles code as it runs, and ninja is not on the job's PATH",
		cure:  "Install ninja in the job's environment, and activate that environment in the script.",
	}, {
		id:    "loss-scale",
		says:  []string{"Exception: Current loss scale already at minimum"},
		cause: "the gradients kept overflowing in 16-bit floating point",
		cure:  "Train in bf16 on a GPU that has it, or lower the learning rate.",
	}, {
		id:    "cuda-fork",
		says:  []string{"Cannot re-initialize CUDA in forked subprocess"},
		cause: "a worker was forked from a process that had already used the GPU",
		cure:  "Keep the GPU out of data-loading workers, or start workers with multiprocessing's \"spawn\" method.",
	}, {
		id:    "mixed-devices",
		says:  []string{"Expected all tensors to be on the same device"},
		cause: "the code mixes tensors on different devices",
		cure:  "Move the model and its inputs to the same device with .to(device).",
	}, {
		id: cudaError, rank: general,
		says: []string{"CUDNN_STATUS_", "Error: *CUBLAS_STATUS_", "Error: CUDA error: ",
			"DNN library initialization failed", "CUDA unknown error"},
		onlyIfFailed: true,
		cause:        "a CUDA library failed",
		cure: "Try a smaller batch, since a full GPU often shows like this. " +
			"Load no CUDA or cuDNN module beside a framework that brings its own.",
	}}
}

// distributedSignatures are the errors of NCCL and of PyTorch's launchers.
func distributedSignatures() []signature {
	const masterAddress = "\nexport MASTER_ADDR=$(scontrol show hostnames \"$SLURM_JOB_NODELIST\" | head -n 1)"
	return []signature{{
		id:    "rendezvous-localhost",
		says:  []string{"timed out*trying to connect to (localhost", "timed out*trying to connect to (127.0.0.1"},
		cause: "a process looked for the first one on its own node",
		cure:  "Point every process at the job's first node, and give the launcher that address too:" + masterAddress,
	}, {
		id: "rendezvous-variable",
		says: []string{"environment variable * expected, but not set", "KeyError: 'LOCAL_RANK'", "KeyError: 'RANK'",
			"KeyError: 'WORLD_SIZE'", "Default process group has not been initialized"},
		cause: "PyTorch's distributed mode needs variables that a launcher sets",
		cure:  "Start the program with torchrun, or set RANK, WORLD_SIZE, MASTER_PORT and MASTER_ADDR for each task.",
	}, {
		id: "lightning-tasks",
		says: []string{"in Lightning, but the number of * configured in SLURM",
			"in your SLURM bash script, but this variable is not supported"},
		cause: "Lightning's devices and num_nodes do not match the job's tasks",
		cure: "Set --ntasks-per-node to Lightning's devices and --nodes to its num_nodes, leave out --ntasks, and " +
			"start it with srun.",
	}, {
		id: "unused-parameters",
		says: []string{"Expected to have finished reduction in the prior iteration",
			"parameters that were not used in producing the loss"},
		cause: "some parameters of the model got no gradient, which distributed training does not expect",
		cure:  "Give DistributedDataParallel find_unused_parameters=True, or freeze those parameters.",
	}, {
		id: "ssh-refused", onlyIfFailed: true,
		says:  []string{"Host key verification failed", "Permission denied (publickey"},
		cause: "ssh could not log in from the job",
		cure: "Start processes on other nodes with srun, not ssh. " +
			"Fetch from other hosts on a login node, before you submit.",
	}, {
		id:    "port-in-use",
		says:  []string{"ddress already in use", "EADDRINUSE"},
		cause: "another process on the node has that network port",
		cure: "Start one launcher on each node, and give each job a port of its own:\n" +
			"export MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))",
	}, {
		id: "rendezvous-timeout", rank: general,
		says: []string{"The client socket has timed out", "RendezvousTimeoutError", "RendezvousConnectionError",
			"Timed out initializing process group", "seconds waiting for clients",
			"The client socket has failed to connect to any"},
		cause: "the job's processes did not all find each other",
		cure: "Start the launcher on every node with srun, with as many nodes as the job has, and " +
			"point it at the first node:" + masterAddress,
	}, {
		id: "nccl-duplicate-gpu", oftenWarning: true, leadsTo: []string{ncclError},
		says:  []string{"Duplicate GPU detected"},
		cause: "two processes used the same GPU",
		cure:  "Start one process for each GPU, and let each choose its GPU by its local rank.",
	}, {
		id: "shared-memory", oftenWarning: true, leadsTo: []string{ncclError, "bus-error"},
		says: []string{"insufficient shared memory", "out of shared memory", "unable to write to file </torch_",
			"Error while creating shared memory segment", "failed to extend /dev/shm/nccl",
			"unable to allocate shared memory(shm)"},
		cause: "shared memory (/dev/shm) ran out",
		cure:  "Use fewer data-loading workers, or ask for more memory with --mem.",
	}, {
		id: "nccl-network", oftenWarning: true, leadsTo: []string{ncclError},
		says: []string{"Bootstrap : no socket interface found", "socketStartConnect: Connect to * failed",
			"NET/IB*: Got completion ", "NCCL WARN Connect to * failed",
			"ocketPollConnect: *exceeded error retry count"},
		cause: "NCCL could not reach the other nodes over the network that it chose",
		cure: "Set NCCL_SOCKET_IFNAME to the interface that the cluster's guide names. " +
			"To see what NCCL chose, run once with:\nexport NCCL_DEBUG=INFO",
	}, {
		id:    "gloo-network",
		says:  []string{"ifa != nullptr. Unable to find address for: {}"},
		cause: "the node has no network interface {}",
		cure:  "Unset GLOO_SOCKET_IFNAME, or set it to the interface that the cluster's guide names.",
	}, {
		id: "nccl-timeout", rank: symptom, leadsTo: []string{"aborted"},
		says: []string{"Watchdog caught collective operation timeout", "Timed out waiting * for recv operation",
			"and retrieving ncclUniqueId from *imeout"},
		cause: "the processes waited too long for one that had died, hung or taken another path",
		cure: "Make every rank take the same number of steps. " +
			"If one rank saves or evaluates for long, raise the timeout of init_process_group.",
	}, {
		id: "peer-lost", rank: symptom, onlyIfFailed: true,
		says: []string{"Connection closed by peer", "Connection reset by peer",
			"remote process exited or there was a network error", "ncclRemoteError", "BrokenPipeError"},
		cause: "the process at the other end of a connection went away",
		cure:  "Look for that process's own error, earlier in this log or in its own. With none, submit again.",
	}, {
		id: ncclError, rank: general,
		says: []string{"NCCL error in: ", "ncclSystemError", "ncclInternalError", "ncclUnhandledCudaError",
			"ncclInvalidUsage"},
		cause: "NCCL, through which the GPUs talk, failed",
		cure:  "To make it say why, run once with:\nexport NCCL_DEBUG=INFO",
	}, {
		id: "worker-failed", rank: symptom,
		says: []string{"ChildFailedError", "ProcessExitedException", "DataLoader worker*exited unexpectedly",
			"BrokenProcessPool", "TerminatedWorkerError", "SignalException: Process", "KilledWorker: ",
			"BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES", "scheduled core* did not deliver "},
		onlyIfFailed: true,
		cause:        "one of the program's processes died, and the log does not say why",
		cure: "A process that dies without a word has often run out of memory: use fewer workers, or ask for " +
			"more with --mem.",
	}}
}

// mpiSignatures are the errors of Open MPI, MPICH and Intel MPI.
func mpiSignatures() []signature {
	return []signature{{
		id: "mpi-launch", final: true,
		says: []string{"appears to have been direct launched using", "was not built with SLURM's PMI support",
			"PMI2_Init failed to in", "PMI_Init returned", "PMI2_Job_GetId returned", "getting local rank failed"},
		cause: "this MPI library cannot talk to srun as it was started",
		cure: "Start the program with mpirun, or give srun --mpi=pmix or --mpi=pmi2 if this lists them:\n" +
			"srun --mpi=list",
	}, {
		id: "mpi-slots", final: true,
		says: []string{"There are not enough slots available",
			"All nodes which are allocated for this job are already filled", "that would result in binding more"},
		cause: "mpirun was told to start more processes than the job has tasks",
		cure:  "Ask for one task for each process with --ntasks, not --cpus-per-task, and leave -np off mpirun.",
	}, {
		id: "mpi-program", final: true,
		says: []string{"was unable to find the specified executable", "was unable to launch the specified application",
			"execvp error on file"},
		cause: "mpirun could not find or run the program",
		cure:  "Give its whole path, in a folder that the nodes share.",
	}, {
		id: "locked-memory", oftenWarning: true, leadsTo: []string{mpiAbort, ncclError},
		says: []string{"ibv_reg_mr*failed", "ibv_create_cq*failed", "Please set max locked memory"},
		cause: "the fast network could not lock enough memory, perhaps because the job inherited the " +
			"login node's limit",
		cure: "Add this line to the script's other #SBATCH lines:\n#SBATCH --propagate=NONE",
	}, {
		id: "mpi-network", final: true,
		says: []string{"OFI addrinfo() failed", "OFI get address vector map failed", "no active messages transport to",
			"PML add procs failed", "At least one pair of MPI processes are unable to reach each other",
			"PSM2 can't open hfi unit"},
		cause: "MPI found no network between its processes",
		cure: "Use the cluster's own MPI module, and build the program with it. " +
			"Unset any UCX_, FI_ or I_MPI_ variable that you copied from elsewhere.",
	}, {
		id: "mpi-hosts", final: true,
		says:  []string{"unable to open host file", "unable to open the hostfile"},
		cause: "mpirun could not read its file of hosts",
		cure:  "Leave out -hostfile and -machinefile: inside a job, mpirun gets the nodes from Slurm.",
	}, {
		id: "too-many-ranks", final: true,
		says:  []string{"There is no domain decomposition for"},
		cause: "the simulation is too small to be split among so many ranks",
		cure:  "Ask for fewer tasks with --ntasks, and give each more threads with --cpus-per-task.",
	}, {
		id: "two-thread-counts", final: true,
		says:  []string{"Environment variable OMP_NUM_THREADS (*) and the number of threads requested"},
		cause: "OMP_NUM_THREADS and GROMACS's -ntomp give different numbers of threads",
		cure:  "Set both to the job's --cpus-per-task, or leave -ntomp out.",
	}, {
		id: "other-decomposition", final: true,
		says:  []string{"specifies * processors but job was started with"},
		cause: "the case was split for another number of processes than the job started",
		cure:  "Set --ntasks to the numberOfSubdomains of system/decomposeParDict, or split the case again.",
	}, {
		id: "unstable-simulation",
		says: []string{"Lost atoms: original", "Too many LINCS warnings", "Particle coordinate is NaN",
			"Particle coordinate is nan", "Out of range atoms - cannot compute", "Atoms moving too fast"},
		cause: "the simulation became unstable",
		cure:  "Minimise and equilibrate the system first, or use a smaller time step.",
	}, {
		id: "mpi-daemon", rank: symptom, final: true,
		says: []string{"An ORTE daemon has unexpectedly failed", "ORTE was unable to reliably start",
			"RTE has lost communication with", "nable to run bstrap_proxy"},
		cause: "mpirun could not start or reach its helper on another node",
		cure: "Load the MPI module in the script. If the job has --export=NONE, put this before mpirun:\n" +
			"export SLURM_EXPORT_ENV=ALL",
	}, {
		id: mpiAbort, rank: symptom, final: true, leadsTo: []string{killed, "aborted"},
		says: []string{"MPI_ABORT was invoked on rank", "application called MPI_Abort", "An error occurred in MPI_",
			"Fatal error in *MPI_", "Fatal error in internal_"},
		cause: "one MPI process failed, and MPI stopped the rest",
		cure: "Look for the program's own message in the log or in its output file, and load the MPI that it " +
			"was built with.",
	}}
}
