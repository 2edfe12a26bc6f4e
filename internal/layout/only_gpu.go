package layout

import "gsub/internal/cluster"

// cpuJobsPart is how much of a GPU node its GPUs' shares leave, where CPU jobs have no other nodes: a quarter.
const cpuJobsPart = 4

// HasOnlyGPUNodes reports whether jobs with no GPU have nowhere else to run.
func (l Layout) HasOnlyGPUNodes() bool {
	if l.HasCPUNodes(l.index().home) {
		return false
	}
	for i := range l.Partitions {
		if p := &l.Partitions[i]; l.HasCPUNodes(p) && l.IsPublic(p) {
			return false
		}
	}
	return true
}

// leftToCPUJobs is that part of one node, in whole cores.
func leftToCPUJobs(class *cluster.Class) loan {
	cores := max(1, class.CPUs/class.CPUsPerCore/cpuJobsPart)
	return loan{cores * class.CPUsPerCore, class.Memory / cpuJobsPart}
}
