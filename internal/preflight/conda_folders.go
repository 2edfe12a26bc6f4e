package preflight

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gsub/internal/script"
)

func isCondaEnvironment(f *files, folder string) bool {
	return f.exists(filepath.Join(folder, "conda-meta"))
}

// mayDiffer reports whether something that was not read may have given the job another conda, or other folders.
func (c *conda) mayDiffer() bool {
	effects := c.tools.modules.Effects()
	byModule := effects.Unread || effects.PathUnknown || slices.ContainsFunc(effects.Variables, locatesEnvironments) ||
		slices.ContainsFunc(effects.Commands, func(name string) bool { return script.Among(name, condaTools) })
	return byModule || c.unknown || c.tools.hasUnread || c.tools.pathUnknown
}

// installations lists the installations that the job may use.
func (c *conda) installations() []string {
	for _, folder := range slices.Concat(c.tools.path, c.tools.modules.Effects().Path) {
		for tool := range strings.FieldsSeq(condaTools) {
			if path := filepath.Join(folder, tool); filepath.IsAbs(path) && c.files.exists(path) {
				c.addRoot(filepath.Join(c.files.resolved(path), "../.."))
			}
		}
	}
	home := c.getenv("HOME")
	ofMicromamba := []string{filepath.Join(home, "micromamba"), filepath.Join(home, ".local/share/mamba")}
	return slices.DeleteFunc(slices.Concat(c.roots, ofMicromamba), func(root string) bool {
		return !isCondaEnvironment(c.files, root) && !c.files.exists(filepath.Join(root, "envs"))
	})
}

// environments lists the folders of the environments by their names, and whether it could look everywhere.
func (c *conda) environments(roots []string) (byName map[string][]string, complete bool) {
	home := c.getenv("HOME")
	folders, complete := c.configuredFolders(roots)
	folders = append(folders, c.folders...)
	for _, root := range append(slices.Clip(roots), filepath.Join(home, ".conda"), filepath.Join(home, ".mamba")) {
		folders = append(folders, filepath.Join(root, "envs"))
	}
	byName = map[string][]string{}
	for _, folder := range folders {
		entries, err := c.files.disk.ReadDir(folder)
		if err != nil {
			l, unreachable := c.files.locate(folder)
			isNowhere := unreachable == nil && (c.files.isShared(l) || l.rest == "envs")
			complete = complete && errors.Is(err, fs.ErrNotExist) && isNowhere
		}
		complete = complete && !c.files.wroteIn(c.files.resolved(folder))
		for _, entry := range entries {
			if name := entry.Name(); !strings.HasPrefix(name, ".") {
				byName[name] = append(byName[name], filepath.Join(folder, name))
			}
		}
	}
	return byName, complete
}

// configuredFolders lists every path in those of conda's settings files that say where environments are.
func (c *conda) configuredFolders(roots []string) (folders []string, complete bool) {
	home := c.getenv("HOME")
	places := append([]string{"/etc/conda", "/var/lib/conda", home, home + "/.conda", home + "/.mamba",
		home + "/.config/conda", home + "/.config/mamba", c.getenv("XDG_CONFIG_HOME") + "/conda"}, roots...)
	complete = true
	for _, place := range places {
		names := []string{".condarc", "condarc", ".mambarc"}
		for _, name := range c.files.names(filepath.Join(place, "condarc.d")) {
			names = append(names, filepath.Join("condarc.d", name))
		}
		for _, name := range names {
			text, err := c.files.disk.ReadFile(filepath.Join(place, name), maxScriptSize)
			complete = complete && (err == nil || errors.Is(err, fs.ErrNotExist)) && !strings.Contains(text, "root_prefix")
			if script.ContainsAny(text, "envs_dirs", "envs_path") {
				folders = append(folders, c.pathsIn(text)...)
			}
		}
	}
	return folders, complete
}

func (c *conda) pathsIn(settings string) []string {
	var paths []string
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'[],", r) }
	for _, word := range strings.FieldsFunc(settings, isSeparator) {
		if rest, isInHome := strings.CutPrefix(word, "~"); isInHome {
			word = "$HOME" + rest
		}
		if path := os.Expand(word, c.getenv); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
