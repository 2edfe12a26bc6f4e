// Package fit tells on which nodes a request fits in a partition and, where it fits on none, why not. It is pure.
package fit

import (
	"cmp"
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Fit is the answer for one partition.
//
// Slurm's scheduler has more cases than gsub models, so the question is put twice.
// An Obstacle comes from the most lenient reading, and can be told to the user.
// Being sure comes from the strictest, and is what moving a job needs.
type Fit struct {
	Partition *cluster.Partition
	Obstacle  *Obstacle   // nil if the job may be able to run here
	Slots     []Slot      // the classes on which the job or a part of it fits, whatever their state
	Time      job.Minutes // the limit that the job would get
	Demand    Demand
	Access    job.Verdict
	// Whether the limits of the partition, and those of accounting, are known to admit the job.
	PartitionSure, QOSSure bool

	Doubt string // a limit or setting for which gsub is not sure, if it can name one

	snapshot *cluster.Snapshot
}

// Slot is a class of node, with what the job takes of one node when it is packed tightly.
type Slot struct {
	Class  *cluster.Class
	Count  int // nodes that the job has not excluded
	Tasks  int
	GPUs   int
	CPUs   int
	Memory job.MiB
}

// Limit is the kind of thing that stands in a job's way.
type Limit int

// The limits of a single node come in the order in which they are checked.
const (
	LimitState Limit = iota + 1
	LimitAccess
	LimitTime
	LimitQOS
	LimitNodes
	LimitTasks
	LimitFeatures
	LimitGRESKind
	LimitGRES
	LimitCPUs
	LimitMemory
)

// Obstacle is why a job can never start in a partition.
type Obstacle struct {
	Limit       Limit
	Text        string // a clause with the cluster's numbers: "nodes in cpu have at most 32 CPUs"
	Refused     bool   // sbatch is sure to refuse the job, where otherwise it may wait for ever
	RefusesList bool   // it also refuses any list of partitions that has this one
	QOS         string // the one whose limit it is, if any
	Option      string // for LimitAccess, the option at fault where that is not the partition
}

// In asks the question. If the request lists the partition among others, it is judged as a member of that list.
func In(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) Fit {
	d := newDemand(s, r, p)
	f := Fit{Partition: p, Demand: d, Time: timeLimit(s, r, p), PartitionSure: true, QOSSure: true, snapshot: s}
	var ofNodes, ofAccess *Obstacle
	f.Slots, ofNodes = d.place(d.nodes(EveryNode))
	// The job may still fit on nodes that gsub cannot see, or by spreading further.
	if ofNodes != nil && (p.Unseen > 0 || d.loosely().fitsOn(EveryNode)) {
		ofNodes = nil
	}
	if d.boundToSockets() {
		f.Doubt = "SelectTypeParameters=ENFORCE_BINDING_GRES: gsub does not know which cores the job's GPUs may have"
	}
	if f.NodeMemoryAddsCPUs() {
		f.PartitionSure, f.Doubt = false, "MaxMemPerCPU adds CPUs for all of a node's memory"
	}
	f.Access, ofAccess = access(s, r, p)
	ofLimits := checkLimits(&f)
	// The first obstacle is the one to tell, but any of them can get the job refused.
	for _, obstacle := range []*Obstacle{stateObstacle(p), ofAccess, ofNodes, ofLimits, contradiction(d)} {
		f.Obstacle = cmp.Or(f.Obstacle, obstacle)
		if obstacle != nil && obstacle.RefusesList {
			f.Obstacle.RefusesList, f.Obstacle.Refused = true, true
		}
	}
	return f
}

// Each asks the question in each partition that the request names, or else in the default.
// Unknown names are passed over.
func Each(s *cluster.Snapshot, r *job.Request) []Fit {
	var fits []Fit
	if p := s.Default(); p != nil && len(r.Partitions) == 0 {
		return []Fit{In(s, r, p)}
	}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; slices.Contains(r.Partitions, p.Name) {
			fits = append(fits, In(s, r, p))
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int {
		return slices.Index(r.Partitions, a.Partition.Name) - slices.Index(r.Partitions, b.Partition.Name)
	})
	return fits
}

// Among asks the question in each of the partitions.
func Among(s *cluster.Snapshot, r *job.Request, partitions []*cluster.Partition) []Fit {
	fits := make([]Fit, len(partitions))
	for i, p := range partitions {
		fits[i] = In(s, r, p)
	}
	return fits
}

// Everywhere asks the fit question in each visible partition, as if the request named that one alone.
func Everywhere(s *cluster.Snapshot, r *job.Request) []Fit {
	var fits []Fit
	alone := *r
	alone.Partitions = nil
	for i := range s.Partitions {
		if p := &s.Partitions[i]; !p.Hidden {
			fits = append(fits, In(s, &alone, p))
		}
	}
	return fits
}

// OK reports whether nothing is known to stand in the job's way.
func (f Fit) OK() bool { return f.Obstacle == nil }

// RefusesList reports whether sbatch refuses any list that has this partition.
func (f Fit) RefusesList() bool { return !f.OK() && f.Obstacle.RefusesList }

// Sure reports whether the job certainly can start here, on nodes that are up, once others have ended.
func (f Fit) Sure() bool { return f.SureOn(UpNodes) }

// Now reports whether the job fits on what is free. Others may be ahead of it in the queue.
func (f Fit) Now() bool { return f.OK() && f.Demand.strictly().fitsOn(FreeRoom) }

// Up reports whether enough of the nodes on which the job may fit are up.
func (f Fit) Up() bool { return f.OK() && f.Demand.loosely().fitsOn(UpNodes) }

// OnOneNode reports whether all of the job fits on a single node.
func (f Fit) OnOneNode(view View) bool {
	f.Demand.MaxNodes = 1
	return f.Demand.MinNodes == 1 && f.MayFit(view)
}

// MayFit reports whether the job may fit on the nodes of a view.
func (f Fit) MayFit(view View) bool { return f.OK() && f.Demand.fitsOn(view) }

// SureOn is Sure for the nodes of a view.
func (f Fit) SureOn(view View) bool {
	d := f.Demand.strictly()
	// Given a range of nodes, Slurm grants as many as it can, and the tasks and GPUs follow.
	if d.Asked.MaxNodes > d.Asked.MinNodes {
		if d.NodeLimit() < d.MaxNodes {
			return false
		}
		d.MinNodes = d.MaxNodes
	}
	if d.MaxNodes > d.MinNodes {
		d.MaxNodes = max(d.MinNodes, min(d.MaxNodes, f.nodesAllowed()))
	}
	isAdmitted := f.OK() && f.PartitionSure && f.QOSSure
	return isAdmitted && d.Modelled() && d.fitsOn(view)
}

// Uses reports whether the job can use a class of node that passes the test.
func (f Fit) Uses(test func(*cluster.Class) bool) bool {
	return f.OK() && slices.ContainsFunc(f.Slots, func(slot Slot) bool { return test(slot.Class) })
}

// AnyOK reports whether some fit has no obstacle.
func AnyOK(fits []Fit) bool { return slices.ContainsFunc(fits, Fit.OK) }

// Usable returns the fits that have no obstacle.
func Usable(fits []Fit) []Fit {
	return slices.DeleteFunc(slices.Clone(fits), func(f Fit) bool { return !f.OK() })
}

// Names lists the partitions of the fits.
func Names(fits []Fit) []string {
	names := make([]string, len(fits))
	for i, f := range fits {
		names[i] = f.Partition.Name
	}
	return names
}

// Nodes counts those on which the job or a part of it fits.
func (f Fit) Nodes() int {
	total := 0
	for _, slot := range f.Slots {
		total += slot.Count
	}
	return total
}

// PerNode is how many such jobs run at once on an empty node of a slot.
func (f Fit) PerNode(slot Slot) int {
	cpus, _ := nodeGroup{class: slot.Class}.offeredCPUs(f.Demand.strictly(), slot.Class.GPUs())
	jobs := cpus / max(1, slot.CPUs)
	if slot.GPUs > 0 {
		jobs = min(jobs, slot.Class.GPUs()/slot.GPUs)
	}
	if f.Partition.CountsMemory && slot.Memory > 0 {
		jobs = min(jobs, int(slot.Class.Memory/slot.Memory))
	}
	return jobs
}
