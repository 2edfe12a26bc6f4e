package joblog

import "syscall"

// environmentSignatures are the errors of modules, conda and virtual environments.
func environmentSignatures() []signature {
	const condaHook = "\nsource \"$(conda info --base)/etc/profile.d/conda.sh\""
	return []signature{{
		id: "module-command", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{": module: command not found", ": ml: command not found", ": module: not found",
			": ml: not found", "^module: command not found", "^module: Command not found", "command not found: module",
			"couldn't read file *modulecmd.tcl", "libexec/lmod: No such file or directory"},
		cause: "the job's shell has no module command, so no module was loaded",
		cure:  "Run the script in a login shell, by making its first line:\n#!/bin/bash -l",
	}, {
		id: "module-prerequisite", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{"exist but cannot be loaded as requested", "cannot be loaded due to missing prereq",
			"without these module(s) loaded", "At least one of these module(s) must be loaded"},
		cause: "a module needs others to be loaded first",
		cure: "Load those first, in the script. " +
			"\"module spider\" or \"module show\", with the module's name, lists them.",
	}, {
		id: "module-conflict", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{"cannot be loaded due to a conflict", "conflicts with the currently loaded module",
			"because these module(s) are loaded"},
		cause: "a module conflicts with one that was already loaded, perhaps in the shell that submitted the job",
		cure:  "Put this before the script's first \"module load\":\nmodule purge",
	}, {
		id: "module-unknown", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{"The following module(s) are unknown", "Unable to locate a modulefile for",
			"The following module(s) are$"},
		cause: "the script loads a module that does not exist here",
		cure:  "Correct its name and version from this list:\nmodule avail",
	}, {
		id: "module-error", final: true, rank: general, leadsTo: ofWrongEnvironment(),
		says:  []string{"Lmod has detected the following error"},
		cause: "a module could not be loaded",
		cure:  "Follow what Lmod says in the next lines, and try the same \"module load\" on a login node.",
	}, {
		id: "conda-hook", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{"has not been properly configured to use 'conda activate'",
			"Run 'conda init' before 'conda activate'", "invalid choice: 'activate'"},
		cause: "\"conda activate\" failed, because a job's shell does not read conda's hook from your .bashrc",
		cure:  "Put this line before \"conda activate\":" + condaHook,
	}, {
		id: "mamba-hook", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{"is running as a subprocess and can't modify the parent shell",
			"Run 'mamba init' to be able to run mamba activate"},
		cause: "mamba could not activate the environment, because a job's shell does not read its hook " +
			"from your .bashrc",
		cure: "Start the program with \"mamba run -n NAME\" or \"micromamba run -n NAME\", which need no hook.",
	}, {
		id: "conda-command", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{": conda: command not found", ": conda: not found", ": activate: No such file or directory"},
		cause: "conda is not on the job's PATH, so no environment was activated",
		cure: "In the script, load conda's module, or source etc/profile.d/conda.sh from the folder where " +
			"conda is installed.",
	}, {
		id: "conda-environment", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{"Could not find conda environment: {}", "Not a conda environment: {}"},
		cause: "there is no conda environment {}",
		cure:  "Activate one by its name or path in this list:\nconda env list",
	}, {
		id: "mamba-environment", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{"Cannot activate, prefix does not exist at: '{}'", `The given prefix does not exist: "{}"`},
		cause: "there is no environment at {}",
		cure: "Correct its name; \"micromamba env list\" or \"mamba env list\" shows them. " +
			"If it is in another folder, set MAMBA_ROOT_PREFIX in the script.",
	}, {
		id: "spack-hook", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{"Error: *requires Spack's shell support", ": spack: command not found"},
		cause: "Spack is not set up in the job's shell, so no package was loaded",
		cure:  "In the script, first source share/spack/setup-env.sh from the folder where Spack is installed.",
	}, {
		id: "spack-package", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{"Error: Spec '{}' matches no installed packages"},
		cause: "Spack has no installed package {}",
		cure:  "Correct its name and version from this list:\nspack find",
	}, {
		id: "virtual-environment", final: true, leadsTo: ofWrongEnvironment(),
		says:  []string{"bin/activate: No such file"},
		cause: "the script activates an environment that is not at that path",
		cure:  "Give the whole path of its bin/activate, in a folder that the nodes share.",
	}}
}

