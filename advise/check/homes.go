package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

// isOpen reports whether a partition may be offered to the user. Where access is not known, a private one may not.
func isOpen(j *Job, f fit.Fit) bool {
	// An unknown account or QOS closes every partition, and has its own finding.
	closedByIdentity := !f.OK() && f.Obstacle.Limit == fit.LimitAccess && f.Obstacle.Option != ""
	mayEnter := f.Access != job.No || closedByIdentity
	return f.Access == job.Yes || (mayEnter && !j.Layout.IsPrivate(f.Partition))
}

// offerable lists the partitions that are open to the job and pass a test, the best first.
func offerable(j *Job, wanted func(fit.Fit) bool) []fit.Fit {
	r := j.Request
	fits := slices.DeleteFunc(fit.Everywhere(j.Cluster, r), func(f fit.Fit) bool {
		isForCPUJobs := r.WantsGPU() && j.Layout.IsLeftover(f.Partition)
		return isForCPUJobs || !isOpen(j, f) || !wanted(f)
	})
	fits = view.Preferring(fits, func(f fit.Fit) bool { return r.WantsGPU() || j.Layout.Role(f.Partition) != layout.GPU })
	slices.SortStableFunc(fits, func(a, b fit.Fit) int { return j.Rank(a) - j.Rank(b) })
	return fits
}

// OtherHomes lists the partitions in which the job fits as it is, the best first.
func OtherHomes(j *Job, wanted func(fit.Fit) bool) []fit.Fit {
	return offerable(j, func(f fit.Fit) bool { return f.OK() && wanted(f) })
}

// safeFirst keeps only the partitions in which a job is not preempted, if there are any.
func safeFirst(j *Job, fits []fit.Fit) []fit.Fit {
	return view.Preferring(fits, func(f fit.Fit) bool { return !j.Layout.Preemptible(f.Partition) })
}

// elsewhere suggests the partitions in which the job fits as it is, or returns "".
func elsewhere(j *Job, wanted func(fit.Fit) bool) string {
	fits := safeFirst(j, OtherHomes(j, wanted))
	if len(fits) == 0 {
		return ""
	}
	advice := "--partition=" + fits[0].Partition.Name + preemptionWarning(j, fits[0])
	if len(fits) > 1 && preemptionWarning(j, fits[0]) == "" {
		advice += fmt.Sprintf(" (it also fits %s)", phrase.SomeOf(fit.Names(fits[1:]), "and"))
	}
	return advice
}

func preemptionWarning(j *Job, f fit.Fit) string {
	if j.Layout.Preemptible(f.Partition) {
		return " (where other jobs may preempt it)"
	}
	return ""
}

func anywhere(fit.Fit) bool { return true }

// useOneOf offers those of the ways that are not empty.
func useOneOf(ways []string, otherwise string) string {
	ways = slices.DeleteFunc(ways, func(way string) bool { return way == "" })
	if len(ways) == 0 {
		return otherwise
	}
	return "use " + strings.Join(ways, ", or ")
}
