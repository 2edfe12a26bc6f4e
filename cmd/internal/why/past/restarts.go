package past

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/internal/history"
	"gsub/internal/phrase"
)

// Restarts is what requeues have cost.
type Restarts struct {
	Count  int    `json:"count"`
	Lost   *int64 `json:"lost_seconds"` // nil where accounting lacks the earlier runs
	Causes Causes `json:"causes,omitempty"`
}

// RestartsOf sums over the jobs, and returns nil if none was restarted.
func RestartsOf(jobs ...*Job) *Restarts {
	r := Restarts{Causes: Causes{}}
	var seconds int64
	for _, j := range jobs {
		count, lost := j.Restarts()
		if count > 0 {
			seconds += int64(lost / time.Second)
			r.Lost = &seconds
		} else if j.Known != nil {
			count = j.Known.Restarts
		}
		r.Count += count
		for _, run := range j.Earlier {
			if run.Ran() && run.State != history.Resizing {
				r.Causes[cmp.Or(causeOfState(run.State), Requeued)]++
			}
		}
	}
	if r.Count == 0 {
		return nil
	}
	return &r
}

func (r *Restarts) String() string {
	count := phrase.Count(r.Count, "restart")
	if r.Lost == nil {
		return count + "; without accounting, the work that was lost is not known"
	}
	lost := phrase.Duration(time.Duration(*r.Lost) * time.Second)
	return fmt.Sprintf("%s (%s) lost %s of work, less what checkpoints saved", count, r.Causes, lost)
}

// Causes counts jobs by how they ended.
type Causes map[Cause]int

// InOrder lists the causes, the commonest first.
func (c Causes) InOrder() []Cause {
	return slices.SortedFunc(maps.Keys(c), func(a, b Cause) int { return cmp.Or(c[b]-c[a], cmp.Compare(a, b)) })
}

// String gives "5 completed, 2 timeout".
func (c Causes) String() string {
	var parts []string
	for _, cause := range c.InOrder() {
		parts = append(parts, fmt.Sprint(c[cause], " ", cause))
	}
	return strings.Join(parts, ", ")
}
