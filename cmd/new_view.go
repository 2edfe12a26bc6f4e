package cmd

import (
	"slices"
	"strings"

	"gsub/advise"
	"gsub/internal/job"
	"gsub/site"
)

// guideView prints what 'gsub new' says between its questions.
type guideView struct{ screen }

func (v guideView) Note(text string) { v.prose("  ", text) }

func (v guideView) Refusal(text string) { v.labelled(v.paint(red, "no:"), text) }

func (v guideView) Warning(f advise.Finding) {
	place := ""
	if f.Origin.Source != 0 && f.Origin.Source != job.FromScript {
		place = f.Origin.String() + ": "
	}
	v.labelled(v.level(f.Level)+":", place+f.Message+" ["+f.ID+"]")
	if f.Fix != "" {
		v.labelled(v.paint(bold, "fix:"), f.Fix)
	}
	if f.Link != "" {
		v.labelled(v.paint(bold, "see:"), f.Link)
	}
}

// labelled prints a paragraph with its label in the margin.
func (v guideView) labelled(label painted, text string) {
	const margin, longest = 8, 600
	for _, line := range fold(shorten(text, longest), textWidth-margin-3) {
		v.line("  %s %s", pad(label, margin), line)
		label = ""
	}
}

func (v guideView) Review(script string, offer advise.Offer) {
	const mostLines = 40
	lines := strings.Split(strings.TrimRight(script, "\n"), "\n")
	v.line("")
	for _, line := range lines[:min(len(lines), mostLines)] {
		v.line("%s %s", v.paint(faint, "|"), line)
	}
	if len(lines) > mostLines {
		v.line("%s ... and %d more lines", v.paint(faint, "|"), len(lines)-mostLines)
	}
	v.line("")
	if offer.Worst() < site.Error {
		v.destination(offer)
	}
	for _, finding := range offer.Findings {
		v.Warning(finding)
	}
	v.line("")
}

func (v guideView) destination(offer advise.Offer) {
	var names []string
	room := "it will wait: what is free now is too little"
	for _, f := range offer.Fits {
		if f.OK() {
			names = append(names, f.Partition.Name)
		}
		if f.Now() {
			room = "it fits what is free now, though other jobs may be ahead of it"
		}
	}
	if offer.Final.Has("reservation") || len(names) == 0 {
		v.labelled(v.paint(bold, "where:"), "Slurm decides: "+offer.Unchanged)
		return
	}
	v.labelled(v.paint(bold, "where:"), "partition "+strings.Join(names, " or "))
	changes := slices.Concat(offer.Stated, offer.Added)
	if !slices.ContainsFunc(changes, func(c advise.Change) bool { return c.Option.Name == "partition" }) {
		why := "it is the cluster's default, and can run this job"
		if o, named := offer.Final.First("partition"); named && o.Origin.Source == job.FromScript {
			why = "the script names it"
		} else if named {
			why = o.Origin.String() + " names it"
		}
		v.labelled(v.paint(bold, "why:"), why)
	}
	for _, change := range offer.Stated {
		v.labelled(v.paint(bold, "why:"), change.Reason)
	}
	for _, change := range offer.Added {
		v.labelled(v.paint(bold, "why:"), change.Reason+" (gsub adds "+shorten(change.Option.String(), longestOption)+")")
	}
	v.labelled(v.paint(bold, "when:"), room)
}
