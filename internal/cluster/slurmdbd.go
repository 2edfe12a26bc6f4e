package cluster

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// slurmdbdLifetime is long because slurmdbd is slow to answer, and QOS lists rarely change.
const slurmdbdLifetime = time.Hour

// accounting is what only slurmdbd tells: each association's QOS, and each QOS's flags.
type accounting struct {
	user User
	qos  []QOS
}

// ask keeps the old facts if slurmdbd is silent, and does not wait for it again until they are due.
func (a *accounting) ask(ctx context.Context, c Commands, cluster, user string) {
	ctx, cancel := halfTheTime(ctx)
	defer cancel()
	var books accounting
	flags := background(func() error {
		return c.query(ctx, books.addQOS, "sacctmgr", "-nP", "show", "qos", "format=name,flags,maxtresperuser")
	})
	var err error
	if user != "" {
		err = c.query(ctx, books.addAssociation, "sacctmgr", "-nP", "show", "assoc", "cluster="+cluster, "user="+user,
			"format=account,partition,qos,defaultqos")
	}
	if cmp.Or(flags(), err) == nil {
		*a = books
	}
	a.user.Asked = time.Now()
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
}

func (a *accounting) addQOS(line string) error {
	if cells := strings.Split(line, "|"); len(cells) == 3 {
		a.qos = append(a.qos, QOS{Name: cells[0], Flags: commaList(cells[1]), FlagsKnown: true, Limits: Limits{MaxPerUser: parseTRES(cells[2])}})
	}
	return nil
}

func (a *accounting) addAssociation(line string) error {
	if cells := strings.Split(line, "|"); len(cells) == 4 {
		a.user.Associations = append(a.user.Associations,
			Association{Account: cells[0], Partition: cells[1], QOS: commaList(cells[2]), DefaultQOS: cells[3]})
	}
	return nil
}

// complete adds these facts to what the controller said.
func (a *accounting) complete(s *Snapshot) {
	s.User.Asked = a.user.Asked
	for i := range s.User.Associations {
		own := &s.User.Associations[i]
		if known := a.user.Association(own.Account, own.Partition); known != nil {
			own.QOS, own.DefaultQOS = known.QOS, known.DefaultQOS
		}
	}
	for _, known := range a.qos {
		if own := s.FindQOS(known.Name); own != nil {
			own.Flags, own.FlagsKnown = known.Flags, known.FlagsKnown
			if own.MaxPerUser == nil {
				own.MaxPerUser = known.MaxPerUser
			}
		}
	}
}
