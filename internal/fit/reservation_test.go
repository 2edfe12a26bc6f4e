package fit_test

import (
	"testing"

	"gsub/internal/cluster"
	"gsub/internal/fit"
)

// inAnHour keeps nodes from the 60th minute to the 120th.
const inAnHour = "ReservationName=r StartTime=60 EndTime=120 "

func nameOf(r *cluster.Reservation) string {
	if r == nil {
		return ""
	}
	return r.Name
}

func TestTheReservationThatHoldsAJobNow(t *testing.T) {
	testRows(t, func(f fit.Fit) string { return nameOf(f.Reservations().Blocking()) }, []row{
		{inAnHour + "Nodes=c[1-2]", "-p cpu -t 60", ""},
		{inAnHour + "Nodes=c[1-2]", "-p cpu -t 61", "r"},
		{inAnHour + "Nodes=c[1-2]", "-p cpu", "r"},
		{inAnHour + "Nodes=c[1-2]", "-p all -t 61", ""},
		{inAnHour + "Nodes=c1", "-p cpu -t 61", ""},
		{inAnHour + "Nodes=c1", "-p cpu -t 61 -N2", "r"},
		{inAnHour + "Nodes=c1", "-p cpu -t 61 -x c2", "r"},
		{"ReservationName=other Nodes=g1 StartTime=0 EndTime=9; " + inAnHour + "Nodes=c[1-2]", "-p cpu -t 61", "r"},
		{"ReservationName=r Nodes=c[1-2] StartTime=-60 EndTime=0", "-p cpu", ""},
		{"ReservationName=r Nodes=c[1-2] StartTime=-60 EndTime=0 Flags=DAILY", "-p cpu -t 23:00:00", ""},
		{"ReservationName=r Nodes=c[1-2] StartTime=-60 EndTime=0 Flags=DAILY", "-p cpu -t 23:01:00", "r"},
	})
}

func TestMagneticReservations(t *testing.T) {
	testRows(t, func(f fit.Fit) string { return nameOf(f.Reservations().Magnetic()) }, []row{
		{inAnHour + "Nodes=g1 Users=user", "", ""},
		{inAnHour + "Nodes=g1 Users=user Flags=MAGNETIC", "", "r"},
		{inAnHour + "Nodes=g1 Users=other Flags=MAGNETIC", "", ""},
		{inAnHour + "Nodes=g1 Users=-other Flags=MAGNETIC", "", "r"},
		{inAnHour + "Nodes=g1 Users=user Flags=MAGNETIC", "-p cpu", ""},
		{inAnHour + "Nodes=g1 Users=user Flags=MAGNETIC StartTime=20000 EndTime=30000", "", ""},
	})
}

func TestAMoveThatAReservationDelays(t *testing.T) {
	const busy = "; NodeName=c[1-2] CPUAlloc=16"
	testChanges(t, func(before, after fit.Fit) string { return nameOf(after.Reservations().Delaying(before)) }, []row{
		{"", "-t 61 + -p cpu", ""},
		{inAnHour + "Nodes=c[1-2]", "-t 60 + -p cpu", ""},
		{inAnHour + "Nodes=c[1-2]", "-t 61 + -p cpu", "r"},
		{inAnHour + "Nodes=c1", "-t 61 + -p cpu", ""},
		{inAnHour + "Nodes=c[1-2],g[1-2]", "-t 61 + -p cpu", ""},

		// A job that does not start at once may meet it later.
		{inAnHour + "Nodes=c[1-2]" + busy, "-t 30 + -p cpu", "r"},
		{inAnHour + "Nodes=c[1-2]", "-t 30 --hold + -p cpu", "r"},
		{inAnHour + "Nodes=c[1-2]", "-t 30 -a 1-99 + -p cpu", "r"},
		{inAnHour + "Nodes=c[1-2] StartTime=20000 EndTime=30000" + busy, "-t 30 + -p cpu", ""},
		{inAnHour + "Nodes=c[1-2],g[1-2]; ReservationName=longer Nodes=c[1-2] StartTime=120 EndTime=999", "-t 61 + -p cpu", "longer"},
	})
}

func TestAReservationOfSomeCores(t *testing.T) {
	testChanges(t, func(before, after fit.Fit) string {
		return "holds it: " + nameOf(after.Reservations().Blocking()) + ", may delay it: " + nameOf(after.Reservations().Delaying(before))
	}, []row{{inAnHour + "Nodes=c[1-2]", "-t 61 + -p cpu", "holds it: , may delay it: r"}},
		func(s *cluster.Snapshot) { s.Reservations[0].Partial = true })
}
