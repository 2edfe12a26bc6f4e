package advise

import (
	"cmp"
	"slices"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/layout"
)

// costsStart is the harm of a fill on nodes that others have crowded.
const costsStart = "too few CPUs, or too little memory, are free beside the idle GPUs"

// harmOfFill says what the job could lose by asking for more, or returns "".
func (p *planner) harmOfFill(fits []fit.Fit) string {
	for i, before := range p.Fits {
		after := fits[i]
		switch {
		case after.RefusesList(), before.OK() && !after.OK():
			return after.Obstacle.Text
		case before.OK() && !after.QOSSure:
			return cmp.Or(after.Doubt, "gsub cannot tell that the job's QOS admits more")
		case before.OK():
			allowance := before.Allowance()
			if harm := allowance.Lessens(after, false); harm != "" {
				return harm
			}
		}
	}
	capped := slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Partition.MaxCPUsPerNode > 0 })
	if p.losesAStart(p.Fits, fits) || capped && p.losesAStart(withCapsCountingAll(p.Fits), withCapsCountingAll(fits)) {
		return costsStart
	}
	return ""
}

func withCapsCountingAll(fits []fit.Fit) []fit.Fit {
	fits = slices.Clone(fits)
	for i, f := range fits {
		fits[i] = f.WithCapCountingAll()
	}
	return fits
}

// losesAStart reports whether idle GPUs that the job would get at once may be out of its reach after a change.
func (sub *subject) losesAStart(old, changed []fit.Fit) bool {
	before := sub.startsOf(old, fit.Fit.From)
	if !before.possible || fit.Waits(sub.Request) {
		return false
	}
	_, atOnce := sub.Request.ArraySize()
	gpus, _ := changed[0].Demand.TotalGPUs()
	after := sub.startsOf(changed, fit.Fit.SurelyFrom)
	return !after.sure || after.gpus < min(before.gpus, gpus*max(1, atOnce)) || before.strandsNone && !after.strandsNone
}

// starts is what jobs of one shape could get of the idle GPUs at once.
type starts struct {
	possible, sure bool
	gpus           int
	strandsNone    bool // some node has enough for each of its idle GPUs
}

func (sub *subject) startsOf(fits []fit.Fit, unreserved func(fit.Fit, time.Time) (fit.Fit, *cluster.Reservation)) (s starts) {
	served := map[*cluster.Use]int{}
	for _, f := range fit.Usable(fits) {
		f, _ = unreserved(f, sub.Cluster.Taken)
		s.possible, s.sure = s.possible || f.Holds(fit.FreeRoom), s.sure || f.Now()
		for _, o := range f.Openings() {
			stranded := layout.Stranded(o.Idle, layout.NeedIn(f.Partition, o.GPUs, o.CPUs, o.Memory)).GPUs()
			if o.Use.CPUs == 0 {
				stranded = 0 // the share is the measure of an empty node, and a site may have set it high
			}
			gpus := max(served[o.Use], (o.Idle.GPUs-stranded)/o.GPUs*o.GPUs*o.Count)
			s.gpus, served[o.Use], s.strandsNone = s.gpus+gpus-served[o.Use], gpus, s.strandsNone || stranded < o.GPUs
		}
	}
	return s
}
