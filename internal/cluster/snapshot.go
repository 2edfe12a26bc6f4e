// Package cluster is the model of a Slurm cluster, as far as an ordinary user can see it.
// It runs no command: package slurm fills it in, or Load reads it from a file.
package cluster

import (
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/release"
)

// Snapshot is the cluster at one moment.
type Snapshot struct {
	Name         string        `json:"name"`
	Slurm        job.Version   `json:"slurm"`
	SlurmFull    release.Full  `json:"slurm_full,omitempty"` // with the patch level, which a saved one may lack
	Taken        time.Time     `json:"taken"`
	Settings     Settings      `json:"settings"`
	Partitions   []Partition   `json:"partitions"`
	Classes      []Class       `json:"classes"`
	QOS          []QOS         `json:"qos,omitempty"`
	Reservations []Reservation `json:"reservations,omitempty"`
	User         User          `json:"-"` // cached, but never saved: snapshots are passed around
	Slurmdbd     SlurmdbdFacts `json:"-"` // kept for the next snapshot
}

// Partition returns the partition of that name, or nil.
func (s *Snapshot) Partition(name string) *Partition {
	return find(s.Partitions, func(p *Partition) bool { return p.Name == name })
}

// Default returns the partition of a job that names none, or nil.
func (s *Snapshot) Default() *Partition {
	return find(s.Partitions, func(p *Partition) bool { return p.Default })
}

// FindQOS returns the QOS of that name, or nil.
func (s *Snapshot) FindQOS(name string) *QOS {
	return find(s.QOS, func(q *QOS) bool { return strings.EqualFold(q.Name, name) })
}

// ClassesOf returns the partition's classes of node.
func (s *Snapshot) ClassesOf(p *Partition) []*Class {
	classes := make([]*Class, len(p.Classes))
	for i, index := range p.Classes {
		classes[i] = &s.Classes[index]
	}
	return classes
}

// HasGPUNodes reports whether any node of the partition has a GPU.
func (s *Snapshot) HasGPUNodes(p *Partition) bool {
	return slices.ContainsFunc(p.Classes, func(i int) bool { return s.Classes[i].GPUs() > 0 })
}

// HasCPUNodes reports whether any node of the partition has no GPU.
func (s *Snapshot) HasCPUNodes(p *Partition) bool {
	return slices.ContainsFunc(p.Classes, func(i int) bool { return s.Classes[i].GPUs() == 0 })
}

// Capped reports whether the partition has GPU nodes and offers only a part of the CPUs of each.
func (s *Snapshot) Capped(p *Partition) bool {
	uncapped := func(i int) bool { return s.Classes[i].GPUs() > 0 && s.Classes[i].CPUs <= p.MaxCPUsPerNode }
	return p.MaxCPUsPerNode > 0 && s.HasGPUNodes(p) && !slices.ContainsFunc(p.Classes, uncapped)
}

// PartitionNames lists the partitions in the controller's order, hidden ones too.
func (s *Snapshot) PartitionNames() []string {
	names := make([]string, len(s.Partitions))
	for i := range s.Partitions {
		names[i] = s.Partitions[i].Name
	}
	return names
}

// GRESTypes lists the types of a resource, such as job.GPU, in order of name.
func (s *Snapshot) GRESTypes(name string) []string {
	return s.collect(func(c *Class) (types []string) {
		for _, item := range c.GRES {
			if item.Name == name && item.Type != "" {
				types = append(types, item.Type)
			}
		}
		return types
	})
}

// GRESNames lists the generic resources that any node has, in order of name.
func (s *Snapshot) GRESNames() []string {
	return s.collect(func(c *Class) (names []string) {
		for _, item := range c.GRES {
			names = append(names, item.Name)
		}
		return names
	})
}

// Features lists the features that any node has, in order of name.
func (s *Snapshot) Features() []string {
	return s.collect(func(c *Class) []string { return c.Features })
}

func (s *Snapshot) collect(from func(*Class) []string) []string {
	var all []string
	for i := range s.Classes {
		all = append(all, from(&s.Classes[i])...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func find[T any](items []T, wanted func(*T) bool) *T {
	for i := range items {
		if wanted(&items[i]) {
			return &items[i]
		}
	}
	return nil
}
