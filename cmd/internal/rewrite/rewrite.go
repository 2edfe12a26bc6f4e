// Package rewrite gives a user's file new text, and leaves it either whole or as it was.
package rewrite

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// File gives a file new text. It writes in place, which alone keeps the owner, the ACL and every link.
// A signal waits until the file is whole, and a write that fails is undone.
func File(path, text string) error {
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

// CheckWritable tells whether OrCreate could write the path, and leaves no trace.
func CheckWritable(path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case err == nil:
		err = unix.Access(path, unix.R_OK|unix.W_OK)
	default:
		err = unix.Access(filepath.Dir(path)+"/", unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// OrCreate is File for one that may not exist yet.
func OrCreate(path, text string) error {
	defer holdSignals()()
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(file.Close(), File(path, text)); err == nil {
		return nil
	} else if missing != nil {
		_ = os.Remove(path)
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
