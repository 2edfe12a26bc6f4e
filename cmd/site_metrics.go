package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/metrics"
)

func newSiteMetrics(process *app.Process) *cobra.Command {
	var snapshotFile string
	command := &cobra.Command{
		Use:   "metrics",
		Short: "Print the GPUs in use, usable, stranded and down, for Prometheus",
		Long: `Print the state of the cluster's GPUs in the text format of Prometheus, by
partition and type. If the cluster cannot be read it prints nothing, and fails.`,
		Example: "  gsub site metrics > gsub.prom.new && mv gsub.prom.new gsub.prom",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return metrics.Run(command.Context(), process.Load(), snapshotFile)
		},
	}
	snapshotFlag(command, &snapshotFile)
	return command
}
