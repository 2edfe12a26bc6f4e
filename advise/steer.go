package advise

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
)

// A kind of node suits a GPU job if its other GPUs keep this much of their cores and memory.
// Asking for all of it crowded the roomy nodes on a production trace, and left fewer cores to lend.
const leftToOthersPercent = 85

// steer has a GPU job that states its CPUs try first the nodes on which it strands no GPU. It can still run on any.
func (p *planner) steer() {
	if !p.maySteer() {
		return
	}
	var suitable, others []*cluster.Class
	var tooSmall []string
	for _, slot := range p.Fits[0].Slots {
		switch {
		case !leavesEnough(slot, p.Fits[0].Partition.CountsMemory):
			others = append(others, slot.Class)
			tooSmall = append(tooSmall, slot.Class.Nodes)
		case slot.Class.HasLesserGPUs() || slot.Class.IsForDisplays():
			others = append(others, slot.Class) // room is no reason to send a job to such cards
		default:
			suitable = append(suitable, slot.Class)
		}
	}
	features := featuresOf(suitable, others)
	if len(tooSmall) == 0 || len(features) == 0 {
		return
	}
	// The request is not judged anew, since a preference takes no node from the job.
	p.Added = append(p.Added, Change{RouteID, view.Option("prefer", strings.Join(features, "|")),
		"on " + phrase.SomeOf(tooSmall, "and") + " this job would take the cores or memory of other GPUs, " +
			"so other nodes are tried first"})
}

// maySteer reports whether a preference can change nothing but the choice between nodes that are free.
func (p *planner) maySteer() bool {
	r, settings := p.Final, &p.Cluster.Settings
	statesItsSize := r.Command == job.Sbatch && r.WantsGPU() && view.StatesCPUs(p.Request)
	if !statesItsSize || !p.mayRoute() || p.Unchanged != "" || len(p.Fits) != 1 {
		return false
	}
	f := p.Fits[0]
	if p.Cluster.Slurm.MayHave(release.PreferenceStopsQueue) || !f.Sure() || p.TakesWholeNodes(p.Fits) {
		return false
	}
	// Slurm uses a preference in place of a constraint, even one that a plugin adds.
	mayHaveConstraint := r.Has("constraint", "batch") || p.PluginMayRewrite() || settings.OwnExport
	couldPreempt := settings.Preemption != ""
	billsByType := strings.Contains(strings.ToLower(f.Partition.Billing), "gres/gpu:")
	mayBoot := f.Uses(func(class *cluster.Class) bool { return class.MayBoot })
	// With no GPU idle the job takes the first that ends, and a preference only makes Slurm test it twice.
	hasChoice := len(f.Openings()) > 0
	// Slurm would rather split a job over the preferred nodes than keep it whole on another.
	takesOneNode := f.Demand.NodeLimit() == 1
	mayDoHarm := mayHaveConstraint || couldPreempt || billsByType || mayBoot
	return hasChoice && takesOneNode && weighAlike(f.Slots) && !mayDoHarm
}

// weighAlike reports whether the site is known to have put none of these nodes before another.
func weighAlike(slots []fit.Slot) bool {
	first := slots[0].Class.Weights
	differs := func(slot fit.Slot) bool { return slot.Class.Weights != first }
	return first.Known && first.Least == first.Most && !slices.ContainsFunc(slots, differs)
}

// leavesEnough reports whether the job leaves the other GPUs of an empty node most of their share.
func leavesEnough(slot fit.Slot, countsMemory bool) bool {
	gpus := slot.Class.GPUs()
	enough := func(taken, all float64) bool {
		theirShare := all * float64(gpus-slot.GPUs) / float64(gpus)
		return 100*(all-taken) >= leftToOthersPercent*theirShare
	}
	return enough(float64(slot.CPUs), float64(slot.Class.CPUs)) &&
		(!countsMemory || enough(float64(slot.Memory), float64(slot.Class.Memory)))
}

// featuresOf finds a few features of which each wanted class has one, and no other class any. There may be none.
func featuresOf(wanted, others []*cluster.Class) (features []string) {
	holders := map[string]int{}
	for _, class := range wanted {
		for _, feature := range class.Features {
			if !strings.ContainsFunc(feature, mayBeOperator) {
				holders[feature]++
			}
		}
	}
	for _, class := range others {
		for _, feature := range class.Features {
			delete(holders, feature)
		}
	}
	isChosen := func(feature string) bool { return slices.Contains(features, feature) }
	for _, class := range wanted {
		if slices.ContainsFunc(class.Features, isChosen) {
			continue
		}
		if len(class.Features) == 0 {
			return nil
		}
		widest := slices.MaxFunc(class.Features, func(a, b string) int { return cmp.Compare(holders[a], holders[b]) })
		if holders[widest] == 0 || len(features) == mostFeatures {
			return nil
		}
		features = append(features, widest)
	}
	return features
}

// mostFeatures keeps the option short. Slurm tests each feature on every pass.
const mostFeatures = 16

func mayBeOperator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
}
