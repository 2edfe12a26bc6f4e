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
func access(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (job.Verdict, *Obstacle) {
	result := job.Yes
	if p.SubmitHosts != "" {
		result = job.Unknown
	}
	for _, check := range []func(*cluster.Snapshot, *job.Request, *cluster.Partition) (job.Verdict, *Obstacle){
		userAccess, accountAccess, qosAccess,
	} {
		v, obstacle := check(s, r, p)
		if v == job.No {
			return job.No, obstacle
		}
		result = result.And(v)
	}
	return result, nil
}

// closed makes the obstacle for an access list, which binds at submission only under EnforcePartLimits,
// and for the other bars to a partition, which always do.
func closed(s *cluster.Snapshot, always bool, format string, args ...any) (job.Verdict, *Obstacle) {
	limits := s.Settings.PartitionLimits
	return job.No, &Obstacle{Limit: LimitAccess, Text: fmt.Sprintf(format, args...),
		Refused: always || limits != "", RefusesList: limits == cluster.EnforceAll}
}

func notYours(option, format string, args ...any) (job.Verdict, *Obstacle) {
	return job.No, &Obstacle{Limit: LimitAccess, Text: fmt.Sprintf(format, args...),
		Refused: true, RefusesList: true, Option: option}
}

func userAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (job.Verdict, *Obstacle) {
	user := &s.User
	isAllowed := func(group string) bool { return slices.Contains(p.AllowGroups, group) }
	switch {
	case p.NeedsReservation && !r.Has("reservation"):
		return closed(s, true, "partition %s takes only jobs with a --reservation", p.Name)
	case user.Name == "" && (p.RootOnly || len(p.AllowGroups) > 0):
		return job.Unknown, nil
	case p.NoRoot && user.Name == "root":
		return closed(s, true, "partition %s takes no jobs from root", p.Name)
	case p.RootOnly && !user.Admin:
		return closed(s, true, "partition %s takes jobs from root only", p.Name)
	case len(p.AllowGroups) == 0 || slices.ContainsFunc(user.Groups, isAllowed):
		return job.Yes, nil
	case user.Admin:
		return job.Unknown, nil // let in, but not meant
	default:
		return closed(s, false, "partition %s is for the group %s, and you are not in it",
			p.Name, phrase.SomeOf(p.AllowGroups, "or"))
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

func accountAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (job.Verdict, *Obstacle) {
	name, user := Account(s, r), &s.User
	needsAssociation := s.Settings.Enforces("associations") && len(user.Associations) > 0 && name != ""
	if needsAssociation && user.Association(name, p.Name) == nil {
		if !listed(user.Accounts(), name) {
			return notYours("account", "you are not a member of the account %s", name)
		}
		return closed(s, true, "your account %s does not cover partition %s", name, p.Name)
	}
	// Newer releases extend a list to the accounts below those on it.
	inherited := func(list []string) bool {
		hidden := len(list) > 0 && s.HidesAbove(name)
		above := user.Lineage(strings.ToLower(name))[1:]
		return hidden || slices.ContainsFunc(above, func(account string) bool { return listed(list, account) })
	}
	allow, deny := p.AllowAccounts, p.DenyAccounts
	switch {
	case len(allow)+len(deny) == 0, listed(allow, name), len(allow) == 0 && name == "" && !s.Settings.Accounting:
		return job.Yes, nil
	case s.Settings.Accounting && name == "", inherited(allow), !listed(deny, name) && inherited(deny):
		return job.Unknown, nil
	case len(allow) == 0 && !listed(deny, name):
		return job.Yes, nil
	case !s.Settings.Enforces("associations") && s.Slurm.Has(release.AccountListsNeedAccounting):
		return job.Unknown, nil
	case len(allow) == 0:
		return closed(s, false, "partition %s is closed to the account %s", p.Name, name)
	case name == "":
		return closed(s, false, "partition %s is for the account %s, and the job names none",
			p.Name, phrase.SomeOf(allow, "or"))
	default:
		return closed(s, false, "partition %s is for the account %s, and the job's is %s",
			p.Name, phrase.SomeOf(allow, "or"), name)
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

func qosAccess(s *cluster.Snapshot, r *job.Request, p *cluster.Partition) (job.Verdict, *Obstacle) {
	name := JobQOS(s, r, p)
	a := s.User.Association(r.Account, p.Name)
	namesOne, listKnown := r.QOS != "" && name != "", a != nil && len(a.QOS) > 0
	if s.Settings.Enforces("qos") && namesOne && listKnown && !listed(a.QOS, name) {
		return notYours("qos", "the QOS %s is not open to you under the account %s, which has %s",
			name, a.Account, phrase.SomeOf(a.QOS, "and"))
	}
	switch {
	case len(p.AllowQOS)+len(p.DenyQOS) == 0:
		return job.Yes, nil
	case name == "" || !s.Settings.Accounting:
		return job.Unknown, nil
	case len(p.AllowQOS) > 0 && !listed(p.AllowQOS, name):
		return closed(s, false, "partition %s takes only the QOS %s, and the job's is %s",
			p.Name, phrase.SomeOf(p.AllowQOS, "or"), name)
	case len(p.AllowQOS) == 0 && listed(p.DenyQOS, name):
		return closed(s, false, "partition %s is closed to the QOS %s", p.Name, name)
	default:
		return job.Yes, nil
	}
}

// SameAccess reports whether whoever may use one partition may use the other.
func SameAccess(p, q *cluster.Partition) bool {
	sameUsers := p.RootOnly == q.RootOnly && slices.Equal(p.AllowGroups, q.AllowGroups)
	sameAccounts := slices.Equal(p.AllowAccounts, q.AllowAccounts) && slices.Equal(p.DenyAccounts, q.DenyAccounts)
	sameQOS := slices.Equal(p.AllowQOS, q.AllowQOS) && slices.Equal(p.DenyQOS, q.DenyQOS)
	return p.SubmitHosts == q.SubmitHosts && sameUsers && sameAccounts && sameQOS
}
