package fit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
)

const (
	// usualBatch is how many like jobs a user is taken to run at once, where they are no array.
	usualBatch = 8
	// usualBurst is how many jobs a workflow engine is taken to submit before the snapshot is renewed.
	usualBurst = 100
)

// Allowance is what accounting lets a job do as it stands. A changed job is compared with it.
type Allowance struct {
	fit    Fit
	quotas []jobQuota
	size   size

	runEver, runNow int64 // how many such jobs may run at once: with the quotas unused, and as they are
	submitNow       int64 // how many may be submitted now
	runInAll        int64 // how many are to run in the end
}

// size is what a job may be charged of the resources that a change can raise.
type size struct {
	cpus            span
	memory, billing int64 // the most
}

func sizeOf(f Fit) size {
	c := charge{Fit: f}
	return size{cpus: c.of("cpu"), memory: c.of("mem").most, billing: c.of("billing").most}
}

func (s size) exceeds(other size) bool {
	moreCPUs := s.cpus.least > other.cpus.least || s.cpus.most > other.cpus.most
	return moreCPUs || s.memory > other.memory || s.billing > other.billing
}

// Allowance works it out.
func (f Fit) Allowance() Allowance {
	if !f.snapshot.Settings.Enforces("limits") {
		return Allowance{fit: f}
	}
	tasks, atOnce := f.Demand.Asked.ArraySize()
	a := Allowance{fit: f, quotas: quotasOf(f), size: sizeOf(f),
		runEver: jobsOnEmptyNodes(f), runNow: Unbounded, submitNow: int64(max(tasks, usualBurst))}
	wanted := int64(cmp.Or(atOnce, usualBatch))
	for _, q := range a.quotas {
		ever, now := q.admits(q.least)
		switch {
		case q.Measure == cluster.Submitted:
			a.submitNow = min(a.submitNow, now)
		case q.Measure == cluster.Budget: // it may bind only once it is spent
		case q.Measure == cluster.AtOnce && q.TRES == "node": // jobs that share a node count it once
		default:
			a.runEver, a.runNow = min(a.runEver, ever), min(a.runNow, now)
		}
		// A limit on GPUs says how many the site means one user to have.
		limitsGPUs := q.Measure == cluster.AtOnce && strings.HasPrefix(q.TRES, "gres/gpu")
		if limitsGPUs && tasks == 0 && q.least > 0 {
			wanted = max(wanted, ever)
		}
	}
	a.runEver = max(1, min(a.runEver, wanted))
	a.runNow, a.runInAll = min(a.runNow, a.runEver), max(a.runEver, int64(tasks))
	return a
}

// jobsOnEmptyNodes counts them in every partition of the job's list, since a quota may span them all.
func jobsOnEmptyNodes(f Fit) (jobs int64) {
	list := []Fit{f}
	if len(f.Demand.Asked.Partitions) > 1 {
		list = append(list, Usable(Each(f.snapshot, f.Demand.Asked))...)
	}
	onClass := map[*cluster.Class]int64{}
	for _, member := range list {
		for _, slot := range member.Slots {
			onClass[slot.Class] = max(onClass[slot.Class], int64(slot.Count*member.PerNode(slot)))
		}
	}
	for _, count := range onClass {
		jobs += count
	}
	return jobs / int64(f.Demand.MinNodes)
}

// Lessens names the limit under which the changed job could be refused, or fewer of its kind run, or returns "".
// spare is for a partition that follows the job's main one on its list: it is enough that it accepts the job.
func (a *Allowance) Lessens(f Fit, spare bool) string {
	if !f.snapshot.Settings.Enforces("limits") {
		return ""
	}
	if unknown := a.unknownLimits(f, spare); unknown != "" {
		return unknown
	}
	for _, q := range quotasOf(f) {
		switch {
		case a.losesLoweredTime(f, q), !spare && a.dependsOnTheNode(f, q):
			return fmt.Sprintf("%s has %s", q.owner, q.Quota)
		case a.tookAsMuchOf(q):
		case q.Hidden && q.most > 0 && !spare:
			return fmt.Sprintf("%s has %s, and PrivateData hides how much of that is in use", q.owner, q.Quota)
		case !a.leavesEnough(q, spare):
			return fmt.Sprintf("%s has %s", q.owner, q.Quota)
		}
	}
	return ""
}

