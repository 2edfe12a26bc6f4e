package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (r result) medianRatio() float64 { return r.gsub.median().Seconds() / r.plain.median().Seconds() }

// target states the case's limits, and whether the medians kept to them.
func (r result) target() string {
	if r.maxAddedMS > 0 {
		added := milliseconds(r.added())
		return verdict(fmt.Sprintf("%g ms more (%.1f)", r.maxAddedMS, added), added <= r.maxAddedMS)
	}
	if r.maxRatio == 0 {
		return "-"
	}
	text, met := fmt.Sprintf("%g×", r.maxRatio), r.medianRatio() <= r.maxRatio
	if r.maxMB > 0 {
		text, met = fmt.Sprintf("%s, %g MB", text, r.maxMB), met && r.peakMB <= r.maxMB
	}
	if r.action == burst {
		text, met = text+", 1 refresh", met && r.refreshes <= 1
	}
	return verdict(text, met)
}

func verdict(text string, met bool) string {
	if met {
		return text + ": met"
	}
	return text + ": **missed**"
}

func speedTable(results []result) string {
	text := "| Case | Baseline | Rounds | Baseline ms | gsub ms | Ratio of medians | Ratio of minimums | gsub's peak " +
		"MB | Refreshes | At most |\n" +
		"|---|---|" + strings.Repeat("--:|", 7) + "---|\n"
	for _, r := range results {
		peak, refreshes := "-", "-"
		if r.peakMB > 0 {
			peak = fmt.Sprintf("%.1f", r.peakMB)
		}
		if r.action == burst {
			refreshes = fmt.Sprintf("%.3g", r.refreshes)
		}
		text += fmt.Sprintf("| %s | %s | %d | %.1f | %.1f | %.2f | %.2f | %s | %s | %s |\n",
			r.name, r.baseline(), len(r.gsub), milliseconds(r.plain.median()), milliseconds(r.gsub.median()),
			r.medianRatio(), slices.Min(r.gsub).Seconds()/slices.Min(r.plain).Seconds(), peak, refreshes, r.target())
	}
	return text
}

// added is the median of what gsub cost in each round, beyond the baseline.
func (r result) added() time.Duration {
	differences := make(timings, len(r.gsub))
	for i := range differences {
		differences[i] = r.gsub[i] - r.plain[i]
	}
	return differences.median()
}

// addedTable holds the time that gsub adds in one case against that in another, if both were measured.
func addedTable(results []result) string {
	var rows string
	for _, r := range results {
		if i := slices.IndexFunc(results, func(other result) bool { return other.name == r.addsAsLittleAs }); i >= 0 {
			verdict := "met"
			if r.added() > results[i].added() {
				verdict = "**missed**"
			}
			rows += fmt.Sprintf("| %s | %.2f | %s | %.2f | %s |\n", r.name, milliseconds(r.added()), results[i].name,
				milliseconds(results[i].added()), verdict)
		}
	}
	if rows == "" {
		return ""
	}
	return "\n| Case | gsub adds, ms | At most as in | gsub adds, ms | |\n|---|--:|---|--:|---|\n" + rows
}

// growthTable compares each case with the one a tenth of its size, if that was measured. Linear growth stays within 10.
func growthTable(results []result) string {
	var rows string
	for _, large := range results {
		i := slices.IndexFunc(results, func(r result) bool { return r.name == large.tenTimes })
		if i < 0 {
			continue
		}
		small := results[i]
		before, after := milliseconds(small.gsub.median()), milliseconds(large.gsub.median())
		memory := "- | -"
		if small.peakMB > 0 {
			memory = fmt.Sprintf("%.1f to %.1f | %.2f", small.peakMB, large.peakMB, large.peakMB/small.peakMB)
		}
		rows += fmt.Sprintf("| %s | %s | %.1f to %.1f | %.2f | %s |\n", small.name, large.name, before, after,
			after/before, memory)
	}
	if rows == "" {
		return ""
	}
	return "\n| Case | At ten times the size | gsub ms | Growth | gsub's peak MB | Growth " +
		"|\n|---|---|--:|--:|--:|--:|\n" + rows
}
