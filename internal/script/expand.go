package script

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValue is the length of the longest value that is kept. mvdan/sh's own
// expansion is not used, since it has no way to say that a value is unknown.
const maxValue = 16 << 10

// expander turns typed words into their values, as far as the shell's state tells them.
type expander struct {
	*shellState
	inner statementReader
}

// statementReader reads the commands that stand inside a word, as in $(...) or ${NAME:-$(...)}.
type statementReader interface {
	bracketed(list []*syntax.Stmt) []Command
	maybe(read func())
}

// fields gathers the words into which one typed word expands.
type fields struct {
	done    []string
	current strings.Builder
	started bool
	split   bool // at the spaces in an unquoted value
	pattern bool
}

func (f *fields) add(text string) {
	f.current.WriteString(text)
	f.started = true
}

func (f *fields) end() {
	if f.started {
		f.done = append(f.done, f.current.String())
		f.current.Reset()
		f.started = false
	}
}

// addValues adds what a substitution gives: one value, or the elements of an array.
func (f *fields) addValues(values []string, quoted bool) {
	for i, value := range values {
		if i > 0 && f.split {
			f.end()
		} else if i > 0 {
			f.add(" ")
		}
		if quoted || !f.split {
			f.add(value)
			continue
		}
		f.pattern = f.pattern || strings.ContainsAny(value, "*?[")
		for at := range len(value) {
			if strings.IndexByte(" \t\n", value[at]) >= 0 {
				f.end()
			} else {
				f.add(value[at : at+1])
			}
		}
	}
}

// expandWords does to a command's words what the shell would, but for patterns.
func (e expander) expandWords(typed []*syntax.Word) []Word {
	words := make([]Word, 0, len(typed))
	for _, word := range typed {
		if text, isPlain := plainText(word); isPlain && !e.isSpent() {
			e.words++
			words = append(words, e.newWord(word, text, false))
			continue
		}
		f := fields{split: true}
		e.expandParts(&f, word.Parts, false)
		f.end()
		e.words += max(1, len(f.done))
		if e.isSpent() {
			break
		}
		for _, text := range f.done {
			words = append(words, e.newWord(word, text, f.pattern))
		}
	}
	return words
}

// plainText returns a word in which there is nothing to expand, as in most.
func plainText(word *syntax.Word) (string, bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	literal, isLiteral := word.Parts[0].(*syntax.Lit)
	if !isLiteral || strings.ContainsAny(literal.Value, `\~*?[{`) {
		return "", false
	}
	return literal.Value, true
}

// expandText expands a word that is not split, such as the value in an assignment.
func (e expander) expandText(word *syntax.Word) Word {
	if word == nil || len(word.Parts) == 0 {
		return Word{}
	}
	var f fields
	e.expandParts(&f, word.Parts, false)
	return e.newWord(word, f.current.String(), f.pattern)
}

func (e expander) newWord(word *syntax.Word, text string, pattern bool) Word {
	line := int(word.Pos().Line())
	if e.textDepth > 0 {
		line = e.outer.Line
	}
	return Word{Text: text, Typed: e.source.typed(word), Line: line, Pattern: pattern, offset: int(word.Pos().Offset())}
}

func (e expander) expandRedirects(typed []*syntax.Redirect) []Redirect {
	var redirects []Redirect
	for _, redirect := range typed {
		expanded := Redirect{Op: redirect.Op.String(), Target: e.expandText(redirect.Word)}
		if redirect.N != nil {
			expanded.Descriptor = redirect.N.Value
		}
		redirects = append(redirects, expanded)
		if redirect.Hdoc != nil {
			e.passOver(redirect.Hdoc)
		}
	}
	return redirects
}

func (e expander) expandParts(f *fields, parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text := unescape(p.Value, quoted)
			if !quoted && i == 0 && strings.HasPrefix(p.Value, "~") {
				text = e.expandTilde(text)
			}
			f.pattern = f.pattern || (!quoted && isPattern(p.Value))
			f.add(text)
		case *syntax.SglQuoted:
			if p.Dollar && strings.Contains(p.Value, `\`) {
				f.add(unknown)
			} else {
				f.add(p.Value)
			}
		case *syntax.DblQuoted:
			f.started = f.started || len(p.Parts) == 0
			e.expandParts(f, p.Parts, true)
		default:
			values := e.substitute(p)
			for _, value := range values {
				e.words += len(value) / 32
			}
			if !e.isSpent() {
				f.addValues(values, quoted)
			}
		}
	}
}

func isPattern(text string) bool {
	hasBraces := strings.Contains(text, "{") && ContainsAny(text, ",", "..")
	return hasBraces || (strings.ContainsAny(text, "*?[") && text != "[")
}

func (e expander) expandTilde(text string) string {
	user, _, _ := strings.Cut(text, "/")
	if user == "~" {
		return e.variables.get("HOME").value + text[1:]
	}
	return unknown + text[len(user):]
}

// unescape takes out the backslashes that quote. Within double quotes only some do.
func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for at := 0; at < len(text); at++ {
		if text[at] == '\\' && at+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[at+1]) >= 0) {
			at++
		}
		out.WriteByte(text[at])
	}
	return out.String()
}

func (e expander) substitute(part syntax.WordPart) []string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		return e.parameter(p)
	case *syntax.CmdSubst:
		return []string{outputOf(e.inner.bracketed(p.Stmts))}
	case *syntax.ProcSubst:
		e.inner.bracketed(p.Stmts)
		return []string{"/dev/fd/" + unknown}
	case *syntax.ArithmExp:
		if n, known := e.calculate(p.X); known {
			return []string{strconv.Itoa(n)}
		}
		e.passOver(p)
	}
	return []string{unknown}
}

// outputOf knows the commands with which a script finds its own node, or its folder,
// as in $(cd "$(dirname "$0")" && pwd).
func outputOf(commands []Command) string {
	if len(commands) == 0 {
		return unknown
	}
	first := commands[0]
	asksOwnName := len(commands) == 1 && first.name() == "hostname" && first.ownRunners == 0
	if asksOwnName && first.inStep() {
		return ownHost
	}
	for _, c := range commands {
		if !Among(c.name(), "cd pwd dirname realpath readlink") {
			return unknown
		}
	}
	last := commands[len(commands)-1]
	operand := last.Program[len(last.Program)-1]
	switch {
	case last.name() == "pwd" && last.Dir != "":
		return last.Dir
	case Among(last.name(), "pwd cd") || strings.Contains(operand.Text, unknown):
		return unknown
	case last.name() == "dirname" && operand.Known():
		return path.Dir(strings.TrimSuffix(operand.Text, "/"))
	}
	likely, sure := locate(last.Dir, operand.Text)
	if last.name() == "dirname" && likely != "" {
		likely = path.Dir(likely)
	}
	isPlainReadlink := last.name() == "readlink" && len(last.Args()) == 1 // it prints nothing for what is no link
	if sure && strings.HasPrefix(likely, Spool+"/") && !isPlainReadlink {
		return likely
	}
	return guess(likely) // links may lead elsewhere
}
