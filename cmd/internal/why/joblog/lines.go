package joblog

import (
	"iter"
	"strings"

	"gsub/internal/phrase"
)

const (
	lineEnds    = "\n\r" // a progress bar parts its lines with carriage returns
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

// withoutLabels drops what launchers put before each line of a task: "3: ", "[rank3]: ", "node2: " or "(Worker pid=7) ".
func withoutLabels(line string) string {
	const maxLabel = 48
	for range 3 {
		start := line[:min(len(line), maxLabel)]
		end := -1
		switch {
		case strings.HasPrefix(line, "["):
			end = strings.IndexByte(start, ']')
		case strings.HasPrefix(line, "("):
			end = strings.IndexByte(start, ')')
		default:
			word, _, found := strings.Cut(start, ": ")
			if found && isTaskOrNode(word) {
				end = len(word)
			}
		}
		if end < 0 {
			break
		}
		line = strings.TrimLeft(line[end+1:], ": ")
	}
	return line
}

func isTaskOrNode(word string) bool {
	return word != "" && isDigit(word[len(word)-1]) && !strings.ContainsAny(word, " /")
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

// isQuotedCode reports a line of source in a traceback, or of a shell's trace. It may hold an error's text.
func isQuotedCode(line string) bool {
	return startsWith(line, "+ ", "++ ", "raise ", "except ", "print(", "assert ", "echo ", "if ", "# ", `"`, `f"`, `File "`)
}

// isWarning reports a line whose writer goes on after it.
func isWarning(line string) bool {
	if startsWith(line, "W ", "I ", "[W", "[I") || holds(line, ": W ", ": I ", ":[W") { // TensorFlow's and PyTorch's levels
		return true
	}
	return holds(line, "WARN", "Warning", "warning:", "[warn", "INFO", "[info", "DEBUG", "Note:", "NOTE:", "Hint:", "Tip:")
}

// tellsOfRecovery reports a line, in lower case, by which a program says that it has dealt with an error.
func tellsOfRecovery(lower string) bool {
	if holds(lower, "max retries", "giving up", "not retrying", "no more retr") {
		return false
	}
	return holds(lower, "retrying", "will retry", "retry in", "retry 1", "retry 2", "trying again", "falling back",
		"fall back to", "fallback to", "continuing", "skipping", "ignoring", "ignored", "reducing batch", "halving",
		"recovered", "proceeding", "will be disabled", "non-fatal", "caught and", "succeeded on")
}

// tellsOfProgress reports a line, in lower case, that a program writes as it works.
func tellsOfProgress(lower string) bool {
	if startsWith(lower, `file "`, "srun:", "slurmstepd", "at ", "frame #") {
		return false
	}
	if holds(lower, "%|", "it/s", "s/it") {
		return true
	}
	counters := []string{"epoch", "step", "iter", "iteration", "batch", "loss", "sample", "chunk", "trial", "processed"}
	for _, word := range counters {
		_, after, _ := strings.Cut(lower, word)
		after = strings.TrimLeft(after, " :=[#'\"")
		if after != "" && isDigit(after[0]) {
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
