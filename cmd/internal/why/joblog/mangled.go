package joblog

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
)

// Accounting stores "?" for each letter that its database lacks, so it may name the log "训练.out" as "??.out".
// A nameMender finds the file again. It lists each folder once, for all the tasks of an array.
type nameMender struct {
	mutex   sync.Mutex
	folders map[string]map[string][]string // by folder and mangled name, the real names
}

// mend returns the path as it is unless just one file can be meant.
func (m *nameMender) mend(path string) string {
	if !strings.Contains(path, "?") {
		return path
	}
	if _, err := os.Lstat(path); err == nil {
		return path
	}
	folder, name := m.mend(filepath.Dir(path)), filepath.Base(path)
	if strings.Contains(name, "?") {
		if meant := m.list(folder)[mangled(name)]; len(meant) == 1 {
			name = meant[0]
		}
	}
	return filepath.Join(folder, name)
}

func (m *nameMender) list(folder string) map[string][]string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if names, listed := m.folders[folder]; listed {
		return names
	}
	names := map[string][]string{}
	entries, _ := os.ReadDir(folder) // the attempt to read the log will report what is wrong
	for _, entry := range entries {
		key := mangled(entry.Name())
		names[key] = append(names[key], entry.Name())
	}
	if m.folders == nil {
		m.folders = map[string]map[string][]string{}
	}
	m.folders[folder] = names
	return names
}

func mangled(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, name)
}
