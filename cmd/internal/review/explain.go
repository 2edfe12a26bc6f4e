package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/advise/check"
	"gsub/advise/hold"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/site"
)

// topic is something that has an id: a change, a finding, a site's route or rule, or a reason to hold a change back.
type topic struct {
	id, kind, summary string
	paragraphs        []string
	skippable         bool
}

// Explain lists the ids, or explains the one in args.
func Explain(process *app.Process, args []string) error {
	setup := process.Load()
	if setup.RulesErr != nil {
		process.Stderr.Say("leaving out the site's rules: %v", setup.RulesErr)
	}
	all := append(ownTopics(setup.Rules), siteTopics(setup.Rules)...)
	if len(args) == 0 {
		printTopics(process.Stdout, all)
		return nil
	}
	id := strings.Trim(args[0], "[]")
	var ids []string
	for _, t := range append(all, holdTopics()...) {
		if t.id == id {
			printTopic(process.Stdout, t)
			return nil
		}
		ids = append(ids, t.id)
	}
	return fmt.Errorf("there is no finding %q%s", id, site.Suggest(id, ids))
}

func ownTopics(rules *site.Rules) []topic {
	var all []topic
	for _, change := range check.Changes() {
		all = append(all, topic{change.ID, "change", change.Summary, []string{change.Explanation}, true})
	}
	for _, c := range check.Checks() {
		t := topic{c.ID, c.Level.String(), c.Summary, []string{c.Explanation}, true}
		if level, stated := rules.Levels[c.ID]; stated {
			t.kind, t.skippable = level.String(), level != site.Deny
			t.paragraphs = append(t.paragraphs, fmt.Sprintf("This site has set its level to %s.", level))
		}
		all = append(all, t)
	}
	return all
}

// holdTopics are too many to list. check prints the id of one where it applies.
func holdTopics() []topic {
	var all []topic
	for _, group := range hold.Groups() {
		for _, reason := range group.Reasons {
			all = append(all, topic{
				id: reason.ID, kind: "held back", summary: "a reason for which gsub leaves a change out",
				paragraphs: []string{strings.ReplaceAll(reason.Text, "`", "")},
			})
		}
	}
	return all
}

func siteTopics(rules *site.Rules) []topic {
	var all []topic
	for _, route := range rules.Routes {
		to := strings.Join(route.To, ", ")
		text := fmt.Sprintf("This site's route, at %s:%d, sends %s to those of %s that can take it.",
			rules.Path, route.Line, jobsOf(route.When), to)
		all = append(all, topic{route.ID, "change", cmp.Or(route.Message, "the site's route to "+to), []string{text}, true})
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
	t := topic{
		id: rule.ID, kind: rule.Level.String(), summary: cmp.Or(rule.Message, "a rule of this site"),
		skippable: rule.Level != site.Deny,
	}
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
		t.paragraphs = append(t.paragraphs,
			fmt.Sprintf("To turn it off for a job, use --gsub-skip=%s, or put '#GSUB skip=%[1]s' in the script.", t.id))
	}
	for _, paragraph := range t.paragraphs {
		s.Line("")
		s.Prose("  ", paragraph)
	}
}
