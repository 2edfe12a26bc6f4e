package script

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	byteOrderMark       = "\ufeff"
	windowsNoBreakSpace = "\xa0" // in Windows-1252 and Latin-1
)

// isOddSpace reports whether r looks like a space, though sbatch does not take it for one.
func isOddSpace(r rune) bool { return r >= utf8.RuneSelf && unicode.IsSpace(r) }

func isZeroWidth(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) }

func isInvisible(r rune) bool { return isOddSpace(r) || isZeroWidth(r) }

func isBlank(r rune) bool { return unicode.IsSpace(r) || isZeroWidth(r) }

// trimIndent returns a line from its first visible character on.
func trimIndent(line string) string {
	for more := true; more; {
		line, more = strings.CutPrefix(strings.TrimLeftFunc(line, isBlank), windowsNoBreakSpace)
	}
	return line
}

func isDash(r rune) bool {
	return ('\u2010' <= r && r <= '\u2015') || strings.ContainsRune("-\u2212\ufe63\uff0d", r)
}

// straightQuote returns the quote that a curly one stands for, or 0.
func straightQuote(r rune) byte {
	switch r {
	case '“', '”', '„':
		return '"'
	case '‘', '’':
		return '\''
	}
	return 0
}

// describe names a pasted character: "U+00A0 no-break space".
func describe(r rune) string { return fmt.Sprintf("%U %s", r, characterName(r)) }

func characterName(r rune) string {
	switch r {
	case '\u00a0':
		return "no-break space"
	case '\u202f':
		return "narrow no-break space"
	case '\u2009':
		return "thin space"
	case '\u3000':
		return "ideographic space"
	case '\u200b':
		return "zero-width space"
	case '\ufeff':
		return "zero-width no-break space"
	case '\u00ad':
		return "soft hyphen"
	case '\u2010', '\u2011':
		return "typographic hyphen"
	case '\u2013':
		return "en dash"
	case '\u2014':
		return "em dash"
	case '\u2212':
		return "minus sign"
	}
	switch {
	case isDash(r):
		return "dash"
	case straightQuote(r) != 0:
		return "curly quote"
	case isOddSpace(r):
		return "typographic space"
	}
	return "invisible character"
}
