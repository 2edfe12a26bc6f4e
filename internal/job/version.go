package job

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is a Slurm release: 2411 is 24.11. Zero means that it is not known.
type Version int

// The releases that gsub is tested on. Others are written as Version(2302).
const (
	Slurm2205 Version = 2205
	Slurm2411 Version = 2411
	Slurm2605 Version = 2605
)

// ParseVersion reads "24.11" or "24.11.5".
func ParseVersion(text string) (Version, error) {
	major, rest, _ := strings.Cut(text, ".")
	minor, _, _ := strings.Cut(rest, ".")
	year, yearErr := strconv.ParseUint(major, 10, 8)
	month, monthErr := strconv.ParseUint(minor, 10, 8)
	if yearErr != nil || monthErr != nil || month > 12 {
		return 0, fmt.Errorf("%q is not a Slurm version such as 24.11", text)
	}
	return Version(year*100 + month), nil
}

// Since reports whether v is known to be release or a later one.
func (v Version) Since(release Version) bool { return v >= release }

// Before reports whether v is known to be older than release.
func (v Version) Before(release Version) bool { return v != 0 && v < release }

func (v Version) String() string { return fmt.Sprintf("%02d.%02d", int(v)/100, int(v)%100) }

// MarshalText writes the version as Slurm does.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVersion(string(text))
	return err
}
