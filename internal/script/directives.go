package script

import (
	"strings"
	"unicode/utf8"
)

const directivePrefix = "#SBATCH"

// spelling is how a line's prefix compares with #SBATCH.
type spelling uint8

const (
	noDirective spelling = iota
	exact
	mistyped  // #SBACTH, #BATCH
	wrongCase // #sbatch, which may also be a command in a comment
	noHash    // SBATCH
	disabled  // # SBATCH and #!SBATCH, the usual ways to switch a directive off
)

// splitPrefix judges the start of a line that is not indented, and returns what follows the prefix.
func splitPrefix(line string) (spelling, string) {
	if rest, ok := strings.CutPrefix(line, directivePrefix); ok {
		return exact, rest
	}
	if rest, ok := strings.CutPrefix(line, "SBATCH"); ok {
		return noHash, rest
	}
	if len(line) < len(directivePrefix) || line[0] != '#' {
		return noDirective, ""
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(line[1:], "! \t"), "SBATCH"); ok {
		return disabled, rest
	}
	end := 1
	for end < len(line) && isLetter(line[end]) {
		end++
	}
	name := line[1:end]
	isSwitchedOff := name != "SSBATCH" && strings.HasSuffix(name, "SBATCH") // as #XSBATCH is
	switch {
	case strings.EqualFold(name, "SBATCH"):
		return wrongCase, line[end:]
	case !isSwitchedOff && oneSlipApart(name, "SBATCH"):
		return mistyped, line[end:]
	}
	return noDirective, ""
}

// oneSlipApart reports whether one letter is missing, extra, wrong or swapped with its neighbour.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	isSwap := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return isSwap || (len(a) <= 1 && len(b) <= 1)
}

// startsWithOption reports whether the text after a prefix begins like -p or --mem, however it was pasted.
func startsWithOption(rest string) bool {
	rest = strings.TrimLeftFunc(rest, isBlank)
	name := strings.TrimLeftFunc(rest, isDash)
	dashes := utf8.RuneCountInString(rest[:len(rest)-len(name)])
	return (dashes == 1 || dashes == 2) && name != "" && isLetter(name[0])
}

// directiveWord is a word of a directive, with its quotes.
type directiveWord struct {
	raw    string
	offset int
}

// directiveWords splits the text after a prefix roughly as sbatch does, but keeps
// the quotes. It reports whether they are all closed.
func directiveWords(rest string) (words []directiveWord, closed bool) {
	const most = 256
	at := 0
	for len(words) < most {
		at = len(rest) - len(strings.TrimLeft(rest[at:], asciiSpace))
		start := at
		for ; at < len(rest) && strings.IndexByte(asciiSpace+"#", rest[at]) < 0; at++ {
			switch rest[at] {
			case '\\':
				at = min(at+1, len(rest)-1)
			case '"', '\'':
				at = closingQuote(rest, at+1, rest[at:at+1])
				if at == len(rest) {
					return append(words, directiveWord{raw: rest[start:], offset: start}), false
				}
			}
		}
		if at == start {
			break
		}
		words = append(words, directiveWord{raw: rest[start:at], offset: start})
	}
	return words, true
}

// directiveOption is an option in a directive.
type directiveOption struct{ option, value string }

// optionsIn pairs a directive's options with their values, judging by shape
// alone. It reports whether every word found a place.
func optionsIn(rest string) (list []directiveOption, tidy bool) {
	words, tidy := directiveWords(rest)
	for i := 0; i < len(words); i++ {
		text := strings.Trim(words[i].raw, `"'`)
		if len(text) < 2 || text[0] != '-' {
			tidy = false
			continue
		}
		s := directiveOption{text[:2], text[2:]}
		if text[1] == '-' {
			s.option, s.value, _ = strings.Cut(text, "=")
		}
		if awaitsValue(text) && i+1 < len(words) && words[i+1].raw[0] != '-' {
			i++
			s.value = words[i].raw
		}
		s.value = strings.Trim(s.value, `"'`)
		list = append(list, s)
	}
	return list, tidy
}

// awaitsValue reports whether a word is an option that takes the next word as its value.
func awaitsValue(text string) bool {
	const switches = "-H -O -Q -W -k -s -v --contiguous --exclusive --get-user-env --hold --ignore-pbs --nice " +
		"--no-kill --no-requeue --overcommit --oversubscribe --parsable --propagate --quiet --reboot --requeue " +
		"--spread-job --test-only --use-min-nodes --verbose --wait"
	isBareLong := strings.HasPrefix(text, "--") && !strings.Contains(text, "=")
	isBareShort := len(text) == 2 && text[0] == '-'
	return (isBareLong || isBareShort) && !Among(text, switches)
}

// optionWantsGPU reports whether an option of sbatch or srun asks for a GPU. next is the word after it.
func optionWantsGPU(option, next string) bool {
	name, value, attached := strings.Cut(option, "=")
	if strings.HasPrefix(option, "-G") && len(option) > 2 {
		name, value = "-G", option[2:]
	} else if !attached {
		value = next
	}
	switch name {
	case "-G", "--gpu", "--gpus", "--gpus-per-node", "--gpus-per-task", "--gpus-per-socket", "--ntasks-per-gpu":
		return value != "0" && !strings.HasSuffix(value, ":0")
	case "--gres", "--tres-per-task":
		for item := range strings.SplitSeq(value, ",") {
			if ContainsAny(item, "gpu", "shard", "mps") && !hasAnySuffix(item, ":0", "=0") {
				return true
			}
		}
	}
	return false
}

// header describes the lines in which sbatch looks for directives.
type header struct {
	end         int  // the offset of the first command's line, or the text's length
	commandLine int  // 0 if there is no command
	insertAt    int  // the offset after the last directive, or else after the #! line
	works       bool // it has a directive that sbatch obeys
}

// readHeader follows _opt_batch_script in sbatch.
func readHeader(text string) header {
	var h header
	for h.end < len(text) {
		start := len(text) - len(strings.TrimLeft(text[h.end:], asciiSpace))
		if start == len(text) {
			break
		}
		h.end += strings.LastIndexByte(text[h.end:start], '\n') + 1
		if text[start] != '#' {
			h.commandLine = lineOf(text, start)
			return h
		}
		line := text[h.end:]
		h.end = min(lineEnd(text, start)+1, len(text))
		if hasAnyPrefix(line, directivePrefix, "#SLURM", "#PBS", "#BSUB") {
			h.works, h.insertAt = true, h.end
		} else if h.insertAt == 0 && strings.HasPrefix(text[start:], "#!") {
			h.insertAt = h.end
		}
	}
	h.end = len(text)
	return h
}
