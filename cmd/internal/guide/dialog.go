package guide

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"gsub/cmd/internal/prompt"
	"gsub/internal/phrase"
)

// errAgain repeats a question with no more said.
var errAgain = errors.New("ask again")

// A dialog asks and tells, and knows nothing of jobs.
type dialog struct {
	prompter prompt.Prompter
	view     View
}

// askText asks until take accepts the answer. Any error of take but a cancellation is the reason for a refusal.
func (d dialog) askText(question, usual string, take func(answer string) error) error {
	shown := phrase.Visible(usual)
	for {
		answer, err := d.prompter.Text(question, shown)
		if err != nil {
			return err
		}
		answer = strings.TrimSpace(answer)
		if answer == shown || answer == "" {
			err = take(usual)
		} else if err = plainText(answer); err == nil {
			err = take(answer)
		}
		if !d.refused(err) {
			return err
		}
	}
}

// refused shows why an answer was not taken, and reports whether to ask again.
func (d dialog) refused(err error) bool {
	if err == nil || errors.Is(err, prompt.ErrCancelled) {
		return false
	}
	if !errors.Is(err, errAgain) {
		d.view.Refusal(err.Error())
	}
	return true
}

func plainText(text string) error {
	for _, r := range text {
		if r == utf8.RuneError || (r != '\t' && unicode.IsControl(r)) {
			return errors.New("that holds a control character, or a byte that is not UTF-8; type it again")
		}
	}
	return nil
}

// An action is a line of a menu, with what it does.
type action struct {
	label, detail string
	do            func() error
}

func nothing() error { return nil }

func (d dialog) menu(question string, usual int, actions ...action) error {
	choices := make([]prompt.Choice, len(actions))
	for i, a := range actions {
		choices[i] = prompt.Choice{Label: phrase.Visible(a.label), Detail: phrase.Visible(a.detail)}
	}
	chosen, err := d.prompter.Choose(phrase.Visible(question), choices, usual)
	if err != nil {
		return err
	}
	return actions[chosen].do()
}
