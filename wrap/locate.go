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
	"strings"

	"golang.org/x/sys/unix"

	"gsub/internal/job"
)

// ErrNoSbatch says that there is nothing to hand a job to.
var ErrNoSbatch = errors.New("sbatch is not on PATH")

// ErrOnlyWrappers says that each sbatch on PATH has called gsub back.
var ErrOnlyWrappers = errors.New("every sbatch on PATH is gsub, or a wrapper that calls gsub again")

// notFound is one of those errors, for any command.
type notFound struct {
	error
	command job.Command
}

func (e notFound) Error() string {
	return strings.Replace(e.error.Error(), "sbatch", e.command.String(), 1)
}
func (e notFound) Unwrap() error { return e.error }

// Sbatch is the program that gsub hands a job to: sbatch, srun or salloc.
type Sbatch struct {
	Path string
	// Again is set if this call came back from a wrapper that gsub handed it to. It has its additions.
	Again bool

	command job.Command
	name    string // its argv[0], if that is not the command's own
	trail   trail  // to leave for the next gsub
}

// FindSbatch returns the named program if there is one, or else the first sbatch on PATH.
// It skips links to gsub and copies of it, and any wrapper that this very call has been through.
func FindSbatch(named, pathVar string) (Sbatch, error) { return Grammar{}.Find(named, pathVar) }

// Find is FindSbatch for any command. srun and salloc are sought beside the named sbatch.
func (g Grammar) Find(named, pathVar string) (Sbatch, error) {
	name := g.Command.String()
	if named != "" && g.Command != job.Sbatch {
		named = filepath.Dir(named) + "/" + name
	}
	paths := []string{named}
	for _, dir := range filepath.SplitList(pathVar) {
		paths = append(paths, cmp.Or(dir, ".")+"/"+name)
	}
	own, _ := os.Stat(self)
	asLink := len(os.Args) > 0 && filepath.Base(os.Args[0]) == name
	isLink := func(path string) bool {
		info, ok := program(path)
		return ok && isGsub(path, info, own)
	}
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
		been, id := readTrail(g.Command, script || asLink), fileID(info)
		found := Sbatch{Path: path, Again: len(been) > 0, command: g.Command, trail: append(been, id)}
		// A wrapper that stands before gsub's link on PATH is what called it.
		mayBeCaller := script && asLink && i > 0 && !pastLink
		switch {
		case slices.Contains(been, id):
			err = ErrOnlyWrappers
		case mayBeCaller && slices.ContainsFunc(paths[i:], isLink):
			deferred = append(deferred, found)
		default:
			return found, nil
		}
	}
	if len(deferred) > 0 {
		return deferred[0], nil
	}
	if g.Command != job.Sbatch {
		err = notFound{err, g.Command}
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
	if own != nil && os.SameFile(own, info) {
		return true
	}
	if own != nil && own.Size() == info.Size() && bytes.Equal(head(self, 4096), head(path, 4096)) {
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
