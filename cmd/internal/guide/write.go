package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gsub/internal/job"
	"gsub/wrap"
)

// remark explains a directive to someone who has never seen one.
type remark struct{ option, text string }

// remarks also gives the order of the directives.
func remarks() []remark {
	return []remark{
		{"job-name", "its name in squeue"},
		{"account", "who is charged"},
		{"partition", "the nodes that can run it"},
		{"qos", "the limits that apply"},
		{"nodes", "how many machines"},
		{"ntasks-per-node", "copies of the program on each"},
		{"gres", "GPUs on each node"},
		{"cpus-per-task", "CPUs for each copy of the program"},
		{"mem", "memory on each node"},
		{"time", "the job is stopped after this"},
		{"array", "one job for each $SLURM_ARRAY_TASK_ID"},
		{"output", "what it prints, by job id"},
		{"requeue", "it may go back into the queue"},
		{"signal", "tell the script that time is nearly up"},
		{"open-mode", "each run adds to the same log"},
	}
}

// text is the script.
func (d draft) text() string { return withRanks(d).textAsAnswered() }

func (d draft) script() job.Script { return job.Script{Name: d.fileName(), Text: d.text()} }

// textAsAnswered is the script with its CPUs as the user stated them, before those of an MPI job become tasks.
func (d draft) textAsAnswered() string {
	if d.source != "" {
		return rewritten(d)
	}
	if !d.has("output") {
		id := "%j"
		if d.has("array") {
			id = "%A_%a"
		}
		// The log is not named by %x, through which a slash or a % in the job's name would reach the path.
		d = d.set("output", stem(d.value("job-name"))+"-"+id+".out")
	}
	if !d.has("nodes", "ntasks") {
		d = d.set("nodes", "1")
	}
	d = withTasks(d)
	body := launch(d)
	if d.requeue.runs > 0 {
		d = withRequeue(d)
		d.requeue.onSignal = d.requeue.onSignal && passesOnSignal(d) // the command may have changed since
		body = d.requeue.body(body, d.resources().Time)
	}
	return "#!/bin/bash\n" + directives(d) + "\n# This runs in the folder from which you submit.\n" + body + "\n"
}

func directives(d draft) string {
	known := remarks()
	place := func(o job.Option) int {
		for i, r := range known {
			if r.option == o.Name {
				return i
			}
		}
		return len(known)
	}
	var text strings.Builder
	inOrder := func(a, b job.Option) int { return place(a) - place(b) }
	for _, o := range slices.SortedStableFunc(slices.Values(d.options), inOrder) {
		// The backslash tells a reader, and gsub check, that the sign itself is meant.
		line := strings.ReplaceAll(directive(o), "$", `\$`)
		if i := place(o); i < len(known) {
			line = fmt.Sprintf("%-34s  # %s", line, known[i].text)
		}
		text.WriteString(line + "\n")
	}
	if d.borrows {
		text.WriteString("#GSUB borrow\n")
	}
	if len(d.skips) > 0 {
		text.WriteString("#GSUB skip=" + strings.Join(d.skips, ",") + "\n")
	}
	return text.String()
}

func directive(o job.Option) string {
	o.Value, _ = wrap.QuoteDirective(o.Value) // it fails only on text that plainText has kept out
	return "#SBATCH " + o.String()
}

// rewritten changes only those lines of the source that hold a dropped option.
// It adds the new options after the last directive.
func rewritten(d draft) string {
	onLine := map[int][]job.Option{}
	for _, o := range slices.Concat(d.original.Replaced, d.original.InOrder(), d.original.Foreign) {
		onLine[o.Origin.Line] = append(onLine[o.Origin.Line], o)
	}
	isDropped := func(o job.Option) bool { return d.dropped[o.Name] }
	lines := strings.SplitAfter(d.source, "\n")
	last, changed := 0, false
	for i, line := range lines {
		text := strings.TrimLeft(line, job.Space)
		if text != "" && text[0] != '#' {
			break // sbatch reads no directive after the first command
		}
		if !strings.HasPrefix(line, "#SBATCH") && !strings.HasPrefix(line, "#SLURM") {
			continue
		}
		last = i
		options := onLine[i+1]
		if len(options) > 0 { // a directive with no option holds the value of the one before, and shares its fate
			changed = slices.ContainsFunc(options, isDropped)
		}
		if changed {
			lines[i] = ""
			for _, o := range slices.DeleteFunc(options, isDropped) {
				lines[i] += directive(o) + "\n"
			}
		}
	}
	head := strings.TrimSuffix(strings.Join(lines[:last+1], ""), "\n") + "\n"
	return head + directives(d) + strings.Join(lines[last+1:], "")
}

// stem makes of a job's name the start of a file name that needs no quotes and holds no pattern.
func stem(name string) string {
	const longest = 40
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
	runes := []rune(strings.TrimLeft(strings.Join(words, "_"), "._-"))
	return cmp.Or(string(runes[:min(len(runes), longest)]), "job")
}
