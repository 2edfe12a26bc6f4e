package fit_test

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/cluster/clustertest"
	"gsub/internal/fit"
)

func TestAJobThatPassesAQuotaByItself(t *testing.T) {
	testOutcomes(t, []row{
		{"QOSName=normal GrpTRES=cpu=8(8)", "-c8", "sure"},
		{"QOSName=normal GrpTRES=cpu=8", "-c9", "waits: the QOS normal allows at most 8 CPUs (GrpTRES), and the job needs 9"},
		{"QOSName=normal GrpTRES=cpu=8 Flags=Relative", "-c9", "sure"},
		{"AccountName=root GrpTRES=gres/gpu=2", "-G3", "waits: the account root allows at most 2 GPUs"},
		{"AccountName=biology GrpTRES=cpu=8", "-c9", "sure"},
		{"AccountName=root GrpTRES=cpu=8; QOSName=normal GrpTRES=cpu=9", "-c9", "sure"},
	})
	testOutcomes(t, []row{
		{"AccountName=root GrpTRES=cpu=8", "-c12", "sure"},
		{"AccountName=root GrpTRES=cpu=8", "-c13", "waits: ...at most 12 CPUs"},
	}, func(s *cluster.Snapshot) { s.FindQOS("normal").LimitFactor = 150 })
}

// testChanges reads a row's args as "the request + what is added", and wants what the judge says of the change.
func testChanges(t *testing.T, judge func(before, after fit.Fit) string, rows []row, edits ...func(*cluster.Snapshot)) {
	t.Helper()
	for _, r := range rows {
		s := clustertest.Build(t, clustertest.Small, r.conf)
		for _, edit := range edits {
			edit(s)
		}
		args, added, _ := strings.Cut(r.args, "+")
		if got := judge(fit.Each(s, clustertest.Request(s, args))[0], fit.Each(s, clustertest.Request(s, args+added))[0]); got != r.want {
			t.Errorf("[%s] %s:\n got %s\nwant %s", r.conf, r.args, got, r.want)
		}
	}
}

func lessens(spare bool) func(before, after fit.Fit) string {
	return func(before, after fit.Fit) string {
		allowance := before.Allowance()
		return allowance.Lessens(after, spare)
	}
}

func TestAFillUnderAQuota(t *testing.T) {
	const qos, fill = "QOSName=normal ", " -G1 -t10 + --cpus-per-gpu=4"
	testChanges(t, lessens(false), []row{
		{"", fill, ""},
		{qos + "MaxTRESPerUser=cpu=16,gres/gpu=4", fill, ""},
		{qos + "MaxTRESPerUser=cpu=15,gres/gpu=4", fill, "the QOS normal has MaxTRESPerUser=cpu=15"},
		{qos + "GrpTRES=cpu=32", fill, ""}, // enough for a job on each of the 8 GPUs
		{qos + "GrpTRES=cpu=31", fill, "the QOS normal has GrpTRES=cpu=31"},
		{qos + "GrpTRES=cpu=32(1)", fill, "the QOS normal has GrpTRES=cpu=32"},
		{qos + "GrpTRES=cpu=8", "-a 1-9%2" + fill, ""},
		{qos + "GrpTRES=cpu=8", "-a 1-9%3" + fill, "the QOS normal has GrpTRES=cpu=8"},
		{qos + "GrpTRES=cpu=8 MaxJobsPerUser=2", fill, ""},
		{qos + "GrpTRES=mem=8G", "-a 1-3" + fill, "the QOS normal has GrpTRES=mem=8192"},
		{qos + "GrpTRES=billing=8", "-a 1-3" + fill, "the QOS normal has GrpTRES=billing=8"},
		{"PartitionName=all MaxCPUsPerNode=16; " + qos + "GrpTRES=cpu=13", "-G1 -a 1 + --mincpus=16", "the QOS normal has GrpTRES=cpu=13"},
		{qos + "MaxTRESMinsPerJob=cpu=40", fill, ""},
		{qos + "MaxTRESMinsPerJob=cpu=39", fill, "the QOS normal has MaxTRESMinsPerJob=cpu=39"},
		{qos + "GrpTRESRunMins=cpu=80", "-a 1-2" + fill, ""},
		{qos + "GrpTRESRunMins=cpu=79", "-a 1-2" + fill, "the QOS normal has GrpTRESRunMins=cpu=79"},
		{qos + "GrpTRESMins=cpu=500(100)", "-a 1-10%1" + fill, ""},
		{qos + "GrpTRESMins=cpu=500(101)", "-a 1-10%1" + fill, "the QOS normal has GrpTRESMins=cpu=500"},
		{"AccountName=root GrpTRES=cpu=31", fill, "the account root has GrpTRES=cpu=31"},
	})
	testChanges(t, lessens(false), []row{{qos + "MaxTRESMinsPerJob=cpu=79", fill, "the QOS normal has MaxTRESMinsPerJob=cpu=79"}},
		func(s *cluster.Snapshot) { s.FindQOS("normal").UsageFactor = 200 })
	testChanges(t, lessens(false), []row{{qos + "GrpTRESRunMins=gres/gpu=10 GrpTRES=cpu=4", "-a 1-2" + fill, "the QOS normal has GrpTRES=cpu=4"}},
		func(s *cluster.Snapshot) { s.FindQOS("normal").UsageFactor = 50 })
}

