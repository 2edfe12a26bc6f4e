package wrap

import (
	"bytes"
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

	trail trail // to leave for the next gsub; empty if none can follow
}

// FindSbatch returns the named program if there is one, or else the first sbatch on PATH.
// It skips links to gsub and copies of it, and any wrapper that this very call has been through.
func FindSbatch(named, pathVar string) (Sbatch, error) {
	candidates := sbatchCandidates(named, pathVar)
	if len(candidates) == 0 {
		return Sbatch{}, ErrNoSbatch
	}
	if len(candidates) == 1 && !IsScript(candidates[0].path) {
		return Sbatch{Path: candidates[0].path}, nil
	}
	been := readTrail()
	for _, c := range candidates {
		if id := fileID(c.info); !slices.Contains(been, id) {
			return Sbatch{Path: c.path, Again: len(been) > 0, trail: append(been, id)}, nil
		}
	}
	return Sbatch{}, ErrOnlyWrappers
}

type candidate struct {
	path string
	info fs.FileInfo
}

// sbatchCandidates puts those after gsub's own link on PATH first: a wrapper before it has had its turn.
func sbatchCandidates(named, pathVar string) []candidate {
	const self = "/proc/self/exe"
	own, _ := os.Stat(self)
	var preferred, before, after []candidate
	list := &before
	consider := func(path string, into *[]candidate) (isGsub bool) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || unix.Access(path, unix.X_OK) != nil {
			return false
		}
		if own != nil && (os.SameFile(own, info) || own.Size() == info.Size() && bytes.Equal(head(self, 4096), head(path, 4096))) {
			return true
		}
		if target, err := os.Readlink(path); err == nil && filepath.Base(target) == "gsub" {
			return true
		}
		if !slices.ContainsFunc(slices.Concat(preferred, before, after), func(c candidate) bool { return os.SameFile(c.info, info) }) {
			*into = append(*into, candidate{path, info})
		}
		return false
	}
	if named != "" {
		consider(named, &preferred)
	}
	for _, dir := range filepath.SplitList(pathVar) {
		if dir == "" {
			dir = "."
		}
		if consider(dir+"/sbatch", list) {
			list = &after
		}
	}
	return slices.Concat(preferred, after, before)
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
