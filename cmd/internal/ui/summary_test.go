package ui

import (
	"strings"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
)

func TestASubmissionSaysTwoShortLines(t *testing.T) {
	const filled = "gsub: added --partition=gpu --cpus-per-gpu=8 --ntasks=1\n"
	const feeds = "gsub: this gives the job more CPUs to feed its GPUs; 'gsub check' says why\n"
	const priced = "PartitionName=all TRESBillingWeights=CPU=1,GRES/gpu=8; PartitionName=gpu TRESBillingWeights=CPU=1,GRES/gpu=8"
	summary := func(ignoresFairShare bool) func(advise.Input) string {
		return func(in advise.Input) string {
			in.Cluster.Settings.IgnoresFairShare = ignoresFairShare
			plan := advise.Decide(in)
			var out strings.Builder
			NewScreen(&out, -1, func(string) string { return "" }).Summary(&plan)
			for line := range strings.Lines(out.String()) {
				if len(line) > summaryWidth+1 {
					t.Errorf("too long: %s", line)
				}
			}
			return out.String()
		}
	}
	advisetest.Table{}.Shows(t, summary(true), []advisetest.Row{
		{"", "-p cpu", ""},
		{"", "-G1", filled + feeds},
		{"", "", "gsub: added --partition=cpu\ngsub: this sends the job to nodes that suit it; 'gsub check' says why\n"},
		{"JobSubmitPlugins=lua", "-p gpu -G1 -n1", "gsub: suggests --cpus-per-gpu=8\n" + feeds},
		{"QOSName=normal", "-G1", filled + feeds}, // nothing counts the CPUs
		{priced, "-G1", filled + "gsub: each hour is now billed 78% more; to decline, add --gsub-skip=fill\n"},
		{"AccountName=physics GrpTRESMins=cpu=90000000", "-G1 -t9", filled + "gsub: each hour is now billed 8 times as much; ...=fill\n"},
		{"PartitionName=all DefaultTime=90 DefMemPerCPU=1500; PartitionName=gpu DefaultTime=9", "-G1", "... and 2 more\n" + feeds},
	})
	advisetest.Table{}.Shows(t, summary(false), []advisetest.Row{
		{"QOSName=normal", "-G1", filled + "gsub: this uses 8 times as much fair share; to decline, add --gsub-skip=fill\n"},
	})
	advisetest.Table{Rules: "route = [{id = 'fast', to = 'cpu'}]"}.Shows(t, summary(true), []advisetest.Row{
		{"PartitionName=cpu TRESBillingWeights=CPU=10", "", "...billed 10 times as much; to decline, add --gsub-skip=fast\n"},
	})
}
