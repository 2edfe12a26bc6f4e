package pending

import (
	"fmt"
	"slices"
	"strings"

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
	each, tasks := max(1, lowered.CPUsPerTask), max(1, lowered.Tasks, lowered.MinNodes*max(1, lowered.TasksPerNode))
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
func smaller(v *check.Job, j *cluster.Job, limit fit.Limit, divisor int, effect string, passes func(*job.Request) bool) []Remedy {
	for _, k := range view.Reducibles(v.Final, limit) {
		if lowered, _, ok := k.Reduce(v.Final, fit.CeilDiv(k.Value, divisor), passes); ok && settingsFor(v.Final, lowered) != nil {
			return []Remedy{{update(j, settingsFor(v.Final, lowered)...), fmt.Sprintf("with %s %s", lowered, effect)}}
		}
	}
	return nil
}

// cures lists the changes with which a job that can never start could.
func cures(v *check.Job, j *cluster.Job, f fit.Fit) []Remedy {
	remedies := smaller(v, j, f.Obstacle.Limit, fit.Unbounded, "it can start in "+f.Partition.Name,
		func(r *job.Request) bool { return fit.In(v.Cluster, r, f.Partition).OK() })
	if homes := check.OtherHomes(v, func(fit.Fit) bool { return true }); len(homes) > 0 {
		remedies = append(remedies, Remedy{update(j, "Partition="+homes[0].Partition.Name), "it fits there as it is"})
	}
	return remedies
}

// shortcuts lists the changes with which a job that can start would fit what is free now.
func shortcuts(v *check.Job, j *cluster.Job, fitsNow bool) []Remedy {
	var remedies []Remedy
	for _, f := range check.OtherHomes(v, v.StartsNow) {
		role := v.Layout.Role(f.Partition)
		wastesGPUs := role == layout.Mixed || role == layout.GPU && !v.Final.WantsGPU()
		if name := f.Partition.Name; !slices.Contains(v.Final.Partitions, name) && v.Layout.IsOrdinary(f.Partition) && v.Router.Takes(f) && !wastesGPUs {
			remedies = append(remedies, Remedy{update(j, "Partition="+strings.Join(append([]string{name}, v.Final.Partitions...), ",")),
				"it also fits " + name + ", where there is room for it now"})
			break
		}
	}
	if !fitsNow {
		remedies = append(remedies, smaller(v, j, fit.LimitCPUs, 2, "it fits a node that is free now",
			func(r *job.Request) bool { return slices.ContainsFunc(fit.Each(v.Cluster, r), v.StartsNow) })...)
	}
	return remedies
}
