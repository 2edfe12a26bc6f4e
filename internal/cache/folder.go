package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxFileSize is far above the cache of any real cluster.
const maxFileSize = 64 << 20

// Folder is a directory that only this user can read or write. The empty Folder caches nothing.
type Folder string

// OpenFolder finds or makes the user's folder on a local disk. ~/.cache is no default, and XDG_CACHE_HOME
// may not do either: on clusters both tend to be on network file systems, where locks are slow or missing.
func OpenFolder() (Folder, error) {
	var failures []error
	for _, base := range []struct {
		path        string
		mayBeRemote bool
	}{{os.Getenv("XDG_RUNTIME_DIR"), false}, {os.Getenv("XDG_CACHE_HOME"), true}, {os.TempDir(), false}} {
		if !filepath.IsAbs(base.path) || (base.mayBeRemote && !makeLocal(base.path)) {
			continue
		}
		path := filepath.Join(base.path, "gsub-"+strconv.Itoa(os.Getuid()))
		err := makePrivate(path)
		if err == nil {
			return Folder(path), nil
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("no folder for the cache: %w", errors.Join(failures...))
}

// makeLocal reports whether a directory, which it creates if need be, is on a disk of this machine's own.
func makeLocal(path string) bool {
	_ = os.Mkdir(path, 0o700)
	var stat unix.Statfs_t
	local := []int64{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}
	return unix.Statfs(path, &stat) == nil && slices.Contains(local, stat.Type)
}

func makePrivate(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(path)
	if err == nil && (!info.IsDir() || !private(info)) {
		return fmt.Errorf("%s is not a folder of this user's alone", path)
	}
	return err
}

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}

// Writable reports why answers cannot be stored, or nil.
func (f Folder) Writable() error {
	const name = "probe"
	if err := f.write(name, []byte(name)); err != nil {
		return err
	}
	return os.Remove(filepath.Join(string(f), name))
}

func (f Folder) open(name string, flag int) (*os.File, error) {
	if f == "" {
		return nil, fs.ErrNotExist
	}
	return os.OpenFile(filepath.Join(string(f), name), flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
}

func (f Folder) read(name string) []byte {
	file, err := f.open(name, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || !private(info) || info.Size() > maxFileSize {
		return nil
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	return data
}

// write replaces the file by a rename, so that a reader never sees half of it.
func (f Folder) write(name string, data []byte) error {
	if f == "" {
		return fs.ErrNotExist
	}
	file, err := os.CreateTemp(string(f), name+".new*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(string(f), name))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// tryLock takes the right to refresh. Where locks cannot be had, everyone has that right.
// The kernel frees the lock of a process that dies.
func (f Folder) tryLock(name string) (release func(), busy bool) {
	file, err := f.open(name+".lock", os.O_RDWR|os.O_CREATE)
	if err != nil {
		return func() {}, false
	}
	release = func() { _ = file.Close() }
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		release()
		return nil, true
	}
	return release, false
}

// awaitUnlock sleeps until the refresher is done, and reports whether that was in time.
func (f Folder) awaitUnlock(name string, deadline time.Time) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if file, err := f.open(name+".lock", os.O_RDWR); err == nil {
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
			_ = file.Close()
		}
	}()
	select {
	case <-done:
		return time.Now().Before(deadline)
	case <-time.After(time.Until(deadline)):
		return false
	}
}
