package slurm

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

const (
	samplePartition = "PartitionName=gpu AllowGroups=a,b DenyAccounts=c AllowQos=ALL AllocNodes=ALL Default=YES QoS=N/A DefaultTime=NONE " +
		"MaxNodes=UNLIMITED MaxTime=2-00:00:00 MaxCPUsPerNode=UNLIMITED Nodes=r2i3n[0-1],r2i[4-7]n[0-8] PriorityTier=5 OverSubscribe=YES:4 " +
		"PreemptMode=GANG,SUSPEND State=INACTIVE SelectTypeParameters=NONE JobDefaults=DefCpuPerGPU=3,DefMemPerGPU=12500 " +
		"DefMemPerNode=UNLIMITED MaxMemPerCPU=4000 TRES=gres/gpu=154,gres/gpumem=3833258311680"
	sampleNode = "NodeName=r2i3n0 CoresPerSocket=18  CPUAlloc=4 CPUEfctv=34 CPUTot=36 AvailableFeatures=a,b Gres=gpu:4(S:0-1) GresUsed=gpu:1(IDX:0) " +
		"OS=Linux 6.1 #1 SMP  RealMemory=192000 AllocMem=8000 Sockets=2 MemSpecLimit=2000 State=MIXED ThreadsPerCore=2 Weight=1 " +
		"BootTime=None Reason=x State=DOWN CPUAlloc=5 RestrictedCoresPerGPU=9"
	sampleConf = "ClusterName=Lab # note\nselecttype = select/cons_tres SelectTypeParameters=CR_CPU\nJobSubmitPlugins=job_submit/lua,\\\n  logging\n" +
		"NodeName=n1 RealMemory=9\nPartitionName=p DefMemPerCPU=1\nEnforcePartLimits=\"ALL\"\n"
	sampleQOS = "QOS=gpu(2) GrpTRES=cpu=N(1) MaxWallPJ=120 MaxTRESPJ=cpu=8,mem=16000 MaxTRESPN= MinTRESPJ=gres/gpu=1 " +
		"Account Limits= x={MaxTRESPA=cpu=N(1)} User Limits= 0={MaxJobsPU=N(1) MaxTRESPU=cpu=N(1),gres/gpu=4(1)}"
	sampleJob = "JobId=3 JobName=a JobState=X UserId=no UserId=ann(7) GroupId=g(7) MCS_label=N/A JobState=PENDING Reason=Priority TimeLimit=01:00:00 " +
		"Partition=a,b NumNodes=1 NumTasks=4 CPUs/Task=2 MinMemoryNode=1.50G OverSubscribe=OK TresPerTask=cpu=2,gres/gpu:a100=1"
)

func TestAPartitionAndItsNode(t *testing.T) {
	settings := cluster.Settings{Unit: cluster.ByCore, DefaultMemory: job.Memory{Per: job.PerCPU, Size: 2000}}
	p, members, err := parsePartition(samplePartition, &settings, "")
	s, nodes := &cluster.Snapshot{Partitions: []cluster.Partition{p}}, classifier{members: []job.Hosts{members}}
	if err != nil || nodes.add(sampleNode) != nil {
		t.Fatal(err)
	}
	nodes.finish(s)
	want := &cluster.Snapshot{
		Partitions: []cluster.Partition{{Name: "gpu", Default: true, State: "inactive", Classes: []int{0}, Unseen: 37, MaxTime: 2 * job.Day,
			DefaultMemory: settings.DefaultMemory, MaxMemory: job.Memory{Per: job.PerCPU, Size: 4000}, CPUsPerGPU: 3, MemoryPerGPU: 12500,
			Tier: 5, Preempts: true, OverSubscribe: "YES:4", PreemptMode: cluster.PreemptOff, Unit: cluster.ByCore, AllowGroups: []string{"a", "b"}, DenyAccounts: []string{"c"}}},
		Classes: []cluster.Class{{Nodes: "r2i3n0", Count: 1, CPUs: 34, Sockets: 2, CoresPerSocket: 18, CPUsPerCore: 1, Memory: 190000, GPUSockets: 2,
			GRES: []job.GRES{{Name: "gpu", Count: 4}}, Features: []string{"a", "b"},
			Weights: cluster.Weights{}.With(1), MayBoot: true,
			Use: []cluster.Use{{Nodes: "r2i3n0", Count: 1, State: cluster.Up, CPUs: 4, Memory: 8000, GRES: []int64{1}}}}},
	}
	if loaded, err := saveAndLoad(t, s); err != nil || !reflect.DeepEqual(loaded, want) {
		t.Errorf("got %+v, %v\nwant %+v", loaded, err, want)
	}
}

