package free

import (
	"slices"
	"strconv"

	"gsub/cmd/internal/ui"
	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
)

// maxHolders is how many jobs are listed beside stranded GPUs, for people.
const maxHolders = 10

// Stranded is a number of stranded GPUs, with the jobs that strand them.
type Stranded struct {
	GPUs    int      `json:"gpus"`
	Nodes   string   `json:"nodes,omitempty"`
	Holders []Holder `json:"holders"`
}

// Holder is a job that holds the CPUs or memory beside stranded GPUs.
type Holder struct {
	JobID    string `json:"job_id"`
	User     string `json:"user"`
	Name     string `json:"name"`
	Nodes    string `json:"nodes"`
	CPUs     int    `json:"cpus"`
	HasGPUs  bool   `json:"has_gpus"`
	TimeLeft string `json:"time_left"`
}

// HoldersOf lists the jobs on any of the nodes, the largest first.
func HoldersOf(running []cluster.Running, nodes job.Hosts) []Holder {
	holders := []Holder{}
	for _, r := range running {
		if r.Nodes.Minus(nodes).Len() < r.Nodes.Len() {
			holders = append(holders, Holder{r.ID, r.User, r.Name, r.Nodes.String(), r.CPUs, r.HasGPUs, r.TimeLeft})
		}
	}
	slices.SortStableFunc(holders, func(a, b Holder) int { return b.CPUs - a.CPUs })
	return holders
}

// strandedBy names the jobs beside stranded GPUs that take more than their own GPUs' part of the node.
func strandedBy(l layout.Layout, stranded map[*cluster.Use]int, allRunning func() []cluster.Running) Stranded {
	var report Stranded
	var nodes job.Hosts
	classOf := map[string]*cluster.Class{}
	for i := range l.Classes {
		for j := range l.Classes[i].Use {
			if use := &l.Classes[i].Use[j]; stranded[use] > 0 {
				hosts, _ := job.ParseHosts(use.Nodes) // the snapshot's own
				report.GPUs, nodes = report.GPUs+stranded[use], nodes.Union(hosts)
				for node := range hosts.All() {
					classOf[node] = &l.Classes[i]
				}
			}
		}
	}
	var running []cluster.Running
	if report.GPUs > 0 {
		running = slices.Clone(allRunning())
	}
	running = slices.DeleteFunc(running, func(r cluster.Running) bool {
		for node := range r.Nodes.All() {
			if class, in := classOf[node], l.Partition(r.Partition); class != nil && in != nil && exceeds(l, class, in, &r) {
				return false
			}
		}
		return true
	})
	report.Nodes, report.Holders = nodes.String(), HoldersOf(running, nodes)
	return report
}

// exceeds reports whether a running job takes more of such a GPU node than is its due: its GPUs' share or,
// in a leftover partition, the memory that goes with its CPUs. A job on several nodes is taken to be spread evenly.
func exceeds(l layout.Layout, class *cluster.Class, in *cluster.Partition, j *cluster.Running) bool {
	if l.GivesWay(in) {
		return false
	}
	if !j.HasGPUs {
		hasMoreMemoryThanCPUs := j.Memory*job.MiB(class.CPUs) > class.Memory*job.MiB(j.CPUs)
		return !l.IsLeftover(in) || (in.CountsMemory && hasMoreMemoryThanCPUs)
	}
	share := l.Share(class, in, nil)
	return j.CPUs > share.CPUs*j.GPUs || (in.CountsMemory && j.Memory > share.Memory*job.MiB(j.GPUs))
}

// PrintHolders lists the jobs under the heading.
func PrintHolders(s ui.Screen, holders []Holder, heading string) {
	if len(holders) == 0 {
		s.Line("  gsub cannot see the jobs that hold the CPUs or memory there")
		return
	}
	s.Line("  %s", heading)
	var rows [][]ui.Cell
	for _, h := range holders[:min(len(holders), maxHolders)] {
		gpus := "none"
		if h.HasGPUs {
			gpus = "yes"
		}
		rows = append(rows, ui.Cells(h.JobID, h.User, h.Nodes, strconv.Itoa(h.CPUs), gpus, h.TimeLeft, h.Name))
	}
	s.Table("  ", []ui.Column{
		{Title: "JOB"}, {Title: "USER", Widest: 10}, {Title: "NODES", Widest: 14}, {Title: "CPUS", Right: true},
		{Title: "GPUS"}, {Title: "TIME LEFT", Right: true}, {Title: "NAME", Widest: 14},
	}, rows)
	if more := len(holders) - maxHolders; more > 0 {
		s.Line("  and %d more", more)
	}
}
