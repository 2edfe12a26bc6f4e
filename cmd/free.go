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
		Long: `Show each partition's limits, its free CPUs, its GPUs by type, and the largest
one-node job that fits now. A GPU is stranded when it is idle, but its node has
no core or no memory left for it. The jobs that strand GPUs are named.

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
