package script

import (
	"slices"
	"strings"
	"sync"
)

const maxIgnored = 100

// Why is the reason for which sbatch ignores a directive.
type Why int

// The reasons. Where several hold, Misspelt comes first and Indented last.
const (
	AfterCommand Why = iota + 1
	Indented
	Misspelt
)

// Ignored is a line that is meant as a directive, but that sbatch passes over.
type Ignored struct {
	Line        int
	Text        string // the whole line, without its line end
	Why         Why
	CommandLine int // the line of the script's first command, or 0 if it has none
	WantsGPU    bool
}

// stray is an ignored directive, with what Fix needs to know of it.
type stray struct {
	Ignored
	remark
	spelling spelling
	options  string // what follows the prefix
}

func findIgnored(text string, remarks []remark) []stray {
	if len(remarks) == 0 {
		return nil
	}
	head := readHeader(text)
	// An author who spells one directive right has switched the "# SBATCH" ones off on purpose.
	isSpeltRight := func(r remark) bool { return strings.Contains(r.text, directivePrefix) }
	knowsHow := head.works || slices.ContainsFunc(remarks, isSpeltRight)
	lines := lineCounter{text: text, line: 1}
	setters := sync.OnceValue(func() map[string]int { return countGroupsIn(text[:head.end]) })
	var strays []stray
	for _, r := range remarks {
		inHeader := r.offset < head.end
		if inHeader && strings.HasPrefix(r.text, directivePrefix) {
			continue
		}
		s := stray{remark: r}
		s.Ignored = Ignored{Text: strings.TrimRight(r.text, "\r"), Why: Misspelt, CommandLine: head.commandLine}
		s.spelling, s.options = splitPrefix(strings.TrimLeft(s.Text, " \t"))
		switch {
		case !startsWithOption(s.options):
			continue
		case s.spelling == disabled && (knowsHow || !inHeader):
			continue
		case s.spelling == wrongCase && (!inHeader || isNote(s.options, setters())):
			continue
		case s.spelling == exact && inHeader:
			s.Why = Indented
		case s.spelling == exact:
			s.Why = AfterCommand
		}
		s.Line = lines.at(r.offset)
		strays = append(strays, s)
	}
	return strays
}

// isNote reports whether an #sbatch line shows how to submit the script, or has given way to a working directive.
func isNote(options string, setters map[string]int) bool {
	repaired, _ := repairOptions(options)
	list, tidy := optionsIn(repaired)
	return !tidy || slices.ContainsFunc(list, func(s directiveOption) bool {
		return s.option == "--wrap" || setters[groupOf(s.option)] > 0
	})
}

func report(strays []stray) []Ignored {
	var list []Ignored
	anyGPU := false
	for _, s := range strays {
		if len(list) >= maxIgnored && anyGPU {
			break
		}
		s.WantsGPU = wantsGPU(s.options)
		if s.WantsGPU || len(list) < maxIgnored {
			list = append(list, s.Ignored)
			anyGPU = anyGPU || s.WantsGPU
		}
	}
	return list
}

func wantsGPU(options string) bool {
	if !ContainsAny(options, "gpu", "G", "gres") {
		return false
	}
	repaired, _ := repairOptions(options)
	list, _ := optionsIn(repaired)
	return slices.ContainsFunc(list, func(s directiveOption) bool { return optionWantsGPU(s.option, s.value) })
}
