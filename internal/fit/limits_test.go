package fit_test

import (
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/fit"
)

func TestLimitsOfAPartition(t *testing.T) {
	const hour = "PartitionName=all MaxTime=60; "
	testOutcomes(t, []row{
		{hour, "-t 60", "sure"},
		{hour, "-t 61", "waits: all allows at most 1 hour, and the job asks for"},
		{hour, "-t 0", "waits: ...asks for no limit"},
		{hour, "-t 90 --time-min=60", "maybe"},
		{hour, "-t 90 --time-min=61", "waits"},
		{hour + "EnforcePartLimits=ANY", "-t 90 --time-min=60", "refused"},
		{hour + "EnforcePartLimits=ALL", "-t 61", "list refused"},
		{hour + "PartitionName=all DefaultTime=90", "", "waits: ...by default"},
		{hour + "QOSName=normal Flags=PartitionTimeLimit", "-t 61", "maybe"},
		{"PartitionName=all MaxNodes=2", "-N2", "sure"},
		{"PartitionName=all MaxNodes=2", "-N3", "waits: all allows at most 2 nodes, and the job asks for 3"},
		{"PartitionName=all MaxNodes=2", "-N1-3", "waits: all allows at most 2 nodes, and the job asks for 3"},
		{"PartitionName=all MaxNodes=2", "-n65", "waits: ...at most 64 tasks"},
		{"PartitionName=all MinNodes=2", "-N2", "sure"},
		{"PartitionName=all MinNodes=2", "-N1", "waits: all takes only jobs of at least 2 nodes"},
	})
}

func TestTheTimeThatAJobGets(t *testing.T) {
	testRows(t, func(f fit.Fit) string { return f.Time.String() }, []row{
		{"", "", "UNLIMITED"},
		{"PartitionName=all MaxTime=60", "", "1:00:00"},
		{"PartitionName=all MaxTime=60 DefaultTime=10", "", "0:10:00"},
		{"PartitionName=all MaxTime=60 DefaultTime=10", "-t 20", "0:20:00"},
		{"PartitionName=all MaxTime=60; QOSName=normal MaxWall=30", "", "0:30:00"},
	})
}

func TestLimitsOfAQOS(t *testing.T) {
	const qos = "QOSName=normal "
	testOutcomes(t, []row{
		{qos + "MaxWall=60", "-t 60", "sure"},
		{qos + "MaxWall=60", "-t 61", "waits: the QOS normal allows at most 1 hour"},
		{qos + "MaxWall=60", "-t 61 --time-min=60", "maybe"},
		{qos + "MaxWall=60; PartitionName=all DefaultTime=90", "", "maybe"},
		{qos + "MaxWall=60 Flags=DenyOnLimit", "-t 61", "list refused"},
		{qos + "MaxTRESPerJob=cpu=8", "-c8", "sure"},
		{qos + "MaxTRESPerJob=cpu=8", "-c3 -n3", "waits: the QOS normal allows at most 8 CPUs for a job, and the job needs 9 CPUs"},
		{qos + "MaxTRESPerJob=cpu=8", "--exclusive", "maybe"},
		{qos + "MaxTRESPerJob=node=2", "-N2", "sure"},
		{qos + "MaxTRESPerJob=node=2", "-N3", "waits: ...at most 2 nodes"},
		{qos + "MaxTRESPerJob=mem=8G", "-N2 --mem=4G", "sure"},
		{qos + "MaxTRESPerJob=mem=8G", "-N2 --mem=5G", "waits: ...the job needs 10G of memory"},
		{qos + "MaxTRESPerJob=mem=8G", "-c3 --mem-per-cpu=3G", "waits: ...the job needs 9G of memory"},
		{qos + "MaxTRESPerJob=mem=8G", "-c8", "sure"},
		{qos + "MaxTRESPerJob=mem=8G", "-c9", "maybe"},
		{qos + "MaxTRESPerUser=gres/gpu=2", "-G2", "sure"},
		{qos + "MaxTRESPerUser=gres/gpu=2", "-G3", "waits: ...at most 2 GPUs for a user"},
		{qos + "MaxTRESPerUser=gres/gpu=2", "-n3 --gpus-per-task=1", "waits: ...needs 3 GPUs"},
		{qos + "MaxTRESPerUser=gres/gpu=2", "-G1 --exclusive", "maybe"},
		{qos + "MaxTRESPerNode=gres/gpu=2", "-N2 --gres=gpu:2", "sure"},
		{qos + "MaxTRESPerNode=gres/gpu=2", "-N2 --gres=gpu:3", "waits: ...on a node"},
		{qos + "MaxTRESPerNode=cpu=4", "-c5", "waits: ...4 CPUs on a node"},
		{qos + "MaxTRESPerJob=gres/gpu:a100=1", "-G a100:2", "waits"},
		{qos + "MaxTRESPerJob=gres/gpu:a100=1", "-G2", "maybe"},
		{qos + "MaxTRESPerJob=gres/gpu:v100=1", "-G a100:2", "sure"},
		{qos + "MaxTRESPerJob=gres/nic=1", "", "sure"},
		{qos + "MaxTRESPerJob=gres/gpu=0", "-G1", "waits: ...at most 0 of gres/gpu"},
		{qos + "MinTRESPerJob=gres/gpu=1", "-G1", "sure"},
		{qos + "MinTRESPerJob=gres/gpu=1", "", "waits: the QOS normal takes only jobs with at least 1 GPU"},
	})
	// A job that is bound to its GPUs' sockets may get more cores, and their memory.
	testOutcomes(t, []row{{qos + "MinTRESPerJob=mem=3000", "-G2 -N1 --mem-per-cpu=1000", "maybe"}},
		func(s *cluster.Snapshot) { s.Settings.BindsGPUs = true })
}

func TestWhichLimitBinds(t *testing.T) {
	const both = "PartitionName=all QOS=part; QOSName=part MaxTRESPerJob=cpu=8; QOSName=normal MaxTRESPerJob=cpu=4 "
	testOutcomes(t, []row{
		{both, "-c8", "sure"},
		{both, "-c9", "waits: the QOS part"},
		{both + "Flags=OverPartQOS", "-c5", "waits: the QOS normal"},
		{"QOSName=normal; PartitionName=all QOS=unseen", "", "maybe"},
	})
	testOutcomes(t, []row{
		{"QOSName=normal", "-c3", "waits: your account physics allows at most 2 CPUs"},
		{"QOSName=normal MaxTRESPerJob=cpu=4", "-c3", "sure"},
	}, func(s *cluster.Snapshot) { s.User.Associations[0].MaxPerJob = cluster.TRES{"cpu": 2} })
	testOutcomes(t, []row{{both, "-c9", "sure"}}, func(s *cluster.Snapshot) { s.Settings.Enforce = []string{"associations"} })
	// With its flags unread, a QOS that the user names may override the partition's.
	testOutcomes(t, []row{{both, "-c9 -q normal", "maybe"}}, func(s *cluster.Snapshot) { s.FindQOS("normal").FlagsKnown = false })
}
