package joblog

// storageSignatures are the errors of quotas, disks and the network.
func storageSignatures() []signature {
	return []signature{{
		id: "quota", standsAlone: true, oftenWarning: true, leadsTo: []string{"write-failed"},
		says:  []string{"isk quota exceeded"},
		cause: "your quota of space or of files is used up",
		cure: "Free some space, or write to a scratch folder; caches in ~/.cache and ~/.conda count too. " +
			"Files written meanwhile may be cut short.",
	}, {
		id: "disk-full", standsAlone: true,
		says:  []string{"o space left on device"},
		cause: "a disk is full",
		cure:  "Free some space, or write elsewhere. If it is the node's /tmp, point TMPDIR at a scratch folder.",
	}, {
		id: "write-failed", rank: general,
		says: []string{"PytorchStreamWriter failed writing file", "unexpected pos * vs ",
			"Erroneous write. * instead of "},
		cause: "a file could not be written, most often because a disk or a quota is full",
		cure:  "Free some space, or write to a scratch folder. Do not resume from that file.",
	}, {
		id:    "file-size",
		says:  []string{"File size limit exceeded", "File too large"},
		cause: "a file grew past the largest size allowed",
		cure:  "Write several smaller files, or write to a scratch folder.",
	}, {
		id:    "read-only",
		says:  []string{"ead-only file system"},
		cause: "the program wrote where the nodes, or its container, can only read",
		cure:  "Write to your scratch folder. In a container, --bind that folder.",
	}, {
		id: "file-server",
		says: []string{"Stale file handle", "Input/output error", "Transport endpoint is not connected",
			"transport endpoint shutdown"},
		cause: "the file server failed, or a file was replaced while the job used it",
		cure:  "Submit the job again. If it happens again, tell the cluster's support the job's id.",
	}, {
		id: "file-lock",
		says: []string{"unable to lock file", "database is locked", "No locks available",
			"Directory cannot be locked", "unable to truncate a file which is already open"},
		cause: "a file is locked by another process, or its file system has no locks",
		cure:  "Give each job and each task its own file to write.",
	}, {
		id: "workflow-running", final: true,
		says:  []string{"Unable to acquire lock on session"},
		cause: "another run of Nextflow is using this folder",
		cure:  "Wait for that run to end, or start each run from a folder of its own.",
	}, {
		id: "workflow-incomplete", final: true,
		says:  []string{"The files below seem to be incomplete"},
		cause: "an earlier run of Snakemake was stopped while it wrote some files",
		cure:  "Once no other run is at work there, give snakemake --rerun-incomplete, which makes them again.",
	}, {
		id:    "no-temporary-folder",
		says:  []string{"No usable temporary directory found in"},
		cause: "the program could write in no temporary folder, most often because the node's is full",
		cure:  "In the script, point TMPDIR at a scratch folder that exists.",
	}, {
		id:    "expired-ticket",
		says:  []string{": Key has expired", "] Key has expired"},
		cause: "the Kerberos ticket that opens the job's files ran out",
		cure:  "Renew it with kinit before you submit. The cluster's guide says how a long job keeps its ticket.",
	}, {
		id:    "open-files",
		says:  []string{"oo many open files", "RuntimeError: received 0 items of ancdata"},
		cause: "the program opened more files at once than its limit",
		cure:  "Put this before the program, to raise the limit as far as you may:\nulimit -n \"$(ulimit -Hn)\"",
	}, {
		id:    "socket-path",
		says:  []string{"AF_UNIX path too long", "AF_UNIX path length cannot exceed"},
		cause: "the path of the temporary folder is too long for a socket",
		cure:  "Point TMPDIR, or the program's own option for it, at a folder with a short path.",
	}, {
		id:    "file-busy",
		says:  []string{"Text file busy"},
		cause: "a program was being written while it was run",
		cure:  "Build the program once, before you submit the jobs that run it.",
	}, {
		id: "damaged-file",
		says: []string{"PytorchStreamReader failed reading zip archive", "pickle data was truncated",
			"EOFError: Ran out of input", "gzip: *unexpected end of file", "Compressed file ended before",
			"truncated file", "BadZipFile: ", "Failed to read BGZF block data",
			"Error while deserializing header: "},
		cause: "an input file is cut short or damaged",
		cure:  "Make or copy that file again, and start this job only once it is whole.",
	}, {
		id: noNetwork, oftenWarning: true, leadsTo: []string{"package-download"},
		says: []string{"Network is unreachable", "Temporary failure in name resolution", "Name or service not known",
			"Could not resolve host", "unable to resolve host address", "CondaHTTPError: HTTP 000",
			"We couldn't connect to 'http", "ConnectTimeoutError(", "<urlopen error *timed out",
			"Run initialization has timed out after", "Error communicating with wandb process",
			"LocalEntryNotFoundError: ", "Failed to connect to * port "},
		cause: "the job could not reach a server; many clusters keep their nodes off the internet",
		cure:  "Download what it needs on a login node first, and run the program offline.",
	}, {
		id:    "download-refused",
		says:  []string{"You are trying to access a gated repo", "GatedRepoError: ", "401 Client Error"},
		cause: "a server refused a download, since the job is not logged in or has no right to it",
		cure:  "On a login node, log in to that service, accept its terms, and download what the job needs.",
	}, {
		id:    "rate-limit",
		says:  []string{"429 Client Error: Too Many Requests", "HTTP Error 429"},
		cause: "a server refused to answer so many requests",
		cure:  "Download once on a login node, and let the jobs read that copy.",
	}, {
		id: "certificate",
		says: []string{"CERTIFICATE_VERIFY_FAILED", "SSL certificate problem", "(60) SSL certificate OpenSSL verify",
			"server certificate verification failed"},
		cause: "the job could not verify a server's certificate",
		cure: "Download what it needs on a login node first. " +
			"The cluster's support can tell you which proxy and certificates the nodes need.",
	}, {
		id: "package-download", rank: general,
		says:  []string{"ERROR: Could not find a version that satisfies the requirement"},
		cause: "pip could not find a package",
		cure:  "Install packages once on a login node, and take pip out of the script.",
	}}
}

