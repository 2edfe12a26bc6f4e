package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gsub/internal/cluster"
	"gsub/internal/query"
)

// Read asks the cluster, with four requests, or five where there is accounting.
// What slurmdbd said for the last snapshot, which may be nil, is reused while it is recent.
// No process is left when it returns.
func (c Commands) Read(ctx context.Context, last *cluster.Snapshot) (*cluster.Snapshot, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	s := &cluster.Snapshot{Taken: time.Now().UTC().Truncate(time.Second)}
	var nodes classifier

	var conf *record
	settings := query.Background(func() (err error) {
		conf, err = c.readSettings(ctx, s)
		return err
	})
	partitions := query.Background(func() error {
		return c.query(ctx, afterwards(settings, func(line string) error {
			if !strings.HasPrefix(line, "PartitionName=") {
				return fmt.Errorf("%.60q is not a partition", line)
			}
			p, members, err := parsePartition(line, &s.Settings, conf.raw(inheritedKey))
			s.Partitions, nodes.members = append(s.Partitions, p), append(nodes.members, members)
			return err
		}), "scontrol", "-ao", "show", "partition")
	})
	user := query.Background(func() error {
		if err := settings(); err != nil {
			return err
		}
		slurmUser, _, _ := strings.Cut(conf.raw("slurmuser"), "(")
		return c.readUser(ctx, s, last, slurmUser)
	})
	classes := query.Background(func() error {
		return c.query(ctx, afterwards(partitions, nodes.add), "scontrol", "-aod", "show", "node")
	})

	reservations := query.Background(func() error {
		all, err := c.Reservations(ctx)
		s.Reservations = slices.DeleteFunc(all, func(r cluster.Reservation) bool { return r.Nodes == "" })
		return err
	})

	var err error
	for _, wait := range []func() error{settings, partitions, classes, reservations, user} {
		if err = cmp.Or(err, wait()); err != nil {
			abandon()
		}
	}
	if err != nil {
		return nil, err
	}
	if len(s.Partitions) == 0 || len(nodes.drafts) == 0 {
		return nil, errors.New("scontrol shows no partitions or no nodes")
	}
	nodes.finish(s)
	return s, nil
}

// afterwards holds back each line until an earlier query is done, while both programs run at once.
func afterwards(wait func() error, each func(string) error) func(string) error {
	return func(line string) error {
		if err := wait(); err != nil {
			return err
		}
		return each(line)
	}
}

func (c Commands) readSettings(ctx context.Context, s *cluster.Snapshot) (conf *record, err error) {
	// The commands' version, not the controller's, decides how sbatch reads a request.
	if s.Slurm, s.SlurmFull, err = c.fullRelease(ctx); err != nil {
		return nil, err
	}
	conf, err = c.readConf(ctx)
	if err != nil {
		return nil, err
	}
	s.Name = strings.ToLower(conf.raw("clustername"))
	if s.Name == "" || s.Slurm == 0 {
		return nil, errors.New("scontrol shows no cluster name or no version")
	}
	s.Settings, err = parseSettings(conf, s.Slurm)
	return conf, err
}

// readUser learns who is submitting. Without accounting's answer the limits of a QOS
// would read as none, so that failure fails the snapshot; the others only leave gaps.
func (c Commands) readUser(ctx context.Context, s, last *cluster.Snapshot, slurmUser string) error {
	s.User.Name, s.User.Groups = c.identify(ctx)
	s.User.Admin = s.User.Name == "root" || (s.User.Name != "" && s.User.Name == slurmUser)
	if !s.Settings.Accounting {
		return nil
	}
	var facts cluster.SlurmdbdFacts
	if last != nil && last.User.Name == s.User.Name {
		facts = last.Slurmdbd
	}
	slurmdbd := query.Background(func() error {
		if time.Since(facts.User.Asked).Abs() > slurmdbdLifetime {
			facts = c.askSlurmdbd(ctx, s, facts)
		}
		return nil
	})
	err := cmp.Or(c.readAssociations(ctx, s), slurmdbd())
	addSlurmdbdFacts(s, &facts)
	return err
}
