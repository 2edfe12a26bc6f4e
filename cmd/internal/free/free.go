// Package free is gsub free: which GPUs and CPUs are free in each partition, and who strands the rest.
package free

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gsub/advise/vacancy"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/internal/cluster"
	"gsub/internal/fit"
	"gsub/internal/job"
	"gsub/internal/layout"
	"gsub/site"
)

// Report is what is free in each partition.
type Report struct {
	Version    int               `json:"version"`
	Cluster    string            `json:"cluster"`
	GPUs       []gpuReport       `json:"gpus"` // each GPU once, of the partitions that are open to you
	Partitions []partitionReport `json:"partitions"`
	Unfit      []unfitReport     `json:"unfit,omitempty"`
	Stranded   Stranded          `json:"stranded"`
}

type partitionReport struct {
	Name      string                 `json:"name"`
	Default   bool                   `json:"default"`
	State     cluster.PartitionState `json:"state"`
	Leftover  bool                   `json:"leftover"`
	Closed    string                 `json:"closed,omitempty"`
	FitsNow   *bool                  `json:"fits_now,omitempty"`
	Nodes     int                    `json:"nodes"`
	NodesDown int                    `json:"nodes_down"`
	CPUs      int                    `json:"cpus"`
	FreeCPUs  int                    `json:"free_cpus"`
	DownCPUs  int                    `json:"down_cpus"`
	Limits    limitsReport           `json:"limits"`
	Largest   *sizeReport            `json:"largest"`
	GPUs      []gpuReport            `json:"gpus"`
}

type limitsReport struct {
	MaxMinutes     job.Minutes `json:"max_minutes,omitempty"`
	MaxNodes       int         `json:"max_nodes,omitempty"`
	MaxCPUsPerNode int         `json:"max_cpus_per_node,omitempty"`
	WholeNodes     bool        `json:"whole_nodes,omitempty"`
	Preemptible    bool        `json:"preemptible,omitempty"`
	QOS            string      `json:"qos,omitempty"`
}

type gpuReport struct {
	Type     string      `json:"type"`
	Total    int         `json:"total"`
	InUse    int         `json:"in_use"`
	Usable   int         `json:"usable"`
	Stranded int         `json:"stranded"`
	Down     int         `json:"down"`
	Largest  *sizeReport `json:"largest"`
}

type sizeReport struct {
	GPUs   int     `json:"gpus"`
	CPUs   int     `json:"cpus"`
	Memory job.MiB `json:"memory_mib,omitempty"`
}

type unfitReport struct {
	Partition string `json:"partition"`
	Reason    string `json:"reason"`
}

// Build reads the cluster, and counts what is free for the job in args, or for any job.
func Build(ctx context.Context, w *app.Setup, args []string, snapshotFile string) (*Report, error) {
	s, running, err := Look(ctx, w, snapshotFile)
	if err != nil {
		return nil, err
	}
	r, err := requestOf(w, s, args, snapshotFile == "")
	if err != nil {
		return nil, err
	}
	// Options that only pick partitions describe no job.
	isJob := len(r.Without("partition").Options) > 0
	report := &Report{Version: ui.JSONVersion, Cluster: s.Name, Partitions: []partitionReport{}}
	stranded := map[*cluster.Use]int{}
	var open []vacancy.Availability // where the user may ask for GPUs
	roles := layout.New(s, w.Rules)
	for _, a := range vacancy.Count(s, w.Rules, r) {
		switch name := a.Fit.Partition.Name; {
		case isJob && !a.Fit.OK():
			report.Unfit = append(report.Unfit, unfitReport{name, a.Fit.Obstacle.Text})
		case isJob && a.Leftover && r.WantsGPU() && len(r.Partitions) == 0:
			report.Unfit = append(report.Unfit, unfitReport{name, name + " is for jobs with no GPU"})
		default:
			p := newPartitionReport(roles, &a, isJob)
			report.Partitions = append(report.Partitions, p)
			if p.offersGPUs() {
				open = append(open, a)
				maps.Copy(stranded, a.StrandedOn)
			}
		}
	}
	report.Stranded = strandedBy(roles, stranded, running)
	report.GPUs = gpusOfAll(open, report.Partitions)
	return report, nil
}

