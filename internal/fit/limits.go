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

// timeLimit is the one that the job would get in the partition, before any QOS lowers it.
func timeLimit(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) job.Minutes {
	// A list takes its default time from its first member, wherever the job runs.
	if r.Time == 0 && slices.Contains(r.Partitions, p.Name) {
		first := p
		if r.Partitions[0] != p.Name {
			first = s.Partition(r.Partitions[0])
		}
		if first != nil && first.DefaultTime > 0 {
			return first.DefaultTime
		}
	}
	return cmp.Or(r.Time, p.TimeIfUnstated())
}

// limitCheck tests a job against the limits of its partition and of accounting.
// It notes in the Fit what it cannot be sure of.
type limitCheck struct {
	*Fit
	request *job.Request
	ownQOS  *cluster.QOS // nil if it is not known
	// seen has the limits that a stronger source has set. They hide the same ones of weaker sources.
	seen map[string]bool
}

func checkLimits(f *Fit) *Obstacle {
	c := limitCheck{Fit: f, request: f.Demand.Asked, ownQOS: ownQOS(*f), seen: map[string]bool{}}
	ofPartition, ofAccounting := c.partition(), c.accounting()
	if ofPartition == nil || (ofAccounting != nil && ofAccounting.RefusesList) {
		return ofAccounting
	}
	return ofPartition
}

// LimitsTurnOnTheNode reports whether accounting is sure to admit the job on some of its nodes, but not on all.
func (f Fit) LimitsTurnOnTheNode() bool {
	if f.QOSSure {
		return false
	}
	for oneClass := range slices.Chunk(f.Slots, 1) {
		there := f
		there.Slots, there.QOSSure = oneClass, true
		if checkLimits(&there) == nil && there.QOSSure {
			return true
		}
	}
	return false
}

func (c limitCheck) partition() *Obstacle {
	r, p := c.request, c.Partition
	nodes := max(c.Demand.MinNodes, r.MaxNodes) // the top of a range counts too
	tooLong := p.MaxTime > 0 && c.Time > p.MaxTime
	switch {
	case tooLong && c.settlesFor(p.MaxTime) && c.snapshot.Settings.PartitionLimits == "":
		c.PartitionSure = false // it would start with less time
		return nil
	case tooLong:
		return c.overPartitionLimit(LimitTime, "PartitionTimeLimit",
			fmt.Sprintf("%s allows at most %s, and the job %s", p.Name, p.MaxTime.Human(), c.timeWords()))
	case p.MaxNodes > 0 && nodes > p.MaxNodes:
		return c.overPartitionLimit(LimitNodes, "PartitionMaxNodes",
			fmt.Sprintf("%s allows at most %s, and the job asks for %d",
				p.Name, phrase.Count(p.MaxNodes, "node"), nodes))
	case p.MinNodes > c.Demand.MaxNodes:
		return c.overPartitionLimit(LimitNodes, "PartitionMinNodes",
			fmt.Sprintf("%s takes only jobs of at least %d nodes", p.Name, p.MinNodes))
	default:
		return nil
	}
}

// overPartitionLimit returns the obstacle, unless the job's QOS may have the flag that waives the limit.
func (c limitCheck) overPartitionLimit(limit Limit, waiver, text string) *Obstacle {
	c.PartitionSure = false
	if c.namesQOSOfUnknownFlags() || (c.ownQOS != nil && c.ownQOS.Has(waiver)) {
		return nil
	}
	enforced := c.snapshot.Settings.PartitionLimits
	return &Obstacle{Limit: limit, Text: text, Refused: enforced != "", RefusesList: enforced == cluster.EnforceAll}
}

func (c limitCheck) namesQOSOfUnknownFlags() bool {
	return c.request.QOS != "" && c.ownQOS != nil && !c.ownQOS.FlagsKnown
}

// settlesFor reports whether the job's --time-min lets it start under a limit.
func (c limitCheck) settlesFor(limit job.Minutes) bool {
	return c.request.MinTime > 0 && c.request.MinTime <= limit
}

func (c limitCheck) timeWords() string {
	switch {
	case c.Time >= job.Unlimited:
		return "asks for no limit"
	case c.request.Time == 0:
		return "gets " + c.Time.Human() + " by default"
	default:
		return "asks for " + c.Time.Human()
	}
}

