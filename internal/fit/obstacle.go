package fit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
)

func stateObstacle(p *cluster.Partition) *Obstacle {
	if p.State == cluster.PartitionUp {
		return nil
	}
	return &Obstacle{Limit: LimitState, Text: fmt.Sprintf("partition %s is in the state %s", p.Name, p.State),
		Refused: p.State != cluster.PartitionDown}
}

// describe puts into words what the closest node lacks.
func describe(d Demand, lack shortfall) *Obstacle {
	name := d.partition.Name
	nodes := d.noun + " in " + name
	if d.Asked.Constraint != "" || (d.WantsWholeGPUs() && lack.limit > LimitGRES) {
		nodes = "the matching " + nodes
	}
	if d.only != nil {
		nodes = "the nodes of --nodelist"
	}
	// The controller's test at submission leaves out some of a partition's settings.
	o := &Obstacle{Limit: lack.limit, Refused: lack.setting == "" && submissionTestsNodes(d)}
	switch lack.limit {
	case LimitFeatures:
		o.Text = fmt.Sprintf("no %s in %s have the features %s", d.noun, name, d.Asked.Constraint)
		if d.Asked.SocketsPerNode+d.Asked.CoresPerSocket > 0 {
			o.Text = fmt.Sprintf("no %s in %s have the sockets, cores and features asked for", d.noun, name)
		}
	case LimitGRESKind:
		o.Text = fmt.Sprintf("%s have no %s", nodes, job.GRESWords(lack.gres, 0))
	case LimitGRES:
		o.Text = fmt.Sprintf("%s have at most %s each, and the job needs %d on one node",
			nodes, job.GRESWords(lack.gres, lack.have), lack.need)
	case LimitCPUs:
		o.Text = fmt.Sprintf("%s offer at most %s%s, and the job needs %d on one node",
			nodes, phrase.Count(int(lack.have), "CPU"), phrase.InBrackets(lack.setting), lack.need)
		if d.CPUsPerGPU > 0 {
			o.Text += fmt.Sprintf(" (%d for each GPU)", d.CPUsPerGPU)
		}
	case LimitMemory:
		o.Text = fmt.Sprintf("%s offer at most %s of memory%s, and the job needs %s on one node",
			nodes, job.MiB(lack.have).Human(), phrase.InBrackets(lack.setting), job.MiB(lack.need).Human())
		if d.Memory.Per == job.PerCPU || d.Memory.Per == job.PerGPU {
			o.Text += fmt.Sprintf(" (%s for each %s)", d.Memory.Size.Human(), strings.ToUpper(string(d.Memory.Per)))
		}
	default:
		o.Limit = LimitNodes
		o.Text = fmt.Sprintf("%s has no node that the job may use", name)
		o.Refused = false
		if d.only != nil {
			o.Text = fmt.Sprintf("%s has none of the nodes of --nodelist", name)
		}
	}
	return o
}

// submissionTestsNodes reports whether the controller gets as far as testing the nodes, and so refuses a job that fits
// on none. Otherwise it may accept the job, and keep it waiting for ever.
func submissionTestsNodes(d Demand) bool {
	p, r := d.partition, d.Asked
	nodes, cpus := 0, 0
	for _, class := range d.Classes {
		nodes, cpus = nodes+class.Count, cpus+class.Count*class.CPUs
	}
	tasks, _ := d.totalTasks()
	gpus, _ := d.TotalGPUs()
	plainPartition := p.State == cluster.PartitionUp && p.MaxCPUsPerNode == 0
	withinTime := p.MaxTime == 0 || r.Time <= p.MaxTime
	withinNodes := d.MinNodes <= min(nodes, cmp.Or(p.MaxNodes, Unbounded))
	withinCPUs := max(tasks*max(1, r.CPUsPerTask), gpus*d.CPUsPerGPU) <= cpus
	withinLimits := withinTime && withinNodes && withinCPUs

	tasksMaySpread := d.GPUs > 0 && r.Tasks > 0 && r.MaxNodes == 0
	countsCPUsLater := r.TasksPerGPU > 0 || tasksMaySpread || r.Has("mincpus", "overcommit")
	return plainPartition && withinLimits && !countsCPUsLater && !Waits(r)
}

