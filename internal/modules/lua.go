package modules

import (
	"path"
	"slices"
	"strings"
)

// maxNesting bounds the calls within calls of a modulefile.
const maxNesting = 50

type luaKind int

const (
	luaSign luaKind = iota
	luaName
	luaString
)

type luaToken struct {
	kind luaKind
	text string
}

// luaReader picks the assignments and calls out of a Lua modulefile, whatever conditions they stand under.
type luaReader struct {
	rest      string
	next      luaToken // the zero token at the end
	module    string
	getenv    func(string) string
	variables variables
	actions   []action
	nesting   int
}

func luaActions(text, module string, getenv func(string) string) []action {
	r := &luaReader{rest: text, module: module, getenv: getenv, variables: variables{}}
	for r.take(); r.next != (luaToken{}); {
		r.expression()
	}
	return r.actions
}

func (r *luaReader) takeSign(sign string) bool {
	found := r.next == luaToken{luaSign, sign}
	if found {
		r.take()
	}
	return found
}

// expression reads at least one token, and returns the value of what it read.
func (r *luaReader) expression() string {
	r.nesting++
	defer func() { r.nesting-- }()
	if r.nesting > maxNesting {
		r.actions = append(r.actions, action{kind: doAnything})
		r.rest = ""
		r.next = luaToken{}
		return unknownText
	}
	value := r.operand()
	for r.takeSign("..") {
		value = bounded(value + r.operand())
	}
	hasChoice := r.next == luaToken{luaName, "or"} || r.next == luaToken{luaName, "and"}
	if hasChoice || r.next == (luaToken{luaSign, ":"}) {
		return unknownText
	}
	return value
}

func (r *luaReader) operand() string {
	token := r.take()
	switch {
	case token.kind == luaString:
		return token.text
	case token == luaToken{luaSign, "("}:
		r.arguments(")")
		return unknownText
	case token.kind != luaName || isLuaKeyword(token.text):
		return unknownText
	case r.takeSign("="):
		r.variables.set(token.text, r.expression())
		return unknownText
	case r.takeSign("("):
		return r.call(token.text, r.arguments(")"))
	case r.takeSign("{"):
		return r.call(token.text, r.arguments("}"))
	case r.next.kind == luaString:
		return r.call(token.text, []string{r.take().text})
	default:
		return r.variables.get(token.text)
	}
}

func isLuaKeyword(name string) bool {
	return slices.Contains([]string{"if", "then", "else", "elseif", "end", "not", "and", "or", "local", "return"}, name)
}

func (r *luaReader) arguments(closer string) []string {
	var args []string
	for r.next != (luaToken{}) && !r.takeSign(closer) {
		if !r.takeSign(",") {
			args = append(args, r.expression())
		}
	}
	return args
}

func (r *luaReader) call(function string, args []string) string {
	switch {
	case function == "pathJoin":
		return bounded(strings.Join(args, "/"))
	case function == "os.getenv" && len(args) == 1:
		return r.getenv(args[0])
	case function == "myModuleFullName":
		return r.module
	case function == "myModuleName" && strings.Count(r.module, "/") == 1:
		return path.Dir(r.module)
	case function == "myModuleVersion" && strings.Count(r.module, "/") == 1:
		return path.Base(r.module)
	}
	r.actions = append(r.actions, commandActions(function, args)...)
	return unknownText
}

// take returns the next token, and finds the one after it.
func (r *luaReader) take() luaToken {
	taken := r.next
	r.skipComments()
	r.next = r.scan()
	return taken
}

func (r *luaReader) skipComments() {
	for {
		r.rest = strings.TrimLeft(r.rest, " \t\r\n")
		comment, found := strings.CutPrefix(r.rest, "--")
		if !found {
			return
		}
		_, r.rest, found = cutLongString(comment)
		if !found {
			_, r.rest, _ = strings.Cut(comment, "\n")
		}
	}
}

func (r *luaReader) scan() luaToken {
	if r.rest == "" {
		return luaToken{}
	}
	if text, rest, found := cutLongString(r.rest); found {
		r.rest = rest
		return luaToken{luaString, text}
	}
	kind, length := luaSign, 1
	switch first := r.rest[0]; {
	case first == '"' || first == '\'':
		var text string
		text, r.rest = cutQuoted(r.rest)
		return luaToken{luaString, strings.ReplaceAll(text, `\`, unknownText)}
	case strings.HasPrefix(r.rest, ".."), strings.HasPrefix(r.rest, "=="):
		length = 2
	case isNameByte(first):
		kind = luaName
		for length < len(r.rest) && !strings.HasPrefix(r.rest[length:], "..") {
			if c := r.rest[length]; !isNameByte(c) && c != '.' {
				break
			}
			length++
		}
	}
	token := luaToken{kind, r.rest[:length]}
	r.rest = r.rest[length:]
	return token
}

func isNameByte(c byte) bool {
	isLetter := (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
	return isLetter || isDigit(c) || c == '_'
}

// cutLongString takes a string such as [==[text]==] from the start.
func cutLongString(text string) (inner, rest string, found bool) {
	afterBracket, opens := strings.CutPrefix(text, "[")
	afterSigns := strings.TrimLeft(afterBracket, "=")
	if !opens || !strings.HasPrefix(afterSigns, "[") {
		return "", text, false
	}
	signs := afterBracket[:len(afterBracket)-len(afterSigns)]
	inner, rest, _ = strings.Cut(afterSigns[1:], "]"+signs+"]")
	return inner, rest, true
}

// cutQuoted takes the string that the first byte opens.
func cutQuoted(text string) (inner, rest string) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}
