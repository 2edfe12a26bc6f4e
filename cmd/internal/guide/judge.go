package guide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

func (g *Guide) scriptOf(text string) job.Script {
	return job.Script{Name: g.fileName(), Text: text}
}

// request is what the draft says by itself, whatever variables would override.
func (g *Guide) request(d draft) *job.Request {
	return g.Grammar.Parse(wrap.Call{Dir: g.Call.Dir}, g.scriptOf(d.answers())).Request
}

// offer judges a draft as its submission would be judged.
func (g *Guide) offer(d draft) offer.Offer {
	parsed := g.Grammar.Parse(g.Call, g.scriptOf(d.text()))
	in := g.Input
	in.Request, in.Skip, in.Advise = parsed.Request, parsed.Control.Skip, in.Advise || parsed.Control.Off
	in.Borrow = parsed.Control.Borrow
	return offer.Best(in)
}

// placed names in the draft the partition and QOS of an offer.
func placed(d draft, offer offer.Offer) draft {
	for _, change := range offer.Stated {
		d = d.with(change.Option)
	}
	return d
}

// problems lists the findings from a level up that an answer may be to blame for, the gravest first.
func (g *Guide) problems(d draft, least site.Level) []check.Finding {
	return slices.DeleteFunc(g.offer(d).Findings, func(f check.Finding) bool { return f.Level < least || g.standing[f.ID] })
}

// common returns the ids of the warnings, and worse, that every one of the drafts gets.
func (g *Guide) common(drafts []draft) map[string]bool {
	var shared map[string]bool
	for i, d := range drafts {
		own := map[string]bool{}
		for _, f := range g.offer(d).Findings {
			if f.Level >= site.Warn && (i == 0 || shared[f.ID]) {
				own[f.ID] = true
			}
		}
		shared = own
	}
	return shared
}

func (g *Guide) runs(d draft) bool { return len(g.problems(d, site.Error)) == 0 }

// briefly keeps the time, which is asked last, from deciding an earlier question.
func briefly(d draft) draft { return d.set("time", "1").without("time-min") }

// take makes next the draft, unless the trial that stands for it cannot run or the user heeds its warnings.
func (g *Guide) take(next, trial draft) error {
	problems := g.problems(trial, site.Warn)
	for _, f := range problems {
		// Nobody could mean these.
		if f.Level > site.Warn || slices.Contains([]string{"bad-script", "literal-variable", "log-folder-missing"}, f.ID) {
			return refusal(f)
		}
	}
	for _, f := range problems {
		g.View.Warning(f)
		next.skips = append(slices.Clone(next.skips), f.ID)
	}
	if len(problems) > 0 {
		if err := g.menu("Keep this answer?", 0,
			action{"change it", "", func() error { return errAgain }},
			action{"keep it", "and turn this warning off in the script", nothing}); err != nil {
			return err
		}
	}
	slices.Sort(next.skips)
	next.skips = slices.Compact(next.skips)
	g.draft = next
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

// scale is a number that the user chooses.
type scale struct {
	trial func(n int) draft
	words func(n int) string
}

// largest returns the last number up to high that passes, given that low does.
func largest(low, high int, passes func(n int) bool) int {
	if high <= low || passes(high) {
		return max(low, high)
	}
	return low + sort.Search(high-low, func(i int) bool { return !passes(low + i + 1) })
}

func (g *Guide) most(s scale, low, high int) int {
	return largest(low, high, func(n int) bool { return g.runs(s.trial(n)) })
}

// within refuses a number that cannot run where a smaller one can, with the limit and its reason.
func (g *Guide) within(s scale, usual, n int) error {
	if g.runs(s.trial(n)) {
		return nil
	}
	for _, low := range []int{usual, 1} {
		if low >= n || !g.runs(s.trial(low)) {
			continue
		}
		most := g.most(s, low, n)
		// The reason is that of the partition which allows the most.
		for _, f := range g.problems(placed(s.trial(n), g.offer(s.trial(most))), site.Error) {
			f.Fix = ""
			return fmt.Errorf("this job can have at most %s: %w", s.words(most), refusal(f))
		}
	}
	return nil
}

// count reads a whole number from 1 up.
func count(answer string) (int, error) {
	const ceiling = 1 << 20
	n, err := strconv.Atoi(answer)
	if err != nil && !errors.Is(err, strconv.ErrRange) || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number from 1 up", job.Printable(answer))
	}
	return min(n, ceiling), nil
}

func orNone(text string) string { return cmp.Or(text, none) }

const none = "none"
