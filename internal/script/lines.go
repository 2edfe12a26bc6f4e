package script

import (
	"slices"
	"strings"
)

// asciiSpace is all that sbatch takes for white space.
const asciiSpace = " \t\r\n\v\f"

// Line returns line n of the text, counted from 1, without its line end. It is
// empty if there is no such line, and may hold characters unfit for a terminal.
func Line(text string, n int) string {
	for line := range strings.Lines(text) {
		n--
		if n == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// lineEnd returns the offset of the first newline at or after from, or the text's length.
func lineEnd(text string, from int) int {
	if n := strings.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// lineCounter turns offsets into line numbers, counting from the last one that it was asked for.
type lineCounter struct {
	text         string
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	if offset >= c.offset {
		c.line += strings.Count(c.text[c.offset:offset], "\n")
	} else {
		c.line -= strings.Count(c.text[offset:c.offset], "\n")
	}
	c.offset = offset
	return c.line
}

// closingQuote finds the next quote that no backslash escapes, or the end of the text.
func closingQuote(text string, from int, quote string) int {
	for at := from; at < len(text); at++ {
		if text[at] == '\\' {
			at++
		} else if text[at] == quote[0] && strings.HasPrefix(text[at:], quote) {
			return at
		}
	}
	return len(text)
}

// BaseName is what follows the last slash. Unlike path.Base, it is empty for an empty path.
func BaseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// Among reports whether word is one of the list's words, which single spaces separate.
func Among(word, list string) bool {
	for at := 0; word != ""; at++ {
		n := strings.Index(list[at:], word)
		if n < 0 {
			break
		}
		at += n
		end := at + len(word)
		if (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// ContainsAny reports whether a text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
