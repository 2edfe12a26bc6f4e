package site

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// Range is a span of amounts.
type Range struct {
	Min, Max     float64 // 0 and +Inf where the file gives none
	Above, Below bool    // Min or Max itself is left out
	Step         float64 // if not 0, only its multiples are in the range
}

func (r Range) contains(x float64) bool {
	highEnough := x > r.Min || (x == r.Min && !r.Above)
	lowEnough := x < r.Max || (x == r.Max && !r.Below)
	return highEnough && lowEnough && (r.Step == 0 || math.Mod(x, r.Step) == 0)
}

func (r Range) isEmpty() bool {
	if r.Step > 0 {
		first := math.Ceil(r.Min/r.Step) * r.Step
		return !r.contains(first) && !r.contains(first+r.Step)
	}
	return r.Min > r.Max || (r.Min == r.Max && (r.Above || r.Below))
}

// parseRange reads "a", "a..b", "a..", "..b", "<b", "<=b", ">a" or ">=a", and then maybe "step n".
func parseRange(key Key, text string) (Range, error) {
	r := Range{Max: math.Inf(1)}
	var failure error
	read := func(into *float64, text string) {
		amount, err := parseAmount(key, text)
		*into = amount
		if failure == nil {
			failure = err
		}
	}
	span, step, stepped := strings.Cut(text, "step")
	span = strings.TrimSpace(span)
	switch low, high, isSpan := strings.Cut(span, ".."); {
	case strings.Contains(span, "..."):
		return r, fmt.Errorf("%q is not a range: write two dots, as in 1..4", text)
	case isSpan:
		if low != "" {
			read(&r.Min, low)
		}
		if high != "" {
			read(&r.Max, high)
		}
	case strings.HasPrefix(span, "<"):
		bound, closed := strings.CutPrefix(span[1:], "=")
		r.Below = !closed
		read(&r.Max, bound)
	case strings.HasPrefix(span, ">"):
		bound, closed := strings.CutPrefix(span[1:], "=")
		r.Above = !closed
		read(&r.Min, bound)
	case span != "" || !stepped:
		read(&r.Min, span)
		r.Max = r.Min
	}
	if stepped {
		read(&r.Step, step)
	}
	switch {
	case failure != nil:
		return r, failure
	case stepped && r.Step == 0:
		return r, errors.New("a step must be above 0")
	case r.isEmpty():
		return r, fmt.Errorf("nothing is in the range %q", text)
	}
	return r, nil
}

func parseAmount(key Key, text string) (float64, error) {
	text = strings.TrimSpace(text)
	switch {
	case key.isSize():
		size, err := job.ParseHumanSize(text)
		return float64(size), err
	case key == Time:
		minutes, err := job.ParseHumanTime(text)
		return float64(minutes), err
	}
	count, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || strings.Trim(text, "0123456789.") != "" || count > math.MaxInt32:
		return 0, fmt.Errorf("%q is not a number or a range such as 4, 1..4 or ..18", text)
	case key != CPUsPerGPU && count != math.Trunc(count):
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return count, nil
}

// Probes lists the amounts at and beside the ends of the term's ranges, and the multiples of their steps
// around near. Whether the term holds changes only at such amounts.
func (t *Term) Probes(near float64) []float64 {
	var probes []float64
	for _, r := range t.Ranges {
		for _, x := range [...]float64{r.Min, r.Max, near} {
			if math.IsInf(x, 0) {
				continue
			}
			probes = append(probes, math.Ceil(x)-1, x, math.Floor(x)+1)
			if r.Step > 0 {
				multiple := math.Floor(x/r.Step) * r.Step
				probes = append(probes, multiple-r.Step, multiple, multiple+r.Step)
			}
		}
	}
	return probes
}
