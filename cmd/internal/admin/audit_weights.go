package admin

import (
	"fmt"
	"math"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/layout"
)

// weighNodes has Slurm fill the CPU nodes of a mixed partition before its GPU nodes, for jobs that bypass gsub too.
func (a *auditor) weighNodes() {
	mixed := a.Select(func(p *cluster.Partition) bool { return a.IsPublic(p) && a.Role(p) == layout.Mixed })
	held := a.heldBy(mixed...)
	classes := slices.DeleteFunc(a.allClasses(), func(class int) bool { return !held[class] })
	isUnknown := func(class int) bool { return !a.Classes[class].Weights.Known }
	if len(mixed) == 0 || slices.ContainsFunc(classes, isUnknown) {
		return
	}
	heaviestCPUNode := 0
	lightestGPUNode := math.MaxInt
	heaviestGPUNode := 0
	eachIsEven := true
	for _, class := range a.cpuClasses(classes) {
		heaviestCPUNode = max(heaviestCPUNode, a.Classes[class].Weights.Most)
	}
	gpuClasses := a.gpuClasses(classes)
	for _, class := range gpuClasses {
		weights := a.Classes[class].Weights
		lightestGPUNode = min(lightestGPUNode, weights.Least)
		heaviestGPUNode = max(heaviestGPUNode, weights.Most)
		eachIsEven = eachIsEven && weights.Least == weights.Most
	}
	if lightestGPUNode > heaviestCPUNode {
		return
	}
	// All GPU nodes rise by the same amount, which keeps their own order. The gap leaves room for later nodes.
	const gap = 10
	rise := heaviestCPUNode + gap - lightestGPUNode
	if !eachIsEven || int64(heaviestGPUNode)+int64(rise) >= math.MaxUint32 {
		a.note("Slurm may fill GPU nodes before CPU nodes in %s; give every GPU node a higher Weight than any CPU node",
			names(mixed))
		return
	}
	a.point(Point{
		ID: "node-weights",
		Problem: fmt.Sprintf("in %s Slurm may put a job without a GPU on a GPU node while CPU nodes are idle; "+
			"it fills the nodes of the lowest Weight first", names(mixed)),
		Lines: a.nodeLines(SlurmConf, "", gpuClasses, func(class *cluster.Class) string {
			return setting("Weight", class.Weights.Least+rise)
		}),
	})
}
