package view

import (
	"slices"
	"strings"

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
