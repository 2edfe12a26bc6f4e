package job

import (
	"math"
)

// maxMemory is far above any machine, and small enough to multiply by a count of CPUs.
const maxMemory = 1 << 40

// readMemory reads a size as sbatch does: a whole number of MiB, or of K, M, G or T
// with an optional B, rounded up to MiB.
func readMemory(text string) (MiB, *flaw) {
	n, unit := leadingNumber(text)
	var shift int
	switch {
	case unit == text, n < 0, !isAnyOf(unit, "", "k", "kb", "m", "mb", "g", "gb", "t", "tb"):
		return 0, refused("is not a size; write " + sizeAdvice(text))
	case n > math.MaxInt64-1024:
		return 0, enormous()
	case startsWithAny(unit, "k"):
		n = (n + 1023) / 1024
	case startsWithAny(unit, "g"):
		shift = 10
	case startsWithAny(unit, "t"):
		shift = 20
	}
	if n > maxMemory>>shift {
		return 0, enormous()
	}
	return MiB(n << shift), nil
}

func sizeAdvice(text string) string {
	if meant, err := ParseHumanSize(text); err == nil {
		return meant.String()
	}
	return "a whole number and K, M, G or T, as in 4G"
}
