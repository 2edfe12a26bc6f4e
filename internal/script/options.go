package script

import (
	"cmp"
	"strconv"
	"strings"
)

// maxCount keeps products of counts from overflowing.
const maxCount = 1 << 20

// Count is a number that a command takes in an option or a variable.
type Count struct {
	Name  string // as typed or, where it is not given, its usual spelling
	Given bool
	N     int // 0 where it cannot be known
	// Unset is true where the value is $SLURM_CPUS_PER_TASK, and the job has none.
	Unset bool

	value     string
	glued     bool // to its value, as in -p8
	joined    bool // by =
	at, width int  // which arguments it takes up
}

// With writes the option or variable with a value, as its program takes it.
func (c Count) With(value string) string {
	switch {
	case c.glued:
		return c.Name + value
	case c.joined || !strings.HasPrefix(c.Name, "-"):
		return c.Name + "=" + value
	}
	return c.Name + " " + value
}

// IsProduct reports whether N takes in other options than this one.
func (c Count) IsProduct() bool { return c.Given && c.N != number(c.value) }

func countOf(name, value string) Count {
	return Count{Name: name, Given: true, N: number(value), Unset: value == unset, value: value}
}

// find returns the last use of an option, as -t 8, -t8 or --threads=8. The spellings are written as in the table.
func find(args []Word, spellings string) Count { return findAs(args, spellings, false) }

// findAs is find. Where it is lenient it also takes what getopt and argparse do: -Mt 8, and --thread for --threads.
func findAs(args []Word, spellings string, lenient bool) Count {
	usual, _, _ := strings.Cut(spellings, " ")
	usual, glued := strings.CutSuffix(usual, "#")
	spellings = strings.Replace(spellings, "#", "", 1)
	found := Count{Name: usual, glued: glued}
	for i := 0; i < len(args) && spellings != ""; i++ {
		arg, next := args[i].Text, TextAt(args, i+1)
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case Among(plainOption(name), spellings), lenient && abbreviates(plainOption(name), spellings):
		case len(arg) > 2 && Among(arg[:2], spellings) && !isLetter(arg[2]):
			name, value, attached = arg[:2], arg[2:], true
		case lenient && endsInCount(arg, next, spellings):
			name = arg[:1+len(leadingLetters(arg[1:]))]
			value, attached = arg[len(name):], len(name) < len(arg)
		default:
			continue
		}
		width := 1
		if !attached {
			value, width = next, 2
		}
		found = countOf(name, value)
		found.glued, found.joined = glued && name == usual, strings.HasPrefix(arg, name+"=")
		found.at, found.width = i, width
	}
	return found
}

// abbreviates reports whether a long option is the start of one of the spellings.
// A program that takes no such prefixes would refuse it, so it can be read alike for all.
func abbreviates(name, spellings string) bool {
	const shortest = len("--abc")
	startsWord := func(before, _ string) bool { return before == "" || strings.HasSuffix(before, " ") }
	return len(name) >= shortest && strings.HasPrefix(name, "--") && anyMention(spellings, name, startsWord)
}

// endsInCount reports whether an argument is several short options, of which the last is one of
// the spellings and has a count, as in -Mt 8 or -9T8.
func endsInCount(arg, next, spellings string) bool {
	const mostOptions = 5
	rest, isOption := strings.CutPrefix(arg, "-")
	letters := leadingLetters(rest)
	if !isOption || len(letters) < 2 || len(letters) > mostOptions || !Among("-"+letters[len(letters)-1:], spellings) {
		return false
	}
	for spelling := range strings.FieldsSeq(spellings) {
		if len(spelling) > 2 && spelling[1] != '-' {
			return false // one dash starts this program's long options too
		}
	}
	value := cmp.Or(rest[len(letters):], next)
	return number(value) > 0 || value == unset || isHidden(value)
}

// leadingLetters returns a text up to the end of its first letters. A digit or an @ may be an option too.
func leadingLetters(text string) string {
	n := len(text) - len(strings.TrimLeft(text, "0123456789"))
	for n < len(text) && (isLetter(text[n]) || text[n] == '@') {
		n++
	}
	return text[:n]
}

// plainOption undoes the choices of spelling that Python's parsers allow.
func plainOption(name string) string {
	if strings.Contains(name, "trainer.") {
		name = strings.TrimLeft(name, "+") // Hydra's sign for a new key
	} else if !strings.HasPrefix(name, "--") {
		return name
	}
	return strings.ReplaceAll(name, "_", "-")
}

// number reads a count, or returns 0.
func number(text string) int {
	if text == "" || !isDigit(text[0]) {
		return 0
	}
	n, err := strconv.Atoi(text)
	if err != nil || n >= maxCount {
		return 0
	}
	return n
}

// numbers reads a list such as 0,2,3, or returns nil.
func numbers(list string) []int {
	var all []int
	for item := range strings.SplitSeq(list, ",") {
		if item != "0" && number(item) == 0 {
			return nil
		}
		all = append(all, number(item))
	}
	return all
}

// mayHideOptions reports whether a variable stands where an option could.
func mayHideOptions(args []Word) bool {
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1].Text, "-") && !strings.Contains(args[i-1].Text, "=")
		isPath := strings.ContainsAny(arg.Text, "/.")
		if isHidden(arg.Text) && !isPath && (!isValue || arg.Text == unknownOptions) {
			return true
		}
	}
	return false
}

func onlyInforms(args []Word) bool {
	asks := func(arg string) bool { return arg == "--help" || arg == "--version" }
	return anyText(args, asks) || (len(args) > 0 && args[len(args)-1].Text == "-h")
}
