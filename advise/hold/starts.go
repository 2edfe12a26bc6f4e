package hold

import (
	"fmt"
	"slices"
	"time"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/layout"
)

// capOf names a partition's cap on CPUs, or returns "".
func capOf(f fit.Fit) string {
	switch p := f.Partition; {
	case p.MaxCPUsPerSocket > 0:
		return fmt.Sprint("MaxCPUsPerSocket=", p.MaxCPUsPerSocket)
	case p.MaxCPUsPerNode > 0:
		return fmt.Sprint("MaxCPUsPerNode=", p.MaxCPUsPerNode)
	default:
		return ""
	}
}

func withCapsCountingAll(fits []fit.Fit) []fit.Fit {
	fits = slices.Clone(fits)
	for i, f := range fits {
		fits[i] = f.WithCapCountingAll()
	}
	return fits
}

// losesAStart reports whether idle GPUs that the job would get at once may be out of its reach after a change.
func losesAStart(j *view.Job, old, changed []fit.Fit) bool {
	before := startsOf(j, old, fit.Reservations.From)
	if !before.possible || fit.Waits(j.Request) {
		return false
	}
	_, atOnce := j.Request.ArraySize()
	gpus, _ := changed[0].Demand.TotalGPUs()
	after := startsOf(j, changed, fit.Reservations.SurelyFrom)
	wanted := gpus * max(1, atOnce)
	fewer := after.gpus < min(before.gpus, wanted)
	if changed[0].Partition.ExclusiveUser {
		fewer = fewer || losesOnSomeBusyNode(before, after, wanted)
	}
	return !after.sure || fewer || (before.strandsNone && !after.strandsNone)
}

// losesOnSomeBusyNode is for nodes that each serve one user. Any busy one may be the only one that is this user's.
func losesOnSomeBusyNode(before, after starts, wanted int) bool {
	for use, gpus := range after.served {
		if use.CPUs == 0 {
			wanted -= gpus
		}
	}
	for use, gpus := range before.served {
		if use.CPUs > 0 && after.served[use] < min(gpus, wanted) {
			return true
		}
	}
	return false
}

// starts is what jobs of one shape could get of the idle GPUs at once.
type starts struct {
	possible, sure bool
	gpus           int
	served         map[*cluster.Use]int // those GPUs, by their nodes
	strandsNone    bool                 // some node has enough for each of its idle GPUs
}

func startsOf(j *view.Job, fits []fit.Fit,
	unreserved func(fit.Reservations, time.Time) (fit.Fit, *cluster.Reservation)) (s starts) {
	s.served = map[*cluster.Use]int{}
	_, atOnce := j.Request.ArraySize()
	for _, f := range fit.Usable(fits) {
		f, _ = unreserved(f.Reservations(), j.Cluster.Taken)
		s.possible = s.possible || f.MayFit(fit.FreeRoom)
		s.sure = s.sure || f.Now()
		total, _ := f.Demand.TotalGPUs()
		for _, o := range f.Openings() {
			stranded := layout.Stranded(o.Idle, layout.NeedIn(f.Partition, o.GPUs, o.CPUs, o.Memory)).GPUs()
			if o.Use.CPUs == 0 {
				stranded = 0 // the share is the measure of an empty node, and a site may have set it high
			}
			onEach := (o.Idle.GPUs - stranded) / o.GPUs * o.GPUs
			if f.Demand.MinNodes > 1 { // room on one node makes up for none on another
				mostOnOneNode := max(o.GPUs, total-(f.Demand.MinNodes-1)*o.GPUs)
				onEach = min(onEach, max(1, atOnce)*mostOnOneNode)
			}
			gpus := max(s.served[o.Use], onEach*o.Count)
			s.gpus += gpus - s.served[o.Use]
			s.served[o.Use] = gpus
			s.strandsNone = s.strandsNone || stranded < o.GPUs
		}
	}
	return s
}
