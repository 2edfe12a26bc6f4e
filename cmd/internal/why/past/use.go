package past

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gsub/internal/fit"
	"gsub/internal/history"
	"gsub/internal/job"
)

// Asked is what a job was given.
type Asked struct {
	Minutes job.Minutes `json:"minutes"` // 0 where the limit was the partition's, or there was none
	Nodes   int         `json:"nodes"`
	CPUs    int         `json:"cpus"`
	Memory  job.MiB     `json:"memory_mib"` // on a node
	GPUs    int         `json:"gpus"`
}

// Asked is what the job was given.
func (j *Job) Asked() Asked {
	held := j.Allocated
	asked := Asked{Nodes: held.Nodes, CPUs: held.CPUs, Memory: MemoryPerNode(held), GPUs: held.GPUs}
	if j.Limit != job.Unlimited {
		asked.Minutes = j.Limit
	}
	return asked
}

// Used is the most that any of some jobs used. What was not measured is nil.
type Used struct {
	Seconds    int64    `json:"seconds"`
	Nodes      *int     `json:"nodes"`     // on which Slurm saw a process
	CPUs       *float64 `json:"mean_cpus"` // busy, over the whole run
	Memory     *job.MiB `json:"peak_memory_mib"`
	GPUPercent *int     `json:"peak_gpu_percent"` // summed over the GPUs
	GPUMemory  *job.MiB `json:"peak_gpu_memory_mib"`
}

func higher[T cmp.Ordered](a, b *T) *T {
	if a == nil || (b != nil && *b > *a) {
		return b
	}
	return a
}

// Max takes the higher of each figure.
func (u Used) Max(v Used) Used {
	return Used{
		Seconds: max(u.Seconds, v.Seconds), Nodes: higher(u.Nodes, v.Nodes), CPUs: higher(u.CPUs, v.CPUs),
		Memory: higher(u.Memory, v.Memory), GPUPercent: higher(u.GPUPercent, v.GPUPercent),
		GPUMemory: higher(u.GPUMemory, v.GPUMemory),
	}
}

// Measure reads one job's steps. It leaves out zeros from GPUs, which is also what a node gives that cannot measure.
func (s *Site) Measure(j *Job) Used {
	used := Used{Seconds: int64(j.Elapsed / time.Second)}
	if !isMeasured(j) {
		return used
	}
	interval := s.Settings().SampleInterval
	var cpuTime, unsampled time.Duration
	var nodes job.Hosts
	for _, step := range j.Steps {
		cpuTime += step.CPUTime
		if step.Elapsed < interval {
			unsampled += step.Elapsed
		}
		// The extern step is on every node, and does work only for those who log in to one.
		worked := step.ID != "extern" || step.CPUTime > j.Elapsed/10
		if hosts, err := job.ParseHosts(step.Nodes); err == nil && worked {
			nodes = nodes.Union(hosts)
		}
	}
	cpus, count := math.Round(100*cpuTime.Seconds()/j.Elapsed.Seconds())/100, nodes.Len()
	used.CPUs, used.Nodes = &cpus, &count

	// The first sample is taken as a step starts, and says nothing of its peak.
	sampled := interval > 0 && j.Elapsed >= 2*interval && unsampled <= j.Elapsed/2
	if memory := history.Bytes(peakOnANode(j.Steps)).MiB(); sampled && memory > 0 {
		used.Memory = &memory
	}
	if j.GPUReading(interval) == history.GPUBusy {
		percent := int(Peak(j.Steps, func(step *history.Step) int64 { return int64(step.GPUPercent) }))
		memory := history.Bytes(Peak(j.Steps, func(step *history.Step) int64 { return int64(step.GPUMemory) })).MiB()
		used.GPUMemory = &memory
		if percent > 0 { // MIG reports its memory, and no use
			used.GPUPercent = &percent
		}
	}
	return used
}

// isMeasured is false where some long step reported nothing.
func isMeasured(j *Job) bool {
	reported := func(step history.Step) bool { return step.CPUTime > 0 || step.Memory > 0 }
	silent := func(step history.Step) bool {
		return !reported(step) && step.ID != "extern" && step.Elapsed > j.Elapsed/2
	}
	if j.State == history.NodeFail || j.Elapsed == 0 {
		return false
	}
	return slices.ContainsFunc(j.Steps, reported) && !slices.ContainsFunc(j.Steps, silent)
}

// Peak is the highest sum over steps that ran at the same time.
func Peak(steps []history.Step, amount func(*history.Step) int64) (highest int64) {
	type change struct{ at, by int64 }
	var changes []change
	for i := range steps {
		step := &steps[i]
		changes = append(changes, change{step.Start.Unix(), amount(step)})
		if !step.End.IsZero() {
			changes = append(changes, change{max(step.End.Unix(), step.Start.Unix()+1), -amount(step)})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	var sum int64
	for _, c := range changes {
		sum += c.by
		highest = max(highest, sum)
	}
	return highest
}

// peakOnANode errs on the high side: accounting has a step's largest task and its sum, but not each node's part.
func peakOnANode(steps []history.Step) (highest int64) {
	onNode := map[string][]history.Step{}
	for _, step := range steps {
		hosts, _ := job.ParseHosts(step.Nodes) // one that cannot be read counts on no node
		if nodes := hosts.Len(); nodes > 1 && step.MaxRSS > 0 {
			tasksOnNode := fit.CeilDiv(max(1, step.Tasks), nodes)
			step.Memory = min(step.Memory, step.MaxRSS*history.Bytes(tasksOnNode))
		}
		for node := range hosts.All() {
			onNode[node] = append(onNode[node], step)
		}
	}
	memory := func(step *history.Step) int64 { return int64(max(step.Memory, step.MaxRSS)) }
	for _, steps := range onNode {
		highest = max(highest, Peak(steps, memory))
	}
	return highest
}
