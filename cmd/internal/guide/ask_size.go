package guide

import (
	"fmt"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

func askSize(in *interview) error {
	usual := in.judge.request(withSize(in.judge, in.draft, size{}))
	usualWords := sizeWords(usual)
	question := "CPUs and memory" + onEachNode(usual) + "?"
	if !in.draft.ownSize {
		question += " (Enter: the fair share)"
	}
	return in.askText(question, usualWords, func(answer string) (err error) {
		var given size
		if answer != usualWords {
			given, err = parseSize(answer)
			if err != nil {
				return err
			}
		}
		next := withSize(in.judge, in.draft, given)
		next.ownSize = next.ownSize || given != size{}
		if err := checkSize(in.judge, briefly(next), usual); err != nil {
			return err
		}
		return in.accept(in.judge, next, briefly(next))
	})
}

func onEachNode(r *job.Request) string {
	if r.MinNodes > 1 {
		return " on each node"
	}
	return ""
}

func sizeWords(r *job.Request) string {
	words := phrase.Count(max(1, r.CPUsPerTask), "CPU")
	switch {
	case r.CPUsPerGPU > 0:
		words = phrase.Count(r.CPUsPerGPU, "CPU") + " per GPU"
	case r.WholeNodes && r.CPUsPerTask == 0:
		words = "whole nodes"
	case max(r.Tasks, r.TasksPerNode) > 1:
		words += " per task"
	}
	switch {
	case r.Memory.Per == "":
		return words
	case r.Memory.Size == 0:
		return words + ", all memory"
	case r.Memory.Per == job.PerNode:
		return words + ", " + r.Memory.Size.Human()
	default:
		return words + ", " + r.Memory.Size.Human() + " per " + strings.ToUpper(string(r.Memory.Per))
	}
}

// checkSize refuses too many CPUs or too much memory, with the limit.
func checkSize(j judge, d draft, usual *job.Request) error {
	if j.runs(d) {
		return nil
	}
	r := j.request(d)
	cpus := quantity{
		trial: func(n int) draft { return sized(d, size{n, leastMemory}) },
		words: func(n int) string { return phrase.Count(n, "CPU") },
	}
	err := j.checkLimit(cpus, max(1, usual.CPUsPerTask), max(1, r.CPUsPerTask))
	if err != nil || r.Memory.Per != job.PerNode {
		return err
	}
	gigabytes := quantity{
		trial: func(n int) draft { return sized(d, size{memory: min(r.Memory.Size, job.MiB(n)*job.GiB)}) },
		words: func(n int) string { return fmt.Sprintf("%dG of memory", n) },
	}
	return j.checkLimit(gigabytes, 1, int((r.Memory.Size+job.GiB-1)/job.GiB))
}
