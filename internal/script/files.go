package script

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Files reads the files that a job sources or runs.
type Files interface {
	// ReadFile returns the text of a regular file. For a binary, or a file of more than
	// limit bytes, it returns the first bytes and an error. It must not wait for long.
	ReadFile(path string, limit int) (string, error)
}

// The limits on what is followed. Past any of them a file is unread.
const (
	firstBytes   = 512
	maxFileDepth = 4
	maxFiles     = 32
	maxFileSize  = 1 << 20
	maxAllFiles  = 2 << 20 // bytes in all
)

// files is what the reader has seen of other files than the job's script.
type files struct {
	disk   Files // nil where no files are read
	budget *budget

	read       map[string]*source // by absolute path
	written    map[string]bool    // the names, without their folders, of files that the job writes
	texts      map[string]string  // by the name that messages use
	bytes      int
	shellCode  []string
	otherCode  []string
	someUnsure bool   // a shell script was only searched, and its commands are not listed
	unread     string // why the first file that was not read was not
}

// calledFile is a shell script that a command starts. Its source is nil for any other file.
type calledFile struct {
	*source
	name  string // for messages
	typed string // as the command has it
	sure  bool   // it is the very text that the job will run
}

// locate returns the absolute path of a name in a folder, or "". The path is only likely unless it is sure.
func locate(dir, name string) (file string, sure bool) {
	file = name
	if !path.IsAbs(strings.TrimPrefix(name, guessed)) {
		file = dir + "/" + name
	}
	sure = isKnown(file)
	file = strings.ReplaceAll(file, guessed, "")
	lacksFolder := dir == "" && !path.IsAbs(name)
	if !isKnown(file) || !path.IsAbs(file) || name == "" || lacksFolder {
		return "", false
	}
	return path.Clean(file), sure
}

// peek reads the start of a file, which is enough to tell a script from a binary.
func (f *files) peek(file string) (string, error) {
	f.budget.words++
	return f.disk.ReadFile(file, firstBytes)
}

// mayExist is false only for a file that is surely absent, or where no files are read.
func (f *files) mayExist(file string) bool {
	if f.disk == nil {
		return false
	}
	_, err := f.peek(file)
	return !isAbsent(err)
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// open reads a file that a command starts with a shell or, if that is "", by the file's own #! line or suffix.
// It keeps the code of any language for searching, and notes a file that could not be read.
func (s *shellState) open(c Command, name Word, shell string) calledFile {
	if s.files.disk == nil || s.isSpent() {
		return calledFile{}
	}
	file, sure := locate(c.likelyDir, name.Text)
	if file == "" || name.Pattern {
		if !s.installed { // the wrapper of an installed program goes on to that program
			s.files.giveUp(cmp.Or(name.Typed, "a script"), "its name is known only when the job runs")
		}
		return calledFile{}
	}
	shown := strings.TrimPrefix(file, s.setting.Dir+"/")
	loaded, seen := s.files.read[file]
	if !seen {
		loaded = s.files.load(file, shown, shell)
	}
	if loaded == nil || loaded.tree == nil {
		return calledFile{}
	}
	if s.fileDepth == maxFileDepth {
		s.files.giveUp(shown, fmt.Sprintf("it is more than %d scripts deep", maxFileDepth))
		return calledFile{}
	}
	run := *loaded
	run.shell = cmp.Or(shell, loaded.shell)
	return calledFile{source: &run, name: shown, typed: name.Text, sure: sure && !s.files.written[BaseName(file)]}
}

func (f *files) load(file, shown, shell string) *source {
	if !hasScriptSuffix(file) {
		if start, _ := f.peek(file); isBinary(start) {
			return nil
		}
	}
	f.budget.words++
	text, err := f.disk.ReadFile(file, maxFileSize)
	var pathError *fs.PathError
	switch {
	case isAbsent(err), isBinary(text):
		return nil
	case errors.As(err, &pathError):
		f.giveUp(shown, pathError.Err.Error())
		return nil
	case err != nil:
		f.giveUp(shown, err.Error())
		return nil
	case len(f.read) == maxFiles || f.bytes+len(text) > maxAllFiles:
		f.giveUp(shown, fmt.Sprintf("it is past the limit of %d files and %d MiB in all", maxFiles, maxAllFiles>>20))
		return nil
	}

	text = strings.TrimPrefix(text, byteOrderMark)
	s := parse(text, cmp.Or(shell, interpreter(text), languageOf(file)))
	if f.read == nil {
		f.read, f.texts = map[string]*source{}, map[string]string{}
	}
	f.read[file], f.texts[shown] = s, text
	f.bytes += len(text)
	if s.tree != nil {
		f.shellCode = append(f.shellCode, s.code)
	} else {
		f.otherCode = append(f.otherCode, s.code)
	}
	if s.unread != "" {
		f.giveUp(shown, s.unread)
	}
	return s
}

// isBinary looks only at the start, since an installer is a script with an archive after it.
func isBinary(text string) bool {
	return !strings.HasPrefix(text, "#!") && strings.Contains(text[:min(len(text), firstBytes)], "\x00")
}

// languageOf names the language of a file that has no #! line, or returns "" for a shell's.
func languageOf(file string) string {
	switch name := BaseName(file); {
	case strings.HasSuffix(name, ".csh"):
		return "csh"
	case hasShellSuffix(name):
		return ""
	case hasScriptSuffix(name) || strings.HasSuffix(name, "file"): // Makefile, Snakefile
		return "other"
	}
	return ""
}

func (f *files) giveUp(name, why string) {
	f.unread = cmp.Or(f.unread, fmt.Sprintf("the job runs %s, which gsub did not read: %s", name, why))
}

// noteWrites keeps the names of the files that a command makes or changes. What is there now may be an old copy.
func (f *files) noteWrites(c Command) {
	note := func(w Word) {
		if f.written == nil {
			f.written = map[string]bool{}
		}
		f.written[BaseName(w.Text)] = true
	}
	for _, redirect := range c.Redirects {
		if strings.Contains(redirect.Op, ">") {
			note(redirect.Target)
		}
	}
	if Among(c.name(), "cp mv ln sed tee rsync wget curl apptainer singularity") {
		for _, arg := range c.Args() {
			note(arg)
		}
	}
}

// noteUnsure lets the mere mentions in a script count, since its commands are not listed.
func (f *files) noteUnsure(s *source) {
	if !slices.Contains(f.otherCode, s.code) {
		f.otherCode = append(f.otherCode, s.code)
	}
	f.someUnsure = true
}
