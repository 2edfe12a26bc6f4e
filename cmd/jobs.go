package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/jobs"
	"gsub/cmd/internal/why/lookup"
)

func newJobs(process *app.Process) *cobra.Command {
	var asJSON bool
	var since string
	command := &cobra.Command{
		Use:   "jobs [--since T] [--json]",
		Short: "List your waiting, running and recent jobs",
		Long: `List your jobs of the last seven days, the newest last, with one line for each
job or array. TIME, CPU and MEM say how much of its request it used.`,
		Example:               "  gsub jobs\n  gsub jobs --since 2h",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("'gsub jobs' lists all your jobs; for one of them, use 'gsub why JOB'")
			}
			report, err := jobs.List(lookup.New(command.Context(), process.Load()), since)
			return show(process.Stdout, report, err, asJSON, jobs.Print)
		},
	}
	sinceFlag(command, &since)
	jsonFlag(command, &asJSON)
	return command
}
