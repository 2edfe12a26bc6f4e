package site

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gsub/internal/job"
)

// spell writes an amount as sbatch reads it.
func (k Key) spell(x float64) string {
	switch {
	case k.isSize():
		return job.MiB(x).String()
	case k == Time:
		return job.Minutes(x).String()
	default:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
}

// amount writes an amount for a message.
func (k Key) amount(x float64, exact bool) string {
	switch {
	case exact:
		return k.spell(math.Ceil(x))
	case k.isSize():
		return job.MiB(math.Ceil(x)).Human()
	case k == Time:
		return job.Minutes(x).Human()
	default:
		return k.spell(math.Round(x*100) / 100)
	}
}

// noun is what follows an amount in a message.
func (k Key) noun(x float64) string {
	noun := [...]string{
		GPUs: " GPUs", GPUsPerNode: " GPUs on each node", NodeGPUs: " GPUs",
		CPUs: " CPUs", CPUsPerNode: " CPUs on each node", CPUsPerGPU: " CPUs for each GPU",
		Nodes: " nodes", Tasks: " tasks",
		Memory: " of memory", MemoryPerNode: " of memory on each node",
		MemoryPerCPU: " of memory for each CPU", MemoryPerGPU: " of memory for each GPU",
		Time: " of run time",
	}[k]
	if x == 1 && k <= Tasks {
		last := strings.IndexByte(noun[1:]+" ", ' ')
		return noun[:last] + noun[last+1:]
	}
	return noun
}

func (r Range) describe(key Key, exact bool) string {
	low, high := key.amount(r.Min, exact), ""
	if !math.IsInf(r.Max, 1) {
		high = key.amount(r.Max, exact)
	}
	var span string
	switch {
	case r.Min == r.Max:
		return low
	case r.Above:
		span = "more than " + low
	case r.Below:
		span = "less than " + high
	case r.Min > 0 && high != "":
		span = low + " to " + high
	case high != "":
		span = "at most " + high
	case r.Min > r.Step || r.Step == 0:
		span = "at least " + low
	}
	if r.Step == 0 {
		return span
	}
	return strings.TrimSuffix(fmt.Sprintf("a multiple of %s, %s", key.amount(r.Step, exact), span), ", ")
}
