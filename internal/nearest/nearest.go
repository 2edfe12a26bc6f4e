// Package nearest finds what a mistyped name was meant to be.
package nearest

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work: nothing longer is a slip of the hand.
const longestName = 100

// To returns the known name that is most like the word, if one is like it at all.
func To(word string, known []string) (string, bool) {
	if word == "" || len(word) > longestName {
		return "", false
	}
	word = strings.ToLower(word)
	best, least := "", 0
	for _, name := range known {
		if cost, alike := distance(word, strings.ToLower(name)); alike && (best == "" || cost < least) {
			best, least = name, cost
		}
	}
	return best, best != ""
}

// distance is in half edits, so that swapped letters rank between a change of case and one edit.
func distance(word, name string) (cost int, alike bool) {
	if swapped(word, name) {
		return 1, true
	}
	edits := levenshtein.ComputeDistance(word, name)
	contained := len(word) >= 3 && strings.Contains(name, word) || len(name) >= 3 && strings.HasPrefix(word, name)
	return 2 * edits, contained || edits <= max(1, utf8.RuneCountInString(word)/3)
}

func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
