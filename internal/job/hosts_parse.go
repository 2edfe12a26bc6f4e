package job

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxBrackets bounds the depth of expansion. Real names have up to four groups.
const maxBrackets = 16

// ParseHosts reads a host list such as "login,r2i[4-7]n[0-8,12]".
func ParseHosts(list string) (Hosts, error) {
	var p hostParser
	start, inside := 0, false
	for i := 0; i <= len(list); i++ {
		switch {
		case i == len(list) || (!inside && strings.IndexByte(", \t\n", list[i]) >= 0):
			if item := list[start:i]; item != "" {
				if err := p.expand("", item); err != nil {
					return Hosts{}, fmt.Errorf("host list %.60q: %w", item, err)
				}
			}
			start = i + 1
		case list[i] == '[' || list[i] == ']':
			inside = list[i] == '['
		}
	}
	return merged(p.ranges), nil
}

type hostParser struct {
	ranges []hostRange
	names  int64
}

// maxHostName is the longest name that DNS allows.
const maxHostName = 255

func (p *hostParser) expand(done, rest string) error {
	stem, after, open := strings.Cut(rest, "[")
	inner, tail, closed := strings.Cut(after, "]")
	stem = done + stem
	switch {
	case open != closed || strings.Contains(stem, "]"):
		return errors.New("its brackets do not match")
	case len(stem) > maxHostName || strings.Count(after, "[") > maxBrackets:
		return errors.New("a name is too long")
	case !open:
		return p.add(singleHost(stem))
	}
	for part := range strings.SplitSeq(inner, ",") {
		r, err := parseRange(stem, part)
		if err != nil {
			return err
		}
		if r.high-r.low >= maxHosts {
			return ErrTooManyHosts
		}
		if err := p.addRange(r, tail); err != nil {
			return err
		}
	}
	return nil
}

func parseRange(stem, text string) (hostRange, error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	low, lowErr := strconv.ParseUint(first, 10, 62)
	high, highErr := strconv.ParseUint(last, 10, 62)
	if lowErr != nil || highErr != nil || high < low || max(len(first), len(last)) > maxDigits {
		return hostRange{}, fmt.Errorf("%.40q is not a range such as 1-4", text)
	}
	return hostRange{stem, len(first), int64(low), int64(high)}, nil
}

// addRange adds a range whose digits are those of its first number only.
func (p *hostParser) addRange(r hostRange, tail string) error {
	followsDigit := r.stem != "" && isDigit(r.stem[len(r.stem)-1])
	if tail != "" || followsDigit {
		for n := r.low; n <= r.high; n++ {
			if err := p.expand(r.stem+r.number(n), tail); err != nil {
				return err
			}
		}
		return nil
	}
	next := int64(1)
	for range r.digits {
		next *= 10
	}
	for ; r.low <= r.high; r.low, r.digits, next = next, r.digits+1, next*10 {
		if err := p.add(hostRange{r.stem, r.digits, r.low, min(r.high, next-1)}); err != nil {
			return err
		}
	}
	return nil
}

func (p *hostParser) add(r hostRange) error {
	p.names += r.high - r.low + 1
	if p.names > maxHosts {
		return ErrTooManyHosts
	}
	p.ranges = append(p.ranges, r)
	return nil
}
