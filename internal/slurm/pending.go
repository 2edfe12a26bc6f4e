package slurm

import (
	"context"
	"strconv"
	"strings"
)

// PendingReasons gives the reason of each waiting job that the user may see, by the job's own number.
func (c Commands) PendingReasons(ctx context.Context) (map[int64]string, error) {
	reasons := map[int64]string{}
	err := c.query(ctx, func(line string) error {
		number, reason, _ := strings.Cut(line, " ")
		if id, err := strconv.ParseInt(number, 10, 64); err == nil {
			reasons[id] = reason
		}
		return nil
	}, "squeue", "--all", "--noheader", "--states=PENDING", "--format=%A %r")
	return reasons, err
}
