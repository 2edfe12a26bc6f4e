package modules

import "strings"

// tclWord is a word as it is written, without its quotes or braces.
type tclWord struct {
	text   string
	braced bool // nothing in it is expanded
}

// tclReader picks the commands out of a Tcl modulefile, whatever conditions they stand under.
type tclReader struct {
	getenv    func(string) string
	variables variables
	actions   []action
}

func tclActions(text string, getenv func(string) string) []action {
	r := &tclReader{getenv: getenv, variables: variables{}}
	r.block(text, 0)
	return r.actions
}

func (r *tclReader) block(text string, nesting int) {
	if nesting > maxNesting {
		r.actions = append(r.actions, action{kind: doAnything})
		return
	}
	for text != "" {
		var words []tclWord
		words, text = cutTclCommand(text)
		if len(words) > 0 {
			r.command(words[0].text, words[1:], nesting)
		}
	}
}

func (r *tclReader) command(name string, words []tclWord, nesting int) {
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = r.expand(word)
	}
	first := ""
	if len(args) > 0 {
		first = args[0]
	}
	switch {
	case name == "proc" || name == "global" || (name == "puts" && first == "stderr"):
		// A procedure does nothing until it is called, and the call is an unknown command.
	case name == "set" && len(args) == 2:
		r.variables.set(first, args[1])
	case name == "if":
		for i := 1; i < len(words); i++ {
			if words[i].braced && words[i-1].text != "elseif" {
				r.block(words[i].text, nesting+1)
			}
		}
	case name == "module" && first == "use":
		for _, folder := range args[1:] {
			if !strings.HasPrefix(folder, "-") {
				r.actions = append(r.actions, action{setVariable, "MODULEPATH", folder})
			}
		}
	case name == "module" && first != "":
		r.actions = append(r.actions, commandActions(first, args[1:])...)
	default:
		// Spack writes "prepend-path --delim : PATH ...".
		if len(args) > 2 && (first == "--delim" || first == "-d") {
			args = args[2:]
		}
		r.actions = append(r.actions, commandActions(name, args)...)
	}
}

func (r *tclReader) expand(word tclWord) string {
	if word.braced {
		return word.text
	}
	if strings.ContainsAny(word.text, `[\`) {
		return unknownText
	}
	value, rest, found := strings.Cut(word.text, "$")
	for found {
		var variable, plain string
		variable, rest = r.cutVariable(rest)
		plain, rest, found = strings.Cut(rest, "$")
		value = bounded(value + variable + plain)
	}
	return value
}

// cutVariable returns the value of the variable whose name starts the text.
func (r *tclReader) cutVariable(text string) (value, rest string) {
	if inner, found := strings.CutPrefix(strings.TrimPrefix(text, "::"), "env("); found {
		name, after, _ := strings.Cut(inner, ")")
		return r.getenv(name), after
	}
	if inner, found := strings.CutPrefix(text, "{"); found {
		name, after, _ := strings.Cut(inner, "}")
		return r.variables.get(name), after
	}
	end := 0
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	return r.variables.get(text[:end]), text[end:]
}

// cutTclCommand takes the words up to the end of a line or a semicolon. A comment has none.
func cutTclCommand(text string) (words []tclWord, rest string) {
	for {
		text = strings.TrimLeft(text, " \t\r")
		var word tclWord
		switch {
		case text == "":
			return words, ""
		case text[0] == '\n' || text[0] == ';':
			return words, text[1:]
		case text[0] == '#' && len(words) == 0:
			_, rest, _ = strings.Cut(text, "\n")
			return nil, rest
		case strings.HasPrefix(text, "\\\n"):
			text = text[2:]
			continue
		case text[0] == '"':
			word.text, text = cutQuoted(text)
		default:
			word, text = cutTclWord(text)
		}
		words = append(words, word)
	}
}

// cutTclWord takes a word in braces, or a bare one, in which brackets may hold spaces.
func cutTclWord(text string) (word tclWord, rest string) {
	braced := text[0] == '{'
	opener, closer := byte('['), byte(']')
	if braced {
		opener, closer = '{', '}'
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == opener:
			depth++
		case c == closer && braced && depth == 1:
			return tclWord{text[1:i], true}, text[i+1:]
		case c == closer:
			depth--
		case depth <= 0 && strings.IndexByte(" \t\r\n;", c) >= 0:
			return tclWord{text: text[:i]}, text[i:]
		}
	}
	return tclWord{text: text}, ""
}
