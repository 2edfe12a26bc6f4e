package joblog

import (
	"path/filepath"
	"strconv"
	"strings"
)

// Names holds what Slurm fills in to make the name of a batch job's log.
type Names struct {
	ID       string // as squeue shows it: "7", or "7_3" for a task of an array
	RawID    int64
	Name     string
	User     string
	Node     string // the one that ran the script
	Restarts int
	SLUID    string // from Slurm 25.11 on
	WorkDir  string
}

// Path fills in a filename pattern of sbatch, such as "%x-%j.out". It returns "" for an empty pattern.
func (n Names) Path(pattern string) string {
	path := n.expand(pattern)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(n.WorkDir, path)
}

func (n Names) expand(pattern string) string {
	if strings.Contains(pattern, `\`) { // a backslash turns every symbol off
		return strings.ReplaceAll(pattern, `\`, "")
	}
	var path strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "%")
		rest := strings.TrimLeft(after, digits)
		if !found || rest == "" {
			return path.String() + pattern
		}
		width := after[:len(after)-len(rest)]
		value, known := n.symbol(rest[0], width)
		if !known {
			value = "%" + width + rest[:1]
		}
		path.WriteString(before + value)
		pattern = rest[1:]
	}
}

// symbol returns what a letter stands for. The digits before the letter pad a number with zeros.
func (n Names) symbol(letter byte, width string) (value string, known bool) {
	const widest, noTask = 10, "4294967294"
	padded := func(number string) string {
		least, _ := strconv.Atoi(width)
		return strings.Repeat("0", max(0, min(least, widest)-len(number))) + number
	}
	raw := strconv.FormatInt(n.RawID, 10)
	array, task, isTask := strings.Cut(n.ID, "_")
	if !isTask {
		array, task = raw, noTask
	}
	switch letter {
	case 'j', 'J':
		return padded(raw), true
	case 'A':
		return padded(array), true
	case 'a':
		return padded(task), true
	case 'b':
		return padded(task[max(0, len(task)-1):]), true
	case 'n', 't':
		return padded("0"), true
	case 'r':
		return padded(strconv.Itoa(n.Restarts)), n.SLUID != "" // it came in the same release
	case 'S':
		return n.SLUID, n.SLUID != ""
	case 'x':
		return n.Name, true
	case 'u':
		return n.User, true
	case 'N':
		return n.Node, true
	case 's':
		return "batch", true
	case '%':
		return "%", true
	}
	return "", false
}
