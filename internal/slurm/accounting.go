package slurm

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/cluster"
)

// halfTheTime keeps a query that gsub can do without from using up the deadline.
func halfTheTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}

// identify asks id, which reaches LDAP as the controller does; without cgo, os/user reads only /etc.
func (c Commands) identify(ctx context.Context) (name string, groups []string) {
	ctx, cancel := halfTheTime(ctx)
	defer cancel()
	if c.query(ctx, func(line string) error {
		name, groups = parseID(line)
		return nil
	}, "id", strconv.Itoa(os.Getuid())) != nil {
		return "", nil
	}
	return name, groups
}

// parseID reads "uid=7(lp) gid=7(lp) groups=7(lp),513(domain users)".
func parseID(line string) (name string, groups []string) {
	user, rest, _ := strings.Cut(line, " gid=")
	_, rest, _ = strings.Cut(rest, " groups=")
	rest, _, _ = strings.Cut(rest, " context=")
	inParentheses := func(text string) string {
		_, name, _ := strings.Cut(text, "(")
		return strings.TrimSuffix(name, ")")
	}
	for item := range strings.SplitSeq(rest, ",") {
		if group := inParentheses(item); group != "" {
			groups = append(groups, group)
		}
	}
	return inParentheses(user), groups
}

// readAssociations asks the controller, which holds the limits that it enforces.
func (c Commands) readAssociations(ctx context.Context, s *cluster.Snapshot) error {
	args := []string{"-o", "show", "assoc_mgr", "flags=qos"}
	if s.User.Name != "" {
		args = []string{"-o", "show", "assoc_mgr", "flags=users,assoc,qos", "users=" + s.User.Name}
	}
	return c.query(ctx, func(line string) error { return addAssocRecord(s, line) }, "scontrol", args...)
}

func addAssocRecord(s *cluster.Snapshot, line string) error {
	kind, _, _ := strings.Cut(line, "=")
	own, members, _ := strings.Cut(line, " Account Limits")
	r := newRecord(own)
	name := func(key string) string {
		text, _, _ := strings.Cut(r.raw(key), "(")
		return text
	}
	switch kind {
	case "UserName":
		if name("UserName") == s.User.Name {
			s.User.DefaultAccount = r.raw("DefAccount")
		}
	case "ClusterName":
		if name("UserName") == "" {
			addAccount(&s.User, r.raw("Account"), name("ParentAccount"), r.quotas(groupQuotas()))
		} else if name("UserName") == s.User.Name {
			s.User.Associations = append(s.User.Associations,
				cluster.Association{Account: r.raw("Account"), Partition: r.raw("Partition"), Limits: r.limits()})
		}
	case "QOS":
		qos := cluster.QOS{Name: name("QOS"), Limits: r.limits()}
		readQOSMembers(&qos, members, &s.User)
		s.QOS = append(s.QOS, qos)
	}
	return r.err
}

func addAccount(u *cluster.User, account, parent string, quotas []cluster.Quota) {
	if u.AccountQuotas == nil {
		u.Parents, u.AccountQuotas = map[string]string{}, map[string][]cluster.Quota{}
	}
	if parent != "" {
		u.Parents[account] = parent
	}
	if len(quotas) > 0 {
		u.AccountQuotas[account] = quotas
	}
}

func readQOSMembers(q *cluster.QOS, text string, u *cluster.User) {
	accounts, users, _ := strings.Cut(text, " User Limits")
	own, uid := u.Accounts(), strconv.Itoa(os.Getuid())
	ofAccounts, _ := readMembers(accounts, func(name string) (string, bool) { return name, slices.Contains(own, name) })
	ofUsers, listed := readMembers(users, func(name string) (string, bool) {
		return "", name == uid || strings.HasSuffix(name, "("+uid+")")
	})
	if listed {
		addMemberQuotas(q, slices.Concat(ofAccounts, ofUsers))
	}
}

func addMemberQuotas(q *cluster.QOS, quotas []cluster.Quota) {
	q.Quotas, q.MembersKnown = append(q.Quotas, quotas...), true
	for _, quota := range quotas {
		if quota.Name == "MaxTRESPerUser" {
			if q.MaxPerUser == nil {
				q.MaxPerUser = cluster.TRES{}
			}
			q.MaxPerUser[quota.TRES] = quota.Limit
		}
	}
}

func (r *record) limits() cluster.Limits {
	return cluster.Limits{
		Quotas:     r.quotas(ownQuotas()),
		MaxWall:    r.minutes("MaxWallPJ"),
		MinPerJob:  parseTRES(r.raw("MinTRESPJ")),
		MaxPerJob:  parseTRES(r.raw("MaxTRESPJ")),
		MaxPerNode: parseTRES(r.raw("MaxTRESPN")),
	}
}
