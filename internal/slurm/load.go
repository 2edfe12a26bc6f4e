package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// longestNodeList keeps an argument under Linux's 128 KiB.
const longestNodeList = 100_000

// GPULoad is what is in use on a snapshot's GPU nodes, class by class.
type GPULoad struct{ Classes []ClassLoad }

// ClassLoad is the state of the nodes of one class.
type ClassLoad struct {
	Nodes string // the class's
	Use   []cluster.Use
}

// ReadGPULoad asks for the GPU nodes alone, with one command.
func (c Commands) ReadGPULoad(ctx context.Context, s *cluster.Snapshot) (*GPULoad, error) {
	var drafts []*classDraft
	var lists []string
	draftOf := map[string]*classDraft{}
	for _, class := range s.Classes {
		if !class.HasGPUs() {
			continue
		}
		class.Use = nil
		draft := &classDraft{class: class, loads: map[nodeLoad]int{}, uses: map[string]int{}}
		drafts, lists = append(drafts, draft), append(lists, class.Nodes)
		nodes, _ := job.ParseHosts(class.Nodes) // the snapshot's own
		for name := range nodes.All() {
			draftOf[name] = draft
		}
	}
	args := []string{"-aod", "show", "node"}
	if list := strings.Join(lists, ","); len(list) <= longestNodeList {
		args = append(args, list)
	}
	err := c.query(ctx, func(line string) error {
		name, _, load := splitNode(line)
		draft := draftOf[name]
		if draft == nil || !strings.HasPrefix(line, "NodeName=") {
			return nil
		}
		delete(draftOf, name)
		index, err := draft.useOf(load)
		if err != nil {
			return fmt.Errorf("node %.60s: %w", name, err)
		}
		draft.useNodes[index].Add(name)
		return nil
	}, "scontrol", args...)
	if err != nil {
		return nil, err
	}
	if len(draftOf) > 0 {
		return nil, errors.New("scontrol no longer shows every GPU node")
	}
	load := &GPULoad{}
	for _, draft := range drafts {
		for i, nodes := range draft.useNodes {
			draft.class.Use[i].Nodes, draft.class.Use[i].Count = nodes.String(), nodes.Len()
		}
		load.Classes = append(load.Classes, ClassLoad{draft.class.Nodes, draft.class.Use})
	}
	return load, nil
}

// Update puts the load into a snapshot. It changes nothing, and returns false, if the snapshot has other GPU nodes.
func (l *GPULoad) Update(s *cluster.Snapshot) bool {
	var classes []*cluster.Class
	for i := range s.Classes {
		if s.Classes[i].HasGPUs() {
			classes = append(classes, &s.Classes[i])
		}
	}
	if len(classes) != len(l.Classes) {
		return false
	}
	for i, class := range classes {
		if class.Nodes != l.Classes[i].Nodes {
			return false
		}
	}
	for i, class := range classes {
		class.Use = l.Classes[i].Use
	}
	return true
}
