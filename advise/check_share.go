package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gsub/internal/job"
	"gsub/site"
)

// stranded counts the node's other GPUs that are left with less than half their share, of CPUs and of memory.
func (o portion) stranded() (byCPUs, byMemory int) {
	class := o.slot.Class
	others := class.GPUs() - o.slot.GPUs
	byCPUs = others - (class.CPUs-o.slot.CPUs)/max(class.CPUsPerCore, o.share.cpus/2)
	if o.fit.Partition.CountsMemory {
		byMemory = others - int((class.Memory-o.slot.Memory)/max(1, o.share.memory/2))
	}
	// A site's share may be more than the node has for each GPU; a job within it is not to blame.
	if o.slot.CPUs <= o.slot.GPUs*o.share.cpus {
		byCPUs = 0
	}
	if o.slot.Memory <= timesMiB(o.share.memory, o.slot.GPUs) {
		byMemory = 0
	}
	return max(0, byCPUs), max(0, byMemory)
}

func (p *planner) strandsGPUs() []Finding {
	r, fits := p.Final, usable(p.mayGo)
	onCPUNodes := func(f Fit) bool { return p.Cluster.HasCPUNodes(f.Partition) }
	if !r.WantsGPU() && (slices.ContainsFunc(fits, onCPUNodes) || r.WholeNodes) ||
		!r.WholeNodes && p.takesWholeNodes(fits) || len(r.GRESPerSocket) > 0 || slices.ContainsFunc(allGRES(r), job.GRES.IsGPUPart) {
		return nil
	}
	var worst portion
	most, spared, forMemory := 0, false, false
	for _, o := range p.portions(fits) {
		byCPUs, byMemory := o.stranded()
		if p.isLeftover(o.fit.Partition) && !r.WantsGPU() {
			byCPUs = 0 // the cap is the site's own judgement
		}
		if n := max(byCPUs, byMemory); n > most {
			worst, most, forMemory = o, n, byMemory > byCPUs
		} else if n == 0 {
			spared = true
		}
	}
	if most == 0 {
		return nil
	}
	finding := p.strandingFinding(worst, most, forMemory)
	if spared {
		finding.Message = "on " + worst.slot.Class.Nodes + ", " + finding.Message
	}
	if spared || r.WholeNodes {
		finding.Level = site.Note
	}
	return []Finding{finding}
}

func (p *planner) strandingFinding(o portion, stranded int, forMemory bool) Finding {
	class, gpus := o.slot.Class, o.slot.GPUs
	holder := "with no GPU"
	if gpus > 0 {
		holder = "for " + gresWords(job.GRES{Name: job.GPU, Type: gpuTypeOn(o.fit.demand, class)}, int64(gpus))
	}
	effect := fmt.Sprintf("leaves %d of its %d GPUs unusable", stranded, class.GPUs())
	switch {
	case p.Final.WholeNodes:
		return Finding{Origin: p.originOf("exclusive"), Fix: fmt.Sprintf("drop --exclusive, or use all %d GPUs", class.GPUs()),
			Message: fmt.Sprintf("taking a whole node %s %s", holder, effect)}
	case forMemory:
		return Finding{Origin: p.originOf("mem", "mem-per-cpu", "mem-per-gpu", "cpus-per-task"), Fix: o.fairRequest(),
			Message: fmt.Sprintf("taking %s of a node's %s %s %s (a GPU's share is %s)",
				o.slot.Memory.Human(), class.Memory.Human(), holder, effect, o.share.memory.Human())}
	default:
		finding := Finding{Origin: p.causeOf(LimitCPUs), Fix: "use " + askForGPU + ", or a partition with CPU nodes",
			Message: fmt.Sprintf("taking %d of a node's %d CPUs %s %s (a GPU's share is %d)", o.slot.CPUs, class.CPUs, holder, effect, o.share.cpus)}
		if gpus > 0 {
			finding.Fix = o.fairRequest()
		}
		return finding
	}
}

// fairRequest says what to type so that neither CPUs nor memory strand a GPU.
func (o portion) fairRequest() string {
	fix := "use"
	if byCPUs, _ := o.stranded(); byCPUs > 0 && o.slot.GPUs > 0 {
		fix += " " + fairCPUs(o, o.share.cpus).String()
		o.slot.CPUs = o.share.cpus * o.slot.GPUs
		if memory := o.fit.demand.memory; memory.Per == job.PerCPU {
			o.slot.Memory = timesMiB(memory.Size, o.slot.CPUs)
		}
	}
	if _, byMemory := o.stranded(); byMemory > 0 {
		fix += " " + memoryOption(o.fairMemory()).String()
	}
	if o.slot.GPUs > 0 {
		fix += ", or ask for more GPUs"
	}
	return fix
}

