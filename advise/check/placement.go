package check

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

const askForGPU = "--gres=gpu:1"

// demandsGPU reports whether all that stops a job with no GPU is a QOS that wants one.
func demandsGPU(j *Job, f fit.Fit) bool {
	if f.OK() || f.Obstacle.Limit != fit.LimitQOS || j.Final.WantsGPU() {
		return false
	}
	qos := j.Cluster.FindQOS(f.Obstacle.QOS)
	return qos != nil && qos.MinPerJob["gres/gpu"] > 0
}

// cpuHome suggests a partition with CPU nodes, unless the job seems to want a GPU.
func cpuHome(j *Job) string {
	if j.SeemsToWantGPU() {
		return ""
	}
	return elsewhere(j, func(f fit.Fit) bool { return f.Uses(func(c *cluster.Class) bool { return !c.HasGPUs() }) })
}

func gpuPartitionNoGPUCheck() Check {
	return Check{ID: "gpu-partition-no-gpu", Level: site.Warn, needsCluster: true, run: gpuPartitionNoGPU,
		Summary: "the job goes to a partition of GPU nodes, and asks for no GPU",
		Explanation: "Naming a GPU partition does not give a job a GPU: it sees none, and takes cores that GPU jobs need. " +
			"It is an error where the partition's QOS demands a GPU."}
}

func gpuPartitionNoGPU(j *Job) []Finding {
	if j.Final.WantsGPU() || len(j.MayGo) == 0 {
		return nil
	}
	finding := Finding{Origin: j.OriginOf("partition"), Fix: useOneOf([]string{askForGPU, cpuHome(j)}, "")}
	if f, refused, found := Blocker(j); found && demandsGPU(j, f) {
		finding.Level, finding.Refused = site.Error, refused
		finding.Message = fmt.Sprintf("the job asks for no GPU, and in partition %s %s", f.Partition.Name, f.Obstacle.Text)
		return []Finding{finding}
	}
	// Where every node has GPUs, a CPU job has nowhere better to go.
	hasChoice := slices.ContainsFunc(j.Cluster.Classes, func(c cluster.Class) bool { return c.GPUs() == 0 })
	if !hasChoice || !fit.AnyOK(j.MayGo) || j.TakesWholeNodes(j.MayGo) || !onlyGPUPartitions(j) {
		return nil
	}
	finding.Message = fmt.Sprintf("the job asks for no GPU, so it will see none, yet there are only GPU nodes in %s",
		phrase.SomeOf(fit.Names(j.MayGo), "and"))
	return []Finding{finding}
}

func onlyGPUPartitions(j *Job) bool {
	return !slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool {
		return j.Layout.Role(f.Partition) != layout.GPU || j.Layout.IsBorrowable(f.Partition)
	})
}

func gpuProgramNoGPUCheck() Check {
	return Check{ID: "gpu-program-no-gpu", Level: site.Warn, needsCluster: true, run: gpuProgramNoGPU,
		Summary: "the script runs a GPU program, and asks for no GPU",
		Explanation: "Programs such as torchrun, accelerate launch, deepspeed, vllm and nvidia-smi need a GPU, and a job gets only what it asks for. " +
			"gsub leaves such a job where it is, since moving it to CPU nodes could only make it worse."}
}

func gpuProgramNoGPU(j *Job) []Finding {
	program := j.Body.GPUProgram
	otherAccelerator := func(item job.GRES) bool {
		return slices.Contains([]string{"dcu", "tpu", "npu", "ipu", "hpu", "xpu", "gaudi", "fpga", "mic", "neuron", "ve", "mlu", "apu"},
			strings.ToLower(item.Name))
	}
	// On a cluster that does not schedule its GPUs, no job asks for one.
	if program.Name == "" || j.Final.WantsGPU() || j.TakesWholeNodes(j.MayGo) || slices.ContainsFunc(fit.AllGRES(j.Final), otherAccelerator) ||
		!slices.Contains(j.Cluster.GRESNames(), job.GPU) {
		return nil
	}
	return []Finding{{Origin: bodyLine(j, program.Line), Fix: "add " + askForGPU,
		Message: fmt.Sprintf("the job runs %s but asks for no GPU, so it will see none", program.Name)}}
}

func cpuJobOnGPUNodeCheck() Check {
	return Check{ID: "cpu-job-on-gpu-node", Level: site.Warn, needsCluster: true, run: cpuJobOnGPUNode,
		Summary: "a job with no GPU fits only GPU nodes",
		Explanation: "No CPU node that is up can hold the job, so gsub leaves it alone. " +
			"While it runs on a GPU node, that node's GPUs may lack the cores or memory to be used."}
}

func cpuJobOnGPUNode(j *Job) []Finding {
	mixed := func(f fit.Fit) bool { return f.OK() && !j.Layout.IsLeftover(f.Partition) }
	onCPUNodes := func(f fit.Fit) bool {
		return f.OK() && (j.Layout.IsLeftover(f.Partition) || f.Holds(fit.UpCPUNodes) && !j.Splits(f, fit.UpCPUNodes))
	}
	i := slices.IndexFunc(j.MayGo, func(f fit.Fit) bool { return j.Cluster.HasCPUNodes(f.Partition) })
	if j.Final.WantsGPU() || j.SeemsToWantGPU() || j.TakesWholeNodes(j.MayGo) || j.Final.Has("nodelist") || i < 0 ||
		slices.ContainsFunc(j.MayGo, onCPUNodes) || !slices.ContainsFunc(j.MayGo,
		func(f fit.Fit) bool { return mixed(f) && f.Up() && f.Uses((*cluster.Class).HasGPUs) }) {
		return nil
	}
	f := j.MayGo[i]
	finding := Finding{Message: "the job asks for no GPU, but will occupy a GPU node: too few CPU nodes are up",
		Fix: "wait for the CPU nodes, if it can"}
	if obstacle := f.CPUNodeObstacle(j.Splits(f, fit.UpCPUNodes)); obstacle != nil {
		finding.Origin = causeOf(j, obstacle.Limit)
		finding.Message = "the job asks for no GPU, but will occupy a GPU node: " + obstacle.Text
		smaller := lower(j, &finding, obstacle.Limit, func(r *job.Request) bool { return onCPUNodes(fit.In(j.Cluster, r, f.Partition)) })
		other := elsewhere(j, func(f fit.Fit) bool { return !j.Layout.IsLeftover(f.Partition) && onCPUNodes(f) })
		finding.Fix = useOneOf([]string{smaller, other}, "ask for what a CPU node has, if the job can do with that")
	}
	return []Finding{finding}
}
