package fit

import (
	"maps"
	"slices"
	"strings"
)

// Billed reports whether anyone counts what the job is billed.
func (f Fit) Billed() bool { return f.snapshot.Settings.Accounting || f.Partition.Billing != "" }

// Billing is the most that the job may be billed for each minute. With no weights, that is its CPUs.
func (f Fit) Billing() int64 {
	weights := f.Partition.BillingWeights()
	if len(weights) == 0 {
		weights = map[string]float64{"cpu": 1}
	}
	flags := f.snapshot.Settings.PriorityFlags
	gresApart := slices.Contains(flags, "MAX_TRES_GRES")
	byLargest := gresApart || slices.Contains(flags, "MAX_TRES")
	var sum, largest, dearestType float64
	add := func(name string, cost float64) {
		isGRES := strings.HasPrefix(name, "gres/")
		isOfNode := slices.Contains([]string{"cpu", "mem", "node"}, name) || (isGRES && !gresApart)
		if byLargest && isOfNode {
			largest = max(largest, cost)
		} else {
			sum += cost
		}
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if name == "billing" {
			continue
		}
		amount := charge{Fit: f}.of(name).most
		if amount == uncounted {
			amount = 1 // a licence or an odd resource: enough to tell a dearer partition
		}
		// Of the types of GPU, a job pays for the one that it gets.
		if kind, typed := strings.CutPrefix(name, "gres/gpu:"); !typed {
			add(name, weights[name]*float64(amount))
		} else if mayGetGPUType(f, kind) {
			dearestType = max(dearestType, weights[name]*float64(amount))
		}
	}
	add("gres/gpu", dearestType)
	return int64(min(sum+largest+1e-6, 1<<62))
}

func mayGetGPUType(f Fit, gpuType string) bool {
	return slices.ContainsFunc(f.Slots, func(slot Slot) bool {
		return listed(slot.Class.GPUTypes(), gpuType)
	})
}
