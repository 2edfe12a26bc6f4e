package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

// gpuOptions are those that can ask for GPUs.
func gpuOptions() []string {
	return []string{"gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket", "ntasks-per-gpu", "tres-per-task"}
}

// withGPUs asks for n GPUs on each node in place of any others. Other generic resources stay.
func withGPUs(d draft, kind string, n int) draft {
	isGPU := func(item string) bool {
		fields := strings.FieldsFunc(strings.TrimPrefix(item, "gres"), func(r rune) bool { return strings.ContainsRune("/:=", r) })
		return len(fields) == 0 || fields[0] == job.GPU || fields[0] == none || job.GRES{Name: fields[0]}.IsGPUPart()
	}
	lists := map[string][]string{}
	for _, name := range []string{"gres", "tres-per-task"} {
		lists[name] = slices.DeleteFunc(strings.Split(d.value(name), ","), isGPU)
	}
	if d = d.without(gpuOptions()...); n > 0 {
		lists["gres"] = append(lists["gres"], strings.TrimSuffix(job.GPU+":"+kind, ":")+":"+strconv.Itoa(n))
	} else {
		d = d.without("cpus-per-gpu", "mem-per-gpu", "gpu-bind", "gpu-freq")
	}
	for name, items := range lists {
		if len(items) > 0 {
			d = d.set(name, strings.Join(items, ","))
		}
	}
	return d
}

// gpuChoice is a line of the menu. Its trial is a fair job of that kind.
type gpuChoice struct {
	label, kind string
	gpus        int
	trial       draft
}

func (g *Guide) gpuTrial(kind string, n int) draft { return g.fairlySized(withGPUs(g.draft, kind, n)) }

func (g *Guide) gpuChoices() []gpuChoice {
	choices := []gpuChoice{{label: "no GPU"}}
	kinds := slices.DeleteFunc(g.Cluster.GRESTypes(job.GPU), func(kind string) bool { return kind == "" })
	untyped := slices.ContainsFunc(g.Cluster.Classes, func(c cluster.Class) bool { return slices.Contains(c.GPUTypes(), "") })
	if untyped || len(kinds) > 1 {
		choices = append(choices, gpuChoice{label: "any GPU", gpus: 1})
	}
	for _, kind := range kinds {
		choices = append(choices, gpuChoice{label: kind, kind: kind, gpus: 1})
	}
	for i := range choices {
		c := &choices[i]
		c.trial = g.gpuTrial(c.kind, c.gpus)
		// Some partitions and rules take no job with only one.
		for n := 2; c.gpus > 0 && n <= g.mostGPUs() && !g.runs(c.trial); n *= 2 {
			if more := g.gpuTrial(c.kind, n); g.runs(more) {
				c.gpus, c.trial = n, more
			}
		}
	}
	return choices
}

func (g *Guide) mostGPUs() (most int) {
	for i := range g.Cluster.Classes {
		most = max(most, g.Cluster.Classes[i].GPUs())
	}
	return most
}

const threadsID = "thread-mismatch"

func (g *Guide) askGPUs() error {
	g.standing = nil
	choices := g.gpuChoices()
	trials := make([]draft, len(choices))
	for i, c := range choices {
		trials[i] = c.trial
	}
	g.standing = g.common(trials)
	// Threads are for the next question to settle.
	g.standing[threadsID] = true
	defer delete(g.standing, threadsID)
	var actions []action
	usual, hinted := 0, script.Read(g.scriptOf(g.draft.text()), script.Setting{}).HintsAtGPU
	if trial := g.fairlySized(g.draft); g.request(g.draft).WantsGPU() && g.runs(trial) {
		hinted = false
		actions = append(actions, action{"as it is", g.gpuWords(), func() error { return g.take(g.draft, trial) }})
	} else if g.request(g.draft).WantsGPU() {
		hinted = true
		g.View.Refusal(g.gpuWords() + " cannot run: " + g.problems(trial, site.Error)[0].Message)
	}
	for _, c := range choices {
		if !g.runs(c.trial) {
			continue
		}
		if c.gpus == 0 {
			actions = append(actions, action{c.label, "", func() error { return g.take(withGPUs(g.draft, "", 0), c.trial) }})
			continue
		}
		if hinted {
			usual, hinted = len(actions), false
		}
		free, total := g.offer(c.trial).FreeGPUs()
		actions = append(actions, action{c.label, fmt.Sprintf("%d of %d free now", free, total), func() error { return g.askGPUCount(c) }})
	}
	if len(actions) == 0 || len(choices) == 1 {
		return nil // the review says what stands in the way
	}
	for {
		if err := g.menu("Does it need a GPU?", usual, actions...); !g.refused(err) {
			return err
		}
	}
}

func (g *Guide) gpuWords() string {
	var words []string
	for _, name := range gpuOptions() {
		if o, ok := g.draft.first(name); ok {
			words = append(words, o.String())
		}
	}
	return cmp.Or(strings.Join(words, " "), none)
}

func (g *Guide) askGPUCount(c gpuChoice) error {
	gpus := scale{
		trial: func(n int) draft { return g.gpuTrial(c.kind, n) },
		words: func(n int) string { return phrase.Count(n, strings.TrimSpace(c.kind+" GPU")) + " on a node" },
	}
	most := g.most(gpus, c.gpus, g.mostGPUs())
	if most == c.gpus {
		return g.take(withGPUs(g.draft, c.kind, most), c.trial)
	}
	usual := max(c.gpus, min(most, g.draft.typed().GPUs))
	return g.insist(fmt.Sprintf("How many%s? (up to %d)", g.onEachNode(), most), strconv.Itoa(usual), func(answer string) error {
		n, err := count(answer)
		if err != nil {
			return err
		}
		if err := g.within(gpus, c.gpus, n); err != nil {
			return err
		}
		return g.take(withGPUs(g.draft, c.kind, n), gpus.trial(n))
	})
}

func (g *Guide) onEachNode() string {
	if g.request(g.draft).MinNodes > 1 {
		return " on each node"
	}
	return ""
}
