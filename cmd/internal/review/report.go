package review

import (
	"gsub/advise"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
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
		Version: ui.JSONVersion, Command: r.Grammar.Command.String(), Argv: r.argv(),
		Added: changeReports(r.Plan.Added), Advised: changeReports(r.Plan.Advised),
		Unchanged: r.Plan.Unchanged, Unknown: r.Parsed.Request.Unknown,
		Options: map[string]optionReport{}, Findings: []findingReport{},
	}
	for _, o := range r.options() {
		report.Options[o.Name] = optionReport{o.Value, o.Origin.String()}
	}
	for _, held := range r.Plan.Held {
		report.Held = append(report.Held, heldReport(held))
	}
	for _, f := range r.Plan.Findings {
		report.Findings = append(report.Findings, findingReport{
			ID: f.ID, Level: f.Level, Origin: f.Origin.String(), Message: f.Message, Fix: f.Fix, Link: f.Link,
		})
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
