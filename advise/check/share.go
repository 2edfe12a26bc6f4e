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
	"gsub/site"
)

// strandedBy counts the node's other GPUs that are left with less than half their share.
func strandedBy(o view.Placement) layout.Stranding {
	class := o.Slot.Class
	idle := cluster.Idle{GPUs: class.GPUs() - o.Slot.GPUs, CPUs: class.CPUs - o.Slot.CPUs,
		Memory: class.Memory - o.Slot.Memory}
	halfShare := layout.NeedIn(o.Fit.Partition, 1, max(class.CPUsPerCore, o.Share.CPUs/2), o.Share.Memory/2)
	s := layout.Stranded(idle, halfShare)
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
	return Check{
		ID: "strands-gpus", Level: site.Warn, needsCluster: true, run: strandsGPUs,
		Summary: "the job takes so much of a node that its other GPUs cannot be used",
		Explanation: "A GPU's share is its node's CPUs and memory divided by the node's GPUs, or the site's own figure. " +
			"gsub warns when less than half a share is left for another GPU. --mem=0 takes all of a node's memory. " +
			"It is a note where only some of the nodes that the job may get are too small, and for --exclusive.",
		Example: Example{Options: "--gres=gpu:v100:1 --cpus-per-task=16"},
	}
}

// mayStrand reports whether the job's own request decides what it leaves of a GPU node.
func mayStrand(j *Job, fits []fit.Fit) bool {
	r := j.Final
	onCPUNodes := slices.ContainsFunc(fits, func(f fit.Fit) bool { return j.Cluster.HasCPUNodes(f.Partition) })
	hasOtherFinding := !r.WantsGPU() && (onCPUNodes || r.WholeNodes)
	siteGivesWholeNodes := !r.WholeNodes && j.TakesWholeNodes(fits)
	gpusUncounted := len(r.GRESPerSocket) > 0 || slices.ContainsFunc(fit.AllGRES(r), job.GRES.IsGPUPart)
	return !hasOtherFinding && !siteGivesWholeNodes && !gpusUncounted
}

func strandsGPUs(j *Job) []Finding {
	r, fits := j.Final, fit.Usable(j.MayGo)
	if !mayStrand(j, fits) {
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
	effect := fmt.Sprintf("%s leaves %d of its %d GPUs unusable", holder, stranded, class.GPUs())
	switch {
	case j.Final.WholeNodes:
		return Finding{
			Origin: j.OriginOf("exclusive"), Message: "taking a whole node " + effect,
			Fix: fmt.Sprintf("drop --exclusive, or use all %d GPUs", class.GPUs()),
		}
	case forMemory:
		return Finding{
			Origin: j.OriginOf("mem", "mem-per-cpu", "mem-per-gpu", "cpus-per-task"), Fix: fairRequest(o),
			Message: fmt.Sprintf("taking %s of a node's %s %s (a GPU's share is %s)",
				o.Slot.Memory.Human(), class.Memory.Human(), effect, o.Share.SpareMemory.Human()),
		}
	}
	fix := "use " + askForGPU + ", or a partition with CPU nodes"
	if gpus > 0 {
		fix = fairRequest(o)
	}
	return Finding{
		Origin: causeOf(j, fit.LimitCPUs), Fix: fix,
		Message: fmt.Sprintf("taking %d of a node's %d CPUs %s (a GPU's share is %d)",
			o.Slot.CPUs, class.CPUs, effect, o.Share.CPUs),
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
	fair := fit.TimesMiB(o.Share.SpareMemory, gpus)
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
	threads := min(class.CPUsPerCore, cmp.Or(d.Asked.ThreadsPerCore, class.CPUsPerCore))
	perGPU = max(1, perGPU*threads/class.CPUsPerCore)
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
