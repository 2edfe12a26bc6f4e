package site

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// report collects the errors of one file. Its readers of values return a zero value after an error.
type report struct {
	file   string
	errors Errors
}

func (r *report) errorf(line int, format string, args ...any) {
	r.errors = append(r.errors, Mistake{File: r.file, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (r *report) wrong(v *value, expected string) {
	r.errorf(v.line, "%s must be %s", plainKey(v.key), expected)
}

func (r *report) invalid(v *value, err error) { r.errorf(v.line, "%s: %v", plainKey(v.key), err) }

// unknown reports a key, and marks its table, which may lack a key only because this one is misspelt.
func (r *report) unknown(table, v *value, known ...string) {
	table.damaged = true
	r.errorf(v.line, "unknown key %q%s", v.key, Suggest(v.key, known))
}

func (r *report) lacks(table *value, what string) {
	if !table.damaged {
		r.errorf(table.line, "this %s needs %s", table.key, what)
	}
}

func plainKey(key string) string {
	if isWord(key) {
		return key
	}
	return strconv.Quote(key)
}

// isWord reports whether the text can stand in a list such as --gsub-skip's, and in a message, as it is.
func isWord(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return text != "" && strings.Trim(text, allowed) == ""
}

func (r *report) text(v *value) string {
	if v.kind != unstable.String {
		r.wrong(v, "text in quotes")
		return ""
	}
	return v.text
}

// sentence reads text that will be printed on one line.
func (r *report) sentence(v *value) string {
	text := strings.TrimSpace(r.text(v))
	if strings.ContainsAny(text, "\n\t") {
		text = strings.Join(strings.Fields(text), " ")
	}
	return strings.Map(printable, text)
}

func (r *report) word(v *value) string {
	if v.kind != unstable.String || !isWord(v.text) {
		r.wrong(v, "one word in quotes, of letters, digits, dots, hyphens and underscores")
		return ""
	}
	return v.text
}

func (r *report) flag(v *value) bool {
	if v.kind != unstable.Bool {
		r.wrong(v, "true or false, without quotes")
	}
	return v.text == "true"
}

// scalar reads text or a number, as text.
func (r *report) scalar(v *value) (string, bool) {
	switch v.kind {
	case unstable.String:
		return v.text, true
	case unstable.Integer:
		if n, err := strconv.ParseInt(v.text, 0, 64); err == nil {
			return strconv.FormatInt(n, 10), true
		}
		return v.text, true
	case unstable.Float, unstable.LocalTime:
		return strings.TrimPrefix(strings.ReplaceAll(v.text, "_", ""), "+"), true
	default:
		r.wrong(v, "a number or text in quotes")
		return "", false
	}
}

func (r *report) count(v *value, least, most int) int {
	text, ok := r.scalar(v)
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if ok && (err != nil || n < least || n > most) {
		r.wrong(v, fmt.Sprintf("a whole number from %d to %d", least, most))
		return 0
	}
	return n
}

func (r *report) level(v *value) Level {
	names := []string{"off", "note", "warn", "deny"}
	if i := slices.Index(names, strings.ToLower(v.text)); i >= 0 {
		return [...]Level{Off, Note, Warn, Deny}[i]
	}
	r.errorf(v.line, "unknown level %q%s", v.text, Suggest(v.text, names))
	return Off
}

// list reads one item, or an array of at least one.
func (r *report) list(v *value) []*value {
	if v.kind != unstable.Array {
		return []*value{v}
	}
	if len(v.items) == 0 {
		r.wrong(v, "a list of at least one item")
	}
	return v.items
}

func (r *report) globs(v *value) []string {
	items := r.list(v)
	globs := make([]string, 0, len(items))
	for _, item := range items {
		glob, ok := r.scalar(item)
		if _, err := path.Match(glob, ""); err != nil {
			r.errorf(item.line, "%s: %q is not a valid pattern", plainKey(v.key), glob)
		} else if ok {
			globs = append(globs, glob)
		}
	}
	return globs
}

func (r *report) entries(v *value) []*value {
	if v.kind != unstable.Table {
		r.wrong(v, "a table")
		return nil
	}
	return v.items
}

// readTables reads an array of tables.
func readTables[T any](r *report, v *value, read func(*value) T) []T {
	notTable := func(item *value) bool { return item.kind != unstable.Table }
	if v.kind != unstable.ArrayTable && (v.kind != unstable.Array || slices.ContainsFunc(v.items, notTable)) {
		r.wrong(v, "a list of tables: begin each with [["+v.key+"]]")
		return nil
	}
	all := make([]T, len(v.items))
	for i, table := range v.items {
		all[i] = read(table)
	}
	return all
}
