package cluster

import (
	"cmp"
	"fmt"
	"strings"

	"gsub/internal/job"
)

const maxNodeName = 200

// classifier sorts nodes into classes, and each class's nodes into uses.
type classifier struct {
	members []job.Hosts // of each partition
	shapes  map[nodeShape]*classDraft
	drafts  []*classDraft
	scratch []byte
}

type classDraft struct {
	class      Class
	partitions string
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
	c.scratch = c.scratch[:0]
	for _, nodes := range c.members {
		member := byte(0)
		if nodes.Contains(name) {
			member = 1
		}
		c.scratch = append(c.scratch, member)
	}
	shape.partitions = string(c.scratch)
	draft := c.shapes[shape]
	if draft == nil {
		class, err := shape.parse()
		if err != nil {
			return fmt.Errorf("node %.60s: %w", name, err)
		}
		draft = &classDraft{class: class, partitions: shape.partitions, loads: map[nodeLoad]int{}, uses: map[string]int{}}
		if c.shapes == nil {
			c.shapes = map[nodeShape]*classDraft{}
		}
		c.shapes[shape], c.drafts = draft, append(c.drafts, draft)
	}
	index, err := draft.useOf(load)
	if err != nil {
		return fmt.Errorf("node %.60s: %w", name, err)
	}
	draft.nodes.Add(name)
	draft.useNodes[index].Add(name)
	return nil
}

func (d *classDraft) useOf(load nodeLoad) (int, error) {
	if index, ok := d.loads[load]; ok {
		return index, nil
	}
	r := record{fields: map[string]string{"CPUAlloc": load.cpus, "AllocMem": load.memory}}
	gres, err := parseUsed(load.gres, d.class.GRES)
	use := Use{State: parseState(load.state), CPUs: r.number("CPUAlloc"), Memory: job.MiB(r.number("AllocMem")), GRES: gres}
	meaning := fmt.Sprint(use.State, use.CPUs, int64(use.Memory), use.GRES)
	index, ok := d.uses[meaning]
	if !ok {
		index = len(d.class.Use)
		d.uses[meaning], d.class.Use, d.useNodes = index, append(d.class.Use, use), append(d.useNodes, job.Hosts{})
	}
	d.loads[load] = index
	return index, cmp.Or(err, r.err)
}

// finish stores the classes, and tells each partition which are its own.
func (c *classifier) finish(s *Snapshot) {
	for i := range s.Partitions {
		s.Partitions[i].Unseen = c.members[i].Len()
	}
	for _, draft := range c.drafts {
		class := draft.class
		class.Nodes, class.Count = draft.nodes.String(), draft.nodes.Len()
		for i, nodes := range draft.useNodes {
			class.Use[i].Nodes, class.Use[i].Count = nodes.String(), nodes.Len()
		}
		for i := range s.Partitions {
			if p := &s.Partitions[i]; draft.partitions[i] == 1 {
				p.Classes, p.Unseen = append(p.Classes, len(s.Classes)), p.Unseen-class.Count
			}
		}
		s.Classes = append(s.Classes, class)
	}
}
