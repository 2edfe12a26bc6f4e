package check

import (
	"gsub/advise/view"
	"gsub/site"
)

// Checks lists every built-in finding. The terminal, the JSON, gsub explain and docs/findings.md all draw on it.
func Checks() []Check {
	return []Check{
		// The request as it is written.
		badScriptCheck(), badValueCheck(), unknownNameCheck(), placeholderCheck(), conflictCheck(),
		ignoredDirectiveCheck(), otherSchedulerCheck(), optionAfterScriptCheck(), literalVariableCheck(),
		overriddenCheck(), taskMismatchCheck(), tinyMemoryCheck(), shortTimeCheck(),

		// What the job will find when it starts.
		syntaxErrorCheck(), missingFileCheck(), missingCommandCheck(), missingModuleCheck(), missingEnvironmentCheck(),
		exportWithoutAllCheck(), logFolderMissingCheck(),

		// The request on this cluster.
		noAccessCheck(), neverFitsCheck(), gpuPartitionNoGPUCheck(), gpuProgramNoGPUCheck(),
		cpuJobOnGPUNodeCheck(), strandsGPUsCheck(), starvedGPUCheck(), gpusMaySpreadCheck(),

		// The script's body against the request.
		launchMismatchCheck(), threadMismatchCheck(), containerNoGPUCheck(), deviceNumbersCheck(), gpuUnusedCheck(),
		containerUsageCheck(), missedSignalCheck(), requeueEmptiesLogCheck(), indexWithoutArrayCheck(),
		sourceUnderShCheck(), missingWaitCheck(), arrayTooLargeCheck(), arraySharesLogCheck(), badDependencyCheck(),

		// The cluster at this moment.
		nodesDownCheck(), nearMissCheck(), nothingToBorrowCheck(), idleCoresCheck(),
	}
}

// Changes describes the built-in changes as Checks does the findings. They have no level.
func Changes() []Check {
	return []Check{{
		ID: view.RouteID, Summary: "sends the job to nodes where it wastes no GPU",
		Explanation: "A job with no GPU goes to the CPU partition, and may also use cores that GPU nodes can spare. " +
			"A GPU job that names no partition goes to the GPU partition. " +
			"gsub moves a job only where it is sure to run, with no less time or memory.",
	}, {
		ID: view.FillID, Summary: "gives a GPU job its share of CPUs",
		Explanation: "Slurm gives a job one CPU for each task, however many GPUs it has. If a GPU job says nothing " +
			"of CPUs, gsub asks for each GPU's share of its node, taking the smallest among the nodes that it may get.",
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
