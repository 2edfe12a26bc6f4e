package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"gsub/internal/job"
	"gsub/internal/slurm"
)

// Maintenance lists when nodes were in a maintenance reservation. PrivateData=reservations makes it fail.
func (r Reader) Maintenance(ctx context.Context, cluster string, w Window) (outages []Outage, err error) {
	args := []string{"-nP", "show", "reservation", "cluster=" + cluster,
		"start=" + sacctTime(w.Since), "end=" + sacctTime(w.Until), "format=start,end,flags,nodenames"}
	err = r.eachLine(ctx, "sacctmgr", args, func(line string) {
		cells := strings.Split(line, "|")
		if len(cells) != 4 || !slices.Contains(strings.Split(cells[2], ","), "MAINT") {
			return
		}
		start, _ := slurm.ParseMoment(cells[0])
		end, _ := slurm.ParseMoment(cells[1])
		nodes, _ := job.ParseHosts(cells[3])
		for node := range nodes.All() {
			outages = append(outages, Outage{node, start, end})
		}
	})
	return outages, err
}

// Hardware is the sum of a cluster's nodes, from a moment on. Accounting keeps no more of their past.
type Hardware struct {
	Since time.Time
	Resources
}

// HardwareSince lists what the cluster has consisted of between a moment and now, the oldest first.
func (r Reader) HardwareSince(ctx context.Context, cluster string, since time.Time) (all []Hardware, err error) {
	args := []string{"-nP", "show", "event", "event=cluster", "cluster=" + cluster,
		"start=" + sacctTime(since), "format=timestart,tres"}
	err = r.eachLine(ctx, "sacctmgr", args, func(line string) {
		start, tres, _ := strings.Cut(line, "|")
		if moment, err := slurm.ParseMoment(start); err == nil {
			all = append(all, Hardware{moment, resources(tres)})
		}
	})
	slices.SortStableFunc(all, func(a, b Hardware) int { return a.Since.Compare(b.Since) })
	return all, err
}
