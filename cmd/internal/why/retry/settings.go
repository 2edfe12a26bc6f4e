package retry

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gsub/cmd/internal/why/past"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// withoutSettings drops the variables that would make the retry differ from its job. What the job had of them is
// in its record, from which restoreSettings takes it.
func withoutSettings(env []string) []string {
	recorded := strings.Fields("ACCOUNT QOS PARTITION TIMELIMIT MEM_PER_NODE MEM_PER_CPU MEM_PER_GPU CONSTRAINT " +
		"RESERVATION JOB_NAME ARRAY_INX WAIT GRES GPUS GPUS_PER_NODE GPUS_PER_TASK GPUS_PER_SOCKET CLUSTERS")
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		setting, isSetting := strings.CutPrefix(name, "SBATCH_")
		return (isSetting && slices.Contains(recorded, setting)) || name == "SLURM_CLUSTERS"
	})
}

// restoreSettings adds what the job had and neither its line nor its script says: what came from an SBATCH_ variable,
// or from scontrol update.
func (r *retrier) restoreSettings(c *call, j *past.Job) error {
	grammar := r.site.Grammar()
	request := c.request(grammar)
	restore := func(option job.Option) {
		stated, _ := request.First(past.Rivals(option.Name)...)
		if userMayHaveEdited := c.changed && stated.Origin.Source == job.FromScript; !userMayHaveEdited {
			c.line = c.line.With(option)
			request = c.request(grammar)
		}
	}
	restoreValue := func(name, had, wouldHave string) {
		if had != "" && had != wouldHave {
			restore(past.Option(name, had))
		}
	}

	if lettersMayBeLost := j.Known == nil && strings.Contains(j.Name, "?"); !lettersMayBeLost {
		restoreValue("job-name", j.Name, cmp.Or(request.Options["job-name"].Value, defaultName(c.line)))
	}
	restoreValue("constraint", j.Constraint, request.Constraint)
	if !request.Has("output") && !isDefaultLog(j.StdOut, j.WorkDir, "") {
		restoreValue("output", j.StdOut, "")
	}
	if !request.Has("error") && !isDefaultLog(j.StdErr, j.WorkDir, "") {
		restoreValue("error", j.StdErr, j.StdOut)
	}
	snapshot := r.Snapshot()
	if snapshot == nil {
		return fmt.Errorf("gsub cannot read the cluster, and so cannot tell what job %s was given", j.ID)
	}
	restoreValue("account", j.Account, fit.Account(snapshot, request))
	isNamed := func(reservation cluster.Reservation) bool { return reservation.Name == j.Reservation }
	if slices.ContainsFunc(snapshot.Reservations, isNamed) {
		restoreValue("reservation", j.Reservation, request.Options["reservation"].Value)
	}
	if j.Known != nil && !request.WantsGPU() {
		for _, option := range j.Known.Options {
			if slices.Contains(past.Rivals("gpus"), option.Name) && !request.Has(option.Name) && !c.changed {
				restore(option)
			}
		}
	}
	partition, _, _ := strings.Cut(j.Partition, ",") // a job that never started has a list
	if !slices.Contains(fit.Names(fit.Each(snapshot, request)), partition) {
		restoreValue("partition", j.Partition, "")
	}
	fits := fit.Each(snapshot, request)
	at := slices.Index(fit.Names(fits), partition)
	if at < 0 {
		return nil // it goes elsewhere now, where the defaults are others
	}

	there := fits[at]
	const usualQOS = "normal"
	restoreValue("qos", j.QOS, cmp.Or(fit.JobQOS(snapshot, request, there.Partition), usualQOS))
	if j.Limit > there.Time && j.Limit <= cmp.Or(there.Partition.MaxTime, job.Unlimited) {
		restore(past.Option("time", j.Limit.String()))
	}
	if memory := past.MemoryOf(j, request, j.Allocated.CPUs); j.Ran() && memory.Had > memoryOnNode(there, j) {
		restore(memory.Write(memory.Had))
	}
	gpus, isExact := there.Demand.TotalGPUs()
	lacksGPUs := j.Requested.GPUs > gpus && (isExact || !request.WantsGPU())
	if lacksGPUs && !c.changed && !r.given.Has(past.Rivals("gpus")...) {
		reason := "it had " + phrase.Count(j.Requested.GPUs, "GPU") + " that its command and script do not ask for"
		return runAgainAfter(reason, "add the option that asked for them, such as --gres, to")
	}
	return nil
}

func defaultName(line past.Line) string {
	switch {
	case line.Has("wrap"):
		return "wrap"
	case len(line.Operands) == 0:
		return "sbatch"
	default:
		return filepath.Base(line.Operands[0])
	}
}

// memoryOnNode is what a request would give a job of this shape on each node, in MiB.
func memoryOnNode(f fit.Fit, j *past.Job) int64 {
	memory, nodes := f.Demand.Memory, max(1, j.Allocated.Nodes)
	switch {
	case memory.Size == 0 || (f.Demand.WholeNodes && !f.Demand.Asked.Has(past.Rivals("mem")...)):
		return int64(past.MemoryPerNode(j.Allocated)) // all that the node has
	case memory.Per == job.PerCPU:
		return int64(memory.Size) * int64(j.Allocated.CPUs) / int64(nodes)
	case memory.Per == job.PerGPU:
		return int64(memory.Size) * int64(j.Allocated.GPUs) / int64(nodes)
	default:
		return int64(memory.Size)
	}
}
