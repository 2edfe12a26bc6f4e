package script

import "strings"

// countGroupsIn counts how often the working directives of a header set an option of each group.
func countGroupsIn(header string) map[string]int {
	setters := map[string]int{}
	for line := range strings.Lines(header) {
		for _, prefix := range [...]string{directivePrefix, "#SLURM"} {
			if options, ok := strings.CutPrefix(line, prefix); ok {
				countGroups(setters, options)
			}
		}
	}
	return setters
}

func countGroups(setters map[string]int, options string) {
	list, _ := optionsIn(options)
	for _, s := range list {
		setters[groupOf(s.option)]++
	}
}

// groupOf names what an option sets. Its short form, its usual abbreviations and its rivals share the name.
func groupOf(option string) string {
	name := strings.TrimLeft(option, "-")
	if len(option) == 2 {
		const longNames = " A:account a:array b:begin C:constraint c:cpus D:chdir d:dependency e:error " +
			"G:gpus H:hold i:input J:job-name k:no-kill L:licenses M:clusters m:distribution N:nodes n:ntasks " +
			"O:overcommit o:output p:partition q:qos s:exclusive t:time W:wait w:nodelist x:exclude"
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
	const oftenShortened = "account array clusters constraint dependency error job-name ntasks output partition time"
	for long := range strings.FieldsSeq(oftenShortened) {
		if strings.HasPrefix(long, name) {
			return long
		}
	}
	return name
}
