package cmd

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/internal/job"
)

// standsInFor tells which command a call that is no verb is meant for, and returns that command's arguments.
func standsInFor(argv []string) (job.Command, []string) {
	if command, isLink := app.CommandNamed(filepath.Base(argv[0])); isLink {
		return command, argv[1:]
	}
	return app.CutCommand(argv[1:])
}

// newStandIn gives srun or salloc its help. Only 'gsub --gsub srun' runs it by way of cobra.
func newStandIn(process *app.Process, command job.Command) *cobra.Command {
	name := command.String()
	verb := &cobra.Command{
		Use:   name + " [" + name + " options] [command [arguments]]",
		Short: "Run " + name + ", with the same help as a batch job gets",
		Long: `Route, fill and check a new job as for sbatch, and then become the real ` + name + `.
A link to gsub under that name does the same.

A GPU job that says nothing of CPUs gets its GPUs' share of them. The shell that
salloc starts does not; use 'gsub srun --pty bash', or state --cpus-per-task.`,
		Example:            "  gsub salloc --gres=gpu:2 -t 1:00:00\n  gsub check salloc --gres=gpu:2",
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, args []string) error {
			return app.ExitStatus(standIn(process, command, args, (*submission).prepare))
		},
	}
	if command == job.Srun {
		verb.Long += "\n\nA step, which is any srun inside a job or with --jobid, is never touched."
		verb.Example = "  gsub srun -G1 --pty bash\n  gsub check srun -n4 ./simulate"
	}
	return verb
}
