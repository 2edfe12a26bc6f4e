package completions

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Bash is a Tab in bash, whose own list of words is broken at each = and : and is still quoted.
type Bash struct {
	Left, Right string // the command's text on each side of the cursor
	Replaced    string // the end of Left that readline will replace
	Listing     bool   // readline will show the replies
	Columns     int
}

// Words returns the command's words and the index of the cursor's, which is cut at the cursor.
// The index is negative in the target of a redirection.
func (b Bash) Words() (words []string, at int) {
	var s splitter
	s.read(b.Left)
	if s.redirected {
		return nil, -1
	}
	at, typed := len(s.words), string(s.word)
	s.inWord = true
	s.read(b.Right)
	s.endWord()
	s.words[at] = typed
	return s.words, at
}

// splitter reads words as a shell does, but expands nothing and accepts a text that stops anywhere.
type splitter struct {
	words      []string
	word       []byte
	inWord     bool
	quote      byte // the one that is open
	escaped    bool
	redirected bool // the word is the target of < or >
}

func (s *splitter) read(text string) {
	for _, c := range []byte(text) {
		switch {
		case s.escaped:
			if s.quote == '"' && !strings.ContainsRune("\"\\$`\n", rune(c)) {
				s.add('\\')
			}
			s.escaped = false
			if c != '\n' {
				s.add(c)
			}
		case c == '\\' && s.quote != '\'':
			s.escaped = true
		case s.quote != 0 && c == s.quote:
			s.quote = 0
		case s.quote != 0:
			s.add(c)
		case c == '\'' || c == '"':
			s.quote, s.inWord = c, true
		case c == ' ' || c == '\t' || c == '\n':
			s.endWord()
		case c == '<' || c == '>':
			s.endWord()
			s.redirected = true
		default:
			s.add(c)
		}
	}
}

func (s *splitter) add(c byte) { s.word, s.inWord = append(s.word, c), true }

func (s *splitter) endWord() {
	if !s.inWord {
		return
	}
	if !s.redirected {
		s.words = append(s.words, string(s.word))
	}
	s.word, s.inWord, s.redirected = nil, false, false
}

// Reply writes the options for compopt on one line, and then the items of COMPREPLY.
// Each is the user's own text, as they quoted it, and then the rest of a candidate.
func (b Bash) Reply(a Answer) string {
	switch a.Paths {
	case Files:
		return "default\n"
	case Folders:
		return "dirnames\n"
	case NoPaths:
	}
	var s splitter
	s.read(b.Left)
	kept := b.Replaced
	if s.escaped {
		kept = strings.TrimSuffix(kept, `\`)
	}
	replies, width := make([]string, len(a.Candidates)), 0
	for i, c := range a.Candidates {
		replies[i] = kept + quoted(strings.TrimPrefix(c.Value, string(s.word)), s.quote)
		width = max(width, utf8.RuneCountInString(replies[i]))
	}
	var text strings.Builder
	text.WriteString("nosort")
	if a.Partial || (len(replies) == 1 && a.Candidates[0].isOpen()) {
		text.WriteString(" nospace")
	}
	for i, reply := range replies {
		// Of several replies readline inserts only what they share, so a description stays out of the line.
		if description := a.Candidates[i].Description; b.Listing && len(replies) > 1 && description != "" {
			reply = fmt.Sprintf("%-*s  %.*s", width, reply, max(0, b.Columns-width-3), description)
		}
		text.WriteString("\n" + reply)
	}
	return text.String() + "\n"
}

// quoted writes text so that bash reads it back unchanged, inside the quote that is open.
func quoted(text string, quote byte) string {
	switch quote {
	case '\'':
		return strings.ReplaceAll(text, "'", `'\''`)
	case '"':
		return strings.NewReplacer(`"`, `\"`, `\`, `\\`, "$", `\$`, "`", "\\`", "!", `"\!"`).Replace(text)
	}
	var out strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(" !\"#$&'()*;<>?[\\]^`{|}~", c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}
