package script

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// maxRepaired is the length of the longest directive in which pasted characters are sought.
const maxRepaired = 4 << 10

// pasteRepair rewrites a directive's options, one character at a time.
type pasteRepair struct {
	rest     string // still to be read
	out      []byte
	word     int    // where the current word starts in out
	previous string // the word before it
	found    []rune
}

// repairOptions undoes what a word processor or web page did to the text after
// #SBATCH, and lists the characters that it replaced. It leaves comments,
// quoted text and the inside of values alone.
func repairOptions(options string) (string, []rune) {
	if len(options) > maxRepaired || isASCII(options) {
		return options, nil
	}
	if !utf8.ValidString(options) {
		return repairWindows1252(options)
	}
	p := pasteRepair{rest: options}
	for p.rest != "" {
		r, size := utf8.DecodeRuneInString(p.rest)
		switch {
		case r == '#':
			p.keep(len(p.rest))
		case r == '\\':
			p.keep(2)
		case r == '"' || r == '\'':
			p.quoted(r, size)
		case r == ' ' || r == '\t':
			p.keep(1)
			p.endWord()
		case isInvisible(r):
			p.invisible(r, size)
		case isDash(r):
			p.dash(r, size)
		case straightQuote(r) != 0 && p.atValue():
			p.quoted(r, size)
		default:
			p.keep(size)
		}
	}
	return string(p.out), p.found
}

// repairWindows1252 reads a directive that is not UTF-8 as Windows saves it. What it does not replace keeps its bytes.
func repairWindows1252(options string) (string, []rune) {
	decoded, _ := charmap.Windows1252.NewDecoder().String(options)
	repaired, found := repairOptions(decoded)
	encoded, err := charmap.Windows1252.NewEncoder().String(repaired)
	if err != nil {
		return options, nil
	}
	return encoded, found
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (p *pasteRepair) keep(size int) {
	size = min(size, len(p.rest))
	p.out, p.rest = append(p.out, p.rest[:size]...), p.rest[size:]
}

// replace puts text in place of the next size bytes, and notes those that were not ASCII.
func (p *pasteRepair) replace(size int, text string) {
	for _, r := range p.rest[:size] {
		if r >= utf8.RuneSelf && !slices.Contains(p.found, r) {
			p.found = append(p.found, r)
		}
	}
	p.out, p.rest = append(p.out, text...), p.rest[size:]
}

func (p *pasteRepair) endWord() {
	if len(p.out)-1 > p.word {
		p.previous = string(p.out[p.word : len(p.out)-1])
	}
	p.word = len(p.out)
}

// inName reports whether the current word is, so far, the name of an option.
func (p *pasteRepair) inName() bool {
	current := p.out[p.word:]
	if len(current) == 0 || current[0] != '-' {
		return false
	}
	return len(current) <= 2 || (current[1] == '-' && !slices.Contains(current, '='))
}

func (p *pasteRepair) atValue() bool { return len(p.out) == p.word || p.out[len(p.out)-1] == '=' }

func (p *pasteRepair) invisible(r rune, size int) {
	after := strings.TrimLeftFunc(p.rest, isInvisible)
	atEdge := len(p.out) == p.word || p.inName() || after == "" || strings.IndexByte(" \t\r#", after[0]) >= 0
	switch {
	case isZeroWidth(r):
		// Between the letters of other scripts, and in emoji, joiners are meant.
		if p.inName() || len(p.out) == p.word || p.out[len(p.out)-1] < utf8.RuneSelf {
			p.replace(size, "")
			return
		}
	case atEdge || startsWithOption(after):
		p.replace(size, " ")
		p.endWord()
		return
	case p.atValue():
		p.replace(size, "")
		return
	}
	p.keep(size)
}

func (p *pasteRepair) dash(r rune, size int) {
	name := strings.TrimLeftFunc(p.rest, isDash)
	run := p.rest[:len(p.rest)-len(name)]
	startsValue := awaitsValue(p.previous) && r != '-' && len(run) == size
	switch {
	case isASCII(run):
		p.keep(len(run))
	case len(p.out) > p.word && p.inName():
		p.replace(size, "-")
	case len(p.out) > p.word || !startsWithOption(p.rest) || startsValue:
		p.keep(len(run))
	case len(name) > 1 && name[0] >= 'a' && isLetter(name[1]):
		p.replace(len(run), "--") // word processors turn two hyphens into one dash
	default:
		p.replace(len(run), "-")
	}
}

// quoted passes over quoted text, and straightens its quotes if either is curly.
func (p *pasteRepair) quoted(opener rune, size int) {
	quote := straightQuote(opener)
	if quote == 0 {
		quote = byte(opener)
		if end := closingQuote(p.rest, 1, string(quote)); end < len(p.rest) {
			p.keep(end + 1)
			return
		}
	}
	for i, r := range p.rest[size:] {
		if r != rune(quote) && straightQuote(r) != quote {
			continue
		}
		width := utf8.RuneLen(r)
		if next, _ := utf8.DecodeRuneInString(p.rest[size+i+width:] + " "); isBlank(next) {
			p.replace(size, string(quote))
			p.keep(i)
			p.replace(width, string(quote))
			return
		}
		if r == rune(quote) {
			break
		}
	}
	p.keep(size)
}

// closeUpEquals turns "--partition = cpu" into "--partition=cpu", and "-p = cpu" into "-p cpu".
func closeUpEquals(options string) string {
	words, _ := directiveWords(options)
	var out strings.Builder
	copied := 0
	for i := 0; i+1 < len(words); i++ {
		name, next := words[i].raw, words[i+1]
		value := next.offset
		switch {
		case awaitsValue(name) && next.raw == "=" && i+2 < len(words):
			value = words[i+2].offset
		case awaitsValue(name) && len(next.raw) > 1 && next.raw[0] == '=' && !Among(name, "-J --job-name --comment"):
			value++
		case strings.HasPrefix(name, "--") && strings.IndexByte(name, '=') == len(name)-1:
			name = name[:len(name)-1]
		default:
			continue
		}
		if options[value] == '-' || options[value] == '=' || words[i].offset < copied {
			continue
		}
		joint := "="
		if !strings.HasPrefix(name, "--") {
			joint = " "
		}
		out.WriteString(options[copied:words[i].offset] + name + joint)
		copied = value + 1
		out.WriteByte(options[value])
	}
	return out.String() + options[copied:]
}
