package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/review"
)

func newCheck(process *app.Process) *cobra.Command {
	var flags review.Flags
	command := &cobra.Command{
		Use:   "check [--json] [--fix] [--snapshot FILE] [sbatch options] [script]",
		Short: "Show what gsub would add to a job, and what looks wrong",
		Long: `Show the request as sbatch will read it, what gsub would add and why, and every
finding. Nothing is submitted. With srun or salloc before the options, it checks
a call of that command.

The exit status is 0 with nothing above a note, 1 with a warning or worse, and 2
if the job could not be checked.`,
		Example: "  gsub check train.sh\n  gsub check --fix pasted.sh\n  gsub check -G2 -t 4:00:00 --wrap " +
			"'python train.py'\n" +
			"  gsub check srun -G1 --pty bash",
	}
	takeSbatchOptions(command, func(args []string) error { return review.Run(process, flags, args) })
	jsonFlag(command, &flags.JSON)
	snapshotFlag(command, &flags.Snapshot)
	command.Flags().BoolVar(&flags.Fix, "fix", false, "repair in the script what has one right answer, and show the diff")
	return command
}
