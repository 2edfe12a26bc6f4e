package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// stranded counts the node's other GPUs that are left with less than half their share.
func (o placement) stranded() layout.Stranding {
	class := o.slot.Class
	idle := cluster.Idle{GPUs: class.GPUs() - o.slot.GPUs, CPUs: class.CPUs - o.slot.CPUs, Memory: class.Memory - o.slot.Memory}
	s := layout.Stranded(idle, layout.NeedIn(o.fit.Partition, 1, max(class.CPUsPerCore, o.share.CPUs/2), o.share.Memory/2))
	// A site's share may be more than the node has for each GPU; a job within it is not to blame.
	if o.slot.CPUs <= o.slot.GPUs*o.share.CPUs {
		s.ByCPUs = 0
	}
	if o.slot.Memory <= fit.TimesMiB(o.share.Memory, o.slot.GPUs) {
		s.ByMemory = 0
	}
	return s
}

func strandsGPUsCheck() Check {
	return Check{ID: "strands-gpus", Level: site.Warn, needsCluster: true, run: strandsGPUs,
		Summary: "the job takes so much of a node that its other GPUs cannot be used",
		Explanation: "A GPU's share is its node's CPUs and memory divided by the node's GPUs, or the site's own figure. " +
			"gsub counts a GPU as stranded when less than half a share is left for it. --mem=0 takes all of a node's memory. " +
			"It is a note where only some of the nodes that the job may get are too small, and for --exclusive."}
}

func strandsGPUs(sub *subject) []Finding {
	r, fits := sub.Final, fit.Usable(sub.mayGo)
	onCPUNodes := func(f Fit) bool { return sub.Cluster.HasCPUNodes(f.Partition) }
	if !r.WantsGPU() && (slices.ContainsFunc(fits, onCPUNodes) || r.WholeNodes) ||
		!r.WholeNodes && sub.takesWholeNodes(fits) || len(r.GRESPerSocket) > 0 || slices.ContainsFunc(fit.AllGRES(r), job.GRES.IsGPUPart) {
		return nil
	}
	var worst placement
	most, spared, forMemory := 0, false, false
	for _, o := range sub.placements(fits) {
		s := o.stranded()
		if sub.layout.GivesWay(o.fit.Partition) && !r.WantsGPU() {
			continue // a GPU job takes back what it needs
		}
		if sub.layout.IsLeftover(o.fit.Partition) && !r.WantsGPU() {
			s.ByCPUs = 0 // the cap is the site's own judgement
		}
		if n := s.GPUs(); n > most {
			worst, most, forMemory = o, n, s.ByMemory > s.ByCPUs
		} else if n == 0 {
			spared = true
		}
	}
	if most == 0 {
		return nil
	}
	finding := strandingFinding(sub, worst, most, forMemory)
	if spared {
		finding.Message = "on " + worst.slot.Class.Nodes + ", " + finding.Message
	}
	if spared || r.WholeNodes {
		finding.Level = site.Note
	}
	return []Finding{finding}
}

func strandingFinding(sub *subject, o placement, stranded int, forMemory bool) Finding {
	class, gpus := o.slot.Class, o.slot.GPUs
	holder := "with no GPU"
	if gpus > 0 {
		holder = "for " + job.GRESWords(job.GRES{Name: job.GPU, Type: o.fit.Demand.GPUTypeOn(class)}, int64(gpus))
	}
	effect := fmt.Sprintf("leaves %d of its %d GPUs unusable", stranded, class.GPUs())
	switch {
	case sub.Final.WholeNodes:
		return Finding{Origin: sub.originOf("exclusive"), Fix: fmt.Sprintf("drop --exclusive, or use all %d GPUs", class.GPUs()),
			Message: fmt.Sprintf("taking a whole node %s %s", holder, effect)}
	case forMemory:
		return Finding{Origin: sub.originOf("mem", "mem-per-cpu", "mem-per-gpu", "cpus-per-task"), Fix: o.fairRequest(),
			Message: fmt.Sprintf("taking %s of a node's %s %s %s (a GPU's share is %s)",
				o.slot.Memory.Human(), class.Memory.Human(), holder, effect, o.share.Memory.Human())}
	default:
		finding := Finding{Origin: causeOf(sub, LimitCPUs), Fix: "use " + askForGPU + ", or a partition with CPU nodes",
			Message: fmt.Sprintf("taking %d of a node's %d CPUs %s %s (a GPU's share is %d)", o.slot.CPUs, class.CPUs, holder, effect, o.share.CPUs)}
		if gpus > 0 {
			finding.Fix = o.fairRequest()
		}
		return finding
	}
}

// fairRequest says what to type so that neither CPUs nor memory strand a GPU.
func (o placement) fairRequest() string {
	fix := "use"
	if o.stranded().ByCPUs > 0 && o.slot.GPUs > 0 {
		fix += " " + fairCPUs(o, o.share.CPUs).String()
		o.slot.CPUs = o.share.CPUs * o.slot.GPUs
		if memory := o.fit.Demand.Memory; memory.Per == job.PerCPU {
			o.slot.Memory = fit.TimesMiB(memory.Size, o.slot.CPUs)
		}
	}
	if o.stranded().ByMemory > 0 {
		fix += " " + memoryOption(o.fairMemory()).String()
	}
	if o.slot.GPUs > 0 {
		fix += ", or ask for more GPUs"
	}
	return fix
}

