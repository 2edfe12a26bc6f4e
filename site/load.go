package site

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxSize bounds the work that a rules file can add to a submission.
const maxSize = 1 << 20

// Find returns the path of the rules file, or "" if there is none.
// A file named by GSUB_SITE is returned even if it is missing; /dev/null there means no file.
// The executable's links should be resolved.
func Find(getenv func(string) string, executable string) (path string, named bool) {
	switch path := getenv("GSUB_SITE"); path {
	case "":
	case os.DevNull:
		return "", false
	default:
		return path, true
	}
	const system = "/etc/gsub/site.toml"
	if executable != "" {
		if path := filepath.Join(filepath.Dir(filepath.Dir(executable)), system); present(path) {
			return path, false
		}
	}
	if present(system) {
		return system, false
	}
	return "", false
}

// present counts a file that cannot be reached, so that its owner hears of it.
func present(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// Load reads the rules file at path. Its results are those of Parse.
func Load(path string) (*Rules, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		return unreadable(path, errors.New("not a regular file"))
	}
	return Read(path, file)
}

// Read reads a rules file from a stream. Its results are those of Parse.
func Read(name string, from io.Reader) (*Rules, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxSize+1))
	if err != nil {
		return unreadable(name, err)
	}
	return Parse(name, data)
}

func unreadable(path string, err error) (*Rules, error) {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return &Rules{Path: path}, Errors{{File: path, Message: err.Error()}}
}
