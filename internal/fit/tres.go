package fit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gsub/internal/job"
	"gsub/internal/phrase"
)

// span is the least and the most that an amount may be.
type span struct{ least, most int64 }

// uncounted is the most of a resource that the job asks for, and gsub does not count.
const uncounted = math.MaxInt64

// charge tells how much of each trackable resource (TRES) accounting charges a job.
type charge struct {
	Fit
	onNode bool // on one of its nodes, and not on all together
}

// of takes Slurm's name for the resource, such as cpu or gres/gpu:a100.
func (c charge) of(name string) span {
	gres, isGRES := strings.CutPrefix(name, "gres/")
	gresName, gresType, _ := strings.Cut(gres, ":")
	license, isLicense := strings.CutPrefix(name, "license/")
	r := c.Demand.Asked
	switch {
	case name == "node":
		return c.nodes()
	case name == "cpu":
		return c.cpus()
	case name == "mem":
		return c.memory()
	case name == "billing":
		return span{0, c.Billing()}
	case isGRES && gresName == job.GPU:
		return c.gpus(gresType)
	case isGRES && slices.ContainsFunc(AllGRES(r), func(g job.GRES) bool { return g.Name == gresName }):
		return span{0, uncounted}
	case isLicense && strings.Contains(strings.ToLower(r.Options["licenses"].Value), license):
		return span{0, uncounted}
	default:
		return span{}
	}
}

func (c charge) nodes() span {
	if c.onNode {
		return span{1, 1}
	}
	return span{int64(c.Demand.MinNodes), int64(c.Demand.NodeLimit())}
}

// cpusOfTasks is what the job's tasks ask for, before any rounding.
func (c charge) cpusOfTasks() int64 {
	tasks, _ := c.Demand.totalTasks()
	if c.Demand.Asked.Overcommit || c.onNode {
		tasks = 1
	}
	return int64(tasks) * int64(max(1, c.Demand.Asked.CPUsPerTask))
}

// cpusOfGPUs is the most CPUs in all of a job that counts them by its GPUs, or 0.
func (c charge) cpusOfGPUs() (most int64) {
	d := c.Demand
	gpus, exact := d.TotalGPUs()
	if c.onNode || d.Asked.CPUsPerGPU == 0 || !exact {
		return 0
	}
	for _, slot := range c.Slots {
		if slot.GPUs == 0 {
			return 0
		}
		most = max(most, int64(gpus*CeilDiv(RoundUp(slot.CPUs, slot.Class.CPUsPerCore), slot.GPUs)))
		if gpus > 1 && d.MaxNodes > 1 { // each node rounds up to its own cores
			most = max(most, int64(gpus*d.Charge(slot.Class, 1, d.CPUsPerGPU)))
		}
	}
	return most
}

func (c charge) cpus() span {
	d, asked := c.Demand, c.cpusOfTasks()
	if byGPUs := c.cpusOfGPUs(); byGPUs > 0 {
		gpus, _ := d.TotalGPUs()
		asked = max(asked, int64(gpus*d.Asked.CPUsPerGPU))
		return span{asked, max(asked, byGPUs)}
	}
	var perNode int64
	for _, slot := range c.Slots {
		perNode = max(perNode, int64(slot.CPUs), int64(d.Asked.MinCPUs)) // a slot leaves out a --mincpus in doubt
		if d.boundToSockets() {
			perNode = max(perNode, int64(slot.Class.CPUs)) // it may get the whole node
		}
	}
	// A job of many tasks is charged for those, rounded up on each node.
	nodes := c.nodes()
	return span{asked, max(asked, min(perNode*nodes.most, perNode*nodes.least+asked))}
}

func (c charge) memory() span {
	var perNode int64
	for _, slot := range c.Slots {
		perNode = max(perNode, int64(slot.Memory))
	}
	if c.Demand.Memory.Per == job.PerCPU {
		perNode = max(perNode, int64(TimesMiB(c.Demand.Memory.Size, c.Demand.Asked.MinCPUs)))
	}
	most, each := perNode*c.nodes().most, int64(c.Demand.Memory.Size)
	switch {
	case each == 0:
	case c.Demand.Memory.Per == job.PerCPU && c.Demand.boundToSockets():
		most = times(each, c.cpus().most)
	case c.Demand.Memory.Per == job.PerCPU:
		most = min(most, times(each, c.cpus().most))
		most = max(most, times(each, c.cpusOfGPUs())) // even CR_CPU gives such a job whole cores
	case c.Demand.Memory.Per == job.PerGPU:
		most = min(most, times(each, c.gpus("").most))
	}
	switch stated := c.Demand.Asked.Memory; {
	case !c.Partition.CountsMemory:
		return span{0, most} // the controller may then charge none
	case stated.Per == job.PerNode:
		return span{times(int64(stated.Size), c.nodes().least), most}
	case stated.Per == job.PerCPU:
		return span{times(int64(stated.Size), c.cpusOfTasks()), most}
	default:
		return span{0, most}
	}
}

// gpus counts those of a type, or for "" of any.
func (c charge) gpus(gpuType string) span {
	d := c.Demand
	count, exact := d.TotalGPUs()
	if c.onNode {
		widestSpread := max(d.MinNodes, min(count, d.MaxNodes))
		count = max(CeilDiv(count, widestSpread), d.GPUsPerNode)
		exact = d.MaxNodes == 1 || d.GPUsPerNode > 0
	}
	gpus := span{int64(count), int64(count)}
	if d.WholeNodes || (!exact && d.WantsWholeGPUs()) {
		for _, slot := range c.Slots {
			gpus.most = max(gpus.most, int64(slot.Class.GPUs())*c.nodes().most)
		}
	}
	switch {
	case gpuType == "" || strings.EqualFold(gpuType, d.GPUType):
		return gpus
	case d.GPUType == "":
		return span{0, gpus.most}
	default:
		return span{}
	}
}

// times multiplies, and stops at a value past any limit.
func times(a, b int64) int64 { return int64(min(float64(a)*float64(b), 1<<62)) }

func tresWords(name string, n int64) string {
	kind, isGRES := strings.CutPrefix(name, "gres/")
	resource, gresType, _ := strings.Cut(kind, ":")
	switch {
	case name == "cpu":
		return phrase.Count(int(n), "CPU")
	case name == "node":
		return phrase.Count(int(n), "node")
	case name == "mem":
		return job.MiB(n).Human() + " of memory"
	case isGRES && n > 0:
		return job.GRESWords(job.GRES{Name: resource, Type: gresType}, n)
	default:
		return fmt.Sprintf("%d of %s", n, name)
	}
}
