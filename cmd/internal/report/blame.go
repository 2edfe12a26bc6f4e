package report

import (
	"cmp"
	"slices"
	"strings"

	"gsub/internal/history"
)

// maxWorstJobs is how many of the jobs that stranded most are named.
const maxWorstJobs = 10

// ledger adds up who stranded GPUs, and who was allocated them.
type ledger struct {
	byCause                map[Cause]float64
	byUser                 map[string]float64
	byAccount, byPartition map[string]*GroupHours
	worstJobs              []*JobHours // the worst first
}

func newLedger() ledger {
	return ledger{byCause: map[Cause]float64{}, byUser: map[string]float64{},
		byAccount: map[string]*GroupHours{}, byPartition: map[string]*GroupHours{}}
}

// newJobHours copies its texts, which would otherwise keep a whole page of sacct's output alive.
func newJobHours(run *history.Run) *JobHours {
	return &JobHours{JobID: strings.Clone(run.ID), User: strings.Clone(run.User),
		Account: strings.Clone(run.Account), Partition: strings.Clone(run.Partition)}
}

func groupIn(groups map[string]*GroupHours, name string) *GroupHours {
	if groups[name] == nil {
		groups[name] = &GroupHours{Name: name}
	}
	return groups[name]
}

func (l *ledger) addAllocated(j *JobHours, hours float64) {
	groupIn(l.byAccount, j.Account).Allocated += hours
	groupIn(l.byPartition, j.Partition).Allocated += hours
}

func (l *ledger) addStranded(j *JobHours, cause Cause, hours float64) {
	l.byCause[cause] += hours
	l.byUser[j.User] += hours
	groupIn(l.byAccount, j.Account).Stranded += hours
	groupIn(l.byPartition, j.Partition).Stranded += hours
	j.GPUHours += hours
	j.Cause = cmp.Or(j.Cause, cause)

	// A job's hours only grow, so one that has dropped out of the list comes back with all of them.
	isListFull := len(l.worstJobs) == maxWorstJobs
	if isListFull && j.GPUHours < l.worstJobs[maxWorstJobs-1].GPUHours {
		return
	}
	if !slices.Contains(l.worstJobs, j) {
		l.worstJobs = append(l.worstJobs, j)
	}
	slices.SortStableFunc(l.worstJobs, func(a, b *JobHours) int { return cmp.Compare(b.GPUHours, a.GPUHours) })
	l.worstJobs = l.worstJobs[:min(len(l.worstJobs), maxWorstJobs)]
}

// blame divides stranded hours among a node's jobs, by what each held beyond its GPUs' share.
// Where a site's shares are so large that no job exceeds them, it goes by all that each held.
func (l *ledger) blame(n *node, hours float64, forMemory bool) {
	if hours == 0 {
		return
	}
	share := float64(n.share.CPUs)
	held := func(a *allocation) float64 { return float64(a.cpus) }
	if forMemory {
		share = float64(n.share.Memory)
		held = func(a *allocation) float64 { return float64(a.memory) }
	}
	excess := func(a *allocation) float64 {
		gpusInShards := float64(a.shards*n.GPUs()) / float64(max(1, n.shards))
		return max(0, held(a)-share*(float64(a.gpus)+gpusInShards))
	}
	weight, total := excess, sumOver(n.allocations, excess)
	if total == 0 {
		weight, total = held, sumOver(n.allocations, held)
	}
	for _, a := range n.allocations {
		cause := CPUJobs
		switch {
		case weight(a) == 0:
			continue
		case forMemory:
			cause = Memory
		case a.gpus+a.shards > 0:
			cause = GPUJobs
		}
		l.addStranded(a.job, cause, hours*weight(a)/total)
	}
}

func sumOver(allocations []*allocation, amount func(*allocation) float64) (total float64) {
	for _, a := range allocations {
		total += amount(a)
	}
	return total
}

// fillIn gives the report its lists, each with the largest first.
func (l *ledger) fillIn(r *Report) {
	for _, cause := range [...]Cause{CPUJobs, GPUJobs, Memory} {
		r.ByCause = append(r.ByCause, CauseHours{cause, l.byCause[cause]})
	}
	slices.SortStableFunc(r.ByCause, func(a, b CauseHours) int { return cmp.Compare(b.GPUHours, a.GPUHours) })
	r.ByUser = rankUsers(l.byUser)
	r.ByAccount, r.ByPartition = rankGroups(l.byAccount), rankGroups(l.byPartition)
	r.WorstJobs = append([]*JobHours{}, l.worstJobs...)
}

func rankUsers(hours map[string]float64) []UserHours {
	users := []UserHours{}
	for user, h := range hours {
		if h > 0 {
			users = append(users, UserHours{user, h})
		}
	}
	slices.SortFunc(users, func(a, b UserHours) int {
		return cmp.Or(cmp.Compare(b.GPUHours, a.GPUHours), cmp.Compare(a.User, b.User))
	})
	return users
}

func rankGroups(groups map[string]*GroupHours) []GroupHours {
	ranked := []GroupHours{}
	for _, group := range groups {
		if group.Allocated+group.Stranded > 0 {
			ranked = append(ranked, *group)
		}
	}
	slices.SortFunc(ranked, func(a, b GroupHours) int {
		return cmp.Or(cmp.Compare(b.Stranded, a.Stranded), cmp.Compare(b.Allocated, a.Allocated),
			cmp.Compare(a.Name, b.Name))
	})
	return ranked
}