// contradiction finds counts of tasks, nodes and GPUs that the controller cannot reconcile on any node.
func contradiction(d Demand) *Obstacle {
	switch gpus := job.CountGPUs(d.Asked.GRESPerJob); {
	case gpus > 0 && gpus < d.Asked.MinNodes:
		return &Obstacle{Limit: LimitNodes, Refused: true, Text: fmt.Sprintf(
			"--gpus counts for the whole job, and %s cannot give each of %d nodes one",
			phrase.Count(gpus, "GPU"), d.Asked.MinNodes)}
	case overcommitHangs(d):
		return &Obstacle{Limit: LimitTasks, Text: fmt.Sprintf(
			"Slurm %s never starts a job with --overcommit that puts several tasks of %d CPUs on a node",
			d.Asked.Slurm, d.Asked.CPUsPerTask)}
	case d.GPUsPerTask > 0 && d.Asked.Tasks > 0 && d.Asked.TasksPerNode > d.Asked.Tasks:
		return &Obstacle{Limit: LimitTasks, Text: fmt.Sprintf(
			"with GPUs for each task, Slurm cannot place --ntasks-per-node=%d beside --ntasks=%d",
			d.Asked.TasksPerNode, d.Asked.Tasks)}
	default:
		return nil
	}
}

// overcommitHangs reports a job for which newer releases find one task's CPUs on a node, and then want every task's.
func overcommitHangs(d Demand) bool {
	r, p := d.Asked, d.partition
	if !r.Slurm.Has(release.OvercommitHangs) || !r.Overcommit || r.CPUsPerTask <= 1 {
		return false
	}
	severalOnEachNode := r.Tasks == 0 && r.TasksPerNode > 1
	moreTasksThanNodes := r.TasksPerNode == 0 && r.Tasks > max(d.MinNodes, r.MaxNodes)
	asksForMoreCPUs := r.MinCPUs > 0 || d.WholeNodes || d.WantsWholeGPUs()
	mayGetMoreCPUs := p.Unit == cluster.BySocket || p.MaxMemory.Per == job.PerCPU
	tasksShareNode := severalOnEachNode || moreTasksThanNodes
	return tasksShareNode && !asksForMoreCPUs && !mayGetMoreCPUs && d.Modelled()
}

func tooFewNodes(d Demand, nodes int, closest shortfall) *Obstacle {
	text := fmt.Sprintf("the job needs %d nodes, and %s has %s",
		d.MinNodes, d.partition.Name, countNodes(d, nodes))
	if !closest.isNothing() {
		text += " that can hold its part"
	}
	return &Obstacle{Limit: LimitNodes, Text: text}
}

func tooFewGPUs(d Demand, nodes, gpus int) *Obstacle {
	return &Obstacle{Limit: LimitGRES, Text: fmt.Sprintf("%s in %s can give this job at most %s, and it needs %d",
		phrase.Count(nodes, "node"), d.partition.Name, job.GRESWords(d.gpuKind(), int64(gpus)), d.GPUs)}
}

func tooFewTasks(d Demand, nodes, tasks int) *Obstacle {
	return &Obstacle{Limit: LimitCPUs, Text: fmt.Sprintf(
		"%s in %s can hold at most %s of this size, and the job has %d",
		countNodes(d, nodes), d.partition.Name, phrase.Count(tasks, "task"), d.Tasks)}
}

func countNodes(d Demand, nodes int) string {
	return phrase.Count(nodes, strings.TrimSuffix(d.noun, "s"))
}

// CPUNodeObstacle says why the partition's CPU nodes, or a single one of them, cannot run the job, or returns nil.
func (f Fit) CPUNodeObstacle(oneNode bool) *Obstacle {
	d := f.Demand
	d.noun = "CPU nodes"
	if oneNode {
		d.MaxNodes = 1
	}
	hasGPUs := func(r nodeGroup) bool { return r.class.HasGPUs() }
	_, obstacle := d.place(slices.DeleteFunc(d.nodes(EveryNode), hasGPUs))
	return obstacle
}
