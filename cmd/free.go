package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/free"
)

func newFree(process *app.Process) *cobra.Command {
	var asJSON bool
	var snapshot string
	command := &cobra.Command{
		Use:   "free [--json] [--snapshot FILE] [sbatch options]",
		Short: "Show which GPUs and CPUs are free, and where",
		Long: `Show the GPUs that are open to you, by type, and then each partition with its
free CPUs and its limits. Each row has the largest one-node job that fits now.
In a bar, # is in use, . is usable, x is down, and ! is stranded: idle on a node
that has no core or no memory left for it. The jobs that strand GPUs are named.

With sbatch options, show only the partitions where that job fits.`,
		Example: "  gsub free\n  gsub free -G a100:2 -t 1-0",
	}
	takeSbatchOptions(command, func(args []string) error {
		report, err := free.Build(command.Context(), process.Load(), args, snapshot)
		return show(process.Stdout, report, err, asJSON, free.Print)
	})
	jsonFlag(command, &asJSON)
	snapshotFlag(command, &snapshot)
	return command
}
