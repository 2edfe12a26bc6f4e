package phrase

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ShellWord quotes text, where it must be, so that a shell reads it as one word and expands nothing.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Visible writes out, as <U+001B>, each character that a terminal would obey or a reader would not see.
func Visible(text string) string {
	var shown strings.Builder
	for i, r := range text {
		switch {
		case r == '\t':
			shown.WriteByte(' ')
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&shown, "<%#x>", text[i])
		case unicode.IsPrint(r):
			shown.WriteRune(r)
		default:
			fmt.Fprintf(&shown, "<%U>", r)
		}
	}
	return shown.String()
}
