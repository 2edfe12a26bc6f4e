package slurm

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"gsub/internal/cluster"
	"gsub/internal/job"
)

// cellEnd is in no field but the name, which comes last.
const cellEnd = "\x1f"

// listQueue asks squeue for the fields and then the name, and parses each job's row.
// squeue escapes nothing, so a row ends in a mark that no name can have foreseen.
func listQueue[T any](ctx context.Context, c Commands, fields string,
	parse func(row string) (T, bool), filters ...string) ([]T, error) {
	mark := cellEnd + strconv.FormatUint(rand.Uint64(), 36)
	format := "--Format=" + strings.ReplaceAll(fields+",", ",", ":"+cellEnd+",") + "Name:" + mark
	var jobs []T
	var lines []string
	err := c.query(ctx, func(line string) error {
		line, ends := strings.CutSuffix(line, mark)
		lines = append(lines, line)
		if ends {
			if j, ok := parse(strings.Join(lines, "\n")); ok {
				jobs = append(jobs, j)
			}
			lines = lines[:0]
		}
		return nil
	}, "squeue", append([]string{"--all", "--noheader", format}, filters...)...)
	return jobs, err
}

// queueFields are in the order of parseQueued. requestFields only tell like requests from unlike ones.
const (
	queueFields = "JobArrayID,JobID,State,Reason,Dependency,StartTime,SubmitTime,EndTime,TimeUsed,TimeLimit," +
		"exit_code,NodeList,Comment,WorkDir,Command,STDOUT,STDERR"
	requestFields = "Partition,Account,QOS,TimeLimit,NumTasks,tres-alloc,tres-per-node,tres-per-job,tres-per-task," +
		"Feature,ReqNodes,ExcNodes,Reservation,Nice,OverSubscribe"
)

// Queue lists a user's jobs in every state, task by task. For "" they are the caller's own.
func (c Commands) Queue(ctx context.Context, user string) ([]cluster.Queued, error) {
	whose := "--me"
	if user != "" {
		whose = "--user=" + user
	}
	return listQueue(ctx, c, queueFields+","+requestFields, parseQueued, whose, "--array", "--states=all", "--sort=i")
}

func parseQueued(row string) (cluster.Queued, bool) {
	firstOfRequest := strings.Count(queueFields, ",") + 1
	name := firstOfRequest + strings.Count(requestFields, ",") + 1
	cells := strings.SplitN(row, cellEnd, name+1)
	if len(cells) <= name {
		return cluster.Queued{}, false
	}
	text := func(i int) string { return strings.TrimPrefix(cells[i], "(null)") }
	q := cluster.Queued{
		ID: cells[0], RawID: cells[1], State: cells[2], Reason: cells[3], Dependency: text(4),
		Start: moment(cells[5]), Submit: moment(cells[6]), End: moment(cells[7]), Elapsed: runTime(cells[8]),
		Nodes: text(11), Comment: text(12), WorkDir: text(13), Command: text(14), StdOut: text(15), StdErr: text(16),
		Request: strings.Join(cells[firstOfRequest:name], " "), Name: cells[name],
	}
	q.Limit, _ = job.ParseTime(cells[9]) // one that is not set reads as 0
	q.ExitCode, q.Signal = exitStatus(cells[10])
	return q, true
}

// exitStatus reads CODE:SIGNAL, or the raw status of wait(2) that squeue prints in some releases.
func exitStatus(text string) (code, signal int) {
	first, second, isPair := strings.Cut(text, ":")
	code, _ = strconv.Atoi(first)
	if !isPair {
		return code >> 8 & 0xff, code & 0x7f
	}
	signal, _ = strconv.Atoi(second)
	return code, signal
}
