package script

import (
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

// find returns the last use of an option, as -t 8, -t8 or --threads=8. The spellings are written as in the table.
func find(args []Word, spellings string) Count {
	usual, _, _ := strings.Cut(spellings, " ")
	usual, glued := strings.CutSuffix(usual, "#")
	spellings = strings.Replace(spellings, "#", "", 1)
	found := Count{Name: usual, glued: glued}
	for i := 0; i < len(args) && spellings != ""; i++ {
		arg := args[i].Text
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case among(plainOption(name), spellings):
		case len(arg) > 2 && among(arg[:2], spellings) && !isLetter(arg[2]):
			name, value, attached = arg[:2], arg[2:], true
		default:
			continue
		}
		found = Count{Name: name, Given: true, glued: glued, joined: strings.HasPrefix(arg, name+"="), at: i, width: 1}
		if !attached {
			value, found.width = textAt(args, i+1), 2
		}
		found.value, found.N, found.Unset = value, number(value), value == unset
	}
	return found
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
