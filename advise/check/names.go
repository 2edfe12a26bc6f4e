package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gsub/advise/view"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/nearest"
	"gsub/internal/phrase"
	"gsub/site"
)

func unknownNameCheck() Check {
	return Check{ID: "unknown-name", Level: site.Error, run: unknownName,
		Summary: "an option, partition, GPU type, feature, QOS or account does not exist",
		Explanation: "gsub suggests the nearest name that exists, and never guesses for you. " +
			"Names of partitions, GPU types and features are case-sensitive. 'gsub free' lists the partitions and GPU types."}
}

func unknownName(j *Job) []Finding {
	findings := unknownOptions(j)
	if j.Compared {
		for _, finding := range unknownValues(j) {
			if j.PluginMayRewrite() {
				finding.Level, finding.Refused = site.Warn, false
			}
			findings = append(findings, finding)
		}
	}
	return append(findings, unknownSkips(j)...)
}

func unknownOptions(j *Job) []Finding {
	faults := faults(j, job.UnknownOption, job.AmbiguousOption)
	if len(faults)+len(j.Request.Foreign) == 0 {
		return nil
	}
	var names []string
	for _, spec := range j.Grammar.Specs() {
		names = append(names, spec.Name)
	}
	suggest := func(word string, among []string) (string, bool) {
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		name = strings.ReplaceAll(name, "_", "-")
		if meant := usualMeaning(name); slices.Contains(names, meant) {
			return "did you mean --" + meant + "?", true
		}
		name, ok := nearest.To(name, among)
		if !ok || len(name) < 3 {
			return "see '" + j.Request.Command.String() + " --help'", false
		}
		return "did you mean --" + name + "?", true
	}
	var findings []Finding
	for _, fault := range faults {
		if explainedByFlaw(j, fault) {
			continue
		}
		among := names
		if len(fault.Candidates) > 0 {
			among = fault.Candidates
		}
		fix, found := suggest(fault.Word, among)
		finding := refusal(fault, fix)
		if found {
			finding.Fix = fix
		}
		finding.Refused = j.Grammar.PluginsKnown || !strings.HasPrefix(fault.Word, "--")
		findings = append(findings, finding)
	}
	for _, o := range j.Request.Foreign[:min(len(j.Request.Foreign), maxOfAKind)] {
		fix, found := suggest(o.Name, names)
		finding := Finding{Origin: o.Origin, Message: fmt.Sprintf("%s has no option --%s", j.Request.Command, o.Name), Fix: fix, Refused: true}
		if !j.Grammar.PluginsKnown {
			// Only a slip of the hand is worth a word: a longer name is likely a plugin's.
			if meant := strings.Trim(strings.TrimPrefix(fix, "did you mean "), "-?"); !found ||
				len(o.Name) > len(meant)+1 && usualMeaning(o.Name) == "" {
				continue
			}
			finding.Level, finding.Refused, finding.Message = site.Warn, false, finding.Message+", unless a plugin adds it"
		}
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Origin == o.Origin && strings.Contains(f.Message, o.Name) }) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// usualMeaning returns the option that people mean by a word from another scheduler or from plain speech, or "".
func usualMeaning(name string) string {
	return map[string]string{
		"walltime": "time", "time-limit": "time", "timelimit": "time", "queue": "partition", "memory": "mem", "project": "account",
		"cpus": "cpus-per-task", "ncpus": "cpus-per-task", "cpus-per-node": "cpus-per-task", "mem-per-node": "mem", "ngpus": "gpus",
		"workdir": "chdir", "email": "mail-user",
	}[name]
}

// unknownValues checks the names in the request against the cluster's.
func unknownValues(j *Job) []Finding {
	s, r := j.Cluster, j.Request
	var findings []Finding
	check := func(kind, name string, origin job.Origin, known []string, refused bool) {
		if slices.Contains(known, name) || len(findings) == maxOfAKind {
			return
		}
		finding := Finding{Origin: origin, Message: fmt.Sprintf("this cluster has no %s %q", kind, name), Refused: refused}
		if meant, ok := nearest.To(name, known); ok {
			finding.Fix = fmt.Sprintf("did you mean %q?", meant)
		} else if slices.Contains(s.GRESTypes(job.GPU), name) {
			finding.Fix = fmt.Sprintf("for that type of GPU, use --gres=gpu:%s:1", name)
		} else if finding.Fix = "use one of " + phrase.SomeOf(known, "or"); len(known) == 0 {
			finding.Fix = "leave it out: this cluster has none"
		}
		findings = append(findings, blameDash(j, finding, view.Option(kind, name).String()))
	}
	for _, name := range r.Partitions {
		if s.Partition(name) == nil {
			check("partition", name, j.OriginOf("partition"), fit.Names(fit.Everywhere(s, r)), true)
		}
	}
	if !seesEveryNode(j) {
		return findings
	}
	for _, item := range fit.AllGRES(r) {
		origin := gresOrigin(j, item)
		if names := s.GRESNames(); !slices.Contains(names, item.Name) {
			check("generic resource", item.Name, origin, names, true)
		} else if item.Type != "" {
			check(strings.ReplaceAll(item.Name, job.GPU, "GPU")+" type", item.Type, origin, s.GRESTypes(item.Name), nodeTestRefuses(j))
		}
	}
	for _, name := range job.ParseConstraint(r.Constraint).Features {
		check("feature", name, j.OriginOf("constraint"), s.Features(), true)
	}
	if name := strings.ToLower(r.QOS); s.Settings.Enforces("qos") && len(s.QOS) > 0 && name != "" && !strings.Contains(name, ",") &&
		s.FindQOS(name) == nil {
		var names []string
		for _, q := range s.QOS {
			names = append(names, q.Name)
		}
		check("QOS", name, j.OriginOf("qos"), names, true)
	}
	// Under PrivateData the controller hides others' accounts; then no-access speaks instead.
	if name := strings.ToLower(r.Account); s.Settings.Enforces("associations") && len(s.User.Parents) > 0 && name != "" &&
		!slices.Contains(slices.AppendSeq(slices.Collect(maps.Keys(s.User.Parents)), maps.Values(s.User.Parents)), name) {
		check("account", name, j.OriginOf("account"), s.User.Accounts(), true)
	}
	return findings
}

func seesEveryNode(j *Job) bool {
	for i := range j.Cluster.Partitions {
		if j.Cluster.Partitions[i].Unseen > 0 {
			return false
		}
	}
	return true
}

// nodeTestRefuses reports whether the controller refuses the job outright for want of a fitting node.
func nodeTestRefuses(j *Job) bool {
	return len(j.Fits) > 0 && !slices.ContainsFunc(j.Fits, func(f fit.Fit) bool { return f.OK() || !f.Obstacle.Refused })
}

func gresOrigin(j *Job, item job.GRES) job.Origin {
	for _, name := range []string{"gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "tres-per-task"} {
		if o, ok := j.Request.Options[name]; ok && strings.Contains(o.Value, cmp.Or(item.Type, item.Name)) {
			return o.Origin
		}
	}
	return j.GPUOrigin()
}

// unknownSkips is only a note: a script may be written for another site's rules.
func unknownSkips(j *Job) []Finding {
	var findings []Finding
	for _, id := range j.Skip[:min(len(j.Skip), maxOfAKind)] {
		if ids := IDs(j.Rules); !slices.Contains(ids, id) {
			finding := Finding{Level: site.Note, Message: fmt.Sprintf("there is no change or finding %q to skip", id), Fix: "'gsub explain' lists them"}
			if meant, ok := nearest.To(id, ids); ok {
				finding.Fix = fmt.Sprintf("did you mean %q?", meant)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
