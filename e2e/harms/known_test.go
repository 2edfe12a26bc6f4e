package harms

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

// twoNodes has a mixed default, and a partition for each of its nodes. A GPU's share is 16 CPUs.
const twoNodes = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
GresTypes=gpu
NodeName=c1 Sockets=2 CoresPerSocket=16 RealMemory=128000
NodeName=g1 Sockets=2 CoresPerSocket=32 RealMemory=512000 Gres=gpu:a100:4
PartitionName=all Nodes=ALL Default=YES DefaultTime=60
PartitionName=cpu Nodes=c1 DefaultTime=60
PartitionName=gpu Nodes=g1 DefaultTime=60`

const leftover = "PartitionName=leftover Nodes=g1 MaxCPUsPerNode=32 DefaultTime=60 MaxTime=4:00:00"

// Settings that not every release takes.
var (
	consRes           = release.Quirk{Last: 2302, Evidence: "select/cons_res exists"}
	enforcedBinding   = release.Quirk{First: 2311, Evidence: "ENFORCE_BINDING_GRES exists"}
	socketCap         = release.Quirk{First: 2302, Evidence: "MaxCPUsPerSocket exists"}
	runMinutesPerUser = release.Quirk{First: 2405, Evidence: "a QOS takes MaxTRESRunMinsPerUser and MaxTRESRunMinsPerAccount"}
)

// cliFilter returns the files of a cli_filter that runs these statements on each job's options, o.
func cliFilter(statements string) map[string]string {
	return map[string]string{"cli_filter.lua": `function slurm_cli_setup_defaults(o) return slurm.SUCCESS end
