package slurm

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"gsub/internal/cluster"
)

// cellEnd is in no field but the name, which comes last.
const cellEnd = "\x1f"

// listQueue asks squeue for the fields and then the name, and parses each job's row.
// squeue escapes nothing, so a row ends in a mark that no name can have foreseen.
func listQueue[T any](ctx context.Context, c Commands, fields string, parse func(row string) (T, bool), filters ...string) ([]T, error) {
	mark := cellEnd + strconv.FormatUint(rand.Uint64(), 36)
	format := "--Format=" + strings.ReplaceAll(fields+",", ",", ":"+cellEnd+",") + "Name:" + mark
	var jobs []T
	var lines []string
	err := c.query(ctx, func(line string) error {
		line, ends := strings.CutSuffix(line, mark)
		if lines = append(lines, line); ends {
			if j, ok := parse(strings.Join(lines, "\n")); ok {
				jobs = append(jobs, j)
			}
			lines = lines[:0]
		}
		return nil
	}, "squeue", append([]string{"--all", "--noheader", format}, filters...)...)
	return jobs, err
}

// Queue lists a user's jobs in every state, task by task. For "" they are the caller's own.
func (c Commands) Queue(ctx context.Context, user string) ([]cluster.Queued, error) {
	const fields = "JobArrayID,JobID,State,Reason,Dependency,StartTime," +
		"Partition,Account,QOS,TimeLimit,NumTasks,tres-alloc,tres-per-node,tres-per-job,tres-per-task,Feature,ReqNodes,ExcNodes,Reservation,Nice"
	whose := "--me"
	if user != "" {
		whose = "--user=" + user
	}
	return listQueue(ctx, c, fields, parseQueued, whose, "--array", "--states=all", "--sort=i")
}

func parseQueued(row string) (cluster.Queued, bool) {
	const name = 20
	cells := strings.SplitN(row, cellEnd, name+1)
	if len(cells) <= name {
		return cluster.Queued{}, false
	}
	return cluster.Queued{ID: cells[0], RawID: cells[1], State: cells[2], Reason: cells[3], Dependency: strings.TrimPrefix(cells[4], "(null)"),
		Start: moment(cells[5]), Request: strings.Join(cells[6:name], " "), Name: cells[name]}, true
}
