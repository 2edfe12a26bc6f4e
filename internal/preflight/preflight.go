// Package preflight finds what would stop a job in its first second: a syntax error, or a file,
// command, module or environment that the job will not find.
//
// It looks at this machine under a deadline, and runs none of the user's code. Whatever an earlier
// command or job, a login profile, an unread module or the nodes themselves could supply is unknown.
package preflight

import (
	"slices"
	"strings"

	"gsub/internal/disk"
	"gsub/internal/job"
	"gsub/internal/script"
)

// Kind is what a job will stumble over.
type Kind int

// The kinds.
const (
	SyntaxError Kind = iota + 1
	MissingFile
	MissingCommand
	MissingModule
	MissingEnvironment
	StepsLoseVariables
)

// Problem is one reason for which the job will fail.
type Problem struct {
	Kind    Kind
	Place   script.Place // zero where it is about an option
	Option  string       // the name of that option
	Message string
	Fix     string
	// Doubtful is set where something that was not read could yet mend it, though that is unlikely.
	Doubtful bool
}

// Inspector looks at the files of one submission.
type Inspector struct {
	Disk      *disk.Disk
	SubmitDir string
	Env       []string // the submitter's
}

// maxProblems ends the search. More would be the consequences of the first.
const maxProblems = 10

// Problems follows the job's commands in their order, and lists what they will not find.
func (in Inspector) Problems(r *job.Request, body *script.Body) []Problem {
	// A container, or a plugin's option, may give the job other files than these.
	if r.Has("container", "uid", "clusters", "cluster-constraint") || len(r.Foreign) > 0 {
		return nil
	}
	w := newWalk(in, r)
	w.checkOwnScript()
	if r.Unknown != "" || len(w.problems) > 0 {
		return w.problems
	}
	w.checkOptions()
	for i := 0; i < len(body.Commands) && len(w.problems) < maxProblems; i++ {
		w.visit(body.Commands[i])
	}
	return w.problems
}

func (in Inspector) getenv(name string) string {
	for _, assignment := range slices.Backward(in.Env) {
		if rest, ok := strings.CutPrefix(assignment, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}

// isExact reports whether a word is the very name that the command will get.
func isExact(w script.Word) bool { return w.Known() && !w.Pattern && w.Text != "" }

func isOption(w script.Word) bool { return strings.HasPrefix(w.Text, "-") }

func operands(words []script.Word) []script.Word {
	return slices.DeleteFunc(slices.Clone(words), isOption)
}

// valueOf returns the value of an option that has one of these spellings.
func valueOf(words []script.Word, spellings string) (script.Word, bool) {
	for i, word := range words {
		name, value, attached := strings.Cut(word.Text, "=")
		switch {
		case !script.Among(name, spellings):
		case attached:
			word.Text = value
			return word, true
		case i+1 < len(words):
			return words[i+1], true
		}
	}
	return script.Word{}, false
}