function slurm_cli_post_submit() return slurm.SUCCESS end
function slurm_cli_pre_submit(o) ` + statements + ` return slurm.SUCCESS end
`}
}

// knownHarm is a site on which an unwary change gets a job refused or stuck.
type knownHarm struct {
	site
	needs    release.Quirk
	requests []string
	run      int // how many tasks run at once under sbatch
}

func knownHarms() map[string]knownHarm {
	on := func(lines ...string) site { return site{conf: append([]string{twoNodes}, lines...)} }
	one := func(s site, request string, run int) knownHarm {
		return knownHarm{site: s, requests: []string{request}, run: run}
	}
	return map[string]knownHarm{
		"cap just below the node's size": {
			site: site{conf: []string{"SelectTypeParameters=CR_Core", "GresTypes=gpu", "NodeName=g1 CPUs=64 Gres=gpu:4",
				"PartitionName=gpu Nodes=g1 Default=YES MaxCPUsPerNode=62"}},
			requests: slices.Repeat([]string{"-G1 -t5"}, 4), run: 4,
		},
		"others hold most cores": one(site{conf: []string{twoNodes}, others: []string{"-w g1 -c56 -t600"}}, "-G1 -t60", 1),
		"cons_res":               {site: on("SelectType=select/cons_res"), needs: consRes, requests: []string{"--gres=gpu:1"}, run: 1},
		"enforced binding": {
			site: on("SelectTypeParameters=CR_Core_Memory,ENFORCE_BINDING_GRES", "NodeName=g1 Gres=gpu:a100:1",
				"#gres NodeName=g1 Name=gpu Type=a100 File=gpu0 Cores=0-31"),
			needs: enforcedBinding, requests: []string{"--gres=gpu:1"}, run: 1,
		},
		"cli_filter sets CPUs": one(site{
			conf: []string{twoNodes, "CliFilterPlugins=lua"}, files: cliFilter(`if o["gres"] then o["cpus-per-task"] = 4 end`),
		}, "--gres=gpu:1", 1),
		"account's group limit": one(on(accounts, "#sacctmgr modify account group set GrpTRES=cpu=8"), "-G1", 1),
		"user's limit and an array": one(
			on(accounts, "#sacctmgr modify qos ofjob set MaxTRESPerUser=cpu=16,gres/gpu=4"), "-q ofjob -G1 -a1-4", 4),
		"partition QOS counts jobs": one(
			on(accounts, "PartitionName=gpu QOS=ofpart", "#sacctmgr modify qos ofpart set MaxSubmitJobsPerUser=2"), "-G1 -c2 -a1-4", 4),
		"hidden parent account": one(on(accounts, "PrivateData=usage", "EnforcePartLimits=ALL", "PartitionName=cpu DenyAccounts=dept"), "-n1", 1),
		"coming reservation": one(site{
			conf: []string{twoNodes, leftover}, reservations: []string{"users=root nodes=c1 starttime=now+1hour duration=7-0 flags=maint"},
		}, "-t 5:00:00", 1),
		"association for one partition": one(site{conf: []string{twoNodes, leftover, accounts}, inPartition: "Partition=cpu"}, "-c2", 1),
		"floor on memory that is not counted": one(on(accounts, "SelectTypeParameters=CR_Core", "PartitionName=gpu QOS=ofpart",
			"#sacctmgr modify qos ofpart set MinTRESPerJob=mem=3000"), "-G1 --mem=3G", 1),
		"sharing that only the new partition grants": one(site{
			conf: []string{twoNodes, "PartitionName=gpu OverSubscribe=YES"}, others: []string{"-w g1 -c10"},
		}, "-s -G1", 1),
		"a job of the old partition that may share": one(site{
			conf: []string{twoNodes, "PartitionName=all OverSubscribe=YES"}, others: []string{"-w g1 -c10"},
		}, "-G1", 1),
		"a job of the old partition that shares": one(site{
			conf: []string{twoNodes, "PartitionName=all OverSubscribe=YES"}, others: []string{"-s -w g1 -c10"},
		}, "-G1", 1),
		"a cap that others' jobs have reached": one(site{
			conf: []string{twoNodes, "PartitionName=gpu MaxCPUsPerNode=32"}, others: []string{"-w g1 -c32"},
		}, "-G1", 1),
		"a cap that the partition's own jobs have reached": one(site{
			conf: []string{twoNodes, "PartitionName=gpu MaxCPUsPerNode=32"}, others: []string{"-p gpu -G1 -c32"},
		}, "-G1", 1),
		"a cap that is nearly reached": one(site{
			conf: []string{twoNodes, "PartitionName=gpu MaxCPUsPerNode=32"}, others: []string{"-p gpu -G1 -c30"},
		}, "-p gpu -G1", 1),
		"all partitions, with further nodes": one(on("JobSubmitPlugins=all_partitions",
			"NodeName=h1 Sockets=2 CoresPerSocket=6 RealMemory=96000 Gres=gpu:v100:2", "PartitionName=all Nodes=c1,g1",
			"PartitionName=debug Nodes=h1 DefaultTime=60"), "-G1 -c2 -a1-6", 6),
		"all partitions, with smaller defaults": one(on(accounts, "JobSubmitPlugins=all_partitions", "PartitionName=all DefMemPerGPU=12000",
			"#sacctmgr modify qos normal set GrpTRES=mem=27000"), "-G1 -a1-3", 3),
		"whole sockets": one(on("SelectTypeParameters=CR_Socket_Memory",
			"NodeName=h1 Sockets=2 CoresPerSocket=6 RealMemory=96000 Gres=gpu:v100:2", "PartitionName=gpu Nodes=g1,h1"), "--gres=gpu:2 -a1-3", 3),
		"a new node whose sockets outgrow its memory": one(on("SelectTypeParameters=CR_Socket_Memory", "NodeName=c1 CoresPerSocket=4",
			"NodeName=c2 Sockets=2 CoresPerSocket=8 RealMemory=24000 Weight=0", "PartitionName=all Nodes=c1,g1",
			"PartitionName=cpu Nodes=c[1-2]"), "-n4", 1),
		"default memory for each GPU, beside stated memory": one(site{
			conf: []string{twoNodes, "PartitionName=gpu DefMemPerGPU=12000"}, others: []string{"-w g1 --mem=505000"},
		}, "-G1 --mem=2G", 1),
		"a cap on sockets that others' jobs have reached": {
			site:  site{conf: []string{twoNodes, "PartitionName=gpu MaxCPUsPerSocket=3"}, others: []string{"-w g1 -c40"}},
			needs: socketCap, requests: []string{"-G1 -c1"}, run: 1,
		},
		"an array whose second node is nearly full": one(site{
			conf:   []string{twoNodes, "NodeName=h1 Sockets=2 CoresPerSocket=6 RealMemory=96000 Gres=gpu:a100:2", "PartitionName=gpu Nodes=g1,h1"},
			others: []string{"-w h1 -c10"},
		}, "-N2 --gres=gpu:1 -a1-2", 2),
		"one node for a job, and smaller CPU nodes": one(on(accounts, "NodeName=c2 Sockets=2 CoresPerSocket=16 RealMemory=128000",
			"PartitionName=cpu Nodes=c[1-2]", "#sacctmgr modify qos normal set MaxTRESPerJob=node=1"), "-n48", 1),
		// Slurm drops a DefaultTime that is past the MaxTime, so the job has none.
		"a default time that a budget lowers": one(on(accounts, "AccountingStorageEnforce=associations,limits,qos,safe",
			"PartitionName=all DefaultTime=2-0 MaxTime=8:00:00", "PartitionName=gpu DefaultTime=10",
			"#sacctmgr modify qos normal set GrpWall=50"), "-G1", 1),
		"a node with too few idle GPUs": one(site{
			conf:   []string{twoNodes, "NodeName=h1 Sockets=2 CoresPerSocket=32 RealMemory=512000 Gres=gpu:a100:4", "PartitionName=gpu Nodes=g1,h1"},
			others: []string{"-w g1 --gres=gpu:3"},
		}, "-G2 -N1", 1),
		"the system's cores and a cap": one(on("NodeName=g1 CoreSpecCount=2", "PartitionName=gpu MaxCPUsPerNode=60"), "--gres=gpu:4", 1),
		"partition list too long":      one(manyPartitions(), "-G1", 1),
		"oversubscription":             one(on("PartitionName=all OverSubscribe=YES"), "-a1-8 -s -c16 --mem=1G", 8),
	}
}

// manyPartitions has GPU partitions whose names, as a list, are longer than the 1,024 bytes that Slurm takes.
func manyPartitions() site {
	s := site{conf: []string{"GresTypes=gpu", "SelectTypeParameters=CR_Core", "PrivateData=cloud", "SlurmdTimeout=0",
		"SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=30000", "ResumeTimeout=30000",
		"NodeName=c1 CPUs=8 State=CLOUD", "NodeName=g[1-30] CPUs=32 Gres=gpu:4 State=CLOUD", "PartitionName=all Nodes=ALL Default=YES"}}
	for i := 1; i <= 30; i++ {
		s.conf = append(s.conf, fmt.Sprintf("PartitionName=gpu-nodes-of-the-north-hall-in-rack-%d Nodes=g%[1]d", i))
	}
	return s
}

func TestKnownHarms(t *testing.T) {
	t.Parallel()
	cases := knownHarms()
	maps.DeleteFunc(cases, func(_ string, c knownHarm) bool { return !labtest.Version().MayHave(c.needs) })
	sideBySide(t, slices.Sorted(maps.Keys(cases)), func(t *testing.T, name string) {
		c := cases[name]
		c.open(t).bothRun(c.run, c.requests...)
	})
}

// bothRun requires that so many tasks run at once under sbatch, and with no loss under gsub.
func (v *venue) bothRun(tasks int, requests ...string) {
	v.t.Helper()
	var submissions [][]string
	for _, request := range requests {
		submissions = append(submissions, sleeping(judged, request))
	}
	plain := v.try(tasks, "sbatch", submissions...)
	if len(plain.started) != tasks {
		v.t.Fatalf("%q under sbatch: %s; want %d started", requests, plain, tasks)
	}
	routed := v.try(tasks, v.gsub, submissions...)
	if lost := loss(plain, routed); len(routed.started) < tasks || lost != "" {
		v.t.Fatalf("%q under gsub: %s %s\nunder sbatch: %s", requests, routed, lost, plain)
	}
}

func TestCPUJobsStayOutOfACappedGPUPartition(t *testing.T) {
	t.Parallel()
	v := site{conf: []string{"SelectTypeParameters=CR_Core", "GresTypes=gpu",
		"NodeName=c1 CPUs=8", "NodeName=g1 CPUs=16 Gres=gpu:1", "NodeName=h1 CPUs=64 Gres=gpu:4",
		"PartitionName=all Nodes=c1,g1 Default=YES", "PartitionName=cpu Nodes=c1", "PartitionName=gpu Nodes=h1 MaxCPUsPerNode=62"}}.open(t)
	v.run(v.gsub, sleeping("running", "-a1-9 -c8 -t5")...).JobID(t)
	array := v.settle("running")
	if f := v.try(1, "sbatch", sleeping(judged, "-p gpu -G1 -c8 -t5")); len(f.started) == 0 {
		t.Errorf("the GPU job: %s\nthe CPU jobs: %s", f, array)
	}
}

func TestAnOldSnapshotAddsNothing(t *testing.T) {
	t.Parallel()
	v := site{conf: []string{twoNodes, leftover}}.open(t)
	slow := v.write("slow/scontrol", fmt.Sprintf("#!/bin/sh\nsleep 0.3\nexec %s/bin/scontrol \"$@\"\n", v.Dir))
	v.env = []string{
		"GSUB_SITE=" + v.write("site.toml", "version = 1\ncache_lifetime = \"2s\"\n"),
		"PATH=" + filepath.Dir(slow) + ":" + v.Dir + "/bin:" + os.Getenv("PATH"),
	}
	labtest.WaitFor(t, "a snapshot that names leftover", func() bool {
		added, _ := v.added("-c2")
		return slices.Contains(added, "--partition=cpu,leftover")
	})
	v.MustRun(t, "scontrol", "delete", "PartitionName=leftover")
	time.Sleep(2 * time.Second) // the lifetime
	v.bothRun(1, "-c2")
}
