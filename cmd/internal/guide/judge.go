package guide

import (
	"errors"
	"fmt"
	"slices"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// A judge decides on a draft as gsub would on its submission.
type judge struct {
	input     advise.Input
	call      wrap.Call
	withFiles func(advise.Input) advise.Input
	seesFiles bool // only for the review, since each answer is tried many times
	// ignored holds the ids of findings that the answer at hand can neither cause nor cure. The review shows them.
	ignored []string
}

func (j judge) ignoring(ids []string) judge {
	j.ignored = ids
	return j
}

// request is what the draft says by itself, whatever variables would override.
func (j judge) request(d draft) *job.Request {
	asAnswered := job.Script{Name: d.fileName(), Text: d.textAsAnswered()}
	return j.input.Grammar.Parse(wrap.Call{Dir: j.call.Dir}, asAnswered).Request
}

func (j judge) offer(d draft) offer.Offer {
	parsed := j.input.Grammar.Parse(j.call, d.script())
	in := j.input
	in.Request = parsed.Request
	in.Skip = parsed.Control.Skip
	in.Borrow = parsed.Control.Borrow
	in.Advise = in.Advise || parsed.Control.Off
	if j.seesFiles {
		in = j.withFiles(in)
	}
	return offer.Best(in)
}

// problems lists the findings from a level up that an answer may be to blame for, the gravest first.
func (j judge) problems(d draft, least site.Level) []check.Finding {
	return slices.DeleteFunc(j.offer(d).Findings, func(f check.Finding) bool {
		return f.Level < least || slices.Contains(j.ignored, f.ID)
	})
}

func (j judge) runs(d draft) bool { return len(j.problems(d, site.Error)) == 0 }

// sharedWarnings returns the ids of the warnings, and worse, that every one of the drafts gets.
func (j judge) sharedWarnings(drafts ...draft) []string {
	var shared []string
	for i, d := range drafts {
		var ids []string
		for _, f := range j.offer(d).Findings {
			if f.Level >= site.Warn && (i == 0 || slices.Contains(shared, f.ID)) {
				ids = append(ids, f.ID)
			}
		}
		shared = ids
	}
	return shared
}

// A quantity is a number that the user chooses, such as of GPUs or of minutes.
type quantity struct {
	trial func(n int) draft
	words func(n int) string
}

// most is the largest number up to high with which the job can run, given that it can with low.
func (j judge) most(q quantity, low, high int) int {
	return fit.Largest(low, high, func(n int) bool { return j.runs(q.trial(n)) })
}

// checkLimit refuses a number that cannot run where a smaller one can, with the limit and its reason.
func (j judge) checkLimit(q quantity, usual, n int) error {
	if j.runs(q.trial(n)) {
		return nil
	}
	for _, low := range []int{usual, 1} {
		if low >= n || !j.runs(q.trial(low)) {
			continue
		}
		most := j.most(q, low, n)
		// The reason is that of the partition which allows the most.
		tooLarge := q.trial(n).placed(j.offer(q.trial(most)))
		for _, f := range j.problems(tooLarge, site.Error) {
			f.Fix = ""
			return fmt.Errorf("this job can have at most %s: %w", q.words(most), refusal(f))
		}
	}
	return nil
}

func refusal(f check.Finding) error {
	text := f.Message
	if f.Fix != "" {
		text += "; " + f.Fix
	}
	if f.Link != "" {
		text += "; see " + f.Link
	}
	return errors.New(text)
}
