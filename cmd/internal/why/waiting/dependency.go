// Package waiting makes sense of a user's queue: which jobs wait alike, and where their dependencies lead.
// It is pure.
package waiting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/phrase"
)

// Link is a job that another waits for.
type Link struct {
	JobID  string `json:"job_id"`
	Kind   string `json:"kind"` // afterok and so on
	Name   string `json:"name,omitempty"`
	State  string `json:"state,omitempty"` // "" if the controller has forgotten it, or it is another user's
	Reason string `json:"reason,omitempty"`
	Whole  bool   `json:"whole_array,omitempty"` // the state is that of one task that has not ended
	next   *Link
}

func (l *Link) title() string {
	what := "job"
	if l.Whole {
		what = "all of array"
	}
	return what + " " + l.JobID + phrase.InBrackets(l.Name)
}

// Wait is where a job's dependency leads.
type Wait struct {
	Never bool
	first *Link
	last  *Link
}

// Chain lists the jobs from the one that is waited for to the one at the root.
func (w Wait) Chain() (chain []Link) {
	for link := w.first; link != nil; link = link.next {
		chain = append(chain, *link)
	}
	return chain
}

// String tells the chain in a clause, or is "" if there is none.
func (w Wait) String() string {
	chain := w.Chain()
	if len(chain) == 0 {
		return ""
	}
	text := "it waits for " + chain[0].title()
	if len(chain) == 2 {
		text += ", which waits for " + w.last.title()
	} else if len(chain) > 2 {
		text += fmt.Sprintf(", and through %d more for %s", len(chain)-2, w.last.title())
	}
	switch root := w.last; {
	case w.Never && root.Kind == AfterNotOK:
		return text + ", which had to fail and did not"
	case w.Never && root.State == "":
		return text + ", which had to succeed and did not"
	case w.Never:
		return text + ", which had to succeed and ended as " + root.State
	case root.State == string(history.Pending) && root.Reason == "":
		return text + ", which has only just joined the queue"
	case root.State == string(history.Pending):
		return text + ", which waits with the reason " + root.Reason
	case root.State != "":
		return text + ", which is " + strings.ToLower(root.State)
	default:
		return text
	}
}

// Queue is one user's jobs.
type Queue struct {
	jobs  []cluster.Queued
	byID  map[string][]*cluster.Queued
	waits map[string]Wait
}

// NewQueue indexes the jobs by each name that a dependency may give them.
func NewQueue(jobs []cluster.Queued) *Queue {
	q := &Queue{jobs, map[string][]*cluster.Queued{}, map[string]Wait{}}
	for i := range jobs {
		family, _ := jobs[i].Family()
		for _, id := range slices.Compact([]string{jobs[i].ID, jobs[i].RawID, family + "_*"}) {
			q.byID[id] = append(q.byID[id], &jobs[i])
		}
	}
	return q
}

// Follow finds why a job's dependency is not met. The controller says "never" only of the job next to the one
// that failed, and only once it has looked.
func (q *Queue) Follow(j *cluster.Queued) Wait {
	_, task := j.Family()
	key := j.Dependency
	if strings.Contains(key, AfterCorr) || strings.Contains(key, Singleton) {
		key += j.ID
	}
	if wait, known := q.waits[key]; known || j.Dependency == "" {
		return wait
	}
	q.waits[key] = Wait{} // Slurm refuses most circles, but not all
	var wait Wait
	dependency := ParseDependency(j.Dependency)
	for _, term := range dependency.Terms {
		id := term.ID
		if term.Kind == AfterCorr && task != "" {
			id = strings.Replace(id, "*", task, 1)
		}
		targets := q.byID[id]
		if term.Kind == Singleton {
			targets = q.namesakes(j)
		}
		next := q.followTerm(term.Kind, id, targets, term.Failed)
		// Where all must be met, a term that never can be decides. Where any will do, one that still can be does.
		decides := next.Never != wait.Never && next.Never != dependency.AnyWillDo
		isFirst := wait.first == nil && next.first != nil
		if isFirst || decides {
			wait = next
		}
	}
	q.waits[key] = wait
	return wait
}

// namesakes finds the job that holds up a singleton.
func (q *Queue) namesakes(j *cluster.Queued) []*cluster.Queued {
	for i := range q.jobs {
		other := &q.jobs[i]
		if other.ID == j.ID {
			break
		}
		if other.Name == j.Name && !cluster.IsFinal(other.State) {
			return []*cluster.Queued{other}
		}
	}
	return nil
}

func (q *Queue) followTerm(kind, id string, targets []*cluster.Queued, failed bool) Wait {
	through := func(target *cluster.Queued, rest Wait) Wait {
		link := &Link{
			JobID: target.ID, Kind: kind, Name: target.Name, State: target.State,
			Reason: strings.TrimPrefix(target.Reason, "None"), next: rest.first,
		}
		if array, whole := strings.CutSuffix(id, "_*"); whole && target.State != "" && !cluster.IsFinal(target.State) {
			link.JobID, link.Whole = array, true
		}
		return Wait{rest.Never || failed, link, cmp.Or(rest.last, link)}
	}
	var hope Wait
	completed := 0
	for _, target := range targets {
		switch state := history.State(target.State); {
		case state == history.Completed:
			completed++
		case cluster.IsFinal(target.State) && (kind == AfterOK || kind == AfterCorr):
			return through(target, Wait{Never: true})
		case cluster.IsFinal(target.State), failed:
		case state == history.Pending && q.Follow(target).Never:
			return through(target, q.Follow(target))
		case hope.first == nil:
			hope = through(target, q.Follow(target))
		}
	}
	switch {
	case hope.first != nil:
		return hope
	case kind == AfterNotOK && len(targets) == 1 && completed == 1 && !strings.HasSuffix(id, "*"):
		return through(targets[0], Wait{Never: true})
	case id == "":
		return Wait{}
	default: // of an array, the controller may have forgotten the tasks that matter
		return through(&cluster.Queued{ID: strings.TrimSuffix(id, "_*")}, Wait{})
	}
}
