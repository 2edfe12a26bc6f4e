package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/doctor"
)

func newDoctor(process *app.Process) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that gsub can do its work here",
		Long: `Check the controller, sbatch, the queries that gsub needs, the rules file, the
cache, completion and the sbatch link, and say which mode is in force and
which of Slurm's settings hold gsub back. Each fault comes with what to do.
Nothing is submitted.

The exit status is 0 if gsub works, and 1 with a fault.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return doctor.Run(process.Load(), asJSON)
		},
	}
	jsonFlag(command, &asJSON)
	return command
}
