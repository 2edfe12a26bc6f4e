package slurm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gsub/internal/cluster"
)

// siteOf reads a cluster with one node from a slurm.conf and the lines of scontrol show partition, and saves and loads it.
func siteOf(t *testing.T, conf string, qos []cluster.QOS, partitions ...string) *cluster.Snapshot {
	t.Helper()
	file := confFile{fields: map[string]string{}}
	if err := file.parse(strings.NewReader(conf)); err != nil {
		t.Fatal(err)
	}
	settings, err := parseSettings(&record{fields: file.fields}, 2411)
	if err != nil {
		t.Fatal(err)
	}
	s := &cluster.Snapshot{Settings: settings, QOS: qos}
	var nodes classifier
	for _, line := range partitions {
		p, members, err := parsePartition("PartitionName="+line+" State=UP Nodes=r2i3n0", &s.Settings, file.fields[inheritedKey])
		if err != nil {
			t.Fatal(err)
		}
		s.Partitions, nodes.members = append(s.Partitions, p), append(nodes.members, members)
	}
	if err := nodes.add(sampleNode); err != nil {
		t.Fatal(err)
	}
	nodes.finish(s)
	if s, err = saveAndLoad(t, s); err != nil {
		t.Fatal(err)
	}
	return s
}

func stopped(s *cluster.Snapshot, partition, qos string, nodes int) (changes, setting string) {
	var names []string
	for _, change := range []cluster.Change{cluster.MoveTo, cluster.MoveFrom, cluster.Exclude, cluster.Fill, cluster.Lend, cluster.Borrow} {
		if hold := s.HoldOn(change, s.Partition(partition), qos, nodes); hold != nil {
			names, setting = append(names, string(change)), hold.Setting
		}
	}
	return strings.Join(names, " "), setting
}

func TestASettingHoldsBackOnlyWhatItBearsOn(t *testing.T) {
	const all = "move-to move-from exclude fill"
	for _, c := range []struct {
		conf, partition string
		nodes           int
		want, setting   string
	}{
		{conf: "SelectTypeParameters=CR_Core,CR_Pack_Nodes", nodes: 1},
		{conf: "SelectTypeParameters=CR_Core,CR_Pack_Nodes", nodes: 2, want: "fill", setting: "SelectTypeParameters=CR_Pack_Nodes"},
		{conf: "SelectType=select/cons_tres SelectTypeParameters=cr_core_memory,CR_LLN PrivateData=jobs,usage PriorityFlags=MAX_TRES"},
		{conf: "CliFilterPlugins=cli_filter/user_defaults SchedulerParameters=bf_continue,stale_word PreemptType=preempt/qos"},
		{conf: "KeyOfALaterRelease=yes", partition: "AnotherOne=7"},
		{conf: "SelectType=select/cons_res", want: "fill", setting: "SelectType=select/cons_res"},
		{conf: "SelectTypeParameters=CR_Core,CR_Novel", want: "fill", setting: "SelectTypeParameters=CR_Novel"},
		{conf: "CliFilterPlugins=syslog,lua", want: all, setting: "CliFilterPlugins=lua"},
		{conf: "CliFilterPlugins=cli_filter/ours", want: all, setting: "CliFilterPlugins=cli_filter/ours"},
		{conf: "MCSPlugin=mcs/group MCSParameters=ondemand,ondemandselect:a|b"},
		{conf: "MCSPlugin=mcs/group MCSParameters=enforced,select:a|b", want: "lend", setting: "MCSParameters=select:a|b"},
		{conf: "AccountingStorageEnforce=limits,budgets", want: "move-to fill", setting: "AccountingStorageEnforce=budgets"},
		{conf: "PreemptExemptTime=00:05:00 PreemptParameters=reorder_count=2", partition: "GraceTime=120 PreemptMode=REQUEUE"},
		{conf: "PreemptExemptTime=-1"},
		{conf: "PreemptExemptTime=1:00:00", want: "borrow", setting: "PreemptExemptTime=1:00:00"},
		{conf: "PreemptParameters=min_exempt_priority=9", want: "borrow", setting: "PreemptParameters=min_exempt_priority=9"},
		{partition: "GraceTime=3600 PreemptMode=REQUEUE", want: "borrow", setting: "PartitionName=p GraceTime=3600"},
		{conf: "OverTimeLimit=10"},
		{conf: "OverTimeLimit=10", partition: "OverTimeLimit=UNLIMITED"},
		{conf: "OverTimeLimit=10", partition: "OverTimeLimit=0", want: "move-to", setting: "PartitionName=p OverTimeLimit=0"},
		{partition: "OverSubscribe=FORCE:4 PreemptMode=GANG,SUSPEND Alternate=q"},
		{partition: "PreemptMode=MIGRATE", want: "move-to", setting: "PartitionName=p PreemptMode=MIGRATE"},
		{partition: "State=DRAIN Alternate=q", want: "move-from exclude fill", setting: "PartitionName=p Alternate=q"},
		{partition: "Topology=racks", nodes: 1},
		{partition: "Topology=racks", nodes: 3, want: "move-to exclude", setting: "PartitionName=p Topology=racks"},
	} {
		s := siteOf(t, c.conf, nil, "q Default=YES", "p "+c.partition)
		if got, setting := stopped(s, "p", "", c.nodes); got != c.want || setting != c.setting {
			t.Errorf("%s %s: %q stops %q; want %q to stop %q", c.conf, c.partition, setting, got, c.setting, c.want)
		}
		if got, _ := stopped(s, "q", "", c.nodes); c.partition != "" && got != "" {
			t.Errorf("%s stops %q in another partition", c.partition, got)
		}
	}
}

