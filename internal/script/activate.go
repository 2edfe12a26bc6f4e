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
//   - come after a command along with several such repeats, like the header of a second job,
//   - use a variable or hold a stray word, which could make sbatch refuse a script that ran, or
//   - belong to a heterogeneous job, where their place matters.
func (f *fixer) activate() {
	strays := findIgnored(f.text, parse(f.text, interpreter(f.text)).remarks)
	strays = slices.DeleteFunc(strays, func(s stray) bool { return s.spelling == disabled })
	if len(strays) == 0 || len(f.text) > maxScript || isHeterogeneous(f.text) {
		return
	}
	head := readHeader(f.text)
	setters := countGroupsIn(f.text[:head.end])
	for i := range strays {
		options, _ := repairOptions(strays[i].options)
		strays[i].options = closeUpEquals(options)
		countGroups(setters, strays[i].options)
	}

	repeats := 0
	for _, s := range strays {
		if s.Why == AfterCommand && s.repeats(setters) {
			repeats++
		}
	}
	f.rewrite(head, slices.DeleteFunc(strays, func(s stray) bool {
		isOfSecondJob := repeats > 1 && s.offset > head.end
		return s.repeats(setters) || !s.isSound() || isOfSecondJob
	}))
}

func (f *fixer) rewrite(head header, strays []stray) {
	var out, moved strings.Builder
	copied, insertAt := 0, head.insertAt
	for _, s := range strays {
		out.WriteString(f.text[copied:s.offset])
		copied = min(s.offset+len(s.text)+1, len(f.text))
		line := directivePrefix + s.options + "\n"
		if s.offset > head.end {
			moved.WriteString(line)
			f.note(s.Line, "moved the directive above the first command")
			continue
		}
		if s.offset == head.end { // it lacked its #, and so was the first command
			head.end = copied + readHeader(f.text[copied:]).end
		}
		out.WriteString(line)
		insertAt = out.Len() + max(0, head.insertAt-copied)
		switch {
		case s.spelling != exact:
			f.note(s.Line, "corrected the prefix to #SBATCH")
		case s.text[0] != '#':
			f.note(s.Line, "removed the space before #SBATCH")
		}
	}
	text := out.String() + f.text[copied:]
	f.text = text[:insertAt] + moved.String() + text[insertAt:]
}

func (s stray) repeats(setters map[string]int) bool {
	list, _ := optionsIn(s.options)
	return slices.ContainsFunc(list, func(set directiveOption) bool { return setters[groupOf(set.option)] > 1 })
}

func (s stray) isSound() bool {
	list, tidy := optionsIn(s.options)
	return tidy && !s.nested && !slices.ContainsFunc(list, func(set directiveOption) bool {
		return strings.ContainsAny(set.value, "$`") || (set.value == "" && awaitsValue(set.option))
	})
}

func isHeterogeneous(text string) bool {
	return anyMention(text, directivePrefix, func(_, after string) bool {
		after = strings.TrimLeft(after, " \t")
		return hasAnyPrefix(strings.ToLower(after[:min(len(after), len("packjob"))]), "hetjob", "packjob")
	})
}
