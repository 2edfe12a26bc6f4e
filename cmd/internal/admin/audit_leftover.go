package admin

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// lendUnderCaps adds a leftover partition for each cap that compareWays chose,
// since a partition has one cap for all its nodes.
func (a *auditor) lendUnderCaps() {
	groups := map[int][]loan{}
	for _, l := range a.loansBy(Capped) {
		groups[l.Capped] = append(groups[l.Capped], l)
	}
	var lines []Line
	var amounts []string
	total := 0
	for _, cpus := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
		name := "leftover"
		if len(groups) > 1 || a.Partition(name) != nil {
			name += strconv.Itoa(cpus)
		}
		p := a.forBorrowers(name, groups[cpus])
		p.MaxCPUsPerNode = cpus
		p.MaxMemory, p.DefaultMemory = a.borrowedMemory(&p)
		lines = append(lines, a.create(p))
		amounts = append(amounts, fmt.Sprintf("%d on %s", cpus, a.hostList(p.Classes)))
		for _, class := range p.Classes {
			total += cpus * a.Classes[class].Count
		}
	}
	problem := fmt.Sprintf("%d CPUs of the GPU nodes are spare (%s); without a cap, "+
		"CPU jobs must leave them idle or may take every core",
		total, strings.Join(amounts, ", "))
	if a.mixedDefault() == nil {
		problem += "; gsub sends jobs to the new partitions once a route in the rules file lists them"
	}
	if len(lines) > 0 && !a.Settings.CountsMemory {
		a.note("Slurm does not schedule memory here, so no MaxMemPerCPU can protect the GPU nodes' memory; " +
			"that takes SelectTypeParameters=CR_Core_Memory and a DefMemPerCPU")
	}
	a.point(Point{ID: "leftover", Problem: problem, Lines: lines, asked: a.Lend == Capped})
}

// forBorrowers returns a partition of these nodes that ranks below their GPU jobs.
// It admits no longer job, and nobody, that they do not admit now.
func (a *auditor) forBorrowers(name string, loans []loan) cluster.Partition {
	p := a.modelledOn(loans[0].terms, name, nil)
	p.CPUsPerGPU = a.Settings.CPUsPerGPU
	p.MemoryPerGPU = a.Settings.MemoryPerGPU
	p.MinNodes = 0
	// A GPU partition's QOS may demand a GPU, and borrowers would use up its group limits.
	if model := &loans[0].terms; !a.HasCPUNodes(model) {
		p.QOS = ""
		if a.Default() != nil && a.HasCPUNodes(a.Default()) {
			p.QOS = a.Default().QOS
		}
		if model.QOS != "" && model.QOS != p.QOS {
			a.note("%q lacks the QOS %q of %q, so GPU jobs that name it escape those limits; "+
				"give it a QOS with MaxTRESPerJob=gres/gpu=0",
				p.Name, model.QOS, model.Name)
		}
	}
	for _, l := range loans {
		p.Classes = append(p.Classes, l.class)
		p.Tier = max(min(p.Tier, l.gpuTier-1), 0)
		shortenTo(&p, l.terms.MaxTime)
		p.DenyAccounts = union(p.DenyAccounts, l.terms.DenyAccounts)
		p.DenyQOS = union(p.DenyQOS, l.terms.DenyQOS)
	}
	if a.Settings.Preemption == "partition_prio" {
		p.Preempts = false // or the GPU partition's higher tier would end its jobs
	}
	return p
}

