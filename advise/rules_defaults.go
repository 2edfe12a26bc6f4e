package advise

import (
	"fmt"
	"slices"

	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// siteDefaults lists the options that the site's rules add to a routed request.
func (book rulebook) siteDefaults(r *job.Request) []Change {
	var changes []Change
	var all []*site.Facts
	for i := range book.Rules.Rules {
		rule := &book.Rules.Rules[i]
		if len(rule.Defaults)+len(rule.Append) == 0 || book.Skips(rule.ID) {
			continue
		}
		if all == nil {
			all = book.Possibilities(fit.Each(book.Cluster, r))
		}
		if !view.MatchesAll(rule.When, all) {
			continue
		}
		// The rule matches the user's options, and adds to those in force: gsub may have extended --constraint.
		always := site.Rule{Defaults: rule.Defaults, Append: rule.Append}
		for _, added := range always.Additions(&site.Facts{Request: r}) {
			added.Origin = job.Origin{Source: job.FromGsub}
			if next := r.With(added); next.Understood() && !book.isForBatchOnly(added) {
				r = next
				changes = append(changes, Change{rule.ID, added, ruleReason("rule", rule.ID, messageOfDefault(rule))})
			}
		}
	}
	return changes
}

// messageOfDefault keeps the message of a rule with a level for those who break it.
func messageOfDefault(rule *site.Rule) string {
	if rule.Level == site.Off {
		return rule.Message
	}
	return ""
}

// harmlessDefaults parts the site's defaults for a request from those that would stop a job that can run without them.
func (book rulebook) harmlessDefaults(r *job.Request) (kept, harmful []Change) {
	changes := book.siteDefaults(r)
	if len(changes) == 0 {
		return nil, nil
	}
	before := fit.Each(book.Cluster, r)
	harmless := func(changes ...Change) bool {
		fits := fit.Each(book.Cluster, r.With(Options(changes)...))
		return !fit.AnyOK(before) || (fit.AnyOK(fits) && !slices.ContainsFunc(fits, fit.Fit.RefusesList))
	}
	if harmless(changes...) {
		return changes, nil
	}
	for _, change := range changes {
		if harmless(append(slices.Clone(kept), change)...) {
			kept = append(kept, change)
		} else {
			harmful = append(harmful, change)
		}
	}
	return kept, harmful
}

func (p *planner) addSiteDefaults() {
	var kept []Change
	kept, p.leftOut = p.book.harmlessDefaults(p.Final)
	p.add(kept...)
	if len(kept) > 0 {
		p.Stated = p.Stated.With(Options(kept)...)
	}
}

func (p *planner) leftOutFindings() []check.Finding {
	findings := make([]check.Finding, len(p.leftOut))
	for i, change := range p.leftOut {
		findings[i] = check.Finding{ID: change.ID, Level: site.Note, Fix: "nothing, unless the job needs it",
			Message: fmt.Sprintf("the site's %s is left out, since the job could not run with it", change.Option)}
	}
	return findings
}

// isForBatchOnly reports whether a site's default is one that srun or salloc lacks, or that would take their
// streams or variables.
func (book rulebook) isForBatchOnly(added job.Option) bool {
	r := book.Request
	has := func(command job.Command) bool {
		specs := wrap.Grammar{Command: command, Slurm: r.Slurm}.Specs()
		return slices.ContainsFunc(specs, func(spec wrap.Spec) bool { return spec.Name == added.Name })
	}
	return r.Command != job.Sbatch && ((has(job.Sbatch) && !has(r.Command)) ||
		slices.Contains([]string{"output", "error", "input", "open-mode", "export", "signal", "wait"}, added.Name))
}
