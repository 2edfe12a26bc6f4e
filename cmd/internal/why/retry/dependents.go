package retry

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cluster"
	"gsub/internal/history"
)

// waitsFor reports whether a dependency names an attempt at the work, in a way that a retry bears on.
func (w *work) waitsFor(dependency string) bool {
	return slices.ContainsFunc(waiting.ParseDependency(dependency).Terms, func(term waiting.Term) bool {
		bears := slices.Contains([]string{waiting.AfterOK, waiting.AfterCorr, waiting.AfterAny}, term.Kind)
		return bears && w.attempt(term.Family()) != nil
	})
}

// dependentsOf lists the user's waiting jobs and tasks that wait for the work.
func (r *records) dependentsOf(w *work) (dependents []*cluster.Queued) {
	for i := range r.queue {
		queued := &r.queue[i]
		family, _ := queued.Family()
		if queued.State == string(history.Pending) && w.attempt(family) == nil && w.waitsFor(queued.Dependency) {
			dependents = append(dependents, queued)
		}
	}
	return dependents
}

// mending is the tasks of one waiting job that get the same new dependency, or have the same obstacle.
type mending struct {
	family, name string
	dependency   string
	obstacle     string
	members      []*cluster.Queued
}

func (m *mending) id() string {
	var indices []int
	for _, member := range m.members {
		_, task := member.Family()
		indices = append(indices, cluster.ParseTasks(task)...)
	}
	if len(indices) == 0 {
		return m.family
	}
	return m.family + "_[" + cluster.WriteTasks(indices) + "]"
}

func (r *records) mendingsFor(w *work) (mendings []*mending) {
	type key struct{ family, dependency, obstacle string }
	byKey, forAllTasks := map[key]*mending{}, map[string]restated{}
	for _, queued := range r.dependentsOf(w) {
		family, task := queued.Family()
		index, err := strconv.Atoi(task)
		if err != nil {
			index = past.NoIndex
		}
		dependency := waiting.ParseDependency(queued.Dependency)
		now, isKnown := forAllTasks[queued.Dependency]
		if !isKnown {
			now = r.restateAll(dependency, index)
		}
		if !strings.Contains(queued.Dependency, waiting.AfterCorr) {
			forAllTasks[queued.Dependency] = now
		}
		if !now.moved {
			continue
		}
		k := key{family: family, obstacle: now.obstacle}
		if now.obstacle == "" {
			k.dependency = join(dependency, now.terms)
		}
		if byKey[k] == nil {
			byKey[k] = &mending{family: family, name: queued.Name, dependency: k.dependency, obstacle: k.obstacle}
			mendings = append(mendings, byKey[k])
		}
		byKey[k].members = append(byKey[k].members, queued)
	}
	return mendings
}

// mendDependents has the jobs that waited for the work wait for its new attempts. It changes a job only where all
// that the job needs has succeeded or is queued, and reports whether some job stays stuck.
func (r *retrier) mendDependents(w *work) (stuck bool) {
	for _, m := range r.records.mendingsFor(w) {
		title := titleOf(m.id(), m.name)
		if m.obstacle != "" {
			r.out.Hanging(r.bold(title), 2, "is left as it is: "+m.obstacle, "")
			stuck = true
			continue
		}
		if !r.dryRun {
			set := func(ctx context.Context) (bool, error) {
				return true, r.Slurm().SetDependency(ctx, m.id(), m.dependency)
			}
			if _, err := lookup.Ask(r.Inquiry, set); err != nil {
				r.Stderr.Say("%s still waits as it did: %v; to try again, run: gsub retry %s", title, err, w.id)
				stuck = true
				continue
			}
		}
		for _, member := range m.members {
			member.Dependency = m.dependency
		}
		r.out.Hanging(r.bold(title), 2, r.mendedText(m.dependency), "")
	}
	return stuck
}

// tellOfEndedDependents names the jobs that waited for the work and are no longer in the queue to be mended.
func (r *retrier) tellOfEndedDependents(w *work) {
	if len(w.attempts) == 1 {
		return
	}
	for _, family := range r.records.families {
		at := slices.IndexFunc(family, func(j *past.Job) bool { return j.State == history.Cancelled && !j.Ran() })
		j := family[max(0, at)]
		dependency := past.ReadRecorded(r.site.Grammar(), j, "").Value("dependency")
		if dependency == "" && j.Known != nil {
			dependency = j.Known.Dependency
		}
		if w.attempt(j.Family()) != nil || !w.waitsFor(dependency) {
			continue
		}
		title := r.bold(titleOf(j.Family(), j.Name))
		switch {
		case at >= 0 && r.records.isStillFailed(j.Family()):
			r.out.Hanging(title, 2, "waited for it, and has been cancelled; to submit it again behind the new jobs: "+
				"gsub retry "+j.Family(), "")
		case at < 0 && j.Ran() && w.hasAttemptAfter(j) && strings.Contains(dependency, waiting.AfterAny):
			r.out.Hanging(title, 2, "waited with afterany, so it has already started without the new jobs", "")
		}
	}
}

func (r *records) isStillFailed(id string) bool {
	w, err := r.workOf(id)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(w.tasksOf(w.attempts[0]), func(t *task) bool { return t.status == failed })
}

// hasAttemptAfter reports whether some of the work was submitted again after a job had started.
func (w *work) hasAttemptAfter(j *past.Job) bool {
	latest := w.attempts[len(w.attempts)-1]
	return len(latest.jobs) == 0 || latest.first().Submitted().After(j.Start)
}
