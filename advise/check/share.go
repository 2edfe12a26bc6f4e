package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/site"
)

// strandedBy counts the node's other GPUs that are left with less than half their share.
func strandedBy(o view.Placement) layout.Stranding {
	class := o.Slot.Class
	idle := cluster.Idle{GPUs: class.GPUs() - o.Slot.GPUs, CPUs: class.CPUs - o.Slot.CPUs, Memory: class.Memory - o.Slot.Memory}
	s := layout.Stranded(idle, layout.NeedIn(o.Fit.Partition, 1, max(class.CPUsPerCore, o.Share.CPUs/2), o.Share.Memory/2))
	// A site's share may be more than the node has for each GPU; a job within it is not to blame.
	if o.Slot.CPUs <= o.Slot.GPUs*o.Share.CPUs {
		s.ByCPUs = 0
	}
	if o.Slot.Memory <= fit.TimesMiB(o.Share.Memory, o.Slot.GPUs) {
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

func strandsGPUs(j *Job) []Finding {
	r, fits := j.Final, fit.Usable(j.MayGo)
	onCPUNodes := func(f fit.Fit) bool { return j.Cluster.HasCPUNodes(f.Partition) }
	if !r.WantsGPU() && (slices.ContainsFunc(fits, onCPUNodes) || r.WholeNodes) ||
		!r.WholeNodes && j.TakesWholeNodes(fits) || len(r.GRESPerSocket) > 0 || slices.ContainsFunc(fit.AllGRES(r), job.GRES.IsGPUPart) {
		return nil
	}
	var worst view.Placement
	most, spared, forMemory := 0, false, false
	for _, o := range j.Placements(fits) {
		s := strandedBy(o)
		if j.Layout.GivesWay(o.Fit.Partition) && !r.WantsGPU() {
			continue // a GPU job takes back what it needs
		}
		if j.Layout.IsLeftover(o.Fit.Partition) && !r.WantsGPU() {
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
	finding := strandingFinding(j, worst, most, forMemory)
	if spared {
		finding.Message = "on " + worst.Slot.Class.Nodes + ", " + finding.Message
	}
	if spared || r.WholeNodes {
		finding.Level = site.Note
	}
	return []Finding{finding}
}

func strandingFinding(j *Job, o view.Placement, stranded int, forMemory bool) Finding {
	class, gpus := o.Slot.Class, o.Slot.GPUs
	holder := "with no GPU"
	if gpus > 0 {
		holder = "for " + job.GRESWords(job.GRES{Name: job.GPU, Type: o.Fit.Demand.GPUTypeOn(class)}, int64(gpus))
	}
	effect := fmt.Sprintf("leaves %d of its %d GPUs unusable", stranded, class.GPUs())
	switch {
	case j.Final.WholeNodes:
		return Finding{Origin: j.OriginOf("exclusive"), Fix: fmt.Sprintf("drop --exclusive, or use all %d GPUs", class.GPUs()),
			Message: fmt.Sprintf("taking a whole node %s %s", holder, effect)}
	case forMemory:
		return Finding{Origin: j.OriginOf("mem", "mem-per-cpu", "mem-per-gpu", "cpus-per-task"), Fix: fairRequest(o),
			Message: fmt.Sprintf("taking %s of a node's %s %s %s (a GPU's share is %s)",
				o.Slot.Memory.Human(), class.Memory.Human(), holder, effect, o.Share.Memory.Human())}
	default:
		finding := Finding{Origin: causeOf(j, fit.LimitCPUs), Fix: "use " + askForGPU + ", or a partition with CPU nodes",
			Message: fmt.Sprintf("taking %d of a node's %d CPUs %s %s (a GPU's share is %d)", o.Slot.CPUs, class.CPUs, holder, effect, o.Share.CPUs)}
		if gpus > 0 {
			finding.Fix = fairRequest(o)
		}
		return finding
	}
}

// fairRequest says what to type so that neither CPUs nor memory strand a GPU.
func fairRequest(o view.Placement) string {
	fix := "use"
	if strandedBy(o).ByCPUs > 0 && o.Slot.GPUs > 0 {
		fix += " " + fairCPUs(o, o.Share.CPUs).String()
		o.Slot.CPUs = o.Share.CPUs * o.Slot.GPUs
		if memory := o.Fit.Demand.Memory; memory.Per == job.PerCPU {
			o.Slot.Memory = fit.TimesMiB(memory.Size, o.Slot.CPUs)
		}
	}
	if strandedBy(o).ByMemory > 0 {
		fix += " " + view.MemoryOption(fairMemory(o)).String()
	}
	if o.Slot.GPUs > 0 {
		fix += ", or ask for more GPUs"
	}
	return fix
}

// fairMemory writes the share of the job's GPUs, or else of its CPUs, in the user's own terms.
func fairMemory(o view.Placement) job.Memory {
	class, gpus := o.Slot.Class, o.Slot.GPUs
	fair := fit.TimesMiB(o.Share.Memory, gpus)
	if gpus == 0 {
		fair = class.Memory * job.MiB(o.Slot.CPUs) / job.MiB(class.CPUs)
	}
	fair = max(1, fair/job.GiB) * job.GiB
	switch per := o.Fit.Demand.Asked.Memory.Per; per {
	case job.PerCPU:
		return job.Memory{Per: per, Size: fair / job.MiB(o.Slot.CPUs)}
	case job.PerGPU:
		return job.Memory{Per: per, Size: fair / job.MiB(max(1, gpus))}
	default:
		return job.Memory{Per: job.PerNode, Size: fair}
	}
}

// fairCPUs writes so many CPUs for each GPU in the user's own terms.
func fairCPUs(o view.Placement, perGPU int) job.Option {
	d, class := o.Fit.Demand, o.Slot.Class
	perGPU = max(1, perGPU*min(class.CPUsPerCore, cmp.Or(d.Asked.ThreadsPerCore, class.CPUsPerCore))/class.CPUsPerCore)
	cpus := perGPU * o.Slot.GPUs
	switch {
	case d.Asked.MinCPUs >= o.Slot.CPUs && d.Asked.CPUsPerTask+d.Asked.CPUsPerGPU == 0:
		return view.Option("mincpus", strconv.Itoa(cpus))
	case d.Asked.CPUsPerGPU > 0, d.Asked.CPUsPerTask == 0 && fit.StepsRefuseTaskCPUs(d.Asked):
		return view.Option("cpus-per-gpu", strconv.Itoa(perGPU))
	case cpus < o.Slot.Tasks && d.Asked.TasksPerNode > 0:
		return view.Option("ntasks-per-node", strconv.Itoa(cpus))
	case cpus < o.Slot.Tasks:
		return view.Option("ntasks", strconv.Itoa(cpus*d.MinNodes))
	default:
		return view.Option("cpus-per-task", strconv.Itoa(cpus/o.Slot.Tasks))
	}
}

func starvedGPUCheck() Check {
	return Check{ID: "starved-gpu", Level: site.Warn, needsCluster: true, run: starvedGPU,
		Summary: "the job has too few CPUs to keep its GPUs busy",
		Explanation: "A GPU waits for the CPUs that load its data. gsub fills in a GPU's share where that is safe, " +
			"but never overrides a count that you gave. Less than one core for each GPU is a warning; exactly one is a note."}
}

func starvedGPU(j *Job) []Finding {
	fits := fit.Usable(j.MayGo)
	if len(fits) == 0 || !fits[0].Demand.WantsWholeGPUs() || j.TakesWholeNodes(fits) ||
		j.Final.SocketsPerNode+j.Final.CoresPerSocket+j.Final.TasksPerSocket > 0 {
		return nil
	}
	placements := j.Placements(fits)
	cores := func(o view.Placement) int { return fit.CeilDiv(o.Slot.CPUs, o.Slot.Class.CPUsPerCore) }
	if len(placements) == 0 || slices.ContainsFunc(placements, func(o view.Placement) bool { return cores(o) > o.Slot.GPUs }) {
		return nil
	}
	o := slices.MinFunc(placements, func(a, b view.Placement) int { return a.Share.Spare - b.Share.Spare })
	fair := o.Share.Spare
	if d := o.Fit.Demand; d.Memory.Per == job.PerCPU && o.Fit.Partition.CountsMemory && d.Memory.Size > 0 {
		fair = min(fair, int(o.Share.Memory/d.Memory.Size))
	}
	if fair*o.Slot.GPUs <= o.Slot.CPUs {
		return nil
	}
	finding := Finding{Origin: cmp.Or(j.OriginOf("cpus-per-task", "cpus-per-gpu", "ntasks", "ntasks-per-node"), j.GPUOrigin()),
		Fix: "use " + fairCPUs(o, fair).String(), Message: fmt.Sprintf(
			"%s for %s on a node may leave the GPUs waiting for data (a GPU's share is %d)",
			phrase.Count(o.Slot.CPUs, "CPU"), phrase.Count(o.Slot.GPUs, "GPU"), o.Share.Spare)}
	switch d := o.Fit.Demand; {
	case o.Fit.SpreadsEvenly() || d.MinNodes > 1 || d.Asked.Tasks > 0:
	case o.Fit.OnOneNode(fit.EveryNode) && !d.MisplacesGPUs(1):
		finding.Fix += " --nodes=1"
	default:
		finding.Fix = fmt.Sprintf("give --nodes and --gpus-per-node, and %d CPUs for each GPU", fair)
	}
	if slices.ContainsFunc(placements, func(o view.Placement) bool { return cores(o) == o.Slot.GPUs }) {
		finding.Level = site.Note
	}
	return []Finding{finding}
}
