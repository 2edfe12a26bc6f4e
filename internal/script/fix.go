package script

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Fix repairs what has one right answer, and describes each change in a line
// such as "line 3: replaced U+2013 en dash". It changes nothing else, and
// nothing at all in a file that holds a NUL. Fixing its result changes nothing.
//
// A script with no #! line gets #!/bin/bash only if its body is plainly sh.
// For the ignored directives that it leaves alone, see activate.
func Fix(text string) (fixed string, changes []string) {
	f := fixer{text: text}
	f.decode()
	if strings.Contains(f.text, "\x00") || isUTF16(f.text) {
		return text, nil
	}
	// One repair can uncover another, as when it lengthens the header.
	for before := ""; f.text != before; {
		before = f.text
		f.unmark()
		f.endLines()
		f.respellShebang()
		f.repairHeader()
		f.activate()
		f.placeShebang()
	}
	return f.text, f.changes
}

type fixer struct {
	text    string
	changes []string
}

func (f *fixer) note(line int, change string) {
	f.changes = append(f.changes, fmt.Sprintf("line %d: %s", line, change))
}

func (f *fixer) decode() {
	if !isUTF16(f.text) {
		return
	}
	order := unicode.LittleEndian
	if f.text[0] == 0 {
		order = unicode.BigEndian
	}
	text, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().String(f.text)
	if err == nil && !strings.Contains(text, "\ufffd") {
		f.text, f.changes = text, append(f.changes, "converted UTF-16 to UTF-8")
	}
}

func (f *fixer) unmark() {
	if text := strings.TrimLeft(f.text, byteOrderMark); len(text) < len(f.text) {
		f.text, f.changes = text, append(f.changes, "removed the byte order mark")
	}
}

func (f *fixer) endLines() {
	switch {
	case strings.Contains(f.text, "\r\n"):
		lines := strings.Split(f.text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimRight(line, "\r")
		}
		f.text = strings.Join(lines, "\n")
		f.changes = append(f.changes, "changed the line ends from CRLF to LF")
	case endsLinesWithCR(f.text):
		f.text = strings.ReplaceAll(f.text, "\r", "\n")
		f.changes = append(f.changes, "changed the line ends from CR to LF")
	}
}

func (f *fixer) repairHeader() {
	var out strings.Builder
	lines := lineCounter{text: f.text, line: 1}
	copied := 0
	for line := range headerLines(f.text) {
		text, leading, inner := line.repair()
		for _, r := range append(leading, inner...) {
			verb := "replaced "
			if isZeroWidth(r) || slices.Contains(leading, r) {
				verb = "removed "
			}
			f.note(lines.at(line.offset), verb+describe(r))
		}
		if options, ok := strings.CutPrefix(text, directivePrefix); ok {
			if closed := closeUpEquals(options); closed != options {
				text = directivePrefix + closed
				f.note(lines.at(line.offset), "joined an option to its value")
			}
		}
		out.WriteString(f.text[copied:line.offset] + text)
		copied = line.offset + len(line.text)
	}
	f.text = out.String() + f.text[copied:]
}
