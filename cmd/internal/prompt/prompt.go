// Package prompt asks a person questions at a terminal. It is the only importer of survey.
package prompt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// errNoTerminal says that there is nobody to ask.
var errNoTerminal = errors.New("stdin or stderr is not a terminal")

// ErrCancelled is the answer after Ctrl-C, Ctrl-D, a hang-up or a signal to end.
var ErrCancelled = errors.New("cancelled")

// Choice is one line of a menu.
type Choice struct{ Label, Detail string }

// Prompter asks one question at a time. The caller's text must be safe to print.
type Prompter interface {
	// Text returns a line, or usual for an empty one.
	Text(question, usual string) (string, error)
	// Choose returns an index into choices. The one at usual is selected at first.
	Choose(question string, choices []Choice, usual int) (int, error)
}

// Terminal is a Prompter that holds the terminal until it is closed.
type Terminal struct {
	Prompter
	keys    *keyboard
	saved   *term.State
	release context.CancelFunc
}

// Check returns errNoTerminal unless Open can work.
func Check(in, out *os.File) error {
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return errNoTerminal
	}
	return nil
}

// Open takes over the terminal. Until Close, a signal cancels the question in place of ending the process.
func Open(in, out *os.File) (*Terminal, error) {
	saved, err := term.GetState(int(in.Fd()))
	if err != nil {
		return nil, errNoTerminal
	}
	ctx, release := signal.NotifyContext(context.Background(),
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	t := &Terminal{keys: &keyboard{in: in, out: out, signalled: ctx.Done()}, saved: saved, release: release}
	if os.Getenv("TERM") != "dumb" && t.keys.unbuffer() == nil && t.keys.answersQueries() {
		t.Prompter = newMenus(t.keys)
		return t, nil
	}
	t.Prompter = lines{t.keys}
	return t, term.Restore(int(in.Fd()), saved)
}

// Close gives the terminal back as it was.
func (t *Terminal) Close() {
	_ = term.Restore(int(t.keys.Fd()), t.saved) // fails after a hang-up
	t.release()
}
