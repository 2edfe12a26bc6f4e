package export

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gsub/cmd/internal/app"
	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

// Associations reads those of all users, if the script changes jobs. It returns those that it was shown.
func Associations(ctx context.Context, w *app.Setup, s *cluster.Snapshot) []cluster.Association {
	if len(w.Rules.Routes)+len(w.Rules.Shares) == 0 || !s.Settings.Accounting || !s.Settings.Enforces("associations") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	all, _ := w.Slurm().AllAssociations(ctx) // they serve only for warnings
	return all
}

// Hazards names the limits of accounting that may stop a job because of a share or a route. The script sees none.
func Hazards(l layout.Layout, associations []cluster.Association) (hazards []string) {
	share := cluster.TRES{}
	var targets []string
	for _, s := range l.Rules.Shares {
		if !l.Rules.NoFilling && l.Settings.Enforces("limits") {
			share["cpu"], share["mem"] = max(share["cpu"], int64(s.CPUs)), max(share["mem"], int64(s.Memory))
		}
	}
	for _, route := range l.Rules.Routes {
		if !l.Rules.NoRouting {
			targets = append(targets, route.Targets(l.PartitionNames())...)
		}
	}
	var tight, tied []string
	for _, qos := range l.QOS {
		if isBelow(&qos.Limits, share) {
			tight = append(tight, "the QOS "+qos.Name)
		}
	}
	for _, a := range associations {
		if isBelow(&a.Limits, share) {
			tight = append(tight, "the account "+a.Account)
		}
		if a.Partition != "" && slices.ContainsFunc(targets, func(name string) bool { return name != a.Partition }) {
			tied = append(tied, a.Account)
		}
	}
	list := func(names []string) string {
		return phrase.SomeOf(slices.Compact(slices.Sorted(slices.Values(names))), "and")
	}
	if len(tight) > 0 {
		hazards = append(hazards, fmt.Sprintf("a GPU's share is above a limit in %s, "+
			"so a job that gets it may never start", list(tight)))
	}
	if len(tied) > 0 {
		hazards = append(hazards, fmt.Sprintf("users of %s have associations that name a partition, "+
			"so Slurm may refuse a job that a route moves", list(tied)))
	}
	return hazards
}

func isBelow(limits *cluster.Limits, share cluster.TRES) bool {
	for name, amount := range share {
		most := []int64{limits.MaxPerJob[name], limits.MaxPerNode[name], limits.MaxPerUser[name]}
		for _, quota := range limits.Quotas {
			if quota.Measure == cluster.AtOnce && quota.TRES == name {
				most = append(most, quota.Limit)
			}
		}
		if slices.ContainsFunc(most, func(limit int64) bool { return limit > 0 && limit < amount }) {
			return true
		}
	}
	return false
}
