package check

import (
	"gsub/advise/view"
	"gsub/site"
)

// Checks lists every built-in finding. The terminal, the JSON, gsub explain and docs/findings.md all draw on it.
func Checks() []Check {
	return []Check{
		badScriptCheck(), badValueCheck(), unknownNameCheck(), conflictCheck(), ignoredDirectiveCheck(),
		literalVariableCheck(), overriddenCheck(), taskMismatchCheck(), tinyMemoryCheck(), logFolderMissingCheck(),
		noAccessCheck(), neverFitsCheck(), gpuPartitionNoGPUCheck(), gpuProgramNoGPUCheck(),
		cpuJobOnGPUNodeCheck(), strandsGPUsCheck(), starvedGPUCheck(), gpusMaySpreadCheck(),
		launchMismatchCheck(), threadMismatchCheck(), containerNoGPUCheck(), deviceNumbersCheck(), gpuUnusedCheck(),
		containerUsageCheck(), missedSignalCheck(), requeueEmptiesLogCheck(), indexWithoutArrayCheck(),
		sourceUnderShCheck(), arrayTooLargeCheck(), arraySharesLogCheck(), badDependencyCheck(),
		nodesDownCheck(), nearMissCheck(), nothingToBorrowCheck(), idleCoresCheck(),
	}
}

// Changes describes the built-in changes as Checks does the findings. They have no level.
func Changes() []Check {
	return []Check{{
		ID: view.RouteID, Summary: "sends the job to nodes where it wastes no GPU",
		Explanation: "A job with no GPU goes to the CPU partition and to any leftover partition that it suits, or else has the GPU nodes excluded. " +
			"A GPU job that names no partition goes to the GPU partition. A job is moved only where it is sure to run, with no less time or memory.",
	}, {
		ID: view.FillID, Summary: "gives a GPU job its share of CPUs",
		Explanation: "Slurm gives a GPU job one CPU for each task, however many GPUs it has. For a job that says nothing of CPUs, " +
			"gsub adds --cpus-per-gpu with the smallest share among the nodes that the job could get.",
	}}
}

// IDs lists everything that --gsub-skip may name.
func IDs(rules *site.Rules) []string {
	ids := []string{view.RouteID, view.FillID}
	for _, check := range Checks() {
		ids = append(ids, check.ID)
	}
	for _, route := range rules.Routes {
		ids = append(ids, route.ID)
	}
	for _, rule := range rules.Rules {
		ids = append(ids, rule.ID)
	}
	return ids
}
