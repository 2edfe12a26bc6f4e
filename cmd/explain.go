package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gsub/advise/check"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/site"
)

// topic is something that has an id: a change, a finding, or a site's route or rule.
type topic struct {
	id, kind, summary string
	paragraphs        []string
	skippable         bool
}

func newExplain(process *app.Process) *cobra.Command {
	return &cobra.Command{
		Use:     "explain [ID]",
		Short:   "List the findings, or explain one",
		Long:    "List the ids of gsub's changes and findings and of the site's own rules, or explain one.",
		Example: "  gsub explain\n  gsub explain strands-gpus",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			w := process.Load()
			if w.RulesErr != nil {
				process.Stderr.Say("leaving out the site's rules: %v", w.RulesErr)
			}
			all, out := topics(w.Rules), process.Stdout
			if len(args) == 0 {
				printTopics(out, all)
				return nil
			}
			id := strings.Trim(args[0], "[]")
			i := slices.IndexFunc(all, func(t topic) bool { return t.id == id })
			if i < 0 {
				return fmt.Errorf("there is no finding %q%s", id, site.Suggest(id, check.IDs(w.Rules)))
			}
			printTopic(out, all[i])
			return nil
		},
	}
}

func topics(rules *site.Rules) []topic {
	var all []topic
	for _, change := range check.Changes() {
		all = append(all, topic{change.ID, "change", change.Summary, []string{change.Explanation}, true})
	}
	for _, check := range check.Checks() {
		t := topic{check.ID, check.Level.String(), check.Summary, []string{check.Explanation}, true}
		if level, stated := rules.Levels[check.ID]; stated {
			t.kind, t.skippable = level.String(), level != site.Deny
			t.paragraphs = append(t.paragraphs, fmt.Sprintf("This site has set its level to %s.", level))
		}
		all = append(all, t)
	}
	for _, route := range rules.Routes {
		all = append(all, topic{route.ID, "change", cmp.Or(route.Message, "the site's route to "+strings.Join(route.To, ", ")), []string{
			fmt.Sprintf("This site's route, at %s:%d, sends %s to those of %s that can take it.", rules.Path, route.Line, jobsOf(route.When),
				strings.Join(route.To, ", ")),
		}, true})
	}
	for i := range rules.Rules {
		all = append(all, ruleTopic(rules.Path, &rules.Rules[i]))
	}
	return all
}

func jobsOf(when site.Matcher) string {
	if len(when) == 0 {
		return "every job"
	}
	return "a job with " + when.String()
}

func ruleTopic(path string, rule *site.Rule) topic {
	t := topic{id: rule.ID, kind: rule.Level.String(), summary: cmp.Or(rule.Message, "a rule of this site"), skippable: rule.Level != site.Deny}
	if rule.Level == site.Off {
		t.kind = "change"
	}
	add := func(format string, args ...any) { t.paragraphs = append(t.paragraphs, fmt.Sprintf(format, args...)) }
	add("This site's rule, at %s:%d, applies to %s.", path, rule.Line, jobsOf(rule.When))
	if len(rule.Require) > 0 {
		add("It requires %s.", rule.Require)
	}
	for _, o := range slices.Concat(rule.Defaults, rule.Append) {
		add("It adds %s.", o)
	}
	if rule.Fix != "" {
		add("Fix: %s", rule.Fix)
	}
	if rule.Link != "" {
		add("See %s", rule.Link)
	}
	return t
}

func printTopics(s ui.Screen, all []topic) {
	const idWidth, kindWidth = 21, 6
	for _, t := range all {
		id, kind := s.Paint(ui.Bold, t.id), t.kind
		for _, line := range ui.Fold(t.summary, s.Width()-idWidth-kindWidth-2) {
			s.Line("%s %-6s %s", ui.Pad(id, idWidth), kind, line)
			id, kind = "", ""
		}
	}
	s.Line("")
	s.Line("'gsub explain ID' says more; --gsub-skip=ID turns one off")
}

func printTopic(s ui.Screen, t topic) {
	s.Line("%s (%s): %s", s.Paint(ui.Bold, t.id), t.kind, t.summary)
	if t.skippable {
		t.paragraphs = append(t.paragraphs, fmt.Sprintf("To turn it off for a job, use --gsub-skip=%s, or put '#GSUB skip=%[1]s' in the script.", t.id))
	}
	for _, paragraph := range t.paragraphs {
		s.Line("")
		s.Prose("  ", paragraph)
	}
}
