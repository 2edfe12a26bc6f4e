package cmd

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/completions"
)

func newCompletion(process *app.Process) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that makes Tab complete options and live values",
		Long: `Print a shell's completion script. Tab then offers sbatch's options, and the
partitions, GPUs, features, accounts, nodes and jobs that fit the line so far.

  bash, in ~/.bashrc:                    eval "$(gsub completion bash)"
  zsh, in ~/.zshrc:                      eval "$(gsub completion zsh)"
  fish, in ~/.config/fish/config.fish:   gsub completion fish | source

To complete sbatch, srun or salloc too, add the line again with that --name.
It may be gsub's link or the real command, which a Tab never runs. Where there
is only the link, write 'sbatch --gsub completion' for 'gsub completion'.`,
		Example:   `  eval "$(gsub completion bash --name sbatch)"`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one shell: bash, zsh or fish")
			}
			executable, err := os.Executable()
			if err != nil {
				return err
			}
			script, err := completions.Script(args[0], name, executable)
			if err != nil {
				return err
			}
			_, err = io.WriteString(process.Stdout, script)
			return err
		},
	}
	command.Flags().StringVar(&name, "name", "gsub", "complete the command of this `NAME`, such as sbatch")
	return command
}
