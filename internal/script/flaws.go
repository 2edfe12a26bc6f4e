package script

import (
	"iter"
	"slices"
	"strings"
)

const (
	maxFlaws  = 10
	maxHeader = 64 << 10 // bytes in which pasted characters are sought
)

// FlawKind is a way in which a script's text is damaged.
type FlawKind int

// The kinds of flaw.
const (
	LineEnds  FlawKind = iota + 1 // CRLF, or CR alone
	BOM                           // a UTF-8 byte order mark
	UTF16                         // reported alone, since nothing else can be read
	NoShebang                     // no #! line, or one that is not at the very start
	NUL
	PastedDash
	CurlyQuote
	Invisible // a no-break or zero-width space, or the like
)

// Flaw is damage that is hard to see in an editor.
type Flaw struct {
	Kind    FlawKind
	Line    int    // from 1
	Message string // one line, lower case, no full stop, and none of the script's own text
	Fix     string // what to do, in the same style
	Fatal   bool   // sbatch is sure to refuse the script
}

// Flaws lists the first ten flaws of a script: those of the whole file, then
// those of its header by line. It is not meant for the text of --wrap.
func Flaws(text string) []Flaw {
	if isUTF16(text) {
		return []Flaw{{UTF16, 1, "the script is saved as UTF-16, which sbatch cannot read", "save it as UTF-8", true}}
	}
	var flaws []Flaw
	add := func(kind FlawKind, offset int, message, fix string, fatal bool) {
		flaws = append(flaws, Flaw{kind, lineOf(text, offset), message, fix, fatal})
	}
	const useLF = "save it with Unix line ends (LF)"
	text, hasMark := strings.CutPrefix(text, byteOrderMark)
	if hasMark {
		add(BOM, 0, "an invisible U+FEFF byte order mark starts the script", "save it as UTF-8 without a BOM", true)
	}
	if !strings.HasPrefix(text, "#!") {
		flaws = append(flaws, shebangFlaw(text))
	}
	if at := strings.Index(text, "\r\n"); at >= 0 {
		add(LineEnds, at, "the script has Windows line ends (CRLF)", useLF, true)
	} else if endsLinesWithCR(text) {
		add(LineEnds, 0, "the lines end in CR alone, so sbatch sees a single line", useLF, false)
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		add(NUL, at, "the script holds a NUL byte (U+0000)", "delete it, or run a binary with --wrap", true)
	}
	for line := range headerLines(text[:lineEnd(text, min(len(text), maxHeader))]) {
		if isASCII(line.text) {
			continue
		}
		flaws = append(flaws, line.flaws(text)...)
		if len(flaws) >= maxFlaws {
			return flaws[:maxFlaws]
		}
	}
	return flaws
}

func isUTF16(text string) bool {
	return hasAnyPrefix(text, "\xff\xfe", "\xfe\xff", "#\x00!\x00", "\x00#\x00!")
}

func endsLinesWithCR(text string) bool {
	return !strings.Contains(text, "\n") && strings.Contains(strings.TrimRight(text, "\r"), "\r")
}

func shebangFlaw(text string) Flaw {
	flaw := Flaw{NoShebang, 1, "the script does not start with a #! line", "make #!/bin/bash its first line", true}
	if line, ok := findShebang(text); ok {
		flaw.Line = lineOf(text, line.offset)
		flaw.Fix = "put #! at the very start of the first line"
		flaw.Message = "the #! line is not at the very start of the script"
	} else if strings.TrimSpace(text) == "" {
		flaw.Message = "the script is empty"
	}
	return flaw
}

// headerLine is a line before the first command that a reader can see.
type headerLine struct {
	offset  int
	text    string // without its newline
	visible string // text from its first visible character on
}

// headerLines yields the header as it looks, which invisible characters do not end. It leaves out empty lines.
func headerLines(text string) iter.Seq[headerLine] {
	return func(yield func(headerLine) bool) {
		for at := 0; at < len(text); at++ {
			if text[at] == '\n' {
				continue
			}
			line := headerLine{offset: at, text: text[at:lineEnd(text, at)]}
			line.visible = trimIndent(line.text)
			isCommand := line.visible != "" && line.visible[0] != '#'
			if isCommand || !yield(line) {
				return
			}
			at += len(line.text)
		}
	}
}

// repair returns the line without its pasted characters, and those that it
// found before the line's first visible character and after it.
func (l headerLine) repair() (text string, leading, inner []rune) {
	indent, visible := l.text[:len(l.text)-len(l.visible)], l.visible
	if at := strings.IndexFunc(indent, isInvisible); at >= 0 {
		indent, leading = "", []rune(indent[at:min(at+4, len(indent))])[:1]
	} else if strings.Contains(indent, windowsNoBreakSpace) {
		indent, leading = "", []rune{'\u00a0'}
	}
	if options, ok := strings.CutPrefix(visible, directivePrefix); ok && indent == "" {
		options, inner = repairOptions(options)
		visible = directivePrefix + options
	}
	return indent + visible, leading, inner
}

func (l headerLine) flaws(script string) []Flaw {
	_, leading, inner := l.repair()
	if leading == nil && inner == nil {
		return nil
	}
	number := lineOf(script, l.offset)
	if leading != nil {
		message := "an invisible " + describe(leading[0]) + " makes this line a command, which ends the directives"
		return []Flaw{{Invisible, number, message, "delete it", false}}
	}
	var flaws []Flaw
	fatal := isRefused(strings.TrimPrefix(l.text, directivePrefix))
	for _, r := range inner {
		flaw := Flaw{Invisible, number, "the directive holds an invisible " + describe(r), "delete it", fatal}
		switch {
		case isDash(r):
			flaw.Kind, flaw.Fix = PastedDash, "retype the option with plain hyphens"
			flaw.Message = "the directive has a " + describe(r) + " in place of a hyphen"
		case straightQuote(r) != 0:
			flaw.Kind, flaw.Fix = CurlyQuote, "type straight quotes"
			flaw.Message = "the directive has a " + describe(r) + ", which does not quote"
		case isOddSpace(r):
			flaw.Fix = "type a plain space in its place"
		}
		if !slices.ContainsFunc(flaws, func(f Flaw) bool { return f.Kind == flaw.Kind }) {
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

// isRefused reports whether pasted characters have made a stray word, an unknown option or a bad number.
func isRefused(options string) bool {
	list, tidy := optionsIn(options)
	return !tidy || slices.ContainsFunc(list, func(s directiveOption) bool {
		return !isASCII(s.option) || (!isASCII(s.value) && Among(groupOf(s.option), "time mem nodes ntasks cpus"))
	})
}
