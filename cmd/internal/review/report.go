package review

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

type checkReport struct {
	Version   int                     `json:"version"`
	Command   string                  `json:"command"`
	Argv      []string                `json:"argv"`
	Added     []changeReport          `json:"added"`
	Advised   []changeReport          `json:"advised,omitempty"`
	Held      []heldReport            `json:"held_back,omitempty"`
	Unchanged string                  `json:"unchanged,omitempty"`
	Unknown   string                  `json:"unknown,omitempty"`
	Options   map[string]optionReport `json:"options"`
	Findings  []findingReport         `json:"findings"`
	Sooner    []soonerReport          `json:"sooner,omitempty"`
}

type changeReport struct {
	ID     string `json:"id"`
	Option string `json:"option"`
	Reason string `json:"reason"`
}

type heldReport struct {
	ID     string `json:"id"`
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
}

type optionReport struct {
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

type findingReport struct {
	ID      string     `json:"id"`
	Level   site.Level `json:"level"`
	Origin  string     `json:"origin"`
	Message string     `json:"message"`
	Fix     string     `json:"fix"`
	Link    string     `json:"link,omitempty"`
}

func (r review) argv() []string { return append([]string{}, r.Parsed.Line.With(r.Plan.Options())...) }

// options lists the user's request, with the options of plugins last.
func (r review) options() []job.Option {
	return append(r.Parsed.Request.InOrder(), r.Parsed.Request.Foreign...)
}

func (r review) report() checkReport {
	report := checkReport{
		Version: ui.JSONVersion, Command: r.Grammar.Command.String(), Argv: r.argv(), Added: changeReports(r.Plan.Added),
		Advised:   changeReports(r.Plan.Advised),
		Unchanged: r.Plan.Unchanged, Unknown: r.Parsed.Request.Unknown, Options: map[string]optionReport{}, Findings: []findingReport{},
	}
	for _, o := range r.options() {
		report.Options[o.Name] = optionReport{o.Value, o.Origin.String()}
	}
	for _, held := range r.Plan.Held {
		report.Held = append(report.Held, heldReport(held))
	}
	for _, f := range r.Plan.Findings {
		report.Findings = append(report.Findings, findingReport{f.ID, f.Level, f.Origin.String(), f.Message, f.Fix, f.Link})
	}
	report.Sooner = r.sooner()
	return report
}

func changeReports(changes []advise.Change) []changeReport {
	reports := []changeReport{}
	for _, change := range changes {
		reports = append(reports, changeReport{change.ID, change.Option.String(), change.Reason})
	}
	return reports
}

// printReview prints the request, the additions and the findings.
func printReview(s ui.Screen, r review) {
	options, width := r.options(), 0
	for _, o := range options {
		width = max(width, min(len(o.String()), 40))
	}
	if len(options) > 0 {
		s.Line("%s", s.Paint(ui.Bold, "request"))
	}
	for _, o := range options {
		s.Line("  %s  %s", ui.Pad(s.Paint(ui.Plain, ui.Shorten(o.String(), ui.LongestOption)), width), s.Paint(ui.Faint, o.Origin.String()))
	}
	printAdditions(s, &r.Plan)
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

// printAdditions prints what is added, or why nothing is.
func printAdditions(s ui.Screen, plan *advise.Plan) {
	switch {
	case len(plan.Added) > 0:
		s.Line("%s", s.Paint(ui.Bold, "added"))
		s.Changes("  ", plan.Added)
	case len(plan.Advised) > 0:
		s.Line("%s, since %s", s.Paint(ui.Bold, "advised but not added"), plan.Unchanged)
		s.Changes("  ", plan.Advised)
	case plan.Unchanged != "":
		s.Line("%s: %s", s.Paint(ui.Bold, "nothing added"), plan.Unchanged)
	default:
		s.Line("%s", s.Paint(ui.Bold, "nothing added"))
	}
	// The reason for leaving the whole job alone has just been given.
	holds := slices.DeleteFunc(slices.Clone(plan.Held), func(h advise.Held) bool { return h.Reason == plan.Unchanged })
	if len(holds) > 0 {
		s.Line("%s", s.Paint(ui.Bold, "held back"))
	}
	for _, held := range holds {
		s.Hanging("  "+ui.Pad(s.Paint(ui.Yellow, held.ID), 6), 9, held.Reason, s.Paint(ui.Faint, "["+held.Cause+"]"))
	}
}
