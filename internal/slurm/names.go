package slurm

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// Release asks for the version of Slurm's commands, which takes no controller.
func (c Commands) Release(ctx context.Context) (job.Version, error) {
	version, _, err := c.fullRelease(ctx)
	return version, err
}

// UserName asks id for the name of a user, and returns "" if it has none.
func (c Commands) UserName(ctx context.Context, uid string) (name string) {
	_ = c.query(ctx, func(line string) error {
		name, _ = parseID(line)
		return nil
	}, "id", "--", uid)
	return name
}

// OwnJobs lists the user's jobs, the newest first.
func (c Commands) OwnJobs(ctx context.Context) ([]cluster.OwnJob, error) {
	jobs, err := listQueue(ctx, c, "ArrayJobID,StateCompact", parseOwnJob, "--me")
	slices.SortStableFunc(jobs, func(a, b cluster.OwnJob) int {
		if a.ID == b.ID && a.Pending != b.Pending {
			if a.Pending {
				return -1
			}
			return 1
		}
		return int(int64(b.ID) - int64(a.ID))
	})
	return slices.CompactFunc(jobs, func(a, b cluster.OwnJob) bool { return a.ID == b.ID }), err
}

func parseOwnJob(line string) (cluster.OwnJob, bool) {
	fields := strings.SplitN(line, cellEnd, 3)
	id, err := strconv.ParseUint(fields[0], 10, 32)
	if err != nil || len(fields) < 3 {
		return cluster.OwnJob{}, false
	}
	return cluster.OwnJob{ID: uint32(id), Pending: fields[1] == "PD", Name: fields[2]}, true
}

// Licenses lists the cluster's licenses.
func (c Commands) Licenses(ctx context.Context) ([]cluster.License, error) {
	var all []cluster.License
	err := c.query(ctx, func(line string) error {
		if r := newRecord(line); r.raw("LicenseName") != "" {
			all = append(all, cluster.License{Name: r.raw("LicenseName"),
				Total: r.number("Total"), Free: r.number("Free")})
		}
		return nil
	}, "scontrol", "-o", "show", "licenses")
	return all, err
}
