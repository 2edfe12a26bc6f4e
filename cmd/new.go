package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"gsub/cmd/internal/guide"
	"gsub/cmd/internal/prompt"
	"gsub/internal/job"
	"gsub/internal/phrase"
)

// exitCancelled is what a shell reports after Ctrl-C.
const exitCancelled = 130

func newNew() *cobra.Command {
	return &cobra.Command{
		Use:   "new [script | -- command...]",
		Short: "Write and submit a job by answering a few questions",
		Long: `Ask what to run and what it needs, and offer only what you can run on this
cluster. Then show the script and where it will go, to submit, save or both.

Given a script, start from its directives and keep its body. No file is
overwritten without asking. Ctrl-C submits nothing and saves nothing.`,
		Example:               "  gsub new\n  gsub new -- python train.py --epochs 10\n  gsub new old-job.sh",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 0 && len(args) > 1 {
				return errors.New("name one script, or put -- before a command: gsub new -- python train.py")
			}
			return runNew(args, command.ArgsLenAtDash() == 0)
		},
	}
}

func runNew(args []string, isCommand bool) error {
	if err := prompt.Check(os.Stdin, os.Stderr); err != nil {
		return fmt.Errorf("'gsub new' asks questions, but %w; in a script or a pipe, use 'gsub SCRIPT' or 'gsub --wrap COMMAND'", err)
	}
	g, err := loadWorld().newGuide()
	switch {
	case err != nil || len(args) == 0:
	case isCommand:
		err = g.StartCommand(args)
	default:
		err = g.StartFile(args[0])
	}
	if err != nil {
		return err
	}
	result, err := converse(g)
	out := stderr()
	switch {
	case errors.Is(err, prompt.ErrCancelled):
		out.say("nothing was submitted or saved")
		return exitStatus(exitCancelled)
	case err != nil:
		return err
	case result.Saved != "" && result.Submit:
		out.say("saved %s", result.Saved)
		return exitStatus(submit([]string{result.Saved}, (*submission).prepare))
	case result.Saved != "":
		out.say("saved; to submit it, run: gsub %s", phrase.ShellWord(result.Saved))
	case result.Submit:
		if err := becomeStdin(result.Script); err != nil {
			return fmt.Errorf("cannot hand the script to sbatch: %w", err)
		}
		return exitStatus(submit(nil, (*submission).prepare))
	default:
		out.say("nothing was submitted or saved")
	}
	return nil
}

func (w *world) newGuide() (*guide.Guide, error) {
	if err := cmp.Or(w.modeErr, w.rulesErr); err != nil {
		stderr().say("gsub will add nothing to this job: %v", err)
		w.mode = modeOff
	}
	s, err := w.cluster("")
	if err = cmp.Or(w.sbatchErr, err); err != nil {
		return nil, err
	}
	p := w.newPipeline(job.Sbatch, nil)
	p.readOptions()
	p.onCluster(s, true)
	p.Grammar, p.Host = w.withPlugins(p.Grammar), submitHost{} // each answer is tried many times, so none may ask the controller
	return &guide.Guide{View: guideView{stderr()}, Input: p.Input, Call: p.call, Replace: replaceFile}, nil
}

// converse gives the terminal back before anything is submitted.
func converse(g *guide.Guide) (guide.Result, error) {
	terminal, err := prompt.Open(os.Stdin, os.Stderr)
	if err != nil {
		return guide.Result{}, err
	}
	defer terminal.Close()
	g.Ask = terminal
	g.View.Note("Enter takes the answer in [brackets]. Ctrl-C quits.")
	return g.Run()
}

// becomeStdin puts the script where sbatch looks for one that has no file.
func becomeStdin(text string) error {
	fd, err := unix.MemfdCreate("script", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(descriptor(fd), text); err != nil {
		return err
	}
	if _, err := unix.Seek(fd, 0, io.SeekStart); err != nil {
		return err
	}
	return unix.Dup2(fd, unix.Stdin)
}
