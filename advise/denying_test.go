package advise_test

import (
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/site"
)

func addedOrDenied(in advise.Input) string {
	plan := advise.Decide(in)
	if plan.Worst() == site.Deny {
		return "denied"
	}
	return advisetest.Words(plan.Added)
}

func TestAJobIsKeptOffTheNodesThatWouldDenyIt(t *testing.T) {
	advisetest.Table{
		Conf:  advisetest.InGPU + "NodeName=g2 Gres=gpu:t4:4",
		Rules: "rule = [{id = 'r', when.gpu_type = 't4', require.cpus_per_gpu = '..4', level = 'deny'}]",
	}.Shows(t, addedOrDenied, []advisetest.Row{
		{"", "-G1 -c4", ""},
		{"", "-G1 -c5", "--exclude=g2"},
		{"", "-G a100:1 -c5", ""},
		{"", "-G t4:1 -c5", "denied"},
		{"", "-G1 -c5 -x g1", "denied"},
		{"", "-G1 -c5 -w g2", "denied"},
		{"", "--gres=gpu:1 -N2 -c5", "denied"},
		{"", "-G1", "--cpus-per-gpu=4 --ntasks=1"},
	})
}

func TestCountsOfSocketsAreDeniedOnlyIfEveryReadingIs(t *testing.T) {
	advisetest.Table{Rules: "rule = [{id = 'r', require.cpus = '..8', level = 'deny'}]"}.Shows(t, addedOrDenied, []advisetest.Row{
		{"", "-p cpu --sockets-per-node=1 -c8", ""},
		{"", "-p cpu --sockets-per-node=1 -c9", "denied"},
	})
}
