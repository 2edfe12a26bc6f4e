package guide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/wrap"
)

func askMore(in *interview) error {
	actions := []action{
		{"job array", "run it many times, each with its own number", in.asking(askArray)},
		{"several nodes", "for a program that can use more than one machine", in.asking(askNodes)},
		{"sbatch options", "any others, such as --mail-type=END", in.asking(askOptions)},
	}
	if in.draft.source == "" { // the body of the user's own script is never changed
		actions = append(actions, action{requeueLabel, "requeue, and go on from a checkpoint", in.asking(askRequeue)})
	}
	return in.menu("Which?", 0, append(actions, action{"nothing", "", nothing})...)
}

func askArray(in *interview) error {
	in.view.Note("Each run finds its number in $SLURM_ARRAY_TASK_ID. Write 1-10, or 1-100%5 for five at a time.")
	return in.askText("Which numbers?", cmp.Or(in.draft.value("array"), none), func(answer string) error {
		if answer == none {
			in.draft = in.draft.without("array")
			return nil
		}
		ids, err := parseArray(answer)
		if err != nil {
			return err
		}
		return in.acceptAlone(in.draft.set("array", ids))
	})
}

func askNodes(in *interview) error {
	nodes := quantity{
		trial: func(n int) draft {
			d := in.draft.set("nodes", strconv.Itoa(n))
			if n > 1 && d.source != "" && !d.statesTasks() {
				d = d.set("ntasks-per-node", "1")
			}
			return d
		},
		words: func(n int) string { return phrase.Count(n, "node") },
	}
	usual := max(1, in.judge.request(in.draft).MinNodes)
	in.view.Note("The GPUs, CPUs and memory that you chose are for each node.")
	return in.askText("How many nodes?", strconv.Itoa(usual), func(answer string) error {
		n, err := parseCount(answer)
		if err != nil || n == usual {
			return err
		}
		if err := in.judge.checkLimit(nodes, usual, n); err != nil {
			return err
		}
		return in.acceptAlone(nodes.trial(n))
	})
}

// askOptions replaces the options of its last answer, except those that another question now shows.
func askOptions(in *interview) error {
	sizeOptions := slices.Concat(memoryOptions(), cpuOptions())
	askedElsewhere := slices.Concat(gpuOptions(), sizeOptions,
		[]string{"job-name", "account", "time", "array", "nodes", "ntasks-per-node"})
	var names, words []string
	for _, o := range in.draft.options {
		if !slices.Contains(askedElsewhere, o.Name) {
			names = append(names, o.Name)
			words = append(words, phrase.ShellWord(o.String()))
		}
	}
	return in.askText("Which options?", cmp.Or(strings.Join(words, " "), none), func(answer string) error {
		next := in.draft.without(names...)
		for _, name := range names {
			delete(next.dropped, name) // the source's own value counts again
		}
		if answer == none {
			in.draft = next
			return nil
		}
		options, err := parseOptions(in.judge, answer)
		if err != nil {
			return err
		}
		r := (&job.Request{Slurm: in.judge.input.Grammar.Slurm}).With(options...)
		if r.WantsGPU() {
			next = withGPUs(next, "", 0)
		}
		next.ownSize = next.ownSize || r.Has(sizeOptions...)
		return in.acceptAlone(next.with(options...))
	})
}

func parseOptions(j judge, text string) ([]job.Option, error) {
	words, err := splitWords(text)
	if err != nil {
		return nil, err
	}
	parsed := j.input.Grammar.Parse(wrap.Call{Args: words, Dir: j.call.Dir}, job.Script{})
	r := parsed.Request
	stray, hasStray := parsed.Line.Script()
	onlyForCommandLine := r.Has("wrap", "quiet", "verbose", "test-only", "clusters", "cluster-constraint")
	hasGsubOption := len(parsed.Line.Args) < len(words)
	switch {
	case len(r.Faults) > 0:
		return nil, errors.New(r.Faults[0].Message)
	case hasStray:
		return nil, fmt.Errorf("%s is not an option; put quotes round a value with spaces", job.Printable(stray))
	case onlyForCommandLine, hasGsubOption, r.Unknown != "":
		return nil, errors.New("that belongs on the command line: save the script, and give it there")
	}
	options := append(r.InOrder(), r.Foreign...)
	for _, o := range options {
		isPath := slices.Contains([]string{"output", "error", "input", "chdir"}, o.Name)
		if isPath && strings.Contains(o.Value, "$") && !strings.ContainsAny(text, `'\`) {
			return nil, fmt.Errorf("nothing expands a variable in --%s: write the path out, "+
				"or use single quotes for the $ itself", o.Name)
		}
		if err := plainText(o.Value); err != nil {
			return nil, err
		}
	}
	return options, nil
}
