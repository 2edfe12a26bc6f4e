package script

import (
	"strings"

	"github.com/mattn/go-shellwords"
)

// maxUnquoted is the length of the longest word that is unquoted.
const maxUnquoted = 16 << 10

type byteClass uint8

const (
	plainByte byteClass = iota
	spaceByte
	operatorByte
	quotingByte
)

// byteClasses is constant data: it costs nothing at start-up.
var byteClasses = [256]byteClass{
	' ': spaceByte, '\t': spaceByte, '\r': spaceByte, '\n': spaceByte,
	';': operatorByte, '&': operatorByte, '|': operatorByte, '(': operatorByte, ')': operatorByte, '<': operatorByte, '>': operatorByte,
	'\\': quotingByte, '\'': quotingByte, '"': quotingByte, '`': quotingByte, '$': quotingByte,
}

// word is a shell word as typed.
type word struct {
	raw    string
	offset int
	quoted bool // it has quotes or backslashes
}

// text returns the word without its quoting. Variables stay as they are.
func (w word) text() string {
	if !w.quoted {
		return w.raw
	}
	if last := len(w.raw) - 1; last > 0 && (w.raw[0] == '"' || w.raw[0] == '\'') && strings.IndexByte(w.raw[1:], w.raw[0]) == last-1 &&
		strings.IndexByte(w.raw, '\\') < 0 {
		return w.raw[1:last]
	}
	if len(w.raw) > maxUnquoted {
		return w.raw
	}
	raw := w.raw
	if raw[0] == '"' {
		// go-shellwords would turn a continuation into a plain newline, which ends a command of bash -c.
		raw = strings.ReplaceAll(raw, "\\\n", "\\\\\n")
	}
	var splitter shellwords.Parser // the zero value expands and runs nothing
	if words, err := splitter.Parse(raw); err == nil && len(words) == 1 {
		return words[0]
	}
	return w.raw
}

// word reads one word, and the commands that are substituted in it.
func (p *parser) word(closer byte) word {
	w := word{offset: p.at}
	for {
		p.skipPlain()
		c := p.peek(0)
		if byteClasses[c] != quotingByte || c == closer {
			break
		}
		if c == '\\' && p.at > w.offset && p.peek(1) == '\n' && byteClasses[p.peek(2)] == spaceByte {
			break
		}
		w.quoted = w.quoted || c != '$' && c != '`'
		p.quoting(false)
	}
	// A longer word is cut, or each level of nested substitutions would look through all of it.
	w.raw = p.text[w.offset:min(p.at, w.offset+maxUnquoted+1)]
	return w
}

func (p *parser) skipPlain() {
	text, at := p.text, p.at
	for at < len(text) && byteClasses[text[at]] == plainByte {
		at++
	}
	p.at = at
}

func (p *parser) skipBlanks() {
	for p.peek(0) == ' ' || p.peek(0) == '\t' {
		p.at++
	}
}

// quoting passes over the escape, quoted text or expansion that starts here.
func (p *parser) quoting(inDoubleQuotes bool) {
	c := p.text[p.at]
	p.at++
	switch {
	case !p.spend(1):
	case c == '\\':
		p.at = min(p.at+1, len(p.text))
	case c == '`':
		p.sublist('`', false)
	case c == '"':
		p.enclosed('"', true)
	case c == '\'':
		if !inDoubleQuotes {
			p.endQuote(strings.IndexByte(p.text[p.at:], '\''))
		}
	case p.skip("{"):
		p.enclosed('}', inDoubleQuotes)
	case p.skip("("):
		if p.peek(0) == '(' {
			p.arithmetic()
		} else {
			p.sublist(')', false)
		}
	case !inDoubleQuotes && p.skip("'"):
		p.endQuote(closingQuote(p.text, p.at, "'") - p.at)
	}
}

func (p *parser) endQuote(length int) {
	if p.at += length + 1; length < 0 || p.at > len(p.text) {
		p.giveUp()
	}
}

// enclosed reads the rest of "..." or ${...}.
func (p *parser) enclosed(closer byte, inDoubleQuotes bool) {
	p.depth++
	for p.at < len(p.text) && p.depth <= maxDepth {
		switch c := p.text[p.at]; {
		case c == closer:
			p.at++
			p.depth--
			return
		case byteClasses[c] == quotingByte:
			p.quoting(inDoubleQuotes)
		default:
			p.at++
		}
	}
	p.giveUp()
}

// arithmetic reads on from the second bracket of ((...)), where << is a shift.
func (p *parser) arithmetic() {
	for open := 1; p.at < len(p.text); {
		switch p.text[p.at] {
		case '(':
			open++
		case ')':
			open--
		}
		if p.at++; open == 0 {
			return
		}
	}
	p.giveUp()
}
