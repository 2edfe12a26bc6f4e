package fit

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/release"
)

// access says whether the user may run the job in the partition, and if not, why.
func access(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (Verdict, *Obstacle) {
	result := Yes
	if p.SubmitHosts != "" {
		result = Unsure
	}
	for _, check := range []func(*cluster.Snapshot, *job.Request, *cluster.Partition) (Verdict, *Obstacle){
		userAccess, accountAccess, qosAccess,
	} {
		v, obstacle := check(s, r, p)
		if v == No {
			return No, obstacle
		}
		result = max(result, v)
	}
	return result, nil
}

// closed makes the obstacle for an access list, which binds at submission only under EnforcePartLimits.
func closed(s *cluster.Snapshot, always bool, format string, args ...any) (Verdict, *Obstacle) {
	limits := s.Settings.PartitionLimits
	return No, &Obstacle{Limit: LimitAccess, Text: fmt.Sprintf(format, args...),
		Refused: always || limits != "", RefusesList: limits == cluster.EnforceAll}
}

func notYours(option, format string, args ...any) (Verdict, *Obstacle) {
	return No, &Obstacle{Limit: LimitAccess, Text: fmt.Sprintf(format, args...), Refused: true, RefusesList: true, Option: option}
}

func userAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (Verdict, *Obstacle) {
	user := &s.User
	switch {
	case p.NeedsReservation && !r.Has("reservation"):
		return closed(s, true, "partition %s takes only jobs with a --reservation", p.Name)
	case user.Name == "" && (p.RootOnly || len(p.AllowGroups) > 0):
		return Unsure, nil
	case p.NoRoot && user.Name == "root":
		return closed(s, true, "partition %s takes no jobs from root", p.Name)
	case p.RootOnly && !user.Admin:
		return closed(s, true, "partition %s takes jobs from root only", p.Name)
	case len(p.AllowGroups) == 0 || slices.ContainsFunc(user.Groups, func(g string) bool { return slices.Contains(p.AllowGroups, g) }):
		return Yes, nil
	case user.Admin:
		return Unsure, nil // let in, but not meant
	default:
		return closed(s, false, "partition %s is for the group %s, and you are not in it", p.Name, phrase.SomeOf(p.AllowGroups, "or"))
	}
}

func listed(list []string, name string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, name) })
}

// Account is the one that the job is charged to, or "".
func Account(s *cluster.Snapshot, r *job.Request) string {
	if r.Account != "" {
		return r.Account
	}
	return s.User.DefaultAccount
}

func accountAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (Verdict, *Obstacle) {
	name, user := Account(s, r), &s.User
	if s.Settings.Enforces("associations") && len(user.Associations) > 0 && name != "" && user.Association(name, p.Name) == nil {
		if !listed(user.Accounts(), name) {
			return notYours("account", "you are not a member of the account %s", name)
		}
		return closed(s, true, "your account %s does not cover partition %s", name, p.Name)
	}
	// Newer releases extend a list to the accounts below those on it.
	inherited := func(list []string) bool {
		hidden := len(list) > 0 && s.HidesAbove(name)
		return hidden || slices.ContainsFunc(user.Lineage(strings.ToLower(name))[1:], func(above string) bool { return listed(list, above) })
	}
	allow, deny := p.AllowAccounts, p.DenyAccounts
	switch {
	case len(allow)+len(deny) == 0, listed(allow, name), len(allow) == 0 && name == "" && !s.Settings.Accounting:
		return Yes, nil
	case s.Settings.Accounting && name == "", inherited(allow), !listed(deny, name) && inherited(deny):
		return Unsure, nil
	case len(allow) == 0 && !listed(deny, name):
		return Yes, nil
	case !s.Settings.Enforces("associations") && s.Slurm.Has(release.AccountListsNeedAccounting):
		return Unsure, nil
	case len(allow) == 0:
		return closed(s, false, "partition %s is closed to the account %s", p.Name, name)
	case name == "":
		return closed(s, false, "partition %s is for the account %s, and the job names none", p.Name, phrase.SomeOf(allow, "or"))
	default:
		return closed(s, false, "partition %s is for the account %s, and the job's is %s", p.Name, phrase.SomeOf(allow, "or"), name)
	}
}

// JobQOS is the QOS that the job runs under, or "" if that is not known.
func JobQOS(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) string {
	if strings.Contains(r.QOS, ",") {
		return ""
	}
	if association := s.User.Association(r.Account, p.Name); association != nil && r.QOS == "" {
		return association.QOSIfUnstated()
	}
	return r.QOS
}

func qosAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (Verdict, *Obstacle) {
	name := JobQOS(s, r, p)
	if a := s.User.Association(r.Account, p.Name); a != nil && s.Settings.Enforces("qos") &&
		r.QOS != "" && name != "" && len(a.QOS) > 0 && !listed(a.QOS, name) {
		return notYours("qos", "the QOS %s is not open to you under the account %s, which has %s", name, a.Account, phrase.SomeOf(a.QOS, "and"))
	}
	switch {
	case len(p.AllowQOS)+len(p.DenyQOS) == 0:
		return Yes, nil
	case name == "" || !s.Settings.Accounting:
		return Unsure, nil
	case len(p.AllowQOS) > 0 && !listed(p.AllowQOS, name):
		return closed(s, false, "partition %s takes only the QOS %s, and the job's is %s", p.Name, phrase.SomeOf(p.AllowQOS, "or"), name)
	case len(p.AllowQOS) == 0 && listed(p.DenyQOS, name):
		return closed(s, false, "partition %s is closed to the QOS %s", p.Name, name)
	default:
		return Yes, nil
	}
}

// SameAccess reports whether whoever may use one partition may use the other.
func SameAccess(p, q *cluster.Partition) bool {
	return p.SubmitHosts == q.SubmitHosts && p.RootOnly == q.RootOnly && slices.Equal(p.AllowGroups, q.AllowGroups) &&
		slices.Equal(p.AllowAccounts, q.AllowAccounts) && slices.Equal(p.DenyAccounts, q.DenyAccounts) &&
		slices.Equal(p.AllowQOS, q.AllowQOS) && slices.Equal(p.DenyQOS, q.DenyQOS)
}
