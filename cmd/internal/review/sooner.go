package review

import (
	"gsub/advise/offer"
	"gsub/cmd/internal/ui"
)

// soonerReport is a change with which a job that would have to wait fits what is free now.
type soonerReport struct {
	Kind    offer.Kind `json:"kind"`
	Options []string   `json:"options"`
	Text    string     `json:"text"`
}

func (r review) sooner() (reports []soonerReport) {
	if !r.Plan.Compared {
		return nil
	}
	for _, alternative := range offer.Sooner(r.Input, false) {
		report := soonerReport{Kind: alternative.Kind, Options: []string{}, Text: alternative.Text}
		for _, option := range alternative.Options {
			report.Options = append(report.Options, option.String())
		}
		reports = append(reports, report)
	}
	return reports
}

func printSooner(s ui.Screen, reports []soonerReport) {
	if len(reports) == 0 {
		return
	}
	s.Line("")
	s.Line("%s, though other jobs may be ahead", s.Paint(ui.Bold, "it would have to wait; these might start sooner"))
	for _, report := range reports {
		s.Prose("  ", report.Text)
	}
}
