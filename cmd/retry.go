package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/why/lookup"
	"gsub/cmd/internal/why/retry"
)

func newRetry(process *app.Process) *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   "retry [--dry-run] JOB... [sbatch options] [script [arguments]]",
		Short: "Submit again what did not succeed",
		Long: `Submit again the job, or the tasks of an array, that did not succeed: from the
same folder, with the same arguments, and with this shell's environment. What ran
out of memory or time gets twice as much. Options that you add win. Jobs that
waited for the failed one then wait for the new ones. Nothing runs twice.

Where the job cannot be rebuilt exactly, gsub submits nothing and says what to
type. A script or --wrap that you add takes the place of the job's own.

The exit status is 1 if something is left to do, and 2 if nothing could be done.` + namingJobs,
		Example: "  gsub retry last\n  gsub retry --dry-run 4190\n  gsub retry 4190 --time=8:00:00",

		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			jobs, args := retry.CutJobs(args)
			args, err := splitOwnFlags(command, args)
			if err != nil {
				return err
			}
			return retry.Run(lookup.New(command.Context(), process.Load()), jobs, args, dryRun)
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be done, and do nothing")
	return command
}
