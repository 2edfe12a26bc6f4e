package site

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// value is a TOML value with its line. go-toml's own decoder keeps no lines, and stops at the first error.
type value struct {
	kind    unstable.Kind // Table for every table; ArrayTable for an array of [[tables]]
	made    making
	damaged bool // a line of this table could not be read, so a key that it lacks is no news
	line    int
	key     string
	text    string
	items   []*value
	index   map[string]*value // of a large table's items
}

// making is how a table came to be, which decides what may add to it.
type making uint8

const (
	implied making = iota // as the parent in a header
	byHeader
	byDottedKey
	inline
)

func (v *value) get(key string) *value {
	if v.index != nil {
		return v.index[key]
	}
	for _, item := range v.items {
		if item.key == key {
			return item
		}
	}
	return nil
}

func (v *value) add(item *value) *value {
	const searchable = 16
	if v.items == nil {
		v.items = make([]*value, 0, 4)
	}
	v.items = append(v.items, item)
	if len(v.items) > searchable {
		if v.index == nil {
			v.index = make(map[string]*value)
			for _, earlier := range v.items {
				v.index[earlier.key] = earlier
			}
		}
		v.index[item.key] = item
	}
	return item
}

// document builds the tree of a TOML text from go-toml's stream of expressions.
type document struct {
	*report
	source        string
	text          []byte // the source again, for the parser
	root, current *value
	start         int // of the parser's input in text
	offset, line  int // a place whose line is known
}

// readTOML reads all that it can. After a syntax error it goes on at the next line that can begin an expression.
func readTOML(source string, to *report) *value {
	// An unclosed string is scanned to the end of the text, so the attempts are counted.
	const attempts = 20
	text := []byte(source)
	d := document{report: to, source: source, text: text, root: &value{kind: unstable.Table}, line: 1}
	d.current = d.root
	var parser unstable.Parser
	for range attempts {
		parser.Reset(text[d.start:])
		for parser.NextExpression() {
			d.expression(parser.Expression())
		}
		var syntax *unstable.ParserError
		if !errors.As(parser.Error(), &syntax) {
			return d.root
		}
		// The highlight is a part of the text, so its capacity tells where it begins.
		d.skip(min(max(cap(text)-cap(syntax.Highlight), d.offset), len(text)), syntax.Message)
	}
	d.errorf(d.line, "too many syntax errors; the rest was not read")
	d.root.damaged = true
	return d.root
}

func (d *document) skip(at int, message string) {
	if at == len(d.text) {
		at = max(len(bytes.TrimRight(d.text, "\n")), d.offset)
	}
	from := bytes.LastIndexByte(d.text[:at], '\n') + 1
	line, _, _ := bytes.Cut(d.text[from:], []byte("\n"))
	// go-toml names a character by its first byte.
	if i := bytes.IndexFunc(d.text[at:], func(r rune) bool { return r >= utf8.RuneSelf }); i >= 0 {
		if r, _ := utf8.DecodeRune(d.text[at+i:]); r != utf8.RuneError {
			message = strings.Replace(message, fmt.Sprintf("%#U", d.text[at+i]), fmt.Sprintf("%#U", r), 1)
		} else {
			message = strings.Replace(message, fmt.Sprintf("%#U", d.text[at+i]),
				fmt.Sprintf("%#x (not UTF-8)", d.text[at+i]), 1)
		}
	}
	d.errorf(d.lineAt(at), "not valid TOML: %s%s", strings.Map(printable, message), syntaxHint(line))
	d.current.damaged = true
	if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
		d.current = &value{kind: unstable.Table}
	}
	d.start = min(from+len(line)+1, len(d.text))
	for next := range bytes.Lines(d.text[d.start:]) {
		if bytes.HasPrefix(bytes.TrimSpace(next), []byte("[")) || bytes.Contains(next, []byte("=")) {
			break
		}
		d.start += len(next)
	}
}

func printable(r rune) rune {
	if r < ' ' || (r >= 0x7f && r < 0xa0) {
		return '?'
	}
	return r
}

func syntaxHint(line []byte) string {
	switch {
	case bytes.ContainsAny(line, "\u00a0\u202f\u200b"):
		return " (the line has a no-break or zero-width space: retype it)"
	case bytes.ContainsAny(line, "“”‘’"):
		return ` (quotes must be straight: ")`
	case bytes.Contains(line, []byte("=")) && !bytes.ContainsAny(line, `"'`):
		return ` (words, sizes, times and ranges go in quotes: "16G")`
	default:
		return ""
	}
}

// lineAt must be asked in the order of the text.
func (d *document) lineAt(offset int) int {
	if offset > d.offset {
		d.line += bytes.Count(d.text[d.offset:offset], []byte("\n"))
		d.offset = offset
	}
	return d.line
}

func (d *document) lineOf(node *unstable.Node) int { return d.lineAt(d.start + int(node.Raw.Offset)) }

// data returns a node's text, where it can as a part of the source: at start-up each allocation counts.
func (d *document) data(node *unstable.Node) string {
	at := cap(d.text) - cap(node.Data)
	mayLieThere := len(node.Data) > 0 && at >= 0 && at < len(d.text)
	if mayLieThere && &d.text[at] == &node.Data[0] {
		return d.source[at : at+len(node.Data)]
	}
	return string(node.Data)
}
