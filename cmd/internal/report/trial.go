package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/query"
	"gsub/site"
	"gsub/wrap"
)

const maxExamples = 3

// trial puts past jobs through today's decision, with a rules file.
type trial struct {
	cluster cluster.Snapshot
	rules   *site.Rules
	grammar wrap.Grammar
	asks    map[site.Key]bool // what some matcher asks about
	options []string          // those that the rules name
	groups  map[string][]string

	tried    []*Rule
	outcomes map[string][]outcome // by request
}

// outcome is what one rule does to one request.
type outcome struct {
	rule                     *Rule
	changed, warned, refused bool
	text                     string
}

func newTrial(s *cluster.Snapshot, rules *site.Rules) *trial {
	t := &trial{cluster: *s, rules: rules, grammar: wrap.Grammar{Slurm: s.Slurm}, asks: map[site.Key]bool{},
		groups: map[string][]string{}, outcomes: map[string][]outcome{}}
	for _, route := range rules.Routes {
		t.enter(route.ID, false, route.When)
	}
	for _, rule := range rules.Rules {
		t.enter(rule.ID, len(rule.Defaults) > 0, slices.Concat(rule.When, rule.Require))
		for _, option := range slices.Concat(rule.Defaults, rule.Append) {
			t.options = append(t.options, option.Name)
		}
	}
	for _, check := range check.Checks() {
		if rules.Levels[check.ID] != site.Off {
			t.enter(check.ID, true, nil)
		}
	}
	// gsub's own routing and filling follow the file's partitions and shares.
	var ofPartitions, ofShares site.Matcher
	for _, p := range rules.Partitions {
		ofPartitions = append(ofPartitions, p.Fits...)
	}
	for _, share := range rules.Shares {
		ofShares = append(ofShares, share.When...)
	}
	t.enter(advise.RouteID, false, ofPartitions)
	t.enter(advise.FillID, false, ofShares)
	return t
}

func (t *trial) enter(id string, needsScript bool, terms site.Matcher) {
	rule := &Rule{ID: id, Examples: []Example{}, users: map[string]bool{}}
	for _, term := range terms {
		switch t.asks[term.Key] = true; term.Key {
		case site.Given, site.Absent:
			needsScript, t.options = true, append(t.options, term.Names...)
		case site.OptionValue:
			needsScript, t.options = true, append(t.options, term.Option)
		case site.Tasks:
			needsScript = true
		case site.GPUType:
			if !slices.ContainsFunc(t.cluster.Settings.TRES, func(name string) bool {
				return strings.HasPrefix(name, "gres/gpu:")
			}) {
				rule.Doubt = "GPU types are not in AccountingStorageTRES, so one that was named only in a script is not seen"
			}
		default:
		}
	}
	if needsScript {
		rule.Doubt = "accounting has command lines and totals, and not what scripts said"
	}
	t.tried = append(t.tried, rule)
}

// learnGroups looks a user up once, if a rule asks. One who is gone has no groups, and matches no such rule.
func (t *trial) learnGroups(ctx context.Context, user string) {
	if t == nil || !t.asks[site.Group] {
		return
	}
	if _, known := t.groups[user]; !known {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		names, _ := query.Command{Name: "id", Args: []string{"--groups", "--name", "--zero", "--", user}}.Output(ctx)
		t.groups[user] = strings.FieldsFunc(names, func(c rune) bool { return c == 0 })
	}
}

func (t *trial) try(run *history.Run) {
	if t == nil {
		return
	}
	args := t.request(run)
	key := strings.Join(args, "\x00")
	if t.asks[site.User] || t.asks[site.Group] {
		key += "\x00" + run.User
	}
	outcomes, known := t.outcomes[key]
	if !known {
		if len(t.outcomes) >= maxKinds {
			clear(t.outcomes)
		}
		outcomes = t.decide(args, run)
		t.outcomes[key] = outcomes
	}
	for _, o := range outcomes {
		rule := o.rule
		rule.Jobs++
		rule.Changed += one(o.changed)
		rule.Warned += one(o.warned)
		rule.Refused += one(o.refused)
		if !rule.users[run.User] && len(rule.Examples) < maxExamples {
			rule.Examples = append(rule.Examples, Example{JobID: run.ID, User: run.User, Outcome: o.text})
		}
		rule.users[run.User] = true
	}
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (t *trial) decide(args []string, run *history.Run) (outcomes []outcome) {
	// The job was accepted, so its account and QOS were open to its user.
	t.cluster.User = cluster.User{Name: run.User, Groups: t.groups[run.User], DefaultAccount: run.Account}
	if run.Account != "" {
		t.cluster.User.Associations = []cluster.Association{{Account: run.Account, QOS: []string{run.QOS},
			DefaultQOS: run.QOS}}
	}
	plan := advise.Decide(advise.Input{Request: t.parse(args), Cluster: &t.cluster, Rules: t.rules, Grammar: t.grammar})
	for _, rule := range t.tried {
		o := outcome{rule: rule}
		var said []string
		for _, change := range plan.Added {
			if change.ID == rule.ID {
				o.changed, said = true, append(said, "added "+change.Option.String())
			}
		}
		for _, finding := range plan.Findings {
			if finding.ID == rule.ID {
				o.refused = o.refused || finding.Level == site.Deny
				said = append(said, finding.Message)
				o.warned = !o.refused
			}
		}
		o.text = strings.Join(said, "; ")
		if said != nil {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

func (t *trial) results() []Rule {
	rules := []Rule{}
	for _, rule := range cmp.Or(t, &trial{}).tried {
		rule.Users = len(rule.users)
		rules = append(rules, *rule)
	}
	return rules
}