// shortenTo lowers a partition's time limits to another's MaxTime, which is 0 for none.
func shortenTo(p *cluster.Partition, limit job.Minutes) {
	if limit > 0 && (p.MaxTime == 0 || limit < p.MaxTime) {
		p.MaxTime, p.DefaultTime = limit, min(p.DefaultTime, limit)
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// borrowedMemory gives the limit that ties a borrower's memory to its CPUs, and a default within it.
func (r reserves) borrowedMemory(p *cluster.Partition) (limit, standard job.Memory) {
	if !p.CountsMemory {
		// There a job has no default memory, and under MaxMemPerCPU Slurm charges it for the whole node's.
		return p.MaxMemory, p.DefaultMemory
	}
	limit = job.Memory{Per: job.PerCPU, Size: math.MaxInt64}
	cpus := job.MiB(max(p.MaxCPUsPerNode, 1))
	for _, class := range r.ClassesOf(p) {
		lent := cmp.Or(max(p.MaxCPUsPerNode, r.Lent(class, nil)), class.CPUs)
		limit.Size = min(limit.Size, layout.MemoryPerLentCPU(class, lent))
		if left := r.memoryToLend(class); left >= cpus {
			limit.Size = min(limit.Size, left/cpus)
		}
	}
	switch p.MaxMemory.Per {
	case job.PerCPU:
		limit.Size = min(limit.Size, p.MaxMemory.Size)
	case job.PerNode: // a partition cannot have both
		limit.Size = max(min(limit.Size, p.MaxMemory.Size/cpus), 1)
	}
	standard = p.DefaultMemory
	if standard.Size == 0 || standard.Size > limit.Size {
		standard = limit
	}
	return limit, standard
}

func (l survey) leastMemoryPerCPU(classes []int) job.MiB {
	each := make([]job.MiB, len(classes))
	for i, class := range classes {
		each[i] = l.Classes[class].Memory / job.MiB(max(l.Classes[class].CPUs, 1))
	}
	return max(slices.Min(each), 1)
}

// tightenLeftovers looks at the capped partitions that the site has already.
func (a *auditor) tightenLeftovers() {
	taken := make([]int, len(a.Classes)) // off the caps so far
	for _, p := range a.leftovers() {
		classes := a.gpuClasses(p.Classes)
		excess := 0
		for _, class := range classes {
			c := &a.Classes[class]
			kept := a.reserveOn(c)
			if kept.Basis == ByDefault {
				kept.Cores = leastReserve // a guess is no reason to overrule the site's own cap
			}
			spare := c.CPUs - kept.Cores*c.GPUs()*c.CPUsPerCore
			excess = max(excess, a.Lent(c, nil)-taken[class]-spare)
		}
		if cpus := p.MaxCPUsPerNode - excess; excess > 0 && cpus > 0 {
			a.point(Point{
				ID: "leftover-cap",
				Problem: fmt.Sprintf("with %d CPUs of a node lent through %q, "+
					"its GPUs lack %d of the CPUs to be kept for them",
					p.MaxCPUsPerNode, p.Name, excess),
				Lines: []Line{amendPartition(p, setting("MaxCPUsPerNode", cpus))},
				Cost:  fmt.Sprintf("a job with more than %d CPUs on a node no longer runs in %q", cpus, p.Name),
			})
			p.MaxCPUsPerNode = cpus
			for _, class := range classes {
				taken[class] += excess
			}
		} else if excess > 0 {
			a.note("%q lends CPUs of nodes whose GPUs need them all; take those nodes out of it", p.Name)
		}
		a.limitBorrowedMemory(p, classes)
	}
}

func (a *auditor) limitBorrowedMemory(p *cluster.Partition, classes []int) {
	if len(classes) == 0 || p.MaxCPUsPerNode == 0 {
		return // the rules file alone calls it leftover
	}
	limit, standard := a.borrowedMemory(p)
	if p.MaxMemory == limit {
		return
	}
	line := amendPartition(p, memorySetting("MaxMem", limit))
	if standard != p.DefaultMemory {
		line.Settings = append(line.Settings, memorySetting("DefMem", standard))
	}
	p.MaxMemory, p.DefaultMemory = limit, standard
	a.point(Point{
		ID: "leftover-memory",
		Problem: fmt.Sprintf("%q caps CPUs but not the memory that goes with them, "+
			"so small jobs can take the memory of %s and idle %d GPUs",
			p.Name, a.hostList(classes), a.gpus(classes)),
		Lines: []Line{line},
		Cost: fmt.Sprintf("in %q a job is charged a CPU for each %s, and one that asks for more than %s on a node, "+
			"or --mem=0, no longer runs",
			p.Name, limit.Size.Human(), (limit.Size * job.MiB(p.MaxCPUsPerNode)).Human()),
	})
}
