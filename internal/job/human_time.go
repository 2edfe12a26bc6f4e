package job

import (
	"fmt"
	"strconv"
	"strings"

	"gsub/internal/phrase"
)

// ParseHumanTime reads a time limit as people type it: 4h, "2 days", 1h30m, or Slurm's 4:00:00 and 2-0.
// As in Slurm, a bare number is minutes, and a part of a minute counts as a whole one.
func ParseHumanTime(text string) (Minutes, error) {
	plain := strings.ToLower(strings.TrimSpace(text))
	if plain == "unlimited" || plain == "infinite" {
		return Unlimited, nil
	}
	read := timeInWords
	if strings.Trim(plain, "0123456789:-") == "" {
		read = timeOnClock
	}
	minutes, ok := read(plain)
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not a time such as 90m, 4h, 2d or 4:00:00", text)
	case strings.Count(plain, ":") == 1 && !strings.Contains(plain, "-"):
		return 0, fmt.Errorf("%q is ambiguous: write %s:00 for hours, or 0:%s for minutes", text, plain, plain)
	case minutes > float64(Unlimited-1):
		return 0, fmt.Errorf("%q is too long a time", text)
	}
	return Minutes(roundUp(minutes)), nil
}

// timeOnClock reads M, H:M:S, D-H, D-H:M and D-H:M:S.
func timeOnClock(text string) (minutes float64, ok bool) {
	fields, scales := strings.Split(text, ":"), []float64{float64(Hour), 1, 1.0 / 60}
	if days, hours, found := strings.Cut(fields[0], "-"); found {
		fields = append([]string{days, hours}, fields[1:]...)
		scales = append([]float64{float64(Day)}, scales...)
	} else if len(fields) == 1 {
		scales = []float64{1}
	}
	for i, field := range fields {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil || i >= len(scales) {
			return 0, false
		}
		minutes += float64(n) * scales[i]
	}
	return minutes, true
}

// timeInWords reads amounts with units, the largest first.
func timeInWords(text string) (minutes float64, ok bool) {
	for last := float64(Unlimited); text != ""; {
		amount, unit, rest := cutQuantity(text)
		scale := timeUnit(unit)
		if amount < 0 || scale == 0 || scale >= last {
			return 0, false
		}
		minutes += amount * scale
		last, text = scale, strings.TrimPrefix(rest, ",")
	}
	return minutes, true
}

// timeUnit gives the minutes in a unit, or 0.
func timeUnit(unit string) float64 {
	switch unit {
	case "s", "sec", "secs", "second", "seconds":
		return 1.0 / 60
	case "m", "min", "mins", "minute", "minutes":
		return 1
	case "h", "hr", "hrs", "hour", "hours":
		return float64(Hour)
	case "d", "day", "days":
		return float64(Day)
	case "w", "wk", "week", "weeks":
		return float64(7 * Day)
	}
	return 0
}

// Human writes the limit for a message, exactly.
func (m Minutes) Human() string {
	if m >= Unlimited {
		return "unlimited"
	}
	return phrase.Minutes(int64(m))
}
