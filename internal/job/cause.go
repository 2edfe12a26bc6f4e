package job

import (
	"fmt"
	"strings"
	"unicode"
)

// HiddenCause names what a reader would overlook in a word that sbatch refuses,
// as a clause, or returns "".
func HiddenCause(word string, origin Origin) string {
	for _, r := range word {
		switch {
		case r <= unicode.MaxASCII, r == unicode.ReplacementChar:
		case unicode.Is(unicode.Pd, r), r == '\u2212':
			return fmt.Sprintf("%U is a typographic dash, not a -", r)
		case unicode.Is(unicode.Quotation_Mark, r):
			return fmt.Sprintf("%U is a typographic quote, not a plain one", r)
		case unicode.IsSpace(r), unicode.Is(unicode.Cf, r):
			return fmt.Sprintf("%U is an invisible character, not a space", r)
		}
	}
	if origin.Source == FromScript && strings.ContainsAny(word, "$`") {
		return "sbatch expands no variables or commands in a directive"
	}
	return ""
}
