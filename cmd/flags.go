package cmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/wrap"
)

// takeSbatchOptions makes a verb run with the arguments that are not its own flags.
func takeSbatchOptions(command *cobra.Command, run func(args []string) error) {
	command.DisableFlagParsing, command.DisableFlagsInUseLine = true, true
	command.RunE = func(_ *cobra.Command, args []string) error {
		args, err := splitOwnFlags(command, args)
		if err != nil {
			return err
		}
		return run(args)
	}
}

// splitOwnFlags sets a verb's own flags, which may stand anywhere among sbatch's options, and returns the rest.
// cobra cannot do this: only sbatch's grammar knows which words are values, and where the script starts.
func splitOwnFlags(command *cobra.Command, args []string) (rest []string, err error) {
	command.InitDefaultHelpFlag()
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		if name == "-h" {
			name = "--help"
		}
		flag := command.Flags().Lookup(strings.TrimPrefix(name, "--"))
		if flag == nil || !strings.HasPrefix(name, "--") || !optionComesNext(rest) {
			rest = append(rest, args[i])
			continue
		}
		switch {
		case hasValue:
		case flag.NoOptDefVal != "":
			value = flag.NoOptDefVal
		case i+1 < len(args):
			i++
			value = args[i]
		default:
			return nil, fmt.Errorf("%s needs a value", name)
		}
		if err := command.Flags().Set(flag.Name, value); err != nil {
			return nil, err
		}
	}
	if help, _ := command.Flags().GetBool("help"); help {
		return nil, cmp.Or(command.Help(), error(app.ExitStatus(0)))
	}
	return rest, nil
}

func optionComesNext(args []string) bool {
	command, args := app.CutCommand(args)
	return wrap.Grammar{Command: command}.OptionComesNext(args)
}

func snapshotFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "snapshot", "", "use this `FILE` from 'gsub site snapshot' in place of the cluster")
}

func jsonFlag(command *cobra.Command, on *bool) {
	command.Flags().BoolVar(on, "json", false, "print JSON")
}

// show prints a verb's report, if it has one.
func show[T any](out ui.Screen, report T, err error, asJSON bool, forPeople func(ui.Screen, T)) error {
	if err != nil {
		return err
	}
	if asJSON {
		return out.JSON(report)
	}
	forPeople(out, report)
	return nil
}
