package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/internal/script"
	"gsub/site"
)

const askForGPU = "--gres=gpu:1"

// demandsGPU reports whether all that stops a job with no GPU is a QOS that wants one.
func demandsGPU(sub *subject, f Fit) bool {
	if f.OK() || f.Obstacle.Limit != LimitQOS || sub.Final.WantsGPU() {
		return false
	}
	qos := sub.Cluster.FindQOS(f.Obstacle.QOS)
	return qos != nil && qos.MinPerJob["gres/gpu"] > 0
}

// cpuHome suggests a partition with CPU nodes, unless the job seems to want a GPU.
func cpuHome(sub *subject) string {
	if sub.seemsToWantGPU() {
		return ""
	}
	return elsewhere(sub, func(f Fit) bool { return f.Uses(func(c *cluster.Class) bool { return !c.HasGPUs() }) })
}

func gpuPartitionNoGPUCheck() Check {
	return Check{ID: "gpu-partition-no-gpu", Level: site.Warn, needsCluster: true, run: gpuPartitionNoGPU,
		Summary: "the job goes to a partition of GPU nodes, and asks for no GPU",
		Explanation: "Naming a GPU partition does not give a job a GPU: it sees none, and takes cores that GPU jobs need. " +
			"It is an error where the partition's QOS demands a GPU."}
}

func gpuPartitionNoGPU(sub *subject) []Finding {
	if sub.Final.WantsGPU() || len(sub.mayGo) == 0 {
		return nil
	}
	finding := Finding{Origin: sub.originOf("partition"), Fix: useOneOf([]string{askForGPU, cpuHome(sub)}, "")}
	if f, refused, found := blocker(sub); found && demandsGPU(sub, f) {
		finding.Level, finding.Refused = site.Error, refused
		finding.Message = fmt.Sprintf("the job asks for no GPU, and in partition %s %s", f.Partition.Name, f.Obstacle.Text)
		return []Finding{finding}
	}
	// Where every node has GPUs, a CPU job has nowhere better to go.
	hasChoice := slices.ContainsFunc(sub.Cluster.Classes, func(c cluster.Class) bool { return c.GPUs() == 0 })
	if !hasChoice || !fit.AnyOK(sub.mayGo) || sub.takesWholeNodes(sub.mayGo) || !onlyGPUPartitions(sub) {
		return nil
	}
	finding.Message = fmt.Sprintf("the job asks for no GPU, so it will see none, yet there are only GPU nodes in %s",
		phrase.SomeOf(fit.Names(sub.mayGo), "and"))
	return []Finding{finding}
}

func onlyGPUPartitions(sub *subject) bool {
	return !slices.ContainsFunc(sub.mayGo, func(f Fit) bool {
		return sub.layout.Role(f.Partition) != layout.GPU || sub.layout.IsBorrowable(f.Partition)
	})
}

func gpuProgramNoGPUCheck() Check {
	return Check{ID: "gpu-program-no-gpu", Level: site.Warn, needsCluster: true, run: gpuProgramNoGPU,
		Summary: "the script runs a GPU program, and asks for no GPU",
		Explanation: "Programs such as torchrun, accelerate launch, deepspeed, vllm and nvidia-smi need a GPU, and a job gets only what it asks for. " +
			"gsub leaves such a job where it is, since moving it to CPU nodes could only make it worse."}
}

func gpuProgramNoGPU(sub *subject) []Finding {
	program := sub.body.GPUProgram
	if program.Name == "" && !sub.Final.WantsGPU() {
		w := workOf(sub)
		if i := slices.IndexFunc(w.Runs, func(run script.Run) bool { return run.Sure && run.GPU == script.NeedsGPU }); i >= 0 && !w.OtherDevice {
			program = script.Command{Name: w.Runs[i].Name, Line: w.Runs[i].Line}
		}
	}
	otherAccelerator := func(item job.GRES) bool {
		return slices.Contains([]string{"dcu", "tpu", "npu", "ipu", "hpu", "xpu", "gaudi", "fpga", "mic", "neuron", "ve", "mlu", "apu"},
			strings.ToLower(item.Name))
	}
	// On a cluster that does not schedule its GPUs, no job asks for one.
	if program.Name == "" || sub.Final.WantsGPU() || sub.takesWholeNodes(sub.mayGo) || slices.ContainsFunc(fit.AllGRES(sub.Final), otherAccelerator) ||
		!slices.Contains(sub.Cluster.GRESNames(), job.GPU) {
		return nil
	}
	return []Finding{{Origin: bodyLine(sub, program.Line), Fix: "add " + askForGPU,
		Message: fmt.Sprintf("the job runs %s but asks for no GPU, so it will see none", program.Name)}}
}

func cpuJobOnGPUNodeCheck() Check {
	return Check{ID: "cpu-job-on-gpu-node", Level: site.Warn, needsCluster: true, run: cpuJobOnGPUNode,
		Summary: "a job with no GPU fits only GPU nodes",
		Explanation: "No CPU node that is up can hold the job, so gsub leaves it alone. " +
			"While it runs on a GPU node, that node's GPUs may lack the cores or memory to be used."}
}

func cpuJobOnGPUNode(sub *subject) []Finding {
	mixed := func(f Fit) bool { return f.OK() && !sub.layout.IsLeftover(f.Partition) }
	onCPUNodes := func(f Fit) bool {
		return f.OK() && (sub.layout.IsLeftover(f.Partition) || f.Holds(fit.UpCPUNodes) && !sub.splits(f, fit.UpCPUNodes))
	}
	i := slices.IndexFunc(sub.mayGo, func(f Fit) bool { return sub.Cluster.HasCPUNodes(f.Partition) })
	if sub.Final.WantsGPU() || sub.seemsToWantGPU() || sub.takesWholeNodes(sub.mayGo) || sub.Final.Has("nodelist") || i < 0 ||
		slices.ContainsFunc(sub.mayGo, onCPUNodes) || !slices.ContainsFunc(sub.mayGo,
		func(f Fit) bool { return mixed(f) && f.Up() && f.Uses((*cluster.Class).HasGPUs) }) {
		return nil
	}
	f := sub.mayGo[i]
	finding := Finding{Message: "the job asks for no GPU, but will occupy a GPU node: too few CPU nodes are up",
		Fix: "wait for the CPU nodes, if it can"}
	if obstacle := f.CPUNodeObstacle(sub.splits(f, fit.UpCPUNodes)); obstacle != nil {
		finding.Origin = causeOf(sub, obstacle.Limit)
		finding.Message = "the job asks for no GPU, but will occupy a GPU node: " + obstacle.Text
		smaller := lower(sub, &finding, obstacle.Limit, func(r *job.Request) bool { return onCPUNodes(fit.In(sub.Cluster, r, f.Partition)) })
		other := elsewhere(sub, func(f Fit) bool { return !sub.layout.IsLeftover(f.Partition) && onCPUNodes(f) })
		finding.Fix = useOneOf([]string{smaller, other}, "ask for what a CPU node has, if the job can do with that")
	}
	return []Finding{finding}
}
