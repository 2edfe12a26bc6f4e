package free

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"gsub/cmd/internal/ui"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

const (
	barWidth = 16
	// maxLabel is the longest GPU type that shares a line with its bar.
	maxLabel = 12
	// freeRow is a label, a bar, four counts and the largest job: 79 columns at most.
	freeRow = "  %s %s %7s %7s %8s %6s  %s"
)

// Print shows the report to a person.
func Print(s ui.Screen, r *Report) {
	if len(r.Partitions) == 0 {
		s.Line("this job fits no partition")
	} else {
		s.Line("%s", s.Paint(ui.Faint, fmt.Sprintf(freeRow, ui.Pad("", maxLabel), ui.Pad("", barWidth), "in use", "usable", "stranded", "down", "largest job")))
	}
	for i := range r.Partitions {
		printPartition(s, &r.Partitions[i])
	}
	if len(r.Partitions) > 0 {
		s.Line("")
		s.Line("%s in use  %s usable  %s stranded: an idle GPU with no core or memory left  %s down",
			s.Paint(ui.Blue, "#"), s.Paint(ui.Green, "."), s.Paint(ui.Red, "!"), s.Paint(ui.Faint, "x"))
		s.Line("largest job: the GPUs/CPUs/memory that one node has free now")
		if r.Stranded.GPUs > 0 {
			s.Line("")
			s.Line("%s on %s", s.Paint(ui.Red, phrase.Count(r.Stranded.GPUs, "stranded GPU")), ui.Shorten(r.Stranded.Nodes, 50))
			PrintHolders(s, r.Stranded.Holders, "these jobs take more CPUs or memory there than their GPUs' share:")
		}
		return
	}
	for _, unfit := range r.Unfit {
		s.Prose("  ", unfit.Reason)
	}
}

func printPartition(s ui.Screen, p *partitionReport) {
	facts := strings.Join(partitionFacts(p), ", ")
	name := p.Name
	for _, line := range ui.Fold(facts, max(40, ui.TextWidth-len(name)-2)) {
		s.Line("%s  %s", ui.Pad(s.Paint(ui.Bold, name), len(p.Name)), line)
		name = ""
	}
	// A leftover partition's GPUs are not its to give.
	for _, g := range p.GPUs {
		if !p.Leftover {
			printRow(s, cmp.Or(g.Type, "GPUs"), [4]int{g.InUse, g.Usable, g.Stranded, g.Down}, true, g.Largest)
		}
	}
	label := "CPUs"
	if p.Leftover {
		label = "spare CPUs"
	}
	printRow(s, label, [4]int{p.CPUs - p.FreeCPUs - p.DownCPUs, p.FreeCPUs, 0, p.DownCPUs}, false, p.Largest)
}

func partitionFacts(p *partitionReport) []string {
	var facts []string
	add := func(when bool, text string) {
		if when {
			facts = append(facts, text)
		}
	}
	add(p.Default, "default")
	add(p.State != cluster.PartitionUp, strings.ToUpper(string(p.State)))
	add(p.Closed != "", "closed to you")
	add(p.FitsNow != nil && *p.FitsNow, "the job fits now")
	add(p.FitsNow != nil && !*p.FitsNow, "the job must wait")
	add(true, phrase.Count(p.Nodes, "node"))
	add(p.Limits.MaxMinutes == 0, "no time limit")
	add(p.Limits.MaxMinutes > 0, "up to "+p.Limits.MaxMinutes.Human())
	add(p.Limits.MaxNodes > 0, phrase.Count(p.Limits.MaxNodes, "node")+" a job")
	add(p.Limits.MaxCPUsPerNode > 0, phrase.Count(p.Limits.MaxCPUsPerNode, "CPU")+" a node")
	add(p.Limits.WholeNodes, "whole nodes")
	add(p.Limits.Preemptible, "preemptible")
	add(p.Limits.QOS != "", "QOS "+p.Limits.QOS)
	return facts
}

// printRow prints counts in the order in use, usable, stranded, down.
func printRow(s ui.Screen, label string, counts [4]int, isGPU bool, largest *sizeReport) {
	if len(label) > maxLabel {
		s.Line("  %s", label)
		label = ""
	}
	size, stranded := "-", ""
	if largest != nil {
		size = fmt.Sprintf("%d/%d", largest.GPUs, largest.CPUs)
		if largest.Memory >= job.GiB {
			size += fmt.Sprintf("/%dG", largest.Memory/job.GiB)
		} else if largest.Memory > 0 {
			size += "/" + largest.Memory.String()
		}
	}
	if isGPU {
		stranded = strconv.Itoa(counts[2])
	}
	s.Line(freeRow, ui.Pad(s.Paint(ui.Plain, label), maxLabel), bar(s, counts), strconv.Itoa(counts[0]), strconv.Itoa(counts[1]), stranded,
		strconv.Itoa(counts[3]), size)
}

// bar gives each count its part of the width, and at least one cell if it is not zero.
func bar(s ui.Screen, counts [4]int) ui.Painted {
	var cells [4]int
	total, used, largest := 0, 0, 0
	for _, n := range counts {
		total += n
	}
	if total == 0 {
		return ui.Pad("", barWidth)
	}
	for i, n := range counts {
		cells[i] = max(min(n, 1), (n*barWidth+total/2)/total)
		if used += cells[i]; n > counts[largest] {
			largest = i
		}
	}
	cells[largest] += barWidth - used
	var bar ui.Painted
	for i, colour := range []ui.Tone{ui.Blue, ui.Green, ui.Red, ui.Faint} {
		bar += s.Paint(colour, strings.Repeat("#.!x"[i:i+1], max(0, cells[i])))
	}
	return bar
}
