package slurm

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/query"
)

// slurmdbdLifetime is long because slurmdbd is slow to answer, and what it tells rarely changes.
const slurmdbdLifetime = 10 * time.Minute

// askSlurmdbd keeps the old facts if slurmdbd is silent, and does not wait for it again until they are due.
func (c Commands) askSlurmdbd(ctx context.Context, s *cluster.Snapshot,
	last cluster.SlurmdbdFacts) cluster.SlurmdbdFacts {
	ctx, cancel := halfTheTime(ctx)
	defer cancel()
	var fresh slurmdbdAnswer
	user := s.User.Name
	flags := query.Background(func() error {
		return c.table(ctx, "name,flags,usagefactor,limitfactor", memberQuotas(), fresh.addQOS, "qos")
	})
	accounts := query.Background(func() error {
		if !s.HidesAccounts() {
			return nil
		}
		counted := slices.DeleteFunc(groupQuotas(), func(kind quotaKind) bool { return kind.key == "GrpWall" })
		return c.table(ctx, "account,parentname,user", counted, fresh.addAccount, "assoc", "cluster="+s.Name, "user=")
	})
	federation := query.Background(func() error {
		note := func(cells []string, _ []cluster.Quota) { fresh.User.Federation = cells[0] }
		return c.table(ctx, "federation", nil, note, "cluster", s.Name)
	})
	var err error
	if user != "" {
		err = c.table(ctx, "account,partition,qos,defaultqos", nil, fresh.addAssociation,
			"assoc", "cluster="+s.Name, "user="+user)
	}
	_ = federation() // a silent answer means none
	if accounts() != nil {
		fresh.User.Parents = nil
	}
	if cmp.Or(flags(), err) == nil {
		last = cluster.SlurmdbdFacts(fresh)
	}
	last.User.Asked = time.Now()
	return last
}

// table asks sacctmgr for some fields and quotas of each row.
func (c Commands) table(ctx context.Context, fields string, kinds []quotaKind,
	each func([]string, []cluster.Quota), what ...string) error {
	format := commaList(fields)
	first := len(format)
	for _, kind := range kinds {
		format = append(format, kind.key)
	}
	return c.query(ctx, func(line string) error {
		if cells := strings.Split(line, "|"); len(cells) == len(format) {
			r := record{fields: map[string]string{}}
			for i, key := range format {
				r.fields[key] = cells[i]
			}
			each(cells[:first], r.quotas(kinds))
		}
		return nil
	}, "sacctmgr", slices.Concat([]string{"-nP", "show"}, what, []string{"format=" + strings.Join(format, ",")})...)
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
}

// slurmdbdAnswer gathers the rows of sacctmgr's tables.
type slurmdbdAnswer cluster.SlurmdbdFacts

func (b *slurmdbdAnswer) addQOS(cells []string, quotas []cluster.Quota) {
	percent := func(text string) float64 {
		factor, _ := strconv.ParseFloat(text, 64)
		return min(max(0, math.Round(factor*1e6)/1e4), 1e6)
	}
	b.QOS = append(b.QOS, cluster.QOS{Name: cells[0], Flags: commaList(cells[1]),
		Limits:      cluster.Limits{Quotas: quotas},
		UsageFactor: int64(math.Ceil(percent(cells[2]))), LimitFactor: int64(percent(cells[3]))})
}

func (b *slurmdbdAnswer) addAssociation(cells []string, _ []cluster.Quota) {
	b.User.Associations = append(b.User.Associations,
		cluster.Association{Account: cells[0], Partition: cells[1], QOS: commaList(cells[2]), DefaultQOS: cells[3]})
}

func (b *slurmdbdAnswer) addAccount(cells []string, quotas []cluster.Quota) {
	for i := range quotas {
		quotas[i].Hidden = true
	}
	if cells[2] == "" {
		addAccount(&b.User, cells[0], cells[1], quotas)
	}
}

// addSlurmdbdFacts adds them to what the controller said.
func addSlurmdbdFacts(s *cluster.Snapshot, b *cluster.SlurmdbdFacts) {
	u := &s.User
	u.Federation = b.User.Federation
	if len(u.Parents) == 0 {
		u.Parents, u.AccountQuotas = b.User.Parents, b.User.AccountQuotas
	}
	// Every submission loads the snapshot, so it keeps no other account's limits.
	above := map[string][]cluster.Quota{}
	for i := range u.Associations {
		own := &u.Associations[i]
		if known := b.User.Association(own.Account, own.Partition); known != nil {
			own.QOS, own.DefaultQOS = known.QOS, known.DefaultQOS
		}
		for _, account := range u.Lineage(own.Account) {
			above[account] = u.AccountQuotas[account]
		}
	}
	u.Asked, u.AccountQuotas, s.Slurmdbd = b.User.Asked, above, *b
	if len(b.User.Parents) > 0 {
		s.Slurmdbd.User.AccountQuotas = above
	}
	for _, known := range b.QOS {
		if own := s.FindQOS(known.Name); own != nil {
			own.Flags, own.FlagsKnown = known.Flags, true
			own.UsageFactor, own.LimitFactor = known.UsageFactor, known.LimitFactor
			if !own.MembersKnown {
				addMemberQuotas(own, known.Quotas)
			}
		}
	}
}
