package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

// maxDiffLines keeps a long script with Windows line ends from scrolling the findings away.
const maxDiffLines = 200

func fixScript(out screen, source job.Script) error {
	if source.Path == "" {
		return errors.New("--fix needs a script in a file")
	}
	fixed, changes := script.Fix(source.Text)
	if fixed == source.Text {
		out.line("%s: nothing that gsub can repair", source.Name)
		return nil
	}
	lines := diffLines(source, fixed)
	if err := replaceFile(source.Path, fixed); err != nil {
		return fmt.Errorf("cannot repair %s: %w", source.Name, err)
	}
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		colour := map[string]tone{"+": green, "-": red, "@": cyan}[line[:min(1, len(line))]]
		out.line("%s", out.paint(colour, line))
	}
	if len(lines) > maxDiffLines {
		out.line("... and %d more lines of the diff", len(lines)-maxDiffLines)
	}
	for _, change := range changes {
		out.line("fixed %s: %s", source.Name, change)
	}
	out.line("")
	return nil
}

// diffLines compares the texts as they are shown, since udiff takes only UTF-8 and a script may hold any bytes.
func diffLines(source job.Script, fixed string) []string {
	if strings.Contains(source.Text, "\x00") {
		return nil // it was UTF-16, so no line is as it was
	}
	shown := func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = phrase.Visible(line)
		}
		return strings.Join(lines, "\n")
	}
	name := phrase.Visible(source.Name)
	return strings.Split(strings.TrimSuffix(udiff.Unified(name, name, shown(source.Text), shown(fixed)), "\n"), "\n")
}

// replaceFile gives a file new text. It writes in place, which alone keeps the owner, the ACL and every link.
// A signal waits until the file is whole, and a write that fails is undone.
func replaceFile(path, text string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	defer holdSignals()()
	return overwrite(file, old, []byte(text))
}

// holdSignals puts off the signals that end gsub, until the function that it returns is called.
func holdSignals() (deliver func()) {
	held := make(chan os.Signal, 1)
	signal.Notify(held, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	return func() {
		signal.Stop(held)
		select {
		case received := <-held:
			_ = syscall.Kill(os.Getpid(), received.(syscall.Signal))
		default:
		}
	}
}

// rewritable is the part of os.File that overwrite needs.
type rewritable interface {
	io.WriteSeeker
	Truncate(size int64) error
	Sync() error
}

func overwrite(file rewritable, old, text []byte) error {
	writeAt := func(data []byte, offset int) (int, error) { // File.WriteAt does not count a write that fails halfway
		if _, err := file.Seek(int64(offset), io.SeekStart); err != nil {
			return 0, err
		}
		return file.Write(data)
	}
	// What makes the file longer goes first, so that a full disk shows before any old byte is lost.
	common, touched := min(len(old), len(text)), 0
	_, err := writeAt(text[common:], common)
	if err == nil {
		err = file.Sync()
	}
	if err == nil {
		if touched, err = writeAt(text[:common], 0); err == nil {
			touched, err = len(old), errors.Join(file.Truncate(int64(len(text))), file.Sync())
		}
	}
	if err == nil {
		return nil
	}
	_, undoErr := writeAt(old[:touched], 0)
	if errors.Join(undoErr, file.Truncate(int64(len(old)))) != nil {
		return fmt.Errorf("%w; the file may be partly rewritten", err)
	}
	return fmt.Errorf("%w; the file is as it was", err)
}
