package modules

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// mayBeAlias reports whether one of the rc files may give the name a meaning.
func (s *Session) mayBeAlias(name string) bool {
	name, _ = plainName(name)
	for _, file := range s.rcFiles(name) {
		text, err := s.files.ReadFile(file, maxFileSize)
		if isAbsent(err) {
			continue
		}
		if err != nil || mayDefine(text, name) {
			return true
		}
	}
	return false
}

// rcFiles lists the places in which either program looks for aliases.
func (s *Session) rcFiles(name string) []string {
	var files []string
	for _, variable := range []string{"MODULERCFILE", "LMOD_MODULERCFILE", "LMOD_MODULERC"} {
		files = append(files, filepath.SplitList(s.getenv(variable))...)
	}
	stems := []string{"/etc/environment-modules/rc", "/etc/lmod/modulerc", filepath.Join(s.getenv("HOME"), ".modulerc")}
	if home := s.getenv("MODULESHOME"); home != "" {
		stems = append(stems, filepath.Join(home, "etc/rc"), filepath.Join(home, "../etc/rc"))
	}
	for _, folder := range s.folders {
		stems = append(stems, filepath.Join(folder, ".modulerc"))
		for parent := name; parent != "."; parent = path.Dir(parent) {
			stems = append(stems, filepath.Join(folder, parent, ".modulerc"))
			files = append(files, filepath.Join(folder, parent, ".version"))
		}
	}
	for _, stem := range stems {
		files = append(files, stem, stem+".lua")
	}
	return files
}

// mayDefine reports whether an rc file mentions the name or its version, or works its names out as it runs.
func mayDefine(text, name string) bool {
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'(){}[],;", c) }
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "--") {
			continue
		}
		if strings.Contains(line, "$") || strings.Contains(line, "..") {
			return true
		}
		for _, word := range strings.FieldsFunc(line, isSeparator) {
			mentions := extends(word, name) || word == path.Base(name) || word == "/"+path.Base(name)
			isAliasOfParent := word == path.Dir(name) && strings.Contains(line, "alias")
			isCode := slices.Contains([]string{"source", "use", "for", "dofile", "require", "MODULEPATH"}, word)
			if mentions || isAliasOfParent || isCode {
				return true
			}
		}
	}
	return false
}
