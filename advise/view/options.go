package view

import (
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// Option makes one of gsub's own.
func Option(name, value string) job.Option {
	return job.Option{Name: name, Value: value, HasValue: true, Origin: job.Origin{Source: job.FromGsub}}
}

// PartitionOption names a list of partitions.
func PartitionOption(names []string) job.Option { return Option("partition", strings.Join(names, ",")) }

// MemoryOption states an amount of memory.
func MemoryOption(m job.Memory) job.Option {
	if m.Per == job.PerNode {
		return Option("mem", m.Size.String())
	}
	return Option("mem-per-"+string(m.Per), m.Size.String())
}

// Preferring narrows the fits to those that pass, unless none does.
func Preferring(fits []fit.Fit, passes func(fit.Fit) bool) []fit.Fit {
	if !slices.ContainsFunc(fits, passes) {
		return fits
	}
	return slices.DeleteFunc(fits, func(f fit.Fit) bool { return !passes(f) })
}

// ClassesOf collects the classes of node that the job can use in any of the fits.
func ClassesOf(fits ...fit.Fit) map[*cluster.Class]bool {
	classes := map[*cluster.Class]bool{}
	for _, f := range fits {
		for _, slot := range f.Slots {
			classes[slot.Class] = true
		}
	}
	return classes
}

// HoldsAll reports whether the job can use, in one of the fits, each class that it can use in the other.
func HoldsAll(fits []fit.Fit, other fit.Fit) bool {
	classes := ClassesOf(fits...)
	return !slices.ContainsFunc(other.Slots, func(slot fit.Slot) bool { return !classes[slot.Class] })
}
