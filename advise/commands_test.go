package advise_test

import (
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/internal/job"
)

// under makes a row's request one of srun or salloc that starts a shell.
func under(command job.Command) func(advise.Input) string {
	return func(in advise.Input) string {
		in.Request = (&job.Request{Command: command, Slurm: in.Cluster.Slurm}).With(in.Request.InOrder()...)
		in.Grammar.Command = command
		return advisetest.Words(advise.Decide(in).Added)
	}
}

func TestAShellIsFilledWithNothingThatItInherits(t *testing.T) {
	for _, command := range []job.Command{job.Srun, job.Salloc} {
		advisetest.Table{}.Shows(t, under(command), []advisetest.Row{
			{"", "", "--partition=cpu"},
			{"", "-G1", "--partition=gpu --mincpus=8"},
			{"", "--gres=gpu:2", "--partition=gpu --mincpus=16"},
			{"", "-G2 -N1", "--partition=gpu --mincpus=16"},
			{"", "-G2 -N2", "--partition=gpu --mincpus=8"},
			{"", "-G2", "--partition=gpu"},
			{"", "-G1 -n1", "--partition=gpu"},
			{"", "-G1 -c2", "--partition=gpu"},
			{"", "-n17", ""},
			{"QOSName=normal MaxTRESPerJob=cpu=5", "-G1", "--partition=gpu --mincpus=5"},
			{"PartitionName=all DefCpuPerGPU=3", "-G1", ""},
		})
		advisetest.Table{Rules: "share = [{mem = '20G'}]"}.Shows(t, under(command), []advisetest.Row{{"", "-G1", "--partition=gpu --mincpus=8"}})
		advisetest.Table{Rules: "rule = [{id = 'r', default = {output = 'log', comment = 'c'}}]"}.Shows(t, under(command), []advisetest.Row{{"", "-p cpu", "--comment=c"}})
	}
}

func TestTheReasonForAShellsCPUs(t *testing.T) {
	advisetest.Table{Conf: advisetest.InGPU}.Shows(t, func(in advise.Input) string {
		in.Request.Command = job.Srun
		return advise.Decide(in).Added[0].Reason
	}, []advisetest.Row{{"", "--gres=gpu:1", "one a100's share..."}, {"", "--gres=gpu:2", "8 for each GPU: one a100's share..."}})
}
