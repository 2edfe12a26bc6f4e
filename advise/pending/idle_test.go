package pending

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
)

func whyOf(s *cluster.Snapshot, args string) (d Diagnosis, commands string) {
	d = Explain(s, nil, &cluster.Job{ID: "7", Reason: "Resources", Options: clustertest.Request(s, args).InOrder()})
	for _, remedy := range append(d.Remedies, Remedy{Command: d.Unroute}) {
		if remedy.Command != "" {
			commands += strings.TrimPrefix(remedy.Command, "scontrol update JobId=7") + ";"
		}
	}
	return d, commands
}

func TestWhyCountsTheCoresThatRoutingWithholds(t *testing.T) {
	const full, lender = "NodeName=c[1-2] CPUAlloc=16", "PartitionName=spare Nodes=g[1-2] MaxCPUsPerNode=16 MaxTime=240"
	for _, c := range []struct{ conf, args, want string }{
		{full, "-p cpu -c16", "64 g[1-2] Partition=all;"},
		{full, "-p all -x g[1-2] -c16", "64 g[1-2] Partition=all ExcNodeList=;"},
		{full + "; NodeName=g1 CPUAlloc=20", "-p cpu -c16", "32 g2 Partition=all;"},
		{full + "; NodeName=g[1-2] CPUAlloc=20", "-p cpu -c16", "0 "},
		{"", "-p cpu -c16", "0 "},
		{full, "-p all -x c1,g1,g2 -c16 --gsub-off -w c2", "0 "},
		{full + ";" + lender, "-p cpu -c16 -t 600", "64 g[1-2] TimeLimit=4:00:00 Partition=spare,cpu; Partition=all;"},
		{full + ";" + lender, "-p cpu -c4 -t 60 --mem=60G", "64 g[1-2] MinMemoryNode=16384 Partition=spare,cpu; Partition=all;"},
		{full + "; PreemptType=preempt/partition_prio; PartitionName=low Nodes=g[1-2] PreemptMode=REQUEUE;" +
			"PartitionName=all PriorityTier=2; PartitionName=cpu PriorityTier=2; PartitionName=gpu PriorityTier=2", "-p cpu -c16",
			"64 g[1-2] Requeue=1 Partition=low,cpu; Partition=all;"},
		{full + ";" + lender, "-p cpu -c16 -t 60", "0  Partition=spare,cpu;"}, // routing would have added spare
	} {
		d, commands := whyOf(clustertest.Build(t, clustertest.Small, c.conf), c.args)
		if got := fmt.Sprint(d.Withheld, " ", d.WithheldNodes, commands); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.args, c.conf, got, c.want)
		}
	}
}

func TestWhyNamesAReservationThatHoldsTheJob(t *testing.T) {
	for _, c := range []struct {
		conf, nodes, args, want string
	}{
		{"", "c[1-2]", "-p cpu -t 600", "maint false TimeLimit=1:58:00;"},
		{"", "c[1-2]", "-p cpu -t 60", " true"},
		{"", "c1", "-p cpu -t 600", " true"},
		{"NodeName=c2 CPUAlloc=16", "c1", "-p cpu -t 600", "maint false TimeLimit=1:58:00;"},
		{"NodeName=c[1-2] CPUAlloc=16", "c1", "-p cpu -t 600", " false"},
		{"NodeName=c[1-2] CPUAlloc=16", "c[1-2]", "-p cpu -t 600", "maint false"},
	} {
		s := clustertest.Build(t, clustertest.Small, c.conf, "NodeName=g[1-2] CPUAlloc=32")
		s.Reservations = []cluster.Reservation{{Name: "maint", Nodes: c.nodes, From: s.Taken.Add(2 * time.Hour), Until: s.Taken.Add(9 * time.Hour)}}
		d, commands := whyOf(s, c.args)
		if got := fmt.Sprint(d.Reservation, " ", d.FitsNow, commands); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
