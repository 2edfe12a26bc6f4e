package waiting

import (
	"fmt"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
)

// Alike is waiting jobs with one request, that wait for one cause.
type Alike struct {
	First *cluster.Queued
	IDs   []string // as scontrol takes them: 7, 18_[1-3]
	Named bool     // all have the first one's name
	Count int      // of jobs and tasks
	Start time.Time
	Wait  Wait
}

// Cause is the same for jobs that wait for the same thing, whatever they ask for.
func (a *Alike) Cause() string {
	if a.Wait.last == nil {
		return a.First.Reason
	}
	root, _, _ := strings.Cut(a.Wait.last.JobID, "_")
	return fmt.Sprint(root, " ", a.Wait.Never)
}

// Fold gathers the waiting jobs that pass, in the order of their ids.
func (q *Queue) Fold(wanted func(*cluster.Queued) bool) []*Alike {
	type member struct {
		alike  *Alike
		family string
	}
	var all []*Alike
	var arrays []member
	index, tasks := map[string]*Alike{}, map[member][]int{}
	for i := range q.jobs {
		j := &q.jobs[i]
		if j.State != string(history.Pending) || !wanted(j) {
			continue
		}
		a := &Alike{First: j, Wait: q.Follow(j), Named: true}
		if key := fmt.Sprint(a.Cause(), a.Wait.first == a.Wait.last, j.Request); index[key] == nil {
			index[key], all = a, append(all, a)
		} else {
			a = index[key]
		}
		a.Named = a.Named && j.Name == a.First.Name
		a.Count++
		if a.Start.IsZero() || (!j.Start.IsZero() && j.Start.Before(a.Start)) {
			a.Start = j.Start
		}
		if family, task := j.Family(); task == "" {
			a.IDs = append(a.IDs, j.ID)
		} else {
			m := member{a, family}
			if tasks[m] == nil {
				arrays = append(arrays, m)
			}
			tasks[m] = append(tasks[m], cluster.ParseTasks(task)...)
		}
	}
	for _, m := range arrays {
		list := cluster.WriteTasks(tasks[m])
		if len(tasks[m]) > 1 {
			list = "[" + list + "]"
		}
		m.alike.IDs = append(m.alike.IDs, m.family+"_"+list)
	}
	return all
}
