package admin

import (
	"cmp"
	"strconv"
	"strings"

	"gsub/cmd/internal/ui"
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
		printLending(s, report.Lending)
	}
	for i, point := range report.Points {
		switch strict := point.Cost != ""; {
		case i == 0 && !strict:
			paragraph(ui.Bold, "These changes leave every job that runs today running.")
		case strict && (i == 0 || report.Points[i-1].Cost == ""):
			paragraph(ui.Bold, "These strict changes also bind jobs that bypass gsub. Each has a cost.")
		}
		s.Line("")
		printPoint(s, point)
	}
	if len(report.Points) == 0 {
		paragraph(ui.Plain, "There is nothing to change.")
	} else {
		paragraph(ui.Plain, "Work from the top. Never add a second line for a partition or a node: slurmctld stops at one. "+
			"Then run 'scontrol reconfigure', or restart slurmctld for a new plugin or AccountingStorageTRES, and audit again.")
	}
	for _, note := range report.Notes {
		paragraph(ui.Plain, "note: "+note)
	}
}

func printLending(s ui.Screen, offers []Offer) {
	const row = "  %4s %4s %7s %10s %11s  %-20s %s"
	amount := func(cpus int) string {
		if cpus == 0 {
			return "-"
		}
		return strconv.Itoa(cpus)
	}
	s.Line("")
	s.Line(row, "CPUs", "GPUs", "capped", "restricted", "preemptible", "recommended", "nodes")
	for _, o := range offers {
		way := cmp.Or(string(o.Way), "none")
		if o.InPlace {
			way += ", in use"
		}
		s.Line(row, amount(o.CPUs), amount(o.GPUs), amount(o.Capped), amount(o.Restricted), amount(o.Preemptible), way, o.Nodes)
	}
	s.Line("")
	s.Prose("  ", "A capped partition refuses no job and can protect memory, but has one cap for all its nodes. "+
		"Restricted cores suit any mix of nodes, but protect no memory and bind GPU jobs too. "+
		"A preemptible partition lends every idle core, but only to jobs that may be restarted.")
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
