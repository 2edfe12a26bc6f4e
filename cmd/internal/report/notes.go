package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/history"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// notes says what accounting cannot tell, and how much hangs on it.
func (t *tally) notes(s *cluster.Snapshot, store history.Store, eventsErr, maintenanceErr error) []string {
	tracked := func(prefixes ...string) bool {
		return slices.ContainsFunc(s.Settings.TRES, func(name string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		})
	}
	hours := t.GPUHours
	shards := slices.ContainsFunc(t.classes, func(c *class) bool { return c.shards > 0 })
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(len(t.HardwareChanges) > 0, "%s", t.hardwareNote())
	note(t.Jobs.Total == 0, "Accounting has no job in this time.")
	note(t.firstRun.Sub(t.Since) > day, "No job ran before %s, yet the total counts every GPU from the start.",
		t.firstRun.Format(time.DateOnly))
	note(store.PurgeJobAfter != "", "Jobs are purged after %s (PurgeJobAfter), and older ones are missing.",
		store.PurgeJobAfter)
	note(!t.firstOnGPUNode.IsZero() && (t.firstWithGPU.IsZero() || t.firstWithGPU.Sub(t.firstOnGPUNode) > day),
		"The jobs on GPU nodes from %s on held no GPU at first. If gres/gpu was added to AccountingStorageTRES later, "+
			"GPU jobs of that time count as CPU jobs: choose a later --since.", t.firstOnGPUNode.Format(time.DateOnly))
	note(store.Privacy == history.PrivacyUnknown,
		"This Slurm does not say whether PrivateData=jobs is set in slurmdbd.conf. "+
			"If it is, you see only the accounts that you coordinate.")
	note(true, "A job on several nodes is recorded with its total and its first node's part. "+
		"The rest is taken to be spread evenly, "+
		"which can hide stranding. Of the stranded GPU-hours, %s (%s) depend on that.", amount(hours.Assumed),
		percent(hours.Assumed, hours.Stranded))
	note(true, "Nodes and partitions are taken as they are today. Suspensions are not replayed, nor are reservations, "+
		"but those for maintenance.")
	note(len(t.preemptible) > 0, "Jobs in %s strand nothing, since a GPU job may preempt them.",
		phrase.SomeOf(slices.Sorted(maps.Keys(t.preemptible)), "and"))
	note(s.Settings.Preemption == "qos", "A job that a GPU job could have preempted by its QOS counts like any other.")
	note(t.overfull > 0,
		"%s stranded GPU-hours are on nodes whose jobs held more than the node has today: it has shrunk, "+
			"or was oversubscribed.",
		amount(t.overfull))
	note(t.runaways > 0,
		"Accounting lacks the end of %s, long past the time limit, which stands in for it; "+
			"see 'sacctmgr show runawayjobs'.",
		phrase.Count(t.runaways, "job"))
	note(t.goneRuns > 0, "Nodes that the cluster no longer has are left out; %s ran there.",
		phrase.Count(t.goneRuns, "job"))
	note(eventsErr != nil, "Nodes count as up and unchanged throughout, since their events could not be read "+
		"(PrivateData=events does that): %v.", eventsErr)
	note(maintenanceErr != nil, "Maintenance counts as free time, since reservations could not be read "+
		"(PrivateData=reservations does that): %v.", maintenanceErr)
	note(true, "A job waits for a GPU from when it was eligible, and only in the partition where it then ran. "+
		"One that a limit held back does not count at all, since accounting keeps the reason but not how long it lasted.")
	note(len(s.GRESTypes(job.GPU)) > 1 && !tracked("gres/gpu:"),
		"GPU types are not in AccountingStorageTRES, so a waiting job "+
			"counts as taking any type.")
	note(t.queue.longestInterval > 1, "What the waiting jobs would have taken is sampled, at most %s apart.",
		phrase.Duration(time.Duration(t.queue.longestInterval)*time.Second))
	note(shards && tracked("gres/shard", "gres/mps"), "Shards are taken to fill as few GPUs as they can.")
	note(shards && !tracked("gres/shard", "gres/mps"),
		"Shards are not in AccountingStorageTRES, so their jobs count as CPU jobs.")
	note(hours.Unused == nil,
		"No job shows any use of a GPU, so unused hours are not known. Measuring it takes Slurm 23.02, "+
			"a JobAcctGatherType, and AutoDetect=nvml or rsmi in gres.conf.")
	note(hours.Unused != nil,
		"Use could be judged for %s of the allocated hours. It is recorded as a peak, so a job that used one GPU once "+
			"counts as using all of its own.", percent(hours.Measured, hours.Allocated))
	note(store.PurgeStepAfter != "",
		"Steps are purged after %s (PurgeStepAfter); older jobs' use and first nodes are not known.",
		store.PurgeStepAfter)
	return notes
}
