package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/report"
	"gsub/cmd/internal/rewrite"
	"gsub/internal/history"
)

type reportFlags struct {
	since, until, html, rules string
	json                      bool
}

func newSiteReport(process *app.Process) *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report",
		Short: "Say how much GPU time was stranded, by what and by whom",
		Long: `Replay the jobs in Slurm's accounting against the nodes. Report the GPU-hours
that were allocated, stranded and never used, the waits, the restarts, and how
many jobs went through gsub.

With a rules file, also say what each rule would have done to those jobs.

A TIME is an age such as 7d or 12h, or what sacct takes: 2030-01-31,
2030-01-31T08:00, now-2weeks.`,
		Example: "  gsub site report --since 30d --html gpus.html\n  gsub site report --rules draft.toml",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return runReport(command.Context(), process, flags) },
	}
	command.Flags().StringVar(&flags.since, "since", "7d", "start at this `TIME`")
	command.Flags().StringVar(&flags.until, "until", "", "end at this `TIME` (default now)")
	command.Flags().StringVar(&flags.html, "html", "", "also write a page that needs no network to this `FILE`")
	command.Flags().StringVar(&flags.rules, "rules", "", "try this rules `FILE`, in place of the one in force")
	jsonFlag(command, &flags.json)
	return command
}

func runReport(ctx context.Context, process *app.Process, flags reportFlags) error {
	window, err := history.NewWindow(flags.since, flags.until, time.Now())
	if err != nil {
		return err
	}
	w := process.Load()
	rules, err := w.Rules, w.RulesErr
	if flags.rules != "" {
		rules, err = readRules(process, flags.rules)
	}
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%s; 'gsub site check' lists every error", first)
	}
	// A long report must not be lost to a mistyped folder.
	if err := rewrite.CheckWritable(flags.html); err != nil {
		return err
	}
	snapshot, err := w.ReadCluster("")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	errs := process.Stderr
	errs.Progress("gsub: reading " + window.Since.Format(time.DateOnly))
	r, err := report.Build(ctx, report.Source{Reader: history.Reader{Dir: w.Slurm().Dir}, Slurm: w.Slurm(),
		Window: window, Cluster: snapshot, Rules: rules,
		Progress: func(reached time.Time, jobs int) {
			done := 100 * reached.Sub(window.Since).Seconds() / window.Until.Sub(window.Since).Seconds()
			errs.Progress(fmt.Sprintf("gsub: reading %s, %.0f%% done, %d jobs", reached.Format(time.DateOnly), done, jobs))
		}})
	errs.Progress("")
	if ctx.Err() != nil {
		return app.ExitStatus(app.ExitInterrupted)
	} else if err != nil {
		return err
	}
	if flags.json {
		err = process.Stdout.JSON(r)
	} else {
		report.Print(process.Stdout, r)
	}
	if flags.html != "" {
		err = errors.Join(err, writePage(flags.html, r))
	}
	return err
}

func writePage(path string, r *report.Report) error {
	page, err := r.HTML()
	if err != nil {
		return err
	}
	return rewrite.OrCreate(path, page)
}
