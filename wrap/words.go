package wrap

import (
	"errors"
	"fmt"
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

func isSpace(c byte) bool { return c == ' ' || ('\t' <= c && c <= '\r') }

// startsPart reports whether text begins with the word that parts a heterogeneous job.
func startsPart(text string) bool {
	for _, name := range [...]string{"hetjob", "packjob"} {
		n := len(name)
		startsWithName := len(text) >= n && strings.EqualFold(text[:n], name)
		if startsWithName && (len(text) == n || isSpace(text[n])) {
			return true
		}
	}
	return false
}

// splitDirective adds the words that follow #SBATCH, by the rules of sbatch's get_argument.
func (s *scanner) splitDirective(text string, origin job.Origin) {
	for len(s.words) <= maxDirectiveWords {
		text = strings.TrimLeft(text, job.Space)
		if startsPart(text) {
			return
		}
		if strings.HasPrefix(text, separator) {
			s.refuse(job.StrayWord, word{separator, origin}, "a word in a directive cannot start with a colon")
			return
		}
		unquoted, rest, openQuote := cutWord(text, s.Slurm.MayHave(release.EscapedSpace))
		if openQuote != 0 {
			s.refuse(job.BadQuote, word{text, origin},
				fmt.Sprintf("the %c in %s is never closed", openQuote, job.Printable(text)))
		}
		if unquoted == "" { // even "" ends the line
			return
		}
		s.words = append(s.words, word{unquoted, origin})
		text = rest
	}
}

// cutWord takes the first word from text. Unlike in a shell, a backslash escapes within
// both kinds of quote, and # starts a comment even inside a word.
func cutWord(text string, escapesSpace bool) (unquoted, rest string, openQuote byte) {
	var out strings.Builder
	escaped := false
	for ; text != ""; text = text[1:] {
		c := text[0]
		isEscapedSpace := escaped && escapesSpace && c == ' '
		endsWord := (isSpace(c) && !isEscapedSpace) || (c == '#' && !escaped)
		switch {
		case openQuote == 0 && endsWord:
			return out.String(), text, 0
		case escaped:
			escaped = false
			out.WriteByte(c)
		case c == '\\':
			escaped = true
		case openQuote != 0 && c == openQuote:
			openQuote = 0
		case openQuote == 0 && (c == '"' || c == '\''):
			openQuote = c
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), "", openQuote
}

// QuoteDirective quotes a value so that every release reads it back from "#SBATCH --name=VALUE".
func QuoteDirective(value string) (string, error) {
	switch {
	case strings.Contains(value, "\n"):
		return "", errors.New("a directive cannot hold a line break")
	case strings.Contains(value, "\x00"):
		return "", errors.New("a script cannot hold a NUL byte")
	case !strings.ContainsAny(value, `#"'\`+job.Space):
		return value, nil
	}
	return `"` + strings.ReplaceAll(strings.ReplaceAll(value, `\`, `\\`), `"`, `\"`) + `"`, nil
}
