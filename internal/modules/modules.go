// Package modules tells what "module load" would find and do, for Lmod and Environment Modules, and runs neither.
//
// It errs on one side only: a module that either program could find is found, and every branch of a modulefile counts.
package modules

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxFileSize = 256 << 10
	maxFiles    = 1000 // modulefiles read for one job; past that their effects are unknown
)

// Files is the file system. Only an error that is fs.ErrNotExist says that a file is absent.
type Files interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string, limit int) (string, error)
}

// Effects is what the loaded modules may have done to the shell.
type Effects struct {
	Path      []string // the folders that they add to PATH
	Variables []string // the names of the other variables that they set
	Commands  []string // the shell functions and aliases that they define
	// PathUnknown is set where they add a folder to PATH whose name is not known.
	PathUnknown bool
	// Unread is set where they may have done anything.
	Unread bool
}

// Session follows the module commands of one job. It opens a modulefile only when an answer depends on it.
type Session struct {
	files  Files
	getenv func(name string) string

	folders        []string // MODULEPATH
	foldersUnknown bool     // there may be more
	pending        []string // modules that were loaded, and are not yet read
	read           map[string]bool
	listings       map[string]listing
	effects        Effects
}

// New starts from a shell with these variables.
func New(files Files, getenv func(name string) string) *Session {
	s := &Session{files: files, getenv: getenv, read: map[string]bool{}, listings: map[string]listing{}}
	s.Use(getenv("MODULEPATH"))
	return s
}

// Use adds the folders of a list such as MODULEPATH.
func (s *Session) Use(list string) {
	for _, folder := range filepath.SplitList(list) {
		switch {
		case folder == "" || slices.Contains(s.folders, folder):
		case !filepath.IsAbs(folder) || strings.Contains(folder, "$"):
			s.foldersUnknown = true
		default:
			s.folders = append(s.folders, folder)
		}
	}
}

// UseUnknown records that MODULEPATH has gained a folder whose name is not known.
func (s *Session) UseUnknown() { s.foldersUnknown = true }

// Load records that a module is loaded.
func (s *Session) Load(name string) { s.pending = append(s.pending, name) }

// Effects reads the modules that were loaded, with those that they load.
func (s *Session) Effects() Effects {
	for len(s.pending) > 0 {
		name := s.pending[0]
		s.pending = s.pending[1:]
		s.readModule(name)
	}
	return s.effects
}

// readModule reads every file that the name may stand for, since the site chooses the default among them.
func (s *Session) readModule(name string) {
	if s.read[name] || s.effects.Unread {
		return
	}
	s.read[name] = true
	paths, sure := s.filesOf(name)
	if !sure || len(paths) == 0 {
		s.effects.Unread = true
	}
	for _, file := range paths {
		if !s.read[file.path] {
			s.read[file.path] = true
			s.readFile(file)
		}
	}
}

func (s *Session) readFile(file modulefile) {
	text, err := s.files.ReadFile(file.path, maxFileSize)
	if err != nil || len(s.read) > 2*maxFiles { // each has an entry for its name too
		s.effects.Unread = true
		return
	}
	for _, action := range actionsOf(file, text, s.getenv) {
		s.apply(action)
	}
}

func (s *Session) apply(a action) {
	unknown := strings.Contains(a.name, unknownText)
	switch {
	case a.kind == doAnything || unknown:
		s.effects.Unread = true
	case a.kind == loadModule:
		s.readModule(a.name)
	case a.kind == defineCommand:
		s.effects.Commands = append(s.effects.Commands, a.name)
	case a.name == "MODULEPATH" && strings.Contains(a.value, unknownText):
		s.foldersUnknown = true
	case a.name == "MODULEPATH":
		s.Use(a.value)
	case a.name == "PATH" && strings.Contains(a.value, unknownText):
		s.effects.PathUnknown = true
	case a.name == "PATH":
		s.effects.Path = append(s.effects.Path, filepath.SplitList(a.value)...)
	default:
		s.effects.Variables = append(s.effects.Variables, a.name)
	}
}
