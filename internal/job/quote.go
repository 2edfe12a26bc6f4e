package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// ShellWord quotes text, where it must be, so that a shell reads it as one word and expands nothing.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// InOrder lists the options in force by their origin, weakest first.
func (r *Request) InOrder() []Option {
	return slices.SortedFunc(maps.Values(r.Options), func(a, b Option) int {
		return cmp.Or(cmp.Compare(a.Origin.Source, b.Origin.Source), cmp.Compare(a.Origin.Line, b.Origin.Line),
			cmp.Compare(a.Name, b.Name))
	})
}
