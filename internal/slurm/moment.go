package slurm

import (
	"fmt"
	"strconv"
	"time"
)

// ParseMoment reads a point in time from a command that ran with MomentEnv. One that is not set is zero.
func ParseMoment(text string) (time.Time, error) {
	switch text {
	case "", "Unknown", "None", "N/A":
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 33)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q is not a time in seconds", text)
	}
	return time.Unix(int64(seconds), 0), nil
}

// MomentEnv makes Slurm's commands print each point in time as seconds since 1970, whatever the user's TZ.
// They read the times of their arguments in UTC, where no hour comes twice.
func MomentEnv() []string { return []string{"TZ=UTC0", "SLURM_TIME_FORMAT=%s"} }

// moment is zero for a time that cannot be read, too.
func moment(text string) time.Time {
	t, _ := ParseMoment(text)
	return t
}

// wallClock writes a point in time as Slurm would for this user, or "".
func wallClock(text string) string {
	if t := moment(text); !t.IsZero() {
		return t.Format("2006-01-02T15:04:05")
	}
	return ""
}
