package wrap

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gsub/internal/job"
)

// maxScript is the largest script that gsub reads, in bytes: four times what a controller
// accepts by default. A larger one goes to sbatch whole and unread.
const maxScript = 16 << 20

// unreadError says that gsub left a script alone that sbatch may well read.
type unreadError struct {
	Why string // a clause, as for job.Request.Unknown
}

func (e *unreadError) Error() string { return e.Why }

func unread(why string) error { return &unreadError{Why: why} }

// Load finds and reads the script as sbatch would, and leaves things so that sbatch, when
// it replaces this process, reads the very same bytes. The error is an *unreadError if
// gsub cannot do that; any other means that sbatch cannot read the script either.
func Load(line CommandLine, call Call) (job.Script, error) {
	if wrapped, ok := line.wrapped(); ok {
		return wrapped, nil
	}
	switch {
	case line.Informational(), line.Has("external"):
		return job.Script{}, unread("it has no script")
	case line.lost:
		return job.Script{}, unread("an unknown option hides which word is the script")
	case line.command != job.Sbatch:
		return line.commandScript(call), nil
	case line.hasScript:
		return loadNamed(line, call)
	case call.Stdin == nil:
		return job.Script{Name: "stdin"}, nil
	}
	script := job.Script{Name: "stdin"}
	var err error
	script.Text, err = readDescriptor(descriptorOf(call.Stdin), call.Consume)
	return script, err
}

func (c CommandLine) wrapped() (job.Script, bool) {
	option, ok := lastUse(c.options, "wrap")
	return job.Script{Name: "--wrap", Text: option.Value, Wrapped: true}, ok
}

func loadNamed(line CommandLine, call Call) (job.Script, error) {
	script := job.Script{Name: line.script}
	path := line.scriptPath(call, line.searchStart(call.Dir, Grammar{}.readDefaults(call)))
	if path == "/dev/stdin" && call.Stdin != nil {
		path = "/dev/fd/" + strconv.Itoa(descriptorOf(call.Stdin))
	}

	info, err := os.Stat(path)
	fd, isDescriptor := descriptorNamed(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = unix.EISDIR
	case info.Mode().IsRegular():
		script.Text, err = readFile(path)
		if !isDescriptor {
			script.Path = path
		}
	case isDescriptor && info.Mode()&fs.ModeSocket == 0: // Linux opens no socket by name
		script.Text, err = readDescriptor(fd, call.Consume)
	case call.Consume, isNull(info):
		script.Text, err = readFile(path)
	default:
		err = unread("its script is a named pipe or a device, which can be read only once")
	}
	return script, explainOpen(line.script, err)
}

// explainOpen keeps as failures only those that sbatch is sure to meet too.
func explainOpen(name string, err error) error {
	var errno unix.Errno
	if !errors.As(err, &errno) {
		return err
	}
	switch errno {
	case unix.ENOENT, unix.EACCES, unix.EISDIR, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG:
		return fmt.Errorf("cannot read the script %s: %w", job.Printable(name), errno)
	default:
		return unread("gsub could not read its script: " + errno.Error())
	}
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

// descriptorNamed recognises the names under which a process reaches its own descriptors.
func descriptorNamed(path string) (int, bool) {
	if path == "/dev/stdin" {
		return 0, true
	}
	for _, dir := range [...]string{"/dev/fd/", "/proc/self/fd/"} {
		if number, ok := strings.CutPrefix(path, dir); ok {
			fd, err := strconv.Atoi(number)
			return fd, err == nil
		}
	}
	return 0, false
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	return readText(file, size)
}

// readText reads up to maxScript bytes, of which size are expected.
func readText(r io.Reader, size int64) (string, error) {
	if size <= maxScript {
		var text strings.Builder
		text.Grow(int(max(size, 0)))
		n, err := io.CopyBuffer(&text, io.LimitReader(r, maxScript+1), make([]byte, min(max(size, 4<<10), 256<<10)))
		if n <= maxScript {
			return text.String(), err
		}
	}
	return "", unread("its script is larger than 16 MiB")
}
