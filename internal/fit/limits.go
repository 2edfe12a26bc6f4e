package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// checkLimits sets the job's time, and tests it and the job's size against the partition and the QOS.
func (f *Fit) checkLimits(r *job.Request) *Obstacle {
	s, p, d := f.snapshot, f.Partition, f.Demand
	f.Time = cmp.Or(r.Time, p.TimeIfUnstated())
	// A list takes its default time from its first member, wherever the job runs.
	if r.Time == 0 && slices.Contains(r.Partitions, p.Name) {
		if first := f.firstListed(); first != nil && first.DefaultTime > 0 {
			f.Time = first.DefaultTime
		}
	}
	own := s.FindQOS(JobQOS(s, r, p))
	over := func(limit Limit, waiver, text string) *Obstacle {
		f.PartitionSure = false
		if own != nil && (own.Has(waiver) || !own.FlagsKnown && r.QOS != "") {
			return nil
		}
		enforced := s.Settings.PartitionLimits
		return &Obstacle{Limit: limit, Text: text, Refused: enforced != "", RefusesList: enforced == cluster.EnforceAll}
	}
	var obstacle *Obstacle
	switch {
	case p.MaxTime > 0 && f.Time > p.MaxTime && r.MinTime > 0 && r.MinTime <= p.MaxTime && s.Settings.PartitionLimits == "":
		f.PartitionSure = false // it would start with less time
	case p.MaxTime > 0 && f.Time > p.MaxTime:
		obstacle = over(LimitTime, "PartitionTimeLimit", fmt.Sprintf("%s allows at most %s, and the job %s", p.Name, p.MaxTime.Human(), f.timeWords()))
	case p.MaxNodes > 0 && max(d.MinNodes, r.MaxNodes) > p.MaxNodes: // the top of a range counts too
		obstacle = over(LimitNodes, "PartitionMaxNodes",
			fmt.Sprintf("%s allows at most %s, and the job asks for %d", p.Name, phrase.Count(p.MaxNodes, "node"), max(d.MinNodes, r.MaxNodes)))
	case p.MinNodes > d.MaxNodes:
		obstacle = over(LimitNodes, "PartitionMinNodes", fmt.Sprintf("%s takes only jobs of at least %d nodes", p.Name, p.MinNodes))
	}
	if qos := f.checkQOS(r, own); obstacle == nil || qos != nil && qos.RefusesList {
		return qos
	}
	return obstacle
}

func (f *Fit) firstListed() *cluster.Partition {
	if name := f.Demand.Asked.Partitions[0]; name != f.Partition.Name {
		return f.snapshot.Partition(name)
	}
	return f.Partition
}

func (f *Fit) timeWords() string {
	switch {
	case f.Time >= job.Unlimited:
		return "asks for no limit"
	case f.Demand.Asked.Time == 0:
		return "gets " + f.Time.Human() + " by default"
	default:
		return "asks for " + f.Time.Human()
	}
}

// limitSource is a QOS, or an association, whose limits bind a job.
type limitSource struct {
	cluster.Limits
	qos    string
	words  string
	denies bool
	known  bool // nothing is missing from Quotas
}

func (f *Fit) qosInOrder(own *cluster.QOS) []*cluster.QOS {
	list := []*cluster.QOS{f.snapshot.FindQOS(f.Partition.QOS), own}
	if own != nil && own.Has("OverPartQOS") {
		slices.Reverse(list)
	}
	return list
}

// limitSources lists them strongest first: the first that sets a limit hides the same limit of the rest.
func (f *Fit) limitSources(r *job.Request, own *cluster.QOS) []limitSource {
	s, list := f.snapshot, f.qosInOrder(own)
	var sources []limitSource
	for _, q := range list {
		if q != nil {
			sources = append(sources, limitSource{q.Limits, q.Name, "the QOS " + q.Name, q.Has("DenyOnLimit"), q.MembersKnown})
		}
	}
	if a := s.User.Association(r.Account, f.Partition.Name); a != nil && own != nil {
		sources = append(sources, limitSource{Limits: scaled(a.Limits, list), words: "your account " + a.Account, known: true})
	}
	return sources
}

// scaled applies to an association's limits the LimitFactor of the stronger QOS that has one.
func scaled(limits cluster.Limits, list []*cluster.QOS) cluster.Limits {
	i := slices.IndexFunc(list, func(q *cluster.QOS) bool { return q != nil && q.LimitFactor > 0 })
	if i < 0 {
		return limits
	}
	limits.MaxPerJob, limits.Quotas = maps.Clone(limits.MaxPerJob), slices.Clone(limits.Quotas)
	for name, limit := range limits.MaxPerJob {
		limits.MaxPerJob[name] = times(limit, list[i].LimitFactor) / 100
	}
	for j, q := range limits.Quotas {
		if q.Name == "GrpTRES" {
			limits.Quotas[j].Limit = times(q.Limit, list[i].LimitFactor) / 100
		}
	}
	return limits
}

func (f *Fit) checkQOS(r *job.Request, own *cluster.QOS) *Obstacle {
	s := f.snapshot
	if !s.Settings.Enforces("limits") {
		return nil
	}
	if f.Partition.QOS != "" && s.FindQOS(f.Partition.QOS) == nil {
		f.QOSSure = false
	}
	seen := map[string]bool{}
	for _, source := range f.limitSources(r, own) {
		text, limit := f.checkWall(source, seen), LimitTime
		if text == "" {
			text, limit = f.checkTRES(source, seen), LimitQOS
		}
		if text == "" {
			continue
		}
		// A QOS that the user names, and whose flags are not known, may override the partition's.
		if f.QOSSure = false; own != nil && !own.FlagsKnown && r.QOS != "" && source.qos != own.Name {
			return nil
		}
		return &Obstacle{Limit: limit, Text: source.words + " " + text, QOS: source.qos, Refused: source.denies, RefusesList: source.denies}
	}
	return f.checkQuotas()
}

func (f *Fit) checkWall(source limitSource, seen map[string]bool) string {
	if source.MaxWall == 0 || seen["wall"] {
		return ""
	}
	seen["wall"] = true
	r := f.Demand.Asked
	switch {
	case f.Time <= source.MaxWall:
	case r.Time == 0 && f.Partition.DefaultTime == 0 && len(r.Partitions) < 2:
		f.Time = source.MaxWall
	case r.Time == 0 || r.MinTime > 0 && r.MinTime <= source.MaxWall:
		f.QOSSure = false
	default:
		return fmt.Sprintf("allows at most %s, and the job %s", source.MaxWall.Human(), f.timeWords())
	}
	return ""
}
