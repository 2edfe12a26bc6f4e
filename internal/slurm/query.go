// Package slurm asks Slurm's commands about the cluster and its jobs,
// and parses their answers into package cluster's model.
package slurm

import (
	"bufio"
	"bytes"
	"context"
	"io"

	"gsub/internal/query"
)

const (
	maxLine   = 16 << 20  // a QOS's line lists every account and user that has jobs
	maxOutput = 512 << 20 // scontrol prints about 600 bytes a node
)

// Commands runs Slurm's commands from PATH or, failing that, from Dir.
type Commands struct{ Dir string }

// query runs a program and hands over each line that it prints.
func (c Commands) query(ctx context.Context, each func(line string) error, name string, args ...string) error {
	command := query.Command{Name: name, Args: args, Dir: c.Dir, Env: MomentEnv()}
	return command.Run(ctx, func(output io.Reader) error { return eachLine(output, each) })
}

func eachLine(r io.Reader, each func(line string) error) error {
	lines := bufio.NewScanner(io.LimitReader(r, maxOutput))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := each(string(line)); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
