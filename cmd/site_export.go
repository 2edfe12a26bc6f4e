package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/export"
)

func newSiteExport(process *app.Process) *cobra.Command {
	var call export.Command
	command := &cobra.Command{
		Use:   "export lua",
		Short: "Write a job_submit.lua that applies the rules in the controller",
		Long: `Print or install a job_submit.lua that applies the rules file's routes, shares
and denials to every job, whether or not it came through gsub. By default the
script only logs what it would do. What it cannot judge is named on stderr.

A broken script can stop slurmctld, so use --install. It checks the script and
the chained one, replaces the file in one step, and leaves an unchanged file
alone. It keeps the file's --chain unless you give another, or ''.`,
		Example: "  gsub site export lua --install /etc/slurm/job_submit.lua\n" +
			"  gsub site export lua --enforce --install /etc/slurm/job_submit.lua",
		ValidArgs: []string{"lua"},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "lua" {
				return errors.New("the one format is lua: gsub site export lua")
			}
			call.ChainGiven = command.Flags().Changed("chain")
			return call.Run(command.Context(), process.Load())
		},
	}
	snapshotFlag(command, &call.Snapshot)
	flags := command.Flags()
	flags.BoolVar(&call.Enforce, "enforce", false, "change and refuse jobs, and not only log")
	flags.StringVar(&call.Chain, "chain", "", "first call the site's own script, at this absolute `PATH`")
	flags.StringVar(&call.Install, "install", "", "check the script, and put it in place as `FILE`")
	flags.BoolVar(&call.KeepOptions, "keep-options", false, "with --install, enforce if the installed script does")
	command.MarkFlagsMutuallyExclusive("enforce", "keep-options")
	return command
}
