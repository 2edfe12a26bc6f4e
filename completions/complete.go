// Package completions answers a Tab: it finds what may stand at the cursor, and holds the shells' scripts.
package completions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
	"gsub/wrap"
)

// Line is a command line around the cursor, unquoted and without the program's name.
type Line struct {
	Before []string
	Word   string // the part of the cursor's word that is left of it
	After  []string
	Place  Place
	// Foreign is set where the program is Slurm's own, which has none of gsub's options.
	Foreign bool
	Command job.Command
}

// Place says how the program will read the first word.
type Place int

// The places.
const (
	InSubmission Place = iota
	InVerb             // Before starts with a verb, or the cursor's word must be one
	AtFirstWord        // it may become either
)

// Sources is what completion may ask. Each function is called only if its answer is needed,
// and gives a zero value if it cannot tell.
type Sources struct {
	Dir   string
	Home  string
	Env   []string
	Rules *site.Rules

	Verbs        func() *cobra.Command
	Defaults     func() string // the path of ~/.slurm/defaults
	Release      func() job.Version
	Cluster      func() *cluster.Snapshot
	Jobs         func() []cluster.OwnJob
	EndedJobs    func() []EndedJob // the newest first
	Reservations func() []cluster.Reservation
	Licenses     func() []cluster.License

	command job.Command // whose options the line has
}

// Candidate is a whole word that starts with the one at the cursor.
type Candidate struct{ Value, Description string }

// isOpen reports whether more must follow in the same word. The shells' scripts have the same rule.
func (c Candidate) isOpen() bool { return strings.TrimRight(c.Value, "=:/,@") != c.Value }

// Answer is the candidates, in order, and what the shell should do besides.
type Answer struct {
	Candidates []Candidate
	Paths      Paths
	Partial    bool // the candidates are only the beginnings of longer lists
}

// Paths says which names the shell should offer by itself.
type Paths int

// The kinds of path.
const (
	NoPaths Paths = iota
	Files
	Folders
)

// Complete finds what may stand at the cursor. It reads no stream and runs no program.
func Complete(line Line, src *Sources) Answer {
	var a Answer
	src.command = line.Command
	switch {
	case line.Place == InVerb:
		a = src.verb(line)
	case line.Place == AtFirstWord && !strings.HasPrefix(line.Word, "-"):
		verbs := matching(subcommands(src.Verbs()), line.Word)
		a = src.scripts(line.Word)
		if len(verbs) > 0 {
			a = Answer{Candidates: append(verbs, a.Candidates...)}
		}
	default:
		a = src.submission(line, nil, true)
	}
	// A value that a terminal would obey cannot be offered, and a tab or newline would break the protocol.
	isUnsafe := func(c Candidate) bool { return phrase.Visible(c.Value) != c.Value }
	a.Candidates = slices.DeleteFunc(matching(a.Candidates, line.Word), isUnsafe)
	for i := range a.Candidates {
		a.Candidates[i].Description = phrase.Visible(a.Candidates[i].Description)
	}
	return a
}

func (src *Sources) grammar(slurm job.Version) wrap.Grammar {
	return wrap.Grammar{Command: src.command, Slurm: slurm}
}

func matching(all []Candidate, prefix string) []Candidate {
	return slices.DeleteFunc(all, func(c Candidate) bool { return !strings.HasPrefix(c.Value, prefix) })
}

// behind puts the part of the word that is settled before each candidate.
func (a Answer) behind(head string) Answer {
	for i := range a.Candidates {
		a.Candidates[i].Value = head + a.Candidates[i].Value
	}
	return a
}

// cutLast parts text after the last of the separators.
func cutLast(text, separators string) (head, last string) {
	at := strings.LastIndexAny(text, separators) + 1
	return text[:at], text[at:]
}

// listed completes the last item of a list with those that the list does not have yet.
func listed(typed, separators string, all []Candidate) Answer {
	head, last := cutLast(typed, separators)
	have := strings.FieldsFunc(head, func(r rune) bool { return strings.ContainsRune(separators, r) })
	return Answer{Candidates: slices.DeleteFunc(matching(all, last), func(c Candidate) bool {
		return slices.ContainsFunc(have, func(item string) bool { return strings.EqualFold(item, c.Value) })
	})}.behind(head)
}

// Protocol writes the answer as cobra's __complete does: a line for each candidate, then the directive.
func (a Answer) Protocol(descriptions bool) string {
	var text strings.Builder
	for _, c := range a.Candidates {
		text.WriteString(c.Value)
		if descriptions && c.Description != "" {
			text.WriteString("\t" + c.Description)
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, ":%d\n", a.directive())
	return text.String()
}

func (a Answer) directive() cobra.ShellCompDirective {
	switch {
	case a.Paths == Files:
		return cobra.ShellCompDirectiveDefault
	case a.Paths == Folders:
		return cobra.ShellCompDirectiveFilterDirs
	case len(a.Candidates) == 0:
		return cobra.ShellCompDirectiveNoFileComp
	}
	directive := cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if a.Partial || !slices.ContainsFunc(a.Candidates, func(c Candidate) bool { return !c.isOpen() }) {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return directive
}
