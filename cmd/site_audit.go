package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
	"gsub/internal/history"
)

type auditFlags struct {
	snapshot, lines, lend string
	reserve               int
	strict, json          bool
}

func newSiteAudit(process *app.Process) *cobra.Command {
	var flags auditFlags
	command := &cobra.Command{
		Use:   "audit",
		Short: "Say how this cluster can waste GPUs, and which settings prevent it",
		Long: `Say how this cluster can waste GPUs, and print the slurm.conf, gres.conf and
sacctmgr lines that prevent it on its release of Slurm. Nothing is changed.

The strict points also bind jobs that bypass gsub, so they turn away some that
run today. --lines leaves them out unless you add --strict.

The audit keeps for each GPU what your GPU jobs have asked for in the last 30
days, or a default where there is no history. It compares three ways to lend the
other cores to CPU jobs, and recommends one. --lend picks your own, and its lines
need no --strict.

With --lines, a PartitionName= line that has Nodes= is new. Any other line that
names a partition or nodes gives settings to add to the line that you have.`,
		Example: "  gsub site audit\n  gsub site audit --reserve 8 --strict --lines slurm.conf",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("reserve") && flags.reserve < 1 {
				return errors.New("--reserve must be at least 1")
			}
			return runAudit(command.Context(), process, flags)
		},
	}
	snapshotFlag(command, &flags.snapshot)
	command.Flags().IntVar(&flags.reserve, "reserve", 0,
		"keep `N` cores for each GPU (default: what your GPU jobs ask for)")
	command.Flags().BoolVar(&flags.json, "json", false, "print the audit as JSON")
	command.Flags().StringVar(&flags.lines, "lines", "",
		"print only the lines for this `PLACE`: slurm.conf, gres.conf or sacctmgr")
	command.Flags().BoolVar(&flags.strict, "strict", false, "with --lines, include the strict points")
	command.Flags().StringVar(&flags.lend, "lend", "",
		"lend idle cores in this `WAY` wherever it works: capped, restricted or preemptible")
	ways := []string{string(admin.Capped), string(admin.Restricted), string(admin.Preemptible)}
	_ = command.RegisterFlagCompletionFunc("lend", cobra.FixedCompletions(ways, cobra.ShellCompDirectiveNoFileComp))
	places := []string{string(admin.SlurmConf), string(admin.GRESConf), string(admin.Sacctmgr)}
	_ = command.RegisterFlagCompletionFunc("lines", cobra.FixedCompletions(places, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func runAudit(ctx context.Context, process *app.Process, flags auditFlags) error {
	file := admin.File(flags.lines)
	if !slices.Contains([]admin.File{"", admin.SlurmConf, admin.GRESConf, admin.Sacctmgr}, file) {
		return fmt.Errorf("--lines takes slurm.conf, gres.conf or sacctmgr, not %q", flags.lines)
	}
	options := admin.Options{Reserve: flags.reserve, Lend: admin.Way(flags.lend)}
	if !slices.Contains([]admin.Way{"", admin.Capped, admin.Restricted, admin.Preemptible}, options.Lend) {
		return fmt.Errorf("--lend takes capped, restricted or preemptible, not %q", flags.lend)
	}
	if flags.json && file != "" {
		return errors.New("--json has every line already; leave out --lines")
	}
	setup := process.Load()
	l, err := setup.ReadLayout(flags.snapshot)
	if err != nil {
		return err
	}
	options.Requests = &admin.Requests{Missing: "a snapshot holds no jobs"}
	if flags.snapshot == "" {
		process.Stderr.Progress("gsub: reading what GPU jobs have asked for")
		options.Requests = admin.ReadRequests(ctx, history.Reader{Dir: setup.Slurm().Dir}, l.Snapshot)
		process.Stderr.Progress("")
	}
	report, out := admin.AuditWith(l, options), process.Stdout
	if flags.json {
		return out.JSON(report.JSON(l))
	}
	if file == "" {
		out.Line("Audit of %s (Slurm %v)", l.Name, l.Slurm)
		admin.PrintAudit(out, report)
		return nil
	}
	lendsAsAsked := func(o admin.Offer) bool { return o.Way == options.Lend }
	if options.Lend != "" && !slices.ContainsFunc(report.Lending, lendsAsAsked) {
		return fmt.Errorf("--lend %s can lend no core here; 'gsub site audit' compares the ways", options.Lend)
	}
	lines := report.Lines(file, flags.strict)
	for _, line := range lines {
		out.Line("%s", line)
	}
	if errs := process.Stderr; errs.Terminal {
		if report.NoHistory != "" && flags.reserve == 0 && len(report.Lending) > 0 {
			errs.Say("the cores kept for each GPU are a default, since %s", report.NoHistory)
		}
		if slices.ContainsFunc(lines, func(line admin.Line) bool { return line.Amends }) {
			errs.Say("a line without Nodes= gives settings for the line that you have; do not add it as a second one")
		}
		if !slices.Equal(lineTexts(lines), lineTexts(report.Lines(file, true))) {
			errs.Say("--strict gives more; 'gsub site audit' says what that costs")
		}
	}
	return nil
}

func lineTexts(lines []admin.Line) []string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.String()
	}
	return texts
}
