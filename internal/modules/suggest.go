package modules

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// maxParents bounds the modules that are opened to find which one makes another appear.
const maxParents = 40

// Names lists the modules that can be loaded now, without their versions.
func (s *Session) Names() []string {
	var names []string
	for _, folder := range s.folders {
		for _, entry := range s.list(folder).entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, strings.TrimSuffix(entry.Name(), ".lua"))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Versions lists the versions of a module in full, as "cuda/12.4".
func (s *Session) Versions(name string) []string {
	files, _ := s.filesOf(name)
	var versions []string
	for _, file := range files {
		if path.Base(file.name) != "default" {
			versions = append(versions, file.name)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// Parent returns a compiler, MPI library or software stack that makes the module appear once it is loaded.
func (s *Session) Parent(name string) (parent string, found bool) {
	opened := 0
	for _, candidate := range slices.DeleteFunc(s.Names(), func(name string) bool { return !mayBeParent(name) }) {
		for _, version := range slices.Backward(s.Versions(candidate)) {
			opened++
			if opened > maxParents {
				return "", false
			}
			trial := &Session{
				files: s.files, getenv: s.getenv, listings: s.listings,
				folders: slices.Clone(s.folders), read: maps.Clone(s.read),
			}
			trial.readModule(version)
			if files, _ := trial.filesOf(name); len(files) > 0 {
				return version, true
			}
		}
	}
	return "", false
}

func mayBeParent(name string) bool {
	name = strings.ToLower(name)
	isYear := len(name) >= 4 && strings.HasPrefix(name, "20")
	parts := []string{
		"gcc", "gnu", "intel", "oneapi", "nvhpc", "pgi", "aocc", "llvm", "clang", "mpi", "mvapich", "cuda",
		"stack", "stdenv", "prgenv",
	}
	return isYear || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}
