package free

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/ui"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// Print shows a person each GPU once, and then the partitions that are open to them.
func Print(s ui.Screen, r *Report) {
	if len(r.Partitions) == 0 {
		s.Line("this job fits no partition")
		for _, unfit := range r.Unfit {
			s.Prose("  ", unfit.Reason)
		}
		return
	}
	if len(r.GPUs) > 0 {
		printGPUs(s, r.GPUs)
		s.Line("")
	}
	printPartitions(s, r.Partitions)
	for _, line := range ui.Fold("largest job: what one node has free now, as [GPUs/]CPUs/memory", s.Width()) {
		s.Line("%s", s.Paint(ui.Faint, line))
	}
	if r.Stranded.GPUs > 0 {
		s.Line("")
		s.Hanging(s.Paint(ui.Red, phrase.Count(r.Stranded.GPUs, "stranded GPU")), 2,
			"on "+ui.Shorten(r.Stranded.Nodes, 50)+": idle, with no core or memory left", "")
		PrintHolders(s, r.Stranded.Holders, "these jobs take more CPUs or memory there than their GPUs' share:")
	}
}

func printGPUs(s ui.Screen, gpus []gpuReport) {
	const widestBar, otherColumns = 16, 48
	typeWidth := 0
	for _, g := range gpus {
		typeWidth = max(typeWidth, len(g.Type))
	}
	barWidth := min(widestBar, ui.TextWidth-otherColumns-typeWidth)
	var rows [][]ui.Cell
	for _, g := range gpus {
		row := ui.Cells(cmp.Or(g.Type, "untyped"), bar(g, barWidth),
			strconv.Itoa(g.InUse), strconv.Itoa(g.Usable), strconv.Itoa(g.Stranded), strconv.Itoa(g.Down), g.Largest.String())
		row[0].Tone, row[1].Tone = ui.Bold, ui.Blue
		if g.Stranded > 0 {
			row[1].Tone, row[4].Tone = ui.Red, ui.Red
		}
		rows = append(rows, row)
	}
	s.Table("", []ui.Column{
		{Title: "GPU"}, {}, {Title: "in use", Right: true}, {Title: "usable", Right: true},
		{Title: "stranded", Right: true}, {Title: "down", Right: true}, {Title: "largest job"},
	}, rows)
}

// bar draws GPUs in use (#), usable (.), stranded (!) and down (x). A count that is not zero gets at least one cell.
func bar(g gpuReport, width int) string {
	const marks = "#.!x"
	counts := []int{g.InUse, g.Usable, g.Stranded, g.Down}
	if g.Total == 0 || width < len(marks) {
		return ""
	}
	cells, used := make([]int, len(counts)), 0
	for i, n := range counts {
		if n > 0 {
			cells[i] = max(1, (n*width+g.Total/2)/g.Total)
		}
		used += cells[i]
	}
	cells[slices.Index(counts, slices.Max(counts))] += width - used
	var text strings.Builder
	for i, n := range cells {
		text.WriteString(strings.Repeat(marks[i:i+1], max(0, n)))
	}
	return text.String()
}

func (size *sizeReport) String() string {
	if size == nil {
		return "-"
	}
	text := strconv.Itoa(size.CPUs)
	if size.GPUs > 0 {
		text = strconv.Itoa(size.GPUs) + "/" + text
	}
	switch {
	case size.Memory >= job.GiB:
		return fmt.Sprintf("%s/%dG", text, size.Memory/job.GiB)
	case size.Memory > 0:
		return text + "/" + size.Memory.String()
	default:
		return text
	}
}

func printPartitions(s ui.Screen, partitions []partitionReport) {
	const otherColumns = 32
	var closed []string
	var rows [][]ui.Cell
	nameWidth := len("partition")
	for _, p := range partitions {
		nameWidth = max(nameWidth, len(p.Name))
	}
	for _, p := range partitions {
		if p.Closed != "" {
			closed = append(closed, p.Name)
			continue
		}
		row := ui.Cells(p.Name, usableGPUs(p), strconv.Itoa(p.FreeCPUs), p.Largest.String())
		row[0].Tone = ui.Bold
		for _, line := range ui.FoldList(termsOf(p), max(20, s.Width()-otherColumns-nameWidth)) {
			rows = append(rows, append(row, ui.Cell{Text: line}))
			row = make([]ui.Cell, len(row))
		}
	}
	if len(rows) > 0 {
		s.Table("", []ui.Column{
			{Title: "free in"}, {Title: "GPUs", Right: true}, {Title: "CPUs", Right: true}, {Title: "largest job"},
			{Title: "terms"},
		}, rows)
	}
	if len(closed) > 0 {
		s.Prose("", "closed to you: "+phrase.SomeOf(closed, "and"))
	}
}

// usableGPUs is blank for a partition that has none to give, as one that lends spare cores has not.
func usableGPUs(p partitionReport) string {
	if len(p.GPUs) == 0 || p.Leftover {
		return ""
	}
	usable := 0
	for _, g := range p.GPUs {
		usable += g.Usable
	}
	return strconv.Itoa(usable)
}

func termsOf(p partitionReport) (terms []string) {
	add := func(when bool, text string) {
		if when {
			terms = append(terms, text)
		}
	}
	add(p.FitsNow != nil && *p.FitsNow, "the job fits now")
	add(p.FitsNow != nil && !*p.FitsNow, "the job must wait")
	add(p.Default, "default")
	add(p.State != cluster.PartitionUp, strings.ToUpper(string(p.State)))
	add(p.Leftover, "spare cores of GPU nodes")
	add(p.Limits.MaxMinutes == 0, "no time limit")
	add(p.Limits.MaxMinutes > 0, "up to "+p.Limits.MaxMinutes.Human())
	add(p.Limits.MaxNodes > 0, phrase.Count(p.Limits.MaxNodes, "node")+" a job")
	add(p.Limits.MaxCPUsPerNode > 0, phrase.Count(p.Limits.MaxCPUsPerNode, "CPU")+" a node")
	add(p.Limits.WholeNodes, "whole nodes")
	add(p.Limits.Preemptible, "preemptible")
	add(p.Limits.QOS != "", "QOS "+p.Limits.QOS)
	return terms
}
