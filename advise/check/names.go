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
	return Check{
		ID: "unknown-name", Level: site.Error, run: unknownName,
		Summary: "an option, partition, GPU type, feature, QOS or account does not exist",
		Explanation: "gsub suggests the nearest name that exists, and never guesses for you. Names of partitions, " +
			"GPU types and features are case-sensitive. 'gsub free' lists the partitions and GPU types.",
		Example: Example{Options: "--gres=gpu:A100:1"},
	}
}

func unknownName(j *Job) []Finding {
	findings := append(unknownOptions(j), foreignOptions(j)...)
	if j.Compared {
		for _, name := range unknownValues(j) {
			if j.Brief || !hasPlaceholder(j, name.origin, name.option().String()) {
				findings = append(findings, name.finding(j))
			}
		}
	}
	return append(findings, unknownSkips(j)...)
}

// requestedName is a name in the request, beside those of its kind that the cluster has.
type requestedName struct {
	kind, name string
	origin     job.Origin
	known      []string
	mayWait    bool // Slurm may take the job, and never start it
}

func (n requestedName) option() job.Option { return view.Option(strings.ToLower(n.kind), n.name) }

func (n requestedName) finding(j *Job) Finding {
	finding := Finding{
		Origin: n.origin, Message: fmt.Sprintf("this cluster has no %s %q", n.kind, n.name), Fix: n.advice(j),
		Refused: !n.mayWait,
	}
	if j.PluginMayRewrite() {
		finding.Level, finding.Refused = site.Warn, false
	}
	return blameDash(j, finding, n.option().String())
}

func (n requestedName) advice(j *Job) string {
	meant, isNear := nearest.To(n.name, n.known)
	types := j.Cluster.GRESTypes(job.GPU)
	hasGPUs := slices.Contains(j.Cluster.GRESNames(), job.GPU)
	meansAnyGPU := hasGPUs && n.kind == "feature" && strings.EqualFold(n.name, job.GPU)
	switch {
	case meansAnyGPU && j.Request.WantsGPU():
		return "leave it out: the job already asks for a GPU"
	case meansAnyGPU:
		return "leave it out, and ask for a GPU with " + askForGPU
	case isNear:
		return fmt.Sprintf("did you mean %q?", meant)
	case slices.Contains(types, n.name):
		return fmt.Sprintf("for that type of GPU, use --gres=gpu:%s:1", n.name)
	case len(n.known) == 0:
		return "leave it out: this cluster has none"
	default:
		return "use one of " + phrase.SomeOf(n.known, "or")
	}
}

// unknownValues lists the names in the request that the cluster lacks.
func unknownValues(j *Job) []requestedName {
	var names []requestedName
	for _, name := range j.Request.Partitions {
		if j.Cluster.Partition(name) == nil && len(names) < maxOfAKind {
			names = append(names,
				requestedName{kind: "partition", name: name, origin: j.OriginOf("partition"), known: openPartitions(j)})
		}
	}
	if seesEveryNode(j) {
		names = slices.Concat(names, namesOfHardware(j), namesInAccounting(j))
	}
	names = slices.DeleteFunc(names, func(n requestedName) bool { return slices.Contains(n.known, n.name) })
	return names[:min(len(names), maxOfAKind)]
}

// openPartitions names the partitions that the user may use, with those first that can hold the job.
func openPartitions(j *Job) []string {
	fits := slices.DeleteFunc(fit.Everywhere(j.Cluster, j.Request), func(f fit.Fit) bool { return !isOpen(j, f) })
	others := slices.DeleteFunc(slices.Clone(fits), fit.Fit.OK)
	return append(fit.Names(fit.Usable(fits)), fit.Names(others)...)
}

func namesOfHardware(j *Job) []requestedName {
	var names []requestedName
	for _, item := range fit.AllGRES(j.Request) {
		origin, resources := gresOrigin(j, item), j.Cluster.GRESNames()
		if !slices.Contains(resources, item.Name) {
			names = append(names, requestedName{kind: "generic resource", name: item.Name, origin: origin, known: resources})
		} else if item.Type != "" {
			names = append(names, requestedName{
				kind: strings.ReplaceAll(item.Name, job.GPU, "GPU") + " type", name: item.Type, origin: origin,
				known: j.Cluster.GRESTypes(item.Name), mayWait: !nodeTestRefuses(j),
			})
		}
	}
	for _, name := range job.ParseConstraint(j.Request.Constraint).Features {
		names = append(names,
			requestedName{kind: "feature", name: name, origin: j.OriginOf("constraint"), known: j.Cluster.Features()})
	}
	return names
}

func namesInAccounting(j *Job) []requestedName {
	s := j.Cluster
	var names []requestedName
	qos := strings.ToLower(j.Request.QOS)
	isOneQOS := qos != "" && !strings.Contains(qos, ",")
	if isOneQOS && s.Settings.Enforces("qos") && len(s.QOS) > 0 && s.FindQOS(qos) == nil {
		requested := requestedName{kind: "QOS", name: qos, origin: j.OriginOf("qos")}
		for _, q := range s.QOS {
			requested.known = append(requested.known, q.Name)
		}
		names = append(names, requested)
	}
	// Under PrivateData the controller hides others' accounts; then no-access speaks instead.
	account := strings.ToLower(j.Request.Account)
	if account == "" || !s.Settings.Enforces("associations") || len(s.User.Parents) == 0 {
		return names
	}
	all := slices.AppendSeq(slices.Collect(maps.Keys(s.User.Parents)), maps.Values(s.User.Parents))
	if !slices.Contains(all, account) {
		names = append(names,
			requestedName{kind: "account", name: account, origin: j.OriginOf("account"), known: s.User.Accounts()})
	}
	return names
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
		ids := IDs(j.Rules)
		if slices.Contains(ids, id) {
			continue
		}
		finding := Finding{
			Level: site.Note, Message: fmt.Sprintf("there is no change or finding %q to skip", id),
			Fix: "'gsub explain' lists them",
		}
		if meant, ok := nearest.To(id, ids); ok {
			finding.Fix = fmt.Sprintf("did you mean %q?", meant)
		}
		findings = append(findings, finding)
	}
	return findings
}