// losesLoweredTime reports whether the changed job states a time that a quota of minutes cannot hold.
// Slurm may lower an unstated time to fit, but never a stated one (_set_time_limit in acct_policy.c).
func (a *Allowance) losesLoweredTime(f Fit, q jobQuota) bool {
	gainsTime := a.fit.Demand.Asked.Time == 0 && f.Demand.Asked.Time != 0
	return gainsTime && q.countsMinutes() && q.most > q.Limit
}

// tookAsMuchOf reports whether the job as it stands is under the same quota, and takes no less of it.
func (a *Allowance) tookAsMuchOf(q jobQuota) bool {
	return slices.ContainsFunc(a.quotas, func(old jobQuota) bool {
		same := old.Quota == q.Quota && old.owner == q.owner
		return same && old.least >= q.least && old.most >= q.most && old.mostOnCheapestNode >= q.mostOnCheapestNode
	})
}

// leavesEnough reports whether the quota admits as many changed jobs as the allowance has unchanged ones.
func (a *Allowance) leavesEnough(q jobQuota, spare bool) bool {
	ever, now := q.admits(q.most)
	switch {
	case q.Measure == cluster.Submitted:
		return now >= a.submitNow
	case spare && ever > 0:
		return true
	case q.Measure == cluster.Budget:
		return now >= a.runInAll
	default:
		return ever >= a.runEver && now >= max(1, a.runNow)
	}
}

// dependsOnTheNode reports whether a quota admits a job, or as many of them, only on some classes of node.
// Any change may make Slurm pick another class.
func (a *Allowance) dependsOnTheNode(f Fit, q jobQuota) bool {
	r := f.Demand.Asked
	if q.TRES != "node" {
		room := q.Limit
		if q.Measure == cluster.Budget {
			room -= q.Used
		}
		sizeFollowsNode := r.WantsGPU() || f.Partition.Unit == cluster.BySocket
		return sizeFollowsNode && q.mostOnCheapestNode <= room && q.most > room
	}
	if q.Measure != cluster.AtOnce || !r.WantsGPU() || q.Limit >= min(a.runEver, int64(a.fit.Nodes())) {
		return false
	}
	fewest, most := int64(Unbounded), int64(0)
	for _, slot := range f.Slots {
		jobs := q.Limit * int64(f.PerNode(slot))
		fewest, most = min(fewest, jobs), max(most, jobs)
	}
	tasks, _ := r.ArraySize()
	// Slurm fills a list's first partition first, whose nodes may run fewer jobs than those that it would have picked.
	reorders := len(r.Partitions) > max(1, len(a.fit.Demand.Asked.Partitions))
	return reorders || (tasks > 0 && fewest < min(most, a.runEver))
}

// unknownLimits names those that gsub could not read, if the change might meet them.
func (a *Allowance) unknownLimits(f Fit, spare bool) string {
	s, r := f.snapshot, f.Demand.Asked
	if s.User.Asked.IsZero() {
		return "" // a saved snapshot has no user to bind
	}
	grows := !spare && sizeOf(f).exceeds(a.size)
	incomplete := func(source limitSource) bool { return !source.complete }
	switch {
	case !grows && underSameLimits(f, a.fit):
		return ""
	case ownQOS(f) == nil || slices.ContainsFunc(limitSources(f), incomplete):
		return "sacctmgr does not tell the job's QOS and its limits"
	case s.HidesAbove(Account(s, r)) && (grows || a.fit.Partition.QOS != ""):
		return "PrivateData hides the limits of the accounts above " + Account(s, r)
	default:
		return ""
	}
}

// underSameLimits reports whether the job keeps its own QOS, its partition's QOS and its association.
func underSameLimits(f, old Fit) bool {
	s, r := f.snapshot, f.Demand.Asked
	return strings.EqualFold(f.Partition.QOS, old.Partition.QOS) &&
		strings.EqualFold(JobQOS(s, r, f.Partition), JobQOS(s, old.Demand.Asked, old.Partition)) &&
		s.User.Association(r.Account, f.Partition.Name) == s.User.Association(r.Account, old.Partition.Name)
}