func TestAPluginThatPicksThePartitionHoldsBackOnlyTheDefault(t *testing.T) {
	for plugin, want := range map[string]string{"partition": "move-from exclude fill", "all_partitions": "fill", "throttle": ""} {
		s := siteOf(t, "JobSubmitPlugins=job_submit/"+plugin, nil, "usual Default=YES", "named")
		usual, _ := stopped(s, "usual", "", 1)
		if named, _ := stopped(s, "named", "", 1); usual != want || named != "" {
			t.Errorf("%s stops %q in the default and %q elsewhere, want %q", plugin, usual, named, want)
		}
	}
}

func TestAQOSFlagHoldsBackOnlyItsJobs(t *testing.T) {
	s := siteOf(t, "", []cluster.QOS{{Name: "normal", Flags: []string{"DenyOnLimit"}}, {Name: "odd", Flags: []string{"NoDecay", "Novel"}}}, "p", "q QoS=odd")
	for _, c := range [][3]string{{"p", "normal", ""}, {"p", "odd", "QOS odd Flags=Novel"}, {"q", "normal", "QOS odd Flags=Novel"}} {
		if _, setting := stopped(s, c[0], c[1], 1); setting != c[2] {
			t.Errorf("QOS %s in %s is held by %q, want %q", c[1], c[0], setting, c[2])
		}
	}
}

func TestAReservationsUnlistedFlagHoldsBackOnlyItsPartitions(t *testing.T) {
	s := &cluster.Snapshot{
		Classes:    []cluster.Class{{Nodes: "a[1-2]", Count: 2}, {Nodes: "b1", Count: 1}},
		Partitions: []cluster.Partition{{Name: "a", Classes: []int{0}}, {Name: "b", Classes: []int{1}}},
		Reservations: []cluster.Reservation{{Name: "odd", Nodes: "a2", Flags: []string{"MAINT", "NOVEL"}},
			{Name: "usual", Nodes: "b1", Flags: []string{"PURGE_COMP=00:05:00", "SPEC_NODES"}}},
	}
	findHolds(s)
	if got, setting := stopped(s, "a", "", 1); got != "move-to move-from exclude" || setting != "ReservationName=odd Flags=NOVEL" {
		t.Errorf("%q stops %q", setting, got)
	}
	if got, setting := stopped(s, "b", "", 1); got != "" {
		t.Errorf("%q stops %q", setting, got)
	}
}