// shellSignatures are the errors of bash, dash, zsh and csh, and the plain errors of any command about a file.
func shellSignatures() []signature {
	return []signature{{
		id: "windows-line-ends", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{`\r': command not found`, `\r': [Errno 2]`,
			`\r': No such file or directory`, `\r’: No such file or directory`},
		cause: "a script has Windows line ends",
		cure:  "Convert each script that the job runs or sources with dos2unix.",
	}, {
		id: "not-bash", final: true, leadsTo: ofWrongEnvironment(),
		says: []string{": source: not found", ": [[: not found", ": Bad substitution", `Syntax error: "(" unexpected`,
			"Illegal option -o pipefail"},
		cause: "the script is written for bash, but sh ran it",
		cure:  "Make its first line:\n#!/bin/bash",
	}, {
		id: "shell-syntax", final: true,
		says: []string{"syntax error near unexpected token", "syntax error: unexpected end of file",
			"unexpected EOF while looking for matching", ": Syntax error: ", ": line *: bad substitution",
			": line *: syntax error"},
		cause: "the shell could not parse the script",
		cure: "Mend that line, or a quote or a block left open above it. " +
			"\"gsub check\" finds such errors before you submit.",
	}, {
		id: "unset-variable", final: true,
		says: []string{"{}: unbound variable", "{}: parameter not set", "{}: Undefined variable.",
			"{}: parameter null or not set"},
		cause: "the script uses the variable {}, which is not set in the job",
		cure: "Set it, or give it a default. Slurm sets SLURM_ARRAY_TASK_ID and SLURM_CPUS_PER_TASK only with " +
			"--array and --cpus-per-task.",
	}, {
		id: "empty-variable", final: true,
		says:  []string{": ambiguous redirect"},
		cause: "the script redirects to a variable that is empty, or that holds a space",
		cure:  "Set that variable in the script, and put double quotes round it.",
	}, {
		id: "leading-zero", final: true,
		says:  []string{": line *: {}: value too great for base"},
		cause: "the shell took {} for an octal number, because of its leading zero",
		cure:  "Write 10# before the variable in the sum, as in $((10#$number + 1)).",
	}, {
		id: "folder-as-file", final: true,
		says:  []string{": line *: {}: Is a directory"},
		cause: "the script runs, or redirects to, the folder {}",
		cure:  "Name a file in it. Look for a variable that is empty in the job, and for a space after an =.",
	}, {
		id: "too-many-arguments", final: true,
		says:  []string{"Argument list too long"},
		cause: "a command's arguments, or the exported variables, are too long",
		cure:  "Pass long lists in a file or through xargs, not as a * or in an exported variable.",
	}, {
		id:    "slurm-variable",
		says:  []string{"KeyError: 'SLURM_"},
		cause: "the program reads a variable of Slurm that is not set in this job",
		cure: "Slurm sets SLURM_ARRAY_TASK_ID only with --array, and SLURM_CPUS_PER_TASK only with --cpus-per-task. " +
			"Add the option.",
	}, {
		id: "broken-line", final: true, leadsTo: []string{"bad-arguments"},
		says:  []string{": line *: -*: command not found"},
		cause: "the shell ran a program's option as a command",
		cure:  "End each line of a long command with a backslash, with no space, comment or empty line after it.",
	}, {
		id: commandNotFound, final: true,
		says: []string{"command not found: {}", "{}: command not found", "{}: Command not found.",
			"slurm_script: *: {}: not found", ".sh: *: {}: not found", "^sh: *: {}: not found",
			"/sh: *: {}: not found", "exec: {}: not found", "env: {}: No such file or directory",
			`Can't exec "{}": No such file`},
		cause: "{} is not on the job's PATH",
		cure:  "In the script, load its module or activate its environment first, or give its whole path.",
	}, {
		id: "sudo", final: true,
		says: []string{"sudo: a terminal is required", "sudo: no tty present", "is not in the sudoers file",
			"sudo: a password is required"},
		cause: "a job cannot use sudo",
		cure:  "Take sudo out of the script. Load a module, or install the software in your own folder or a container.",
	}, {
		id: "permission", final: true,
		says:  []string{": line *: {}: Permission denied", "slurm_script: *: {}: Permission denied"},
		cause: "the script may not run or write {}",
		cure:  "Make a program executable with chmod +x, and write only in folders of your own.",
	}, {
		id: "file-permission",
		says: []string{"[Errno 13] Permission denied", "cannot create *: Permission denied",
			"cannot open *: Permission denied", "(Permission denied)"},
		cause: "the program may not read or write a file",
		cure: "Write only in folders of your own. " +
			"A path that starts at / by mistake comes from a variable that is empty in the job.",
	}, {
		id: "missing-folder", final: true, leadsTo: []string{missingFile},
		says:  []string{": cd: {}: No such file or directory", "cd: can't cd to {}"},
		cause: "the script could not enter the folder {}",
		cure:  "Correct the path. A job starts in the folder from which it was submitted.",
	}, {
		id: missingFile,
		says: []string{"can't open file '{}'", "FileNotFoundError: *No such file or directory: {}",
			": line *: {}: No such file or directory", "cannot open file '{}': No such file",
			"FileNotFoundException: {} (No such file"},
		cause: "there is no file {}",
		cure:  missingFileCure,
	}, {
		id: noSuchFile, rank: general, onlyIfFailed: true,
		says:  []string{"No such file or directory", "^FileNotFoundError: "},
		cause: "a file or a folder is missing",
		cure:  missingFileCure,
	}}
}

const missingFileCure = "Correct the path, or create the folder first. " +
	"A job starts in the folder from which it was submitted, and does not see the login node's /tmp."