func TestAPartitionWithNoNodes(t *testing.T) {
	if _, nodes, err := parsePartition("PartitionName=p Nodes=(null) State=UP TRES=(null)", &cluster.Settings{}, ""); err != nil || nodes.Len() != 0 {
		t.Errorf("%s, %v", nodes, err)
	}
}

func TestSlurmConf(t *testing.T) {
	file := confFile{folder: t.TempDir(), fields: map[string]string{}}
	if err := os.WriteFile(filepath.Join(file.folder, "lab.conf"), []byte("DefMemPerNode=500\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := file.parse(strings.NewReader(sampleConf + "Include %c.conf\n")); err != nil || !file.hasPartitions {
		t.Fatal(err)
	}
	got, err := parseSettings(&record{fields: file.fields}, job.Slurm2411)
	if err != nil || got.Unit != cluster.ByCPU || got.CountsMemory || got.SitePlugin() != "lua" || len(got.JobSubmit) != 2 ||
		got.PartitionLimits != cluster.EnforceAll || got.DefaultMemory != (job.Memory{Per: job.PerNode, Size: 500}) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAccountingRecords(t *testing.T) {
	var s cluster.Snapshot
	want := cluster.QOS{Name: "gpu", Limits: cluster.Limits{MaxWall: 120, MinPerJob: cluster.TRES{"gres/gpu": 1}, MaxPerJob: cluster.TRES{"cpu": 8, "mem": 16000}, MaxPerUser: cluster.TRES{"gres/gpu": 4}}}
	want.MembersKnown, want.Quotas = true, []cluster.Quota{{Name: "MaxTRESPerUser", Measure: cluster.AtOnce, TRES: "gres/gpu", Limit: 4}}
	err := addAssocRecord(&s, sampleQOS)
	s.QOS[0].Quotas = s.QOS[0].Quotas[:1] // whose use follows depends on who runs the test
	if err != nil || !reflect.DeepEqual(s.QOS, []cluster.QOS{want}) {
		t.Errorf("%+v, %v", s.QOS, err)
	}
	if got := parseTRES("mem=16G"); got["mem"] != 16384 {
		t.Errorf("sacctmgr's 16G is %v", got)
	}
	name, groups := parseID("uid=7(ann) gid=7(ann) groups=7(ann),513(domain users),99 context=unconfined")
	if name != "ann" || !reflect.DeepEqual(groups, []string{"ann", "domain users"}) {
		t.Errorf("%q in %q", name, groups)
	}
}

func TestAJobRecordGivesItsRequest(t *testing.T) {
	j := parseJob(sampleJob)
	var words []string
	for _, option := range j.Options {
		words = append(words, option.String())
	}
	const want = "--partition=a,b --time=01:00:00 --ntasks=4 --cpus-per-task=2 --mem=1536M --gpus-per-task=a100:1"
	if got := strings.Join(words, " "); got != want || j.User != "ann" || !j.Pending() || j.Name != "a JobState=X UserId=no" {
		t.Errorf("%+v\ngives %s", j, got)
	}
}

// FuzzQueryOutput gives each reader of a command's output the same lines. What they accept must make a valid snapshot.
func FuzzQueryOutput(f *testing.F) {
	for _, line := range []string{samplePartition, sampleNode, sampleConf, sampleQOS, sampleJob, "gpu|DenyOnLimit|cpu=4", "7_1|ann|gpu|a[1-2]|8|1:00|gres/gpu:1|N/A|N/A|a|b|"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var s cluster.Snapshot
		var facts slurmdbdAnswer
		_, _, _ = parsePartition(line, &cluster.Settings{}, "")
		_ = addAssocRecord(&s, line)
		facts.addQOS([]string{line, line, line, line}, nil)
		parseReservation(line)
		parseID(line)
		keysIn(qosRecord, line)
		_ = new(switches).add(line)
		(&cluster.Partition{Billing: line}).BillingWeights()
		parseJob(line)
		parseRunning(line)
		file := confFile{fields: map[string]string{}, files: maxIncludes} // it may include nothing
		_ = file.parse(strings.NewReader(line))
		_, _ = parseSettings(&record{fields: file.fields}, job.Slurm2411)
		var nodes classifier
		if nodes.add(line) == nil {
			nodes.finish(&s)
			s.Partitions = []cluster.Partition{{Name: "p"}}
			if _, err := saveAndLoad(t, &s); err != nil {
				t.Errorf("%q gives %+v: %v", line, s.Classes, err)
			}
		}
	})
}

func saveAndLoad(t *testing.T, s *cluster.Snapshot) (*cluster.Snapshot, error) {
	t.Helper()
	var saved bytes.Buffer
	path := filepath.Join(t.TempDir(), "saved.json")
	if err := cmp.Or(s.Save(&saved), os.WriteFile(path, saved.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return cluster.Load(path)
}