func (c limitCheck) accounting() *Obstacle {
	if !c.snapshot.Settings.Enforces("limits") {
		return nil
	}
	if c.Partition.QOS != "" && c.snapshot.FindQOS(c.Partition.QOS) == nil {
		c.QOSSure = false
	}
	for _, source := range limitSources(*c.Fit) {
		text, limit := c.wallTime(source), LimitTime
		if text == "" {
			text, limit = c.resources(source), LimitQOS
		}
		if text == "" {
			continue
		}
		c.QOSSure = false
		if c.namesQOSOfUnknownFlags() && source.qos != c.ownQOS.Name {
			return nil // that QOS may override the partition's
		}
		return &Obstacle{Limit: limit, Text: source.words + " " + text, QOS: source.qos,
			Refused: source.denies, RefusesList: source.denies}
	}
	return c.quotas()
}

// wallTime says how the job breaks the source's MaxWall, or returns "".
func (c limitCheck) wallTime(source limitSource) string {
	if source.MaxWall == 0 || c.seen["wall"] {
		return ""
	}
	c.seen["wall"] = true
	r := c.request
	switch {
	case c.Time <= source.MaxWall:
	case r.Time == 0 && c.Partition.DefaultTime == 0 && len(r.Partitions) < 2:
		c.Time = source.MaxWall
	case r.Time == 0 || c.settlesFor(source.MaxWall):
		c.QOSSure = false
	default:
		return fmt.Sprintf("allows at most %s, and the job %s", source.MaxWall.Human(), c.timeWords())
	}
	return ""
}

// resources says which of the source's limits on resources the job breaks, or returns "".
func (c limitCheck) resources(source limitSource) string {
	for _, group := range []struct {
		limits          cluster.TRES
		scope           string
		isFloor, onNode bool
	}{
		{limits: source.MinPerJob, scope: "a job", isFloor: true},
		{limits: source.MaxPerJob, scope: "for a job"},
		{limits: source.MaxPerNode, scope: "on a node", onNode: true},
		{limits: source.MaxPerUser, scope: "for a user"},
	} {
		for _, name := range slices.Sorted(maps.Keys(group.limits)) {
			if c.seen[group.scope+name] {
				continue
			}
			c.seen[group.scope+name] = true
			limit, charged := group.limits[name], charge{*c.Fit, group.onNode}.of(name)
			switch {
			case group.isFloor && charged.most < limit:
				return fmt.Sprintf("takes only jobs with at least %s", tresWords(name, limit))
			case !group.isFloor && charged.least > limit:
				return fmt.Sprintf("allows at most %s %s, and the job needs %s",
					tresWords(name, limit), group.scope, tresWords(name, charged.least))
			case group.isFloor && charged.least < limit, !group.isFloor && charged.most > limit:
				c.QOSSure = false
				c.Doubt = fmt.Sprintf("%s has a limit of %s %s", source.words, tresWords(name, limit), group.scope)
			}
		}
	}
	return ""
}

// quotas finds a limit on what jobs have at once that this job passes all by itself.
func (c limitCheck) quotas() *Obstacle {
	if c.ownQOS == nil || !c.ownQOS.FlagsKnown || c.ownQOS.Has("Relative") {
		return nil
	}
	for _, q := range quotasOf(*c.Fit) {
		if q.Measure == cluster.AtOnce && q.TRES != "" && q.least > q.Limit {
			return &Obstacle{Limit: LimitQOS, Text: fmt.Sprintf("%s allows at most %s (%s), and the job needs %s",
				q.owner, tresWords(q.TRES, q.Limit), q.Name, tresWords(q.TRES, q.least))}
		}
	}
	return nil
}

// nodesAllowed is the lowest limit of accounting on a job's nodes. Slurm then spreads the job over no more.
func (f Fit) nodesAllowed() int {
	if !f.snapshot.Settings.Enforces("limits") {
		return Unbounded
	}
	most := int64(Unbounded)
	for _, source := range limitSources(f) {
		most = min(most, cmp.Or(source.MaxPerJob["node"], most), cmp.Or(source.MaxPerUser["node"], most))
	}
	for _, q := range quotasOf(f) {
		if q.Measure == cluster.AtOnce && q.TRES == "node" {
			most = min(most, q.Limit)
		}
	}
	return int(most)
}
