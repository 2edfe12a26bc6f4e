package job

import (
	"errors"
	"math"
	"strings"
)

// ParseTime reads a time limit as sbatch does: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S,
// rounded up to minutes. 0, -1, infinite and unlimited give Unlimited.
func ParseTime(text string) (Minutes, error) {
	limit, problem := readTime(text)
	if problem != nil {
		return 0, errors.New(Printable(text) + " " + problem.text)
	}
	return limit, nil
}

func readTime(text string) (Minutes, *flaw) {
	if isAnyOf(text, "-1", "infinite", "unlimited") {
		return Unlimited, nil
	}
	days, clock, hasDays := strings.Cut(text, "-")
	switch {
	case !hasDays:
		days, clock = "0", text
	case days == "" && allDigits(clock):
		return 0, unclear("is negative")
	case clock == "":
		clock = "0"
	}
	fields := append([]string{days}, strings.SplitN(clock, ":", 3)...)
	units := []int64{86400, 3600, 60, 1}
	if !hasDays && len(fields) < len(units) {
		units = []int64{86400, 60, 1}
	}
	var seconds int64
	for i, field := range fields {
		if !allDigits(field) {
			return 0, refused("is not a time; write " + timeAdvice(text))
		}
		n, _ := leadingNumber(field)
		seconds += min(n, math.MaxInt32) * units[i]
	}
	switch {
	case seconds > math.MaxInt32-60: // sbatch counts seconds in an int
		return 0, enormous()
	case seconds == 0:
		return Unlimited, nil
	}
	return Minutes((seconds + 59) / 60), nil
}

func timeAdvice(text string) string {
	if meant, err := ParseHumanTime(text); err == nil {
		return meant.String()
	}
	return "minutes, H:MM:SS or D-HH:MM:SS"
}
