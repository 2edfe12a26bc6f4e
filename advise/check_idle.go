package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/fit"
	"gsub/internal/phrase"
	"gsub/site"
)

func idleCoresCheck() Check {
	return Check{ID: "idle-cores", Level: site.Note, needsCluster: true, run: idleCores,
		Summary: "routing keeps a large CPU job off cores that are idle now",
		Explanation: "gsub keeps jobs with no GPU off the cores that GPU jobs need, so a large job or an array may wait while GPU nodes have idle cores. " +
			"A shorter or smaller job may use a leftover partition, and one that may be preempted can borrow whole nodes with --gsub-borrow."}
}

func idleCores(sub *subject) []Finding {
	const large = 32 // CPUs at once
	r := sub.Request
	_, atOnce := r.ArraySize()
	wanted := max(1, atOnce) * max(1, r.Tasks, r.MinNodes*r.TasksPerNode) * max(1, r.CPUsPerTask)
	if sub.Brief || r.WantsGPU() || fit.Waits(r) || wanted < large || len(sub.Added) == 0 {
		return nil
	}
	for _, a := range reachable(sub.Fits) {
		wanted -= a.FreeCPUs
	}
	cpus, nodes := withheld(sub, sub.base)
	if wanted <= 0 || cpus == 0 || !slices.ContainsFunc(sub.base, sub.startsNow) {
		return nil
	}
	var ways []string
	if sub.couldBorrow() {
		ways = append(ways, "--gsub-borrow, if the job may be preempted and restarted")
	}
	if lender, lowered := opening(sub); lender != nil {
		words := make([]string, len(lowered))
		for i, o := range lowered {
			words[i] = o.String()
		}
		ways = append(ways, strings.Join(words, " ")+" for those that "+lender.Name+" lends")
	}
	return []Finding{{Message: fmt.Sprintf("to keep GPUs usable, gsub keeps this job off %s on %s", phrase.Count(cpus, "idle CPU"), nodes),
		Fix: useOneOf(ways, "wait; the site lends no more of them, which 'gsub site audit' would mend")}}
}
