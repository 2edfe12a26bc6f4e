package check

import (
	"cmp"
	"slices"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/preflight"
	"gsub/internal/script"
	"gsub/site"
	"gsub/wrap"
)

// Job is all that a check may read: the request on its cluster, and what gsub decided.
type Job struct {
	view.Job
	Grammar  wrap.Grammar
	Brief    bool // nobody will read notes, so spare the costly ones
	Compared bool // the request and the cluster were known well enough to hold one against the other

	Added, Advised []job.Option // what gsub adds, and what it would add if it were not only advising
	Unchanged      string       // why gsub leaves the job where it is, if there is a special reason
	// MayGo is where the final request may run: more than Fits, if a plugin picks the partition.
	MayGo []fit.Fit

	Setting script.Setting // where the script will run
	Router  Router
	Host    Host // nil where the cluster may not be this machine's
	// Inspector is nil there too, and where no person will read the findings.
	Inspector Inspector
	Verbs     []string // gsub's own, which a missing script may have been meant for

	work      *work // see workOf
	inspected bool
	problems  []preflight.Problem // see problemsOf
}

// Router answers what routing would do with the job.
type Router interface {
	// Takes reports whether moving the job to a fit's partition can do it no harm.
	Takes(fit.Fit) bool
	// CouldBorrow reports whether the owner's word would open a partition to the job.
	CouldBorrow() bool
}

// Run holds every check against the request that sbatch will get, and joins the findings of the site's rules to theirs.
// The gravest come first.
func Run(j *Job, ofRules []Finding) []Finding {
	// A reservation brings its own partition, and may lift that partition's limits.
	placed := j.Compared && !j.Final.Has("reservation") && len(gpuCountsClash(j)) == 0
	if placed && len(j.Final.Partitions) == 0 && pluginPicksPartition(j) {
		j.MayGo = fit.Everywhere(j.Cluster, j.Final)
	}
	var findings []Finding
	for _, check := range Checks() {
		// What looks like lines in a compiled program means nothing.
		isMeaningless := isProgram(j.Request.Script) && check.ID != badScriptID
		if isMeaningless || (check.needsCluster && !placed) {
			continue
		}
		for _, finding := range check.run(j) {
			finding.ID = check.ID
			finding.Level = cmp.Or(finding.Level, check.Level)
			findings = append(findings, tempered(j, check, finding))
		}
	}
	// Only the site can lift its denial.
	turnedOff := func(f Finding) bool { return f.Level == site.Off || (f.Level != site.Deny && j.Skips(f.ID)) }
	findings = slices.DeleteFunc(append(findings, ofRules...), turnedOff)
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(int(b.Level-a.Level), a.Origin.Line-b.Origin.Line)
	})
	return findings
}

// tempered applies the site's level, and allows for a plugin that may yet mend the request.
func tempered(j *Job, check Check, finding Finding) Finding {
	if check.needsCluster && j.PluginMayRewrite() {
		finding.Level, finding.Refused = min(finding.Level, site.Warn), false
	}
	// A note is the mild form of its check, which the site's higher level is not about.
	mild := finding.Level < check.Level
	level, stated := j.Rules.Levels[check.ID]
	if stated && (level < finding.Level || (!mild && j.Compared)) {
		finding.Level = level
	}
	return finding
}

func pluginPicksPartition(j *Job) bool {
	settings := &j.Cluster.Settings
	return j.PluginMayRewrite() || settings.OffersAllPartitions() || slices.Contains(settings.JobSubmit, "partition")
}
