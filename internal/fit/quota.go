package fit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gsub/internal/cluster"
)

// limitSource is a QOS, or an association, whose limits bind a job.
type limitSource struct {
	cluster.Limits
	qos      string
	words    string // "the QOS normal"
	denies   bool   // a job over a limit is refused, where otherwise it waits
	complete bool   // nothing is missing from Quotas
}

// ownQOS is the job's, or nil if that is not known.
func ownQOS(f Fit) *cluster.QOS {
	return f.snapshot.FindQOS(JobQOS(f.snapshot, f.Demand.Asked, f.Partition))
}

// qosInOrder lists the partition's QOS and the job's, the stronger first. Either may be nil.
func qosInOrder(f Fit) []*cluster.QOS {
	own, ofPartition := ownQOS(f), f.snapshot.FindQOS(f.Partition.QOS)
	if own != nil && own.Has("OverPartQOS") {
		return []*cluster.QOS{own, ofPartition}
	}
	return []*cluster.QOS{ofPartition, own}
}

// limitSources lists them strongest first: the first that sets a limit hides the same limit of the rest.
func limitSources(f Fit) []limitSource {
	var sources []limitSource
	ordered := qosInOrder(f)
	for _, q := range ordered {
		if q != nil {
			sources = append(sources, limitSource{Limits: q.Limits, qos: q.Name, words: "the QOS " + q.Name,
				denies: q.Has("DenyOnLimit"), complete: q.MembersKnown})
		}
	}
	association := f.snapshot.User.Association(f.Demand.Asked.Account, f.Partition.Name)
	if association != nil && ownQOS(f) != nil {
		sources = append(sources, limitSource{Limits: scaled(association.Limits, ordered),
			words: "your account " + association.Account, complete: true})
	}
	return sources
}

// scaled applies to an association's limits the LimitFactor of the stronger QOS that has one.
func scaled(limits cluster.Limits, ordered []*cluster.QOS) cluster.Limits {
	i := slices.IndexFunc(ordered, func(q *cluster.QOS) bool { return q != nil && q.LimitFactor > 0 })
	if i < 0 {
		return limits
	}
	percent := ordered[i].LimitFactor
	limits.MaxPerJob = maps.Clone(limits.MaxPerJob)
	limits.Quotas = slices.Clone(limits.Quotas)
	for name, limit := range limits.MaxPerJob {
		limits.MaxPerJob[name] = times(limit, percent) / 100
	}
	for j, q := range limits.Quotas {
		if q.Name == "GrpTRES" {
			limits.Quotas[j].Limit = times(q.Limit, percent) / 100
		}
	}
	return limits
}

// jobQuota is a quota, with what one job takes of it.
type jobQuota struct {
	cluster.Quota
	span
	owner              string // "the QOS normal"
	mostOnCheapestNode int64  // most, on the class of node where that is lowest
}

func (q jobQuota) countsMinutes() bool {
	return q.Measure != cluster.AtOnce && q.Measure != cluster.Submitted
}

// admits is how many jobs the quota has room for if each takes so much: ever, and beside those that use it now.
func (q jobQuota) admits(each int64) (ever, now int64) {
	if each == 0 || (q.Measure == cluster.MinutesPerJob && each <= q.Limit) {
		return Unbounded, Unbounded
	}
	return q.Limit / each, max(0, q.Limit-q.Used) / each
}

// quotasOf lists the quotas in force.
// A QOS's quota hides the same one of a weaker QOS and of every association (acct_policy.c).
func quotasOf(f Fit) (all []jobQuota) {
	s := f.snapshot
	if !s.Settings.Enforces("limits") {
		return nil
	}
	account, sources := strings.ToLower(Account(s, f.Demand.Asked)), limitSources(f)
	for _, name := range s.User.Lineage(account) {
		limits := scaled(cluster.Limits{Quotas: s.User.AccountQuotas[name]}, qosInOrder(f))
		sources = append(sources, limitSource{Limits: limits, words: "the account " + name})
	}
	type limitName struct{ name, tres string }
	setByQOS := map[limitName]string{}
	for _, source := range sources {
		for _, q := range source.Quotas {
			key := limitName{q.Name, q.TRES}
			if q.TRES == "" {
				key.name = strings.TrimSuffix(q.Name, "PerUser") // an association's MaxJobs is the same limit
			}
			setByQOS[key] = cmp.Or(setByQOS[key], source.qos)
			hidden := setByQOS[key] != source.qos
			ofOtherAccount := q.Account != "" && q.Account != account
			if !hidden && !ofOtherAccount {
				all = append(all, newJobQuota(f, q, source.words))
			}
		}
	}
	return all
}

func newJobQuota(f Fit, quota cluster.Quota, owner string) jobQuota {
	q := jobQuota{Quota: quota, owner: owner, span: span{1, 1}, mostOnCheapestNode: 1}
	if q.TRES != "" {
		q.span = charge{Fit: f}.of(q.TRES)
		q.mostOnCheapestNode = q.most
		for oneClass := range slices.Chunk(f.Slots, 1) {
			there := f
			there.Slots = oneClass
			q.mostOnCheapestNode = min(q.mostOnCheapestNode, charge{Fit: there}.of(q.TRES).most)
		}
	}
	if q.countsMinutes() {
		minutes := chargedMinutes(f)
		q.span = span{times(q.least, minutes.least), times(q.most, minutes.most)}
		q.mostOnCheapestNode = times(q.mostOnCheapestNode, minutes.most)
	}
	return q
}

// chargedMinutes spans the job's time limit with and without the UsageFactor of its QOS.
func chargedMinutes(f Fit) span {
	minutes, own := int64(f.Time), ownQOS(f)
	if own == nil || own.UsageFactor <= 0 {
		return span{minutes, minutes}
	}
	weighted := times(minutes, own.UsageFactor) / 100
	return span{min(minutes, weighted), max(minutes, weighted)}
}
