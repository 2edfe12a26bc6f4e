package harms

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"

	"gsub/internal/release"
)

// drawer makes a random site, and requests for it. Its nodes are c1 and c2 without GPUs, and g1 and h1 with them.
// It may also have c3 and h2, which are of other hardware and outside the default partition.
type drawer struct {
	*rand.Rand
	site
	slurm      release.Version
	partitions []string
	cores      int // of g1
	gpus       int // of g1

	cpuNodes, gpuNodes string
	// unlike tells of a node whether its hardware would be new to the task.
	unlike           map[string]func(request string, s task) bool
	weighsPartitions bool // a job's priority is its partition's PriorityJobFactor
}

func draw(seed string, slurm release.Version) *drawer {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(seed + slurm.String()))
	d := &drawer{Rand: rand.New(rand.NewPCG(hash.Sum64(), 1)), slurm: slurm, site: site{files: map[string]string{}}}
	d.nodes()
	d.unlikeNodes()
	d.layout()
	d.selection()
	if d.chance(75) {
		d.accounting()
	}
	for _, name := range d.partitions {
		d.partitionSettings(name)
	}
	d.priorities()
	d.plugins()
	d.occupants()
	return d
}

func oneOf[T any](d *drawer, items ...T) T { return items[d.IntN(len(items))] }

func (d *drawer) chance(percent int) bool { return d.IntN(100) < percent }

// maybe returns one of the items so often, and otherwise "".
func (d *drawer) maybe(percent int, items ...string) string {
	if d.chance(percent) {
		return oneOf(d, items...)
	}
	return ""
}

func (d *drawer) add(lines ...string) {
	d.conf = append(d.conf, slices.DeleteFunc(lines, func(line string) bool { return line == "" })...)
}

func (d *drawer) nodes() {
	d.cores, d.gpus = oneOf(d, 16, 32, 32, 48), oneOf(d, 1, 2, 4, 4)
	d.add("GresTypes=gpu", fmt.Sprintf("NodeName=c[1-2] Sockets=2 CoresPerSocket=%d RealMemory=64000", oneOf(d, 4, 8)),
		fmt.Sprintf("NodeName=g1 Sockets=2 CoresPerSocket=%d ThreadsPerCore=%d RealMemory=%d Gres=gpu:a100:%d",
			d.cores/2, oneOf(d, 1, 1, 1, 2), oneOf(d, 128000, 256000), d.gpus),
		fmt.Sprintf("NodeName=h1 Sockets=2 CoresPerSocket=%d RealMemory=96000 Gres=gpu:%s:2", oneOf(d, 6, 8, 16), oneOf(d, "v100", "a100")))
	if d.chance(30) { // every GPU hangs on the first socket
		d.add(fmt.Sprintf("#gres NodeName=g1 Name=gpu Type=a100 File=gpu[0-%d] Cores=0-%d", d.gpus-1, d.cores/2-1))
	} else if d.chance(20) && d.slurm.Has(release.RestrictedCores) {
		d.add(fmt.Sprint("NodeName=g1 RestrictedCoresPerGPU=", oneOf(d, 1, 2, 3)), fmt.Sprintf("#gres NodeName=g1 Name=gpu Cores=0-%d", d.cores-1))
	}
}

// unlikeNodes have a weight of 0, so that Slurm picks them wherever it may.
func (d *drawer) unlikeNodes() {
	d.cpuNodes, d.gpuNodes, d.unlike = "c[1-2]", "g1,h1", map[string]func(string, task) bool{}
	always := func(string, task) bool { return true }
	if d.chance(35) {
		d.cpuNodes = "c[1-3]"
		if d.chance(50) {
			d.add("NodeName=c3 Sockets=2 CoresPerSocket=8 RealMemory=64000 Weight=0 Features=" +
				oneOf(d, "aarch64", "arm,ib", "ppc64le"))
			d.unlike["c3"] = always
		} else {
			d.add("NodeName=c3 Sockets=2 CoresPerSocket=8 RealMemory=24000 Weight=0")
			d.unlike["c3"] = func(request string, s task) bool {
				return s.memory == 0 && !strings.Contains(request, "--mem") // it gets its node's
			}
		}
	}
	if d.chance(35) {
		d.gpuNodes = "g1,h[1-2]"
		hardware := oneOf(d, "Gres=gpu:mi210:4", "Gres=gpu:1g.10gb:7", "Gres=gpu:a100:2 Features=aarch64")
		d.add("NodeName=h2 Sockets=2 CoresPerSocket=16 RealMemory=256000 Weight=0 " + hardware)
		d.unlike["h2"] = always
	}
}