func TestAMoveUnderAQuota(t *testing.T) {
	const qos, move = "PartitionName=cpu QOS=part; QOSName=part ", " -c2 + -p cpu"
	testChanges(t, lessens(false), []row{
		{qos + "MaxJobsPerUser=8", move, ""},
		{qos + "MaxJobsPerUser=7", move, "the QOS part has MaxJobsPerUser=7"},
		{qos + "MaxSubmitJobsPerUser=100", move, ""},
		{qos + "MaxSubmitJobsPerUser=100(1)", move, "the QOS part has MaxSubmitJobsPerUser=100"},
		{qos + "MaxSubmitJobsPerUser=100", "-a 1-101" + move, "the QOS part has MaxSubmitJobsPerUser=100"},
		{qos + "MaxJobsPerUser=2; QOSName=normal MaxJobsPerUser=2", move, ""},
		{"QOSName=normal MaxSubmitJobsPerUser=2(2) GrpTRES=cpu=2(2)", move, ""},
	})
	testChanges(t, lessens(true), []row{
		{qos + "MaxJobsPerUser=1", move, ""},
		{qos + "GrpTRES=cpu=1", move, "the QOS part has GrpTRES=cpu=1"},
		{qos + "MaxSubmitJobsPerUser=1", move, "the QOS part has MaxSubmitJobsPerUser=1"},
	})
}

func TestALimitThatTurnsOnTheNodeThatSlurmPicks(t *testing.T) {
	const move, oneNode = " + -p gpu", "QOSName=normal GrpTRES=node=1; "
	const sockets = "SelectTypeParameters=CR_Socket_Memory; NodeName=g1 Sockets=2; NodeName=g2 Sockets=8; "
	testChanges(t, lessens(false), []row{
		{oneNode + "NodeName=g2 Gres=gpu:a100:1", "-G1 -a 1-2" + move, "the QOS normal has GrpTRES=node=1"},
		{oneNode + "NodeName=g2 Gres=gpu:a100:2", "-G1 -a 1-2" + move, ""},
		{oneNode + "NodeName=g2 Gres=gpu:a100:1", "-G1" + move, ""},
		{oneNode, "-G1 -a 1-8" + move, ""},
		{sockets + "QOSName=normal GrpTRES=cpu=15", "-G1" + move, "the QOS normal has GrpTRES=cpu=15"},
		{sockets + "QOSName=normal GrpTRES=cpu=16", "-G1" + move, ""},
		{sockets + "QOSName=normal GrpTRES=cpu=15", "+ -x c1", "the QOS normal has GrpTRES=cpu=15"},
		{sockets + "QOSName=normal GrpTRESRunMins=cpu=159", "-G1 -t10" + move, "the QOS normal has GrpTRESRunMins=cpu=159"},
		{sockets + "QOSName=normal GrpTRESMins=billing=200(41)", "-t10 + -x c1", "the QOS normal has GrpTRESMins=billing=200"},
		{sockets + "QOSName=normal GrpTRESMins=billing=200(40)", "-t10 + -x c1", ""},
	})
}

