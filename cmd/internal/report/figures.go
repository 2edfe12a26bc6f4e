package report

import (
	"fmt"
	"strconv"
)

// amount keeps two figures of a small number, so that a short report does not read as zeros.
func amount(hours float64) string {
	switch {
	case hours >= 100 || hours == 0:
		return whole(int(hours + 0.5))
	case hours >= 1:
		return strconv.FormatFloat(hours, 'f', 1, 64)
	case hours >= 0.1:
		return strconv.FormatFloat(hours, 'f', 2, 64)
	default:
		return strconv.FormatFloat(hours, 'f', 4, 64)
	}
}

func whole(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", whole(n/1000), n%1000)
}

func percent(part, total float64) string {
	switch {
	case total == 0:
		return "-"
	case part > 0 && part < total/1000:
		return "<0.1%"
	case part == 0 || part == total:
		return fmt.Sprintf("%.0f%%", 100*part/total)
	}
	return fmt.Sprintf("%.1f%%", 100*part/total)
}

// periods joins the days of a long report, so that there are no more than most.
func (r *Report) periods(most int) (periods []Day, days int) {
	days = (len(r.Days) + most - 1) / most
	if days > 1 {
		days = (days + 6) / 7 * 7
	}
	for i, d := range r.Days {
		if i%days == 0 {
			periods = append(periods, Day{Date: d.Date})
		}
		last := &periods[len(periods)-1]
		last.Hours.add(d.Hours)
		last.Jobs = Jobs{last.Jobs.Total + d.Jobs.Total, last.Jobs.ThroughGsub + d.Jobs.ThroughGsub}
	}
	return periods, days
}
