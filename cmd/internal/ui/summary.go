package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gsub/advise"
)

const (
	summaryWidth  = 80
	summaryOption = 34 // where an option is cut, such as a long list of nodes
)

// Summary tells a person who submits what was added, in at most two lines. gsub check has the reasons.
func (s Screen) Summary(plan *advise.Plan) {
	verb, changes := "added", plan.Added
	if len(changes) == 0 {
		verb, changes = "suggests", plan.Advised
	}
	if len(changes) == 0 {
		return
	}
	options := make([]string, len(changes))
	for i, change := range changes {
		options[i] = Shorten(change.Option.String(), summaryOption)
	}
	head := "gsub: " + verb + " "
	s.Line("%s%s", head, s.Paint(Green, firstThatFit(options, min(summaryWidth, s.Width())-len(head))))
	if plan.Cost.To > 0 {
		s.Cost(plan.Cost)
	} else {
		s.Say("%s; 'gsub check' says why", effect(changes))
	}
}

// firstThatFit joins as many options as one line holds, and counts the rest.
func firstThatFit(options []string, width int) string {
	text := strings.Join(options, " ")
	for shown := len(options) - 1; len(text) > width && shown > 0; shown-- {
		text = fmt.Sprintf("%s and %d more", strings.Join(options[:shown], " "), len(options)-shown)
	}
	return text
}

// effect says what matters most of the changes.
func effect(changes []advise.Change) string {
	adds := func(id string, names ...string) bool {
		return slices.ContainsFunc(changes, func(c advise.Change) bool {
			return c.ID == id && slices.Contains(names, c.Option.Name)
		})
	}
	isSites := func(c advise.Change) bool { return c.ID != advise.RouteID && c.ID != advise.FillID }
	switch {
	case adds(advise.FillID, "cpus-per-gpu", "cpus-per-task", "mincpus"):
		return "this gives the job more CPUs to feed its GPUs"
	case adds(advise.FillID, "mem-per-gpu"):
		return "this gives the job its GPUs' share of memory"
	case adds(advise.RouteID, "requeue", "open-mode"):
		return "a GPU job may stop and restart this one"
	case slices.ContainsFunc(changes, isSites):
		return "this follows your site's rules"
	default:
		return "this sends the job to nodes that suit it"
	}
}

// Cost says in one line what the additions cost, if anything, and how to decline them.
func (s Screen) Cost(cost advise.Cost) {
	if cost.To == 0 {
		return
	}
	rise := "more"
	if cost.From > 0 {
		rise = howMuchMore(float64(cost.To) / float64(cost.From))
	}
	decline := "--gsub-skip=" + strings.Join(cost.Causes, ",")
	if cost.OnlyFairShare {
		s.Say("this uses %s fair share; to decline, add %s", rise, decline)
	} else {
		s.Say("each hour is now billed %s; to decline, add %s", rise, decline)
	}
}

func howMuchMore(ratio float64) string {
	if ratio < 2 {
		return fmt.Sprintf("%.0f%% more", max(1, 100*(ratio-1)))
	}
	return strings.TrimSuffix(strconv.FormatFloat(ratio, 'f', 1, 64), ".0") + " times as much"
}
