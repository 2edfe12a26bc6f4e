package job

import "gsub/internal/release"

// read checks one use as sbatch does when it meets it, and keeps the values that
// the last use decides. What depends on other options is settled afterwards.
func (d *derivation) read(use Option) (problem *flaw) {
	if count := d.shortCount(use.Name); count != nil {
		*count, problem = readCount(use.Value, 1, maxShortCount, d.Slurm)
		return problem
	}
	switch use.Name {
	case "ntasks":
		d.Tasks, problem = readCount(use.Value, 1, maxLongCount, d.Slurm)
	case "nodes":
		problem = d.readNodes(use.Value)
	case "extra-node-info":
		problem = d.readNodeParts(use.Value)
	case "time":
		d.Time, problem = readTime(use.Value)
	case "time-min":
		d.MinTime, problem = readTime(use.Value)
	case "mem", "mem-per-cpu", "mem-per-gpu", "tmp":
		_, problem = readMemory(use.Value)
	case "exclusive":
		d.WholeNodes = !isAnyOf(use.Value, "user", "mcs", "oversubscribe")
		problem = checkExclusive(use.Value, d.Slurm)
	case "oversubscribe":
		d.WholeNodes = false
	case "distribution":
		d.plane, problem = readDistribution(use.Value)
	case "segment":
		d.segment, problem = readSmallNumber(use.Value, maxShortCount)
	default:
		problem = checkValue(use, d.Slurm)
	}
	return problem
}

// shortCount returns the field for an option whose value is a positive 16-bit count.
func (r *Resources) shortCount(name string) *int {
	switch name {
	case "cpus-per-task":
		return &r.CPUsPerTask
	case "cpus-per-gpu":
		return &r.CPUsPerGPU
	case "mincpus":
		return &r.MinCPUs
	case "ntasks-per-node":
		return &r.TasksPerNode
	case "ntasks-per-socket":
		return &r.TasksPerSocket
	case "ntasks-per-core":
		return &r.TasksPerCore
	case "ntasks-per-gpu", "ntasks-per-tres":
		return &r.TasksPerGPU
	case "sockets-per-node":
		return &r.SocketsPerNode
	case "cores-per-socket":
		return &r.CoresPerSocket
	case "threads-per-core":
		return &r.ThreadsPerCore
	}
	return nil
}

func checkExclusive(value string, v Version) *flaw {
	switch {
	case isAnyOf(value, "", "exclusive", "oversubscribe", "user", "mcs"),
		isAnyOf(value, "topo") && v.MayHave(release.ExclusiveTopo),
		isAnyOf(value, "allocation") && v.MayHave(release.ExclusiveAllocation):
		return nil
	}
	return refused("is not a kind of exclusive use; give no value, or user or mcs")
}

func (d *derivation) settleMemory() {
	option, ok := d.First("mem", "mem-per-cpu", "mem-per-gpu")
	if !ok {
		return
	}
	d.Memory.Size, _ = readMemory(option.Value) // read has reported any flaw
	switch option.Name {
	case "mem":
		d.Memory.Per = PerNode
	case "mem-per-cpu":
		d.Memory.Per = PerCPU
	default:
		d.Memory.Per = PerGPU
	}
}

// settlePlace reads the options that say where the job may run.
func (d *derivation) settlePlace() {
	if partition, ok := d.Options["partition"]; ok {
		d.Partitions = commaList(partition.Value)
		if len(d.Partitions) == 0 {
			d.giveUp("its partition is empty")
		}
	}
	d.Account = d.Options["account"].Value
	d.QOS = d.Options["qos"].Value
	d.Constraint = d.Options["constraint"].Value
	d.Exclude = d.Options["exclude"].Value
	d.NodeList = d.Options["nodelist"].Value
	if d.Has("nodefile") || namesFile(d.NodeList) || namesFile(d.Exclude) {
		d.giveUp("it takes a list of nodes from a file")
	}
}
