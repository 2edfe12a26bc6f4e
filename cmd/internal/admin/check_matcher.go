package admin

import (
	"fmt"
	"math"
	"slices"

	"gsub/site"
)

// samples lists amounts at which to try the terms: between two neighbours none of them changes, steps aside.
func samples(key site.Key, terms ...*site.Term) []float64 {
	all := []float64{0, 1}
	for _, t := range terms {
		all = append(all, t.Probes(0)...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	if key == site.CPUsPerGPU {
		for i := range len(all) - 1 {
			all = append(all, (all[i]+all[i+1])/2)
		}
		slices.Sort(all)
	}
	return slices.DeleteFunc(all, func(x float64) bool { return x < 0 || (x == 0 && !key.MayBeZero()) })
}

// least is the smallest amount that a matcher admits for a key: 0 if it does not ask, +Inf if it admits none.
func least(m site.Matcher, key site.Key) float64 {
	t := m.Term(key)
	if t == nil {
		return 0
	}
	for _, x := range samples(key, t) {
		if t.Admits(x) {
			return x
		}
	}
	return math.Inf(1)
}

func most(m site.Matcher, key site.Key) float64 {
	t := m.Term(key)
	if t == nil {
		return math.Inf(1)
	}
	top := 0.0
	for _, r := range t.Ranges {
		if r.Below && key != site.CPUsPerGPU {
			r.Max--
		}
		top = max(top, r.Max)
	}
	return top
}

// needsGPU reports whether only jobs with GPUs can match.
func needsGPU(m site.Matcher) bool {
	kind := m.Term(site.GPUType)
	needsCount := least(m, site.GPUs) > 0 || least(m, site.GPUsPerNode) > 0
	needsType := kind != nil && !kind.Accepts("")
	needsRatio := m.Term(site.CPUsPerGPU) != nil || m.Term(site.MemoryPerGPU) != nil
	return needsCount || needsType || needsRatio
}

func forbidsGPU(m site.Matcher) bool {
	return most(m, site.GPUs) == 0 || most(m, site.GPUsPerNode) == 0
}

// contradiction says why no job can match, or returns "".
func contradiction(m site.Matcher) string {
	for i := range m {
		t := &m[i]
		if t.Key.Numeric() && math.IsInf(least(m, t.Key), 1) {
			return fmt.Sprintf("no job has %v = 0", t.Key)
		}
		possible := func(name string) bool {
			return t.Accepts(name) || (site.IsGlob(name) && !slices.Contains(t.Names, "!"+name))
		}
		if wanted := t.Wanted(); len(wanted) > 0 && !slices.ContainsFunc(wanted, possible) {
			return fmt.Sprintf("%v rules out every name that it lists", t.Key)
		}
		absent := m.Term(site.Absent)
		if absent == nil {
			continue
		}
		needsAbsentOption := t.Key == site.Given && holds(absent.Names, t.Names)
		needsAbsentValue := t.Key == site.OptionValue && !t.Accepts("") && slices.Contains(absent.Names, t.Option)
		if needsAbsentOption || needsAbsentValue {
			return "an option cannot be both given and absent"
		}
	}
	if needsGPU(m) && forbidsGPU(m) {
		return "it asks about the GPUs of a job that has none"
	}
	for _, pair := range [][2]site.Key{
		{site.GPUsPerNode, site.GPUs}, {site.GPUsPerNode, site.NodeGPUs},
		{site.CPUsPerNode, site.CPUs}, {site.CPUsPerGPU, site.CPUs}, {site.Nodes, site.CPUs},
		{site.MemoryPerNode, site.Memory}, {site.MemoryPerGPU, site.Memory}, {site.MemoryPerCPU, site.Memory},
	} {
		if least(m, pair[0]) > most(m, pair[1]) {
			return fmt.Sprintf("%v cannot be above %v", pair[0], pair[1])
		}
	}
	return ""
}

// shadow returns the index of an earlier matcher that, alone or with others before it, takes every job of this
// one; or -1.
func shadow(m site.Matcher, earlier func(i int) site.Matcher, count int) int {
	const compared = 200 // keeps the work linear in a file of any size
	// Matchers that fall short in one number only may cover it together.
	var together [site.Time + 1]site.Term
	for i := range min(count, compared) {
		gaps := slices.DeleteFunc(slices.Clone(earlier(i)), func(t site.Term) bool { return implies(m, &t) })
		if len(gaps) == 0 {
			return i
		}
		if key := gaps[0].Key; len(gaps) == 1 && key.Numeric() && len(together[key].Ranges) < 8 {
			together[key] = site.Term{Key: key, Ranges: append(together[key].Ranges, gaps[0].Ranges...)}
			if implies(m, &together[key]) {
				return i
			}
		}
	}
	return -1
}

// implies reports whether the term surely holds for every job that matches.
func implies(m site.Matcher, t *site.Term) bool {
	if t.Key.Numeric() {
		return impliesAmount(m, t)
	}
	return slices.ContainsFunc(m, func(own site.Term) bool {
		switch {
		case own.Key != t.Key || own.Option != t.Option || len(t.Names) == 0:
			return false
		case slices.Equal(own.Names, t.Names):
			return true
		case t.Key == site.Given:
			return holds(t.Names, own.Names)
		case t.Key == site.Absent:
			return holds(own.Names, t.Names)
		}
		return impliesNames(&own, t)
	})
}

// impliesNames reports whether a term of patterns takes every name that another does.
func impliesNames(own, t *site.Term) bool {
	excludesNone := len(t.Wanted()) == len(t.Names)
	isOfSet := t.Key == site.Group || t.Key == site.NodeFeature // another of the set may be excluded
	mayEscape := func(name string) bool {
		if site.IsGlob(name) {
			return !excludesNone || (!slices.Contains(t.Names, name) && !slices.Contains(t.Names, "*"))
		}
		return !t.Accepts(name)
	}
	return len(own.Wanted()) > 0 && (excludesNone || !isOfSet) && !slices.ContainsFunc(own.Wanted(), mayEscape)
}

func impliesAmount(m site.Matcher, t *site.Term) bool {
	own := m.Term(t.Key)
	if own == nil {
		if t.Key != site.GPUs { // another amount may be unknown, and then the term does not match
			return false
		}
		own = &site.Term{Ranges: []site.Range{{Max: math.Inf(1), Above: needsGPU(m)}}}
	}
	if slices.Equal(own.Ranges, t.Ranges) {
		return true
	}
	if slices.ContainsFunc(t.Ranges, func(r site.Range) bool { return r.Step > 0 }) {
		return false
	}
	// Without its steps the matcher takes more jobs, so the answer stays on the safe side.
	wide := site.Term{Ranges: slices.Clone(own.Ranges)}
	for i := range wide.Ranges {
		wide.Ranges[i].Step = 0
	}
	return !slices.ContainsFunc(samples(t.Key, &wide, t), func(x float64) bool { return wide.Admits(x) && !t.Admits(x) })
}
