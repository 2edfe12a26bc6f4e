package advise

import (
	"fmt"
	"slices"

	"gsub/internal/fit"
)

// Cost is what the additions do to the job's billing for each minute. It is zero unless that rises, and counts.
type Cost struct {
	From, To int64
	// OnlyFairShare says that the site has no prices and no budget, so that only the user's later priority suffers.
	OnlyFairShare bool
	Causes        []string // the ids of the changes to skip, to keep the old cost
}

// cost is for the plan as a whole.
func (p *planner) cost() Cost {
	if len(p.Added) == 0 {
		return Cost{}
	}
	cost := Cost{}
	cost.From, cost.To = billingRise(p.Base, p.Fits)
	if !fit.AnyOK(p.Base) { // a job that could not run before is held against itself, unfilled
		cost.From, cost.To = billingRise(p.unfilled, p.Fits)
	}
	isPriced := slices.ContainsFunc(p.Fits, func(f fit.Fit) bool { return f.Partition.Billing != "" || f.HasBudget() })
	if cost.To == 0 || (!isPriced && p.Cluster.Settings.IgnoresFairShare) {
		return Cost{}
	}
	cost.OnlyFairShare = !isPriced
	if _, raised := billingRise(p.Base, p.unfilled); raised > 0 {
		for _, change := range p.Added {
			if change.ID != FillID && !slices.Contains(cost.Causes, change.ID) {
				cost.Causes = append(cost.Causes, change.ID)
			}
		}
	}
	if _, raised := billingRise(p.unfilled, p.Fits); raised > 0 {
		cost.Causes = append(cost.Causes, FillID)
	}
	return cost
}

// billingRise returns the most that the job may be billed before and after a change, or zeros if that does not rise.
func billingRise(before, after []fit.Fit) (from, to int64) {
	if !fit.AnyOK(before) || !slices.ContainsFunc(after, fit.Fit.Billed) {
		return 0, 0
	}
	most := func(fits []fit.Fit) (billing int64) {
		for _, f := range fit.Usable(fits) {
			billing = max(billing, f.Billing())
		}
		return billing
	}
	from, to = most(before), most(after)
	if to > from {
		return from, to
	}
	return 0, 0
}

// billingNote ends a change's reason with what it adds to the job's bill, if anything.
func billingNote(before, after []fit.Fit) string {
	from, to := billingRise(before, after)
	if to == 0 {
		return ""
	}
	return fmt.Sprintf("; this raises the job's billing from %d to %d", from, to)
}