// fairMemory writes the share of the job's GPUs, or else of its CPUs, in the user's own terms.
func (o placement) fairMemory() job.Memory {
	class, gpus := o.slot.Class, o.slot.GPUs
	fair := fit.TimesMiB(o.share.Memory, gpus)
	if gpus == 0 {
		fair = class.Memory * job.MiB(o.slot.CPUs) / job.MiB(class.CPUs)
	}
	fair = max(1, fair/job.GiB) * job.GiB
	switch per := o.fit.Demand.Asked.Memory.Per; per {
	case job.PerCPU:
		return job.Memory{Per: per, Size: fair / job.MiB(o.slot.CPUs)}
	case job.PerGPU:
		return job.Memory{Per: per, Size: fair / job.MiB(max(1, gpus))}
	default:
		return job.Memory{Per: job.PerNode, Size: fair}
	}
}

// fairCPUs writes so many CPUs for each GPU in the user's own terms.
func fairCPUs(o placement, perGPU int) job.Option {
	d, class := o.fit.Demand, o.slot.Class
	perGPU = max(1, perGPU*min(class.CPUsPerCore, cmp.Or(d.Asked.ThreadsPerCore, class.CPUsPerCore))/class.CPUsPerCore)
	cpus := perGPU * o.slot.GPUs
	switch {
	case d.Asked.MinCPUs >= o.slot.CPUs && d.Asked.CPUsPerTask+d.Asked.CPUsPerGPU == 0:
		return option("mincpus", strconv.Itoa(cpus))
	case d.Asked.CPUsPerGPU > 0, d.Asked.CPUsPerTask == 0 && fit.StepsRefuseTaskCPUs(d.Asked):
		return option("cpus-per-gpu", strconv.Itoa(perGPU))
	case cpus < o.slot.Tasks && d.Asked.TasksPerNode > 0:
		return option("ntasks-per-node", strconv.Itoa(cpus))
	case cpus < o.slot.Tasks:
		return option("ntasks", strconv.Itoa(cpus*d.MinNodes))
	default:
		return option("cpus-per-task", strconv.Itoa(cpus/o.slot.Tasks))
	}
}

func starvedGPUCheck() Check {
	return Check{ID: "starved-gpu", Level: site.Warn, needsCluster: true, run: starvedGPU,
		Summary: "the job has too few CPUs to keep its GPUs busy",
		Explanation: "A GPU waits for the CPUs that load its data. gsub fills in a GPU's share where that is safe, " +
			"but never overrides a count that you gave. Less than one core for each GPU is a warning; exactly one is a note."}
}

func starvedGPU(sub *subject) []Finding {
	fits := fit.Usable(sub.mayGo)
	if len(fits) == 0 || !fits[0].Demand.WantsWholeGPUs() || sub.takesWholeNodes(fits) ||
		sub.Final.SocketsPerNode+sub.Final.CoresPerSocket+sub.Final.TasksPerSocket > 0 {
		return nil
	}
	placements := sub.placements(fits)
	cores := func(o placement) int { return fit.CeilDiv(o.slot.CPUs, o.slot.Class.CPUsPerCore) }
	if len(placements) == 0 || slices.ContainsFunc(placements, func(o placement) bool { return cores(o) > o.slot.GPUs }) {
		return nil
	}
	o := slices.MinFunc(placements, func(a, b placement) int { return a.share.Spare - b.share.Spare })
	fair := o.share.Spare
	if d := o.fit.Demand; d.Memory.Per == job.PerCPU && o.fit.Partition.CountsMemory && d.Memory.Size > 0 {
		fair = min(fair, int(o.share.Memory/d.Memory.Size))
	}
	if fair*o.slot.GPUs <= o.slot.CPUs {
		return nil
	}
	finding := Finding{Origin: cmp.Or(sub.originOf("cpus-per-task", "cpus-per-gpu", "ntasks", "ntasks-per-node"), sub.gpuOrigin()),
		Fix: "use " + fairCPUs(o, fair).String(), Message: fmt.Sprintf(
			"%s for %s on a node may leave the GPUs waiting for data (a GPU's share is %d)",
			phrase.Count(o.slot.CPUs, "CPU"), phrase.Count(o.slot.GPUs, "GPU"), o.share.Spare)}
	switch d := o.fit.Demand; {
	case o.fit.SpreadsEvenly() || d.MinNodes > 1 || d.Asked.Tasks > 0:
	case o.fit.OnOneNode(fit.EveryNode) && !d.MisplacesGPUs(1):
		finding.Fix += " --nodes=1"
	default:
		finding.Fix = fmt.Sprintf("give --nodes and --gpus-per-node, and %d CPUs for each GPU", fair)
	}
	if slices.ContainsFunc(placements, func(o placement) bool { return cores(o) == o.slot.GPUs }) {
		finding.Level = site.Note
	}
	return []Finding{finding}
}
