package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/lab"
	"gsub/internal/lab/labtest"
	"gsub/internal/slurm"
)

const twoOfEach = `SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
GresTypes=gpu
NodeName=c[1-2] CPUs=8 RealMemory=64000
NodeName=g[1-2] CPUs=16 RealMemory=64000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES DefaultTime=60
PartitionName=cpu Nodes=c[1-2] DefaultTime=60
PartitionName=gpu Nodes=g[1-2] DefaultTime=60 PriorityTier=2
`

// A new release fails here until each of its new keys is in internal/cluster/keys*.go.
func TestEveryKeyThatSlurmPrintsIsAccountedFor(t *testing.T) {
	r := rigOf(t, lab.Config{Layout: "qos", NoNodes: true, SharedDatabase: true, Extra: []string{
		"PriorityType=priority/multifactor", "SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=30000",
		"PartitionName=gpu TRESBillingWeights=CPU=1 DenyQos=normal Alternate=teaching CpuBind=core"}})
	r.MustRun(t, "scontrol", "create", "reservation", "users="+r.Owner().Name, "starttime=now+1day", "duration=60", "nodes=cpu1", "flags=daily")
	r.MustRun(t, "sbatch", "--hold", "--wrap=true") // a QOS lists its users' limits once they have a job
	for _, entry := range r.Env() {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" || name == "SLURM_CONF" {
			t.Setenv(name, value)
		}
	}
	if keys := (slurm.Commands{}).UnlistedKeys(t.Context(), &cluster.Settings{Accounting: true}); len(keys) > 0 {
		t.Errorf("Slurm %v prints %q", r.Slurm, keys)
	}

	// No release at hand has a key that gsub lacks, so a wrapper adds one to each record.
	genuine := r.Command("scontrol").Path
	newer := r.write(t, "newer/scontrol", "#!/bin/sh\n"+genuine+` "$@" | sed -E 's/^(PartitionName|NodeName|QOS)=[^ ]*/& Novel=1/; s/^ClusterName  /Novel = 1\n&/;`+
		` s/ Duration=/ Novel=1&/; s/ DefAssoc=/ Novel=1&/'`)
	later := labtest.Options{Env: []string{"PATH=" + strings.TrimSuffix(newer, "/scontrol") + ":" + r.Dir + "/bin:/usr/bin:/bin"}}
	doctorSays(t, r, later, 0, "settings none holds gsub back",
		"slurm.conf Novel, partition Novel, node Novel, reservation Novel, association Novel, QOS Novel")
}

func TestOnlyASplitNetworkHoldsBackJobsOfSeveralNodes(t *testing.T) {
	const leaves = "SwitchName=a Nodes=c1,g1\nSwitchName=b Nodes=c2,g2\n"
	for topology, wide := range map[string]string{leaves: "", leaves + "SwitchName=top Switches=a,b\n": "--partition=cpu"} {
		r := rigOf(t, lab.Config{Conf: twoOfEach + "TopologyPlugin=topology/tree", NoNodes: true, Files: map[string]string{"topology.conf": topology}})
		for request, want := range map[string]string{"-N2": wide, "-n12": wide, "-c2": "--partition=cpu", "-G1": "--partition=gpu --cpus-per-gpu=8 --ntasks=1"} {
			if got := r.check(t, labtest.Options{}, request, "--wrap=true").added(); got != want {
				t.Errorf("%s%s: gsub adds %q, want %q", topology, request, got, want)
			}
			r.Run(t, r.gsub, request, "--hold", "--wrap=true").JobID(t)
		}
		if refused := r.Run(t, "sbatch", "-N2", "-pcpu", "--test-only", "--wrap=true").Code != 0; refused != (wide == "") {
			t.Errorf("%sSlurm refuses the routed job: %v", topology, refused)
		}
		if wide == "" {
			doctorSays(t, r, labtest.Options{}, 0, "note settings TopologyPlugin=topology/tree: no routing", "for jobs of several nodes")
		}
	}
}

func TestASettingHoldsBackItsChangeAndIsNamed(t *testing.T) {
	const filled, lent = "--partition=gpu --cpus-per-gpu=4 --ntasks=1", "--partition=cpu,leftover"
	for _, test := range []struct{ conf, cpuJob, gpuJob, named string }{
		{"PriorityType=priority/multifactor\nPriorityFlags=MAX_TRES\nPrivateData=jobs\nTaskPlugin=task/none\nOverTimeLimit=5", lent, filled, ""},
		{"MCSPlugin=mcs/user\nMCSParameters=enforced,select", "--partition=cpu", filled, "MCSParameters=select"},
		{"PartitionName=all OverTimeLimit=30\nPartitionName=gpu OverTimeLimit=30", "--exclude=g[1-2]", filled, "PartitionName=cpu OverTimeLimit=0"},
		{"JobSubmitPlugins=partition", "", "", "JobSubmitPlugins=partition"},
		{"#sacctmgr add cluster lab\n#sacctmgr add federation pool clusters=lab", "", "", "Federation=pool"},
	} {
		r := rigOf(t, lab.Config{NoNodes: true, SharedDatabase: true,
			Conf: lab.Merge(twoOfEach+"PartitionName=leftover Nodes=g[1-2] MaxCPUsPerNode=8 DefaultTime=60", test.conf)})
		got := fmt.Sprint(r.check(t, labtest.Options{}, "-c2", "--wrap=true").added(), "; ", r.check(t, labtest.Options{}, "-G1", "--wrap=true").added())
		if want := test.cpuJob + "; " + test.gpuJob; got != want {
			t.Errorf("%s: gsub adds %q, want %q", test.conf, got, want)
		}
		if test.named == "" {
			doctorSays(t, r, labtest.Options{}, 0, "ok settings none holds gsub back")
			continue
		}
		doctorSays(t, r, labtest.Options{}, 0, "note settings "+test.named)
		if said := r.Run(t, r.gsub, "check", "-c2", "--wrap=true").Stdout; !strings.Contains(strings.Join(strings.Fields(said), " "), test.named) {
			t.Errorf("gsub check does not name %s:\n%s", test.named, said)
		}
	}
}
