// Package release knows how the releases of Slurm differ. No other code compares versions.
package release

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is a Slurm release: 2411 is 24.11. Zero means that it is not known.
type Version int

// Known lists the releases that gsub knows, the oldest first.
func Known() []Version { return []Version{2205, 2302, 2311, 2405, 2411, 2505, 2511, 2605} }

// Within reports whether v may lie between two releases. A zero bound is open, and an unknown release may be any.
func (v Version) Within(first, last Version) bool {
	return v == 0 || (v >= first && (last == 0 || v <= last))
}

// Parse reads "24.11" or "24.11.5".
func Parse(text string) (Version, error) {
	major, rest, _ := strings.Cut(text, ".")
	minor, _, _ := strings.Cut(rest, ".")
	year, yearErr := strconv.ParseUint(major, 10, 8)
	month, monthErr := strconv.ParseUint(minor, 10, 8)
	if yearErr != nil || monthErr != nil || month > 12 {
		return 0, fmt.Errorf("%q is not a Slurm version such as 24.11", text)
	}
	return Version(year*100 + month), nil
}

func (v Version) String() string { return fmt.Sprintf("%02d.%02d", int(v)/100, int(v)%100) }

// MarshalText writes the version as Slurm does.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = Parse(string(text))
	return err
}
