package joblog

import (
	"fmt"
	"slices"
	"syscall"
)

// A rank says how much a line explains.
type rank int

const (
	symptom  rank = iota - 2 // another process failed first, and may have said why
	general                  // the program failed here, and a line nearby may say why
	specific                 // the line names the cause

	noRank = symptom - 1
)

// A signature is one failure that a log can show.
type signature struct {
	id    string   // never changes
	says  []string // patterns of the telling line, in the program's own words
	cause string
	cure  string // what is to be pasted follows on lines of its own, and must be safe as it stands

	rank         rank
	leadsTo      []string // the ids of later errors that this one explains
	final        bool     // a shell, a loader or Slurm says it of a command that has died, so nothing has caught it
	standsAlone  bool     // no earlier slip of the script can have caused it
	oftenWarning bool     // even as a warning it explains a failure that follows
	onlyIfFailed bool     // healthy jobs print it too
}

// The ids that other rows, or the code, refer to.
const (
	commandNotFound = "command-not-found"
	missingFile     = "missing-file"
	missingLibrary  = "missing-library"
	libraryVersion  = "library-version"
	pythonException = "python-exception"
	pythonModule    = "python-module"
	pythonImport    = "python-import"
	pythonSyntax    = "python-syntax"
	rPackage        = "r-package"
	rError          = "r-error"
	noGPU           = "no-gpu"
	ncclError       = "nccl-error"
	cudaError       = "cuda-error"
	mpiAbort        = "mpi-abort"
	noNetwork       = "no-network"
	noSuchFile      = "no-such-file"
	killed          = "killed"
	rHalted         = "r-halted"
	errorMessage    = "error-message"
)

// signatures is the table. Where a line matches several rows, the first counts.
func signatures() []signature {
	return slices.Concat(slurmSignatures(), environmentSignatures(), gpuSignatures(), distributedSignatures(),
		mpiSignatures(), storageSignatures(), containerSignatures(), librarySignatures(), languageSignatures(),
		shellSignatures(), generalSignatures())
}

// ofWrongEnvironment lists the errors that follow when a job's software has not been set up.
func ofWrongEnvironment() []string {
	return []string{commandNotFound, pythonModule, pythonImport, pythonSyntax, rPackage, missingLibrary,
		libraryVersion, "step-program", "mpi-program", "mpi-launch", "cpu-only-build", "cuda-toolkit", "java-version",
		"java-class", "perl-module", "julia-package"}
}

// diedOf lists the ways in which launchers name the signal that ended a process: torchrun, Composer, DeepSpeed, MPICH
// and Open MPI.
func diedOf(signal syscall.Signal, more ...string) []string {
	for _, form := range []string{"(exitcode: -%d)", "crashed with exit code -%d.", "exits with return code = -%d$",
		"KILLED BY SIGNAL: %d ", "exited on signal %d ("} {
		more = append(more, fmt.Sprintf(form, int(signal)))
	}
	return more
}

// crashedOf adds the words of shells, srun and crash handlers. Healthy programs, too, print a signal's bare name.
func crashedOf(signal syscall.Signal, name, meaning string, more ...string) []string {
	return diedOf(signal, append(more, meaning+"$", meaning+" (", meaning+": ", ": line * "+meaning, "signal: "+meaning,
		"signal "+name, "("+name+")", "Signals."+name, name+" (0x")...)
}

