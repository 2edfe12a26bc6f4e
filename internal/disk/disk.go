// Package disk looks at a user's files under a deadline, so that a hung mount never holds a submission.
//
// Only an error that is fs.ErrNotExist says that a file is absent. After any other, the file is unknown.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// The reasons for which a file that may be there was not read.
var (
	ErrTimeout    = errors.New("the file system did not answer in time")
	ErrNotRegular = errors.New("it is not a regular file")
	ErrTooLarge   = errors.New("it is too large")
)

// Disk is the file system, with a budget of time for all calls together. It serves one goroutine at a time.
type Disk struct {
	left  time.Duration
	texts map[request]answer[string]
}

type request struct {
	path  string
	limit int
}

type answer[T any] struct {
	value T
	err   error
}

// New returns a Disk whose calls fail at once with ErrTimeout when together they have taken the budget.
func New(budget time.Duration) *Disk { return &Disk{left: budget} }

// Within runs look for as long as the budget lasts. A look that hangs is left behind,
// so it must not use the Disk, or write to anything that its caller reads.
func Within[T any](d *Disk, look func() (T, error)) (T, error) {
	var none T
	if d.left <= 0 {
		return none, ErrTimeout
	}
	start := time.Now()
	done := make(chan answer[T], 1)
	go func() {
		value, err := look()
		done <- answer[T]{value, err}
	}()
	timer := time.NewTimer(d.left)
	defer timer.Stop()
	select {
	case got := <-done:
		d.left -= time.Since(start)
		return got.value, got.err
	case <-timer.C:
		d.left = 0
		return none, ErrTimeout
	}
}

// Stat is os.Stat.
func (d *Disk) Stat(path string) (fs.FileInfo, error) {
	return Within(d, func() (fs.FileInfo, error) { return os.Stat(path) })
}

// ReadDir is os.ReadDir.
func (d *Disk) ReadDir(path string) ([]fs.DirEntry, error) {
	return Within(d, func() ([]fs.DirEntry, error) { return os.ReadDir(path) })
}

// ReadFile returns the text of a regular file of at most limit bytes. Of a larger one it returns
// the first bytes, which tell a script from a binary, with ErrTooLarge. It reads each file once.
func (d *Disk) ReadFile(path string, limit int) (string, error) {
	key := request{path, limit}
	got, known := d.texts[key]
	if !known {
		got.value, got.err = Within(d, func() (string, error) { return readRegular(path, limit) })
		if d.texts == nil {
			d.texts = map[request]answer[string]{}
		}
		d.texts[key] = got
	}
	return got.value, got.err
}

func readRegular(path string, limit int) (string, error) {
	// Merely opening a pipe or a device has effects, so the kind is looked at first.
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", ErrNotRegular
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()

	const firstBytes = 512
	wanted := int64(limit) + 1
	if info.Size() > int64(limit) {
		wanted = min(wanted, firstBytes)
	}
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(file, wanted)); err != nil {
		return "", err
	}
	if info.Size() > int64(limit) || text.Len() > limit {
		return text.String(), ErrTooLarge
	}
	return text.String(), nil
}