func TestACopyOfAPartitionUndoesWhatItWouldInherit(t *testing.T) {
	s := siteOf(t, "PartitionName=DEFAULT MaxTime=60 LLN=YES AllowGroups=a Nodes=x", nil,
		"p MaxTime=UNLIMITED MaxNodes=UNLIMITED LLN=NO RootOnly=NO AllowGroups=b GraceTime=30 OverTimeLimit=0 SelectTypeParameters=NONE")
	if got, want := strings.Join(s.Partitions[0].Other, " "), "MaxTime=UNLIMITED LLN=NO GraceTime=30 OverTimeLimit=0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTermsOfASiteAndAPartition(t *testing.T) {
	s := siteOf(t, "PreemptType=preempt/partition_prio PrivateData=Job,usage PriorityFlags=max_tres MaxArraySize=50\n"+
		"SelectTypeParameters=CR_Core,ENFORCE_BINDING_GRES", nil,
		"p PreemptMode=GANG,SUSPEND PriorityJobFactor=7 TRESBillingWeights=CPU=1.5,Mem=0.25G,GRES/gpu:a100=8,License/x=2K", "q PreemptMode=GANG")
	set, p := s.Settings, s.Partitions[0]
	got := fmt.Sprintf("%v %v %v %v %v %v %v", set.PrivateData, set.PriorityFlags, set.MaxArraySize, set.BindsGPUs, p.JobFactor, p.PreemptMode,
		s.Partitions[1].PreemptMode)
	if want := "[jobs usage] [MAX_TRES] 50 true 7 suspend off"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	want := map[string]float64{"cpu": 1.5, "mem": 0.25 / 1024, "gres/gpu:a100": 8, "license/x": 2.0 / 1024}
	if !maps.Equal(p.BillingWeights(), want) || s.Partitions[1].BillingWeights() != nil {
		t.Errorf("got the weights %v, want %v", p.BillingWeights(), want)
	}
}

func TestGPUSockets(t *testing.T) {
	for gres, want := range map[string]int{"gpu:4": 0, "gpu:a:1(S:1),nic:1(S:0)": 1, "gpu:a:2(S:0),gpu:b:2(S:0-1,3)": 3} {
		if got := gpuSockets(gres); got != want {
			t.Errorf("%s: %d, want %d", gres, got, want)
		}
	}
}

func TestOnlyATreeWithOneRootJoinsEveryNode(t *testing.T) {
	const leaves = "SwitchName=a Level=0 Nodes=n[1-2]\nSwitchName=b Level=0 Nodes=n3,g1\n"
	for text, want := range map[string]bool{
		"": true, leaves: false, leaves + "SwitchName=top Level=1 Nodes=g1,n[1-3] Switches=a,b": true, "BlockName=a Nodes=n[1-4]": false,
	} {
		var tree switches
		if err := eachLine(strings.NewReader(text), tree.add); err != nil || tree.joined() != want {
			t.Errorf("%q: joined is %v, %v", text, tree.joined(), err)
		}
	}
}

func TestOnlyNewKeysAreUnlisted(t *testing.T) {
	for _, c := range []struct {
		kind       recordKind
		line, want string
	}{
		{confRecord, "SlurmctldHost[0]   = a(b)", ""}, {confRecord, "SelectType = select/x", ""}, {confRecord, "Novel    = a=1 b=2", "Novel"},
		{partitionRecord, samplePartition + " Novel=1", "Novel"}, {nodeRecord, sampleNode + " Free=text", ""},
		{qosRecord, sampleQOS + " ann(7)={NovelPU=N(1) MaxJobsPU=1}", "NovelPU"},
	} {
		unlisted := slices.DeleteFunc(keysIn(c.kind, c.line), func(key string) bool { return isListed(c.kind, key) })
		if got := strings.Join(unlisted, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
}

func TestTheExampleOfEachDoubtIsFound(t *testing.T) {
	for _, doubt := range cluster.Doubts() {
		conf, partitions := doubt.Example, []string{"usual Default=YES OverTimeLimit=10"}
		var qos []cluster.QOS
		if line, isPartition := strings.CutPrefix(conf, "PartitionName="); isPartition {
			conf, partitions = "", append(partitions, line)
		} else if flags, isQOS := strings.CutPrefix(conf, "QOS normal Flags="); isQOS {
			conf, qos = "", []cluster.QOS{{Name: "normal", Flags: []string{flags}}}
		}
		s := siteOf(t, conf, qos, partitions...)
		if name, isFederation := strings.CutPrefix(conf, "Federation="); isFederation { // sacctmgr tells it
			s.User.Federation = name
			findHolds(s)
		}
		if strings.HasPrefix(conf, "TopologyPlugin=") { // the controller tells whether the network is split
			s.Settings.Holds = confHolds(&record{fields: map[string]string{splitKey: conf}})
		}
		if !slices.ContainsFunc(s.Holds(), func(h cluster.Hold) bool { return h.ID() == doubt.ID }) {
			t.Errorf("%s: %s gives %+v", doubt.ID, doubt.Example, s.Holds())
		}
	}
}
