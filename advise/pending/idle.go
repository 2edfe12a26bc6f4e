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

// unrouted returns the request as it would be without gsub, if routing that one gives the job's own partitions and exclusions.
func unrouted(v *check.Job) *job.Request {
	sorted := func(fits []fit.Fit) []string { return slices.Sorted(slices.Values(fit.Names(fits))) }
	for _, added := range [][]string{{"partition"}, {"exclude"}, {"partition", "exclude"}} {
		plain := v.Final.Without(added...)
		plan := advise.Decide(advise.Input{Request: plain, Cluster: v.Cluster, Rules: v.Rules, Brief: true})
		if len(plan.Added) > 0 && slices.Equal(sorted(plan.Fits), sorted(v.Fits)) && plan.Final.Has("exclude") == v.Final.Has("exclude") {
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
	if d.Withheld, d.WithheldNodes = check.Withheld(v, fits); d.Withheld == 0 {
		return
	}
	if lender, lowered := check.Opening(v); lender != nil {
		var settings, words []string
		for _, o := range lowered {
			settings, words = append(settings, settingsFor(v.Final, o)...), append(words, o.String())
		}
		settings = append(settings, "Partition="+strings.Join(append([]string{lender.Name}, v.Final.Partitions...), ","))
		if v.Final.Has("exclude") {
			settings = append(settings, "ExcNodeList=")
		}
		d.Remedies = append(d.Remedies, Remedy{update(j, settings...),
			"if " + strings.Join(words, " and ") + " will do, it may use the spare cores that " + lender.Name + " lends"})
	}
	for _, f := range advise.Decide(advise.Input{Request: plain, Cluster: v.Cluster, Rules: v.Rules, Brief: true, Borrow: true}).Fits {
		if to := f.Partition; v.Layout.IsBorrowable(to) && v.StartsNow(f) {
			d.Remedies = append(d.Remedies, Remedy{update(j, "Requeue=1",
				"Partition="+strings.Join(append([]string{to.Name}, v.Final.Partitions...), ",")),
				"it may borrow them in " + to.Name + ", where a GPU job restarts it; next time use --gsub-borrow, which also keeps its earlier log"})
			break
		}
	}
	settings := []string{"Partition=" + strings.Join(fit.Names(fits), ",")}
	if v.Final.Has("exclude") && !plain.Has("exclude") {
		settings = append(settings, "ExcNodeList=")
	}
	d.Unroute = update(j, settings...)
}
