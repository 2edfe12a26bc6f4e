package slurm

import (
	"context"

	"gsub/internal/query"
)

// BatchScript returns a job's script as it was submitted. The controller has it as long as it knows the job.
func (c Commands) BatchScript(ctx context.Context, id string) (string, error) {
	return query.Command{Name: "scontrol", Args: []string{"write", "batch_script", id, "-"}, Dir: c.Dir}.Output(ctx)
}

// SetDependency replaces what a waiting job waits for. It is the only change that gsub makes to a job in the queue.
func (c Commands) SetDependency(ctx context.Context, id, dependency string) error {
	args := []string{"update", "JobId=" + id, "Dependency=" + dependency}
	_, err := query.Command{Name: "scontrol", Args: args, Dir: c.Dir}.Output(ctx)
	return err
}
