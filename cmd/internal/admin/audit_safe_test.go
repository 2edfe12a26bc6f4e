package admin_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"gsub/cmd/internal/admin"
	"gsub/internal/cluster"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/release"
)

const awkwardNodes = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
EnforcePartLimits=ALL
GresTypes=gpu
NodeName=c[1-2] CPUs=16 RealMemory=64000
NodeName=g1 CPUs=32 RealMemory=128000 Gres=gpu:2
NodeName=g2 CPUs=48 RealMemory=128000 Gres=gpu:4
NodeName=d1 CPUs=32 RealMemory=128000 Gres=gpu:2
`

func partitionFields(t *testing.T, c *labtest.Cluster, name string) map[string]string {
	t.Helper()
	fields := map[string]string{}
	for word := range strings.FieldsSeq(c.MustRun(t, "scontrol", "-ao", "show", "partition", name)) {
		key, value, _ := strings.Cut(word, "=")
		fields[key] = value
	}
	return fields
}

// startable lists the requests that the controller would start: with EnforcePartLimits=ALL it refuses the rest.
func startable(t *testing.T, c *labtest.Cluster, requests []string) []string {
	t.Helper()
	return slices.DeleteFunc(slices.Clone(requests), func(request string) bool {
		return c.Run(t, "sbatch", append(strings.Fields(request), "--test-only", "--wrap=true")...).Code != 0
	})
}

func TestSafeLinesKeepEveryJobSettingAndRank(t *testing.T) {
	for name, partitions := range map[string]string{
		"a debug node, and a default with many settings": `PriorityType=priority/multifactor
			PartitionName=DEFAULT MaxNodes=1 ExclusiveUser=YES
			PartitionName=main Nodes=c[1-2],g[1-2] Default=YES MaxTime=3-0 MaxNodes=UNLIMITED ExclusiveUser=NO ` +
			`OverSubscribe=YES:2 LLN=YES GraceTime=30 OverTimeLimit=10 PriorityJobFactor=7 ` +
			`TRESBillingWeights=CPU=2,Mem=0.5G MaxMemPerNode=100000 SelectTypeParameters=CR_Core
			PartitionName=debug Nodes=d1 MaxTime=60 PriorityTier=2`,
		"a capped test partition above, and preemption": `PreemptType=preempt/partition_prio
			PreemptMode=CANCEL
			PartitionName=main Nodes=c[1-2],g[1-2] Default=YES PriorityTier=10 PreemptMode=OFF
			PartitionName=test Nodes=c[1-2],g[1-2],d1 MaxCPUsPerNode=10 MaxTime=30 PriorityTier=100
			PartitionName=low Nodes=c[1-2],g[1-2] PriorityTier=9 PreemptMode=REQUEUE`,
	} {
		t.Run(name, func(t *testing.T) {
			conf := awkwardNodes + strings.ReplaceAll(partitions, "\t", "")
			c := labtest.Start(t, lab.Config{Conf: conf, NoNodes: true})
			before := read(t, c)
			var requests []string
			for _, p := range append(before.PartitionNames(), "") {
				for _, shape := range []string{"-c1", "-c48", "-N2", "--mem=0", "-G1 -c40", "-G1 -n20", "-t4-0",
					"-s -c16"} {
					requests = append(requests, strings.TrimPrefix("-p"+p+" "+shape, "-p "))
				}
			}
			ran := startable(t, c, requests)
			lines := texts(admin.Audit(withoutRules(before), 0).Lines(admin.SlurmConf, false))
			if len(ran) < len(requests)/3 || len(ran) == len(requests) || len(lines) < 3 {
				t.Fatalf("the case shows little: %d of %d requests run, and the lines are %q",
					len(ran), len(requests), lines)
			}

			c = labtest.Start(t, lab.Config{Conf: conf, NoNodes: true, Extra: lines})
			if still := startable(t, c, ran); !slices.Equal(still, ran) {
				t.Errorf("of %q only %q still run", ran, still)
			}
			after := read(t, c)
			if again := admin.Audit(withoutRules(after), 0).Lines(admin.SlurmConf, false); len(again) > 0 {
				t.Errorf("a second audit gives %q", texts(again))
			}
			for i := range after.Partitions {
				judgePartition(t, c, before, after, &after.Partitions[i])
			}
		})
	}
}

func judgePartition(t *testing.T, c *labtest.Cluster, before, after *cluster.Snapshot, p *cluster.Partition) {
	t.Helper()
	old := before.Partition(p.Name)
	if old == nil {
		old = before.Default()
		own, model := partitionFields(t, c, p.Name), partitionFields(t, c, old.Name)
		differs := "PartitionName Default Nodes NodeSets PriorityTier TotalCPUs TotalNodes TRES"
		if p.MaxCPUsPerNode > 0 {
			differs += " MaxCPUsPerNode MaxMemPerCPU MaxMemPerNode"
		}
		for key := range strings.FieldsSeq(differs) {
			delete(own, key)
			delete(model, key)
		}
		if !maps.Equal(own, model) {
			t.Errorf("%s has\n%v, and its model\n%v", p.Name, own, model)
		}
		if slices.ContainsFunc(after.ClassesOf(p), func(class *cluster.Class) bool { return class.Nodes == "d1" }) {
			t.Errorf("%s holds the special node", p.Name)
		}
	}
	for _, q := range before.Partitions {
		if now := after.Partition(q.Name); q.Tier > old.Tier && now.Tier <= p.Tier {
			t.Errorf("%s has reached the tier of %s", p.Name, q.Name)
		}
	}
	if withoutRules(after).Preemptible(p) && !withoutRules(before).Preemptible(old) {
		t.Errorf("%s has become preemptible", p.Name)
	}
}

// In each way a CPU job takes all that is lent of a node, and a job for all its GPUs still starts.
func TestEachWayLendsCoresAndKeepsTheGPUsUsable(t *testing.T) {
	const conf = "SelectTypeParameters=CR_Core\nGresTypes=gpu\nNodeName=c1 CPUs=4\nNodeName=g1 Sockets=1 " +
		"CoresPerSocket=24 Gres=gpu:2\n" +
		"PartitionName=cpu Nodes=c1 Default=YES\nPartitionName=gpu Nodes=g1\n"
	for way, borrower := range map[admin.Way]string{
		admin.Capped: "-pleftover -c12", admin.Restricted: "-pshared -c12", admin.Preemptible: "-pscavenge -c24",
	} {
		if way == admin.Restricted && !labtest.Version().Has(release.RestrictedCores) {
			continue
		}
		t.Run(string(way), func(t *testing.T) {
			c := labtest.Start(t, lab.Config{Conf: conf, Extra: []string{lab.FastScheduler}})
			audit := func() admin.Report {
				return admin.AuditWith(withoutRules(read(t, c)), admin.Options{Lend: way, Reserve: 6})
			}
			apply(t, c, audit(), false)
			labtest.WaitFor(t, "the way to be in use", func() bool {
				report := audit()
				isRestricted := strings.Contains(c.MustRun(t, "scontrol", "show", "node", "g1"), "CoresPerGPU=6(")
				return report.Lending[0].InPlace && len(report.Lines(admin.SlurmConf, false)) == 0 &&
					(way != admin.Restricted || isRestricted)
			})
			submit := func(options string) string {
				args := append(strings.Fields(options), "-wg1", "-t5", "-o/dev/null", "--wrap=exec sleep 300")
				return c.Run(t, "sbatch", args...).JobID(t)
			}
			first := submit(borrower)
			c.WaitState(t, first, "RUNNING")
			submit(borrower)
			c.WaitState(t, submit("-pgpu --gres=gpu:2 -c12"), "RUNNING")
			if restarted := c.Job(t, first)["Restarts"] != "0"; restarted != (way == admin.Preemptible) {
				t.Errorf("the borrower was restarted: %v", restarted)
			}
		})
	}
}
