package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// expr is Lua's source for a value. The empty one is nil, and is left out of its table.
type expr string

// quote writes a string that every release of Lua reads back byte for byte, on one line.
func quote(s string) expr {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + s[:1])
		case r == '\n':
			b.WriteString(`\n`)
		case r != utf8.RuneError && unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			for _, c := range []byte(s[:size]) {
				fmt.Fprintf(&b, `\%03d`, c)
			}
		}
		s = s[size:]
	}
	return expr(`"` + b.String() + `"`)
}

func when(holds bool, value expr) expr {
	if holds {
		return value
	}
	return ""
}

func text(s string) expr { return when(s != "", quote(s)) }

func flag(set bool) expr { return when(set, "true") }

func number[T ~int | ~int64 | ~float64](n T) expr {
	return expr(strconv.FormatFloat(float64(n), 'f', -1, 64))
}

func positive[T ~int | ~int64 | ~float64](n T) expr { return when(n > 0, number(n)) }

func function(result expr) expr { return "function(x) return " + result + " end" }

func field(name string, value expr) expr { return when(value != "", expr(name)+" = "+value) }

func keyed(key, value expr) expr { return when(value != "", "["+key+"] = "+value) }

func each[T any](items []T, write func(T) expr) []expr {
	written := make([]expr, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return written
}

func join(separator string, items ...expr) (all expr) {
	var parts []string
	for _, item := range slices.DeleteFunc(slices.Clone(items), func(item expr) bool { return item == "" }) {
		parts = append(parts, string(item))
	}
	return expr(strings.Join(parts, separator))
}

func table(items ...expr) expr {
	if all := join(", ", items...); all != "" {
		return "{ " + all + " }"
	}
	return "{}"
}

// rows writes a table of the site's with an item on each line.
func rows(items ...expr) expr {
	if all := join(",\n    ", items...); all != "" {
		return "{\n    " + all + ",\n  }"
	}
	return "{}"
}

// wrapped writes an item of rows with each group of fields on a line of its own.
func wrapped(lines ...expr) expr { return "{ " + join(",\n      ", lines...) + " }" }

func line(fields ...expr) expr { return join(", ", fields...) }

// pattern translates a shell pattern, as site.Glob reads it. It fails for what Lua's patterns, which match bytes,
// cannot say.
func pattern(glob string) (translated string, ok bool) {
	var b strings.Builder
	inClass := false
	for i := 0; i < len(glob); i++ {
		c, escaped := glob[i], glob[i] == '\\' && i+1 < len(glob)
		if escaped {
			i++
			c = glob[i]
		}
		followsDash := inClass && (glob[i-1] == '-' || (escaped && glob[i-2] == '-'))
		isRangeEnd := followsDash || (inClass && strings.HasPrefix(glob[i+1:], "-"))
		plain := c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
		switch {
		case c == 0, inClass && c >= utf8.RuneSelf, isRangeEnd && !plain:
			return "", false
		case plain, !escaped && inClass && c == '-':
			b.WriteByte(c)
		case !escaped && !inClass && strings.HasPrefix(glob[i:], "[^"):
			inClass, i = true, i+1
			b.WriteString("[^" + laterBytes)
		case !escaped && !inClass && c == '[':
			inClass = true
			b.WriteByte(c)
		case !escaped && c == ']' && inClass:
			inClass = false
			b.WriteString("][" + laterBytes + "]*")
		case !escaped && c == '*' && !inClass:
			b.WriteString(".*")
		case !escaped && c == '?' && !inClass:
			b.WriteString("[^" + laterBytes + "][" + laterBytes + "]*")
		default:
			b.WriteString("%" + string(c))
		}
	}
	return "^" + b.String() + "$", true
}

// laterBytes are those of a UTF-8 character but its first.
const laterBytes = "\x80-\xbf"
