package wrap

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrNoSbatch says that there is nothing to hand a job to.
var ErrNoSbatch = errors.New("sbatch is not on PATH")

// ErrOnlyWrappers says that each sbatch on PATH has called gsub back.
var ErrOnlyWrappers = errors.New("every sbatch on PATH is gsub, or a wrapper that calls gsub again")

// Sbatch is the program that gsub hands a job to.
type Sbatch struct {
	Path string
	// Again is set if this call came back from a wrapper that gsub handed it to. It has its additions.
	Again bool

	trail trail // to leave for the next gsub
}

// FindSbatch returns the named program if there is one, or else the first sbatch on PATH.
// It skips links to gsub and copies of it, and any wrapper that this very call has been through.
func FindSbatch(named, pathVar string) (Sbatch, error) {
	paths := []string{named}
	for _, dir := range filepath.SplitList(pathVar) {
		paths = append(paths, cmp.Or(dir, ".")+"/sbatch")
	}
	own, _ := os.Stat(self)
	asSbatch := len(os.Args) > 0 && filepath.Base(os.Args[0]) == "sbatch"
	var deferred []Sbatch
	pastLink, err := false, ErrNoSbatch
	for i, path := range paths {
		info, ok := program(path)
		if !ok {
			continue
		}
		if isGsub(path, info, own) {
			pastLink = true
			continue
		}
		script := IsScript(path)
		been, id := readTrail(script || asSbatch), fileID(info)
		found := Sbatch{Path: path, Again: len(been) > 0, trail: append(been, id)}
		switch {
		case slices.Contains(been, id):
			err = ErrOnlyWrappers
		// A wrapper that stands before gsub's link on PATH is what called it.
		case script && asSbatch && i > 0 && !pastLink && slices.ContainsFunc(paths[i:], func(later string) bool {
			info, ok := program(later)
			return ok && isGsub(later, info, own)
		}):
			deferred = append(deferred, found)
		default:
			return found, nil
		}
	}
	if len(deferred) > 0 {
		return deferred[0], nil
	}
	return Sbatch{}, err
}

const self = "/proc/self/exe"

func program(path string) (fs.FileInfo, bool) {
	info, err := os.Stat(path)
	return info, err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// isGsub reports whether a program is this one, a copy of it, or a link to another gsub. own may be nil.
func isGsub(path string, info, own fs.FileInfo) bool {
	if own != nil && (os.SameFile(own, info) || own.Size() == info.Size() && bytes.Equal(head(self, 4096), head(path, 4096))) {
		return true
	}
	target, err := os.Readlink(path)
	return err == nil && filepath.Base(target) == "gsub"
}

// IsScript reports whether a regular file starts with #!.
func IsScript(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && string(head(path, 2)) == "#!"
}

// head returns the start of a file. A Go program's holds its build id.
func head(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, size))
	return data
}
