// Package vacancy counts what each partition has free. It is pure.
package vacancy

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// Availability is what one partition has free.
type Availability struct {
	Fit              fit.Fit // of the request, in this partition
	Leftover         bool    // it lends the spare cores of GPU nodes
	Nodes, NodesDown int     // reserved nodes count as down
	CPUs, FreeCPUs   int     // within the partition's cap, if it has one
	DownCPUs         int     // idle, on nodes that are down
	GPUs             []GPUCount
	StrandedOn       map[*cluster.Use]int // the stranded GPUs of each set of like nodes

	snapshot *cluster.Snapshot
}

// GPUCount divides the GPUs of one type. Total is the sum of the rest.
type GPUCount struct {
	Type                                 string // "" for untyped ones
	Total, InUse, Usable, Stranded, Down int
}

// Count counts what is free in each partition that is visible, or that the request names.
// A partition that the request can never use is listed too, with its Fit's obstacle.
func Count(s *cluster.Snapshot, rules *site.Rules, r *job.Request) []Availability {
	fits := fit.Everywhere(s, r)
	if len(r.Partitions) > 0 {
		fits = fit.Each(s, r)
	}
	all, l := make([]Availability, len(fits)), layout.New(s, rules)
	for i, f := range fits {
		all[i] = Availability{Fit: f, Leftover: l.IsLeftover(f.Partition), snapshot: s}
		all[i].StrandedOn = map[*cluster.Use]int{}
		for _, class := range f.Demand.Classes {
			for j := range class.Use {
				all[i].count(class, &class.Use[j])
			}
		}
		slices.SortFunc(all[i].GPUs, func(a, b GPUCount) int { return cmp.Compare(a.Type, b.Type) })
	}
	return all
}

// EachGPUOnce counts the GPUs of these partitions, which may share nodes.
func EachGPUOnce(all []Availability) []GPUCount {
	var total Availability
	counted := map[*cluster.Class]bool{}
	for _, a := range all {
		total.Fit = a.Fit
		for _, class := range a.Fit.Demand.Classes {
			for i := 0; i < len(class.Use) && !counted[class]; i++ {
				total.count(class, &class.Use[i])
			}
			counted[class] = true
		}
	}
	slices.SortFunc(total.GPUs, func(a, b GPUCount) int { return cmp.Compare(a.Type, b.Type) })
	return total.GPUs
}

func (a *Availability) count(class *cluster.Class, use *cluster.Use) {
	p := a.Fit.Partition
	limit := min(class.CPUs, cmp.Or(p.MaxCPUsPerNode, fit.Unbounded))
	a.Nodes, a.CPUs = a.Nodes+use.Count, a.CPUs+use.Count*limit
	if idle := use.Count * max(0, min(class.CPUs-use.CPUs, limit-use.CPUsOf(p.Name))); use.State == cluster.Up {
		a.FreeCPUs += idle
	} else {
		a.NodesDown, a.DownCPUs = a.NodesDown+use.Count, a.DownCPUs+idle
	}
	free := cluster.Idle{GPUs: class.GPUs(), CPUs: class.CPUs - use.CPUs, Memory: class.Memory - use.Memory}
	room := free.GPUs - layout.Stranded(free.Plus(use.Borrowed), layout.LeastNeed(p, class)).GPUs()
	for i, item := range class.GRES {
		if item.Name != job.GPU {
			continue
		}
		at := slices.IndexFunc(a.GPUs, func(c GPUCount) bool { return c.Type == item.Type })
		if at < 0 {
			at, a.GPUs = len(a.GPUs), append(a.GPUs, GPUCount{Type: item.Type})
		}
		c, idle := &a.GPUs[at], int(item.Count-use.Taken(i))
		c.Total += use.Count * int(item.Count)
		c.InUse += use.Count * int(use.Taken(i))
		if use.State != cluster.Up {
			c.Down += use.Count * idle
			continue
		}
		usable := min(idle, room)
		c.Usable += use.Count * usable
		c.Stranded += use.Count * (idle - usable)
		room -= usable
		if idle > usable && a.StrandedOn != nil {
			a.StrandedOn[use] += use.Count * (idle - usable)
		}
	}
}

// Size is a job on one node.
type Size struct {
	GPUs, CPUs int
	Memory     job.MiB // 0 where the partition does not hand out memory
}

// Largest finds the largest one-node job that fits now: by GPUs of the given type if gpus is not nil, then by
// CPUs, then by memory. Of the request it keeps the account, QOS, features and exclusions. It is zero if none fits.
func (a *Availability) Largest(gpus *GPUCount) Size {
	s, p, r := a.snapshot, a.Fit.Partition, a.Fit.Demand.Asked
	fitsNow := func(size Size) bool {
		trial := job.Request{Slurm: r.Slurm, Resources: job.Resources{
			Account: r.Account, QOS: r.QOS, Constraint: r.Constraint, Exclude: r.Exclude, Time: 1,
			MinNodes: 1, MaxNodes: 1, CPUsPerTask: size.CPUs, Memory: job.Memory{Per: job.PerNode, Size: size.Memory},
		}}
		if gpus != nil {
			trial.GRESPerNode = []job.GRES{{Name: job.GPU, Type: gpus.Type, Count: int64(size.GPUs)}}
		}
		return fit.In(s, &trial, p).Now()
	}
	var most Size
	for _, class := range a.Fit.Demand.Classes {
		most = Size{max(most.GPUs, class.GPUs()), max(most.CPUs, class.CPUs), max(most.Memory, class.Memory)}
	}
	// A job with less memory than this is of no use to anyone.
	const leastMemory = 256
	size := Size{CPUs: 1, Memory: leastMemory}
	if gpus != nil {
		size.GPUs = 1
	}
	if !fitsNow(size) {
		return Size{}
	}
	if gpus != nil {
		size.GPUs = fit.Largest(1, most.GPUs, func(n int) bool { return fitsNow(Size{n, 1, leastMemory}) })
	}
	size.CPUs = fit.Largest(1, most.CPUs, func(n int) bool { return fitsNow(Size{size.GPUs, n, leastMemory}) })
	size.Memory = 0
	if p.CountsMemory {
		size.Memory = job.MiB(fit.Largest(leastMemory, int(most.Memory), func(n int) bool {
			return fitsNow(Size{size.GPUs, size.CPUs, job.MiB(n)})
		}))
	}
	return size
}

// Reachable counts what is free on the nodes that the job may get, each in the first partition that has it.
func Reachable(fits []fit.Fit) (all []Availability) {
	counted := map[*cluster.Class]bool{}
	for _, f := range fit.Usable(fits) {
		a := Availability{Fit: f}
		for _, slot := range f.Slots {
			for i := 0; i < len(slot.Class.Use) && !counted[slot.Class]; i++ {
				a.count(slot.Class, &slot.Class.Use[i])
			}
			counted[slot.Class] = true
		}
		all = append(all, a)
	}
	return all
}