// generalSignatures come last, since their patterns match many lines of the other rows.
func generalSignatures() []signature {
	return []signature{{
		id: "segmentation-fault", rank: general, final: true,
		says: crashedOf(syscall.SIGSEGV, "SIGSEGV", "Segmentation fault",
			"caught segfault", "SIGSEGV, segmentation fault occurred", "signal number 11 SEGV"),
		cause: "the program crashed on a bad memory address",
		cure: "Check its input, and load the modules that it was built with. " +
			"Fortran programs often need a larger stack, for which put this before the program:\n" +
			`ulimit -s "$(ulimit -H -s)"`,
	}, {
		id: "bus-error", rank: general, final: true,
		says:  crashedOf(syscall.SIGBUS, "SIGBUS", "Bus error", "caught bus error"),
		cause: "the program lost memory or a file that it had mapped",
		cure:  "Do not rebuild or replace a program while jobs run it. If you did not, ask for more memory with --mem.",
	}, {
		id: killed, rank: general, final: true,
		says: diedOf(syscall.SIGKILL, ": line * Killed", "^Killed$", "srun: error: *: Killed",
			"is killed by signal: Killed", "Signal 9 (SIGKILL) received", "died with <Signals.SIGKILL",
			"killed due to the node running low on memory", "terminated with signal SIGKILL"),
		cause: "the program was killed, most often because memory ran out",
		cure:  "Ask for more memory with --mem, or hold less data at once.",
	}, {
		id: "cpu-time", final: true,
		says:  diedOf(syscall.SIGXCPU, ": line * CPU time limit exceeded", "srun: error: *: CPU time limit exceeded"),
		cause: "the program met a limit on its CPU time, which the job may have inherited from the login node",
		cure:  "Set no ulimit -t in the script, and add this to its other #SBATCH lines:\n#SBATCH --propagate=NONE",
	}, {
		id: "arithmetic", rank: general, final: true,
		says: crashedOf(syscall.SIGFPE, "SIGFPE", "Floating point exception",
			"forrtl: error (65)", "forrtl: error (72)", "forrtl: error (73)"),
		cause: "the program divided by zero, or met a number that is too large or not a number",
		cure:  "Check its input for missing or extreme values. In a simulation, try a smaller time step.",
	}, {
		id: "aborted", rank: general,
		says: diedOf(syscall.SIGABRT, "terminate called after throwing", "Assertion `*' failed",
			"double free or corruption", "free(): invalid", "stack smashing detected", "thread '* panicked at ",
			"^panic: ", "Aborted*(core dumped)", "Assertion failed in file ", "OMP: Error #13: ",
			"srun: error: *: Aborted", "malloc(): corrupted", "corrupted size vs. prev_size"),
		cause: "the program stopped itself on an internal error",
		cure:  "Check its input and its options; the lines around it in the log say what it met.",
	}, {
		id: "sort-memory", final: true,
		says:  []string{"not enough memory for BAM sorting"},
		cause: "STAR reached its own limit on memory for sorting, which --mem does not set",
		cure:  "Give STAR the --limitBAMsortRAM that its message names, and keep the job's --mem above that.",
	}, {
		id: "fortran-error", rank: general, final: true,
		says:  []string{"Fortran runtime error: ", "forrtl: severe"},
		cause: "the Fortran program stopped with an error",
		cure:  "Check the input file that it was reading; the log names it.",
	}, {
		id: "java-exception", rank: general,
		says:  []string{`Exception in thread "main" `},
		cause: "the Java program stopped with an exception",
		cure:  "Check its input and its options; the last \"Caused by\" line of the log has the reason.",
	}, {
		id: "program-error", rank: general,
		says: []string{"EXITING because of ", "A USER ERROR has occurred", "^Fatal error:$",
			"^Error in routine ", "FATAL CALLED FROM FILE", "Error termination via ",
			"I REFUSE TO CONTINUE WITH THIS SICK JOB", "^ERROR: LoadError: ", "ERROR ~ Error executing process",
			"^FATAL: "},
		cause: "the program stopped with an error of its own",
		cure:  "Mend the input or the option that its message names.",
	}, {
		id: rError, rank: general, onlyIfFailed: true,
		says:  []string{"^Error in * :", "^Error in `*`:"},
		cause: "the R script stopped with an error",
		cure:  "Mend the call that the error names; R's reason follows it in the log.",
	}, {
		id: "child-failed", rank: symptom,
		says: []string{"subprocess.CalledProcessError: ", "See root cause above",
			"Exiting because a job execution failed"},
		cause: "a program that this one had started failed",
		cure:  "Look for that program's own message, earlier in the log or in its own.",
	}, {
		id: rHalted, rank: symptom, final: true,
		says:  []string{"^Execution halted$"},
		cause: "the R script stopped with an error",
		cure:  "Mend what R reports just before it halts.",
	}, {
		id: pythonException, rank: general, // the last line of a traceback
		cause: "the Python program stopped with an exception",
		cure:  "Mend the code or its input; the traceback in the log names the file and the line.",
	}, {
		id: errorMessage, rank: general, // what looksLikeError accepts
		cause: "the program reported an error",
		cure:  "Mend what the error names; the log may say more.",
	}}
}
