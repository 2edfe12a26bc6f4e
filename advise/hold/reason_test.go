package hold_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"gsub/advise"
	"gsub/advise/hold"
	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/job"
	"gsub/wrap"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/held-back.md")

func inputOf(t *testing.T, e hold.Example) advise.Input {
	t.Helper()
	s := clustertest.Build(t, clustertest.Small, e.Conf)
	in := advise.Input{Cluster: s, Rules: clustertest.Rules(t, e.Rules), Stale: e.Stale, OldLoad: e.OldLoad}
	in.Grammar = wrap.Grammar{Command: e.Command, Slurm: s.Slurm, PluginsKnown: true}
	if e.Command == job.Sbatch {
		in.Request = clustertest.Request(s, e.Args, e.Script)
	} else {
		in.Request = in.Grammar.Read(wrap.Call{Args: strings.Fields(e.Args)}).Request
	}
	return in
}

func exampleOf(id string) hold.Example {
	for _, group := range hold.Groups() {
		for _, reason := range group.Reasons {
			if reason.ID == id {
				return reason.Example
			}
		}
	}
	return hold.Example{}
}

// describedInput builds an example that is given in words.
func describedInput(t *testing.T, id string) advise.Input {
	t.Helper()
	switch id {
	case "own-association":
		in := inputOf(t, hold.Example{Conf: "QOSName=normal; PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8"})
		user := &in.Cluster.User
		user.Associations = append(user.Associations,
			cluster.Association{Account: "physics", Partition: "spare", QOS: []string{"normal"}})
		return in
	case "too-long":
		var scattered []string
		for i := range 20_000 {
			scattered = append(scattered, fmt.Sprint("n", 2*i))
		}
		return inputOf(t, hold.Example{Args: "-p all -x " + strings.Join(scattered, ",")})
	case "overflow-unseen-nodes":
		in := inputOf(t, exampleOf(hold.OverflowFull))
		in.Cluster.Default().Unseen = 1
		return in
	case "long-script":
		return inputOf(t, hold.Example{Script: strings.Repeat("echo one two\n", 11_000)})
	}
	t.Fatalf("%s: its example is in words, so describedInput must build it", id)
	return advise.Input{}
}

// inputsUnder returns a job for each change that a setting can stop. Package slurm tests that the setting is found.
func inputsUnder(t *testing.T, doubt cluster.Doubt) (inputs []advise.Input) {
	t.Helper()
	const spare = "PartitionName=spare Nodes=g[1-2] "
	for _, change := range doubt.Stops {
		e := map[cluster.Change]hold.Example{
			cluster.Fill:    {Args: "-p gpu --gres=gpu:1"},
			cluster.Exclude: {Args: "-p all"},
			cluster.Lend:    {Conf: spare + "MaxCPUsPerNode=8"},
			cluster.Borrow: {Conf: "PreemptType=preempt/partition_prio; PartitionName=all PriorityTier=2; " +
				"PartitionName=cpu PriorityTier=2; PartitionName=gpu PriorityTier=2; " + spare + "PreemptMode=REQUEUE"},
		}[change]
		if doubt.MultiNode {
			e.Args += " -N2"
		}
		in := inputOf(t, e)
		in.Borrow = change == cluster.Borrow
		setting := doubt.Hold(doubt.Example)
		setting.Stops = []cluster.Change{change}
		in.Cluster.Settings.Holds = []cluster.Hold{setting}
		inputs = append(inputs, in)
	}
	return inputs
}

func TestEachExampleMeetsItsReason(t *testing.T) {
	doubts, seen := cluster.Doubts(), map[string]bool{}
	for _, group := range hold.Groups() {
		for _, reason := range group.Reasons {
			if reason.ID == "" || seen[reason.ID] || !strings.HasSuffix(reason.Text, ".") {
				t.Errorf("%q needs an id of its own, and a text in sentences", reason.ID)
			}
			seen[reason.ID] = true
			var inputs []advise.Input
			doubt := slices.IndexFunc(doubts, func(d cluster.Doubt) bool { return d.ID == reason.ID })
			switch {
			case doubt >= 0:
				inputs = inputsUnder(t, doubts[doubt])
			case reason.Example.Setting != "":
				inputs = append(inputs, describedInput(t, reason.ID))
			default:
				inputs = append(inputs, inputOf(t, reason.Example))
			}
			for _, in := range inputs {
				plan := advise.Decide(in)
				if !slices.ContainsFunc(plan.Held, func(h advise.Held) bool { return h.Cause == reason.ID }) {
					t.Errorf("%s: its example gets %.200v, and is held back by %v", reason.ID, plan.Options(), plan.Held)
				}
			}
		}
	}
}

func TestThePageListsEveryReason(t *testing.T) {
	const path, marker = "../../docs/held-back.md", "<!-- The rest is made from advise/hold. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), marker)
	want += marker
	for _, group := range hold.Groups() {
		want += "\n## " + group.Title + "\n\n|Id|Why|Example|\n|---|---|---|\n"
		for _, reason := range group.Reasons {
			want += fmt.Sprintf("|`%s`|%s|%s|\n", reason.ID, reason.Text, describe(reason.Example))
		}
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		t.Errorf("%s is out of date; run: go test ./advise/hold -update", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func describe(e hold.Example) string {
	var parts []string
	add := func(before, code string) {
		if code != "" {
			parts = append(parts, before+"`"+code+"`")
		}
	}
	if e.Command != job.Sbatch {
		e.Args = e.Command.String() + " " + e.Args
	}
	add("", e.Args)
	add("running ", e.Script)
	add("under ", e.Conf)
	add("with the rule ", e.Rules)
	if isCode := e.Setting != "" && unicode.IsUpper(rune(e.Setting[0])); isCode {
		add("", e.Setting)
	} else if e.Setting != "" {
		parts = append(parts, e.Setting)
	}
	if e.Stale || e.OldLoad {
		parts = append(parts, "with a slow controller")
	}
	return cmp.Or(strings.Join(parts, " "), "any job")
}
