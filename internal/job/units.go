package job

import (
	"fmt"
	"math"
	"strconv"
)

// MiB is an amount of memory in Slurm's unit, which it writes as M.
type MiB int64

// GiB is Slurm's G.
const GiB MiB = 1024

// String writes the size so that sbatch reads it back exactly.
func (m MiB) String() string {
	if m != 0 && m%GiB == 0 {
		return strconv.FormatInt(int64(m/GiB), 10) + "G"
	}
	return strconv.FormatInt(int64(m), 10) + "M"
}

// Minutes is a time limit. Zero means that none was stated.
type Minutes int64

// Common time limits.
const (
	Hour      Minutes = 60
	Day               = 24 * Hour
	Unlimited Minutes = math.MaxUint32
)

// String writes the limit so that sbatch reads it back exactly.
func (m Minutes) String() string {
	switch {
	case m >= Unlimited:
		return "UNLIMITED"
	case m >= Day:
		return fmt.Sprintf("%d-%02d:%02d:00", int64(m/Day), int64(m%Day/Hour), int64(m%Hour))
	default:
		return fmt.Sprintf("%d:%02d:00", int64(m/Hour), int64(m%Hour))
	}
}
