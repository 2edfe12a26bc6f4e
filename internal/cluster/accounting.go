package cluster

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"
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
func (c Commands) readAssociations(ctx context.Context, s *Snapshot) error {
	args := []string{"-o", "show", "assoc_mgr", "flags=qos"}
	if s.User.Name != "" {
		args = []string{"-o", "show", "assoc_mgr", "flags=users,assoc,qos", "users=" + s.User.Name}
	}
	return c.query(ctx, s.addAssocRecord, "scontrol", args...)
}

func (s *Snapshot) addAssocRecord(line string) error {
	kind, _, _ := strings.Cut(line, "=")
	// The records of other accounts and users follow a QOS's own, and only their first limit is of use.
	own, others, _ := strings.Cut(line, " Account Limits")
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
		if parent := name("ParentAccount"); parent != "" && name("UserName") == "" {
			if s.User.Parents == nil {
				s.User.Parents = map[string]string{}
			}
			s.User.Parents[r.raw("Account")] = parent
		} else if name("UserName") == s.User.Name {
			s.User.Associations = append(s.User.Associations,
				Association{Account: r.raw("Account"), Partition: r.raw("Partition"), Limits: r.limits()})
		}
	case "QOS":
		qos := QOS{Name: name("QOS"), Limits: r.limits()}
		if _, rest, ok := strings.Cut(others, "MaxTRESPU="); ok {
			qos.MaxPerUser = parseTRES(rest[:strings.IndexAny(rest+" ", " }")])
		}
		s.QOS = append(s.QOS, qos)
	}
	return r.err
}

func (r *record) limits() Limits {
	return Limits{
		MaxWall:    r.minutes("MaxWallPJ"),
		MinPerJob:  parseTRES(r.raw("MinTRESPJ")),
		MaxPerJob:  parseTRES(r.raw("MaxTRESPJ")),
		MaxPerNode: parseTRES(r.raw("MaxTRESPN")),
	}
}

// parseTRES reads "cpu=8,mem=16G" or, with the amounts in use, "cpu=8(2),mem=N(0)". N is no limit.
func parseTRES(text string) TRES {
	var limits TRES
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		value, _, _ = strings.Cut(value, "(")
		count, ok := parseCount(value)
		if !ok {
			continue
		}
		if name == "mem" && value[len(value)-1] > '9' {
			count >>= 20
		}
		if limits == nil {
			limits = TRES{}
		}
		limits[name] = count
	}
	return limits
}
