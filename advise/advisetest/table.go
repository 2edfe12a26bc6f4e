// Package advisetest builds the requests and clusters on which advise and its packages are tested.
package advisetest

import (
	"fmt"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/internal/cluster/clustertest"
	"gsub/wrap"
)

// Row is a request on clustertest.Small, as conf amends it.
type Row = struct{ Conf, Args, Want string }

// Table is what its rows share.
type Table struct{ Conf, Rules, Script string }

// Lends adds a leftover partition to Small, which then leaves each GPU 6 CPUs.
const Lends = "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=8; "

// Input is the call of one row.
func (tb Table) Input(t *testing.T, r Row) advise.Input {
	t.Helper()
	s := clustertest.Build(t, clustertest.Small, tb.Conf, r.Conf)
	request := clustertest.Request(s, r.Args, tb.Script)
	return advise.Input{Cluster: s, Request: request, Rules: clustertest.Rules(t, tb.Rules),
		Grammar: wrap.Grammar{Slurm: s.Slurm, PluginsKnown: true}}
}

// Shows wants exactly each row's text, in which "..." stands for anything.
func (tb Table) Shows(t *testing.T, show func(advise.Input) string, rows []Row) {
	t.Helper()
	for _, r := range rows {
		if got := show(tb.Input(t, r)); !Matches(got, r.Want) {
			t.Errorf("[%s] %s:\n got %s\nwant %s", r.Conf, r.Args, got, r.Want)
		}
	}
}

// Matches reports whether a text fits a pattern, in which "..." stands for anything.
func Matches(text, pattern string) bool {
	start, pattern, wild := strings.Cut(pattern, "...")
	text, ok := strings.CutPrefix(text, start)
	for i := 0; ok && wild && i <= len(text); i++ {
		if Matches(text[i:], pattern) {
			return true
		}
	}
	return ok && !wild && text == ""
}

// Adds wants the options that each row gets.
func (tb Table) Adds(t *testing.T, rows []Row) {
	t.Helper()
	tb.Shows(t, func(in advise.Input) string { return Words(advise.Decide(in).Added) }, rows)
}

// Finds looks at the findings of one check, as "level: message; fix".
func (tb Table) Finds(t *testing.T, id string, rows []Row) {
	t.Helper()
	tb.Shows(t, func(in advise.Input) string {
		var found []string
		for _, f := range advise.Decide(in).Findings {
			if f.ID == id {
				found = append(found, fmt.Sprintf("%s: %s; %s", f.Level, f.Message, f.Fix))
			}
		}
		return strings.Join(found, "\n")
	}, rows)
}

// InGPU makes the GPU partition the default, so that nothing is routed.
const InGPU = "PartitionName=all Default=NO; PartitionName=gpu Default=YES; "
