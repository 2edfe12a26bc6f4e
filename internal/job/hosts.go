package job

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// maxHosts is the most names that a host list may stand for.
const maxHosts = 1_000_000

// ErrTooManyHosts is the error for a host list past maxHosts.
var ErrTooManyHosts = errors.New("it names more than 1,000,000 hosts")

// maxDigits keeps a host's number within an int64; further digits count as part of its stem.
const maxDigits = 15

// Hosts is a set of node names. It is held as ranges, so that its cost follows its text, not its size.
type Hosts struct{ ranges []hostRange }

// hostRange is stem+low to stem+high, all with the same number of digits. A name without a number has none.
type hostRange struct {
	stem      string
	digits    int
	low, high int64
}

func (r hostRange) compare(s hostRange) int {
	return cmp.Or(cmp.Compare(r.stem, s.stem), cmp.Compare(r.digits, s.digits), cmp.Compare(r.low, s.low))
}

func (r hostRange) sameSeries(s hostRange) bool { return r.stem == s.stem && r.digits == s.digits }

func (r hostRange) number(n int64) string {
	if r.digits == 0 {
		return ""
	}
	text := strconv.FormatInt(n, 10)
	return strings.Repeat("0", max(0, r.digits-len(text))) + text
}

func singleHost(name string) hostRange {
	end := len(name)
	for end > 0 && len(name)-end < maxDigits && isDigit(name[end-1]) {
		end--
	}
	var n int64
	for _, digit := range []byte(name[end:]) {
		n = n*10 + int64(digit-'0')
	}
	return hostRange{stem: name[:end], digits: len(name) - end, low: n, high: n}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Add puts one name into the set. It is quick when names come in order.
func (h *Hosts) Add(name string) {
	host := singleHost(name)
	if n := len(h.ranges); n > 0 && h.ranges[n-1].sameSeries(host) && h.ranges[n-1].high+1 == host.low {
		h.ranges[n-1].high = host.low
		return
	}
	if h.Contains(name) {
		return
	}
	host.stem = strings.Clone(host.stem) // name may be a slice of something large
	at, _ := slices.BinarySearchFunc(h.ranges, host, hostRange.compare)
	if at > 0 && h.ranges[at-1].sameSeries(host) && h.ranges[at-1].high+1 == host.low {
		h.ranges[at-1].high = host.low
		return
	}
	h.ranges = slices.Insert(h.ranges, at, host)
}

// merged sorts ranges and joins those that touch.
func merged(ranges []hostRange) Hosts {
	slices.SortFunc(ranges, hostRange.compare)
	kept := ranges[:0]
	for _, r := range ranges {
		if n := len(kept); n > 0 && kept[n-1].sameSeries(r) && r.low <= kept[n-1].high+1 {
			kept[n-1].high = max(kept[n-1].high, r.high)
		} else {
			kept = append(kept, r)
		}
	}
	return Hosts{kept}
}

// Len counts the names.
func (h Hosts) Len() int {
	total := 0
	for _, r := range h.ranges {
		total += int(r.high - r.low + 1)
	}
	return total
}

// from returns the index of the first range that does not end before r starts.
func (h Hosts) from(r hostRange) int {
	return sort.Search(len(h.ranges), func(i int) bool {
		end := h.ranges[i]
		end.low = end.high
		return end.compare(r) >= 0
	})
}

// Contains reports whether the name is in the set.
func (h Hosts) Contains(name string) bool {
	host := singleHost(name)
	i := h.from(host)
	return i < len(h.ranges) && h.ranges[i].sameSeries(host) && h.ranges[i].low <= host.low
}

// Union returns the names that are in either set.
func (h Hosts) Union(other Hosts) Hosts { return merged(slices.Concat(h.ranges, other.ranges)) }

// Minus returns the names that are not in the other set.
func (h Hosts) Minus(other Hosts) Hosts {
	var left []hostRange
	for _, r := range h.ranges {
		for _, cut := range other.ranges[other.from(r):] {
			if !cut.sameSeries(r) || cut.low > r.high {
				break
			}
			if cut.low > r.low {
				left = append(left, hostRange{r.stem, r.digits, r.low, cut.low - 1})
			}
			r.low = cut.high + 1
		}
		if r.low <= r.high {
			left = append(left, r)
		}
	}
	return Hosts{left}
}

// All yields the names in order.
func (h Hosts) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range h.ranges {
			for n := r.low; n <= r.high; n++ {
				if !yield(r.stem + r.number(n)) {
					return
				}
			}
		}
	}
}

// String writes the set as a compact host list: "a[1-2],v1".
func (h Hosts) String() string {
	var items []string
	for rest := h.ranges; len(rest) > 0; {
		n := 1
		for rest[0].digits > 0 && n < len(rest) && rest[n].stem == rest[0].stem {
			n++
		}
		if first := rest[0]; n == 1 && first.low == first.high {
			items = append(items, first.stem+first.number(first.low))
		} else {
			items = append(items, first.stem+"["+numberRanges(rest[:n])+"]")
		}
		rest = rest[n:]
	}
	return strings.Join(items, ",")
}

// maxRange is the longest range that Slurm's hostlist.c reads.
const maxRange = 1 << 16

func numberRanges(ranges []hostRange) string {
	var parts []string
	for i := 0; i < len(ranges); i++ {
		first, last := ranges[i], ranges[i]
		// 8-9 and 10-12 are held apart, for their widths, and written as one.
		for i+1 < len(ranges) && last.number(last.high+1) == ranges[i+1].number(ranges[i+1].low) {
			i++
			last = ranges[i]
		}
		for low := first.low; low <= last.high; low += maxRange {
			part := fmt.Sprintf("%0*d", first.digits, low)
			if high := min(last.high, low+maxRange-1); high > low {
				part += fmt.Sprintf("-%0*d", first.digits, high)
			}
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ",")
}
