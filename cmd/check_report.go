package cmd

import (
	"strings"

	"gsub/advise"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// reportVersion is that of every verb's JSON. Fields may be added within a version.
const reportVersion = 1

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
}

type changeReport struct {
	ID     string `json:"id"`
	Option string `json:"option"`
	Reason string `json:"reason"`
}

type heldReport struct {
	ID     string `json:"id"`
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

func (r review) argv() []string { return append([]string{}, r.parsed.Line.With(r.plan.Options())...) }

// options lists the user's request, with the options of plugins last.
func (r review) options() []job.Option {
	return append(r.parsed.Request.InOrder(), r.parsed.Request.Foreign...)
}

func (r review) report() checkReport {
	report := checkReport{
		Version: reportVersion, Command: r.Grammar.Command.String(), Argv: r.argv(), Added: changeReports(r.plan.Added),
		Advised:   changeReports(r.plan.Advised),
		Unchanged: r.plan.Unchanged, Unknown: r.parsed.Request.Unknown, Options: map[string]optionReport{}, Findings: []findingReport{},
	}
	for _, o := range r.options() {
		report.Options[o.Name] = optionReport{o.Value, o.Origin.String()}
	}
	for _, held := range r.plan.Held {
		report.Held = append(report.Held, heldReport(held))
	}
	for _, f := range r.plan.Findings {
		report.Findings = append(report.Findings, findingReport{f.ID, f.Level, f.Origin.String(), f.Message, f.Fix, f.Link})
	}
	return report
}

func changeReports(changes []advise.Change) []changeReport {
	reports := []changeReport{}
	for _, change := range changes {
		reports = append(reports, changeReport{change.ID, change.Option.String(), change.Reason})
	}
	return reports
}

// review prints the request, the additions and the findings.
func (s screen) review(r review) {
	options, width := r.options(), 0
	for _, o := range options {
		width = max(width, min(len(o.String()), 40))
	}
	if len(options) > 0 {
		s.line("%s", s.paint(bold, "request"))
	}
	for _, o := range options {
		s.line("  %s  %s", pad(s.paint(plain, shorten(o.String(), longestOption)), width), s.paint(faint, o.Origin.String()))
	}
	s.additions(&r.plan)
	for _, finding := range r.plan.Findings {
		s.line("")
		s.finding("", finding, r.parsed.Request.Script)
	}
	s.line("")
	words := []string{r.Grammar.Command.String()}
	for _, arg := range r.argv() {
		words = append(words, phrase.ShellWord(arg))
	}
	switch {
	case r.plan.Worst() == site.Deny:
		s.line("gsub would not submit this job")
	case len(r.plan.Findings) == 0 && r.plan.Compared:
		s.line("%s gsub would run: %s", s.paint(green, "no findings;"), strings.Join(words, " "))
	default:
		s.line("gsub would run: %s", strings.Join(words, " "))
	}
}

// additions prints what is added, or why nothing is.
func (s screen) additions(plan *advise.Plan) {
	switch {
	case len(plan.Added) > 0:
		s.line("%s", s.paint(bold, "added"))
		s.changes("  ", plan.Added)
	case len(plan.Advised) > 0:
		s.line("%s, since %s", s.paint(bold, "advised but not added"), plan.Unchanged)
		s.changes("  ", plan.Advised)
	case plan.Unchanged != "":
		s.line("%s: %s", s.paint(bold, "nothing added"), plan.Unchanged)
	default:
		s.line("%s", s.paint(bold, "nothing added"))
	}
	if len(plan.Held) > 0 {
		s.line("%s", s.paint(bold, "held back"))
	}
	for _, held := range plan.Held {
		s.hanging("  "+pad(s.paint(yellow, held.ID), 6), 9, held.Reason, "")
	}
}
