package hold

import (
	"cmp"
	"slices"
	"sync"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// Judge asks the list about the changes to one job.
type Judge struct {
	job       *view.Job
	groups    []Group
	originals func() []original
}

// NewJudge follows the job as it is changed. Its Base must be set before a move is judged.
func NewJudge(j *view.Job) *Judge {
	return &Judge{job: j, groups: Groups(), originals: sync.OnceValue(func() []original { return originalsOf(j) })}
}

// first returns the first reason to which ask answers with a clause.
func (h *Judge) first(ask func(*Reason) string) Cause {
	for _, group := range h.groups {
		for i := range group.Reasons {
			if text := ask(&group.Reasons[i]); text != "" {
				return Cause{group.Reasons[i].ID, text}
			}
		}
	}
	return Cause{}
}

// run calls a test that the entry may lack.
func run[T any](test func(T) string, about T) string {
	if test == nil {
		return ""
	}
	return test(about)
}

// Unjudged says why the request cannot be held against this cluster.
func (h *Judge) Unjudged() Cause {
	return h.first(func(r *Reason) string { return run(r.unjudged, h.job) })
}

// LeftAlone says why the job is neither routed nor filled.
func (h *Judge) LeftAlone() Cause {
	return h.first(func(r *Reason) string { return run(r.job, h.job) })
}

// AdvisesOnly says why gsub adds nothing that it has decided on.
func (h *Judge) AdvisesOnly(stale bool) Cause {
	return h.first(func(r *Reason) string { return run(r.advises, Decided{h.job, stale}) })
}

// Fill says why no amount of CPUs or memory for each GPU may be stated in one of the fits.
func (h *Judge) Fill(fits []fit.Fit) Cause { return h.anyAmount(view.CPUFill{}, fits) }

// CPUs says why --cpus-per-gpu may not be stated.
func (h *Judge) CPUs(fits []fit.Fit) Cause { return h.CPUsAs(view.CPUFill{}, fits) }

// CPUsAs says why the job may not be given CPUs in that spelling.
func (h *Judge) CPUsAs(how view.CPUFill, fits []fit.Fit) Cause {
	cause := h.anyAmount(how, fits)
	for i := 0; i < len(fits) && !cause.Found(); i++ {
		cause = h.first(func(r *Reason) string { return run(r.cpus, Fill{h.job, fits[i], how}) })
	}
	return cause
}

func (h *Judge) anyAmount(how view.CPUFill, fits []fit.Fit) (cause Cause) {
	for i := 0; i < len(fits) && !cause.Found(); i++ {
		own := h.first(func(r *Reason) string { return run(r.fill, Fill{h.job, fits[i], how}) })
		cause = cmp.Or(h.setting(cluster.Fill, fits[i]), own)
	}
	return cause
}

// Load says why gsub cannot go by what it knows to be free on the GPU nodes.
func (h *Judge) Load() Cause {
	return h.first(func(r *Reason) string { return run(r.load, h.job) })
}

// Amount says what the job could lose by asking for more, with which it would have these fits.
func (h *Judge) Amount(after []fit.Fit, breaksRule bool) Cause {
	return h.first(func(r *Reason) string { return run(r.amount, Amount{h.job, after, breaksRule}) })
}

// List says why the job cannot name these partitions together.
func (h *Judge) List(fits []fit.Fit) Cause {
	return h.first(func(r *Reason) string { return run(r.list, List{h.job, fits, h}) })
}

// Chosen says what the job could lose by naming the partitions that gsub has chosen.
func (h *Judge) Chosen(fits []fit.Fit) Cause {
	return h.first(func(r *Reason) string { return run(r.chosen, List{h.job, fits, h}) })
}

// Option says why an option cannot be added.
func (h *Judge) Option(o job.Option) Cause {
	return h.first(func(r *Reason) string { return run(r.option, o) })
}

// Move says what the job could lose in a partition that can run it.
// spare is for a later member of a list, such as a leftover partition: the job still has the first to fall back on.
// bySite is whether a route of the site's names the partition.
func (h *Judge) Move(to fit.Fit, spare, bySite bool) Cause {
	m := Move{Job: h.job, To: to, Spare: spare, bySite: bySite, judge: h}
	isNew := !slices.ContainsFunc(h.job.Base, func(old fit.Fit) bool { return old.Partition == to.Partition })
	isOwn := isNew && !bySite
	if isOwn {
		if cause := h.settingAgainstMove(m); cause.Found() {
			return cause
		}
	}
	cause := h.first(func(r *Reason) string {
		if (r.ownMoves && !isOwn) || (r.firstOnly && spare) {
			return ""
		}
		return cmp.Or(h.compareWithEach(r, m), run(r.enter, m))
	})
	losesGPUNodes := isOwn && !spare && !h.job.Request.WantsGPU()
	if cause.Found() || !losesGPUNodes {
		return cause
	}
	for _, old := range h.originals() {
		cause = cmp.Or(cause, h.setting(cluster.Exclude, old.Fit), h.setting(cluster.Exclude, to))
	}
	return cause
}

// compareWithEach holds the new partition against each that the job had.
func (h *Judge) compareWithEach(r *Reason, m Move) string {
	if r.compare == nil {
		return ""
	}
	for _, old := range h.originals() {
		if text := r.compare(m, old); text != "" {
			return text
		}
	}
	return ""
}

// Narrowing says what the job could lose if it kept only these of its partitions and nodes.
func (h *Judge) Narrowing(fits []fit.Fit) Cause {
	if cause := h.first(func(r *Reason) string { return run(r.narrow, List{h.job, fits, h}) }); cause.Found() {
		return cause
	}
	for _, old := range h.originals() {
		kept := slices.ContainsFunc(fits, func(f fit.Fit) bool { return f.Partition == old.Partition })
		if cause := h.setting(cluster.MoveFrom, old.Fit); !kept && cause.Found() {
			return cause
		}
		var causes []Cause
		for _, f := range fit.Usable(fits) {
			causes = append(causes, cmp.Or(h.setting(cluster.Exclude, f), h.first(func(r *Reason) string {
				if !r.narrowing {
					return ""
				}
				return r.compare(Move{Job: h.job, To: f, judge: h}, old)
			})))
		}
		// One partition in which the job loses nothing is enough.
		if len(causes) > 0 && !slices.Contains(causes, Cause{}) {
			return causes[0]
		}
	}
	return Cause{}
}

// NoFill explains a fill that was left out for no other reason.
func (h *Judge) NoFill() Cause {
	return h.first(func(r *Reason) string { return run(r.noFill, h.job) })
}

// NoMove explains a move that was left out for no other reason.
func (h *Judge) NoMove() Cause {
	return h.first(func(r *Reason) string { return run(r.noMove, h.job) })
}
