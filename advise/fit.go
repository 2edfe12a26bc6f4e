package advise

import (
	"slices"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Fit answers gsub's one question: which classes of node can a request use in a
// partition, and where none can, why not?
//
// Slurm's scheduler has more cases than gsub models, so the question is put twice.
// An Obstacle comes from the most lenient reading, and can be told to the user.
// Being sure comes from the strictest, and is what moving a job needs.
type Fit struct {
	Partition *cluster.Partition
	Obstacle  *Obstacle   // nil if the job may be able to run here
	Slots     []Slot      // the classes that can hold the job or a part of it, whatever their state
	Time      job.Minutes // the limit that the job would get

	demand     demand
	snapshot   *cluster.Snapshot
	access     verdict
	limitsSure bool // the partition's
	qosSure    bool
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
	Limit   Limit
	Text    string // a clause with the cluster's numbers: "nodes in cpu have at most 32 CPUs"
	Refused bool   // sbatch is sure to refuse the job, where otherwise it may wait for ever
	Sinks   bool   // it also refuses any list of partitions that has this one
	QOS     string // the one whose limit it is, if any

	option string // for LimitAccess, the option at fault where that is not the partition
}

// verdict is what gsub can say when it may lack a fact.
type verdict int

const (
	yes verdict = iota
	unsure
	no
)

// FitIn asks the question. If the request lists the partition among others, it is judged as a member of that list.
func FitIn(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) Fit {
	f := Fit{Partition: p, snapshot: s, demand: newDemand(s, r, p), limitsSure: true, qosSure: true}
	slots, nodes := f.demand.place(f.rooms(everyNode))
	f.Slots = slots
	// The nodes that gsub cannot see may hold it.
	if nodes != nil && (p.Unseen > 0 || f.demand.loosely().fits(f.rooms(everyNode))) {
		nodes = nil
	}
	var closed *Obstacle
	f.access, closed = access(s, r, p)
	limits := f.checkLimits(r)
	for _, obstacle := range []*Obstacle{stateObstacle(p), closed, nodes, limits, f.demand.contradiction()} {
		if obstacle != nil && f.Obstacle == nil {
			f.Obstacle = obstacle
		} else if obstacle != nil && obstacle.Sinks {
			f.Obstacle.Sinks, f.Obstacle.Refused = true, true
		}
	}
	return f
}

// Fits asks the question in each partition that the request names, or else in the default.
// Unknown names are passed over.
func Fits(s *cluster.Snapshot, r *job.Request) []Fit {
	var fits []Fit
	if p := s.Default(); p != nil && len(r.Partitions) == 0 {
		return []Fit{FitIn(s, r, p)}
	}
	for i := range s.Partitions {
		if p := &s.Partitions[i]; slices.Contains(r.Partitions, p.Name) {
			fits = append(fits, FitIn(s, r, p))
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int {
		return slices.Index(r.Partitions, a.Partition.Name) - slices.Index(r.Partitions, b.Partition.Name)
	})
	return fits
}

// Everywhere asks the fit question in each visible partition, as if the request named that one alone.
func Everywhere(s *cluster.Snapshot, r *job.Request) []Fit {
	var fits []Fit
	alone := *r
	alone.Partitions = nil
	for i := range s.Partitions {
		if p := &s.Partitions[i]; !p.Hidden {
			fits = append(fits, FitIn(s, &alone, p))
		}
	}
	return fits
}

// OK reports whether nothing is known to stand in the job's way.
func (f Fit) OK() bool { return f.Obstacle == nil }

// sure reports whether the job certainly can start here, on nodes that are up, once others have ended.
func (f Fit) sure() bool { return f.sureOn(upNodes) }

// Now reports whether the job fits on what is free. Others may be ahead of it in the queue.
func (f Fit) Now() bool { return f.OK() && f.demand.strictly().fits(f.rooms(freeRoom)) }

// up reports whether enough of the nodes that may hold the job are up.
func (f Fit) up() bool { return f.OK() && f.demand.loosely().fits(f.rooms(upNodes)) }

// onOneNode reports whether a single node can hold all of the job.
func (f Fit) onOneNode(view roomView) bool {
	d := f.demand
	d.maxNodes = 1
	return f.OK() && d.minNodes == 1 && d.fits(f.rooms(view))
}

func (f Fit) sureOn(view roomView) bool {
	d := f.demand.strictly()
	// Given a range of nodes, Slurm grants as many as it can, and the tasks and GPUs follow.
	if d.MaxNodes > d.MinNodes && d.nodeLimit() < d.maxNodes {
		return false
	} else if d.MaxNodes > d.MinNodes {
		d.minNodes = d.maxNodes
	}
	return f.OK() && f.limitsSure && f.qosSure && d.modelled() && d.fits(f.rooms(view))
}

// uses reports whether the job can use a class of node that passes the test.
func (f Fit) uses(test func(*cluster.Class) bool) bool {
	return f.OK() && slices.ContainsFunc(f.Slots, func(slot Slot) bool { return test(slot.Class) })
}

func hasGPUs(c *cluster.Class) bool    { return c.GPUs() > 0 }
func hasNoGPUs(c *cluster.Class) bool  { return c.GPUs() == 0 }
func hasThreads(c *cluster.Class) bool { return c.CPUsPerCore > 1 }

func anyOK(fits []Fit) bool { return slices.ContainsFunc(fits, Fit.OK) }

// usable returns the fits that have no obstacle.
func usable(fits []Fit) []Fit {
	return slices.DeleteFunc(slices.Clone(fits), func(f Fit) bool { return !f.OK() })
}

func partitionNames(fits []Fit) []string {
	names := make([]string, len(fits))
	for i, f := range fits {
		names[i] = f.Partition.Name
	}
	return names
}
