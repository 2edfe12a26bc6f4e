package slurm

import (
	"fmt"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// record is a set of Key=Value fields. Reading a malformed one sets err.
type record struct {
	fields map[string]string
	err    error
}

func newRecord(line string) *record { return splitRecord(line, " ") }

// splitRecord keeps each key's first value, as free text such as Reason may imitate a field.
func splitRecord(text, separator string) *record {
	r := &record{fields: map[string]string{}}
	for field := range strings.SplitSeq(text, separator) {
		if key, value, ok := strings.Cut(field, "="); ok {
			if _, seen := r.fields[key]; !seen {
				r.fields[key] = value
			}
		}
	}
	return r
}

func (r *record) raw(key string) string {
	if value := r.fields[key]; value != "(null)" {
		return value
	}
	return ""
}

// text returns "" for each of Slurm's ways to say that nothing is set.
func (r *record) text(key string) string {
	switch value := r.raw(key); value {
	case "N/A", "NONE", "ALL", "UNLIMITED", "INFINITE":
		return ""
	default:
		return value
	}
}

func (r *record) yes(key string) bool { return r.fields[key] == "YES" }

func (r *record) list(key string) []string {
	return strings.FieldsFunc(r.text(key), func(c rune) bool { return c == ',' || c == ' ' })
}

func (r *record) nested(key string) *record { return splitRecord(r.text(key), ",") }

func (r *record) number(key string) int {
	value := r.text(key)
	if value == "" || strings.EqualFold(value, "unlimited") || strings.EqualFold(value, "infinite") {
		return 0
	}
	n, ok := parseCount(value)
	if !ok {
		r.err = fmt.Errorf("%s=%.40q is not a number", key, value)
	}
	return int(n)
}

func (r *record) minutes(key string) job.Minutes {
	value := r.raw(key)
	if value == "" || value == "NONE" {
		return 0
	}
	limit, err := job.ParseTime(value)
	if err != nil {
		r.err = fmt.Errorf("%s: %w", key, err)
	}
	return limit
}

// overTime reads an OverTimeLimit, which is in minutes.
func (r *record) overTime(key string, unset job.Minutes) job.Minutes {
	switch value := strings.TrimSuffix(strings.ToUpper(r.raw(key)), " MIN"); value {
	case "", "NONE":
		return unset
	case "UNLIMITED", "INFINITE":
		return job.Unlimited
	default:
		minutes, _ := parseCount(value)
		return job.Minutes(minutes)
	}
}

func (r *record) memory(perCPU, perNode string) job.Memory {
	if size := r.number(perCPU); size > 0 {
		return job.Memory{Per: job.PerCPU, Size: job.MiB(size)}
	}
	if size := r.number(perNode); size > 0 {
		return job.Memory{Per: job.PerNode, Size: job.MiB(size)}
	}
	return job.Memory{}
}

// parseCount reads a count that may end in K, M, G, T or P, each 1024 of the one before.
func parseCount(text string) (int64, bool) {
	shift := 0
	if text != "" {
		if i := strings.IndexByte("KMGTP", text[len(text)-1]&^0x20); i >= 0 {
			text, shift = text[:len(text)-1], 10*(i+1)
		}
	}
	n, err := strconv.ParseUint(text, 10, 62-shift)
	if err != nil {
		return 0, false
	}
	return int64(n) << shift, true
}
