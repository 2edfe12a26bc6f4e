package job

import (
	"strings"
	"time"
)

// checkMoment judges --begin and --deadline by the forms in sbatch's manual.
func checkMoment(text string) *flaw {
	if offset, ok := strings.CutPrefix(lowerASCII(text), "now+"); ok {
		count, unit := leadingNumber(offset)
		isCount := count < 1e6 && allDigits(offset[:len(offset)-len(unit)])
		isUnit := isAnyOf(strings.TrimSuffix(unit, "s"), "second", "minute", "hour", "day", "week")
		if (isCount && isUnit) || isSmallNumber(offset) {
			return nil
		}
		return unusual()
	}
	if isAnyOf(text, "now", "today", "tomorrow", "midnight", "noon", "fika", "teatime") {
		return nil
	}
	for _, layout := range [...]string{
		"15:04", "15:04:05", "3:04pm", "3:04 pm", "2006-01-02", "2006-01-02t15:04", "2006-01-02t15:04:05",
		"2006-01-02 15:04", "2006-01-02 15:04:05", "01/02", "01/02/06", "01.02.06", "010206", "01/02/06-15:04",
	} {
		moment, err := time.Parse(layout, lowerASCII(text))
		hasFraction := len(text) > len(layout)+1 // Go accepts one after the seconds, and Slurm does not
		isLongAgo := moment.Year() > 0 && moment.Year() <= 2000
		if err == nil && !hasFraction && !isLongAgo {
			return nil
		}
	}
	if startsWithAny(text, "$", "<", "{", "+") {
		return refused("is not a time such as 16:00, now+1hour or 2030-01-31T08:00")
	}
	return unusual()
}
