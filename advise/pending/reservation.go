package pending

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gsub/advise/check"
	"gsub/advise/view"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
)

// explainOwnReservation says when the reservation that the job names begins, if it has not.
func (d *Diagnosis) explainOwnReservation(s *cluster.Snapshot, j *cluster.Job, name string) {
	for _, reservation := range s.Reservations {
		if reservation.Name == name && j.Reason == "Reservation" && reservation.From.After(s.Taken) {
			d.Reservation = name
			d.Meaning = fmt.Sprintf("its reservation %s does not begin until %s", name, dayAndTime(reservation.From))
		}
	}
}

// explainReservation names the reservation that takes the nodes which the job could have now,
// or all that it could ever have.
func (d *Diagnosis) explainReservation(v *check.Job, j *cluster.Job) {
	var holder *cluster.Reservation
	unreserved := func(f fit.Fit) bool { return f.OK() && f.Reservations().Blocking() == nil }
	for _, f := range fit.Usable(v.Fits) {
		if f.Now() || !slices.ContainsFunc(v.Fits, unreserved) {
			_, taker := f.Reservations().From(v.Cluster.Taken)
			holder = cmp.Or(holder, taker)
		}
	}
	if holder == nil {
		return
	}
	d.Reservation = holder.Name
	d.Meaning = fmt.Sprintf("the reservation %s has nodes that it needs until %s",
		holder.Name, dayAndTime(holder.Until))
	const margin = 2 * time.Minute // to type the command in
	if gap := holder.From.Sub(v.Cluster.Taken); gap > 0 {
		d.Meaning += ", and the job would not end before that begins on " + dayAndTime(holder.From)
		limit := view.Option("time", job.Minutes((gap-margin)/time.Minute).String())
		if gap > margin+time.Minute && slices.ContainsFunc(fit.Each(v.Cluster, v.Final.With(limit)), v.StartsNow) {
			effect := fmt.Sprintf("with %s it ends before %s begins", limit, holder.Name)
			d.Remedies = append(d.Remedies, Remedy{update(j, settingsFor(v.Final, limit)...), effect})
		}
	}
}

func dayAndTime(t time.Time) string { return t.Format("Jan 2 15:04") }
