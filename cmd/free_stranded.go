package cmd

import (
	"context"
	"slices"
	"strconv"

	"gsub/internal/cluster"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/internal/phrase"
)

// maxHolders is how many jobs are listed beside stranded GPUs, for people.
const maxHolders = 10

type strandedReport struct {
	GPUs    int            `json:"gpus"`
	Nodes   string         `json:"nodes,omitempty"`
	Holders []holderReport `json:"holders"`
}

type holderReport struct {
	JobID    string `json:"job_id"`
	User     string `json:"user"`
	Name     string `json:"name"`
	Nodes    string `json:"nodes"`
	CPUs     int    `json:"cpus"`
	HasGPUs  bool   `json:"has_gpus"`
	TimeLeft string `json:"time_left"`
}

// holdersOf lists the jobs on any of the nodes, the largest first.
func holdersOf(running []cluster.Running, nodes job.Hosts) []holderReport {
	holders := []holderReport{}
	for _, r := range running {
		if r.Nodes.Minus(nodes).Len() < r.Nodes.Len() {
			holders = append(holders, holderReport{r.ID, r.User, r.Name, r.Nodes.String(), r.CPUs, r.HasGPUs, r.TimeLeft})
		}
	}
	slices.SortStableFunc(holders, func(a, b holderReport) int { return b.CPUs - a.CPUs })
	return holders
}

// strandedBy names the jobs beside stranded GPUs that take more than their own GPUs' part of the node.
func (w *world) strandedBy(ctx context.Context, s *cluster.Snapshot, stranded map[*cluster.Use]int, live bool) strandedReport {
	var report strandedReport
	var nodes job.Hosts
	classOf := map[string]*cluster.Class{}
	for i := range s.Classes {
		for j := range s.Classes[i].Use {
			if use := &s.Classes[i].Use[j]; stranded[use] > 0 {
				hosts, _ := job.ParseHosts(use.Nodes) // the snapshot's own
				report.GPUs, nodes = report.GPUs+stranded[use], nodes.Union(hosts)
				for node := range hosts.All() {
					classOf[node] = &s.Classes[i]
				}
			}
		}
	}
	var running []cluster.Running
	if live && report.GPUs > 0 {
		running = w.inquire(ctx).running()
	}
	roles := layout.New(s, w.rules)
	running = slices.DeleteFunc(running, func(r cluster.Running) bool {
		for node := range r.Nodes.All() {
			if class, in := classOf[node], s.Partition(r.Partition); class != nil && in != nil && exceeds(roles, class, in, &r) {
				return false
			}
		}
		return true
	})
	report.Nodes, report.Holders = nodes.String(), holdersOf(running, nodes)
	return report
}

// exceeds reports whether a running job takes more of such a GPU node than is its due: its GPUs' share or, in a leftover
// partition, the memory that goes with its CPUs. A job on several nodes is taken to be spread evenly.
func exceeds(l layout.Layout, class *cluster.Class, in *cluster.Partition, j *cluster.Running) bool {
	if l.GivesWay(in) {
		return false
	} else if j.GPUs == 0 {
		return !l.IsLeftover(in) || in.CountsMemory && j.Memory*job.MiB(class.CPUs) > class.Memory*job.MiB(j.CPUs)
	}
	share := l.Share(class, in, nil)
	return j.CPUs > share.CPUs*j.GPUs || in.CountsMemory && j.Memory > share.Memory*job.MiB(j.GPUs)
}

func (s screen) holders(holders []holderReport, heading string) {
	if len(holders) == 0 {
		s.line("  gsub cannot see the jobs that hold the CPUs or memory there")
		return
	}
	s.line("  %s", heading)
	const format = "  %-12s %-10s %-14s %5s %-4s %11s  %s"
	s.line(format, "JOB", "USER", "NODES", "CPUS", "GPUS", "TIME LEFT", "NAME")
	for _, h := range holders[:min(len(holders), maxHolders)] {
		gpus := map[bool]string{true: "yes", false: "none"}[h.HasGPUs]
		s.line(format, h.JobID, shorten(h.User, 10), shorten(h.Nodes, 14), strconv.Itoa(h.CPUs), gpus, h.TimeLeft, shorten(phrase.Visible(h.Name), 14))
	}
	if more := len(holders) - maxHolders; more > 0 {
		s.line("  and %d more", more)
	}
}
