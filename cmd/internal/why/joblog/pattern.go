package joblog

import (
	"slices"
	"strings"
)

// nameMark stands, in a pattern, for the name of what failed, and in a cause or a cure for that name again.
const nameMark = "{}"

// A pattern matches a line that holds its parts in order. It is written with "*" or nameMark between the parts,
// and with "^" or "$" to tie it to the line's start or end.
type pattern struct {
	signature      *signature
	order          int // in the table
	parts          []string
	longest        string // of the parts
	nameBefore     int    // the part that the name precedes, or 0
	atStart, atEnd bool
}

func parsePattern(text string) pattern {
	var p pattern
	text, p.atStart = strings.CutPrefix(text, "^")
	text, p.atEnd = strings.CutSuffix(text, "$")
	before, after, named := strings.Cut(text, nameMark)
	p.parts = strings.Split(before, "*")
	if named {
		p.nameBefore = len(p.parts)
		p.parts = append(p.parts, strings.Split(after, "*")...)
	}
	p.longest = slices.MaxFunc(p.parts, func(a, b string) int { return len(a) - len(b) })
	return p
}

func (p *pattern) match(line string) (name string, ok bool) {
	if p.atStart && !strings.HasPrefix(line, p.parts[0]) {
		return "", false
	}
	for i, part := range p.parts {
		at := strings.Index(line, part)
		last := i == len(p.parts)-1
		if last && (p.atEnd || part == "") {
			at = len(line) - len(part)
			wholeLine := p.atStart && i == 0
			if !strings.HasSuffix(line, part) || (wholeLine && at > 0) {
				return "", false
			}
		}
		if at < 0 {
			return "", false
		}
		if i > 0 && i == p.nameBefore {
			name = line[:at]
		}
		line = line[at+len(part):]
	}
	// In "script: line 5: jupyter: command not found", the name is the last field.
	if colon := strings.LastIndex(name, ": "); colon >= 0 {
		name = name[colon+len(": "):]
	}
	return strings.Trim(name, " '\"`‘’"), true
}

// keySize is the least length of a pattern's longest part.
const keySize = 4

// An index finds the few patterns that a line might match, so that a line costs the same however long the table is.
// A pattern's key is the start of its longest part.
type index struct {
	byID   map[string]*signature
	byKey  map[string][]*pattern
	hashes [1 << 16]bool // of the keys; a look here is far cheaper than one in the map
}

func newIndex(table []signature) *index {
	x := &index{byID: map[string]*signature{}, byKey: map[string][]*pattern{}}
	for i := range table {
		x.byID[table[i].id] = &table[i]
		for _, text := range table[i].says {
			p := parsePattern(text)
			p.signature, p.order = &table[i], i
			key := p.longest[:keySize]
			x.byKey[key] = append(x.byKey[key], &p)
			x.hashes[hash(key)] = true
		}
	}
	return x
}

func hash(key string) uint16 {
	const scatter = 2654435761 // Knuth's multiplier
	word := uint32(key[0]) | uint32(key[1])<<8 | uint32(key[2])<<16 | uint32(key[3])<<24
	return uint16(word * scatter >> 16)
}

// A match is what find makes of a line. Its signature is nil if the table does not know the line.
type match struct {
	*signature
	name string
	at   int // where the pattern's longest part stands in the line
}

// find returns the first signature of the table that a line matches.
func (x *index) find(line string) match {
	var best *pattern
	var found match
	for i := 0; i+keySize <= len(line); i++ {
		key := line[i : i+keySize]
		if !x.hashes[hash(key)] {
			continue
		}
		for _, p := range x.byKey[key] {
			if best != nil && best.order <= p.order {
				break
			}
			if !strings.HasPrefix(line[i:], p.longest) {
				continue
			}
			if name, ok := p.match(line); ok {
				best, found = p, match{p.signature, name, i}
			}
		}
	}
	return found
}