// fairMemory writes the share of the job's GPUs, or else of its CPUs, in the user's own terms.
func (o portion) fairMemory() job.Memory {
	class, gpus := o.slot.Class, o.slot.GPUs
	fair := timesMiB(o.share.memory, gpus)
	if gpus == 0 {
		fair = class.Memory * job.MiB(o.slot.CPUs) / job.MiB(class.CPUs)
	}
	fair = max(1, fair/job.GiB) * job.GiB
	switch per := o.fit.demand.Memory.Per; per {
	case job.PerCPU:
		return job.Memory{Per: per, Size: fair / job.MiB(o.slot.CPUs)}
	case job.PerGPU:
		return job.Memory{Per: per, Size: fair / job.MiB(max(1, gpus))}
	default:
		return job.Memory{Per: job.PerNode, Size: fair}
	}
}

// fairCPUs writes so many CPUs for each GPU in the user's own terms.
func fairCPUs(o portion, perGPU int) job.Option {
	d, class := o.fit.demand, o.slot.Class
	perGPU = max(1, perGPU*min(class.CPUsPerCore, cmp.Or(d.ThreadsPerCore, class.CPUsPerCore))/class.CPUsPerCore)
	cpus := perGPU * o.slot.GPUs
	switch {
	case d.CPUsPerGPU > 0, d.CPUsPerTask == 0 && d.stepsRefuseTaskCPUs():
		return option("cpus-per-gpu", strconv.Itoa(perGPU))
	case cpus < o.slot.Tasks && d.TasksPerNode > 0:
		return option("ntasks-per-node", strconv.Itoa(cpus))
	case cpus < o.slot.Tasks:
		return option("ntasks", strconv.Itoa(cpus*d.minNodes))
	default:
		return option("cpus-per-task", strconv.Itoa(cpus/o.slot.Tasks))
	}
}

func (p *planner) starvedGPU() []Finding {
	fits := usable(p.mayGo)
	if len(fits) == 0 || !fits[0].demand.wantsWholeGPUs() || p.takesWholeNodes(fits) || p.Final.SocketsPerNode+p.Final.CoresPerSocket+p.Final.TasksPerSocket > 0 {
		return nil
	}
	portions := p.portions(fits)
	cores := func(o portion) int { return ceilDiv(o.slot.CPUs, o.slot.Class.CPUsPerCore) }
	if len(portions) == 0 || slices.ContainsFunc(portions, func(o portion) bool { return cores(o) > o.slot.GPUs }) {
		return nil
	}
	o := slices.MinFunc(portions, func(a, b portion) int { return a.share.spare - b.share.spare })
	fair := o.share.spare
	if d := o.fit.demand; d.memory.Per == job.PerCPU && o.fit.Partition.CountsMemory && d.memory.Size > 0 {
		fair = min(fair, int(o.share.memory/d.memory.Size))
	}
	if fair*o.slot.GPUs <= o.slot.CPUs {
		return nil
	}
	finding := Finding{Origin: cmp.Or(p.originOf("cpus-per-task", "cpus-per-gpu", "ntasks", "ntasks-per-node"), p.gpuOrigin()), Fix: "use " + fairCPUs(o, fair).String(), Message: fmt.Sprintf(
		"%s for %s on a node may leave the GPUs waiting for data (a GPU's share is %d)",
		count(o.slot.CPUs, "CPU"), count(o.slot.GPUs, "GPU"), o.share.spare)}
	switch d := o.fit.demand; {
	case spreadsEvenly(o.fit) || d.minNodes > 1 || d.Tasks > 0:
	case o.fit.onOneNode(everyNode) && !d.misplacesGPUs(1):
		finding.Fix += " --nodes=1"
	default:
		finding.Fix = fmt.Sprintf("give --nodes and --gpus-per-node, and %d CPUs for each GPU", fair)
	}
	if slices.ContainsFunc(portions, func(o portion) bool { return cores(o) == o.slot.GPUs }) {
		finding.Level = site.Note
	}
	return []Finding{finding}
}
