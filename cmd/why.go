package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why"
)

func newWhy(process *app.Process) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "why [JOBID]",
		Short: "Say why a job waits or how it ended, and what would help",
		Long: `For a job that waits: Slurm's reason in plain words, whether it can ever start,
the controller's estimate, and the scontrol command that would help. For one that
runs: its time left and its use so far. For one that has ended: the cause, the
telling lines of its log, and the options to change. An array is summed up by
cause. With no id, all your waiting jobs. It changes nothing itself.`,
		Example: "  gsub why\n  gsub why 4182\n  gsub why 4190_7 --json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("name one job, or none for all of yours that wait")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			q := why.NewInquiry(command.Context(), process.Load())
			if len(args) == 0 {
				report, err := q.Queue()
				return show(process.Stdout, report, err, asJSON, why.PrintQueue)
			}
			report, err := q.Job(args[0])
			return show(process.Stdout, report, err, asJSON, why.PrintJob)
		},
	}
	jsonFlag(command, &asJSON)
	return command
}
