package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/site"
)

const askForGPU = "--gres=gpu:1"

// demandsGPU reports whether all that stops a job with no GPU is a QOS that wants one.
func (p *planner) demandsGPU(f Fit) bool {
	if f.OK() || f.Obstacle.Limit != LimitQOS || p.Final.WantsGPU() {
		return false
	}
	qos := p.Cluster.FindQOS(f.Obstacle.QOS)
	return qos != nil && qos.MinPerJob["gres/gpu"] > 0
}

// cpuHome suggests a partition with CPU nodes, unless the job seems to want a GPU.
func (p *planner) cpuHome() string {
	if p.seemsToWantGPU() {
		return ""
	}
	return p.elsewhere(func(f Fit) bool { return f.uses(hasNoGPUs) })
}

func (p *planner) gpuPartitionNoGPU() []Finding {
	if p.Final.WantsGPU() || len(p.mayGo) == 0 {
		return nil
	}
	finding := Finding{Origin: p.originOf("partition"), Fix: useOneOf([]string{askForGPU, p.cpuHome()}, "")}
	if f, refused, found := p.blocker(); found && p.demandsGPU(f) {
		finding.Level, finding.Refused = site.Error, refused
		finding.Message = fmt.Sprintf("the job asks for no GPU, and in partition %s %s", f.Partition.Name, f.Obstacle.Text)
		return []Finding{finding}
	}
	// Where every node has GPUs, a CPU job has nowhere better to go.
	hasChoice := slices.ContainsFunc(p.Cluster.Classes, func(c cluster.Class) bool { return c.GPUs() == 0 })
	if !hasChoice || !anyOK(p.mayGo) || p.takesWholeNodes(p.mayGo) || !p.onlyGPUPartitions() {
		return nil
	}
	finding.Message = fmt.Sprintf("the job asks for no GPU, so it will see none, yet there are only GPU nodes in %s", someOf(partitionNames(p.mayGo), "and"))
	return []Finding{finding}
}

func (p *planner) onlyGPUPartitions() bool {
	return !slices.ContainsFunc(p.mayGo, func(f Fit) bool { return !p.isGPUOnly(f.Partition) })
}

func (p *planner) gpuProgramNoGPU() []Finding {
	program := p.body.GPUProgram
	otherAccelerator := func(item job.GRES) bool {
		return slices.Contains([]string{"dcu", "tpu", "npu", "ipu", "hpu", "xpu", "gaudi", "fpga", "mic", "neuron", "ve", "mlu", "apu"},
			strings.ToLower(item.Name))
	}
	// On a cluster that does not schedule its GPUs, no job asks for one.
	if program.Name == "" || p.Final.WantsGPU() || p.takesWholeNodes(p.mayGo) || slices.ContainsFunc(allGRES(p.Final), otherAccelerator) ||
		!slices.Contains(p.Cluster.GRESNames(), job.GPU) {
		return nil
	}
	origin := p.scriptLine(program.Line)
	if p.Request.Script.Wrapped {
		origin = p.originOf("wrap")
	}
	return []Finding{{Origin: origin, Fix: "add " + askForGPU, Message: fmt.Sprintf("the job runs %s but asks for no GPU, so it will see none", program.Name)}}
}

func (p *planner) cpuJobOnGPUNode() []Finding {
	mixed := func(f Fit) bool { return f.OK() && !p.isLeftover(f.Partition) }
	onCPUNodes := func(f Fit) bool {
		return f.OK() && (p.isLeftover(f.Partition) || f.demand.fits(f.rooms(upCPUNodes)) && !p.splits(f, upCPUNodes))
	}
	i := slices.IndexFunc(p.mayGo, func(f Fit) bool { return p.Cluster.HasCPUNodes(f.Partition) })
	if p.Final.WantsGPU() || p.seemsToWantGPU() || p.takesWholeNodes(p.mayGo) || p.Final.Has("nodelist") || i < 0 ||
		slices.ContainsFunc(p.mayGo, onCPUNodes) || !slices.ContainsFunc(p.mayGo, func(f Fit) bool { return mixed(f) && f.up() && f.uses(hasGPUs) }) {
		return nil
	}
	f := p.mayGo[i]
	finding := Finding{Message: "the job asks for no GPU, but will occupy a GPU node: too few CPU nodes are up", Fix: "wait for the CPU nodes, if it can"}
	cpuRooms := slices.DeleteFunc(f.rooms(everyNode), func(r room) bool { return hasGPUs(r.class) })
	d := f.demand
	d.noun = "CPU nodes"
	if p.splits(f, upCPUNodes) {
		d.maxNodes = 1
	}
	if _, obstacle := d.place(cpuRooms); obstacle != nil {
		finding.Origin = p.causeOf(obstacle.Limit)
		finding.Message = "the job asks for no GPU, but will occupy a GPU node: " + obstacle.Text
		smaller := p.lower(&finding, obstacle.Limit, func(r *job.Request) bool { return onCPUNodes(FitIn(p.Cluster, r, f.Partition)) })
		other := p.elsewhere(func(f Fit) bool { return !p.isLeftover(f.Partition) && onCPUNodes(f) })
		finding.Fix = useOneOf([]string{smaller, other}, "ask for what a CPU node has, if the job can do with that")
	}
	return []Finding{finding}
}
