package slurm

import (
	"context"
	"strings"

	"gsub/internal/job"
	"gsub/internal/release"
)

// fullRelease asks for the version of Slurm's commands, without and with its patch level.
func (c Commands) fullRelease(ctx context.Context) (version job.Version, full release.Full, err error) {
	err = c.query(ctx, func(line string) (err error) {
		words := strings.Fields(line)
		full = release.Full(words[min(1, len(words)-1)])
		version, err = release.Parse(string(full))
		return err
	}, "scontrol", "--version")
	return version, full, err
}
