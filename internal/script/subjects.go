package script

import "strings"

// subjectsOf counts how often the working directives of a header set each subject.
func subjectsOf(header string) map[string]int {
	setters := map[string]int{}
	for line := range strings.Lines(header) {
		for _, prefix := range [...]string{directivePrefix, "#SLURM"} {
			if options, ok := strings.CutPrefix(line, prefix); ok {
				countSubjects(setters, options)
			}
		}
	}
	return setters
}

func countSubjects(setters map[string]int, options string) {
	list, _ := settings(options)
	for _, s := range list {
		setters[subject(s.option)]++
	}
}

// subject names what an option sets. Its short form, its usual abbreviations and its rivals share the name.
func subject(option string) string {
	name := strings.TrimLeft(option, "-")
	if len(option) == 2 {
		const longNames = " A:account a:array b:begin C:constraint c:cpus D:chdir d:dependency e:error G:gpus H:hold i:input J:job-name " +
			"k:no-kill L:licenses M:clusters m:distribution N:nodes n:ntasks O:overcommit o:output p:partition q:qos s:exclusive " +
			"t:time W:wait w:nodelist x:exclude"
		if _, rest, ok := strings.Cut(longNames, " "+name+":"); ok {
			name, _, _ = strings.Cut(rest, " ")
		}
		return name
	}
	switch name {
	case "mem-per-cpu", "mem-per-gpu":
		return "mem"
	case "cpus-per-task", "cpus-per-gpu":
		return "cpus"
	case "gres", "gpu", "gpus-per-node", "gpus-per-task", "gpus-per-socket":
		return "gpus"
	case "tasks-per-node":
		return "ntasks-per-node"
	case "no-requeue":
		return "requeue"
	case "oversubscribe":
		return "exclusive"
	}
	for long := range strings.SplitSeq("account array clusters constraint dependency error job-name ntasks output partition time", " ") {
		if strings.HasPrefix(long, name) {
			return long
		}
	}
	return name
}
