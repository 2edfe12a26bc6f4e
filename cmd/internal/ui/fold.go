package ui

import (
	"io"
	"slices"
	"strings"

	"gsub/internal/phrase"
)

// TextWidth is where prose is folded, so that it reads well in 80 columns.
const TextWidth = 79

// Width is the longest line of prose: TextWidth, or less on a narrow terminal.
func (s Screen) Width() int {
	if s.Columns > 0 {
		return min(TextWidth, s.Columns-1)
	}
	return TextWidth
}

// Prose prints a folded paragraph.
func (s Screen) Prose(indent, text string) {
	for _, line := range Fold(text, s.Width()-len(indent)) {
		s.Line("%s%s", indent, line)
	}
}

// Labelled prints a folded paragraph, with its later lines under the first word after the label.
func (s Screen) Labelled(label, text string) {
	for _, line := range Fold(text, s.Width()-len(label)) {
		s.Line("%s%s", label, line)
		label = strings.Repeat(" ", len(label))
	}
}

// Help prints a help text, which is written for 80 columns, and folds it again on a narrower terminal.
// An indented line is a command, or a term that two spaces part from its meaning.
func (s Screen) Help(text string) {
	if s.Columns == 0 || s.Columns > TextWidth {
		_, _ = io.WriteString(s, text)
		return
	}
	var prose []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		if line != "" && line[0] != ' ' {
			prose = append(prose, line)
			continue
		}
		s.Prose("", strings.Join(prose, " "))
		prose = nil
		term, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if len(line) <= s.Width() {
			s.Line("%s", line)
		} else {
			s.Line("  %s", term)
			s.Prose("      ", strings.Replace(strings.TrimSpace(meaning), "   ", "; ", 1))
		}
	}
	s.Prose("", strings.Join(prose, " "))
}

// Hanging prints text between a head and a tail. A terminal gets it folded, with later lines indented.
// A program gets one line.
func (s Screen) Hanging(head Painted, indent int, text string, tail Painted) {
	s.hang(head, indent, Painted(phrase.Visible(text)), tail)
}

func (s Screen) hang(head Painted, indent int, text, tail Painted) {
	if s.Columns == 0 {
		s.Line("%s %s %s", head, text, tail)
		return
	}
	pieces := unbrokenPieces(string(text))
	if tail != "" {
		pieces = append(pieces, string(tail))
	}
	line := head
	for _, piece := range pieces {
		longer := line + " " + Painted(piece)
		// Where a fresh line would give no more room, the piece stays.
		if longer.Width() >= s.Columns && line.Width() >= indent {
			s.Line("%s", line)
			longer = Pad("", indent) + Painted(piece)
		}
		line = longer
	}
	s.Line("%s", line)
}

// Fold breaks text at spaces alone, and never inside a command.
func Fold(text string, width int) []string {
	return fill(unbrokenPieces(strings.TrimSpace(strings.ReplaceAll(text, "\n", " "))), width)
}

// FoldList joins items with commas, and breaks lines between them alone.
func FoldList(items []string, width int) []string {
	pieces := slices.Clone(items)
	for i := range len(pieces) - 1 {
		pieces[i] += ","
	}
	return fill(pieces, width)
}

// fill puts as many pieces on each line as fit.
func fill(pieces []string, width int) (lines []string) {
	for _, piece := range pieces {
		last := len(lines) - 1
		switch {
		case piece == "":
		case last >= 0 && Painted(lines[last]+" "+piece).Width() <= width:
			lines[last] += " " + piece
		default:
			lines = append(lines, piece)
		}
	}
	return lines
}

// unbrokenPieces splits text into words, but keeps a command in one piece. A message sets a command apart
// with 'single quotes', or ends with it, after a colon or as its whole text.
func unbrokenPieces(text string) (pieces []string) {
	words := strings.Split(text, " ")
	for start := 0; start < len(words); {
		length := 1
		afterColon := start == 0 || strings.HasSuffix(words[start-1], ":")
		switch {
		case afterColon && isCommand(words[start:]):
			length = len(words) - start
		case strings.HasPrefix(strings.TrimPrefix(words[start], "("), "'"):
			length = quotedLength(words[start:])
		}
		pieces = append(pieces, strings.Join(words[start:start+length], " "))
		start += length
	}
	return pieces
}

// quotedLength counts the words up to the closing quote, or gives 1 where there is none nearby.
func quotedLength(words []string) int {
	const longestCommand = 40 // words
	for i, word := range words[:min(len(words), longestCommand)] {
		if strings.HasSuffix(strings.TrimRight(word, ".,;:)?"), "'") {
			return i + 1
		}
	}
	return 1
}

// isCommand tells "sbatch --mem=4G job.sh" from "sbatch will refuse it".
func isCommand(words []string) bool {
	if len(words) < 2 {
		return false
	}
	program, next := words[0], words[1]
	hasArgument := strings.HasPrefix(next, "-") || strings.ContainsAny(next, `./='"$`)
	verbs := ""
	switch program {
	case "chmod", "mkdir", "ln", "echo", "export", "unset", "source", "scancel", "#SBATCH", "#GSUB":
		return true
	case "gsub":
		verbs = "check why retry jobs usage free explain new site doctor srun salloc"
	case "scontrol":
		verbs = "update release requeue show reconfigure"
	case "sacctmgr":
		verbs = "add modify show"
	case "module", "conda", "mamba", "micromamba", "pip":
		verbs = "load spider avail activate install"
	case "sbatch", "srun", "salloc", "squeue", "sacct", "python", "python3", "bash", "eval", "cd":
	default:
		return false
	}
	return hasArgument || slices.Contains(strings.Fields(verbs), next)
}

// Pad fills text out to a width in columns.
func Pad(text Painted, width int) Painted {
	return text + Painted(strings.Repeat(" ", max(0, width-text.Width())))
}

// Shorten cuts the middle out of text that is too long to read. A list, such as of hosts or job ids,
// is cut between its items.
func Shorten(text string, width int) string {
	const gap = "..."
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	headEnd, tailStart := width-width/3-len(gap), len(runes)-width/3
	head, tail := string(runes[:headEnd]), string(runes[tailStart:])
	lastComma := strings.LastIndex(string(runes[:headEnd+1]), ",")
	isList := lastComma >= 0 && !strings.Contains(text, " ")
	if !isList {
		return head + gap + tail
	}
	head = text[:lastComma+1]
	if firstComma := strings.Index(tail, ","); firstComma >= 0 {
		return head + gap + tail[firstComma:]
	}
	return head + gap
}
