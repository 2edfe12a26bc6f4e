package slurm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

const maxNodeName = 200

// classifier sorts nodes into classes, and each class's nodes into uses.
type classifier struct {
	members []job.Hosts // of each partition
	shapes  map[nodeShape]*classDraft
	drafts  []*classDraft

	memberships  []membership // the first is that of a node in no partition
	membershipOf map[string]int
}

// membership is a set of partitions, as one of them and the set of the rest. Nodes with the same partitions share one.
type membership struct{ partition, rest int }

// indexMembers visits each partition's nodes once, so that no node has to be sought in every partition.
func (c *classifier) indexMembers() {
	c.memberships, c.membershipOf = []membership{{}}, map[string]int{}
	for partition, nodes := range c.members {
		grown := map[int]int{}
		for name := range nodes.All() {
			rest := c.membershipOf[name]
			if grown[rest] == 0 {
				grown[rest] = len(c.memberships)
				c.memberships = append(c.memberships, membership{partition, rest})
			}
			c.membershipOf[name] = grown[rest]
		}
	}
}

type classDraft struct {
	class      cluster.Class
	membership int
	nodes      job.Hosts
	loads      map[nodeLoad]int // index into the class's uses
	uses       map[string]int   // the same, by what a load means: GPU indexes and state flags vary
	useNodes   []job.Hosts
}

func (c *classifier) add(line string) error {
	if !strings.HasPrefix(line, "NodeName=") {
		return nil // the rest of a comment with a line break in it
	}
	name, shape, load := splitNode(line)
	if name == "" || len(name) > maxNodeName || strings.ContainsAny(name, "[],\t\n") {
		return fmt.Errorf("%.60q is not the name of a node", name)
	}
	if c.memberships == nil {
		c.indexMembers()
	}
	shape.membership = c.membershipOf[name]
	draft := c.shapes[shape]
	if draft == nil {
		class, err := shape.parse()
		if err != nil {
			return fmt.Errorf("node %.60s: %w", name, err)
		}
		draft = &classDraft{class: class, membership: shape.membership,
			loads: map[nodeLoad]int{}, uses: map[string]int{}}
		if c.shapes == nil {
			c.shapes = map[nodeShape]*classDraft{}
		}
		c.shapes[shape], c.drafts = draft, append(c.drafts, draft)
	}
	draft.noteOrderAndBoot(shape, load)
	index, err := draft.useOf(load)
	if err != nil {
		return fmt.Errorf("node %.60s: %w", name, err)
	}
	draft.nodes.Add(name)
	draft.useNodes[index].Add(name)
	return nil
}

// noteOrderAndBoot records what bears on the choice between nodes, and is no reason to split a class.
func (d *classDraft) noteOrderAndBoot(shape nodeShape, load nodeLoad) {
	if weight, err := strconv.Atoi(load.weight); err == nil {
		d.class.Weights = d.class.Weights.With(weight)
	}
	isOff := strings.Contains(load.state, "POWERED_DOWN") || strings.Contains(load.state, "POWERING_DOWN")
	d.class.MayBoot = d.class.MayBoot || isOff || load.activeFeatures != shape.features
}

func (d *classDraft) useOf(load nodeLoad) (int, error) {
	if index, ok := d.loads[load]; ok {
		return index, nil
	}
	r := record{fields: map[string]string{"CPUAlloc": load.cpus, "AllocMem": load.memory}}
	gres, err := parseUsed(load.gres, d.class.GRES)
	use := cluster.Use{State: parseState(load.state),
		CPUs: r.number("CPUAlloc"), Memory: job.MiB(r.number("AllocMem")), GRES: gres}
	meaning := fmt.Sprint(use.State, use.CPUs, int64(use.Memory), use.GRES)
	index, ok := d.uses[meaning]
	if !ok {
		index = len(d.class.Use)
		d.uses[meaning] = index
		d.class.Use = append(d.class.Use, use)
		d.useNodes = append(d.useNodes, job.Hosts{})
	}
	d.loads[load] = index
	return index, cmp.Or(err, r.err)
}

// finish stores the classes, tells each partition which are its own, and completes the holds.
func (c *classifier) finish(s *cluster.Snapshot) {
	for i := range s.Partitions {
		s.Partitions[i].Unseen = c.members[i].Len()
	}
	for _, draft := range c.drafts {
		class := draft.class
		class.Nodes, class.Count = draft.nodes.String(), draft.nodes.Len()
		for i, nodes := range draft.useNodes {
			class.Use[i].Nodes, class.Use[i].Count = nodes.String(), nodes.Len()
		}
		for i := draft.membership; i != 0; i = c.memberships[i].rest {
			p := &s.Partitions[c.memberships[i].partition]
			p.Classes, p.Unseen = append(p.Classes, len(s.Classes)), p.Unseen-class.Count
		}
		s.Classes = append(s.Classes, class)
	}
	findHolds(s)
}
