package script

import (
	"slices"
	"strings"
)

// activate makes ignored directives work, by correcting them where they stand
// or by moving them to the end of the header. It leaves those that
//   - may have been switched off on purpose (# SBATCH, #!SBATCH),
//   - stand in an if, a loop or a function,
//   - set what another directive sets, or a rival of it,
//   - use a variable or hold a stray word, which could make sbatch refuse a script that ran, or
//   - belong to a heterogeneous job, where their place matters.
func (f *fixer) activate() {
	strays := findIgnored(f.text, read(f.text, isShellScript(f.text)).remarks)
	strays = slices.DeleteFunc(strays, func(s stray) bool { return s.spelling == disabled })
	if len(strays) == 0 || isHeterogeneous(f.text) {
		return
	}
	head := readHeader(f.text)
	setters := map[string]int{}
	for line := range strings.Lines(f.text[:head.end]) {
		if hasAnyPrefix(line, directivePrefix, "#SLURM") {
			countSubjects(setters, strings.TrimPrefix(strings.TrimPrefix(line, directivePrefix), "#SLURM"))
		}
	}
	for i := range strays {
		options, _ := repairOptions(strays[i].options)
		strays[i].options = closeUpEquals(options)
		countSubjects(setters, strays[i].options)
	}

	var out, moved strings.Builder
	copied, insertAt := 0, head.insertAt
	for _, s := range strays {
		if !s.canActivate(setters) {
			continue
		}
		out.WriteString(f.text[copied:s.offset])
		copied = min(s.offset+len(s.text)+1, len(f.text))
		line := directivePrefix + s.options + "\n"
		if s.offset > head.end || s.offset == head.end && s.spelling != noHash {
			moved.WriteString(line)
			f.note(s.Line, "moved the directive above the first command")
			continue
		}
		out.WriteString(line)
		if s.offset < head.insertAt {
			insertAt = out.Len() + head.insertAt - copied
		} else {
			insertAt = out.Len()
		}
		if s.Why == Indented {
			f.note(s.Line, "removed the space before #SBATCH")
		} else {
			f.note(s.Line, "corrected the prefix to #SBATCH")
		}
	}
	text := out.String() + f.text[copied:]
	f.text = text[:insertAt] + moved.String() + text[insertAt:]
}

func (s stray) canActivate(setters map[string]int) bool {
	list, tidy := settings(s.options)
	return tidy && !s.nested && !slices.ContainsFunc(list, func(set setting) bool {
		return setters[subject(set.option)] > 1 || strings.ContainsAny(set.value, "$`") || set.value == "" && awaitsValue(set.option)
	})
}

func isHeterogeneous(text string) bool {
	return anyMention(text, directivePrefix, func(_, after string) bool {
		after = strings.TrimLeft(after, " \t")
		return hasAnyPrefix(strings.ToLower(after[:min(len(after), len("packjob"))]), "hetjob", "packjob")
	})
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
