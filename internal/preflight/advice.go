package preflight

import (
	"fmt"
	"path/filepath"
	"strings"

	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

func correctPath(l location) string { return "correct the path; the job will look for " + l.path() }

func makeFolder(l location) string {
	return "make it first: mkdir -p " + phrase.ShellWord(l.path())
}

// fileAdvice suggests what a name may have been meant for.
func (f *files) fileAdvice(name string, l location, otherwise string) string {
	isIn := func(folder string) bool {
		return filepath.IsAbs(folder) && !filepath.IsAbs(name) && f.exists(filepath.Join(folder, name))
	}
	fullPath := func(folder string) string { return phrase.ShellWord(filepath.Join(folder, name)) }
	switch {
	case isInSpool(l.path()):
		return spoolAdvice
	case strings.HasPrefix(name, "~/"):
		return "write $HOME for ~, which is not expanded here"
	case isIn(f.startFolder):
		return "the script has left the folder that holds it; write " + fullPath(f.startFolder)
	case isIn(f.scriptFolder) && f.hasChdir:
		return "it is beside the script, but --chdir starts the job elsewhere; write " + fullPath(f.scriptFolder)
	case isIn(f.scriptFolder):
		return "it is beside the script, but a job starts where it is submitted; submit from there: cd " +
			phrase.ShellWord(f.scriptFolder)
	}
	switch meant, found := f.nearestPath(name, l); {
	case !found:
		return otherwise
	case script.Among(strings.TrimPrefix(meant, name), ".c .cc .cpp .cxx .cu .f .f90 .F90 .go .rs"):
		return "compile it first, from " + meant
	default:
		return fmt.Sprintf("did you mean %s?", meant)
	}
}

// maxNames is the size of the largest folder in which a similar name is sought.
const maxNames = 20_000

// nearestPath mends the first part of a name that does not exist.
func (f *files) nearestPath(name string, l location) (string, bool) {
	wrong, below, _ := strings.Cut(l.rest, "/")
	start, endsSo := strings.CutSuffix(filepath.Clean(name), l.rest)
	names := f.names(l.existing)
	if !endsSo || len(names) > maxNames {
		return "", false
	}
	meant, found := nearest.Slip(wrong, names)
	if !found || !f.exists(filepath.Join(l.existing, meant, below)) {
		return "", false
	}
	if strings.HasPrefix(name, "./") {
		start = "./" + start
	}
	return start + filepath.Join(meant, below), true
}

// NearestFile returns the file that a name, which is not in the folder of submission, may have been meant for.
func (in Inspector) NearestFile(name string) (string, bool) {
	f := newFiles(in)
	path, known := f.absolute(in.SubmitDir, script.Word{Text: name})
	l, err := f.locate(path)
	if !known || err != nil || l.rest == "" {
		return "", false
	}
	return f.nearestPath(name, l)
}
