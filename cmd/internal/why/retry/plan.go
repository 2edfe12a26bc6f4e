package retry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/history"
	"gsub/internal/job"
)

// plan is what a retry of one job will do.
type plan struct {
	id, name string
	work     *work
	named    *attempt
	tasks    []*task // those that the user means
	batches  []*batch
	leftOut  []*omission
}

// batch is one submission: the tasks that get the same call.
type batch struct {
	call     *call
	line     past.Line // the call's, with the cure
	waitsFor string
	indices  []int
	throttle int
	causes   past.Causes
	notes    []string
	id       string // once it is submitted
}

func (b *batch) array() string { return past.WriteArray(b.indices, b.throttle) }

// omission is tasks that did not succeed and are not submitted, for one reason.
type omission struct {
	reason  string
	indices []int
}

func (p *plan) leaveOut(index int, reason string) {
	at := slices.IndexFunc(p.leftOut, func(o *omission) bool { return o.reason == reason })
	if at < 0 {
		at, p.leftOut = len(p.leftOut), append(p.leftOut, &omission{reason: reason})
	}
	p.leftOut[at].indices = append(p.leftOut[at].indices, index)
}

func (r *retrier) plan(id string, meansAll bool) (*plan, error) {
	p, err := r.choose(id, meansAll)
	if err != nil {
		return nil, err
	}
	calls := map[*attempt]*call{}
	cures := map[need]past.Cure{}
	batches := map[string]*batch{}
	for _, t := range p.tasks {
		if t.status == unrecorded && !r.given.Has("array") {
			p.leaveOut(t.index, r.whyUnrecorded(p))
			continue
		}
		if t.status > failed {
			continue
		}
		if calls[t.attempt] == nil {
			if calls[t.attempt], err = r.rebuild(p.work, t.attempt); err != nil {
				return nil, err
			}
		}
		c := calls[t.attempt]
		cure := r.cureOf(t, c, cures)
		waitsFor, obstacle := r.ownDependency(t, c)
		if cure.Lacked != "" && len(cure.Options) == 0 {
			obstacle = fmt.Sprintf("%s; to run it all the same, add the %s that you want", cure.Notes[0], cure.Lacked)
		}
		if obstacle != "" {
			p.leaveOut(t.index, obstacle)
			continue
		}
		line := c.line.With(cure.Options...)
		key := fmt.Sprintf("%q %q %v", line.Args(), waitsFor, c.onStdin)
		if batches[key] == nil {
			batches[key] = &batch{
				call: c, line: r.withoutUnfitPartitions(c, line), waitsFor: waitsFor, throttle: r.throttleOf(t.attempt),
				causes: past.Causes{}, notes: slices.Clone(cure.Notes),
			}
			p.batches = append(p.batches, batches[key])
		}
		batches[key].take(t, r.site)
	}
	for _, b := range p.batches {
		if err := r.checkArrayVariables(p.work, b); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (b *batch) take(t *task, site *past.Site) {
	const mostNotes = 3
	b.indices = append(b.indices, t.index)
	if t.job == nil {
		b.causes["unrecorded"]++
		return
	}
	b.causes[site.Cause(t.job)]++
	if diagnosis := t.job.Log.Diagnosis; diagnosis != nil && site.Lacked(t.job) == "" && len(b.notes) < mostNotes {
		if note := "the log says that " + diagnosis.Cause; !slices.Contains(b.notes, note) {
			b.notes = append(b.notes, note)
		}
	}
}

// choose finds the work, and the tasks of it that the user means.
func (r *retrier) choose(id string, meansAll bool) (*plan, error) {
	jobs, err := r.Find(id)
	if err != nil {
		return nil, err
	}
	j := jobs[0]
	if !r.IsOwn(j) {
		return nil, fmt.Errorf("it belongs to %s, and gsub retries only your own jobs", cmp.Or(j.User, "another user"))
	}
	if j.IsPart() {
		return nil, &refusal{reason: "it is a heterogeneous job", advice: "submit it again as you did before"}
	}
	w, err := r.records.workOf(j.Family())
	if err != nil {
		return nil, err
	}
	p := &plan{id: id, name: j.Name, work: w, named: w.attempt(j.Family())}
	if meansAll && j.RetryOf() != "" {
		p.named = w.attempts[0]
		p.id = p.named.id
	}
	p.tasks = w.tasksOf(p.named)

	var limits [][]int
	if _, list, isRange := strings.Cut(id, "_["); isRange {
		limits = append(limits, cluster.ParseTasks(list))
	} else if id != j.Family() && j.IsTask() {
		limits = append(limits, []int{past.TasksOf(jobs)[0].Index})
	}
	if r.given.Has("array") && !j.IsTask() {
		return nil, errors.New("it is no array, so --array cannot choose among its tasks")
	}
	if r.given.Has("array") {
		limits = append(limits, cluster.ParseTasks(r.given.Value("array")))
	}
	for _, indices := range limits {
		slices.Sort(indices)
		p.tasks = slices.DeleteFunc(p.tasks, func(t *task) bool {
			_, isMeant := slices.BinarySearch(indices, t.index)
			return !isMeant
		})
	}
	if len(p.tasks) == 0 {
		return nil, errors.New("it has no such task")
	}
	return p, nil
}

func (r *retrier) whyUnrecorded(p *plan) string {
	reason := "Slurm has no record, as happens to a task that is cancelled while it waits"
	if !r.records.hasAccounting() {
		reason = "the controller has forgotten how they ended, and there is no accounting"
	}
	return reason + "; to run such tasks, name them with --array after 'gsub retry " + p.named.id + "'"
}

func (r *retrier) throttleOf(a *attempt) int {
	return cmp.Or(past.ThrottleIn(r.given.Value("array")), r.site.Throttle(a.jobs))
}

// need is what decides a task's cure.
type need struct {
	call      *call
	lacked    past.Resource
	held      history.Resources
	limit     job.Minutes
	partition string
}

// cureOf raises what a task ran out of, unless the user has seen to that.
func (r *retrier) cureOf(t *task, c *call, known map[need]past.Cure) past.Cure {
	if t.job == nil || r.site.Lacked(t.job) == "" {
		return past.Cure{}
	}
	j := t.job
	key := need{c, r.site.Lacked(j), j.Allocated, j.Limit, j.Partition}
	if _, isKnown := known[key]; !isKnown {
		known[key] = r.cure(j, c, key.lacked)
	}
	return known[key]
}

func (r *retrier) cure(j *past.Job, c *call, lacked past.Resource) past.Cure {
	grammar, names := r.site.Grammar(), past.Rivals("mem")
	if lacked == past.Time {
		names = []string{"time"}
	}
	if r.given.Has(names...) {
		return past.Cure{}
	}
	// The script's own value stands if the user has raised it, even above an earlier retry's cure.
	bare := *c
	bare.line = c.line.Without(names...)
	ofScript := bare.request(grammar)
	if option, isStated := ofScript.First(names...); isStated && c.changed && r.givesMore(ofScript, j, lacked) {
		return past.Cure{Options: []job.Option{past.Option(option.Name, option.Value)}}
	}
	cure := r.site.Cure(j, c.request(grammar))
	cure.Options = slices.DeleteFunc(cure.Options, func(o job.Option) bool { return r.given.Has(o.Name) })
	if len(cure.Options) == 0 && r.given.Has("partition", "qos") {
		return past.Cure{}
	}
	return cure
}

func (r *retrier) givesMore(request *job.Request, j *past.Job, lacked past.Resource) bool {
	if lacked == past.Time {
		return request.Time > j.Limit
	}
	asked := fit.Fit{Demand: fit.Demand{Asked: request, Memory: request.Memory}}
	return request.Memory.Size == 0 || memoryOnNode(asked, j) > int64(past.MemoryPerNode(j.Allocated))
}

// withoutUnfitPartitions trims a list of partitions to those that take the cured job. sbatch may refuse the whole
// list for one of them.
func (r *retrier) withoutUnfitPartitions(c *call, line past.Line) past.Line {
	cured := *c
	cured.line = line
	request := cured.request(r.site.Grammar())
	if len(request.Partitions) < 2 || r.given.Has("partition") || !request.Understood() {
		return line
	}
	fits := fit.Each(r.Snapshot(), request)
	if usable := fit.Usable(fits); len(usable) > 0 && len(usable) < len(request.Partitions) {
		return line.With(past.Option("partition", strings.Join(fit.Names(usable), ",")))
	}
	return line
}
