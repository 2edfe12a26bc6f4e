package past

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/phrase"
)

// Group is the tasks of an array that ended in one way, or that share a state if they have not ended.
type Group struct {
	Count   int    `json:"count"`
	Array   string `json:"array"`
	State   string `json:"state"`
	Example string `json:"example"` // the task that the ending is about
	*Ending

	indices []int
}

// Failed reports whether the tasks have ended, and did not succeed.
func (g *Group) Failed() bool { return g.Ending != nil && g.Cause != Completed }

// Way is what tells one ending from another, so that one task can speak for those that share it.
type Way struct {
	Cause     Cause
	Diagnosis string // its id
	Exception string // such as KeyError, since one diagnosis covers many
	ExitCode  int    // only where the log says nothing
	Unread    bool
}

// WayOf tells how a job ended. Slurm's own causes need no log to tell them apart.
func (s *Site) WayOf(j *Job) Way {
	way := Way{Cause: s.Cause(j)}
	switch diagnosis := j.Log.Diagnosis; {
	case !slices.Contains([]Cause{Failed, StepFailed, ErrorInLog, Signalled}, way.Cause):
	case diagnosis == nil:
		way.ExitCode, way.Unread = j.ExitCode, j.Log.Unread
	default:
		way.Diagnosis = diagnosis.ID
		for word := range strings.FieldsSeq(diagnosis.Line) {
			if strings.HasSuffix(word, "Error:") || strings.HasSuffix(word, "Exception:") {
				way.Exception = word
				break
			}
		}
	}
	return way
}

// SumUp groups an array's tasks, the commonest fault first, and explains one of each. Their logs must have been read.
// The ending is nil until a task has failed, or all have ended.
func (s *Site) SumUp(jobs []*Job) (*Ending, []*Group) {
	groups := s.group(TasksOf(jobs))
	var failed []int
	total, unfinished := 0, 0
	for _, g := range groups {
		total += g.Count
		if g.Ending == nil {
			unfinished += g.Count
		} else if g.Failed() {
			failed = append(failed, g.indices...)
		}
	}
	if len(failed) == 0 && unfinished > 0 {
		return nil, groups
	}
	first := groups[0]
	e := &Ending{Cause: first.Cause, Diagnosis: first.Diagnosis, Log: first.Log, Next: []string{}}
	e.Summary = "of its " + phrase.Count(total, "task") + ", "
	if len(failed) == 0 {
		e.Summary += "all completed"
		return e, groups
	}
	e.Summary += fmt.Sprint(len(failed), " did not succeed")
	if unfinished > 0 {
		e.Summary += fmt.Sprintf(" so far, with %d still to end", unfinished)
	}
	e.Next = append([]string{"--array=" + WriteArray(failed, s.Throttle(jobs))}, commonCure(groups)...)
	return e, groups
}

func (s *Site) group(tasks []Task) []*Group {
	var groups []*Group
	byWay := map[Way]*Group{}
	for _, task := range tasks {
		way := s.WayOf(task.Job)
		if byWay[way] == nil {
			byWay[way] = &Group{State: string(task.State), Example: task.ID}
			groups = append(groups, byWay[way])
			if task.Ended() {
				ending := s.Explain(task.Job)
				byWay[way].Ending = &ending
			}
		}
		byWay[way].indices = append(byWay[way].indices, task.Index)
	}
	for _, g := range groups {
		g.Count, g.Array = len(g.indices), cluster.WriteTasks(g.indices)
	}
	rank := func(g *Group) int {
		switch {
		case g.Failed():
			return 1 + g.Count
		case g.Ending != nil:
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return rank(b) - rank(a) })
	return groups
}

// commonCure lists the options that every failed task needs. The first group is one that failed.
func commonCure(groups []*Group) []string {
	return slices.DeleteFunc(slices.Clone(groups[0].Next), func(option string) bool {
		return slices.ContainsFunc(groups, func(g *Group) bool { return g.Failed() && !slices.Contains(g.Next, option) })
	})
}

// Throttle is how many tasks of an array may run at once, or 0 for any number.
func (s *Site) Throttle(jobs []*Job) int {
	for _, j := range jobs {
		if j.Known != nil && j.Known.Throttle > 0 {
			return j.Known.Throttle
		}
	}
	return ThrottleIn(s.Stated(jobs[0]).Options["array"].Value)
}

// ThrottleIn reads the %N of a value of --array, or returns 0.
func ThrottleIn(array string) (throttle int) {
	_, limit, _ := strings.Cut(array, "%")
	_, _ = fmt.Sscan(limit, &throttle)
	return throttle
}

// WriteArray writes a value for --array.
func WriteArray(indices []int, throttle int) string {
	if throttle > 0 {
		return fmt.Sprintf("%s%%%d", cluster.WriteTasks(indices), throttle)
	}
	return cluster.WriteTasks(indices)
}
