package history

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/job"
)

// maxYears bounds a window, each day of which costs a call to sacct.
const maxYears = 10

// NewWindow reads the values of --since and --until. Without until, or with one to come, it ends with this second.
func NewWindow(since, until string, now time.Time) (w Window, err error) {
	now = now.Truncate(time.Second)
	if w.Since, err = parseMoment(since, now); err != nil {
		return w, fmt.Errorf("--since: %w", err)
	}
	w.Until = now.Add(time.Second) // sacct leaves out the second at which a window ends
	if until != "" {
		end, err := parseMoment(until, now)
		if err != nil {
			return w, fmt.Errorf("--until: %w", err)
		}
		w.Until = earliest(w.Until, end)
	}
	switch {
	case w.Since.After(now):
		err = fmt.Errorf("--since: %s is in the future", w.Since.Format(time.DateTime))
	case !w.Since.Before(w.Until):
		err = fmt.Errorf("--since (%s) must come before --until (%s)",
			w.Since.Format(time.DateTime), w.Until.Format(time.DateTime))
	case w.Since.AddDate(maxYears, 0, 0).Before(w.Until):
		err = fmt.Errorf("--since: gsub reads at most %d years of history", maxYears)
	}
	return w, err
}

// parseMoment reads the forms in sacct's manual, and an age such as 7d.
func parseMoment(text string, now time.Time) (time.Time, error) {
	plain := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if offset, found := strings.CutPrefix(strings.ReplaceAll(plain, " ", ""), "now"); found {
		if shift, err := parseOffset(offset); err == nil {
			return now.Add(shift), nil
		}
	} else if moment, ok := onCalendar(plain, now); ok {
		return moment, nil
	} else if seconds, found := strings.CutPrefix(plain, "uts"); found && count(seconds) > 0 {
		return time.Unix(int64(count(seconds)), 0).In(now.Location()), nil
	} else if age, err := parseAge(plain); err == nil {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 7d, 12h, 2030-01-31, 2030-01-31T08:00 or now-2weeks", text)
}

// parseOffset reads what follows "now": a sign and a count, of seconds unless it has a unit.
func parseOffset(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	age, err := parseAge(text[1:])
	if seconds, bare := strconv.ParseUint(text[1:], 10, 31); bare == nil {
		age, err = time.Duration(seconds)*time.Second, nil
	}
	switch text[0] {
	case '-':
		return -age, err
	case '+':
		return age, err
	}
	return 0, errors.New("no sign")
}

// parseAge needs a unit: to sacct a bare number is a date.
func parseAge(text string) (time.Duration, error) {
	const century = 36500 * job.Day
	unit := strings.TrimLeft(text, "0123456789 ")
	seconds := strings.TrimSpace(strings.TrimSuffix(text, unit))
	if seconds != "" && slices.Contains([]string{"s", "sec", "second", "seconds"}, unit) {
		return time.Duration(count(seconds)) * time.Second, nil
	}
	minutes, err := job.ParseHumanTime(text)
	if err != nil || minutes == job.Unlimited || strings.Trim(text, "0123456789:-") == "" {
		return 0, errors.New("no age")
	}
	return time.Duration(min(minutes, century)) * time.Minute, nil
}

// onCalendar reads a date, a time of day, or both. As in sacct, a date without a year is in the past twelve months.
func onCalendar(text string, now time.Time) (time.Time, bool) {
	text = strings.NewReplacer("today", now.Format(time.DateOnly), "tomorrow", now.AddDate(0, 0, 1).Format(time.DateOnly),
		"yesterday", now.AddDate(0, 0, -1).Format(time.DateOnly), "midnight", "00:00", "elevenses", "11:00",
		"noon", "12:00",
		"fika", "15:00", "teatime", "16:00", " am", "am", " pm", "pm").Replace(text)
	for _, date := range [...]string{"2006-01-02", "2006-01-2", "1/2/06", "1/2", "1.2.06", "1.2", "010206", "0102", ""} {
		for _, hour := range [...]string{"", "15:04", "15:04:05", "3:04pm", "3:04:05pm"} {
			layouts := []string{date + hour}
			if date != "" && hour != "" {
				layouts = []string{date + "t" + hour, date + "-" + hour, date + " " + hour, hour + " " + date}
			}
			for _, layout := range layouts {
				t, err := time.Parse(layout, text)
				if err != nil || text == "" {
					continue
				}
				year, month, day := t.Date()
				switch {
				case date == "":
					year, month, day = now.Date()
				case !strings.Contains(date, "06") && month > now.Month():
					year = now.Year() - 1
				case !strings.Contains(date, "06"):
					year = now.Year()
				}
				return time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), 0, now.Location()), true
			}
		}
	}
	return time.Time{}, false
}
