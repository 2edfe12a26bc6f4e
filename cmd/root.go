package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
)

const rootHelp = `Type gsub where you would type sbatch. It warns of mistakes, picks a partition,
gives each GPU its share of CPUs, and then runs the real sbatch.

  gsub [sbatch options] [script [arguments]]
  gsub srun|salloc [options] [command [arguments]]

Every sbatch option works, and 'gsub --help' lists them. gsub adds these:

  --gsub-off           submit the job unchanged   in a script: #GSUB off
  --gsub-skip=ID,...   skip a change or warning   in a script: #GSUB skip=ID
  --gsub-borrow        also use idle GPU nodes    in a script: #GSUB borrow
                       (the job may be restarted)
  --gsub VERB          run a verb, even if a script has its name

Variables:
  GSUB_MODE      apply (the default), advise (change nothing) or off
  GSUB_VERBOSE   1 prints gsub's messages even when stderr is not a terminal
  GSUB_SITE      the rules file, in place of etc/gsub/site.toml`

func newRoot(process *app.Process) *cobra.Command {
	root := &cobra.Command{
		Use:           "gsub",
		Short:         "Submit Slurm jobs without wasting GPUs",
		Long:          rootHelp,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddGroup(
		&cobra.Group{ID: forUsers, Title: "For users:"},
		&cobra.Group{ID: forAdministrators, Title: "For administrators:"},
	)
	add := func(group string, command *cobra.Command) {
		command.GroupID = group
		root.AddCommand(command)
	}
	for _, v := range verbs() {
		add(v.group, v.build(process))
	}
	add(forUsers, newStandIn(process, job.Srun))
	add(forUsers, newStandIn(process, job.Salloc))
	root.SetHelpCommand(newHelp())
	root.SetHelpCommandGroupID(forUsers)
	root.PersistentFlags().BoolP("help", "h", false, "")
	_ = root.PersistentFlags().MarkHidden("help") // at the top it is sbatch's
	return root
}

// newHelp fails for an unknown verb, where cobra's own succeeds.
func newHelp() *cobra.Command {
	return &cobra.Command{
		Use:   "help [VERB]",
		Short: "Explain gsub, or one of its verbs",
		RunE: func(help *cobra.Command, args []string) error {
			command, rest, _ := help.Root().Find(args)
			if len(rest) > 0 {
				return fmt.Errorf("there is no verb '%s'; see 'gsub help'", strings.Join(args, " "))
			}
			return command.Help()
		},
	}
}

// foldHelp passes the help that cobra writes through a screen.
func foldHelp(root *cobra.Command, screen ui.Screen) {
	write := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		var text strings.Builder
		command.SetOut(&text)
		write(command, args)
		screen.Help(text.String())
	})
}

func runVerb(process *app.Process, args []string) int {
	if answerTab(process, args) {
		return 0
	}
	output := &watchedWriter{to: process.Stdout.Writer}
	process.Stdout.Writer = output
	root := newRoot(process)
	root.SetOut(output)
	foldHelp(root, process.Stdout)
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see 'gsub help%s'", err, strings.TrimPrefix(command.CommandPath(), "gsub"))
	})
	var status app.ExitStatus
	switch err := root.Execute(); {
	case output.err != nil:
		process.Stderr.Say("cannot write the output: %v", output.err)
		return app.ExitUnable
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	default:
		process.Stderr.Say("%v", err)
		return app.ExitUnable
	}
}

// Tree returns gsub's verbs with their help, from which tools/man writes the manual page.
func Tree() *cobra.Command { return newRoot(app.ThisProcess()) }

// watchedWriter remembers a failed write, so that no verb has to check each line that it prints.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(text []byte) (int, error) {
	n, err := w.to.Write(text)
	w.err = cmp.Or(w.err, err)
	return n, err
}
