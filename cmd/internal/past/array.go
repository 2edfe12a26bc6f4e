package past

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/phrase"
)

// Tasks are those of an array that share a cause, or a state if they have not ended.
type Tasks struct {
	Count   int    `json:"count"`
	Array   string `json:"array"`
	State   string `json:"state"`
	Example string `json:"example"` // the task that the ending is about
	*Ending

	indices []int
}

// SumUp sorts an array's tasks by cause, the commonest fault first, and explains one of each.
// The ending is nil until a task has failed, or all have ended.
func (s *Site) SumUp(jobs []*Job) (*Ending, []Tasks) {
	var all []Tasks
	at := map[Cause]int{}
	for _, j := range jobs {
		k := j.Cause()
		if _, seen := at[k]; !seen {
			at[k], all = len(all), append(all, Tasks{State: string(j.State), Example: j.ID})
			if j.Ended() {
				ending := s.Explain(j)
				all[at[k]].Ending = &ending
			}
		}
		_, list, _ := strings.Cut(j.ID, "_")
		all[at[k]].indices = append(all[at[k]].indices, cluster.ParseTasks(list)...)
	}
	faulty := func(t Tasks) bool { return t.Ending != nil && t.Cause != Completed }
	rank := func(t Tasks) int {
		if faulty(t) {
			return 1 + len(t.indices)
		} else if t.Ending != nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Tasks) int { return cmp.Compare(rank(b), rank(a)) })
	var again []int
	next, total := []string{}, 0
	for i := range all {
		t := &all[i]
		t.Count, t.Array, total = len(t.indices), cluster.WriteTasks(t.indices), total+len(t.indices)
		if faulty(*t) {
			again = append(again, t.indices...)
			next = append(next, slices.DeleteFunc(slices.Clone(t.Next), func(o string) bool { return slices.Contains(next, o) })...)
		}
	}
	if len(again) == 0 && all[len(all)-1].Ending == nil {
		return nil, all
	}
	e := &Ending{Cause: all[0].Cause, Log: all[0].Log, Next: next, Summary: "of its " + phrase.Count(total, "task") + ", all completed"}
	if len(again) > 0 {
		list := cluster.WriteTasks(again)
		if _, atOnce, limited := strings.Cut(s.stated(jobs[0]).Options["array"].Value, "%"); limited {
			list += "%" + atOnce
		}
		e.Summary = fmt.Sprintf("of its %s, %d did not succeed", phrase.Count(total, "task"), len(again))
		e.Next = append([]string{"--array=" + list}, next...)
	}
	return e, all
}
