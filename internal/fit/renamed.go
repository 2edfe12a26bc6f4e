package fit

import (
	"time"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// These forward to the new names, until their last callers have moved.
const (
	Yes    = job.Yes
	No     = job.No
	Unsure = job.Unknown
)

type room = nodeGroup

func (f Fit) rooms(view View) []nodeGroup                       { return f.Demand.nodes(view) }
func (d Demand) take(r room, tasks, gpus int) (Slot, shortfall) { return r.take(d, tasks, gpus) }

// Holds is MayFit.
func (f Fit) Holds(view View) bool { return f.MayFit(view) }

// From is Reservations().From.
func (f Fit) From(t time.Time) (Fit, *cluster.Reservation) { return f.Reservations().From(t) }

// SurelyFrom is Reservations().SurelyFrom.
func (f Fit) SurelyFrom(t time.Time) (Fit, *cluster.Reservation) {
	return f.Reservations().SurelyFrom(t)
}

// Attracted is Reservations().Magnetic.
func (f Fit) Attracted() *cluster.Reservation { return f.Reservations().Magnetic() }

// Delays is Reservations().Delaying.
func (f Fit) Delays(old Fit) *cluster.Reservation { return f.Reservations().Delaying(old) }
