package retry

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/cmd/internal/ui"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cluster"
	"gsub/internal/phrase"
)

// longestList is where a list of tasks is cut in a sentence. A command has it whole.
const longestList = 40

func titleOf(id, name string) string {
	return fmt.Sprintf("job %s (%s)", ui.Shorten(id, longestList), ui.Shorten(name, 30))
}

func (r *retrier) bold(text string) ui.Painted { return r.out.Paint(ui.Bold, text) }

func (r *retrier) printPlan(p *plan) {
	r.out.Hanging(r.bold(titleOf(p.id, p.name)+":"), 2, p.summary(), "")
	var notes []string
	for i, b := range p.batches {
		what := string(b.causes.InOrder()[0])
		if b.indices[0] != past.NoIndex {
			what = b.causes.String()
		}
		earlier := ""
		if i > 0 {
			earlier = "NEW" + strconv.Itoa(i)
		}
		r.out.Line("  %s: gsub %s", what, r.lineOf(p, b, earlier).String())
		for _, note := range b.notes {
			r.out.Prose("    ", note)
		}
		for _, note := range b.call.notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	for _, note := range notes {
		r.out.Prose("  ", note)
	}
	if len(p.batches) > 0 && p.batches[0].call.dir != r.Dir {
		r.out.Line("  in the folder %s", p.batches[0].call.dir)
	}
	for _, o := range p.leftOut {
		which := "not submitted"
		if o.indices[0] != past.NoIndex {
			which = phrase.Count(len(o.indices), "task") + " not submitted (" +
				ui.Shorten(cluster.WriteTasks(o.indices), longestList) + ")"
		}
		r.out.Hanging("  "+r.out.Paint(ui.Yellow, which+":"), 4, o.reason, "")
	}
	if p.work.mayLackTasks {
		r.out.Prose("  ", "without accounting the controller soon forgets ended tasks, so more may have failed")
	}
	if len(p.batches) == 0 {
		r.printWhatItWaitsFor(p)
	}
}

// summary says where the tasks stand.
func (p *plan) summary() string {
	count := map[status]int{}
	var later []string
	for _, t := range p.tasks {
		count[t.status]++
		if t.attempt != p.named && !slices.Contains(later, t.attempt.id) {
			later = append(later, t.attempt.id)
		}
	}
	ofTasks := [...]string{
		unrecorded: "unrecorded", failed: "did not succeed", queued: "queued or running", succeeded: "succeeded",
	}
	ofJob := [...]string{failed: "it did not succeed", queued: "it is queued or running", succeeded: "it has succeeded"}
	text := "of " + phrase.Count(len(p.tasks), "task")
	for _, status := range []status{succeeded, queued, failed, unrecorded} {
		if count[status] > 0 {
			text += fmt.Sprintf(", %d %s", count[status], ofTasks[status])
		}
	}
	if only := p.tasks[0]; only.index == past.NoIndex {
		text = ofJob[only.status]
	}
	if len(later) > 0 {
		text += " (counting job " + phrase.SomeOf(later, "and") + ")"
	}
	if count[failed]+count[unrecorded] == 0 {
		text += "; there is nothing to submit"
	}
	return text
}

// printWhatItWaitsFor helps a user who named the job that is stuck, and not the one that failed.
func (r *retrier) printWhatItWaitsFor(p *plan) {
	queued := r.records.queued[p.named.id]
	if queued == nil || cluster.IsFinal(queued.State) {
		return
	}
	wait := waiting.NewQueue(r.records.queue).Follow(queued)
	if chain := wait.Chain(); wait.Never {
		root, _, _ := strings.Cut(chain[len(chain)-1].JobID, "_")
		r.out.Prose("  ", wait.String()+"; to run that again: gsub retry "+root)
	}
}

func (r *retrier) mendedText(dependency string) string {
	var jobs []string
	for _, term := range waiting.ParseDependency(dependency).Terms {
		if id := term.Family(); id != "" && !slices.Contains(jobs, id) {
			jobs = append(jobs, id)
		}
	}
	switch {
	case len(jobs) == 0 && r.dryRun:
		return "would be free to start, since all that it waited for has succeeded"
	case len(jobs) == 0:
		return "is free to start, since all that it waited for has succeeded"
	case r.dryRun:
		return "would wait for the new jobs"
	default:
		return "now waits for job " + phrase.SomeOf(jobs, "and")
	}
}

func (r *retrier) printRefusal(id string, err error) {
	r.Stderr.Say("job %s was not submitted again: %v", id, err)
	var refused *refusal
	if !errors.As(err, &refused) {
		return
	}
	if len(refused.choices) == 0 {
		r.Stderr.Say("%s", refused.advice)
		return
	}
	r.Stderr.Say("%s:", refused.advice)
	for _, choice := range refused.choices {
		line := r.given.With(choice.Options...)
		if len(choice.Operands) > 0 {
			line.Operands = choice.Operands
		}
		words := slices.Concat([]string{"gsub retry", phrase.ShellWord(id)}, r.control, []string{line.String()})
		r.Stderr.Line("  %s", strings.Join(words, " "))
	}
}
