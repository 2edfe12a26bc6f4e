package cluster

import (
	"slices"
	"strings"
	"time"
)

// Reservation is a set of nodes or licenses that is kept for some users.
type Reservation struct {
	Name    string    `json:"name"`
	Nodes   string    `json:"nodes"` // a host list
	Active  bool      `json:"-"`
	From    time.Time `json:"start"`
	Until   time.Time `json:"end"`
	Partial bool      `json:"partial,omitempty"` // it takes only some cores of its nodes
	Flags   []string  `json:"flags,omitempty"`
	// In these lists, a minus sign before a name shuts it out.
	Users, Groups, Accounts []string `json:"-"`
}

// Period is the time after which the reservation may come again, or 0.
func (r *Reservation) Period() time.Duration {
	const day = 24 * time.Hour
	for _, flag := range r.Flags {
		switch flag {
		case "HOURLY":
			return time.Hour
		case "DAILY", "WEEKDAY", "WEEKEND":
			return day
		case "WEEKLY":
			return 7 * day
		}
	}
	return 0
}

// Meets reports whether the reservation keeps its nodes at any moment of a span of time.
func (r *Reservation) Meets(from, until time.Time) bool {
	start, end := r.From, r.Until
	if period := r.Period(); period > 0 && !end.After(from) {
		skipped := from.Sub(end).Truncate(period) + period
		start, end = start.Add(skipped), end.Add(skipped)
	}
	return start.Before(until) && (end.After(from) || end.IsZero())
}

// Admits reports whether the reservation may be open to the user, under the account or, if that is "", any of theirs.
func (r *Reservation) Admits(u *User, account string) bool {
	accounts := u.Accounts()
	if account != "" {
		accounts = []string{account}
	}
	admitsAccount := func(name string) bool { return admits(r.Accounts, u.Lineage(name)...) }
	return admits(r.Users, u.Name) && admits(r.Groups, u.Groups...) &&
		(len(accounts) == 0 || slices.ContainsFunc(accounts, admitsAccount))
}

// admits reports whether a list may let in someone who goes by these names. One with no known name may be anyone.
func admits(list []string, names ...string) bool {
	isShutOut := func(name string) bool { return slices.Contains(list, "-"+name) }
	mayBeListed := func(name string) bool { return name == "" || slices.Contains(list, name) }
	letsSomeIn := slices.ContainsFunc(list, func(item string) bool { return !strings.HasPrefix(item, "-") })
	if slices.ContainsFunc(names, isShutOut) {
		return false
	}
	return !letsSomeIn || len(names) == 0 || slices.ContainsFunc(names, mayBeListed)
}