func (d *drawer) priorities() {
	if d.weighsPartitions = d.chance(25); !d.weighsPartitions {
		return
	}
	d.add("PriorityType=priority/multifactor", "PriorityWeightPartition=10000")
	for _, name := range d.partitions {
		d.add(fmt.Sprint("PartitionName=", name, " PriorityJobFactor=", oneOf(d, 1, 10, 10, 10, 100)))
	}
}

func (d *drawer) layout() {
	const all = "all Nodes=c[1-2],g1,h1 Default=YES"
	cpu, gpu := "cpu Nodes="+d.cpuNodes, "gpu Nodes="+d.gpuNodes
	lent := fmt.Sprintf("leftover Nodes=g1 MaxCPUsPerNode=%d", oneOf(d, 4, d.cores/2, d.cores-d.gpus))
	for _, line := range oneOf(d, []string{all, cpu, gpu}, []string{all, cpu, gpu}, []string{all, cpu, gpu, lent}, []string{all, cpu, gpu, lent},
		[]string{all, cpu, "gpug Nodes=g1", "gpuh Nodes=h1"}, []string{cpu + " Default=YES", gpu, lent}, []string{all, gpu}, []string{all}) {
		d.partitions = append(d.partitions, strings.Fields(line)[0])
		defaultTime := oneOf(d, "60", "60", "60", "60", "25", "150", "2-0")
		d.add("PartitionName=" + line + " DefaultTime=" + defaultTime + " MaxTime=2-0")
	}
}

func (d *drawer) selection() {
	parameters := oneOf(d, "CR_Core_Memory", "CR_Core_Memory", "CR_Core_Memory", "CR_Core_Memory", "CR_Core", "CR_CPU_Memory", "CR_Socket_Memory")
	if parameters != "CR_Socket_Memory" { // which cannot spare cores of every socket
		d.add(d.maybe(10, "NodeName=g1 CoreSpecCount=2", "NodeName=g1 MemSpecLimit=8000"))
	}
	parameters += d.maybe(15, ",CR_ONE_TASK_PER_CORE", ",CR_LLN", ",CR_Pack_Nodes", ",CR_CORE_DEFAULT_DIST_BLOCK")
	parameters = strings.Replace(parameters, "CR_CPU_Memory,CR_ONE_TASK_PER_CORE", "CR_CPU_Memory", 1) // Slurm takes no such pair
	if d.chance(12) && d.slurm.Has(enforcedBinding) {
		parameters += ",ENFORCE_BINDING_GRES"
	}
	d.add("SelectTypeParameters="+parameters,
		d.maybe(88, "DefMemPerCPU=1000", "DefMemPerCPU=2000", "DefMemPerCPU=2000", "DefMemPerNode=4000"),
		d.maybe(8, "MaxMemPerCPU=4000", "MaxMemPerNode=30000"), d.maybe(30, "EnforcePartLimits=ALL", "EnforcePartLimits=ANY"))
	if d.chance(8) && d.slurm.Has(consRes) {
		d.add("SelectType=select/cons_res")
	}
	if d.chance(6) {
		d.add("CliFilterPlugins=lua")
		d.files = cliFilter(oneOf(d, `if o["gres"] then o["cpus-per-task"] = 2 end`, `o["mem-per-cpu"] = "6G"`, `o["time"] = "1-0"`,
			fmt.Sprintf(`if not o["partition"] then o["partition"] = %q end`, oneOf(d, d.partitions...))))
	}
	if hidden := d.maybe(25, "usage", "usage", "jobs", "reservations", "accounts,users,usage,jobs", "nodes", "partitions"); hidden != "" {
		d.add("PrivateData="+hidden, "#slurmdbd PrivateData="+oneOf(d, "usage", "accounts,users,usage,jobs"))
	}
}

func (d *drawer) partitionSettings(name string) {
	kinds := []string{
		oneOf(d, "MaxTime=2:00:00", "MaxTime=8:00:00", "DefaultTime=20", "DefaultTime=4:00:00"),
		oneOf(d, "DefMemPerCPU=500", "DefMemPerCPU=3000", "DefMemPerNode=8000", "MaxMemPerCPU=3000", "MaxMemPerNode=20000", "DefMemPerGPU=12000"),
		oneOf(d, "OverSubscribe=YES", "OverSubscribe=YES:2", "OverSubscribe=FORCE:2", "OverSubscribe=EXCLUSIVE", "ExclusiveUser=YES"),
		oneOf(d, "TRESBillingWeights=CPU=1.0,Mem=0.25G", "TRESBillingWeights=CPU=3.0", "TRESBillingWeights=CPU=0.5"),
		oneOf(d, "MaxNodes=1", "PriorityTier=2", "LLN=YES", "DefCpuPerGPU=2", "Hidden=YES"),
	}
	if name != "leftover" {
		kinds = append(kinds, fmt.Sprint("MaxCPUsPerNode=", oneOf(d, d.cores-2, d.cores-2, d.cores/2, 6)))
	}
	if d.slurm.Has(socketCap) {
		kinds = append(kinds, d.maybe(40, "MaxCPUsPerSocket=3", "MaxCPUsPerSocket=7"))
	}
	if d.hasAccounting() {
		kinds = append(kinds, oneOf(d, "AllowAccounts=dept", "AllowAccounts=sibling", "DenyAccounts=dept", "DenyQos=ofjob", "AllowQos=ofjob"))
	}
	line := "PartitionName=" + name
	for _, setting := range kinds {
		line += " " + d.maybe(9, setting)
	}
	d.add(line)
}

