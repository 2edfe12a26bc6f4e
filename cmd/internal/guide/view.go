package guide

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/offer"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
	"gsub/site"
)

// ScreenView prints what 'gsub new' says between its questions.
type ScreenView struct{ ui.Screen }

// Note prints a paragraph.
func (v ScreenView) Note(text string) { v.Prose("  ", text) }

// Refusal says why an answer will not do.
func (v ScreenView) Refusal(text string) { v.labelled(v.Paint(ui.Red, "no:"), text) }

// Warning prints a finding.
func (v ScreenView) Warning(f check.Finding) {
	place := ""
	if f.Origin.Source != 0 && f.Origin.Source != job.FromScript {
		place = f.Origin.String() + ": "
	}
	v.labelled(v.Level(f.Level)+":", place+f.Message+" ["+f.ID+"]")
	if f.Fix != "" {
		v.labelled(v.Paint(ui.Bold, "fix:"), f.Fix)
	}
	if f.Link != "" {
		v.labelled(v.Paint(ui.Bold, "see:"), f.Link)
	}
}

// labelled prints a paragraph with its label in the margin.
func (v ScreenView) labelled(label ui.Painted, text string) {
	const margin, longest = 8, 600
	for _, line := range ui.Fold(ui.Shorten(text, longest), v.Width()-margin-3) {
		v.Line("  %s %s", ui.Pad(label, margin), line)
		label = ""
	}
}

// Review shows the script, and where it will go.
func (v ScreenView) Review(script string, best offer.Offer) {
	const mostLines = 50
	lines := strings.Split(strings.TrimRight(script, "\n"), "\n")
	v.Line("")
	for _, line := range lines[:min(len(lines), mostLines)] {
		v.Line("%s %s", v.Paint(ui.Faint, "|"), line)
	}
	if len(lines) > mostLines {
		v.Line("%s ... and %d more lines", v.Paint(ui.Faint, "|"), len(lines)-mostLines)
	}
	v.Line("")
	if best.Worst() < site.Error {
		v.destination(best)
	}
	for _, finding := range best.Findings {
		v.Warning(finding)
	}
	v.Line("")
}

func (v ScreenView) destination(best offer.Offer) {
	var names []string
	room := "it will wait, since too little is free now"
	for _, f := range best.Fits {
		if f.OK() {
			names = append(names, f.Partition.Name)
		}
		if f.Now() {
			room = "it fits what is free now, though other jobs may be ahead of it"
		}
	}
	if best.Final.Has("reservation") || len(names) == 0 {
		v.labelled(v.Paint(ui.Bold, "where:"), "Slurm decides: "+best.Unchanged)
		return
	}
	v.labelled(v.Paint(ui.Bold, "where:"), "partition "+strings.Join(names, " or "))
	changes := slices.Concat(best.Stated, best.Added)
	if !slices.ContainsFunc(changes, func(c advise.Change) bool { return c.Option.Name == "partition" }) {
		why := "it is the cluster's default, and can run this job"
		if o, named := best.Final.First("partition"); named && o.Origin.Source == job.FromScript {
			why = "the script names it"
		} else if named {
			why = o.Origin.String() + " names it"
		}
		v.labelled(v.Paint(ui.Bold, "why:"), why)
	}
	for _, change := range best.Stated {
		v.labelled(v.Paint(ui.Bold, "why:"), change.Reason)
	}
	for _, change := range best.Added {
		option := ui.Shorten(change.Option.String(), ui.LongestOption)
		v.labelled(v.Paint(ui.Bold, "why:"), change.Reason+" (gsub adds "+option+")")
	}
	v.labelled(v.Paint(ui.Bold, "when:"), room)
}
