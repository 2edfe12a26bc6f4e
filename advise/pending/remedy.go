package pending

import (
	"fmt"
	"slices"
	"strings"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

func update(j *cluster.Job, settings ...string) string {
	words := []string{"scontrol", "update", phrase.ShellWord("JobId=" + j.ID)}
	for _, setting := range settings {
		words = append(words, phrase.ShellWord(setting))
	}
	return strings.Join(words, " ")
}

// settingsFor writes a lowered option as scontrol update takes it, or returns nil.
func settingsFor(r *job.Request, o job.Option) []string {
	lowered := r.With(o)
	each := max(1, lowered.CPUsPerTask)
	tasks := max(1, lowered.Tasks, lowered.MinNodes*max(1, lowered.TasksPerNode))
	switch o.Name {
	case "time":
		return []string{"TimeLimit=" + o.Value}
	case "mem":
		return []string{fmt.Sprintf("MinMemoryNode=%d", lowered.Memory.Size)}
	case "mem-per-cpu":
		return []string{fmt.Sprintf("MinMemoryCPU=%d", lowered.Memory.Size)}
	case "cpus-per-task":
		// The controller keeps the three counts apart.
		return []string{"CPUsPerTask=" + o.Value, fmt.Sprintf("MinCPUsNode=%d", each*max(1, lowered.TasksPerNode)),
			fmt.Sprintf("NumCPUs=%d", each*tasks)}
	case "gres":
		return []string{"Gres=" + o.Value}
	case "nodes":
		if r.Tasks+r.TasksPerNode > 0 {
			return []string{"NumNodes=" + o.Value + "-" + o.Value}
		}
		return []string{"NumNodes=" + o.Value + "-" + o.Value, "NumTasks=" + o.Value, fmt.Sprintf("NumCPUs=%d", each*tasks)}
	default:
		return nil
	}
}

// smaller finds the least cut, to no less than a fraction of an option, with which the job passes.
func smaller(
	v *check.Job, j *cluster.Job, limit fit.Limit, divisor int, effect string, passes func(*job.Request) bool,
) []Remedy {
	for _, option := range view.Reducibles(v.Final, limit) {
		lowered, _, found := option.Reduce(v.Final, fit.CeilDiv(option.Value, divisor), passes)
		if !found {
			continue
		}
		if settings := settingsFor(v.Final, lowered); settings != nil {
			return []Remedy{{update(j, settings...), fmt.Sprintf("with %s %s", lowered, effect)}}
		}
	}
	return nil
}

// cures lists the changes with which a job that can never start could. One that takes nothing from it comes first.
func cures(v *check.Job, j *cluster.Job, f fit.Fit) []Remedy {
	var remedies []Remedy
	if homes := check.OtherHomes(v, func(fit.Fit) bool { return true }); len(homes) > 0 {
		remedies = append(remedies, Remedy{update(j, "Partition="+homes[0].Partition.Name), "it fits there as it is"})
	}
	fitsThere := func(r *job.Request) bool { return fit.In(v.Cluster, r, f.Partition).OK() }
	effect := "it can start in " + f.Partition.Name
	return append(remedies, smaller(v, j, f.Obstacle.Limit, fit.Unbounded, effect, fitsThere)...)
}

// alsoIn is the setting that adds a partition to the job's own.
func alsoIn(partition *cluster.Partition, r *job.Request) string {
	return "Partition=" + strings.Join(append([]string{partition.Name}, r.Partitions...), ",")
}

// otherPartition finds one that has room for the job now, and in which it would waste no GPU.
func otherPartition(v *check.Job, j *cluster.Job) []Remedy {
	// Had the job named no partition, routing might have sent it to more kinds of node.
	unplaced := advise.AsItStands(v.Final.Without("partition"), v.Cluster, v.Rules)
	for _, f := range check.OtherHomes(v, v.StartsNow) {
		role, name := v.Layout.Role(f.Partition), f.Partition.Name
		wastesGPUs := role == layout.Mixed || (role == layout.GPU && !v.Final.WantsGPU())
		if wastesGPUs || slices.Contains(v.Final.Partitions, name) || !v.Layout.IsOrdinary(f.Partition) {
			continue
		}
		remedy := Remedy{update(j, alsoIn(f.Partition, v.Final)),
			"it also fits " + name + ", where there is room for it now"}
		if v.Router.Takes(f) {
			return []Remedy{remedy}
		}
		if unplaced.Router.Takes(f) {
			remedy.Effect += "; its nodes may be of another kind"
			return []Remedy{remedy}
		}
	}
	return nil
}

// smallerJob finds a cut in CPUs or memory, of a half at most, with which the job fits what is free now.
func smallerJob(v *check.Job, j *cluster.Job) []Remedy {
	fitsNow := func(r *job.Request) bool { return slices.ContainsFunc(fit.Each(v.Cluster, r), v.StartsNow) }
	return smaller(v, j, fit.LimitCPUs, 2, "it fits a node that is free now", fitsNow)
}
