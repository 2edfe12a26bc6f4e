package job

import (
	"slices"
	"strings"
)

// The options that tune a running job have long grammars, and no bearing on where
// it runs. gsub knows their documented forms and leaves any other to sbatch.

// checkEach finds the list unusual unless it has items and knows them all.
func checkEach(items []string, known func(string) bool) *flaw {
	if len(items) == 0 || slices.ContainsFunc(items, func(item string) bool { return !known(item) }) {
		return unusual()
	}
	return nil
}

func isSmallNumber(text string) bool { return allDigits(text) && len(text) < 9 }

// isSmallCount leaves out 0, and what C would read as octal.
func isSmallCount(text string) bool { return isSmallNumber(text) && text[0] != '0' }

func checkSampling(text string) *flaw {
	return checkEach(commaList(text), func(item string) bool {
		kind, seconds, _ := strings.Cut(item, "=")
		isKnownKind := isAnyOf(kind, "task", "energy", "network", "filesystem")
		return isSmallNumber(item) || (isKnownKind && isSmallNumber(seconds))
	})
}

func checkProfile(text string) *flaw {
	return checkEach(commaList(text), func(item string) bool {
		return isAnyOf(item, "all", "none", "energy", "task", "lustre", "network")
	})
}

// checkCPUFrequency takes a governor on trust, though a site may forbid it.
func checkCPUFrequency(text string) *flaw {
	if isAnyOf(text, "low", "medium", "high", "highm1", "ondemand", "performance") || isSmallCount(text) {
		return nil
	}
	return unusual()
}

func checkGPUFrequency(text string) *flaw {
	return checkEach(commaList(text), func(item string) bool {
		level := strings.TrimPrefix(item, "memory=")
		isNamedLevel := slices.Contains([]string{"low", "medium", "high", "highm1"}, level)
		return item == "verbose" || isSmallNumber(level) || isNamedLevel
	})
}

func checkGPUBinding(text string) *flaw {
	method, list, _ := strings.Cut(strings.TrimPrefix(text, "verbose,"), ":")
	switch method {
	case "closest", "none":
		return nil
	case "single", "per_task":
		return checkEach([]string{list}, isSmallNumber)
	case "map_gpu", "mask_gpu":
		return checkDeviceList(list, method == "mask_gpu")
	}
	return unusual()
}

func checkMemoryBinding(text string) *flaw {
	method, list, _ := strings.Cut(strings.TrimPrefix(text, "verbose,"), ":")
	if method == "map_mem" || method == "mask_mem" {
		return checkDeviceList(list, method == "mask_mem")
	}
	return checkEach(strings.Split(text, ","), func(item string) bool {
		return isAnyOf(item, "quiet", "q", "verbose", "v", "none", "no", "rank", "local", "prefer", "p")
	})
}

// checkDeviceList knows "0,1*2" and, for masks, "0x3,0xc".
func checkDeviceList(text string, masks bool) *flaw {
	return checkEach(strings.Split(text, ","), func(item string) bool {
		device, repeat, repeated := strings.Cut(item, "*")
		if hex, ok := strings.CutPrefix(device, "0x"); ok && masks {
			device = strings.Map(func(r rune) rune {
				if 'a' <= r && r <= 'f' {
					return '1'
				}
				return r
			}, lowerASCII(hex))
		}
		return isSmallNumber(device) && (!repeated || isSmallCount(repeat))
	})
}

func checkMemoryUpdate(text string) *flaw {
	margin, delay, _ := strings.Cut(text, "@")
	percent, rest := leadingNumber(margin)
	minutes, problem := readTime(delay)
	isBadDelay := problem != nil && !problem.unsure
	if rest != "" || percent <= 0 || isBadDelay {
		return refused("is not MARGIN@DELAY")
	}
	if problem != nil || percent > maxShortCount || minutes > maxShortCount {
		return unusual()
	}
	return nil
}
