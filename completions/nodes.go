package completions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// nodes offers those on which the job could run, which are also the only ones worth excluding.
func (q *question) nodes(typed string) Answer {
	head, last := cutLast(typed, ",")
	chosen, err := job.ParseHosts(strings.TrimSuffix(head, ","))
	if err != nil && head != "" {
		return Answer{}
	}
	excluded, _ := job.ParseHosts(q.request.Exclude)
	required, _ := job.ParseHosts(q.request.NodeList)
	spoken := chosen.Union(excluded).Union(required)

	var all []Candidate
	for _, index := range q.classes(q.places(q.request)) {
		class := &q.cluster.Classes[index]
		for i := range class.Use {
			nodes, _ := job.ParseHosts(class.Use[i].Nodes) // the snapshot's own
			description := describeNode(class, &class.Use[i])
			for name := range nodes.Minus(spoken).All() {
				if strings.HasPrefix(name, last) {
					all = append(all, Candidate{name, description})
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b Candidate) int { return cmp.Compare(a.Value, b.Value) })
	return abridge(all, "nodes").behind(head)
}

func describeNode(class *cluster.Class, use *cluster.Use) string {
	if use.State != cluster.Up {
		return string(use.State)
	}
	text := fmt.Sprintf("%d of %d CPUs", class.CPUs-use.CPUs, class.CPUs)
	for i, item := range class.GRES {
		if item.Name == job.GPU {
			text += fmt.Sprintf(", %d of %d %s", item.Count-use.Taken(i), item.Count, cmp.Or(item.Type, "GPUs"))
		}
	}
	return text + " free"
}

// abridge turns a list that is too long to read into the beginnings of its names, as long as they can be.
func abridge(all []Candidate, plural string) Answer {
	const mostNames, mostBeginnings = 99, 40
	if len(all) <= mostNames {
		return Answer{Candidates: all}
	}
	slices.SortFunc(all, func(a, b Candidate) int { return cmp.Compare(a.Value, b.Value) })
	var groups []Candidate
	for length := 1; length <= len(slices.MaxFunc(all, byLength).Value); length++ {
		finer := beginnings(all, length, plural)
		if len(finer) > mostBeginnings && len(groups) > 1 {
			break
		}
		groups = finer
	}
	return Answer{Candidates: groups, Partial: true}
}

func byLength(a, b Candidate) int { return len(a.Value) - len(b.Value) }

// beginnings groups sorted names by their first bytes. A name that is alone in its group stays whole.
func beginnings(sorted []Candidate, length int, plural string) []Candidate {
	start := func(c Candidate) string { return c.Value[:min(length, len(c.Value))] }
	var groups []Candidate
	for len(sorted) > 0 {
		group, size := sorted[0], 1
		for size < len(sorted) && start(sorted[size]) == start(group) {
			size++
		}
		if size > 1 {
			group = Candidate{start(group), fmt.Sprintf("%d %s, %s to %s", size, plural, group.Value, sorted[size-1].Value)}
		}
		groups, sorted = append(groups, group), sorted[size:]
	}
	return groups
}
