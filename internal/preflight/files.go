package preflight

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gsub/internal/disk"
	"gsub/internal/script"
)

// nodeLocal lists the folders of which each node has its own.
const nodeLocal = "/tmp /var /dev /proc /sys /run /local /lscratch /localscratch /local_scratch /scratch/local " +
	"/scratch_local /scratch-local /mnt/local /ssd /nvme /raid"

// files is the file system, with what the job's earlier commands have done to it.
type files struct {
	disk *disk.Disk
	// shared holds the home and the folder of submission, which the nodes must see as this machine does.
	shared       []string
	scriptFolder string // that of the job's own script
	startFolder  string // in which the job starts
	hasChdir     bool   // an option names that

	locations map[string]location // those that were found before

	made          map[string]bool // files that the job writes, and folders in which it may write anything
	madeFolders   map[string]bool
	anyMade       bool
	anyFolderMade bool
	modesChanged  bool
	dirUnknown    bool // the shell may be in another folder than the reader thinks
	hasCDPath     bool
}

func newFiles(in Inspector) *files {
	f := &files{
		disk: in.Disk, locations: map[string]location{},
		made: map[string]bool{}, madeFolders: map[string]bool{}, hasCDPath: in.getenv("CDPATH") != "",
	}
	for _, folder := range []string{in.getenv("HOME"), in.SubmitDir} {
		if target := f.resolved(folder); filepath.IsAbs(target) && target != "/" && !script.Among(target, nodeLocal) {
			f.shared = append(f.shared, target)
		}
	}
	return f
}

// location is a path, cut where it leaves the files that exist.
type location struct {
	existing string // with its links resolved
	rest     string // empty if the whole path exists
	isOwn    bool   // existing belongs to the user
}

func (l location) path() string { return filepath.Join(l.existing, l.rest) }

func (f *files) locate(path string) (location, error) {
	if l, isKnown := f.locations[path]; isKnown {
		return l, nil
	}
	l, err := disk.Within(f.disk, func() (location, error) { return locate(path) })
	if err == nil {
		f.locations[path] = l
	}
	return l, err
}

func locate(path string) (location, error) {
	whole := filepath.Clean(path)
	existing := whole
	for existing != filepath.Dir(existing) {
		if _, err := os.Lstat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		existing = filepath.Dir(existing)
	}
	// This fails for a link that leads nowhere, whose target may be on the nodes.
	target, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return location{}, err
	}
	var status syscall.Stat_t
	err = syscall.Stat(target, &status)
	isOwn := int(status.Uid) == os.Getuid() && status.Uid != 0
	return location{target, strings.TrimPrefix(whole[len(existing):], "/"), isOwn}, err
}

// resolved returns one name for all the ways to a file, as far as they are known.
func (f *files) resolved(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if l, err := f.locate(path); err == nil {
		return l.path()
	}
	return filepath.Clean(path)
}

func isUnder(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// isShared reports whether the nodes can be trusted to see a folder as this machine does.
func (f *files) isShared(l location) bool {
	holdsIt := func(folder string) bool { return isUnder(l.existing, folder) }
	if slices.ContainsFunc(f.shared, holdsIt) || isInSpool(l.path()) {
		return true
	}
	return l.isOwn && !slices.ContainsFunc(strings.Fields(nodeLocal), holdsIt)
}

// absolute returns the path that a word names in a folder, if that is known.
func (f *files) absolute(dir string, name script.Word) (string, bool) {
	switch {
	case !isExact(name):
		return "", false
	case filepath.IsAbs(name.Text):
		return name.Text, true
	default:
		// It is not cleaned: after a link, .. is not the parent in the name.
		return dir + "/" + name.Text, dir != "" && !f.dirUnknown
	}
}

// lacks reports whether the job is sure to find nothing at an absolute path.
func (f *files) lacks(path string) (location, bool) {
	if f.anyMade {
		return location{}, false
	}
	if _, err := f.disk.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return location{}, false
	}
	l, err := f.locate(path)
	isAbsent := err == nil && l.rest != "" && !spoolHas(path)
	return l, isAbsent && f.isShared(l) && !f.wrote(l.path())
}

// lacksFolder is lacks for a path that an earlier mkdir would supply.
func (f *files) lacksFolder(path string) (location, bool) {
	if f.anyFolderMade {
		return location{}, false
	}
	return f.lacks(path)
}

// wrote reports whether an earlier command is known to write a file, or the folder that holds it. The path is resolved.
func (f *files) wrote(path string) bool {
	if f.madeFolders[path] {
		return true
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if f.made[path] {
			return true
		}
	}
	return false
}

// wroteIn is wrote for a folder and all that is directly in it.
func (f *files) wroteIn(folder string) bool {
	for path := range f.made {
		if filepath.Dir(path) == folder {
			return true
		}
	}
	return f.wrote(folder)
}

// noteFile records that the job writes a file, or a folder with whatever is in it.
func (f *files) noteFile(dir string, name script.Word) {
	if f.anyMade {
		return
	}
	path, known := f.absolute(dir, name)
	if known {
		f.made[f.resolved(path)] = true
	} else {
		f.anyMade = true
	}
}

// noteFolder records that the job makes an empty folder, with those above it.
func (f *files) noteFolder(dir string, name script.Word) {
	path, known := f.absolute(dir, name)
	if !known || f.anyMade {
		f.anyFolderMade = true
		return
	}
	for path = f.resolved(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		f.madeFolders[path] = true
	}
}

// noteLog records the job's log, whose folder recent releases of Slurm make.
func (f *files) noteLog(dir, pattern string) {
	known, rest, hasPattern := strings.Cut(pattern, "%")
	folder, _ := filepath.Split(known)
	if folder != "" {
		f.noteFolder(dir, script.Word{Text: folder})
	}
	f.anyFolderMade = f.anyFolderMade || strings.Contains(rest, "/")
	if !hasPattern && pattern != "" {
		f.noteFile(dir, script.Word{Text: pattern})
	}
}

func (f *files) exists(path string) bool {
	_, err := f.disk.Stat(path)
	return err == nil
}

// names lists what is in a folder.
func (f *files) names(folder string) []string {
	entries, _ := f.disk.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// LacksFolder reports whether this machine is sure to have no folder at an absolute path.
func (in Inspector) LacksFolder(path string) bool {
	info, err := in.Disk.Stat(path)
	if err == nil {
		return !info.IsDir()
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
