package pending

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// unrouted returns the request as it would be without gsub, if routing that one gives the job's own partitions and
// exclusions. Otherwise it returns nil.
func unrouted(v *check.Job) *job.Request {
	sorted := func(fits []fit.Fit) []string { return slices.Sorted(slices.Values(fit.Names(fits))) }
	for _, added := range [][]string{{"partition"}, {"exclude"}, {"partition", "exclude"}} {
		plain := v.Final.Without(added...)
		plan := advise.Decide(advise.Input{Request: plain, Cluster: v.Cluster, Rules: v.Rules, Brief: true})
		samePlace := slices.Equal(sorted(plan.Fits), sorted(v.Fits)) && plan.Final.Has("exclude") == v.Final.Has("exclude")
		if len(plan.Added) > 0 && samePlace {
			return plain
		}
	}
	return nil
}

// explainRouting owns up where gsub's routing is what a CPU job waits for.
func (d *Diagnosis) explainRouting(v *check.Job, j *cluster.Job) {
	plain := unrouted(v)
	if plain == nil {
		return
	}
	fits := fit.Each(v.Cluster, plain)
	if !slices.ContainsFunc(fits, v.StartsNow) {
		return
	}
	d.Withheld, d.WithheldNodes = check.Withheld(v, fits)
	if d.Withheld == 0 {
		return
	}
	d.Remedies = slices.Concat(d.Remedies, useSpareCores(v, j, plain), borrow(v, j, plain))
	settings := []string{"Partition=" + strings.Join(fit.Names(fits), ",")}
	if v.Final.Has("exclude") && !plain.Has("exclude") {
		settings = append(settings, "ExcNodeList=")
	}
	d.Unroute = update(j, settings...)
}

// useSpareCores finds the time and memory with which a leftover partition would take the job.
func useSpareCores(v *check.Job, j *cluster.Job, plain *job.Request) []Remedy {
	// What the move may cost is judged against the job as it was submitted, not as routing narrowed it.
	asSubmitted := *v
	asSubmitted.Router = advise.AsItStands(plain, v.Cluster, v.Rules).Router
	lender, lowered := check.Opening(&asSubmitted)
	if lender == nil {
		return nil
	}
	var settings, words []string
	for _, option := range lowered {
		settings = append(settings, settingsFor(v.Final, option)...)
		words = append(words, option.String())
	}
	settings = append(settings, alsoIn(lender, v.Final))
	if v.Final.Has("exclude") {
		settings = append(settings, "ExcNodeList=")
	}
	effect := "if " + strings.Join(words, " and ") +
		" will do, it may use the spare cores of GPU nodes, in " + lender.Name
	return []Remedy{{update(j, settings...), effect}}
}

// borrow finds a partition in which the job could run now, and would give way to GPU jobs.
func borrow(v *check.Job, j *cluster.Job, plain *job.Request) []Remedy {
	plan := advise.Decide(advise.Input{Request: plain, Cluster: v.Cluster, Rules: v.Rules, Brief: true, Borrow: true})
	for _, f := range plan.Fits {
		if v.Layout.IsBorrowable(f.Partition) && v.StartsNow(f) {
			effect := "it may borrow them in " + f.Partition.Name + ", where a GPU job restarts it; " +
				"next time use --gsub-borrow, which also keeps its earlier log"
			return []Remedy{{update(j, "Requeue=1", alsoIn(f.Partition, v.Final)), effect}}
		}
	}
	return nil
}