// containerSignatures are the errors of Apptainer, Singularity, Enroot and Docker.
func containerSignatures() []signature {
	return []signature{{
		id: "container-architecture", final: true,
		says:  []string{"the image's architecture (*) could not run on the host's"},
		cause: "the container image was built for another kind of CPU than the node's",
		cure:  "Pull or build the image on this cluster, for the architecture of the nodes that will run it.",
	}, {
		id: "container-overlay", final: true,
		says:  []string{"FATAL:*for writing, currently in use by another process"},
		cause: "another job or shell has the container's overlay open",
		cure:  "Add :ro after the overlay's name wherever it is used, so that many jobs can share it.",
	}, {
		id: "container-image", final: true,
		says:  []string{"could not open image {}: ", "pyxis: *No such file or directory: {}"},
		cause: "the container image {} could not be opened",
		cure:  "Name the image file before the command, by its whole path, in a folder that the nodes share.",
	}, {
		id: "container-bind", final: true,
		says:  []string{"FATAL:*mount source {} doesn't exist", "FATAL:*destination {} doesn't exist in container"},
		cause: "the container could not mount {}",
		cure:  "Create that folder before the container starts, or correct the --bind option.",
	}, {
		id: "container-program", final: true,
		says:  []string{`FATAL:*"{}": executable file not found in`, "FATAL:*stat {}: no such file or directory"},
		cause: "the container has no program {}",
		cure:  "Give its whole path inside the image, or --bind the folder that holds it.",
	}, {
		id: "container-pull", final: true, rank: general,
		says: []string{"FATAL:*Unable to handle docker://", "FATAL:*While making image from oci registry",
			"pyxis: failed to import docker image"},
		cause: "the container image could not be fetched",
		cure:  "Pull the image once on a login node, and give the job the file.",
	}, {
		id: "container-namespace", final: true,
		says:  []string{"ERROR*Failed to create user namespace"},
		cause: "this copy of the container tool needs user namespaces, which the node does not allow",
		cure:  "Use the cluster's own Apptainer or Singularity, not one from conda, and leave out --fakeroot.",
	}, {
		id: "docker", final: true,
		says: []string{"Cannot connect to the Docker daemon", "while trying to connect to the Docker daemon",
			" to connect to the docker API", ": docker: command not found"},
		cause: "jobs here cannot use Docker",
		cure:  "Run the image with the cluster's own container tool, which is most often Apptainer.",
	}}
}

// librarySignatures are the errors of the loader, and of code built for another machine.
func librarySignatures() []signature {
	return []signature{{
		id: "glibc-version", final: true,
		says:  []string{"version `GLIBC_*' not found"},
		cause: "the program was built for a newer Linux than the node's",
		cure:  "Build or install it on this cluster, or run it in a container. Do not replace the system's C library.",
	}, {
		id:    libraryVersion,
		says:  []string{"version `*' not found", "symbol lookup error: ", "undefined symbol: "},
		cause: "the program found another version of a library than it was built with",
		cure:  "In the script, load the same compiler and modules as at the build, or build it again with today's.",
	}, {
		id: missingLibrary,
		says: []string{"{}: cannot open shared object file", "MKL FATAL ERROR: Cannot load {} or ",
			"MKL FATAL ERROR: Cannot load {}.$"},
		cause: "the library {} was not found",
		cure: "In the script, load the module that the program was built with, or add the library's folder to " +
			"LD_LIBRARY_PATH.",
	}, {
		id: "illegal-instruction", standsAlone: true, final: true,
		says: crashedOf(syscall.SIGILL, "SIGILL", "Illegal instruction",
			"caught illegal operation", "Program Exception - illegal instruction",
			"Please verify that both the operating system and the processor support",
			"compiled to use * but these aren't available", "CPU ISA level is lower than required",
			"Fatal glibc error: CPU does not support"),
		cause: "the program was built for a newer CPU than this node has",
		cure: "Build it without -march=native or -xHost, or choose newer nodes with --constraint. " +
			"This lists their features:\nsinfo -o '%P %f'",
	}, {
		id: "wrong-architecture", final: true,
		says:  []string{"cannot execute binary file", "Exec format error"},
		cause: "the file is not a program for this node's kind of CPU",
		cure:  "Install a build for the node's architecture, and start a program directly, not with bash or sh.",
	}, {
		id: "too-many-threads",
		says: []string{"pthread_create failed", "Thread creation failed", "can't start new thread",
			"unable to create native thread", "unable to create new native thread",
			"fork: Resource temporarily unavailable"},
		cause: "the program started more threads or processes than are allowed",
		cure: "Put this before the program, to hold its threads to the job's CPUs:\n" +
			"export OMP_NUM_THREADS=\"${SLURM_CPUS_PER_TASK:-1}\"",
	}, {
		id: "blas-threads", leadsTo: []string{"segmentation-fault"},
		says:  []string{"Because you tried to allocate too many memory regions"},
		cause: "OpenBLAS was called by more threads at once than it was built for",
		cure:  "Use fewer workers, and put this before the program:\nexport OPENBLAS_NUM_THREADS=1",
	}, {
		id: "two-openmp", onlyIfFailed: true,
		says:  []string{"MKL_THREADING_LAYER=INTEL is incompatible with", "OMP: Error #15: "},
		cause: "the program loaded both Intel's and GNU's OpenMP library",
		cure:  "Put this before the program:\nexport MKL_THREADING_LAYER=GNU",
	}, {
		id: "no-display",
		says: []string{"no display name and no $DISPLAY", "could not connect to display", "cannot connect to X server",
			"couldn't connect to display", "unable to start device X11", "unable to start device PNG",
			"java.awt.HeadlessException", "annot open display"},
		cause: "the program tried to open a window, and a job has no display",
		cure: "Use its headless mode, and write pictures to files. For matplotlib and Qt:\n" +
			"export MPLBACKEND=Agg QT_QPA_PLATFORM=offscreen",
	}, {
		id: "licence",
		says: []string{"License checkout failed", "Licensed number of users already reached",
			"Cannot connect to license server", "License Manager Error", "Error: License for * is not available"},
		cause: "the program could not get a licence",
		cure: "Submit again when one is free, and run fewer such jobs at once. " +
			"If Slurm lists the licence, ask for it with --licenses:\nscontrol show licenses",
	}, {
		id:    "licence-host",
		says:  []string{"HostID mismatch (licensed to"},
		cause: "the program's licence is for one machine, and not for this node",
		cure:  "Use the cluster's own module and licence, or get one that is not tied to a machine.",
	}}
}

