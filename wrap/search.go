package wrap

import (
	"os"
	"path/filepath"
	"strings"
)

// FindScript looks for a script as sbatch's search_path does: a name that starts with
// a slash or a dot is taken as it is, and any other is sought in dir and then in the
// directories of pathVar. dir is the working directory. Directories are passed over.
func FindScript(name, dir, pathVar string) (string, bool) { return findScript(name, dir, dir, pathVar) }

// searchStart returns the directory in which sbatch begins to look for the script.
func (c CommandLine) searchStart(dir string, defaults reading) string {
	chdir, stated := lastUse(c.options, "chdir")
	if !stated {
		chdir, _ = lastUse(defaults.options, "chdir")
	}
	return workingDir(dir, chdir.Value)
}

func (c CommandLine) scriptPath(call Call, start string) string {
	pathVar, _ := variable(call.Env, "PATH")
	path, _ := findScript(c.script, call.Dir, start, pathVar)
	return path
}

// findScript starts the search in chdir, which is dir unless --chdir says otherwise.
func findScript(name, dir, chdir, pathVar string) (string, bool) {
	if name != "" && name[0] != '.' && name[0] != '/' {
		for _, place := range append([]string{"."}, filepath.SplitList(pathVar)...) {
			if place == "" {
				continue
			}
			path := place + "/" + name
			if place[0] == '.' {
				path = inDir(chdir, strings.TrimPrefix(path, "./"))
			} else {
				path = inDir(dir, path)
			}
			if isFile(path) {
				return path, true
			}
		}
	}
	// When the search fails, sbatch opens the name as it is.
	path := inDir(dir, name)
	return path, isFile(path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// inDir does not clean the path: after a symbolic link, .. is not the parent in the name.
func inDir(dir, name string) string {
	if dir == "" || name == "" || filepath.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}
