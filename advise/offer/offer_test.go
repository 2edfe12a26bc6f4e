package offer_test

import (
	"fmt"
	"testing"

	"gsub/advise"
	"gsub/advise/advisetest"
	"gsub/advise/offer"
)

func TestWhatANewScriptMustState(t *testing.T) {
	stated := func(in advise.Input) string {
		o := offer.Best(in)
		text := fmt.Sprintf("[%s] %s", advisetest.Words(o.Stated), o.Worst())
		for _, change := range o.Stated {
			text += ": " + change.Reason
		}
		return text
	}
	const cpuOnly = "PartitionName=all Nodes=c[1-2]; "
	advisetest.Table{}.Shows(t, stated, []advisetest.Row{
		{"", "-G1", "[] off"},
		{"", "-G9", "[] error"},
		{"", "-p cpu -G1", "[] error"},
		{cpuOnly, "-G1", "[--partition=gpu] off: the default partition cannot run this GPU job..."},
		{"PartitionName=all Default=NO", "", "[--partition=cpu] off: the cluster has no default partition"},
		{"PartitionName=all Nodes=g[1-2]", "", "[--partition=cpu] off: it suits this job better than the default, all"},
		{cpuOnly + "PartitionName=gpu OverSubscribe=EXCLUSIVE", "-G4", "[--partition=gpu] ...gpu hands out whole nodes"},
		{cpuOnly + "PreemptType=qos; PartitionName=gpu PreemptMode=CANCEL", "-G1", "[--partition=gpu] ...may stop this one at any time"},
	})
	twoQOS := func(in advise.Input) string {
		in.Cluster.User.Associations[0].QOS = []string{"long", "normal"}
		return stated(in)
	}
	advisetest.Table{Conf: "QOSName=normal MaxWall=60; QOSName=long MaxWall=600"}.Shows(t, twoQOS, []advisetest.Row{
		{"", "-t 60", "[] off"},
		{"", "-t 61", "[--qos=long] off: your default QOS does not admit this job"},
		{"", "-t 601", "[] error"},
	})
}

func TestWhatAnOfferProposes(t *testing.T) {
	advisetest.Table{}.Shows(t, func(in advise.Input) string {
		o := offer.Best(in)
		cpus, memory := o.FairShare()
		free, total := o.FreeGPUs()
		return fmt.Sprintf("-c%d --mem=%v, %d of %d GPUs free", cpus, memory, free, total)
	}, []advisetest.Row{
		{"", "-c2", "-c1 --mem=8G, 0 of 0 GPUs free"},
		{"", "--gres=gpu:2", "-c16 --mem=64G, 8 of 8 GPUs free"},
		{"", "--gres=gpu:2 -N1 -n2", "-c8 --mem=64G, 8 of 8 GPUs free"},
		{advisetest.Lends, "-G1", "-c6 --mem=24G, 8 of 8 GPUs free"},
		{"PartitionName=gpu MaxMemPerCPU=2G", "-p gpu -G1", "-c8 --mem=16G, ..."},
		{"SelectTypeParameters=CR_Core", "-G1", "-c8 --mem=0M, ..."},
		{"NodeName=g1 CPUAlloc=32 GresUsed=1", "-G1", "..., 4 of 8 GPUs free"},
		{"NodeName=g1 Gres=gpu:a100:2,gpu:t4:2", "-G t4:1", "..., 2 of 2 GPUs free"},
	})
}

func TestWhatWouldStartSooner(t *testing.T) {
	const twoTypes = "NodeName=g1 Gres=gpu:a100:4 GresUsed=4; NodeName=g2 Gres=gpu:t4:4; "
	advisetest.Table{}.Shows(t, func(in advise.Input) (text string) {
		for _, alternative := range offer.Sooner(in, false) {
			text += fmt.Sprint(alternative.Kind, alternative.Options, ";")
		}
		return text
	}, []advisetest.Row{
		{twoTypes, "--gres=gpu:a100:2", "gpu-type[--gres=gpu:t4:2];"},
		{twoTypes, "-G a100:1", "gpu-type[--gpus=t4:1];"},
		{twoTypes, "-G t4:1", ""},
		{twoTypes, "-G a100:1 --hold", ""},
		{twoTypes + "NodeName=g2 GresUsed=4", "-G a100:1", ""},
		{twoTypes + "NodeName=g1 GresUsed=1", "--gres=gpu:a100:4", "gpu-type[--gres=gpu:t4:4];fewer-gpus[--gres=gpu:a100:3];"},
		{twoTypes + "PartitionName=gpu Nodes=g1; PartitionName=all Nodes=c[1-2]; PartitionName=small Nodes=g2", "-p gpu -G a100:1",
			"gpu-type[--gpus=t4:1 --partition=small];"},
		{"NodeName=g[1-2] GresUsed=3", "--gres=gpu:2", "fewer-gpus[--gres=gpu:1];"},
		{"NodeName=g[1-2] GresUsed=2 CPUAlloc=16", "--gres=gpu:4 -c32", "fewer-gpus[--gres=gpu:2 --cpus-per-task=16];"},
		{"NodeName=g[1-2] GresUsed=3", "--gres=gpu:9", ""}, // it can never start, which is another matter
		{"NodeName=c[1-2] CPUAlloc=1", "-p cpu --exclusive", "not-exclusive[];"},
		{"NodeName=c[1-2] CPUAlloc=16", "-p cpu --exclusive", ""},
		{"NodeName=c[1-2] CPUAlloc=1; PartitionName=cpu OverSubscribe=EXCLUSIVE", "-p cpu --exclusive", ""},
	})
}
