package retry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
)

// maxTerms bounds a dependency that has to name tasks one by one.
const maxTerms = 2000

// restated is a term of a dependency, put in terms of the attempts that stand now.
type restated struct {
	terms    []string // none if it is met
	moved    bool     // some of what it waits for has been submitted again
	obstacle string   // why it cannot be met as things stand
}

// restate is for the task of the waiting job with that index. It never names a job that has ended: the controller may
// have forgotten that one, and some releases take a forgotten job to have succeeded.
func (r *records) restate(term waiting.Term, index int) restated {
	needsSuccess := term.Kind == waiting.AfterOK || term.Kind == waiting.AfterCorr
	if !needsSuccess && term.Kind != waiting.AfterAny {
		if term.Failed || term.Kind == waiting.AfterNotOK {
			return restated{obstacle: "it waits with " + term.String() + ", which gsub leaves to you"}
		}
		return restated{terms: []string{term.String()}}
	}
	w, err := r.workOf(term.Family())
	if err != nil && needsSuccess {
		return restated{obstacle: "it waits for job " + term.Family() + ", and gsub cannot tell how that ended"}
	}
	if err != nil {
		return restated{}
	}

	named := w.attempt(term.Family())
	if named == nil {
		return restated{obstacle: "it waits for " + term.ID + ", which gsub cannot follow"}
	}
	tasks := w.tasksOf(named)
	corresponds := term.Kind == waiting.AfterCorr && index != past.NoIndex && w.tasks[index] != nil
	_, member, _ := strings.Cut(term.ID, "_")
	one, err := strconv.Atoi(member)
	isOfOneTask := err == nil
	switch {
	case isOfOneTask && w.tasks[one] == nil:
		return restated{obstacle: "it waits for job " + term.ID + ", and gsub cannot tell how that ended"}
	case isOfOneTask:
		tasks, corresponds = []*task{w.tasks[one]}, false
	case corresponds:
		tasks = []*task{w.tasks[index]}
	}
	result := restateTasks(term, named, tasks, corresponds)
	mayHideFailure := w.mayLackTasks && !isOfOneTask && !corresponds
	failureIsUnseen := term.Failed && !result.moved
	if needsSuccess && result.obstacle == "" && (mayHideFailure || failureIsUnseen) {
		result.obstacle = "some of job " + named.id + " may have failed that Slurm no longer shows"
	}
	return result
}

func restateTasks(term waiting.Term, named *attempt, tasks []*task, corresponds bool) (result restated) {
	var attempts []*attempt
	unfinished := map[*attempt][]int{}
	for _, t := range tasks {
		result.moved = result.moved || t.attempt != named
		switch {
		case t.status == queued:
			if unfinished[t.attempt] == nil {
				attempts = append(attempts, t.attempt)
			}
			unfinished[t.attempt] = append(unfinished[t.attempt], t.index)
		case t.status == succeeded || term.Kind == waiting.AfterAny:
		case t.status == unrecorded:
			result.obstacle = "Slurm does not show how some tasks of job " + named.id + " ended"
		case result.obstacle == "":
			result.obstacle = fmt.Sprintf("it needs job %s to succeed, so first run: gsub retry %s", t.job.ID, named.id)
		}
	}
	kind := term.Kind
	if kind == waiting.AfterCorr && !corresponds {
		kind = waiting.AfterOK
	}
	for _, a := range attempts {
		if corresponds || a.hangsOnlyOn(unfinished[a], kind) {
			result.terms = append(result.terms, kind+":"+a.id)
			continue
		}
		for _, index := range unfinished[a] {
			result.terms = append(result.terms, fmt.Sprintf("%s:%s_%d", kind, a.id, index))
		}
	}
	if len(result.terms) > maxTerms {
		result.obstacle = "too many tasks are still to end; when they have, run: gsub retry " + named.id
	}
	return result
}

// hangsOnlyOn reports whether waiting for a whole attempt is the same as waiting for these tasks of it.
func (a *attempt) hangsOnlyOn(indices []int, kind string) bool {
	open := 0
	for _, status := range a.status {
		if status == queued || (status != succeeded && kind != waiting.AfterAny) {
			open++
		}
	}
	return open == len(indices)
}

// restateAll restates a whole dependency. Its terms are what the job should wait for now.
func (r *records) restateAll(dependency waiting.Dependency, index int) (all restated) {
	for _, term := range dependency.Terms {
		one := r.restate(term, index)
		all.moved = all.moved || one.moved
		all.terms = append(all.terms, one.terms...)
		if all.obstacle == "" {
			all.obstacle = one.obstacle
		}
		// Slurm cannot mix "any of" with "all of".
		if dependency.AnyWillDo && len(one.terms) != 1 {
			all.obstacle = "it waits for any one of several jobs, which gsub leaves to you"
		}
	}
	all.terms = slices.Compact(all.terms)
	return all
}

func join(dependency waiting.Dependency, terms []string) string {
	if dependency.AnyWillDo {
		return strings.Join(terms, "?")
	}
	return strings.Join(terms, ",")
}

// ownDependency is what a task must wait for when it is submitted again, or else why it cannot be yet.
func (r *retrier) ownDependency(t *task, c *call) (waitsFor, obstacle string) {
	if r.given.Has("dependency") {
		return r.given.Value("dependency"), ""
	}
	dependency := waiting.ParseDependency(c.waited)
	// An "after" asks only that a job has started, and the parts of an earlier retry have had their turns.
	own := r.records.works[t.attempt.id]
	dependency.Terms = slices.DeleteFunc(dependency.Terms, func(term waiting.Term) bool {
		return term.Kind == "after" || own.attempt(term.Family()) != nil
	})
	wasMet := t.job != nil && t.job.Ran()
	if wasMet && dependency.AnyWillDo {
		return "", ""
	}
	now := r.records.restateAll(dependency, t.index)
	if wasMet {
		now.obstacle = ""
	}
	return join(dependency, now.terms), now.obstacle
}
