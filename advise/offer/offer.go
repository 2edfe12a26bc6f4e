// Package offer finds the best place for a job that is still being written. It is pure.
package offer

import (
	"cmp"
	"slices"

	"gsub/advise"
	"gsub/advise/check"
	"gsub/advise/vacancy"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// Offer is the best place for a job that is still being written, whose script must also work with plain sbatch.
type Offer struct {
	Stated      []advise.Change // the partition and QOS that the script has to name
	advise.Plan                 // with those; it has an error if plain sbatch could not run the job

	in advise.Input
}

// Best goes further than routing, since a person sees the result before it is submitted:
// where the job can run nowhere else, it takes a special or preemptible partition, or another of the user's QOS.
func Best(in advise.Input) Offer {
	best := offerWith(in)
	if best.penalty() == 0 || !best.Compared || in.Request.Has("reservation") {
		return best
	}
	homes := best.homes()
	for _, qos := range best.otherQOS() {
		for _, home := range homes {
			next := offerWith(in, slices.Concat(home, qos)...)
			if next.penalty() == 0 {
				return next
			}
			if next.penalty() < best.penalty() {
				best = next
			}
		}
	}
	return best
}

func offerWith(in advise.Input, stated ...advise.Change) Offer {
	o := Offer{Stated: stated, in: in}
	in.Request = in.Request.With(advise.Options(stated)...)
	o.Plan = advise.Decide(in)
	if !o.Compared || in.Request.Has("reservation") {
		return o
	}
	plain := fit.Each(in.Cluster, in.Request)
	refusing := slices.IndexFunc(plain, fit.Fit.RefusesList)
	explained := slices.ContainsFunc(o.Findings, func(f check.Finding) bool { return f.Level == site.Error })
	if !explained && (refusing >= 0 || !fit.AnyOK(plain)) {
		finding := check.Finding{ID: "never-fits", Level: site.Error}
		finding.Message = "the job names no partition that this cluster has"
		if len(plain) > 0 {
			finding.Message = plain[max(0, refusing)].Obstacle.Text
		}
		o.Findings = slices.Insert(o.Findings, 0, finding)
	}
	return o
}

// penalty ranks offers: one that cannot run is worse than one that is denied, and that than one on the wrong nodes.
func (o Offer) penalty() (total int) {
	for _, f := range o.Findings {
		switch {
		case f.Level == site.Error:
			total += 10000
		case f.Level == site.Deny:
			total += 100
		case f.ID == "gpu-partition-no-gpu" || f.ID == "cpu-job-on-gpu-node":
			total++
		}
	}
	return total
}

// homes lists the ways to name a partition, the best first: none, routing's own, and then each that is open.
func (o Offer) homes() [][]advise.Change {
	homes, r := [][]advise.Change{nil}, o.in.Request
	if r.Has("partition") {
		return homes
	}
	for _, change := range slices.Concat(o.Added, o.Advised) {
		if change.Option.Name == "partition" {
			homes = append(homes, []advise.Change{change})
		}
	}
	p := view.New(r, o.in.Cluster, o.in.Rules)
	fits := slices.DeleteFunc(fit.Everywhere(o.in.Cluster, r), func(f fit.Fit) bool {
		doubtful := f.Access == job.Unknown && (p.Layout.IsPrivate(f.Partition) || len(f.Partition.AllowQOS) > 0)
		hopeless := !f.OK() && f.Obstacle.Limit > fit.LimitQOS // no QOS changes the nodes
		notForGPUs := r.WantsGPU() && p.Layout.IsLeftover(f.Partition)
		return doubtful || hopeless || notForGPUs || p.Rules.Partitions[f.Partition.Name].Manual
	})
	slices.SortStableFunc(fits, func(a, b fit.Fit) int { return cmp.Or(p.Rank(a)-p.Rank(b), b.Nodes()-a.Nodes()) })
	up := slices.DeleteFunc(slices.Clone(fits), func(f fit.Fit) bool { return !f.Up() })
	down := slices.DeleteFunc(fits, fit.Fit.Up)
	for _, f := range slices.Concat(up, down) {
		homes = append(homes, stating("partition", f.Partition.Name, o.whyNamed(f.Partition)))
	}
	return homes
}

func stating(name, value, reason string) []advise.Change {
	return []advise.Change{{ID: advise.RouteID, Option: view.Option(name, value), Reason: reason}}
}

func (o Offer) whyNamed(to *cluster.Partition) string {
	s, reason := o.in.Cluster, "the cluster has no default partition"
	if from := s.Default(); from != nil {
		reason = "it suits this job better than the default, " + from.Name
		if f := fit.In(s, o.in.Request, from); !f.OK() {
			reason = "the default partition cannot run this job: " + f.Obstacle.Text
		}
	}
	if layout.New(s, cmp.Or(o.in.Rules, &site.Rules{})).Preemptible(to) {
		reason += "; in " + to.Name + " another job may stop this one at any time"
	}
	if to.Unit == cluster.ByNode {
		reason += "; " + to.Name + " hands out whole nodes"
	}
	return reason
}

// otherQOS lists the ways to name a QOS of the user's: none first.
func (o Offer) otherQOS() [][]advise.Change {
	ways, s, r := [][]advise.Change{nil}, o.in.Cluster, o.in.Request
	var names []string
	for _, a := range s.User.Associations {
		if !r.Has("qos") && a.Account == fit.Account(s, r) {
			isDefault := func(name string) bool { return name == a.QOSIfUnstated() }
			names = append(names, slices.DeleteFunc(slices.Clone(a.QOS), isDefault)...)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		ways = append(ways, stating("qos", name, "your default QOS does not admit this job"))
	}
	return ways
}

// FairShare is the least, over the nodes that the job may get, of what belongs to its GPUs or, with none, of the
// memory that belongs to its CPUs. Memory is 0 where it is not handed out.
func (o Offer) FairShare() (cpusPerTask int, memory job.MiB) {
	p := view.New(o.in.Request, o.in.Cluster, o.in.Rules)
	cpusPerTask, memory = fit.Unbounded, fit.Unbounded
	for _, f := range fit.Usable(o.Fits) {
		for _, slot := range f.Slots {
			cpus := slot.CPUs
			size := slot.Class.Memory * job.MiB(slot.CPUs) / job.MiB(slot.Class.CPUs)
			if slot.GPUs > 0 {
				each := p.ShareOf(f, slot.Class)
				cpus, size = each.Spare*slot.GPUs, fit.TimesMiB(each.SpareMemory, slot.GPUs)
				cpusPerTask = min(cpusPerTask, cpus/max(1, slot.Tasks))
			}
			// Past MaxMemPerCPU the controller would add CPUs.
			if limit := f.Partition.MaxMemory; limit.Per == job.PerCPU {
				size = min(size, fit.TimesMiB(limit.Size, cpus))
			}
			if f.Partition.CountsMemory {
				memory = min(memory, size)
			}
		}
	}
	if cpusPerTask == fit.Unbounded {
		cpusPerTask = 1
	}
	if memory == fit.Unbounded {
		memory = 0
	}
	return max(1, cpusPerTask), memory
}

// FreeGPUs counts, on the nodes that the job may get, the GPUs of the type that it asks for.
func (o Offer) FreeGPUs() (usable, total int) {
	for _, a := range vacancy.Reachable(o.Fits) {
		for _, gpus := range a.GPUs {
			if wanted := a.Fit.Demand.GPUType; wanted == "" || wanted == gpus.Type {
				usable, total = usable+gpus.Usable, total+gpus.Total
			}
		}
	}
	return usable, total
}