func (d *drawer) plugins() {
	some := oneOf(d, d.partitions...)
	switch d.IntN(25) {
	case 0:
		d.add("TopologyPlugin=topology/tree")
		d.files["topology.conf"] = "SwitchName=s1 Nodes=c1,g1\nSwitchName=s2 Nodes=c2,h1\n" + d.maybe(50, "SwitchName=top Switches=s1,s2\n")
	case 1:
		d.add("PreemptType=preempt/partition_prio", "PreemptMode=CANCEL", "PartitionName="+some+" PreemptMode=OFF")
	case 2:
		d.add("MCSPlugin=mcs/user", "MCSParameters=enforced,select")
	case 3:
		d.add("JobSubmitPlugins=" + oneOf(d, "all_partitions", "partition"))
	case 4:
		d.add("NodeName=" + oneOf(d, "c1", "c[1-2]", "g1") + " State=DRAIN Reason=repair")
	case 5:
		d.add("PartitionName=" + some + " " + oneOf(d, "State=DRAIN", "State=DOWN", "RootOnly=YES", "ReqResv=YES", "AllowGroups=root", "MinNodes=2"))
	case 6:
		d.add("NodeName=g1 Weight=10", "NodeName=h1 Weight=20")
	}
}

func (d *drawer) occupants() {
	for range oneOf(d, 0, 0, 1, 2, 3) {
		d.others = append(d.others, "-t "+oneOf(d, "30", "100")+" "+oneOf(d,
			fmt.Sprint("-w g1 --mem=2G -c", d.cores-oneOf(d, 1, 3, 6)), fmt.Sprint("-w g1 --mem=2G -c", d.cores/2), "-w g1 --mem=110G",
			"-w h1 --gres=gpu:2", "-w h1 --mem=2G -c10", "-w g1 --gres=gpu:1 -c4", "-w c1 --exclusive", "-N2 -w c[1-2] -c7"))
		if !slices.Contains(d.partitions, "all") && !strings.Contains(d.others[len(d.others)-1], "-w c") {
			d.others[len(d.others)-1] += " -p gpu"
		}
	}
	if d.chance(25) {
		d.own = append(d.own, oneOf(d, "-c4", "--gres=gpu:1 -c4", "-c2 -a1-2")+" "+d.maybe(50, "-p "+oneOf(d, d.partitions...)))
	}
	if d.chance(25) {
		d.reservations = append(d.reservations, "duration=3-0 "+oneOf(d, "nodes=c[1-2]", "nodes=c[1-2]", "nodes=c1", "nodes=g1", "nodes=ALL",
			"nodes=c1,g1")+" "+
			oneOf(d, "users=root starttime=now+90minutes flags=maint,ignore_jobs", "users=root starttime=now+45minutes flags=ignore_jobs",
				"users=root starttime=now flags=ignore_jobs", "users=$USER starttime=now flags=magnetic,ignore_jobs"))
	}
}

// request leans to what gsub changes: no partition, and no word of a GPU job's CPUs.
func (d *drawer) request() string {
	words := []string{d.maybe(12, "-p "+oneOf(d, d.partitions...)), d.maybe(50, "-t30", "-t75", "-t3:00:00", "-t1-0"),
		d.maybe(35, "-a1-2", "-a1-4", "-a1-6%3"), d.maybe(30, "--mem=3G", "--mem=18G", "--mem-per-cpu=1G", "--mem-per-cpu=5G"),
		d.maybe(14, "-s", "-s", "--exclusive=user")}
	if d.chance(65) {
		words = append(words,
			oneOf(d, "-G1", "-G1", "--gres=gpu:1", "--gres=gpu:1", "--gres=gpu:2", "--gres=gpu:a100:1", "--gpus-per-node=1",
				"-G2 -N1", "-N2 --gres=gpu:1"),
			d.maybe(20, "-c2", "-c6", "-n2", "--ntasks-per-node=2"))
	} else {
		words = append(words, d.maybe(75, "-c2", "-c4", "-c8", "-n4", "-n12", "-N2"))
	}
	if d.hasAccounting() {
		words = append(words, d.maybe(25, "-q ofjob"))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
