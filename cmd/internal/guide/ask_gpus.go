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

// A gpuChoice is a line of the menu.
type gpuChoice struct {
	label string
	kind  string // "" for any type
	gpus  int    // the fewest with which a job can run
	trial draft  // such a job, with its fair share of the node
}

func askGPUs(in *interview) error {
	choices := gpuChoices(in.judge.ignoring(nil), in.draft)
	trials := make([]draft, len(choices))
	for i, c := range choices {
		trials[i] = c.trial
	}
	// What is wrong whichever is chosen is no fault of this answer, nor of those about size and time.
	in.judge = in.judge.ignoring(in.judge.sharedWarnings(trials...))
	// Threads are for the next question to settle.
	const threads = "thread-mismatch"
	in.judge.ignored = slices.DeleteFunc(in.judge.ignored, func(id string) bool { return id == threads })
	j := in.judge.ignoring(append([]string{threads}, in.judge.ignored...))

	actions, usual := gpuMenu(in, j, choices)
	if len(actions) == 0 || len(choices) == 1 {
		return nil // the review says what stands in the way
	}
	for {
		err := in.menu("Does it need a GPU?", usual, actions...)
		if !in.refused(err) {
			return err
		}
	}
}

// gpuMenu lists the choices that can run, and which of them is selected at first.
func gpuMenu(in *interview, j judge, choices []gpuChoice) (actions []action, usual int) {
	suggestGPU := script.Read(in.draft.script(), script.Setting{}).HintsAtGPU
	if j.request(in.draft).WantsGPU() {
		trial := fairlySized(j, in.draft)
		obstacles := j.problems(trial, site.Error)
		suggestGPU = len(obstacles) > 0
		if len(obstacles) > 0 {
			in.view.Refusal(gpuWords(in.draft) + " cannot run: " + obstacles[0].Message)
		} else {
			keep := func() error { return in.accept(j, in.draft, trial) }
			actions = append(actions, action{"as it is", gpuWords(in.draft), keep})
		}
	}
	for _, c := range choices {
		if !j.runs(c.trial) {
			continue
		}
		if c.gpus == 0 {
			dropGPUs := func() error { return in.accept(j, withGPUs(in.draft, "", 0), c.trial) }
			actions = append(actions, action{c.label, "", dropGPUs})
			continue
		}
		if suggestGPU {
			usual, suggestGPU = len(actions), false
		}
		free, total := j.offer(c.trial).FreeGPUs()
		detail := fmt.Sprintf("%d of %d free now", free, total)
		actions = append(actions, action{c.label, detail, func() error { return askGPUCount(in, j, c) }})
	}
	return actions, usual
}

func gpuChoices(j judge, d draft) []gpuChoice {
	snapshot := j.input.Cluster
	kinds := slices.DeleteFunc(snapshot.GRESTypes(job.GPU), func(kind string) bool { return kind == "" })
	hasUntyped := slices.ContainsFunc(snapshot.Classes, func(c cluster.Class) bool {
		return slices.Contains(c.GPUTypes(), "")
	})
	if hasUntyped || len(kinds) > 1 {
		kinds = slices.Insert(kinds, 0, "")
	}

	choices := []gpuChoice{{label: "no GPU", trial: fairlySized(j, withGPUs(d, "", 0))}}
	for _, kind := range kinds {
		c := gpuChoice{label: cmp.Or(kind, "any GPU"), kind: kind, gpus: 1, trial: fairlySized(j, withGPUs(d, kind, 1))}
		// Some partitions and rules take no job with only one.
		for n := 2; n <= mostGPUs(snapshot) && !j.runs(c.trial); n *= 2 {
			more := fairlySized(j, withGPUs(d, kind, n))
			if j.runs(more) {
				c.gpus, c.trial = n, more
			}
		}
		choices = append(choices, c)
	}
	return choices
}

// mostGPUs is how many the cluster's largest node has.
func mostGPUs(snapshot *cluster.Snapshot) (most int) {
	for i := range snapshot.Classes {
		most = max(most, snapshot.Classes[i].GPUs())
	}
	return most
}

func askGPUCount(in *interview, j judge, c gpuChoice) error {
	gpus := quantity{
		trial: func(n int) draft { return fairlySized(j, withGPUs(in.draft, c.kind, n)) },
		words: func(n int) string { return phrase.Count(n, strings.TrimSpace(c.kind+" GPU")) + " on a node" },
	}
	most := j.most(gpus, c.gpus, mostGPUs(j.input.Cluster))
	if most == c.gpus {
		return in.accept(j, withGPUs(in.draft, c.kind, most), c.trial)
	}
	question := fmt.Sprintf("How many%s? (up to %d)", onEachNode(j.request(in.draft)), most)
	usual := max(c.gpus, min(most, in.draft.typed().GPUs))
	return in.askText(question, strconv.Itoa(usual), func(answer string) error {
		n, err := parseCount(answer)
		if err != nil {
			return err
		}
		if err := j.checkLimit(gpus, c.gpus, n); err != nil {
			return err
		}
		return in.accept(j, withGPUs(in.draft, c.kind, n), gpus.trial(n))
	})
}

// gpuOptions are those that can ask for GPUs.
func gpuOptions() []string {
	return []string{"gres", "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket",
		"ntasks-per-gpu", "tres-per-task"}
}

func gpuWords(d draft) string {
	var words []string
	for _, name := range gpuOptions() {
		if o, ok := d.first(name); ok {
			words = append(words, o.String())
		}
	}
	return cmp.Or(strings.Join(words, " "), none)
}

// withGPUs asks for n GPUs on each node in place of any others. Other generic resources stay.
func withGPUs(d draft, kind string, n int) draft {
	gres := slices.DeleteFunc(strings.Split(d.value("gres"), ","), isGPUOrEmpty)
	perTask := slices.DeleteFunc(strings.Split(d.value("tres-per-task"), ","), isGPUOrEmpty)
	d = d.without(gpuOptions()...)
	if n > 0 {
		gres = append(gres, strings.TrimSuffix(job.GPU+":"+kind, ":")+":"+strconv.Itoa(n))
	} else {
		d = d.without("cpus-per-gpu", "mem-per-gpu", "gpu-bind", "gpu-freq")
	}
	if len(gres) > 0 {
		d = d.set("gres", strings.Join(gres, ","))
	}
	if len(perTask) > 0 {
		d = d.set("tres-per-task", strings.Join(perTask, ","))
	}
	return d
}

// isGPUOrEmpty reports an item of a list such as "gres/gpu:a100=2,lscratch:10" that names no other resource.
func isGPUOrEmpty(item string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/:=", r) }
	fields := strings.FieldsFunc(strings.TrimPrefix(item, "gres"), isSeparator)
	return len(fields) == 0 || fields[0] == job.GPU || fields[0] == none || job.GRES{Name: fields[0]}.IsGPUPart()
}