// gpusOfAll counts each GPU once. The largest job is that of the partition that allows most.
func gpusOfAll(open []vacancy.Availability, partitions []partitionReport) []gpuReport {
	gpus := []gpuReport{}
	for _, count := range vacancy.EachGPUOnce(open) {
		var largest *sizeReport
		for _, p := range partitions {
			for _, g := range p.GPUs {
				if p.offersGPUs() && g.Type == count.Type && g.Largest.exceeds(largest) {
					largest = g.Largest
				}
			}
		}
		gpus = append(gpus,
			gpuReport{count.Type, count.Total, count.InUse, count.Usable, count.Stranded, count.Down, largest})
	}
	return gpus
}

func (p *partitionReport) offersGPUs() bool {
	return p.Closed == "" && !p.Leftover && p.State == cluster.PartitionUp
}

func (size *sizeReport) exceeds(other *sizeReport) bool {
	if size == nil || other == nil {
		return size != nil
	}
	return cmp.Or(size.GPUs-other.GPUs, size.CPUs-other.CPUs, cmp.Compare(size.Memory, other.Memory)) > 0
}

// requestOf reads sbatch options, and a script if one is named. Variables and defaults count only along with either.
func requestOf(w *app.Setup, s *cluster.Snapshot, args []string, live bool) (*job.Request, error) {
	p := w.NewPipeline(job.Sbatch, args)
	p.Call.Consume = true
	if len(args) == 0 {
		p.Call.Env = nil
	}
	if _, named := p.Grammar.Split(args).Script(); named {
		p.Read()
	} else {
		p.ReadOptions()
	}
	p.OnCluster(s, live && len(args) > 0)
	r := p.Parsed.Request
	if name := r.Script.Name; len(r.Faults) > 0 && s.Partition(name) != nil {
		return nil, fmt.Errorf("to see one partition, type: gsub free -p %s", name)
	}
	if len(r.Faults) > 0 || r.Unknown != "" {
		r.Faults = append(r.Faults, job.Fault{Message: "cannot tell what the job needs: " + r.Unknown})
		return nil, errors.New(r.Faults[0].Message)
	}
	if len(r.Foreign) > 0 && r.Foreign[0].Origin.Source == job.FromArguments {
		w.Stderr.Say("ignoring --%s, which is not one of sbatch's own options", r.Foreign[0].Name)
	}
	if i := slices.IndexFunc(r.Partitions, func(name string) bool { return s.Partition(name) == nil }); i >= 0 {
		return nil, fmt.Errorf("there is no partition %q%s", r.Partitions[i],
			site.Suggest(r.Partitions[i], s.PartitionNames()))
	}
	return r, nil
}

func newPartitionReport(s layout.Layout, a *vacancy.Availability, isJob bool) partitionReport {
	p := a.Fit.Partition
	largest := func(gpus *vacancy.GPUCount) *sizeReport {
		if size := a.Largest(gpus); size.CPUs > 0 {
			return &sizeReport{size.GPUs, size.CPUs, size.Memory}
		}
		return nil
	}
	report := partitionReport{
		Name: p.Name, Default: p.Default, State: p.State, Leftover: a.Leftover, GPUs: []gpuReport{},
		Nodes: a.Nodes, NodesDown: a.NodesDown, CPUs: a.CPUs, FreeCPUs: a.FreeCPUs, DownCPUs: a.DownCPUs,
		Largest: largest(nil),
		Limits:  limitsReport{p.MaxTime, p.MaxNodes, p.MaxCPUsPerNode, p.Unit == cluster.ByNode, s.Preemptible(p), p.QOS},
	}
	if qos := s.FindQOS(p.QOS); qos != nil && qos.MaxWall > 0 {
		report.Limits.MaxMinutes = min(qos.MaxWall, cmp.Or(p.MaxTime, job.Unlimited))
	}
	if !a.Fit.OK() && a.Fit.Obstacle.Limit == fit.LimitAccess {
		report.Closed = a.Fit.Obstacle.Text
	}
	unreserved, _ := a.Fit.Reservations().From(s.Taken)
	if now := unreserved.Now(); isJob {
		report.FitsNow = &now
	}
	for _, g := range a.GPUs {
		report.GPUs = append(report.GPUs, gpuReport{g.Type, g.Total, g.InUse, g.Usable, g.Stranded, g.Down, largest(&g)})
	}
	return report
}
