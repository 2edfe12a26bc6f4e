package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why"
)

func newUsage(process *app.Process) *cobra.Command {
	var asJSON bool
	var since string
	command := &cobra.Command{
		Use:   "usage [--since T] [JOBID...]",
		Short: "Show what your jobs asked for and used, and what to ask for next",
		Long: `Hold the time, CPUs, memory and GPUs that jobs were given against what they used.
Like jobs are grouped, and each group gets the options to give next time, with
headroom. With no id, it shows your own jobs of the last seven days.`,
		Example:               "  gsub usage\n  gsub usage --since 2030-01-31\n  gsub usage 4182 4190 --json",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, ids []string) error {
			if len(ids) > 0 && command.Flags().Changed("since") {
				return errors.New("give --since or the ids of jobs, but not both")
			}
			report, err := why.NewInquiry(command.Context(), process.Load()).Usage(since, ids)
			return show(process.Stdout, report, err, asJSON, why.PrintUsage)
		},
	}
	command.Flags().StringVar(&since, "since", "7d", "begin at `T`: an age such as 7d or 12h, or a time as sacct takes it")
	jsonFlag(command, &asJSON)
	return command
}
