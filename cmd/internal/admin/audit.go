// Package admin answers an administrator's questions from a snapshot: whether a rules file suits the cluster,
// what a first one could say, and which Slurm settings would keep GPUs from being wasted. Only
// ReadRequests asks the cluster for anything.
package admin

import (
	"fmt"
	"slices"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/layout"
)

// File is where a line goes.
type File string

// The places.
const (
	SlurmConf File = "slurm.conf"
	GRESConf  File = "gres.conf"
	Sacctmgr  File = "sacctmgr" // whole shell commands
)

// Line is one change to the cluster's configuration.
type Line struct {
	File File
	// Head is what the line is about, such as "PartitionName=gpu". It is empty for a setting of the whole cluster.
	Head     string
	Settings []string
	// Amends says that a line with this head exists. A second one would stop slurmctld.
	Amends bool
}

func (l Line) String() string {
	return strings.TrimSpace(l.Head + " " + strings.Join(l.Settings, " "))
}

// Point is one way in which the cluster can waste GPUs, and its cure.
type Point struct {
	ID      string
	Problem string
	Lines   []Line
	// Cost is empty if every job that ran before still runs. Otherwise it says which do not, and the point is strict.
	Cost string

	asked bool // for by name, with Options.Lend
}

// Strict reports whether the point turns away or changes some jobs that run today.
func (p Point) Strict() bool { return p.Cost != "" }

// Report is the outcome of an audit.
type Report struct {
	HistoryDays int    // of accounting, from which the audit learnt what GPU jobs ask for
	NoHistory   string // why it has none, as a clause
	Way         Way    // the one way in which the cluster is to lend cores, if any
	Lending     []Offer
	Points      []Point  // the harmless ones first; a strict one may amend a line that a harmless one adds
	Notes       []string // what the audit could not judge or cure here
}

// Options are the administrator's choices.
type Options struct {
	Reserve  int       // cores to keep for each GPU; 0 leaves it to the history or the default
	Lend     Way       // if empty, the audit recommends one
	Requests *Requests // the site's history; it may be nil
}

// Audit finds how the cluster can waste GPUs, with the ways of lending that it recommends.
func Audit(l layout.Layout, reserve int) Report { return AuditWith(l, Options{Reserve: reserve}) }

// AuditWith heeds all of the administrator's options.
func AuditWith(l layout.Layout, options Options) Report {
	future := *l.Snapshot
	future.Partitions = slices.Clone(future.Partitions)
	a := auditor{reserves: reserves{survey{layout.New(&future, l.Rules)}, options}}
	if len(a.gpuClasses(a.allClasses())) == 0 {
		return Report{Notes: []string{"no node has a GPU"}}
	}
	if options.Requests != nil {
		a.HistoryDays, a.NoHistory = options.Requests.Days, options.Requests.Missing
	}
	for _, step := range []func(){
		a.splitDefault, a.rankGPUPartitions, a.weighNodes, a.compareWays, a.lendUnderCaps, a.deepenBackfill,
		a.outrankOthers, a.tightenLeftovers, a.defaultMemory, a.defaultCPUs, a.restrictCores, a.unrestrictCappedNodes,
		a.lendUnderPreemption, a.demandGPU, a.openRestricted,
	} {
		a.resurvey()
		step()
	}
	safe := slices.DeleteFunc(slices.Clone(a.Points), Point.Strict)
	strict := slices.DeleteFunc(a.Points, func(p Point) bool { return !p.Strict() })
	a.Points = slices.Concat(safe, strict)
	return a.Report
}

// auditor holds the cluster as it will be once the points so far are applied.
type auditor struct {
	reserves
	Report
	loans              []loan
	restrictionPending bool // a point sets RestrictedCoresPerGPU
}

// resurvey must follow a change to the partitions, before any question that it bears on.
func (a *auditor) resurvey() { a.Layout = layout.New(a.Snapshot, a.Rules) }

func (a *auditor) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

func (a *auditor) point(p Point) {
	adds := slices.ContainsFunc(p.Lines, func(l Line) bool { return l.Head != "" && !l.Amends })
	for _, plugin := range []string{"all_partitions", "partition"} {
		if adds && slices.Contains(a.Settings.JobSubmit, plugin) {
			cost := "job_submit/" + plugin + " will send jobs that name no partition to a new one, under its limits"
			p.Cost = strings.TrimPrefix(p.Cost+"; "+cost, "; ")
		}
	}
	if len(p.Lines) > 0 {
		a.Points = append(a.Points, p)
	}
}

// Lines returns the lines for one file, with one line for each partition or set of nodes.
// Without strict, it leaves out the points that have a cost and were not asked for.
func (r Report) Lines(file File, strict bool) []Line {
	var lines []Line
	at := map[string]int{}
	for _, point := range r.Points {
		if point.Strict() && !strict && !point.asked {
			continue
		}
		for _, line := range point.Lines {
			if line.File != file {
				continue
			}
			if i, seen := at[line.Head]; seen && line.Head != "" {
				lines[i].Settings = append(withoutKeysOf(line.Settings, lines[i].Settings), line.Settings...)
			} else {
				at[line.Head], lines = len(lines), append(lines, line)
			}
		}
	}
	return lines
}

// withoutKeysOf returns the settings whose keys are not among the stated ones.
func withoutKeysOf(stated, settings []string) []string {
	return slices.DeleteFunc(slices.Clone(settings), func(setting string) bool {
		key, _, _ := strings.Cut(setting, "=")
		return slices.ContainsFunc(stated, func(other string) bool { return strings.HasPrefix(other, key+"=") })
	})
}

func amendPartition(p *cluster.Partition, settings ...string) Line {
	return Line{File: SlurmConf, Head: "PartitionName=" + p.Name, Settings: settings, Amends: true}
}

func clusterSetting(setting string) Line {
	return Line{File: SlurmConf, Settings: []string{setting}}
}
