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
func (r *reader) expandWords(typed []*syntax.Word) []Word {
	words := make([]Word, 0, len(typed))
	for _, word := range typed {
		if text, isPlain := plainText(word); isPlain && !r.isSpent() {
			r.words++
			words = append(words, r.newWord(word, text, false))
			continue
		}
		f := fields{split: true}
		r.expandParts(&f, word.Parts, false)
		f.end()
		r.words += max(1, len(f.done))
		if r.isSpent() {
			break
		}
		for _, text := range f.done {
			words = append(words, r.newWord(word, text, f.pattern))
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
func (r *reader) expandText(word *syntax.Word) Word {
	if word == nil || len(word.Parts) == 0 {
		return Word{}
	}
	var f fields
	r.expandParts(&f, word.Parts, false)
	return r.newWord(word, f.current.String(), f.pattern)
}

func (r *reader) newWord(word *syntax.Word, text string, pattern bool) Word {
	line := int(word.Pos().Line())
	if r.textDepth > 0 {
		line = r.outer.Line
	}
	return Word{Text: text, Typed: r.source.typed(word), Line: line, Pattern: pattern, offset: int(word.Pos().Offset())}
}

func (r *reader) expandRedirects(typed []*syntax.Redirect) []Redirect {
	var redirects []Redirect
	for _, redirect := range typed {
		expanded := Redirect{Op: redirect.Op.String(), Target: r.expandText(redirect.Word)}
		if redirect.N != nil {
			expanded.Descriptor = redirect.N.Value
		}
		redirects = append(redirects, expanded)
		if redirect.Hdoc != nil {
			r.passOver(redirect.Hdoc)
		}
	}
	return redirects
}

func (r *reader) expandParts(f *fields, parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text := unescape(p.Value, quoted)
			if !quoted && i == 0 && strings.HasPrefix(p.Value, "~") {
				text = r.expandTilde(text)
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
			r.expandParts(f, p.Parts, true)
		default:
			values := r.substitute(p)
			for _, value := range values {
				r.words += len(value) / 32
			}
			if !r.isSpent() {
				f.addValues(values, quoted)
			}
		}
	}
}

func isPattern(text string) bool {
	hasBraces := strings.Contains(text, "{") && ContainsAny(text, ",", "..")
	return hasBraces || (strings.ContainsAny(text, "*?[") && text != "[")
}

func (r *reader) expandTilde(text string) string {
	user, _, _ := strings.Cut(text, "/")
	if user == "~" {
		return r.variables.get("HOME").value + text[1:]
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

func (r *reader) substitute(part syntax.WordPart) []string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		return r.parameter(p)
	case *syntax.CmdSubst:
		first := len(r.commands)
		r.bracketed(p.Stmts)
		return []string{outputOf(r.commands[first:])}
	case *syntax.ProcSubst:
		r.bracketed(p.Stmts)
		return []string{"/dev/fd/" + unknown}
	case *syntax.ArithmExp:
		if n, known := r.calculate(p.X); known {
			return []string{strconv.Itoa(n)}
		}
		r.passOver(p)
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
	// Links may lead elsewhere.
	likely, _ := locate(last.Dir, operand.Text)
	if last.name() == "dirname" && likely != "" {
		likely = path.Dir(likely)
	}
	return guess(likely)
}

// parameter expands $NAME and ${...}.
func (r *reader) parameter(p *syntax.ParamExp) []string {
	name, index := p.Param.Value, ""
	if word, ok := p.Index.(*syntax.Word); ok {
		index = word.Lit()
	}
	if Among(name, "@ * #") || number(name) > 0 {
		r.readsArguments = r.readsArguments || !r.ownArgs
	}
	switch {
	case name == "@" || name == "*":
		name, index = arguments, name
	case number(name) > 0:
		name, index = arguments, strconv.Itoa(number(name)-1)
	case p.Index != nil && index == "":
		index = unknown
	}

	v := r.variables.get(name)
	isReshaped := p.Excl || p.Length || p.Width || p.Slice != nil || p.Repl != nil
	isWhole := index == "@" || index == "*"
	switch {
	case isWhole && (isReshaped || p.Exp != nil || v.elements == nil):
		r.passOverOperands(p)
		return []string{unknownOptions}
	case isReshaped:
		r.passOverOperands(p)
		return []string{unknown}
	case index == "@":
		return v.elements
	case index == "*":
		return []string{strings.Join(v.elements, " ")}
	}
	value := v.element(index)
	if p.Exp != nil {
		value = r.withOperator(name, value, p)
	}
	if value == unknown && holdsOptions(name) {
		value = unknownOptions
	}
	return []string{value}
}

func (v variable) element(index string) string {
	switch n := number(index); {
	case index == "" || index == "0":
		return v.value
	case n == 0 || v.elements == nil:
		return unknown
	case n < len(v.elements):
		return v.elements[n]
	}
	return ""
}

// withOperator expands ${NAME:-default} and its kin.
func (r *reader) withOperator(name, value string, p *syntax.ParamExp) string {
	var operand string
	r.maybe(func() { operand = r.expandText(p.Exp.Word).Text })
	isEmpty := value == "" || value == unset
	switch p.Exp.Op {
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull:
		if isEmpty {
			value = operand
		} else if value == unknown {
			value = guess(operand)
		}
		if p.Exp.Op == syntax.AssignUnsetOrNull {
			r.variables.assign(name, variable{value: value, place: r.placeOf(p)})
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if !isEmpty {
			return value
		}
	case syntax.RemSmallSuffix:
		if operand == "/*" && isKnown(value) && strings.Contains(value, "/") {
			return value[:strings.LastIndexByte(value, '/')]
		}
	case syntax.AssignUnset:
		r.variables.forget(name, r.placeOf(p))
	default:
	}
	return unknown
}

func (r *reader) passOverOperands(p *syntax.ParamExp) {
	if p.Exp != nil && p.Exp.Word != nil {
		r.maybe(func() { r.passOver(p.Exp.Word) })
	}
}

func holdsOptions(name string) bool {
	return name == arguments || ContainsAny(strings.ToUpper(name), "ARG", "OPT", "FLAG", "PARAM", "EXTRA", "THREAD")
}

// passOver reads a test, a sum or a here-document only for the commands in it and the variables that it sets.
func (r *reader) passOver(node syntax.Node) {
	forget := func(target syntax.ArithmExpr) {
		if word, ok := target.(*syntax.Word); ok && word.Lit() != "" {
			r.variables.forget(word.Lit(), r.placeOf(word))
		}
	}
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch n := inner.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp:
			r.words++
			r.substitute(n.(syntax.WordPart))
			return false
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				forget(n.X)
			}
		case *syntax.BinaryArithm:
			operator := n.Op.String()
			if strings.HasSuffix(operator, "=") && !Among(operator, "== != <= >=") {
				forget(n.X)
			}
		}
		return !r.isSpent()
	})
}

// calculate works out sums and products of counts.
func (r *reader) calculate(expression syntax.ArithmExpr) (n int, known bool) {
	r.words++
	switch e := expression.(type) {
	case *syntax.ParenArithm:
		return r.calculate(e.X)
	case *syntax.Word:
		text := e.Lit()
		if p, ok := e.Parts[0].(*syntax.ParamExp); ok && len(e.Parts) == 1 {
			text = strings.Join(r.parameter(p), " ")
		}
		if syntax.ValidName(text) {
			text = r.variables.get(text).value
		}
		return number(text), strconv.Itoa(number(text)) == text
	case *syntax.BinaryArithm:
		a, knownA := r.calculate(e.X)
		b, knownB := r.calculate(e.Y)
		switch {
		case e.Op == syntax.Add:
			n = a + b
		case e.Op == syntax.Sub:
			n = a - b
		case e.Op == syntax.Mul:
			n = a * b
		case e.Op == syntax.Quo && b > 0:
			n = a / b
		default:
			return 0, false
		}
		return n, knownA && knownB && n >= 0 && n < maxCount
	}
	return 0, false
}
