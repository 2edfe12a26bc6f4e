package joblog

import "slices"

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
)

// signatures is the table. Where a line matches several rows, the first counts.
func signatures() []signature {
	return slices.Concat(slurmSignatures(), environmentSignatures(), containerSignatures(), gpuSignatures(),
		distributedSignatures(), mpiSignatures(), librarySignatures(), storageSignatures(), languageSignatures(),
		shellSignatures(), generalSignatures())
}

// ofWrongEnvironment lists the errors that follow when a job's software has not been set up.
func ofWrongEnvironment() []string {
	return []string{commandNotFound, pythonModule, pythonImport, pythonSyntax, rPackage, missingLibrary, libraryVersion}
}

// generalSignatures come last, since their patterns match many lines of the other rows.
func generalSignatures() []signature {
	return []signature{{
		id: "segmentation-fault", rank: general, final: true,
		says:  []string{"Segmentation fault", "SIGSEGV", "caught segfault", "signal 11 (", "Signal 11 "},
		cause: "the program crashed on a bad memory address",
		cure: "Check its input, and load the modules that it was built with. " +
			"Fortran programs often need a larger stack, for which put this before the program:\nulimit -s unlimited",
	}, {
		id: "bus-error", rank: general, final: true,
		says:  []string{"Bus error", "SIGBUS", "caught bus error"},
		cause: "the program lost memory or a file that it had mapped",
		cure:  "Do not rebuild or replace a program while jobs run it. If you did not, ask for more memory with --mem.",
	}, {
		id: "killed", rank: general, final: true,
		says: []string{": line * Killed", "^Killed$", "srun: error: *: Killed", "is killed by signal: Killed",
			"exited on signal 9 (Killed)", "Signal 9 (SIGKILL) received", "died with <Signals.SIGKILL"},
		cause: "the program was killed, most often because memory ran out",
		cure:  "Ask for more memory with --mem, or hold less data at once.",
	}, {
		id: "aborted", rank: general,
		says: []string{"terminate called after throwing", "Assertion `*' failed", "double free or corruption",
			"free(): invalid", "stack smashing detected", "' panicked at ", "^panic: ", "Aborted*(core dumped)",
			"Floating point exception*(core dumped)"},
		cause: "the program stopped itself on an internal error",
		cure:  "Check its input and its options; the lines around this one say what it met.",
	}, {
		id: "fortran-error", rank: general, final: true,
		says:  []string{"Fortran runtime error: ", "forrtl: severe"},
		cause: "the Fortran program stopped with an error",
		cure:  "Check the input file that it was reading; the lines around this one name it.",
	}, {
		id: "java-exception", rank: general,
		says:  []string{`Exception in thread "main" `},
		cause: "the Java program stopped with an exception",
		cure:  "Check its input and its options; the last \"Caused by\" line of the log has the reason.",
	}, {
		id: rError, rank: general, onlyIfFailed: true,
		says:  []string{"^Error in * :", "^Error in `*`:"},
		cause: "the R script stopped with an error",
		cure:  "Mend the call that this line names; R's reason follows it in the log.",
	}, {
		id: "r-halted", rank: symptom, final: true,
		says:  []string{"^Execution halted$"},
		cause: "the R script stopped with an error",
		cure:  "Mend what R reports just above this line.",
	}, {
		id: pythonException, rank: general,
		says:  []string{"Error", "Exception"}, // at the end of a traceback
		cause: "the Python program stopped with an exception",
		cure:  "Mend the code or its input; the traceback above this line names the file and the line.",
	}}
}
