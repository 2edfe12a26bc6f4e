package wrap

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gsub/internal/job"
)

// A trail lists the programs that one call has been handed to, so that a wrapper which
// calls sbatch, and so gsub, again is tried only once. It travels as the name of an open
// descriptor: a variable would reach the job, and turn gsub off for the jobs that it submits.
type trail []string

const (
	trailFD     = 197 // above what scripts use, and below the least usual limit on open files
	trailPrefix = "gsub-trail"
	// maxAncestors is how far up to look, for wrappers that close descriptors in their children.
	maxAncestors = 6
)

func fileID(info fs.FileInfo) string {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return fmt.Sprintf("%x.%x", stat.Dev, stat.Ino)
	}
	return info.Name()
}

// trailName tells one call's trail from another's:
// what salloc runs inherits the descriptor, and makes calls of its own.
func trailName(command job.Command) string {
	if command == job.Sbatch {
		return trailPrefix + " "
	}
	id, _ := strconv.Atoi(os.Getenv("SLURM_JOB_ID"))
	return trailPrefix + "-" + command.String() + "-" + strconv.Itoa(id) + " "
}

func trailOf(process, name string) trail {
	target, _ := os.Readlink("/proc/" + process + "/fd/" + strconv.Itoa(trailFD))
	names, found := strings.CutPrefix(strings.TrimSuffix(target, " (deleted)"), "/memfd:"+name)
	if !found {
		return nil
	}
	return strings.Fields(names)
}

// readTrail looks at the ancestors too, which takes time, only if a wrapper may be among them.
func readTrail(command job.Command, ancestors bool) trail {
	process := "self"
	for range maxAncestors + 1 {
		if been := trailOf(process, trailName(command)); been != nil || !ancestors {
			return been
		}
		stat, _ := os.ReadFile("/proc/" + process + "/stat")
		// The state and the parent follow the command's name, which may hold anything.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < 2 || fields[1] == "0" || fields[1] == "1" {
			break
		}
		process = fields[1]
	}
	return nil
}

// leave opens the descriptor, unless the caller uses that number for something else.
func (t trail) leave(command job.Command) {
	if _, err := unix.FcntlInt(trailFD, unix.F_GETFD, 0); err == nil && trailOf("self", trailPrefix) == nil {
		return
	}
	if fd, err := unix.MemfdCreate(trailName(command)+strings.Join(t, " "), unix.MFD_CLOEXEC); err == nil {
		_ = unix.Dup3(fd, trailFD, 0)
	}
}
