package job

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// maxHumanSize is far above any machine, and far below where arithmetic on sizes overflows.
const maxHumanSize = 1 << 40

// ParseHumanSize reads a size as people type it: 16G, 16gb, "16 GiB", 1.5T.
// As in Slurm, every unit is a power of 1024, and a part of a MiB counts as a whole one.
func ParseHumanSize(text string) (MiB, error) {
	amount, unit, rest := cutQuantity(text)
	scale := sizeUnit(unit)
	switch {
	case amount == 0 && unit == "" && rest == "":
		return 0, nil
	case amount > 0 && unit == "" && rest == "":
		number := strings.TrimSpace(text)
		return 0, fmt.Errorf("%q is ambiguous without a unit: write %sG or %sM", text, number, number)
	case amount >= 0 && unit == "" && strings.HasPrefix(rest, ","):
		return 0, fmt.Errorf("the comma in %q is ambiguous: write a size such as 1.5G or 1500M", text)
	case amount < 0 || scale == 0 || rest != "":
		return 0, fmt.Errorf("%q is not a size such as 16G or 512M", text)
	case amount*scale > maxHumanSize:
		return 0, fmt.Errorf("%q is too large a size", text)
	}
	return MiB(roundUp(amount * scale)), nil
}

// sizeUnit gives the MiB in a unit, or 0.
func sizeUnit(unit string) float64 {
	scale := 1.0 / 1024
	for _, prefix := range [...]string{"kilo", "mega", "giga", "tera"} {
		letter := prefix[:1]
		switch unit {
		case letter, letter + "b", letter + "i", letter + "ib", prefix + "byte", prefix + "bytes":
			return scale
		}
		scale *= 1024
	}
	return 0
}

// Human writes the size for a message, to a tenth of its unit.
func (m MiB) Human() string {
	const tebibyte = 1024 * GiB
	tenths := func(unit MiB) string {
		return strings.TrimSuffix(strconv.FormatFloat(float64(m)/float64(unit), 'f', 1, 64), ".0")
	}
	switch {
	case m >= tebibyte && m%(tebibyte/2) == 0:
		return tenths(tebibyte) + "T"
	case m >= 10*GiB || (m >= GiB && m%(GiB/2) == 0):
		return tenths(GiB) + "G"
	default:
		return strconv.FormatInt(int64(m), 10) + "M"
	}
}

// cutQuantity takes a number and the word after it, in lower case, off the front. With no number, amount is -1.
func cutQuantity(text string) (amount float64, unit, rest string) {
	text = strings.TrimSpace(text)
	rest = strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if err != nil {
		return -1, "", text
	}
	text = strings.TrimSpace(rest)
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return amount, strings.ToLower(text[:len(text)-len(rest)]), strings.TrimSpace(rest)
}

// roundUp is math.Ceil, but forgives the error of decimal fractions: 1.1 hours are 66 minutes.
func roundUp(x float64) int64 { return int64(math.Ceil(x - 1e-9)) }
