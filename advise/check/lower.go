package check

import (
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// lower returns the first option whose largest passing value cures a limit, or "", and points the finding at it.
func lower(j *Job, finding *Finding, limit fit.Limit, passes func(*job.Request) bool) string {
	for _, k := range view.Reducibles(j.Final, limit) {
		if lowered, _, ok := k.Reduce(j.Final, 1, passes); ok {
			finding.Origin = j.OriginOf(k.Name)
			return lowered.String()
		}
	}
	return ""
}

// lowerSeveral cures one limit after another, for a job that is over several. It returns the options, or "".
func lowerSeveral(j *Job, f fit.Fit) string {
	var options []string
	for r := j.Final; !f.OK(); f = fit.In(j.Cluster, r, f.Partition) {
		limit, before := f.Obstacle.Limit, len(options)
		cured := func(r *job.Request) bool {
			next := fit.In(j.Cluster, r, f.Partition)
			if next.OK() {
				return true
			}
			// A node's limits are met in order, so an earlier one would hide this.
			isOfPartition := next.Obstacle.Limit < fit.LimitFeatures
			return next.Obstacle.Limit > limit || (isOfPartition && next.Obstacle.Limit != limit)
		}
		// An option that was lowered once is gsub's own, and is not lowered again.
		for _, k := range view.Reducibles(r, limit) {
			if lowered, _, ok := k.Reduce(r, 1, cured); ok {
				r, options = r.With(lowered), append(options, lowered.String())
				break
			}
		}
		if len(options) == before {
			return ""
		}
	}
	return strings.Join(options, " ")
}
