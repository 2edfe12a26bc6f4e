// Package nearest finds what a mistyped name was meant to be.
package nearest

import (
	"path"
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
	contained := (len(word) >= 3 && strings.Contains(name, word)) || (len(name) >= 3 && strings.HasPrefix(word, name))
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

// Slip is To for a word that is at most two edits from the name, or lacks only its ending, as in "job" for "job.sh".
func Slip(word string, known []string) (string, bool) {
	const mostEdits = 2
	var near []string
	for _, name := range known {
		if strings.TrimSuffix(name, path.Ext(name)) == word {
			return name, true
		}
		isNear := max(len(name)-len(word), len(word)-len(name)) <= mostEdits && len(name) <= longestName &&
			levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name)) <= mostEdits
		if isNear {
			near = append(near, name)
		}
	}
	return To(word, near)
}

// Typo is To for a word that has two of the name's letters swapped, or is one edit from it. That edit is neither in a
// short word nor at the start, where it is more likely to make another name: Rscript is not script.
func Typo(word string, known []string) (string, bool) {
	var near []string
	for _, name := range known {
		isShort := len(name) <= longestName && max(len(name)-len(word), len(word)-len(name)) <= 1
		startsAlike := len(word) > 3 && name != "" && strings.EqualFold(word[:1], name[:1])
		if isShort && (swapped(word, name) || (startsAlike && levenshtein.ComputeDistance(word, name) == 1)) {
			near = append(near, name)
		}
	}
	return To(word, near)
}
