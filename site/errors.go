package site

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/nearest"
)

// Mistake is one error in a rules file.
type Mistake struct {
	File    string
	Line    int // 0 for the file as a whole
	Message string
}

func (m Mistake) Error() string {
	if m.Line == 0 {
		return m.File + ": " + m.Message
	}
	return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message)
}

// Errors is every error in a rules file.
type Errors []Mistake

// Error gives the first error and counts the rest, so that it is always one line.
func (e Errors) Error() string {
	switch len(e) {
	case 0:
		return "no errors"
	case 1:
		return e[0].Error()
	default:
		return fmt.Sprintf("%v (and %d more)", e[0], len(e)-1)
	}
}

// Sort puts the errors in the order of their lines.
func (e Errors) Sort() {
	slices.SortStableFunc(e, func(a, b Mistake) int { return a.Line - b.Line })
}

// Suggest ends a message about an unknown word with the nearest known one, or else with a short list of them.
func Suggest(word string, known []string) string {
	const listed = 12
	if near, ok := nearest.To(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > listed {
		return ""
	}
	return " (known: " + strings.Join(known, ", ") + ")"
}
