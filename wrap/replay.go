package wrap

import (
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// descriptorOf avoids File.Fd, which may change the blocking mode that sbatch inherits.
func descriptorOf(file *os.File) int {
	fd := -1
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(n uintptr) { fd = int(n) }) // a closed file keeps -1
	}
	return fd
}

// A descriptor is read with no os.File, which would close it when collected.
type descriptor int

// Read waits for input even if the descriptor does not block.
func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(d), Events: unix.POLLIN}}, -1) // the next read tells
		case errors.Is(err, unix.EINTR):
		default:
			return readResult(n, err)
		}
	}
}

func (d descriptor) ReadAt(p []byte, offset int64) (int, error) {
	return readResult(unix.Pread(int(d), p, offset))
}

func readResult(n int, err error) (int, error) {
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// readDescriptor reads the script on an open descriptor, and leaves it there to be read again.
func readDescriptor(fd int, consume bool) (text string, err error) {
	var info, null unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return "", unread("gsub could not read its script: " + err.Error())
	}
	switch kind := info.Mode & unix.S_IFMT; {
	case kind == unix.S_IFREG:
		text, err = peek(fd, info.Size)
	case consume:
		text, err = readText(descriptor(fd), 0)
	case kind == unix.S_IFIFO, kind == unix.S_IFSOCK:
		text, err = replay(fd)
	case term.IsTerminal(fd):
		err = unread("its script is typed at the terminal")
	case unix.Stat(os.DevNull, &null) != nil || info.Rdev != null.Rdev:
		err = unread("its script comes from a device")
	}
	var errno unix.Errno
	if errors.As(err, &errno) {
		err = unread("gsub could not read its script: " + errno.Error())
	}
	return text, err
}

// peek reads the rest of a regular file without moving its offset.
func peek(fd int, size int64) (string, error) {
	offset, err := unix.Seek(fd, 0, io.SeekCurrent)
	if err != nil {
		return "", err
	}
	return readText(io.NewSectionReader(descriptor(fd), offset, math.MaxInt64-offset), size-offset)
}

// sbatchMaxScript is MAX_BATCH_SCRIPT_SIZE, at which sbatch stops reading and refuses the job.
const sbatchMaxScript = 512 << 20

// replay moves all that a pipe or socket holds into a memory file, which takes over its number.
// No thread survives exec to feed a pipe, and sbatch would accept a script that was cut short.
func replay(fd int) (string, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil || limit.Cur <= sbatchMaxScript {
		return "", unread("its script is on a pipe, and ulimit -f might cut a copy short")
	}
	memory, err := unix.MemfdCreate("script", unix.MFD_CLOEXEC)
	if err != nil {
		return "", err
	}
	copied := os.NewFile(uintptr(memory), "script")
	defer func() { _ = copied.Close() }()

	size, err := io.Copy(copied, io.LimitReader(descriptor(fd), sbatchMaxScript+1))
	if err != nil && size == 0 && !errors.As(err, new(*os.PathError)) {
		return "", err // nothing was taken, so sbatch finds things as they were
	}
	if err != nil {
		// Part of the script is gone. sbatch refuses an empty one, but would run half of one.
		_ = copied.Truncate(0)
	}
	if _, seekErr := copied.Seek(0, io.SeekStart); seekErr != nil {
		return "", seekErr
	}
	if err := errors.Join(err, unix.Dup3(memory, fd, 0)); err != nil {
		return "", err
	}
	return peek(fd, size)
}
