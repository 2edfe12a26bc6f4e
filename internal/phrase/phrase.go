// Package phrase writes counts, lists and lengths of time for messages, and makes text safe for a terminal or a shell.
package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Count writes "1 CPU" or "4 CPUs".
func Count[N ~int | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", int64(n), noun)
}

// InBrackets writes " (text)", or nothing for no text.
func InBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// SomeOf lists the first few names: "a, b or c".
func SomeOf(names []string, conjunction string) string {
	const most = 6
	return List(names, conjunction, most)
}

// List writes "a, b and c" or, past the most that it may name, "a, b and 7 more".
func List(names []string, conjunction string, most int) string {
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s %s %d more", strings.Join(names[:most], ", "), conjunction, n-most)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " " + conjunction + " " + names[n-1]
	default:
		return strings.Join(names, "")
	}
}

// Duration writes a length of time, in seconds if it is short and otherwise to the nearest minute.
func Duration(d time.Duration) string {
	if d < 2*time.Minute {
		return Count(int(d/time.Second), "second")
	}
	return Minutes(int64(d.Round(time.Minute) / time.Minute))
}

// Minutes writes a number of minutes exactly: "90 minutes", "2 hours 5 minutes" or "4 days".
func Minutes(minutes int64) string {
	const hour, day = 60, 24 * 60
	switch {
	case minutes < 2*hour && minutes != hour:
		return Count(minutes, "minute")
	case minutes%day == 0:
		return Count(minutes/day, "day")
	case minutes > 3*day:
		return Count(minutes/day, "day") + " " + Minutes(minutes%day)
	case minutes%hour == 0:
		return Count(minutes/hour, "hour")
	default:
		return Count(minutes/hour, "hour") + " " + Count(minutes%hour, "minute")
	}
}
