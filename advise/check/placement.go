package check

import (
	"fmt"
	"slices"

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

// gpuOrCPUPartition suggests a GPU or, unless the job seems to want one, a partition with CPU nodes.
func gpuOrCPUPartition(j *Job) string {
	ways := []string{askForGPU}
	if !j.SeemsToWantGPU() {
		isCPUNode := func(c *cluster.Class) bool { return !c.HasGPUs() }
		ways = append(ways, elsewhere(j, func(f fit.Fit) bool { return f.Uses(isCPUNode) }))
	}
	return useOneOf(ways, "")
}

func gpuPartitionNoGPUCheck() Check {
	return Check{
		ID: "gpu-partition-no-gpu", Level: site.Warn, needsCluster: true, run: gpuPartitionNoGPU,
		Summary: "the job goes to a partition of GPU nodes, and asks for no GPU",
		Explanation: "Naming a GPU partition does not give a job a GPU: it sees none, and takes cores that GPU jobs " +
			"need. It is an error where the partition's QOS demands a GPU.",
		Example: Example{Options: "--partition=gpu"},
	}
}

func gpuPartitionNoGPU(j *Job) []Finding {
	if j.Final.WantsGPU() || len(j.MayGo) == 0 {
		return nil
	}
	f, refused, blocked := Blocker(j)
	if blocked && demandsGPU(j, f) {
		return []Finding{{
			Level: site.Error, Refused: refused, Origin: j.OriginOf("partition"),
			Message: fmt.Sprintf("the job asks for no GPU, and in partition %s %s", f.Partition.Name, f.Obstacle.Text),
			Fix:     gpuOrCPUPartition(j),
		}}
	}
	// Where every node has GPUs, a CPU job has nowhere better to go.
	hasChoice := slices.ContainsFunc(j.Cluster.Classes, func(c cluster.Class) bool { return c.GPUs() == 0 })
	if !hasChoice || !fit.AnyOK(j.MayGo) || j.TakesWholeNodes(j.MayGo) || !onlyGPUPartitions(j) {
		return nil
	}
	return []Finding{{
		Origin: j.OriginOf("partition"),
		Message: "the job asks for no GPU, so it will see none, yet there are only GPU nodes in " +
			phrase.SomeOf(fit.Names(j.MayGo), "and"),
		Fix: gpuOrCPUPartition(j),
	}}
}

func onlyGPUPartitions(j *Job) bool {
	return !slices.ContainsFunc(j.MayGo, func(f fit.Fit) bool {
		return j.Layout.Role(f.Partition) != layout.GPU || j.Layout.IsBorrowable(f.Partition)
	})
}

func cpuJobOnGPUNodeCheck() Check {
	return Check{
		ID: "cpu-job-on-gpu-node", Level: site.Warn, needsCluster: true, run: cpuJobOnGPUNode,
		Summary: "a job with no GPU fits only GPU nodes",
		Explanation: "No CPU node that is up can hold the job, so gsub leaves it alone. " +
			"While it runs on a GPU node, that node's GPUs may lack the cores or memory to be used.",
		Example: Example{Options: "--mem=200G"},
	}
}

// sparesGPUs reports whether the job can run on the fit's CPU nodes, or on cores that the site has set aside for it.
func sparesGPUs(j *Job, f fit.Fit) bool {
	if !f.OK() {
		return false
	}
	return j.Layout.IsLeftover(f.Partition) || (f.MayFit(fit.UpCPUNodes) && !j.Splits(f, fit.UpCPUNodes))
}

func cpuJobOnGPUNode(j *Job) []Finding {
	meansToUseGPUNode := j.Final.WantsGPU() || j.SeemsToWantGPU() || j.Final.Has("nodelist")
	if meansToUseGPUNode || j.TakesWholeNodes(j.MayGo) {
		return nil
	}
	spares := func(f fit.Fit) bool { return sparesGPUs(j, f) }
	reachesGPUNodes := func(f fit.Fit) bool { return f.OK() && f.Up() && f.Uses((*cluster.Class).HasGPUs) }
	i := slices.IndexFunc(j.MayGo, func(f fit.Fit) bool { return j.Cluster.HasCPUNodes(f.Partition) })
	if i < 0 || slices.ContainsFunc(j.MayGo, spares) || !slices.ContainsFunc(j.MayGo, reachesGPUNodes) {
		return nil
	}

	const message = "the job asks for no GPU, but will occupy a GPU node: "
	f := j.MayGo[i]
	obstacle := f.CPUNodeObstacle(j.Splits(f, fit.UpCPUNodes))
	if obstacle == nil {
		return []Finding{{Message: message + "too few CPU nodes are up", Fix: "wait for the CPU nodes, if it can"}}
	}
	finding := Finding{Origin: causeOf(j, obstacle.Limit), Message: message + obstacle.Text}
	smaller := lower(j, &finding, obstacle.Limit, func(r *job.Request) bool {
		return spares(fit.In(j.Cluster, r, f.Partition))
	})
	other := elsewhere(j, func(f fit.Fit) bool { return !j.Layout.IsLeftover(f.Partition) && spares(f) })
	finding.Fix = useOneOf([]string{smaller, other}, "ask for what a CPU node has, if the job can do with that")
	return []Finding{finding}
}
