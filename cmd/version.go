package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
)

func newVersion(process *app.Process) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print gsub's release and commit",
		Long:  "Print gsub's release and commit. 'gsub --version' prints sbatch's, as programs expect.",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { process.Stdout.Line("gsub %s", app.Version()) },
	}
}
