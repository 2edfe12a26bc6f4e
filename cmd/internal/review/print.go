package review

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/cmd/internal/ui"
	"gsub/internal/phrase"
	"gsub/site"
)

// printReview prints the request, the additions and the findings.
func printReview(s ui.Screen, r review) {
	printRequest(s, r)
	printAdditions(s, &r.Plan)
	printHeld(s, &r.Plan)
	for _, finding := range r.Plan.Findings {
		s.Line("")
		s.Finding("", finding, r.Parsed.Request.Script)
	}
	printSooner(s, r.sooner())
	s.Line("")
	words := []string{r.Grammar.Command.String()}
	for _, arg := range r.argv() {
		words = append(words, phrase.ShellWord(arg))
	}
	switch {
	case r.Plan.Worst() == site.Deny:
		s.Line("gsub would not submit this job")
	case len(r.Plan.Findings) == 0 && r.Plan.Compared:
		s.Line("%s gsub would run: %s", s.Paint(ui.Green, "no findings;"), strings.Join(words, " "))
	default:
		s.Line("gsub would run: %s", strings.Join(words, " "))
	}
}

func printRequest(s ui.Screen, r review) {
	options, width := r.options(), 0
	if len(options) == 0 {
		return
	}
	const widestColumn = 40
	for _, o := range options {
		width = max(width, min(len(o.String()), widestColumn))
	}
	s.Line("%s", s.Paint(ui.Bold, "request"))
	for _, o := range options {
		option := s.Paint(ui.Plain, ui.Shorten(o.String(), ui.LongestOption))
		s.Line("  %s  %s", ui.Pad(option, width), s.Paint(ui.Faint, o.Origin.String()))
	}
}

// printAdditions prints what is added, or why nothing is.
func printAdditions(s ui.Screen, plan *advise.Plan) {
	switch {
	case len(plan.Added) > 0:
		s.Line("%s", s.Paint(ui.Bold, "added"))
		s.Changes("  ", plan.Added)
	case len(plan.Advised) > 0:
		s.Hanging(s.Paint(ui.Bold, "advised but not added")+",", 2, "since "+plan.Unchanged, "")
		s.Changes("  ", plan.Advised)
	case plan.Unchanged != "":
		s.Hanging(s.Paint(ui.Bold, "nothing added")+":", 2, plan.Unchanged, "")
	default:
		s.Line("%s", s.Paint(ui.Bold, "nothing added"))
	}
}

// printHeld prints the changes that gsub was not sure of, each with the id that gsub explain takes.
func printHeld(s ui.Screen, plan *advise.Plan) {
	// The reason for leaving the whole job alone has just been given.
	holds := slices.DeleteFunc(slices.Clone(plan.Held), func(h advise.Held) bool { return h.Reason == plan.Unchanged })
	if len(holds) > 0 {
		s.Line("%s", s.Paint(ui.Bold, "held back"))
	}
	for _, held := range holds {
		change := "other nodes"
		if held.ID == advise.FillID {
			change = "more CPUs"
		}
		s.Hanging("  "+s.Paint(ui.Yellow, change)+":", 4, held.Reason, s.Paint(ui.Faint, "["+held.Cause+"]"))
	}
}
