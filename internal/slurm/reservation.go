package slurm

import (
	"context"
	"strings"

	"gsub/internal/cluster"
)

// Reservations lists those that the user may see.
func (c Commands) Reservations(ctx context.Context) ([]cluster.Reservation, error) {
	var all []cluster.Reservation
	err := c.query(ctx, func(line string) error {
		if r, ok := parseReservation(line); ok {
			all = append(all, r)
		}
		return nil
	}, "scontrol", "-o", "show", "reservation")
	return all, err
}

func parseReservation(line string) (cluster.Reservation, bool) {
	// A name may hold spaces.
	first, rest, _ := strings.Cut(line, " StartTime=")
	name, ok := strings.CutPrefix(first, "ReservationName=")
	r := newRecord("StartTime=" + rest)
	return cluster.Reservation{From: moment(r.raw("StartTime")), Until: moment(r.raw("EndTime")),
		Flags: r.list("Flags"), Partial: r.raw("CoreIDs") != "",
		Name: name, Nodes: r.text("Nodes"), Active: r.text("State") == "ACTIVE",
		Users: r.list("Users"), Groups: r.list("Groups"), Accounts: r.list("Accounts")}, ok
}
