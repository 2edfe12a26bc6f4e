package script

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript is the size of the largest shell script that is parsed, which takes about 15 ms.
const maxScript = 256 << 10

// source is the text of a script, with all that can be said of it before it runs.
type source struct {
	text    string
	shell   string       // the interpreter's name; empty if it has no #! line
	tree    *syntax.File // nil for another language, and where unread is set
	unread  string       // why a shell script has no tree
	code    string       // the text without its comments
	remarks []remark
	guarded map[string]bool // see guards
}

// parse reads a text that is written for an interpreter. With none, it is taken to be meant for a shell.
func parse(text, shell string) *source {
	s := &source{text: text, shell: shell}
	switch {
	case shell != "" && !isShell(shell):
	case strings.HasSuffix(shell, "csh"):
		s.unread = "the script is written for " + shell
	case len(text) > maxScript:
		s.unread = fmt.Sprintf("the script is larger than %d KiB", maxScript>>10)
	default:
		tree, comments, err := parseShell(text)
		if err == nil {
			s.tree = tree
			s.takeComments(comments)
			return s
		}
		s.unread = whyUnparsed(err)
	}
	s.takeComments(guessComments(text, s.unread != ""))
	return s
}

func whyUnparsed(err error) string {
	var at syntax.ParseError
	if errors.As(err, &at) {
		return fmt.Sprintf("gsub cannot parse the script at line %d", at.Pos.Line())
	}
	return "gsub cannot parse the script"
}

// parseShell parses a text as bash would, and lists its comments in order.
func parseShell(text string) (*syntax.File, []comment, error) {
	parser := syntax.NewParser(syntax.KeepComments(true))
	input := validUTF8(text)
	for {
		tree, err := parser.Parse(&shallowReader{rest: input}, "")
		if err != nil {
			return nil, nil, err
		}
		// To mvdan/sh a backslash at the end of a comment continues the command. To a shell it does not.
		comments := commentsOf(tree, text)
		mended := blankFinalBackslashes(input, comments)
		if mended == input {
			return tree, comments, nil
		}
		input = mended
	}
}

// validUTF8 makes each byte of another encoding, which mvdan/sh refuses, an unknown one.
func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	bytes := []byte(text)
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)) {
			bytes[at] = unknown[0]
		}
	}
	return string(bytes)
}

func blankFinalBackslashes(text string, comments []comment) string {
	var bytes []byte
	for _, c := range comments {
		line := strings.TrimSuffix(text[c.start:c.end], "\r")
		if c.isCommand || !strings.HasSuffix(line, `\`) {
			continue
		}
		if bytes == nil {
			bytes = []byte(text)
		}
		for at := c.start + len(line) - 1; bytes[at] == '\\'; at-- {
			bytes[at] = ' '
		}
	}
	if bytes == nil {
		return text
	}
	return string(bytes)
}

// shallowReader feeds the parser until it is too deep in nested brackets. mvdan/sh has
// no such limit of its own, and would spend hundreds of megabytes of stack on "$($($(...".
type shallowReader struct {
	rest string
	fed  int
}

func (r *shallowReader) Read(buffer []byte) (int, error) {
	const harmlessBytes, maxFrames = 4 << 10, 2000
	var frame [1]uintptr
	if r.fed > harmlessBytes && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errors.New("nested too deeply")
	}
	n, err := strings.NewReader(r.rest).Read(buffer)
	r.rest, r.fed = r.rest[n:], r.fed+n
	return n, err
}

// interpreter returns the name of the program on the #! line, or "".
func interpreter(text string) string {
	text = strings.TrimLeftFunc(text, isBlank)
	line, ok := strings.CutPrefix(text[:lineEnd(text, 0)], "#!")
	if !ok {
		return ""
	}
	for field := range strings.FieldsFuncSeq(line, isBlank) {
		name := BaseName(field)
		if name != "env" && field[0] != '-' && !strings.Contains(field, "=") {
			return cmp.Or(name, field)
		}
	}
	return ""
}

func isShell(name string) bool { return programNamed(name).role == shell }

// commandName returns the first word of a simple command, if that is plain text.
func commandName(node syntax.Node) string {
	if simple, ok := node.(*syntax.CallExpr); ok && len(simple.Args) > 0 {
		return simple.Args[0].Lit()
	}
	return ""
}

// typed returns a node's text.
func (s *source) typed(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.text))
	text := s.text[min(int(node.Pos().Offset()), end):end]
	return strings.TrimSuffix(strings.TrimSuffix(text, "\\\n"), "\\\r\n")
}

// firstExit returns the offset past which the script surely does not run, or the text's length.
func (s *source) firstExit() int {
	if s.tree != nil {
		isExit := func(stmt *syntax.Stmt) bool { return commandName(stmt.Cmd) == "exit" }
		if i := slices.IndexFunc(s.tree.Stmts, isExit); i >= 0 {
			return int(s.tree.Stmts[i].Pos().Offset())
		}
	}
	return len(s.text)
}
