package job

import (
	"math"
	"strings"

	"gsub/internal/release"
)

// checkValue judges the options whose values gsub does not use. A form that is
// neither surely good nor surely bad is unclear, and left to sbatch.
func checkValue(use Option, v Version) (problem *flaw) {
	value := use.Value
	switch use.Name {
	case "acctg-freq":
		return checkSampling(value)
	case "begin", "deadline":
		return checkMoment(value)
	case "core-spec", "resv-ports":
		_, problem = readCount(value, 0, maxLongCount, v)
	case "cpu-freq":
		return checkCPUFrequency(value)
	case "delay-boot":
		_, problem = readTime(value)
	case "get-user-env":
		if _, mode := leadingNumber(value); mode != "" && !startsWithAny(mode, "s", "l") {
			return refused("is not a number of seconds with an optional S or L")
		}
	case "gid", "uid":
		return unclear("submits the job as someone else")
	case "gpu-bind":
		return checkGPUBinding(value)
	case "gpu-freq":
		return checkGPUFrequency(value)
	case "gres":
		if isAnyOf(value, "help", "list") {
			return unclear("only prints help")
		}
	case "gres-flags":
		return checkGRESFlags(value, v)
	case "kill-on-invalid-dep":
		return checkChoice(value, "yes", "no")
	case "mail-type":
		return checkMailTypes(value)
	case "mem-bind":
		return checkMemoryBinding(value)
	case "mem-update":
		return checkMemoryUpdate(value)
	case "nice":
		if n, _ := leadingNumber(value); n > math.MaxInt32-2 || n < 2-math.MaxInt32 {
			return refused("is too large")
		}
	case "no-kill":
		if value != "" {
			return checkChoice(value, "off", "no", "set")
		}
	case "oom-kill-step":
		_, problem = readSmallNumber(value, 1)
	case "open-mode":
		if !startsWithAny(value, "a", "t") {
			return refused("is not one of append, truncate")
		}
	case "priority":
		if n, _ := leadingNumber(value); n < 0 || n >= math.MaxUint32-1 {
			return refused("is not TOP or a number from 0 to 4294967293")
		}
	case "profile":
		return checkProfile(value)
	case "requeue":
		if value != "" {
			return checkChoice(value, "expedite")
		}
	case "signal":
		return checkSignal(value)
	case "switches":
		if use.Origin.Source != FromEnvironment { // the wait has a variable of its own
			value, _, _ = strings.Cut(value, "@")
		}
		_, problem = readCount(value, 1, maxLongCount, v)
	case "thread-spec":
		_, problem = readCount(value, 1, maxLongCount, v)
	case "wait-all-nodes":
		_, problem = readCount(value, 0, maxShortCount, v)
		if problem == nil {
			_, problem = readSmallNumber(value, 1)
		}
	}
	return problem
}

func readSmallNumber(text string, most int64) (int, *flaw) {
	n, rest := leadingNumber(text)
	switch {
	case rest == "" && n >= 0 && n <= most:
		return int(n), nil
	case most == 1:
		return 0, refused("is not 0 or 1")
	}
	return 0, refused("is not a whole number below 65534")
}

// checkMailTypes follows parse_mail_type, which is content with one word that it knows.
func checkMailTypes(text string) *flaw {
	for _, word := range commaList(text) {
		if isAnyOf(word, "none", "all", "begin", "end", "fail", "requeue", "array_tasks", "invalid_depend", "stage_out",
			"time_limit", "time_limit_90", "time_limit_80", "time_limit_50") {
			return nil
		}
	}
	return refused("names no event; write BEGIN, END, FAIL, ALL or NONE")
}

func checkGRESFlags(text string, v Version) *flaw {
	const disable, enforce = "disable-binding", "enforce-binding"
	if !v.MayHave(release.GRESFlagLists) {
		return checkChoice(text, disable, enforce)
	}
	text = lowerASCII(text)
	for _, flag := range commaList(text) {
		problem := checkChoice(flag, disable, enforce, "multiple-tasks-per-sharing", "one-task-per-sharing")
		if problem != nil {
			return problem
		}
	}
	switch {
	case strings.Contains(text, disable) && strings.Contains(text, enforce):
		return refused("turns binding both off and on")
	case strings.Contains(text, "one-task"):
		return unclear("depends on how the site shares GPUs")
	}
	return nil
}

// checkSignal follows get_signal_opts: [R][B][:]SIGNAL[@SECONDS].
func checkSignal(text string) *flaw {
	text = lowerASCII(text)
	for _, prefix := range [...]string{"r", "b", "r", ":"} {
		text = strings.TrimPrefix(text, prefix)
	}
	name, lead, _ := strings.Cut(text, "@")
	if seconds, rest := leadingNumber(lead); rest != "" || seconds < 0 || seconds > math.MaxUint16 {
		return refused("does not end in a number of seconds below 65536")
	}
	name = strings.Trim(name, Space)
	number, rest := leadingNumber(name)
	switch {
	case rest == "" && number > 0 && number <= math.MaxUint16,
		isAnyOf(strings.TrimPrefix(name, "sig"), "hup", "int", "quit", "abrt", "kill", "alrm", "term", "usr1", "usr2",
			"urg", "cont", "stop", "tstp", "ttin", "ttou", "xcpu"):
		return nil
	case rest == "" && number != 0, isAnyOf(strings.TrimPrefix(name, "sig"), "chld", "pipe"):
		return unusual()
	}
	return refused("names no signal that sbatch knows; write, say, B:USR1@60")
}

// readDistribution follows verify_dist_type, and returns the size of a plane if there is one.
func readDistribution(text string) (int, *flaw) {
	if startsWithAny(text, "plane") {
		_, size, hasSize := strings.Cut(text, "=")
		n, rest := leadingNumber(size)
		switch {
		case !hasSize, rest == "" && n > maxShortCount:
			return 0, unusual()
		case rest != "" || n <= 0:
			return 0, refused("is not plane=SIZE with a size of at least 1")
		}
		return int(n), nil
	}
	methods, packing, _ := strings.Cut(text, ",")
	levels := strings.Split(methods, ":")
	known := len(levels) <= 3 && isAnyOf(packing, "", "pack", "nopack") && !isAnyOf(levels[0], "fcyclic")
	for _, level := range levels {
		known = known && isAnyOf(level, "*", "block", "cyclic", "fcyclic")
	}
	switch {
	case known:
		return 0, nil
	case startsWithAny(text, "arbitrary", "hostfile"):
		return 0, unclear("lays out the tasks by hand")
	case startsWithAny(text, "*", ":", "block", "cyclic", "pack", "nopack"):
		return 0, unusual()
	}
	return 0, refused("is not block, cyclic, plane=SIZE or arbitrary")
}
