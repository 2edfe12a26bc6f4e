package admin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"gsub/cmd/internal/ui"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

// PrintAudit shows the audit to a person.
func PrintAudit(s ui.Screen, report Report) {
	paragraph := func(t ui.Tone, text string) {
		s.Line("")
		for _, line := range ui.Fold(text, ui.TextWidth) {
			s.Line("%s", s.Paint(t, line))
		}
	}
	if len(report.Lending) > 0 {
		paragraph(ui.Bold, "The most CPUs of each GPU node that CPU jobs could borrow, in three ways.")
		printLending(s, report)
	}
	for i, point := range report.Points {
		strict := point.Strict()
		switch {
		case i == 0 && !strict:
			paragraph(ui.Bold, "These changes leave every job that runs today running.")
		case strict && (i == 0 || !report.Points[i-1].Strict()):
			paragraph(ui.Bold, "These strict changes also bind jobs that bypass gsub. Each has a cost.")
		}
		s.Line("")
		printPoint(s, point)
	}
	if len(report.Points) == 0 {
		paragraph(ui.Plain, "There is nothing to change.")
	} else {
		paragraph(ui.Plain, "Work from the top. Never add a second line for a partition or a node: "+
			"slurmctld stops at one. Then run 'scontrol reconfigure', "+
			"or restart slurmctld for a new plugin or AccountingStorageTRES, and audit again.")
	}
	for _, note := range report.Notes {
		paragraph(ui.Plain, "note: "+note)
	}
}

func printLending(s ui.Screen, report Report) {
	amount := func(cpus int) string {
		if cpus == 0 {
			return "-"
		}
		return strconv.Itoa(cpus)
	}
	var columns []ui.Column
	for _, title := range []string{"CPUs", "GPUs", "kept", "capped", "restricted", "preemptible"} {
		columns = append(columns, ui.Column{Title: title, Right: true})
	}
	columns = append(columns, ui.Column{Title: "recommended"}, ui.Column{Title: "nodes"})
	var rows [][]ui.Cell
	for _, o := range report.Lending {
		way := cmp.Or(string(o.Way), "none")
		if o.InPlace {
			way += ", in use"
		}
		rows = append(rows, ui.Cells(amount(o.CPUs), amount(o.GPUs), amount(o.Kept.Cores),
			amount(o.Capped), amount(o.Restricted), amount(o.Preemptible), way, o.Nodes))
	}
	s.Line("")
	s.Table("  ", columns, rows)
	s.Line("")
	s.Prose("  ", `"kept" is the cores that each GPU keeps. `+strings.Join(reserveSources(report), " "))
	s.Line("")
	s.Prose("  ", "A capped partition refuses no job and can protect memory, but has one cap for all its nodes. "+
		"Restricted cores suit any mix of nodes, but protect no memory and bind GPU jobs too. "+
		"A preemptible partition lends every idle core, but only to jobs that may be restarted.")
}

// reserveSources says in sentences where the kept amounts come from.
func reserveSources(report Report) (sentences []string) {
	nodes := map[Basis][]string{}
	for _, o := range report.Lending {
		kept := o.Kept
		if kept.Basis != ByHistory {
			nodes[kept.Basis] = append(nodes[kept.Basis], o.Nodes)
			continue
		}
		sentences = append(sentences, fmt.Sprintf("On %s it comes from your history: %s in the last %s, "+
			"which also keep %s a GPU.",
			o.Nodes, phrase.Count(kept.Jobs, "GPU job"), phrase.Count(report.HistoryDays, "day"), kept.Memory.Human()))
	}
	for _, source := range []struct {
		basis Basis
		text  string
	}{
		{ByRules, "the share in the rules file"},
		{ByOption, "your --reserve"},
		{ByDefault, fmt.Sprintf("a default, since there is no history to go by (%s): "+
			"the %d cores that GPU jobs ask for on average elsewhere, "+
			"or all but 2 of a GPU's share on a smaller node; --reserve sets another",
			cmp.Or(report.NoHistory, "too few GPU jobs ran there"), layout.UsualCores)},
	} {
		switch own := nodes[source.basis]; len(own) {
		case 0:
		case len(report.Lending):
			sentences = append(sentences, "It is "+source.text+".")
		default:
			sentences = append(sentences, "On "+phrase.SomeOf(own, "and")+" it is "+source.text+".")
		}
	}
	return sentences
}

func printPoint(s ui.Screen, point Point) {
	s.Line("%s", s.Paint(ui.Yellow, "["+point.ID+"]"))
	s.Prose("  ", point.Problem)
	if point.Cost != "" {
		s.Prose("  ", "cost: "+point.Cost)
	}
	last := ""
	for _, line := range point.Lines {
		if heading := instruction(line); heading != last {
			s.Prose("  ", heading)
			last = heading
		}
		s.Line("      %s", s.Paint(ui.Green, line.String()))
	}
}

// instruction says what to do with a line.
func instruction(line Line) string {
	switch {
	case line.File == Sacctmgr:
		return "RUN, before you change slurm.conf:"
	case line.File == GRESConf:
		return "AMEND these nodes' existing gpu lines in gres.conf, unless they have Cores= or use AutoDetect:"
	case line.Head == "":
		return "SET in slurm.conf, in place of any line with the same key:"
	case !line.Amends:
		return "ADD to slurm.conf as new lines, after the other partitions:"
	case strings.HasPrefix(line.Head, "NodeName="):
		return "AMEND the existing lines in slurm.conf, splitting one that names other nodes too:"
	default:
		return "AMEND the existing line in slurm.conf with these settings:"
	}
}
