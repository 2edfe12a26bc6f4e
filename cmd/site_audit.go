package cmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
)

type auditFlags struct {
	snapshot, lines, lend string
	reserve               int
	strict                bool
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

For each kind of GPU node the audit compares three ways to lend idle cores to
CPU jobs, and recommends one. --lend picks your own, and its lines need no --strict.

With --lines, a PartitionName= line that has Nodes= is new. Any other line that
names a partition or nodes gives settings to add to the line that you have.`,
		Example: "  gsub site audit\n  gsub site audit --reserve 8 --strict --lines slurm.conf",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("reserve") && flags.reserve < 1 {
				return errors.New("--reserve must be at least 1")
			}
			return runAudit(process, flags)
		},
	}
	snapshotFlag(command, &flags.snapshot)
	command.Flags().IntVar(&flags.reserve, "reserve", 0, "keep `N` cores for each GPU (default: half of a node's, and at least 4 each)")
	command.Flags().StringVar(&flags.lines, "lines", "", "print only the lines for this `PLACE`: slurm.conf, gres.conf or sacctmgr")
	command.Flags().BoolVar(&flags.strict, "strict", false, "with --lines, include the strict points")
	command.Flags().StringVar(&flags.lend, "lend", "", "lend idle cores in this `WAY` wherever it works: capped, restricted or preemptible")
	ways := []string{string(admin.Capped), string(admin.Restricted), string(admin.Preemptible)}
	_ = command.RegisterFlagCompletionFunc("lend", cobra.FixedCompletions(ways, cobra.ShellCompDirectiveNoFileComp))
	places := []string{string(admin.SlurmConf), string(admin.GRESConf), string(admin.Sacctmgr)}
	_ = command.RegisterFlagCompletionFunc("lines", cobra.FixedCompletions(places, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func runAudit(process *app.Process, flags auditFlags) error {
	file := admin.File(flags.lines)
	if !slices.Contains([]admin.File{"", admin.SlurmConf, admin.GRESConf, admin.Sacctmgr}, file) {
		return fmt.Errorf("--lines takes slurm.conf, gres.conf or sacctmgr, not %q", flags.lines)
	}
	wishes := admin.Wishes{Reserve: flags.reserve, Lend: admin.Way(flags.lend)}
	if !slices.Contains([]admin.Way{"", admin.Capped, admin.Restricted, admin.Preemptible}, wishes.Lend) {
		return fmt.Errorf("--lend takes capped, restricted or preemptible, not %q", flags.lend)
	}
	l, err := process.Load().ReadLayout(flags.snapshot)
	if err != nil {
		return err
	}
	report, out := admin.AuditWith(l, wishes), process.Stdout
	if file == "" {
		out.Line("Audit of %s (Slurm %v)", l.Name, l.Slurm)
		admin.PrintAudit(out, report)
		return nil
	}
	if wishes.Lend != "" && !slices.ContainsFunc(report.Lending, func(o admin.Offer) bool { return o.Way == wishes.Lend }) {
		return fmt.Errorf("--lend %s can lend no core here; 'gsub site audit' compares the ways", wishes.Lend)
	}
	lines := report.Lines(file, flags.strict)
	for _, line := range lines {
		out.Line("%s", line)
	}
	if errs := process.Stderr; errs.Terminal {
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
