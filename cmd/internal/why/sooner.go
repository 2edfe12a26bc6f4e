package why

import (
	"slices"
	"strings"

	"gsub/advise/offer"
	"gsub/advise/pending"
	"gsub/cmd/internal/why/past"
	"gsub/cmd/internal/why/waiting"
	"gsub/internal/cluster"
)

type soonerReport struct {
	Kind    offer.Kind `json:"kind"`
	Options []string   `json:"options"`
	Text    string     `json:"text"`
	Command string     `json:"command,omitempty"` // it is among the remedies too
}

// addSooner tells what would fit now, as a remedy wherever one command does it.
func (e *explainer) addSooner(report *JobReport, record *cluster.Job, all []pending.Sooner) {
	for _, sooner := range all {
		command, effect := sooner.Command, sooner.Text
		if command == "" && len(sooner.Options) > 0 {
			command = e.resubmission(record, past.Line{Options: slices.Clone(sooner.Options)})
			effect += "; this submits it anew, as Slurm cannot change that in the queue"
		}
		report.Sooner = append(report.Sooner, soonerReport{sooner.Kind, past.Words(sooner.Options), sooner.Text, command})
		if command != "" {
			report.Remedies = append(report.Remedies, remedyReport{command, effect})
		}
	}
}

// resubmission replaces one plain job of the user's by one with other options. It returns "" if another job waits for
// this one: cancelling it might start that one, or cancel it too.
func (e *explainer) resubmission(record *cluster.Job, change past.Line) string {
	j := past.Merge(nil, []*cluster.Job{record})[0]
	queue, err := e.Queue("")
	if err != nil || record.ID != record.Shown || j.IsTask() || !e.canRetry(j) {
		return ""
	}
	for _, queued := range queue {
		namesIt := func(term waiting.Term) bool { return term.Family() == record.ID }
		if slices.ContainsFunc(waiting.ParseDependency(queued.Dependency).Terms, namesIt) {
			return ""
		}
	}
	// The controller shows --gpus-per-node as --gres, and a script's directive gives way only to its own name.
	if gres := change.Value("gres"); gres != "" && e.Site().Stated(j).Has("gpus-per-node") {
		change = change.Without("gres").With(past.Option("gpus-per-node", strings.TrimPrefix(gres, "gpu:")))
	}
	return "scancel " + record.ID + " && gsub retry " + record.ID + " " + change.String()
}
