// Package guide turns a few answers into a batch script that fits the cluster.
package guide

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/cmd/internal/prompt"
	"gsub/internal/phrase"
	"gsub/wrap"
)

// View shows what is not a question.
type View interface {
	Note(text string)
	Refusal(text string)
	Warning(finding check.Finding)
	Review(script string, offer offer.Offer)
}

// Guide is one conversation. Set the exported fields, call a Start method if the job is known, and then Run.
type Guide struct {
	advise.Input // all but the request; its Grammar has the site's plugins

	Ask     prompt.Prompter
	View    View
	Call    wrap.Call                     // the surroundings of the submission
	Replace func(path, text string) error // overwrites a file in one step

	draft draft
	file  string // where to save, once that is chosen
	sized bool   // the draft's CPUs and memory are the user's own, and not a share that follows the GPUs
	// standing holds the findings that no answer about resources can cure. They wait for the review.
	standing map[string]bool
}

// Result is what the user settled on. The zero Result means that they quit.
type Result struct {
	Script string
	Saved  string // the file that holds it, if any
	Submit bool
}

// Run asks the questions, and saves the script if told to. It submits nothing.
func (g *Guide) Run() (Result, error) {
	var first []func() error
	if g.draft.command == "" && g.draft.source == "" {
		first = append(first, g.askCommand)
	}
	if err := inTurn(append(first, g.askAccount, g.askResources, g.askName)...); err != nil {
		return Result{}, err
	}
	return g.finish()
}

func (g *Guide) askResources() error { return inTurn(g.askGPUs, g.askSize, g.askTime) }

func inTurn(questions ...func() error) error {
	for _, ask := range questions {
		if err := ask(); err != nil {
			return err
		}
	}
	return nil
}

// errAgain repeats a question with no more said.
var errAgain = errors.New("ask again")

// insist asks until take accepts the answer. Any error of take but a cancellation is the reason for a refusal.
func (g *Guide) insist(question, usual string, take func(answer string) error) error {
	shown := phrase.Visible(usual)
	for {
		answer, err := g.Ask.Text(question, shown)
		if err != nil {
			return err
		}
		if answer = strings.TrimSpace(answer); answer == shown || answer == "" {
			err = take(usual)
		} else if err = plainText(answer); err == nil {
			err = take(answer)
		}
		if !g.refused(err) {
			return err
		}
	}
}

// refused shows why an answer was not taken, and reports whether to ask again.
func (g *Guide) refused(err error) bool {
	if err == nil || errors.Is(err, prompt.ErrCancelled) {
		return false
	}
	if !errors.Is(err, errAgain) {
		g.View.Refusal(err.Error())
	}
	return true
}

func plainText(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || r != '\t' && unicode.IsControl(r) }) {
		return errors.New("that holds a control character, or a byte that is not UTF-8")
	}
	return nil
}

// action is a line of a menu, with what it does.
type action struct {
	label, detail string
	do            func() error
}

func (g *Guide) menu(question string, usual int, actions ...action) error {
	choices := make([]prompt.Choice, len(actions))
	for i, a := range actions {
		choices[i] = prompt.Choice{Label: phrase.Visible(a.label), Detail: phrase.Visible(a.detail)}
	}
	i, err := g.Ask.Choose(phrase.Visible(question), choices, usual)
	if err != nil {
		return err
	}
	return actions[i].do()
}

func nothing() error { return nil }
