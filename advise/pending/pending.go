// Package pending explains a waiting job from a snapshot. It is pure.
package pending

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// Prospect is whether a waiting job can ever start as it is.
type Prospect string

// The prospects.
const (
	CanStart     Prospect = "yes"
	CannotStart  Prospect = "no"
	UnknownStart Prospect = "unknown"
)

// Diagnosis is why a job waits.
type Diagnosis struct {
	Meaning  string // Slurm's reason in plain words
	Prospect Prospect
	Obstacle string // with CannotStart
	FitsNow  bool   // on what is free, so it is not the nodes that it waits for
	// Stranded counts idle GPUs that the job could use, but for want of CPUs or memory on their nodes.
	Stranded      int
	StrandedNodes job.Hosts
	// Withheld counts the idle CPUs of GPU nodes that routing keeps a job with no GPU from.
	Withheld      int
	WithheldNodes job.Hosts
	Unroute       string // the command that would give it those, at the GPUs' cost
	Reservation   string // the one that keeps it from starting now
	Sooner        []Sooner
	Remedies      []Remedy
}

// Remedy is a command that the job's owner may run.
type Remedy struct {
	Command string
	Effect  string
}

// Explain explains a waiting job.
func Explain(s *cluster.Snapshot, rules *site.Rules, j *cluster.Job) Diagnosis {
	d := Diagnosis{Meaning: meaningOf(j), Prospect: UnknownStart, Remedies: remediesForReason(j)}
	if j.Reason == "DependencyNeverSatisfied" {
		d.Prospect = CannotStart
		d.Obstacle = "a job that it depends on did not end as it had to"
		return d
	}
	if j.User != s.User.Name {
		// Another user's groups and accounts are not known.
		anonymous := *s
		anonymous.User, s = cluster.User{}, &anonymous
	}
	request := recordedRequest(s, j)
	if request.Has("reservation") {
		d.explainOwnReservation(s, j, request.Options["reservation"].Value)
		return d
	}
	v := advise.AsItStands(request, s, rules)
	if !request.Understood() || j.Part || len(v.Fits) == 0 {
		return d
	}
	if blocked, _, found := check.Blocker(v); found && !fit.AnyOK(v.Fits) {
		d.Prospect, d.Obstacle = CannotStart, blocked.Obstacle.Text
		d.Remedies = append(d.Remedies, cures(v, j, blocked)...)
		return d
	}

	if fit.AnyOK(v.Fits) && !isVerdict(j.Reason) {
		d.Prospect = CanStart
	}
	d.FitsNow = slices.ContainsFunc(v.Fits, v.StartsNow)
	if !d.FitsNow {
		d.Stranded, d.StrandedNodes = strandedFor(fit.Usable(v.Fits))
	}
	if waitsForNodes(j.Reason) {
		d.explainWaitForNodes(v, j)
	}
	return d
}

func (d *Diagnosis) explainWaitForNodes(v *check.Job, j *cluster.Job) {
	if d.FitsNow {
		d.Remedies = append(d.Remedies, otherPartition(v, j)...)
		return
	}
	d.explainReservation(v, j)
	d.findSooner(v, j)
	d.Remedies = slices.Concat(d.Remedies, otherPartition(v, j), smallerJob(v, j))
	if !v.Final.WantsGPU() {
		d.explainRouting(v, j)
	}
}

// recordedRequest rebuilds a request from the controller's record. Newer releases show
// their own estimate as the most nodes, which must not count against a job that they accepted.
func recordedRequest(s *cluster.Snapshot, j *cluster.Job) *job.Request {
	request := (&job.Request{Slurm: s.Slurm}).With(j.Options...)
	tooLargeForANode := func(f fit.Fit) bool {
		return !f.OK() && f.Obstacle.Limit >= fit.LimitGRES && f.Partition.MaxCPUsPerNode == 0
	}
	fits := fit.Each(s, request)
	if fit.AnyOK(fits) || isVerdict(j.Reason) || !slices.ContainsFunc(fits, tooLargeForANode) {
		return request
	}
	if onAnyNodes := request.Without("nodes"); fit.AnyOK(fit.Each(s, onAnyNodes)) {
		return onAnyNodes
	}
	return request
}

// strandedFor finds the nodes that have the job's GPUs idle, and too little else.
func strandedFor(fits []fit.Fit) (gpus int, nodes job.Hosts) {
	seen := map[*cluster.Use]bool{}
	var lists []string
	for _, f := range fits {
		for _, o := range f.Openings() {
			need := layout.NeedIn(f.Partition, o.GPUs, o.CPUs, o.Memory)
			stranded := layout.Stranded(o.Idle.Plus(o.Use.Borrowed), need).GPUs()
			if stranded == o.Idle.GPUs && !f.Demand.WholeNodes && !seen[o.Use] {
				seen[o.Use] = true
				gpus += o.Count * stranded
				lists = append(lists, o.Use.Nodes)
			}
		}
	}
	nodes, _ = job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	if len(fits) > 0 && fits[0].Demand.Excluded != nil {
		nodes = nodes.Minus(*fits[0].Demand.Excluded)
	}
	return gpus, nodes
}
