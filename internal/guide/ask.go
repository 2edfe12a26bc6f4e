package guide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/job"
)

func (g *Guide) askAccount() error {
	accounts := g.Cluster.User.Accounts()
	o, given := g.Grammar.Parse(g.Call, job.Script{}).Request.First("account")
	if given && o.Origin.Source == job.FromEnvironment || len(accounts) < 2 {
		return nil
	}
	now := strings.ToLower(cmp.Or(g.draft.value("account"), o.Value, g.Cluster.User.DefaultAccount))
	actions := make([]action, len(accounts))
	for i, name := range accounts {
		actions[i] = action{label: name, do: func() error {
			if !strings.EqualFold(g.draft.value("account"), name) {
				g.draft = g.draft.set("account", name)
			}
			return nil
		}}
		if name == g.Cluster.User.DefaultAccount {
			actions[i].detail = "your default"
		}
	}
	return g.menu("Which account is charged?", max(0, slices.Index(accounts, now)), actions...)
}

func (g *Guide) askTime() error {
	const year = int(365 * job.Day)
	minutes := scale{
		trial: func(n int) draft { return g.draft.set("time", job.Minutes(n).String()) },
		words: func(n int) string { return job.Minutes(n).Human() },
	}
	question, now := "How long at most?", int(g.request(g.draft).Time)
	usual := cmp.Or(now, int(job.Hour))
	if most := g.most(minutes, 1, year); most < year && g.runs(minutes.trial(most)) {
		if question += " (up to " + minutes.words(most) + ")"; now == 0 {
			usual = min(usual, most)
		}
	}
	return g.insist(question, minutes.words(usual), func(answer string) error {
		limit, err := job.ParseHumanTime(answer)
		switch {
		case err != nil:
			return err
		case limit == 0:
			return errors.New("to Slurm, 0 means no limit: write a time such as 90m, 4h or 2 days")
		case strings.Trim(answer, "0123456789") == "":
			return fmt.Errorf("%s needs a unit: write %sm for minutes, or %sh for hours", answer, answer, answer)
		}
		if err := g.within(minutes, usual, int(limit)); err != nil {
			return err
		}
		if int(limit) == now {
			return g.take(g.draft, g.draft)
		}
		next := minutes.trial(int(limit))
		return g.take(next, next)
	})
}

func (g *Guide) askName() error {
	const longest = 200
	now := g.draft.value("job-name")
	return g.insist("A name for the job?", cmp.Or(now, g.usualName()), func(name string) error {
		logs := g.draft.value("output") + " " + g.draft.value("error")
		switch {
		case name == now:
			return nil
		case len(name) > longest:
			return fmt.Errorf("a name can have at most %d bytes", longest)
		case strings.Contains(logs, "%x") && strings.ContainsAny(name, `/%\`):
			return errors.New(`the script names its log after the job, with %x, so the name cannot hold /, % or \`)
		}
		return g.takeAlone(g.draft.set("job-name", name))
	})
}

// takeAlone is take for an answer that is not to blame for what was wrong before it.
func (g *Guide) takeAlone(next draft) error {
	defer func(standing map[string]bool) { g.standing = standing }(g.standing)
	g.standing = nil
	g.standing = g.ids(g.draft)
	return g.take(next, next)
}
