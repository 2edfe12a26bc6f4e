package cluster

import (
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
)

// TRES is a limit on each trackable resource, by Slurm's name: cpu, mem (MiB), node, gres/gpu, gres/gpu:a100.
type TRES map[string]int64

// Limits are those that a QOS or an association sets.
type Limits struct {
	MaxWall    job.Minutes `json:"max_minutes,omitempty"`
	MinPerJob  TRES        `json:"min_per_job,omitempty"`
	MaxPerJob  TRES        `json:"max_per_job,omitempty"`
	MaxPerNode TRES        `json:"max_per_node,omitempty"`
	MaxPerUser TRES        `json:"max_per_user,omitempty"`
	Quotas     []Quota     `json:"quotas,omitempty"`
}

// QOS is a quality of service.
type QOS struct {
	Name string `json:"name"`
	Limits
	// Flags, such as DenyOnLimit, come from slurmdbd, which may not answer.
	Flags      []string `json:"flags,omitempty"`
	FlagsKnown bool     `json:"flags_known,omitempty"`
	// UsageFactor scales a job's minutes, and LimitFactor its association's limits.
	// Both are in percent, and 0 if unset.
	UsageFactor int64 `json:"usage_percent,omitempty"`
	LimitFactor int64 `json:"limit_percent,omitempty"`
	// MembersKnown says that Quotas has those for each user and account.
	// The controller shows them only once there are jobs.
	MembersKnown bool `json:"-"`
}

// Has reports whether the QOS is known to have the flag.
func (q *QOS) Has(flag string) bool { return slices.Contains(q.Flags, flag) }

// User is who submits. What could not be learnt is empty.
type User struct {
	Name           string
	Groups         []string
	Admin          bool // root or SlurmUser, whom AllowGroups and RootOnly do not bind
	DefaultAccount string
	Associations   []Association
	// Parents maps each account of the cluster to the one above it.
	Parents map[string]string
	// AccountQuotas has the group limits of the user's accounts, and of those above them.
	AccountQuotas map[string][]Quota
	Federation    string // the one that the cluster belongs to, which only slurmdbd tells
	// Asked is when slurmdbd was last asked for the QOS lists and flags.
	Asked time.Time
}

// Association is the user's membership of an account, maybe for one partition only.
type Association struct {
	Account   string
	Partition string
	Limits
	QOS        []string // from slurmdbd, which may not answer
	DefaultQOS string
}

// Accounts lists the accounts that the user may charge, in order of name.
func (u *User) Accounts() []string {
	var names []string
	for _, association := range u.Associations {
		names = append(names, association.Account)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Association returns the one that a job would use, or nil. An empty account is the default.
func (u *User) Association(account, partition string) *Association {
	if account == "" {
		account = u.DefaultAccount
	}
	for _, wanted := range []string{partition, ""} {
		a := find(u.Associations, func(a *Association) bool {
			return strings.EqualFold(a.Account, account) && a.Partition == wanted
		})
		if a != nil {
			return a
		}
	}
	return nil
}

// QOSIfUnstated is the QOS of a job without --qos, or "" if that is not known.
func (a *Association) QOSIfUnstated() string {
	switch {
	case a.DefaultQOS != "":
		return a.DefaultQOS
	case len(a.QOS) == 1:
		return a.QOS[0]
	case len(a.QOS) > 1:
		return "normal"
	default:
		return ""
	}
}

// Lineage lists an account and those above it.
func (u *User) Lineage(account string) []string {
	line := []string{account}
	for parent := u.Parents[account]; parent != "" && !slices.Contains(line, parent); parent = u.Parents[parent] {
		line = append(line, parent)
	}
	return line
}

// HidesAbove reports whether PrivateData keeps some account above this one from the user.
func (s *Snapshot) HidesAbove(account string) bool {
	if !s.HidesAccounts() || len(s.User.Associations) == 0 {
		return false
	}
	return !slices.Contains(s.User.Lineage(strings.ToLower(account)), "root")
}

// SlurmdbdFacts is what only slurmdbd tells: each association's QOS, each QOS's flags and factors, the limits for each
// member of a QOS that has no jobs, and the accounts that the controller hides.
type SlurmdbdFacts struct {
	User User
	QOS  []QOS
}

// HidesAccounts reports whether PrivateData keeps the controller from showing the user the accounts' limits.
func (s *Snapshot) HidesAccounts() bool {
	return !s.User.Admin && (s.Settings.Hides("usage") || s.Settings.Hides("users"))
}
