// Package pending explains a waiting job from a snapshot. It is pure.
package pending

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/view"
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
	if j.User != s.User.Name {
		// Another user's groups and accounts are not known.
		anonymous := *s
		anonymous.User, s = cluster.User{}, &anonymous
	}
	r := recordedRequest(s, j)
	v := advise.AsItStands(r, s, rules)
	if j.Reason == "DependencyNeverSatisfied" {
		d.Prospect, d.Obstacle = CannotStart, "a job that it depends on did not end as it had to"
		return d
	}
	named := func(known cluster.Reservation) bool { return known.Name == r.Options["reservation"].Value }
	if at := slices.IndexFunc(s.Reservations, named); at >= 0 && j.Reason == "Reservation" && s.Reservations[at].From.After(s.Taken) {
		d.Reservation = s.Reservations[at].Name
		d.Meaning = fmt.Sprintf("its reservation %s does not begin until %s", d.Reservation, dayAndTime(s.Reservations[at].From))
	}
	if !r.Understood() || r.Has("reservation") || j.Part || len(v.Fits) == 0 {
		return d
	}
	if f, _, found := check.Blocker(v); found && !fit.AnyOK(v.Fits) {
		d.Prospect, d.Obstacle = CannotStart, f.Obstacle.Text
		d.Remedies = append(d.Remedies, cures(v, j, f)...)
		return d
	}
	if fit.AnyOK(v.Fits) && !isVerdict(j.Reason) {
		d.Prospect = CanStart
	}
	if d.FitsNow = slices.ContainsFunc(v.Fits, v.StartsNow); !d.FitsNow {
		d.Stranded, d.StrandedNodes = strandedFor(fit.Usable(v.Fits))
	}
	if waitsForNodes(j.Reason) {
		if !d.FitsNow {
			d.explainReservation(v, j)
		}
		d.Remedies = append(d.Remedies, shortcuts(v, j, d.FitsNow)...)
		if !d.FitsNow && !r.WantsGPU() {
			d.explainRouting(v, j)
		}
	}
	return d
}

// explainReservation names the reservation that takes the nodes which the job could have now, or all that it could ever have.
func (d *Diagnosis) explainReservation(v *check.Job, j *cluster.Job) {
	var holder *cluster.Reservation
	unreserved := func(f fit.Fit) bool { return f.OK() && f.Reservations().Blocking() == nil }
	for _, f := range fit.Usable(v.Fits) {
		if _, taker := f.Reservations().From(v.Cluster.Taken); f.Now() || !slices.ContainsFunc(v.Fits, unreserved) {
			holder = cmp.Or(holder, taker)
		}
	}
	if holder == nil {
		return
	}
	d.Reservation = holder.Name
	d.Meaning = fmt.Sprintf("the reservation %s has nodes that it needs until %s", holder.Name, dayAndTime(holder.Until))
	const margin = 2 * time.Minute // to type the command in
	if gap := holder.From.Sub(v.Cluster.Taken); gap > 0 {
		d.Meaning += ", and the job would not end before that begins on " + dayAndTime(holder.From)
		limit := view.Option("time", job.Minutes((gap-margin)/time.Minute).String())
		if gap > margin+time.Minute && slices.ContainsFunc(fit.Each(v.Cluster, v.Final.With(limit)), v.StartsNow) {
			effect := fmt.Sprintf("with %s it ends before %s begins", limit, holder.Name)
			d.Remedies = append(d.Remedies, Remedy{update(j, settingsFor(v.Final, limit)...), effect})
		}
	}
}

func dayAndTime(t time.Time) string { return t.Format("Jan 2 15:04") }

// recordedRequest rebuilds a request from the controller's record. Newer releases show
// their own estimate as the most nodes, which must not count against a job that they accepted.
func recordedRequest(s *cluster.Snapshot, j *cluster.Job) *job.Request {
	r := (&job.Request{Slurm: s.Slurm}).With(j.Options...)
	estimated := func(f fit.Fit) bool {
		return !f.OK() && f.Obstacle.Limit >= fit.LimitGRES && f.Partition.MaxCPUsPerNode == 0
	}
	if fits := fit.Each(s, r); !fit.AnyOK(fits) && slices.ContainsFunc(fits, estimated) && !isVerdict(j.Reason) {
		if free := r.Without("nodes"); fit.AnyOK(fit.Each(s, free)) {
			return free
		}
	}
	return r
}

// strandedFor finds the nodes that have the job's GPUs idle, and too little else.
func strandedFor(fits []fit.Fit) (gpus int, nodes job.Hosts) {
	seen := map[*cluster.Use]bool{}
	var lists []string
	for _, f := range fits {
		for _, o := range f.Openings() {
			stranded := layout.Stranded(o.Idle.Plus(o.Use.Borrowed), layout.NeedIn(f.Partition, o.GPUs, o.CPUs, o.Memory)).GPUs()
			if stranded == o.Idle.GPUs && !f.Demand.WholeNodes && !seen[o.Use] {
				seen[o.Use], gpus, lists = true, gpus+o.Count*stranded, append(lists, o.Use.Nodes)
			}
		}
	}
	nodes, _ = job.ParseHosts(strings.Join(lists, ",")) // the snapshot's own
	if len(fits) > 0 && fits[0].Demand.Excluded != nil {
		nodes = nodes.Minus(*fits[0].Demand.Excluded)
	}
	return gpus, nodes
}
