package joblog

import (
	"iter"
	"strings"

	"gsub/internal/phrase"
)

const (
	lineEnds    = "\n\r" // a progress bar parts its lines with carriage returns
	digits      = "0123456789"
	gapLine     = "[...]"
	maxLineRead = 2000
	maxLineShow = 300
)

// lines yields the lines that are not blank, without their colours.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for long := range strings.SplitSeq(text, "\n") {
			for line := range strings.SplitSeq(long, "\r") {
				if len(line) > maxLineRead {
					line = line[:maxLineRead/2] + " ... " + line[len(line)-maxLineRead/2:]
				}
				line = strings.TrimSpace(withoutColours(line))
				if line != "" && !yield(line) {
					return
				}
			}
		}
	}
}

// withoutColours drops a terminal's control sequences: ESC, "[", numbers and a letter.
func withoutColours(line string) string {
	before, after, found := strings.Cut(line, "\x1b[")
	if !found {
		return line
	}
	var plain strings.Builder
	for found {
		plain.WriteString(before)
		after = strings.TrimLeft(after, "0123456789;?")
		before, after, found = strings.Cut(after[min(1, len(after)):], "\x1b[")
	}
	return plain.String() + before
}

// withoutBar drops the progress bar from a line that was written straight after one.
func withoutBar(line string) string {
	if !strings.Contains(line, "%|") && !strings.Contains(line, "it [") {
		return line
	}
	for _, rate := range []string{"it/s", "s/it", "/s"} {
		_, rest, _ := strings.Cut(line, rate)
		_, message, _ := strings.Cut(rest, "]")
		if message != "" {
			return strings.TrimSpace(message)
		}
	}
	return line
}

// withoutLabels drops what launchers and loggers put before each line of a task:
// "3: ", "[rank3]: ", "node2: ", "(Worker pid=7) " or "ERROR 02-01 09:00:02 [core.py:708] ".
func withoutLabels(line string) string {
	const mostLabels = 4
	for range mostLabels {
		end := labelEnd(line)
		if end < 0 {
			break
		}
		line = strings.TrimLeft(line[end+1:], ": ")
	}
	return line
}

// labelEnd returns the place of the last byte of the label that a line starts with, or -1.
func labelEnd(line string) int {
	const maxLabel = 64
	start := line[:min(len(line), maxLabel)]
	switch {
	case line == gapLine:
		return -1
	case strings.HasPrefix(line, "["), isLevelAndDate(line):
		return strings.IndexByte(start, ']')
	case strings.HasPrefix(line, "("):
		return strings.IndexByte(start, ')')
	}
	word, _, found := strings.Cut(start, ": ")
	isTaskOrNode := found && word != "" && isDigit(word[len(word)-1]) && !strings.ContainsAny(word, " /")
	if !isTaskOrNode || holds(word, ".so", "python") {
		return -1
	}
	return len(word)
}

// isLevelAndDate reports the start of a line of vLLM's log, or of one in Google's form: "E0201 09:00:00".
func isLevelAndDate(line string) bool {
	rest, isError := strings.CutPrefix(line, "ERROR ")
	return (isError && rest != "" && isDigit(rest[0])) || googleLevel(line) != 0
}

// googleLevel returns I, W, E or F, or 0 if a line is not in the form of Google's logging library.
func googleLevel(line string) byte {
	const form = "E0201 0"
	if len(line) < len(form) || !startsWith(line, "I", "W", "E", "F") {
		return 0
	}
	if strings.Trim(line[1:len(form)], digits) != " " {
		return 0
	}
	return line[0]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func holds(line string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(line, word) {
			return true
		}
	}
	return false
}

func startsWith(line string, words ...string) bool {
	for _, word := range words {
		if strings.HasPrefix(line, word) {
			return true
		}
	}
	return false
}

// shown cuts a line to length, and makes it safe for a terminal.
func shown(line string) string {
	if len(line) > maxLineShow {
		line = strings.ToValidUTF8(line[:maxLineShow], "") + "..."
	}
	return phrase.Visible(line)
}
