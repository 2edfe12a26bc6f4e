package admin

import (
	"fmt"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/layout"
	"gsub/internal/release"
)

// mayRestrict reports whether RestrictedCoresPerGPU would work on a class. A node with one GPU has no other to
// protect, and with several types Slurm may pair cores with the wrong GPUs.
func (r reserves) mayRestrict(c *cluster.Class) bool {
	if !r.Slurm.Has(release.RestrictedCores) || c.GPUs() < 2 || len(c.GPUTypes()) > 1 || r.Lent(c, nil) > 0 {
		return false
	}
	cores := r.restricted(c) * c.GPUs()
	fitsTheGPUsSockets := c.GPUSockets == 0 || cores <= c.GPUSockets*c.CoresPerSocket
	return cores > 0 && fitsTheGPUsSockets
}

// restricted is the reserve of a class, or as much of it as the node has.
func (r reserves) restricted(c *cluster.Class) int {
	return min(r.reserveOn(c).Cores, c.CPUs/c.CPUsPerCore/c.GPUs())
}

func unrestricted(c *cluster.Class) int {
	return max(c.CPUs-c.RestrictedCoresPerGPU*c.GPUs()*c.CPUsPerCore, 0)
}

// restrictCores has the controller keep cores for each GPU, whatever the partition.
func (a *auditor) restrictCores() {
	if !a.Slurm.Has(release.RestrictedCores) {
		a.note("Slurm %v cannot keep cores for each GPU across partitions; that comes with %v",
			a.Slurm, release.RestrictedCores.First)
		return
	}
	ineffective := slices.DeleteFunc(a.allClasses(), func(class int) bool {
		return a.Classes[class].RestrictedCoresPerGPU == 0 || layout.Restricts(&a.Classes[class])
	})
	if len(ineffective) > 0 {
		a.note("RestrictedCoresPerGPU keeps no cores on %s until gres.conf gives their GPUs Cores=, "+
			"and slurmd has said so",
			a.hostList(ineffective))
	}
	// Restricted cores count against a cap on some releases, and not even a preemptible job can borrow them.
	if a.Way == Capped || a.Way == Preemptible {
		return
	}
	sharesNodes := func(p *cluster.Partition) bool { return a.IsPublic(p) && p.Unit != cluster.ByNode }
	shared := a.heldBy(a.Select(sharesNodes)...)
	classes := slices.DeleteFunc(a.gpuClasses(a.allClasses()), func(class int) bool {
		c := &a.Classes[class]
		return !shared[class] || c.RestrictedCoresPerGPU > 0 || !a.mayRestrict(c)
	})
	if len(classes) == 0 {
		return
	}
	untied := slices.DeleteFunc(slices.Clone(classes), func(class int) bool { return a.Classes[class].GPUSockets > 0 })
	restriction := func(c *cluster.Class) string { return setting("RestrictedCoresPerGPU", a.restricted(c)) }
	allCores := func(c *cluster.Class) string { return fmt.Sprintf("Cores=0-%d", c.Sockets*c.CoresPerSocket-1) }
	first := &a.Classes[classes[0]]
	mostForOneGPU := first.CPUs - (first.GPUs()-1)*a.restricted(first)*first.CPUsPerCore
	a.point(Point{
		ID: "restricted-cores",
		Problem: fmt.Sprintf("on %s one job can take the cores that the node's other GPUs need, "+
			"in any partition that has no cap", a.hostList(classes)),
		Lines: slices.Concat(
			a.nodeLines(SlurmConf, "", classes, restriction),
			a.nodeLines(GRESConf, " Name=gpu", untied, allCores)),
		Cost: fmt.Sprintf("no job can use the cores of GPUs that it does not hold: "+
			"on %s a job with one GPU gets at most %d of the %d CPUs; "+
			"and Slurm drains a node whose GPUs' Cores= in gres.conf are too few",
			first.Nodes, mostForOneGPU, first.CPUs),
		asked: a.Lend == Restricted,
	})
	a.restrictionPending = true
}

// unrestrictCappedNodes finds the nodes that lend in two ways at once, on a release where the two clash.
func (a *auditor) unrestrictCappedNodes() {
	both := slices.DeleteFunc(a.allClasses(), func(class int) bool {
		return a.Classes[class].RestrictedCoresPerGPU == 0 || a.Lent(&a.Classes[class], nil) == 0
	})
	if len(both) == 0 || !a.Slurm.Has(release.CapCountsRestrictedCores) {
		return
	}
	a.point(Point{
		ID: "two-ways",
		Problem: fmt.Sprintf("%s have both restricted cores and a leftover partition; Slurm %v counts those cores "+
			"against the partition's MaxCPUsPerNode, so it lends fewer CPUs or refuses every job",
			a.hostList(both), a.Slurm),
		Lines: a.nodeLines(SlurmConf, "", both, func(*cluster.Class) string { return "RestrictedCoresPerGPU=0" }),
		Cost:  "a job in a partition with no cap can again take the cores of GPUs that it does not hold",
	})
}

// openToCPUJobs marks the classes that they reach under no cap of the kind that lends.
func (l survey) openToCPUJobs() []bool {
	return l.heldBy(l.Select(func(p *cluster.Partition) bool {
		return l.IsPublic(p) && (l.Role(p) == layout.Mixed || (l.IsLeftover(p) && !l.Capped(p)))
	})...)
}

// openRestricted gives CPU jobs a way onto the restricted nodes that only GPU partitions hold.
func (a *auditor) openRestricted() {
	open := a.openToCPUJobs()
	closed := slices.DeleteFunc(a.loansBy(Restricted), func(l loan) bool { return open[l.class] })
	if len(closed) == 0 {
		return
	}
	p := a.forBorrowers("shared", closed)
	p.MaxCPUsPerNode = 0
	problem := fmt.Sprintf("no partition lets CPU jobs use the cores that are left on %s", a.hostList(p.Classes))
	cost := ""
	if a.restrictionPending {
		cost = "it needs the restricted cores above; without them, its jobs can take every core"
	}
	a.point(Point{
		ID:      "restricted-partition",
		Problem: problem,
		Lines:   []Line{a.create(p)},
		Cost:    cost,
		asked:   a.Lend == Restricted,
	})
}

// nodeLines amends the lines of the classes, with one line for all that need the same setting.
func (l survey) nodeLines(file File, suffix string, classes []int, settingOf func(*cluster.Class) string) []Line {
	var order []string
	groups := map[string][]int{}
	for _, class := range classes {
		text := settingOf(&l.Classes[class])
		if groups[text] == nil {
			order = append(order, text)
		}
		groups[text] = append(groups[text], class)
	}
	lines := make([]Line, len(order))
	for i, text := range order {
		head := "NodeName=" + l.hostList(groups[text]) + suffix
		lines[i] = Line{File: file, Head: head, Settings: []string{text}, Amends: true}
	}
	return lines
}
