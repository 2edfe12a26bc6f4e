// Package ui does all printing. Its rules:
//
//   - A submission's stdout is sbatch's alone. gsub's lines go to stderr, and only where a
//     person reads it, except for a denial and the reason for a sure refusal.
//   - Messages start with "gsub:", in lower case, and have no full stop.
//   - Every value that is printed passes through phrase.Visible, so no text becomes an escape code.
//   - On a terminal, lines fold at spaces. A command stays whole, so that it can be pasted: see fold.go.
//   - Colours are fixed, since asking a terminal for its own can stall, and add nothing to the text.
package ui

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"gsub/internal/phrase"
)

// Screen is one output stream. With only its Writer set, it prints plain text.
type Screen struct {
	io.Writer
	Terminal bool
	Columns  int // 0 where lines may have any length

	redraws  bool // a line can be written over
	coloured bool
}

// NewScreen prints to w, in the way that suits the file descriptor behind it.
func NewScreen(w io.Writer, fd int, getenv func(string) string) Screen {
	s := Screen{Writer: w, Terminal: term.IsTerminal(fd)}
	if !s.Terminal {
		return s
	}
	s.Columns, _, _ = term.GetSize(fd)
	s.redraws = getenv("TERM") != "dumb"
	s.coloured = s.redraws && getenv("NO_COLOR") == ""
	return s
}

// Descriptor writes without os.File, which would end gsub with SIGPIPE, before it has submitted, if nobody reads.
type Descriptor int

func (d Descriptor) Write(p []byte) (written int, err error) {
	for written < len(p) && (err == nil || errors.Is(err, syscall.EINTR)) {
		var n int
		n, err = syscall.Write(int(d), p[written:])
		written += max(n, 0)
	}
	return written, err
}

// Tone is the terminal's code for one of its own eight colours, or for a weight.
// The libraries of styles would add their start-up time to every submission.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Bold   Tone = "1"
	Faint  Tone = "2"
	Red    Tone = "31"
	Green  Tone = "32"
	Yellow Tone = "33"
	Blue   Tone = "34"
	Cyan   Tone = "36"
)

// Painted is text that is already safe to print, and may hold gsub's own colours.
type Painted string

// Width is how many columns the text takes.
func (p Painted) Width() int {
	width := 0
	for i, piece := range strings.Split(string(p), "\x1b[") {
		if i > 0 {
			_, piece, _ = strings.Cut(piece, "m") // the end of a tone's code
		}
		width += uniseg.StringWidth(piece)
	}
	return width
}

// Paint makes text safe, and gives it a tone where the screen shows one.
func (s Screen) Paint(tone Tone, text string) Painted {
	text = phrase.Visible(text)
	if !s.coloured || tone == Plain || text == "" {
		return Painted(text)
	}
	return Painted("\x1b[" + string(tone) + "m" + text + "\x1b[0m")
}

// Line prints one line, and never folds it. Whatever is not a number or Painted is made safe first.
func (s Screen) Line(format string, args ...any) {
	_, _ = io.WriteString(s, strings.TrimRight(sprintSafe(format, args), " ")+"\n")
}

func sprintSafe(format string, args []any) string {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Painted, int, int64, float64:
			safe[i] = arg
		default:
			safe[i] = phrase.Visible(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, safe...)
}

// Say prints a message under the program's name.
func (s Screen) Say(format string, args ...any) {
	const name = "gsub:"
	s.hang(name, len(name)+1, Painted(sprintSafe(format, args)), "")
}

// Progress writes over the last line of a terminal. Empty text clears it.
func (s Screen) Progress(text string) {
	if s.redraws {
		_, _ = io.WriteString(s, "\r\x1b[K"+phrase.Visible(text))
	}
}
