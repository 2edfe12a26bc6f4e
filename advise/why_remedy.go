package advise

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

func update(j *cluster.Job, settings ...string) string {
	words := []string{"scontrol", "update", "JobId=" + j.ID}
	for _, setting := range settings {
		words = append(words, job.ShellWord(setting))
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
		return []string{"CPUsPerTask=" + o.Value, fmt.Sprintf("MinCPUsNode=%d", each*max(1, lowered.TasksPerNode)), fmt.Sprintf("NumCPUs=%d", each*tasks)}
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
func (p *planner) smaller(j *cluster.Job, limit Limit, divisor int, effect string, passes func(*job.Request) bool) []Remedy {
	for _, k := range knobs(p.Final, limit) {
		if lowered, _, ok := k.turnDown(p.Final, ceilDiv(k.value, divisor), passes); ok && settingsFor(p.Final, lowered) != nil {
			return []Remedy{{update(j, settingsFor(p.Final, lowered)...), fmt.Sprintf("with %s %s", lowered, effect)}}
		}
	}
	return nil
}

// cures lists the changes with which a job that can never start could.
func (p *planner) cures(j *cluster.Job, f Fit) []Remedy {
	remedies := p.smaller(j, f.Obstacle.Limit, unbounded, "it can start in "+f.Partition.Name,
		func(r *job.Request) bool { return FitIn(p.Cluster, r, f.Partition).OK() })
	if homes := p.otherHomes(anywhere); len(homes) > 0 {
		remedies = append(remedies, Remedy{update(j, "Partition="+homes[0].Partition.Name), "it fits there as it is"})
	}
	return remedies
}

// shortcuts lists the changes with which a job that can start would fit what is free now.
func (p *planner) shortcuts(j *cluster.Job, fitsNow bool) []Remedy {
	var remedies []Remedy
	for _, f := range p.otherHomes(Fit.Now) {
		wastesGPUs := !p.Final.WantsGPU() && p.Cluster.HasGPUNodes(f.Partition) && !p.isLeftover(f.Partition)
		mixed := p.Cluster.HasGPUNodes(f.Partition) && p.Cluster.HasCPUNodes(f.Partition)
		if name := f.Partition.Name; !slices.Contains(p.Final.Partitions, name) && p.isOrdinary(f.Partition) && p.takes(f) && !wastesGPUs && !mixed {
			remedies = append(remedies, Remedy{update(j, "Partition="+strings.Join(append([]string{name}, p.Final.Partitions...), ",")),
				"it also fits " + name + ", where there is room for it now"})
			break
		}
	}
	if !fitsNow {
		remedies = append(remedies, p.smaller(j, LimitCPUs, 2, "it fits a node that is free now",
			func(r *job.Request) bool { return slices.ContainsFunc(Fits(p.Cluster, r), Fit.Now) })...)
	}
	return remedies
}
