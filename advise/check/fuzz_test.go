package check_test

import (
	"slices"
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/site"
	"gsub/wrap"
)

// FuzzDecide checks that no request makes a decision panic, and that additions never spoil one by gsub's own measure.
func FuzzDecide(f *testing.F) {
	var clusters []*cluster.Snapshot
	for _, name := range []string{"mixed", "uneven", "single", "tiers", "wholenode", "condo", "qos"} {
		clusters = append(clusters, advisetest.Layout(f, name))
	}
	rules, err := site.Load("../../examples/gpu-ratios.toml")
	if err != nil {
		f.Fatal(err)
	}
	for i, c := range findingCases() {
		f.Add(uint8(i), c.Args, c.Script)
	}
	f.Fuzz(func(t *testing.T, pick uint8, args, body string) {
		in := advise.Input{Cluster: clusters[int(pick)%len(clusters)]}
		if pick >= 128 {
			in.Rules = rules
		}
		in.Grammar = wrap.Grammar{Slurm: in.Cluster.Slurm}
		in.Request = in.Grammar.Parse(wrap.Call{Args: strings.Fields(args)}, job.Script{Name: "job.sh", Text: "#!/bin/sh\n" + body}).Request
		plan := advise.Decide(in)
		if len(plan.Added) == 0 {
			return
		}
		canRun := func(fits []fit.Fit) bool { return slices.ContainsFunc(fits, fit.Fit.OK) }
		if !plan.Final.Understood() || canRun(fit.Each(in.Cluster, in.Request)) && !canRun(plan.Fits) {
			t.Errorf("%q is spoilt by %s", args, advisetest.Words(plan.Added))
		}
	})
}
