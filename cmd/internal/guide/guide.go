// Package guide turns a few answers into a batch script that fits the cluster.
//
// Each question is a function of an interview. It tries the answer on a copy of the draft, has the judge decide on that
// copy as on a real submission, and then keeps it or asks again.
package guide

import (
	"slices"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/cmd/internal/prompt"
	"gsub/site"
	"gsub/wrap"
)

// View shows what is not a question.
type View interface {
	Note(text string)
	Refusal(text string)
	Warning(finding check.Finding)
	Review(script string, best offer.Offer)
}

// Guide is one conversation. Call a Start method if the job is known, and then Run.
type Guide struct{ interview interview }

// Setting is what a conversation takes place in.
type Setting struct {
	Input    advise.Input // all but the request; its Grammar has the site's plugins
	Call     wrap.Call    // the surroundings of the submission
	Home     string
	IsFolder func(path string) bool
	// WithFiles lets a decision see the files, commands and modules of its request, as they are now.
	WithFiles func(advise.Input) advise.Input
	View      View
	Replace   func(path, text string) error // overwrites a file in one step
}

// Result is what the user settled on. The zero Result means that they quit.
type Result struct {
	Script string
	Saved  string // the file that holds it, if any
	Submit bool
}

// New prepares a conversation.
func New(s Setting) *Guide {
	return &Guide{interview{
		dialog: dialog{view: s.View},
		judge:  judge{input: s.Input, call: s.Call, withFiles: s.WithFiles},
		folder: folder{home: s.Home, exists: s.IsFolder, replace: s.Replace},
	}}
}

// StartCommand takes the job's command from words that a shell has split.
func (g *Guide) StartCommand(words []string) error { return startWords(&g.interview, words) }

// StartFile starts from a batch script, or from the command that runs some other program.
func (g *Guide) StartFile(path string) error { return startFile(&g.interview, path, isShellScript) }

// Run asks the questions, and saves the script if told to. It submits nothing.
func (g *Guide) Run(prompter prompt.Prompter) (Result, error) {
	in := &g.interview
	in.prompter = prompter
	in.view.Note("Enter takes the answer in [brackets]. Ctrl-C quits.")
	if in.draft.command == "" && in.draft.source == "" {
		if err := askCommand(in); err != nil {
			return Result{}, err
		}
	}
	if err := askRequest(in); err != nil {
		return Result{}, err
	}
	return review(in)
}

// An interview is the state of a conversation.
type interview struct {
	dialog
	judge  judge
	folder folder
	draft  draft
}

// A question changes the interview's draft. Its only error is a cancellation or a broken terminal.
type question func(*interview) error

func askRequest(in *interview) error { return in.ask(askAccount, askResources, askName) }

func askResources(in *interview) error { return in.ask(askGPUs, askSize, askTime) }

func (in *interview) ask(questions ...question) error {
	for _, ask := range questions {
		if err := ask(in); err != nil {
			return err
		}
	}
	return nil
}

// asking makes of questions what a line of a menu does.
func (in *interview) asking(questions ...question) func() error {
	return func() error { return in.ask(questions...) }
}

// accept makes next the draft, unless the trial that stands for it cannot run or the user heeds its warnings.
func (in *interview) accept(j judge, next, trial draft) error {
	neverMeant := []string{"bad-script", "literal-variable", "log-folder-missing"}
	problems := j.problems(trial, site.Warn)
	for _, f := range problems {
		if f.Level > site.Warn || slices.Contains(neverMeant, f.ID) {
			return refusal(f)
		}
	}
	for _, f := range problems {
		in.view.Warning(f)
		next = next.skipping(f.ID)
	}
	if len(problems) > 0 {
		err := in.menu("Keep this answer?", 0,
			action{"change it", "", func() error { return errAgain }},
			action{"keep it", "and turn this warning off in the script", nothing})
		if err != nil {
			return err
		}
	}
	in.draft = next
	return nil
}

// acceptAlone is accept for an answer that is not to blame for what was wrong before it.
func (in *interview) acceptAlone(next draft) error {
	return in.accept(in.judge.ignoring(in.judge.sharedWarnings(in.draft)), next, next)
}
