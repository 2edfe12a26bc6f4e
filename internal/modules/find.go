package modules

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxDepth bounds the folders under a module's name, where a link may lead in a circle.
const maxDepth = 4

// modulefile is one version of a module.
type modulefile struct {
	path string
	name string // in full, as "gcc/12"
}

// listing is the content of a folder. One that does not exist is empty.
type listing struct {
	entries []fs.DirEntry // in the order of their names
	unread  bool
}

func (s *Session) list(folder string) listing {
	found, seen := s.listings[folder]
	if !seen {
		entries, err := s.files.ReadDir(folder)
		found = listing{entries: entries, unread: err != nil && !isAbsent(err)}
		s.listings[folder] = found
	}
	return found
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// filesOf lists the modulefiles that a name may stand for. It is not sure if some folder could not be read.
func (s *Session) filesOf(name string) (files []modulefile, sure bool) {
	name, plain := plainName(name)
	if !plain {
		return nil, false
	}
	sure = true
	for _, folder := range s.folders {
		found, read := s.filesIn(folder, name)
		files, sure = append(files, found...), sure && read
	}
	return files, sure
}

// plainName reduces the spellings of a module to NAME or NAME/VERSION. Ranges, variants and paths are not plain.
func plainName(name string) (string, bool) {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".lua")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/default"), "/latest")
	isPath := strings.HasPrefix(name, "/") || strings.HasPrefix(name, "./") || strings.Contains(name, "..")
	isVariant := strings.HasPrefix(name, "+") || strings.ContainsAny(name, "@=~*? ")
	return name, name != "" && !isPath && !isVariant
}

func (s *Session) filesIn(folder, name string) (files []modulefile, sure bool) {
	for _, candidate := range []string{name, name + ".lua"} {
		full := filepath.Join(folder, candidate)
		info, err := s.files.Stat(full)
		switch {
		case err == nil && info.IsDir():
			return s.filesUnder(folder, name, "", maxDepth)
		case err == nil:
			return []modulefile{{full, name}}, true
		case !isAbsent(err):
			return nil, false
		}
	}
	parent, version := path.Split(name)
	if parent == "" {
		return nil, true
	}
	return s.filesUnder(folder, path.Clean(parent), version, maxDepth)
}

// filesUnder lists the versions of a module that start with the given one, which may be empty.
func (s *Session) filesUnder(folder, name, start string, depth int) (files []modulefile, sure bool) {
	found := s.list(filepath.Join(folder, name))
	sure = !found.unread && depth > 0
	for _, entry := range found.entries {
		if !sure || strings.HasPrefix(entry.Name(), ".") || !extends(entry.Name(), start) {
			continue
		}
		inner := path.Join(name, entry.Name())
		if !entry.IsDir() {
			files = append(files, modulefile{filepath.Join(folder, inner), strings.TrimSuffix(inner, ".lua")})
			continue
		}
		below, read := s.filesUnder(folder, inner, "", depth-1)
		files, sure = append(files, below...), read
	}
	return files, sure
}

// extends reports whether a version is meant by its start: 12 stands for 12.4, and 1 does not.
func extends(version, start string) bool {
	rest, found := strings.CutPrefix(version, start)
	return found && (start == "" || rest == "" || !isDigit(rest[0]))
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// Lacks reports whether "module load" is sure to find nothing by this name, after the modules loaded so far.
func (s *Session) Lacks(name string) bool {
	absent := func() bool {
		files, sure := s.filesOf(name)
		return sure && len(files) == 0
	}
	if len(s.folders) == 0 || s.isLoaded(name) || !absent() {
		return false
	}
	// In a hierarchy, a module that is loaded makes others appear.
	if s.Effects().Unread || s.foldersUnknown || s.getenv("MODULES_ICASE") == "always" {
		return false
	}
	return absent() && !s.mayBeAlias(name)
}

func (s *Session) isLoaded(name string) bool {
	return slices.ContainsFunc(filepath.SplitList(s.getenv("LOADEDMODULES")), func(loaded string) bool {
		return loaded == name || strings.HasPrefix(loaded, name+"/")
	})
}

// HasUnseenFolder reports whether MODULEPATH names a tree that is not on this machine, and so may be on the nodes.
// The default MODULEPATH often names an absent folder within a tree that is here.
func (s *Session) HasUnseenFolder() bool {
	return slices.ContainsFunc(s.folders, func(folder string) bool {
		_, err := s.files.Stat(filepath.Dir(filepath.Clean(folder)))
		return err != nil
	})
}
