package fit

import (
	"cmp"
	"slices"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// farthest bounds a time limit, so that it can be added to a moment.
const farthest = 400 * job.Day

func duration(limit job.Minutes) time.Duration {
	return time.Duration(min(limit, farthest)) * time.Minute
}

// Reservations answers how the cluster's reservations bear on a job in one partition.
type Reservations struct{ fit Fit }

// Reservations returns those questions for this job.
func (f Fit) Reservations() Reservations { return Reservations{f} }

// From keeps the job off the nodes that it could not have if it started at a moment,
// and names a reservation that takes some.
// One that the user may enter counts too, as a job gets in only by naming it.
func (rs Reservations) From(start time.Time) (Fit, *cluster.Reservation) {
	return offReservedNodes(rs.fit, start, false)
}

// SurelyFrom also keeps it off the nodes of which only some cores are reserved.
func (rs Reservations) SurelyFrom(start time.Time) (Fit, *cluster.Reservation) {
	return offReservedNodes(rs.fit, start, true)
}

func offReservedNodes(f Fit, start time.Time, partialToo bool) (Fit, *cluster.Reservation) {
	var first *cluster.Reservation
	for i := range f.snapshot.Reservations {
		r := &f.snapshot.Reservations[i]
		if (r.Partial && !partialToo) || !r.Meets(start, start.Add(duration(f.Time))) {
			continue
		}
		nodes, err := job.ParseHosts(r.Nodes)
		if err == nil && mayUse(f, nodes) {
			first, f.Demand = cmp.Or(first, r), excluding(f.Demand, nodes)
		}
	}
	return f, first
}

func excluding(d Demand, nodes job.Hosts) Demand {
	if d.Excluded != nil {
		nodes = nodes.Union(*d.Excluded)
	}
	d.Excluded = &nodes
	return d
}

// mayUse reports whether the job could get any of the nodes.
func mayUse(f Fit, nodes job.Hosts) bool {
	without := excluding(f.Demand, nodes)
	return slices.ContainsFunc(f.Slots, func(slot Slot) bool {
		class := slot.Class
		return without.permitted(class.Nodes, class.Count) < f.Demand.permitted(class.Nodes, class.Count)
	})
}

// Blocking returns the reservation that keeps the job from starting now, even on empty nodes, or nil.
func (rs Reservations) Blocking() *cluster.Reservation {
	rest, reservation := rs.From(rs.fit.snapshot.Taken)
	if rest.MayFit(EveryNode) {
		return nil
	}
	return reservation
}

// Magnetic returns a magnetic reservation that may draw the job in, or nil.
func (rs Reservations) Magnetic() *cluster.Reservation {
	f, s := rs.fit, rs.fit.snapshot
	for i := range s.Reservations {
		r := &s.Reservations[i]
		if !slices.Contains(r.Flags, "MAGNETIC") || !r.Admits(&s.User, Account(s, f.Demand.Asked)) {
			continue
		}
		nodes, err := job.ParseHosts(r.Nodes)
		if err == nil && mayUse(f, nodes) && r.Meets(s.Taken, s.Taken.Add(longestWait(f))) {
			return r
		}
	}
	return nil
}

// longestWait is until the jobs on the partition's nodes have ended, as far as gsub looks ahead.
func longestWait(f Fit) time.Duration {
	const week = 7 * job.Day
	return duration(min(cmp.Or(f.Partition.MaxTime, week), week))
}

// Waits reports whether the request itself puts off the job's start.
func Waits(r *job.Request) bool { return r.Has("hold", "dependency", "begin") }

// Delaying returns a reservation that may keep the changed job waiting at a time when the old one could start, or nil.
func (rs Reservations) Delaying(old Fit) *cluster.Reservation {
	f, s := rs.fit, rs.fit.snapshot
	if len(s.Reservations) == 0 {
		return nil
	}
	// A job with --begin, or whose nodes are all reserved, may start however late.
	oldNow, _ := old.Reservations().From(s.Taken)
	startsSoon := oldNow.MayFit(EveryNode) && !f.Demand.Asked.Has("begin")
	for _, start := range rs.startsToTry() {
		if start.Before(s.Taken) || (startsSoon && start.After(s.Taken.Add(longestWait(f)))) {
			continue
		}
		changed, reservation := rs.SurelyFrom(start)
		if reservation == nil || changed.Demand.strictly().fitsOn(UpOrReserved) {
			continue
		}
		before, _ := old.Reservations().From(start)
		if before.MayFit(UpOrReserved) {
			return reservation
		}
	}
	return nil
}

// startsToTry lists the present and, for a job that may start later, each moment at which its nodes change:
// when a reservation comes within its time limit, begins or ends.
func (rs Reservations) startsToTry() []time.Time {
	s, r := rs.fit.snapshot, rs.fit.Demand.Asked
	moments := []time.Time{s.Taken}
	unreserved, _ := rs.SurelyFrom(s.Taken)
	if unreserved.Now() && !Waits(r) && !r.Has("array") {
		return moments
	}
	for _, reservation := range s.Reservations {
		comesWithin := reservation.From.Add(time.Second - duration(rs.fit.Time))
		moments = append(moments, comesWithin, reservation.From, reservation.Until)
	}
	return moments
}
