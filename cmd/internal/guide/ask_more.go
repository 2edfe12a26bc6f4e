package guide

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/wrap"
)

func (g *Guide) askMore() error {
	return g.menu("Which?", 0,
		action{"job array", "run it many times, each with its own number", g.askArray},
		action{"several nodes", "for a program that can use more than one machine", g.askNodes},
		action{"sbatch options", "any others, such as --mail-type=END", g.askOptions},
		action{"nothing", "", nothing})
}

func (g *Guide) askArray() error {
	g.View.Note("Each run finds its number in $SLURM_ARRAY_TASK_ID. Write 1-10, or 1-100%5 for five at a time.")
	return g.insist("Which numbers?", orNone(g.draft.value("array")), func(answer string) error {
		if answer == none {
			g.draft = g.draft.without("array")
			return nil
		}
		ids, err := parseArray(answer)
		if err != nil {
			return err
		}
		return g.takeAlone(g.draft.set("array", ids))
	})
}

// parseArray checks a value of --array, which sbatch leaves to the controller. A lone number is a count.
func parseArray(text string) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	number := func(digits string) int {
		if n, err := strconv.ParseUint(digits, 10, 22); err == nil {
			return int(n)
		}
		return -1
	}
	list, atOnce, throttled := strings.Cut(text, "%")
	if number(list) > 0 {
		list, text = "1-"+list, "1-"+text
	}
	valid := !throttled || number(atOnce) > 0
	for item := range strings.SplitSeq(list, ",") {
		span, step, stepped := strings.Cut(item, ":")
		first, last, ranged := strings.Cut(span, "-")
		valid = valid && number(first) >= 0 && (!ranged || number(last) >= number(first)) && (!stepped || ranged && number(step) > 0)
	}
	if !valid {
		return "", errors.New("write numbers such as 1-10, 0-90:10, 1,4,9 or 1-100%5, or none")
	}
	return text, nil
}

func (g *Guide) askNodes() error {
	nodes := scale{
		trial: func(n int) draft {
			d := g.draft.set("nodes", strconv.Itoa(n))
			if n > 1 && d.source != "" && !d.statesTasks() {
				d = d.set("ntasks-per-node", "1")
			}
			return d
		},
		words: func(n int) string { return phrase.Count(n, "node") },
	}
	usual := max(1, g.request(g.draft).MinNodes)
	g.View.Note("The GPUs, CPUs and memory that you chose are for each node.")
	return g.insist("How many nodes?", strconv.Itoa(usual), func(answer string) error {
		n, err := count(answer)
		if err != nil || n == usual {
			return err
		}
		if err := g.within(nodes, usual, n); err != nil {
			return err
		}
		return g.takeAlone(nodes.trial(n))
	})
}

// askOptions replaces the options of its last answer, except those that another question now shows.
func (g *Guide) askOptions() error {
	asked := slices.Concat(gpuOptions(), rivals("mem"), rivals("cpus-per-task"),
		[]string{"job-name", "account", "time", "array", "nodes", "ntasks-per-node"})
	var names, words []string
	for _, o := range g.draft.options {
		if !slices.Contains(asked, o.Name) {
			names, words = append(names, o.Name), append(words, phrase.ShellWord(o.String()))
		}
	}
	return g.insist("Which options?", orNone(strings.Join(words, " ")), func(answer string) error {
		next := g.draft.without(names...)
		for _, name := range names {
			delete(next.dropped, name)
		}
		if answer == none {
			g.draft = next
			return nil
		}
		options, err := g.parseOptions(answer)
		if err != nil {
			return err
		}
		r := (&job.Request{Slurm: g.Grammar.Slurm}).With(options...)
		if r.WantsGPU() {
			next = withGPUs(next, "", 0)
		}
		g.sized = g.sized || r.Has(append(rivals("mem"), rivals("cpus-per-task")...)...)
		return g.takeAlone(next.with(options...))
	})
}

func (g *Guide) parseOptions(text string) ([]job.Option, error) {
	words, err := split(text)
	if err != nil {
		return nil, err
	}
	parsed := g.Grammar.Parse(wrap.Call{Args: words, Dir: g.Call.Dir}, job.Script{})
	r := parsed.Request
	stray, hasStray := parsed.Line.Script()
	switch {
	case len(r.Faults) > 0:
		return nil, errors.New(r.Faults[0].Message)
	case hasStray:
		return nil, fmt.Errorf("%s is not an option; put quotes round a value with spaces", job.Printable(stray))
	case len(parsed.Line.Args) < len(words), r.Unknown != "", r.Has("wrap", "quiet", "verbose", "test-only", "clusters", "cluster-constraint"):
		return nil, errors.New("that belongs on the command line: save the script, and give it there")
	}
	options := append(r.InOrder(), r.Foreign...)
	for _, o := range options {
		isPath := slices.Contains([]string{"output", "error", "input", "chdir"}, o.Name)
		if isPath && strings.Contains(o.Value, "$") && !strings.ContainsAny(text, `'\`) {
			return nil, fmt.Errorf("nothing expands a variable in --%s: write the path out, or use single quotes for the $ itself", o.Name)
		}
		if err := plainText(o.Value); err != nil {
			return nil, err
		}
	}
	return options, nil
}
