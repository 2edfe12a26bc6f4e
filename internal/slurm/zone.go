package slurm

import (
	"strings"
	"time"
)

// Zone is the time zone in which Slurm's commands show and read times for a user with that TZ, given Go's own guess.
// The two differ for a POSIX rule such as JST-9 or CET-1CEST,M3.5.0,M10.5.0/3, which Go takes for UTC.
func Zone(tz string, guess *time.Location) *time.Location {
	if !strings.ContainsAny(tz, "0123456789") || guess.String() != "UTC" {
		return guess
	}
	// Go does read such a rule at the end of a zone file (RFC 8536), so this makes a file with nothing else in it:
	// a header, the one zone UTC and its name, first in the old format and then in the new.
	const oneZone, fourBytesOfNames = "\x00\x00\x00\x01", "\x00\x00\x00\x04"
	header := "TZif2" + strings.Repeat("\x00", 15+4*4) + oneZone + fourBytesOfNames
	block := header + strings.Repeat("\x00", 6) + "UTC\x00"
	zone, err := time.LoadLocationFromTZData(tz, []byte(block+block+"\n"+strings.TrimPrefix(tz, ":")+"\n"))
	if err != nil {
		return guess
	}
	return zone
}
