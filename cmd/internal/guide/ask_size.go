package guide

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gsub/advise/check"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/site"
)

// leastMemory keeps memory from deciding a question about something else.
const leastMemory job.MiB = 256

// size is CPUs for each task and memory for each node. A zero is not stated.
type size struct {
	cpus   int
	memory job.MiB
}

func sized(d draft, s size) draft {
	if s.cpus > 0 {
		d = d.set("cpus-per-task", strconv.Itoa(s.cpus))
	}
	if s.memory > 0 {
		d = d.set("mem", s.memory.String())
	}
	return d
}

// fairShare is the share of the draft's GPUs, or of so many CPUs, lowered to what the site's limits allow.
func (g *Guide) fairShare(d draft, cpus int) (fair size) {
	d = briefly(d)
	typed := 0 // with no GPU, the command's own count of threads is the best guess
	if !g.request(d).WantsGPU() {
		typed = largest(1, d.typed().CPUs, func(n int) bool { return g.runs(sized(d, size{n, leastMemory})) })
	}
	fair.cpus, fair.memory = g.offer(sized(d, size{cmp.Or(cpus, typed, 1), leastMemory})).FairShare()
	noWorseThan := func(least size, at func(n int) size) func(int) bool {
		known := g.common([]draft{sized(d, least)})
		return func(n int) bool {
			return !slices.ContainsFunc(g.problems(sized(d, at(n)), site.Warn), func(f check.Finding) bool { return !known[f.ID] })
		}
	}
	if fair.cpus = cmp.Or(cpus, typed, fair.cpus); cpus == 0 {
		fair.cpus = largest(1, fair.cpus, noWorseThan(size{1, leastMemory}, func(n int) size { return size{n, leastMemory} }))
	}
	if step := job.GiB; fair.memory > 0 {
		if fair.memory < 2*job.GiB {
			step = leastMemory
		}
		at := func(n int) size { return size{fair.cpus, job.MiB(n) * step} }
		fair = at(largest(1, int(fair.memory/step), noWorseThan(size{fair.cpus, leastMemory}, at)))
	}
	return fair
}

// fairlySized stands for the draft until its size and time are asked.
func (g *Guide) fairlySized(d draft) draft {
	return briefly(sized(d.without(rivals("mem")...), g.fairShare(d, 0)))
}

// completed states the given size. What is not given stays as the user had it, or else is the fair share.
func (g *Guide) completed(given size) draft {
	d, r := g.draft, g.request(g.draft)
	if !g.sized {
		d = d.without(append(rivals("mem"), "cpus-per-task")...)
		r = g.request(d)
	}
	if given.cpus == r.CPUsPerTask {
		given.cpus = 0
	}
	if r.Memory == (job.Memory{Per: job.PerNode, Size: given.memory}) {
		given.memory = 0
	}
	d = sized(d, given)
	r = g.request(d)
	fair := g.fairShare(d, r.CPUsPerTask)
	if r.CPUsPerTask+r.CPUsPerGPU > 0 || r.WholeNodes {
		fair.cpus = 0
	}
	// Tasks may spread over nodes in ways that no one size for each node suits.
	if r.Memory.Per != "" || r.Tasks > 1 {
		fair.memory = 0
	}
	if d.source != "" && !r.WantsGPU() {
		return d // it has run with Slurm's defaults, which may be more
	}
	return sized(d, fair)
}

func (g *Guide) sizeWords(d draft) string {
	r := g.request(d)
	words := phrase.Count(max(1, r.CPUsPerTask), "CPU")
	switch {
	case r.CPUsPerGPU > 0:
		words = phrase.Count(r.CPUsPerGPU, "CPU") + " a GPU"
	case r.WholeNodes && r.CPUsPerTask == 0:
		words = "whole nodes"
	case max(r.Tasks, r.TasksPerNode) > 1:
		words += " a task"
	}
	switch {
	case r.Memory.Per == "":
		return words
	case r.Memory.Size == 0:
		return words + ", all memory"
	case r.Memory.Per == job.PerNode:
		return words + ", " + r.Memory.Size.Human()
	default:
		return words + ", " + r.Memory.Size.Human() + " a " + strings.ToUpper(string(r.Memory.Per))
	}
}

func (g *Guide) askSize() error {
	usual := g.completed(size{})
	question, words := "CPUs and memory"+g.onEachNode()+"?", g.sizeWords(usual)
	if !g.sized {
		question += " (Enter: the fair share)"
	}
	return g.insist(question, words, func(answer string) (err error) {
		var given size
		if answer != words {
			if given, err = parseSize(answer); err != nil {
				return err
			}
		}
		next := g.completed(given)
		if err := g.sizeWithin(briefly(next), g.request(usual)); err != nil {
			return err
		}
		if err := g.take(next, briefly(next)); err != nil {
			return err
		}
		g.sized = g.sized || given != size{}
		return nil
	})
}

func (g *Guide) sizeWithin(d draft, usual *job.Request) error {
	if g.runs(d) {
		return nil
	}
	r := g.request(d)
	cpus := scale{
		trial: func(n int) draft { return sized(d, size{n, leastMemory}) },
		words: func(n int) string { return phrase.Count(n, "CPU") },
	}
	if err := g.within(cpus, max(1, usual.CPUsPerTask), max(1, r.CPUsPerTask)); err != nil || r.Memory.Per != job.PerNode {
		return err
	}
	gigabytes := scale{
		trial: func(n int) draft { return sized(d, size{0, min(r.Memory.Size, job.MiB(n)*job.GiB)}) },
		words: func(n int) string { return fmt.Sprintf("%dG of memory", n) },
	}
	return g.within(gigabytes, 1, int((r.Memory.Size+job.GiB-1)/job.GiB))
}

// parseSize reads "8", "16 GB", "8 32G" or "8 CPUs, 32 GB of memory".
func parseSize(text string) (s size, err error) {
	unclear := errors.New("write CPUs, memory or both, such as 8, 32G or 8 CPUs, 32 GB")
	text = regexp.MustCompile(`(?i)\b(and|of|memory|ram)\b|,(\s|$)`).ReplaceAllString(text, " ")
	part := regexp.MustCompile(`([0-9][0-9.,]*) *([A-Za-z]*),?`)
	if strings.TrimSpace(part.ReplaceAllString(text, "")) != "" {
		return s, unclear
	}
	for _, match := range part.FindAllStringSubmatch(text, -1) {
		unit := strings.TrimSuffix(strings.ToLower(match[2]), "s")
		switch isCount := unit == "cpu" || unit == "core" || unit == "" && s.cpus == 0; {
		case isCount && s.cpus == 0:
			s.cpus, err = count(match[1])
		case isCount || s.memory > 0:
			err = unclear
		default:
			if s.memory, err = job.ParseHumanSize(match[1] + match[2]); err == nil && s.memory == 0 {
				err = errors.New("to Slurm, 0 means all of a node's memory: write a size such as 16G")
			}
		}
		if err != nil {
			return size{}, err
		}
	}
	if s == (size{}) {
		return s, unclear
	}
	return s, nil
}
