package history

import (
	"strconv"
	"strings"
	"time"
)

// count reads a whole number, and anything else as 0.
func count(text string) int {
	if text == "" {
		return 0
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// size reads 4000M or 1.50G; a bare number counts in unit.
func size(text string, unit Bytes) Bytes {
	if text == "" {
		return 0
	}
	if power := strings.IndexByte("KMGTP", text[len(text)-1]); power >= 0 {
		text, unit = text[:len(text)-1], 1<<(10*(power+1))
	}
	amount, err := strconv.ParseFloat(text, 64)
	amount *= float64(unit)
	if err == nil && amount >= 0 && amount < 1<<60 {
		return Bytes(amount)
	}
	return 0
}

// clock reads MM:SS.mmm, HH:MM:SS or D-HH:MM:SS.
func clock(text string) time.Duration {
	const most = 1 << 33 // seconds that a Duration holds
	days, rest, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, rest = "", text
	}
	rest, milliseconds, _ := strings.Cut(rest, ".")
	var seconds int64
	for part := range strings.SplitSeq(rest, ":") {
		seconds = min(most, seconds*60+int64(count(part)))
	}
	seconds = min(most, seconds+int64(count(days))*86400)
	return time.Duration(seconds)*time.Second + time.Duration(count(milliseconds))*time.Millisecond
}

// resources reads a TRES list. A site may track GPUs in all, by type, or both.
func resources(text string) Resources {
	var r Resources
	typed, types := 0, 0
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		switch name, kind, hasType := strings.Cut(name, ":"); {
		case name == "cpu":
			r.CPUs = count(value)
		case name == "node":
			r.Nodes = count(value)
		case name == "mem":
			r.Memory = size(value, 1<<20).MiB()
		case name == "gres/gpu" && hasType:
			r.GPUType, typed, types = kind, typed+count(value), types+1
		case name == "gres/gpu":
			r.GPUs = count(value)
		case name == "gres/shard", name == "gres/mps":
			r.GPUParts = max(r.GPUParts, count(value))
		}
	}
	r.GPUs = max(r.GPUs, typed)
	if types > 1 {
		r.GPUType = ""
	}
	return r
}