func TestEnforcedBindingMayChargeWholeNodes(t *testing.T) {
	const qos, move = "PartitionName=gpu QOS=part; QOSName=part ", "-G1 -a 1-2 + -p gpu"
	testChanges(t, lessens(false), []row{
		{qos + "GrpTRES=cpu=63", move, "the QOS part has GrpTRES=cpu=63"},
		{qos + "GrpTRES=cpu=64", move, ""},
	}, func(s *cluster.Snapshot) { s.Settings.BindsGPUs = true })
}

func TestLimitsThatAreNotKnown(t *testing.T) {
	const fill, move = "-G1 + --cpus-per-gpu=4", "+ -p cpu"
	testChanges(t, lessens(false), []row{
		{"QOSName=normal", fill, "sacctmgr does not tell the job's QOS and its limits"},
		{"QOSName=normal", move, ""},
	}, func(s *cluster.Snapshot) { s.FindQOS("normal").MembersKnown = false })
	testChanges(t, lessens(false), []row{
		{"QOSName=normal; PrivateData=usage", fill, "PrivateData hides the limits of the accounts above physics"},
		{"QOSName=normal; PrivateData=usage", move, ""},
		{"QOSName=normal", fill, ""},
	}, func(s *cluster.Snapshot) { s.User.Parents = nil })
	testChanges(t, lessens(false), []row{
		{"QOSName=normal GrpTRES=cpu=999", fill, "the QOS normal has GrpTRES=cpu=999, and PrivateData hides how much of that is in use"},
		{"QOSName=normal GrpTRES=gres/gpu=9", fill, ""},
	}, func(s *cluster.Snapshot) { s.FindQOS("normal").Quotas[0].Hidden = true })
}

func TestBilling(t *testing.T) {
	const weights, twoTypes = "PartitionName=all TRESBillingWeights=", "NodeName=g2 Gres=gpu:t4:4; "
	testRows(t, func(f fit.Fit) string { return fmt.Sprint(f.Billed(), f.Billing()) }, []row{
		{"", "-c3", "false 3"},
		{"QOSName=normal", "-c3", "true 3"},
		{weights + "CPU=2,Mem=0.25G,GRES/gpu=10", "-G1 -c3 --mem=8G", "true 18"},
		{weights + "CPU=2,Mem=0.25G,GRES/gpu=10; PriorityFlags=MAX_TRES", "-G1 -c3 --mem=8G", "true 10"},
		{weights + "CPU=2,Mem=0.25G,GRES/gpu=10; PriorityFlags=MAX_TRES_GRES", "-G1 -c3 --mem=8G", "true 16"},
		{weights + "CPU=1", "-G2 --cpus-per-gpu=3", "true 6"},
		{weights + "Mem=1G", "-G2 --cpus-per-gpu=3 --mem-per-gpu=5G", "true 10"},
		{weights + "CPU=0.5", "-c3", "true 1"},
		{weights + "License/matlab=5", "", "true 0"},
		{weights + "License/matlab=5", "-L matlab", "true 5"},
		{twoTypes + weights + "GRES/gpu:a100=8,GRES/gpu:t4=2", "-G1", "true 8"},
		{twoTypes + weights + "GRES/gpu:a100=8,GRES/gpu:t4=2", "-G t4:1", "true 2"},
		{twoTypes + weights + "GRES/gpu:a100=8,GRES/gpu:t4=2", "-G1 -x g1", "true 2"},
	})
}

func TestHowManyLikeJobsANodeHolds(t *testing.T) {
	testRows(t, func(f fit.Fit) string { return fmt.Sprint(f.PerNode(f.Slots[0])) }, []row{
		{"", "-p gpu -c5", "6"},
		{"", "-p gpu -G1", "4"},
		{"", "-p gpu -G1 --mem=50G", "2"},
		{"SelectTypeParameters=CR_Core", "-p gpu -G1 --mem=50G", "4"},
		{"PartitionName=gpu MaxCPUsPerNode=12", "-p gpu -c5", "2"},
	})
}
