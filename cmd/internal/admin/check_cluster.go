package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

func (c *checker) route(i int) {
	const never = "this route can never match"
	routes := c.rules.Routes
	route, known := &routes[i], true
	for _, target := range route.To {
		known = c.exists(route.ToLine, "partition", target, c.partitions) && known
	}
	if !c.possible(route.When, route.Line, never) {
		return
	}
	if c.rules.NoRouting {
		c.errorf(route.Line, "%s: line %d turns routing off", never, c.rules.Lines["routing"])
		return
	}
	if first := shadow(route.When, func(j int) site.Matcher { return routes[j].When }, i); first >= 0 {
		c.errorf(route.Line, "%s: its jobs are all taken by then, at the latest by the route on line %d",
			never, routes[first].Line)
		return
	}
	if c.snapshot == nil || !known {
		return
	}
	var reasons []string
	for _, name := range route.Targets(c.partitions) {
		why := c.misfit(route.When, c.snapshot.Partition(name))
		if why == "" {
			return
		}
		reasons = append(reasons, fmt.Sprintf("%q %s", name, why))
	}
	if len(reasons) > 0 {
		c.errorf(route.Line, "no partition of this route can ever hold its jobs: %s", strings.Join(reasons, "; "))
	}
}

// misfit says why no job that matches can run in the partition, whatever is free, or returns "".
func (c *checker) misfit(m site.Matcher, p *cluster.Partition) string {
	for _, limit := range c.rules.Partitions[p.Name].Fits {
		if m.Term(limit.Key) == nil || len(limit.Ranges) == 0 {
			continue
		}
		allowed := site.Matcher{limit}
		if least(m, limit.Key) > most(allowed, limit.Key) || most(m, limit.Key) < least(allowed, limit.Key) {
			return fmt.Sprintf("rules out their %v on line %d", limit.Key, limit.Line)
		}
	}
	switch {
	case p.MaxTime > 0 && p.QOS == "" && least(m, site.Time) > float64(p.MaxTime):
		return "allows at most " + p.MaxTime.Human()
	case forbidsGPU(m) && c.snapshot.Settings.Enforces("limits") && demandsGPU(c.snapshot.FindQOS(p.QOS)):
		return "takes only jobs with a GPU"
	case p.Unseen > 0:
		return ""
	}
	var total site.Facts
	for _, class := range c.snapshot.ClassesOf(p) {
		gpus := float64(gpusOfType(class, m))
		cpus := float64(class.CPUs)
		memory := float64(class.Memory)
		if p.MaxCPUsPerNode > 0 {
			cpus = min(cpus, float64(p.MaxCPUsPerNode))
		}
		lacksGPUs := (needsGPU(m) && gpus == 0) || gpus < least(m, site.GPUsPerNode)
		lacksCPUs := cpus < max(least(m, site.CPUsPerNode), least(m, site.CPUsPerGPU))
		lacksMemory := memory < max(least(m, site.MemoryPerNode), least(m, site.MemoryPerCPU), least(m, site.MemoryPerGPU))
		if lacksGPUs || lacksCPUs || lacksMemory {
			continue
		}
		count := float64(class.Count)
		total.Nodes.Value += count
		total.GPUs.Value += count * gpus
		total.CPUs.Value += count * cpus
		total.Memory.Value += count * memory
	}
	switch {
	case needsGPU(m) && !c.snapshot.HasGPUNodes(p):
		return "has no GPUs"
	case total.Nodes.Value == 0:
		return "has no node that suits them"
	}
	for _, key := range []site.Key{site.Nodes, site.GPUs, site.CPUs, site.Memory} {
		if least(m, key) > total.Amount(key).Value {
			return fmt.Sprintf("is too small for their %v", key)
		}
	}
	return ""
}

// takesNode reports whether a matcher's terms about nodes hold for a class.
func takesNode(m site.Matcher, class *cluster.Class) bool {
	gpus, feature := m.Term(site.NodeGPUs), m.Term(site.NodeFeature)
	return (gpus == nil || gpus.Admits(float64(class.GPUs()))) && (feature == nil || feature.AcceptsSet(class.Features))
}

// gpusOfType counts a node's GPUs of the types that a matcher takes, if it takes the node.
func gpusOfType(class *cluster.Class, m site.Matcher) int {
	if !takesNode(m, class) {
		return 0
	}
	total, kind := 0, m.Term(site.GPUType)
	for _, item := range class.GRES {
		if item.Name == job.GPU && (kind == nil || kind.Accepts(item.Type)) {
			total += int(item.Count)
		}
	}
	return total
}

func (c *checker) share(i int) {
	const never = "this share can never match"
	shares := c.rules.Shares
	share := &shares[i]
	if !c.possible(share.When, share.Line, never) {
		return
	}
	if forbidsGPU(share.When) {
		c.errorf(share.Line, "%s: only jobs with GPUs have a share", never)
		return
	}
	if first := shadow(share.When, func(j int) site.Matcher { return shares[j].When }, i); first >= 0 {
		c.errorf(share.Line, "%s: its jobs are all taken by then, at the latest by the share on line %d",
			never, shares[first].Line)
		return
	}
	if c.snapshot != nil {
		c.shareFits(share, shares[:i])
	}
}

// shareFits looks for a node that can give the share to each of its GPUs or, if the share is for jobs of a certain
// size, to one such job. A share for every job must suit every node that no earlier share may speak for.
func (c *checker) shareFits(share *site.Share, earlier []site.Share) {
	m, where := share.When, share.When.Term(site.PartitionName)
	best, bestCPUs, met := "", -1, false
	isMeant := func(p *cluster.Partition) bool { return where == nil || where.Accepts(p.Name) }
	for _, p := range layout.New(c.snapshot, c.rules).Select(isMeant) {
		if p.Unseen > 0 {
			return
		}
		for _, class := range c.snapshot.ClassesOf(p) {
			gpus := gpusOfType(class, m)
			speaksForIt := func(s site.Share) bool { return gpusOfType(class, s.When) > 0 }
			if gpus == 0 || (len(m) == 0 && slices.ContainsFunc(earlier, speaksForIt)) {
				continue
			}
			if min(most(m, site.GPUs), most(m, site.GPUsPerNode)) < float64(gpus) {
				gpus = min(gpus, int(max(least(m, site.GPUs), least(m, site.GPUsPerNode), 1)))
			}
			cpus, memory := class.CPUs/gpus, class.Memory/job.MiB(gpus)
			if cpus >= share.CPUs && memory >= share.Memory {
				met = true
			} else if cpus > bestCPUs {
				best = fmt.Sprintf("on %s each GPU has %d CPUs and %v", class.Nodes, cpus, memory)
				bestCPUs = cpus
			}
		}
	}
	switch {
	case len(m) == 0 && met && best != "":
		c.errorf(share.Line, "this share would strand GPUs, since %s; give it a gpu_type", best)
	case !met && (best != "" || len(m) > 0 || len(earlier) == 0):
		c.errorf(share.Line, "no node can meet this share: %s", cmp.Or(best, "no node that it matches has a GPU"))
	}
}
