package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why"
	"gsub/cmd/internal/why/lookup"
)

// namingJobs ends the help of each verb that takes jobs.
const namingJobs = "\n\nJOB is an id, a job's name, or 'last' for the job that you submitted last."

func newWhy(process *app.Process) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "why [JOB...]",
		Short: "Say why a job waits or how it ended, and what would help",
		Long: `For a job that waits: Slurm's reason in plain words, whether it can ever start,
and what would fit now. For one that runs: its time left, its use so far and the
end of its log. For one that has ended: the cause, the telling line of its log,
and the cure. An array's failures are grouped by cause. With no job, it covers
all your waiting jobs. It changes nothing itself.` + namingJobs,
		Example: "  gsub why\n  gsub why last\n  gsub why 4190_7 --json",
		RunE: func(command *cobra.Command, args []string) error {
			q := lookup.New(command.Context(), process.Load())
			if len(args) == 0 {
				report, err := why.Queue(q)
				return show(process.Stdout, report, err, asJSON, why.PrintQueue)
			}
			reports, err := why.Named(q, args)
			if err == nil && len(args) == 1 && len(reports.Jobs) == 1 {
				return show(process.Stdout, reports.Jobs[0], nil, asJSON, why.PrintJob)
			}
			return show(process.Stdout, reports, err, asJSON, why.Print)
		},
	}
	jsonFlag(command, &asJSON)
	return command
}
