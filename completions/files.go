package completions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gsub/wrap"
)

// mostProbed bounds the files that one Tab opens, which may be on a slow file system.
const mostProbed = 200

// programs offers the commands on PATH that start as typed. With none, the shell offers files.
func (src *Sources) programs(typed string) Answer {
	var names []string
	isPath := func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }
	if i := slices.IndexFunc(src.Env, isPath); i >= 0 && typed != "" {
		for _, dir := range filepath.SplitList(strings.TrimPrefix(src.Env[i], "PATH=")) {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if !entry.IsDir() && strings.HasPrefix(entry.Name(), typed) {
					names = append(names, entry.Name())
				}
			}
		}
	}
	if len(names) == 0 {
		return Answer{Paths: Files}
	}
	slices.Sort(names)
	a := Answer{Candidates: src.scripts(typed).Candidates}
	for _, name := range slices.Compact(names) {
		a.Candidates = append(a.Candidates, Candidate{Value: name})
	}
	return a
}

// scripts offers folders and the files that look like scripts. Where there are none, or too many
// files to look into, or the word needs expanding, the shell offers every file.
func (src *Sources) scripts(typed string) Answer {
	folder, start := cutLast(typed, "/")
	dir := folder
	if !filepath.IsAbs(dir) {
		dir = src.Dir + "/" + folder
	}
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), start) || (start == "" && entry.Name()[0] == '.')
	})
	if len(entries) > mostProbed || start == "." || start == ".." {
		return Answer{Paths: Files}
	}
	var a Answer
	for _, entry := range entries {
		name, path := entry.Name(), dir+entry.Name()
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir():
			a.Candidates = append(a.Candidates, Candidate{Value: folder + name + "/"})
		case slices.Contains([]string{".sh", ".sbatch", ".slurm"}, filepath.Ext(name)) || wrap.IsScript(path):
			a.Candidates = append(a.Candidates, Candidate{Value: folder + name})
		}
	}
	if len(a.Candidates) == 0 {
		a.Paths = Files
	}
	return a
}
