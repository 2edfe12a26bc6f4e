package joblog

import (
	"slices"
	"strings"
)

// isQuotedCode reports a line of source in a traceback, or of a shell's trace. It may hold an error's text.
func isQuotedCode(line string) bool {
	isString := startsWith(line, `"`, `f"`) && !strings.HasSuffix(line, ".") // a sentence may start with a quoted name
	return isString ||
		startsWith(line, "+ ", "++ ", "raise ", "except ", "print(", "assert ", "echo ", "if ", "# ", "│", `File "`)
}

// isRule reports a line that is only drawn, such as "=====".
func isRule(line string) bool { return strings.Trim(line, "=-*_#%~ ") == "" }

// isWarning reports, from the words before an error's text, that their writer goes on after it.
func isWarning(before string) bool {
	for word := range strings.FieldsSeq(before) {
		// PyTorch may put a rank before Google's level.
		if level := googleLevel(word[strings.LastIndexByte(word, ':')+1:] + " 0"); level == 'I' || level == 'W' {
			return true
		}
	}
	isShortLevel := startsWith(before, "W ", "I ", "[W", "[I") || holds(before, ": W ", ": I ", ":[W")
	isTensorFlow := holds(before, ": E tensorflow/", ": E external/") // what stops it is an exception
	isAdvice := holds(strings.ToLower(before), "note:", "hint:", "tip:", "if you see", "if you get", "if you hit",
		"to avoid", "to prevent", "in case of", "checking for", "watching for")
	isLevel := holds(before, "WARN", "Warning", "warning:", "[warn", "INFO", "[info", "DEBUG")
	return isShortLevel || isTensorFlow || isAdvice || isLevel
}

// isNoise reports an error that healthy jobs get from a start-up file, the system or a command that is there for show.
func isNoise(e loggedError) bool {
	forShow := []string{"nvidia-smi", "rocm-smi", "nvcc", "gpustat", "lscpu", "seff", "tput", "clear", "git", "tree",
		"mail"}
	switch e.id {
	case commandNotFound:
		if slices.Contains(forShow, e.name) {
			return true
		}
	case killed: // the script ends its own monitor
		return holds(e.line, " nvidia-smi ", " sleep ", " tail ", " watch ", " vmstat ")
	case missingFile, noSuchFile:
		if holds(e.line, " /proc/", " /sys/", " /dev/", "cannot remove") {
			return true
		}
	}
	return holds(e.line, "/.bashrc:", "/.bash_profile:", "/.profile:", "/etc/profile", "/etc/bashrc:")
}

// isReport tells the report of an error from a line that only mentions one.
// A Unix tool's report is its name, a colon, and then what went wrong.
func isReport(message string) bool {
	tool, _, _ := strings.Cut(message, ": ")
	isTool := tool != message && tool == strings.ToLower(tool) && !strings.ContainsAny(tool, " /")
	return isTool || holds(strings.ToLower(message), "error", "fatal", ": line ", "signal", "(core dumped)",
		"terminate called", "exception in", "panic", "in @inc", "quota exceeded", "no space left")
}

// looksLikeError reports a program's own message of an error, given a line with and without its labels.
func looksLikeError(line, message string) bool {
	if !holds(line, "rror", "RROR", "atal", "ATAL", "[E::", " line ") {
		return false
	}
	if startsWith(message, "srun: error: Unable to ", "srun: fatal: ") {
		return true
	}
	isTrailer := startsWith(message, "srun: ", "slurmstepd", "error: ***", "error_file", "traceback :", "*** ") ||
		holds(line, "torch.distributed.elastic", "torch/distributed/elastic", "pip's dependency resolver")
	lower := strings.ToLower(message)
	_, afterWord, _ := strings.Cut(lower, "error")
	isFigure := strings.Trim(afterWord, "s:=.%e- "+digits) == "" && strings.ContainsAny(afterWord, digits)
	goesOn := isWarning(line) || tellsOfProgress(lower) || tellsOfRecovery(lower)
	if isTrailer || isFigure || goesOn {
		return false
	}
	diedInPerl := strings.Contains(line, ".pl line ") && !strings.Contains(line, "uninitialized")
	return diedInPerl || startsWith(lower, "error:", "error ", "error,", "fatal") ||
		holds(line, "ERROR", "FATAL", "Error: ", ": error: ", ": fatal: ", "[E::", "[error]")
}

// tellsOfRecovery reports a line, in lower case, by which a program says that it has dealt with an error.
func tellsOfRecovery(lower string) bool {
	if holds(lower, "max retries", "giving up", "not retrying", "no more retr") {
		return false
	}
	return holds(lower, "retrying", "will retry", "retry in", "retry 1", "retry 2", "trying again", "falling back",
		"fall back to", "fallback to", "continuing", "skipping", "ignoring", "ignored", "reducing batch", "halving",
		"recovered", "proceeding", "will be disabled", "non-fatal", "caught and", "succeeded on", "from scratch",
		"xfail", ", trying ", ", using ", "using the cached", " instead", "attempt 2") ||
		strings.HasPrefix(lower, "trying ") || strings.HasSuffix(lower, " passed")
}

// tellsOfProgress reports a line, in lower case, that a program writes as it works.
func tellsOfProgress(lower string) bool {
	if startsWith(lower, `file "`, "srun:", "slurmstepd", "at ", "frame #") {
		return false
	}
	if holds(lower, "%|", "it/s", "s/it") || startsWith(lower, "working on ", "processing ") {
		return true
	}
	counters := []string{"epoch", "step", "iter", "iteration", "batch", "loss", "sample", "chunk", "trial", "processed",
		"cycle", "round", "generation", "shard", "fold"}
	for _, word := range counters {
		_, after, _ := strings.Cut(lower, word)
		after = strings.TrimLeft(after, " :=[#'\"")
		if after != "" && isDigit(after[0]) {
			return true
		}
	}
	return false
}
