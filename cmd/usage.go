package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/usage"
)

func newUsage(process *app.Process) *cobra.Command {
	var asJSON bool
	var since string
	command := &cobra.Command{
		Use:   "usage [--since T] [JOB...]",
		Short: "Show what your jobs asked for and used, and what to ask for next",
		Long: `Hold the time, CPUs, memory and GPUs that jobs were given against what they used.
Like jobs are grouped, and each group gets a request for next time, with
headroom. With no job, it shows your own of the last seven days.` + namingJobs,
		Example:               "  gsub usage\n  gsub usage last\n  gsub usage --since 2030-01-31 --json",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && command.Flags().Changed("since") {
				return errors.New("give --since or name jobs, but not both")
			}
			q := lookup.New(command.Context(), process.Load())
			if len(args) == 0 {
				report, err := usage.Recent(q, since)
				return show(process.Stdout, report, err, asJSON, usage.Print)
			}
			report, err := usage.Named(q, args)
			return show(process.Stdout, report, err, asJSON, usage.Print)
		},
	}
	sinceFlag(command, &since)
	jsonFlag(command, &asJSON)
	return command
}

func sinceFlag(command *cobra.Command, since *string) {
	command.Flags().StringVar(since, "since", "7d", "begin at `T`: an age such as 7d or 12h, or a time as sacct takes it")
}
