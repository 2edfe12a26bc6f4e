package cmd

// The rules for all output:
//
//   - A submission's stdout is sbatch's alone. gsub's lines go to stderr, and only where a
//     person reads it, except for a denial and the reason for a sure refusal.
//   - Messages start with "gsub:", in lower case, and have no full stop.
//   - Every value that is printed passes through visible, so no text becomes an escape code.
//   - Colours are fixed, since asking a terminal for its own can stall, and add nothing to the text.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"gsub/internal/phrase"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// textWidth is where prose is folded, so that it reads well in 80 columns.
const textWidth = 79

// screen is one output stream.
type screen struct {
	io.Writer
	terminal bool
	columns  int                // 0 where lines may have any length
	renderer *lipgloss.Renderer // nil for plain text
}

func stdout() screen { return newScreen(os.Stdout, syscall.Stdout) }

func stderr() screen { return newScreen(descriptor(syscall.Stderr), syscall.Stderr) }

func newScreen(w io.Writer, fd int) screen {
	s := screen{Writer: w, terminal: term.IsTerminal(fd)}
	if s.terminal {
		s.columns, _, _ = term.GetSize(fd)
	}
	if s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		s.renderer = lipgloss.NewRenderer(w, termenv.WithProfile(termenv.ANSI))
		s.renderer.SetColorProfile(termenv.ANSI)
	}
	return s
}

// descriptor writes without os.File, which would end gsub with SIGPIPE, before it has submitted, if nobody reads.
type descriptor int

func (d descriptor) Write(p []byte) (written int, err error) {
	for written < len(p) && (err == nil || errors.Is(err, syscall.EINTR)) {
		var n int
		n, err = syscall.Write(int(d), p[written:])
		written += max(n, 0)
	}
	return written, err
}

// tone is one of the terminal's own eight colours, or a weight.
type tone string

const (
	plain  tone = ""
	bold   tone = "bold"
	faint  tone = "faint"
	red    tone = "1"
	green  tone = "2"
	yellow tone = "3"
	blue   tone = "4"
	cyan   tone = "6"
)

// painted is text that is already safe to print, and may hold gsub's own colours.
type painted string

func (s screen) paint(t tone, text string) painted {
	text = phrase.Visible(text)
	if s.renderer == nil || t == plain {
		return painted(text)
	}
	style := s.renderer.NewStyle()
	switch t {
	case bold:
		style = style.Bold(true)
	case faint:
		style = style.Faint(true)
	default:
		style = style.Foreground(lipgloss.Color(t))
	}
	return painted(style.Render(text))
}

// line prints one line. Whatever is not a number or painted is made safe first.
func (s screen) line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case painted, int, int64, float64:
			safe[i] = arg
		default:
			safe[i] = phrase.Visible(fmt.Sprint(arg))
		}
	}
	_, _ = io.WriteString(s, strings.TrimRight(fmt.Sprintf(format, safe...), " ")+"\n")
}

// say prints a message under the program's name.
func (s screen) say(format string, args ...any) { s.line("gsub: "+format, args...) }

// prose prints a paragraph, folded at textWidth.
func (s screen) prose(indent, text string) {
	for _, line := range fold(text, textWidth-len(indent)) {
		s.line("%s%s", indent, line)
	}
}

// hanging prints text between a head and a tail. A terminal gets it folded, with later lines indented.
func (s screen) hanging(head painted, indent int, text string, tail painted) {
	line := head
	words := []painted{s.paint(plain, text)}
	if s.columns > 0 {
		words = nil
		for word := range strings.SplitSeq(phrase.Visible(text), " ") {
			words = append(words, painted(word))
		}
	}
	if tail != "" {
		words = append(words, tail)
	}
	for _, word := range words {
		if s.columns > 0 && lipgloss.Width(string(line+" "+word)) >= s.columns {
			s.line("%s", line)
			line = pad("", indent-1)
		}
		line += " " + word
	}
	s.line("%s", line)
}

// fold breaks text at spaces alone, so that an option is never split.
func fold(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if n := len(lines) - 1; n >= 0 && lipgloss.Width(lines[n])+1+lipgloss.Width(word) <= width {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// pad fills text out to a width in columns.
func pad(text painted, width int) painted {
	return text + painted(strings.Repeat(" ", max(0, width-lipgloss.Width(string(text)))))
}

// shorten cuts the middle out of text that is too long to read, such as a list of hosts.
func shorten(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	return string(runes[:width-width/3-3]) + "..." + string(runes[len(runes)-width/3:])
}

// json prints a report. Control characters that JSON allows raw are escaped too.
func (s screen) json(report any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(report); err != nil {
		return err
	}
	var safe strings.Builder
	for _, r := range text.String() {
		if r >= 0x7f && r <= 0x9f {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(s, safe.String())
	return err
}