// languageSignatures are the errors of Python, R, Java and their like.
func languageSignatures() []signature {
	return []signature{{
		id: pythonModule,
		says: []string{"ModuleNotFoundError: No module named '{}'", "ImportError: No module named {}",
			"python*: No module named {}"},
		cause: "the Python that the job ran has no module {}",
		cure: "Activate the right environment inside the script, before python runs. " +
			"If it is the right one, install the package in it.",
	}, {
		id: pythonImport,
		says: []string{"ImportError: cannot import name ", "numpy.dtype size changed",
			"core.multiarray failed to import", "AttributeError: module '*' has no attribute",
			"AttributeError: _ARRAY_API not found", "RuntimeError: operator torchvision::* does not exist"},
		cause: "the versions of the Python packages do not fit each other or the code",
		cure: "Activate the environment that the code was written for. " +
			"There, this names the packages that disagree:\npython -m pip check",
	}, {
		id: "python-home", final: true,
		says: []string{"Fatal Python error: init_fs_encoding", "Could not find platform independent libraries",
			"Fatal Python error: Py_Initialize", "Fatal Python error: Failed to import encodings module"},
		onlyIfFailed: true,
		cause:        "Python could not find its own library, since a variable points it at another Python's",
		cure:         "Put this before python runs:\nunset PYTHONHOME PYTHONPATH",
	}, {
		id:    pythonSyntax,
		says:  []string{"^SyntaxError: ", "^IndentationError: ", "^TabError: "},
		cause: "Python could not parse the file",
		cure: "Mend the line that the log shows. " +
			"If the file runs elsewhere, the job has an older Python: activate your environment in the script.",
	}, {
		id:    "text-encoding",
		says:  []string{"codeError: 'ascii' codec can't", "UnicodeEncodeError: 'latin-1' codec can't"},
		cause: "the job's locale does not use UTF-8",
		cure:  "Put this before python runs:\nexport PYTHONUTF8=1",
	}, {
		id:    "python-main",
		says:  []string{"An attempt has been made to start a new process before the"},
		cause: "each worker ran the whole Python file again, and tried to start workers of its own",
		cure:  "Put the file's top-level work under: if __name__ == \"__main__\":",
	}, {
		id:    "checkpoint-objects",
		says:  []string{"UnpicklingError: Weights only load failed"},
		cause: "the checkpoint holds objects that PyTorch 2.6 and later do not load unasked",
		cure:  "Only for a file that you made or trust, since it can run code: give torch.load weights_only=False.",
	}, {
		id: "bad-arguments", final: true,
		says: []string{": error: unrecognized arguments", ": error: the following arguments are required",
			": error: argument ", "Error: No such option", "^Could not override '"},
		cause: "the program refused its arguments",
		cure: "Correct its line in the script. " +
			"Look for a variable that is empty in the job, and for a space after a backslash.",
	}, {
		id: "no-input",
		says: []string{"EOFError: EOF when reading a line", "api_key not configured (no-tty)",
			"UsageError: No API key configured"},
		cause: "the program asked a question, and a job has no keyboard",
		cure:  "Give the answer as an option or in a file, or log in once on a login node before you submit.",
	}, {
		id: "allocation-failed", standsAlone: true,
		says: []string{"^MemoryError", "Unable to allocate * for an array", "std::bad_alloc", "Cannot allocate memory",
			"cannot allocate vector of size", "DefaultCPUAllocator: *memory", "insufficient virtual memory",
			"^Out of memory!", "insufficient memory for the Java Runtime", "Could not reserve enough space for",
			"memory allocation of * bytes failed", "^Out of memory in perl:", "ouldn't allocate memory",
			"ERROR: *OutOfMemoryError()", "^Out of memory.$", "galloc:*could not allocate memory",
			"Could not allocate compressed class space", "array exceeds maximum array size preference"},
		cause: "the program asked for more memory than it could get",
		cure:  "Ask for more with --mem, or hold less data at once.",
	}, {
		id:    rPackage,
		says:  []string{"Error*there is no package called {}", "^there is no package called {}"},
		cause: "the R that the job ran has no package {}",
		cure: "Load the same R module in the script as when you installed it, or install it for this R " +
			"on a login node.",
	}, {
		id: "r-version",
		says: []string{
			"was installed before R *: please re-install", "was installed by an R version with different internals",
		},
		cause: "a package was installed for another release of R than the job ran",
		cure:  "Load the R module that you installed it with, or install it again for this R on a login node.",
	}, {
		id:    "r-install",
		says:  []string{"trying to use CRAN without setting a mirror", "unable to install packages"},
		cause: "the R script installs packages, which needs answers that a job cannot give",
		cure:  "Install them once on a login node, and take install.packages out of the script.",
	}, {
		id: "r-worker", rank: general,
		says:  []string{"Error in unserialize(*error reading from connection"},
		cause: "one of R's parallel workers died, most often because memory ran out",
		cure:  "Start no more workers than the job has CPUs, or ask for more memory with --mem.",
	}, {
		id:    "r-globals",
		says:  []string{"The total size of the * globals exported*exceeds the maximum allowed size"},
		cause: "the future package would not send so much data to its workers",
		cure:  "Raise R's option future.globals.maxSize. Each worker gets a copy, so --mem may need to rise too.",
	}, {
		id: "java-heap", standsAlone: true,
		says:  []string{"java.lang.OutOfMemoryError"},
		cause: "Java used up its heap, whose size --mem does not set",
		cure:  "Raise java's -Xmx, and keep it about a fifth below the job's --mem.",
	}, {
		id:    "java-version",
		says:  []string{"java.lang.UnsupportedClassVersionError", "Cannot find Java or it's a wrong version"},
		cause: "the program needs a newer Java than the job ran",
		cure:  "Load a newer Java module in the script.",
	}, {
		id: "java-class",
		says: []string{"Could not find or load main class {}", "Unable to access jarfile {}",
			"java.lang.NoClassDefFoundError: {}"},
		cause: "Java could not find {}",
		cure:  "Give -jar or -cp the whole path.",
	}, {
		id:    "perl-module",
		says:  []string{"Can't locate {} in @INC"},
		cause: "the Perl that the job ran has no module {}",
		cure:  "Load the module or activate the environment that has it, or add its folder to PERL5LIB.",
	}, {
		id: "matlab-function",
		says: []string{"Unrecognized function or variable '{}'", "Undefined function or variable '{}'",
			"Undefined function '{}' for input"},
		cause: "MATLAB does not know {}",
		cure: "Add its folder with addpath, and name a script without its .m. " +
			"A job starts in the folder from which it was submitted.",
	}, {
		id: "julia-package",
		says: []string{"ArgumentError: Package {} not found in current path",
			"ArgumentError: Package {} [*] is required but does not seem"},
		cause: "Julia's environment lacks the package {}",
		cure:  "Start julia with --project, and run Pkg.instantiate() there once on a login node.",
	}}
}
