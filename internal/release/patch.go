package release

import (
	"strconv"
	"strings"
)

// Full is a release with its patch level, as Slurm writes it: "24.11.5". It is empty if that is not known.
type Full string

// Bug is a fault of a release's first patch levels alone.
type Bug struct {
	In       Version
	MendedIn int // the first patch level without it
	Evidence string
}

// Has reports whether f is known to have the bug.
// Few sites run a release's first weeks for long, so not knowing is no reason to hold back.
func (f Full) Has(b Bug) bool {
	level, same := strings.CutPrefix(string(f), b.In.String()+".")
	level, _, _ = strings.Cut(level, "-") // as in 24.11.0-0rc1
	n, err := strconv.Atoi(level)
	return same && err == nil && n < b.MendedIn
}

// Bugs of the controller.
var (
	TypedGPUFillBreaksSteps = Bug{2302, 3,
		"NEWS of 23.02.3: a step with --cpus-per-gpu and a type of GPU gets no allocation"}
	MemoryStillVoidsFill = Bug{2411, 4, "MemoryVoidsFill is absent in 24.11.5, and in doubt up to 24.11.3"}
	FillHangs            = Bug{2411, 1, "NEWS of 24.11.1: jobs with --cpus-per-gpu hang in the queue"}
)
