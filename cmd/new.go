package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"gsub/advise"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/guide"
	"gsub/cmd/internal/prompt"
	"gsub/cmd/internal/rewrite"
	"gsub/cmd/internal/ui"
	"gsub/internal/job"
	"gsub/internal/phrase"
	"gsub/internal/script"
)

func newNew(process *app.Process) *cobra.Command {
	return &cobra.Command{
		Use:   "new [script | -- command...]",
		Short: "Write and submit a job by answering a few questions",
		Long: `Ask what to run and what it needs, and offer only what you can run on this
cluster. Then show the script and where it will go, to submit, save or both.
"More options" adds a job array, several nodes, or a requeue at the time limit.

Given a script, start from its directives and keep its body. No file is
overwritten without asking. Ctrl-C submits nothing and saves nothing.`,
		Example:               "  gsub new\n  gsub new -- python train.py --epochs 10\n  gsub new old-job.sh",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 0 && len(args) > 1 {
				return errors.New("name one script, or put -- before a command: gsub new -- python train.py")
			}
			return runNew(process, args, command.ArgsLenAtDash() == 0)
		},
	}
}

func runNew(process *app.Process, args []string, isCommand bool) error {
	if err := prompt.Check(os.Stdin, os.Stderr); err != nil {
		return fmt.Errorf("'gsub new' asks questions, but %w; "+
			"in a script or a pipe, use 'gsub SCRIPT' or 'gsub --wrap COMMAND'", err)
	}
	g, err := newGuide(process.Load())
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
	out := process.Stderr
	switch {
	case errors.Is(err, prompt.ErrCancelled):
		out.Say("nothing was submitted or saved")
		return app.ExitStatus(app.ExitInterrupted)
	case err != nil:
		return err
	case result.Saved != "" && result.Submit:
		out.Say("saved %s", result.Saved)
		return app.ExitStatus(submit(process, []string{result.Saved}))
	case result.Saved != "":
		out.Say("saved; to submit it, run: gsub %s", phrase.ShellWord(result.Saved))
	case result.Submit:
		if err := becomeStdin(result.Script); err != nil {
			return fmt.Errorf("cannot hand the script to sbatch: %w", err)
		}
		return app.ExitStatus(submit(process, nil))
	default:
		out.Say("nothing was submitted or saved")
	}
	return nil
}

func newGuide(w *app.Setup) (*guide.Guide, error) {
	if err := cmp.Or(w.ModeErr, w.RulesErr); err != nil {
		w.Stderr.Say("gsub will add nothing to this job: %v", err)
		w.Mode = app.ModeOff
	}
	s, err := w.ReadCluster("")
	if err = cmp.Or(w.SbatchErr, err); err != nil {
		return nil, err
	}
	p := w.NewPipeline(job.Sbatch, nil)
	p.ReadOptions()
	p.OnCluster(s, true)
	p.Grammar = w.WithPlugins(p.Grammar)
	p.Host = app.SubmitHost{} // each answer is tried many times, so none may ask the controller
	withFiles := func(in advise.Input) advise.Input {
		inspector := w.NewInspector(app.SubmitFilesPatience)
		in.Inspector = inspector
		in.Setting = script.SettingOf(in.Request, p.Call.Dir, p.Call.Env, inspector.Disk)
		return in
	}
	return guide.New(guide.Setting{
		Input:     p.Input,
		Call:      p.Call,
		WithFiles: withFiles,
		IsFolder:  app.IsFolder,
		Home:      w.Getenv("HOME"),
		View:      guide.ScreenView{Screen: w.Stderr},
		Replace:   rewrite.File,
	}), nil
}

// converse gives the terminal back before anything is submitted.
func converse(g *guide.Guide) (guide.Result, error) {
	terminal, err := prompt.Open(os.Stdin, os.Stderr)
	if err != nil {
		return guide.Result{}, err
	}
	defer terminal.Close()
	return g.Run(terminal)
}

// becomeStdin puts the script where sbatch looks for one that has no file.
func becomeStdin(text string) error {
	fd, err := unix.MemfdCreate("script", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(ui.Descriptor(fd), text); err != nil {
		return err
	}
	if _, err := unix.Seek(fd, 0, io.SeekStart); err != nil {
		return err
	}
	return unix.Dup2(fd, unix.Stdin)
}
