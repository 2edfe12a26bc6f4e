package cmd

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/ui"
	"gsub/site"
	"gsub/wrap"
)

func newSite(process *app.Process) *cobra.Command {
	command := &cobra.Command{
		Use:   "site",
		Short: "Measure and audit the cluster, and write and enforce rules",
		// Without these, cobra answers a mistyped verb with the help and a success.
		Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return command.Help()
			}
			var verbs []string
			for _, verb := range command.Commands() {
				verbs = append(verbs, verb.Name())
			}
			return errors.New("there is no verb 'site " + args[0] + "'" + site.Suggest(args[0], verbs))
		},
	}
	command.AddCommand(newSiteInit(process), newSiteCheck(process), newSiteAudit(process), newSiteReport(process),
		newSiteMetrics(process), newSiteExport(process), newSiteSnapshot(process))
	return command
}

func newSiteInit(process *app.Process) *cobra.Command {
	var snapshotFile string
	var adopt bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Print a first rules file for this cluster",
		Long: `Print a rules file that makes the decisions that gsub makes without one. Its
comments suggest routes, shares and rules in this cluster's names and numbers.

With --adopt the routes and shares are in force, so that the script of
'gsub site export lua' does for every job what gsub does by itself.`,
		Example: "  gsub site init > site.toml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			l, err := process.Load().ReadLayout(snapshotFile)
			if err != nil {
				return err
			}
			draft := admin.Init
			if adopt {
				draft = admin.InitAdopted
			}
			_, err = io.WriteString(process.Stdout, draft(l))
			return err
		},
	}
	command.Flags().BoolVar(&adopt, "adopt", false, "put the suggested routes and shares into force")
	snapshotFlag(command, &snapshotFile)
	return command
}

func newSiteSnapshot(process *app.Process) *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot",
		Short: "Print the cluster as JSON, for --snapshot",
		Long: `Print the cluster's partitions, nodes and limits as JSON, so that rules and jobs
can be checked anywhere with --snapshot. It holds no user names and no jobs.`,
		Example: "  gsub site snapshot > cluster.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			snapshot, err := process.Load().ReadCluster("")
			if err != nil {
				return err
			}
			return snapshot.Save(process.Stdout)
		},
	}
}

func newSiteCheck(process *app.Process) *cobra.Command {
	var snapshotFile string
	command := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Report every error in a rules file",
		Long: `Check a rules file, by default the one in force, against the cluster. A FILE of -
is standard input.

The exit status is 0 with no errors, 1 with some, and 2 if the file or the
cluster could not be read.`,
		Example: "  gsub site check site.toml\n  gsub site check --snapshot cluster.json site.toml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := process.RulesPath()
			if len(args) > 0 {
				path = args[0]
			}
			if path == "" {
				return errors.New("there is no rules file to check; 'gsub site init' prints one")
			}
			return checkRules(process, path, snapshotFile)
		},
	}
	snapshotFlag(command, &snapshotFile)
	return command
}

func readRules(process *app.Process, path string) (*site.Rules, error) {
	if path == "-" {
		return site.Read("stdin", process.Stdin)
	}
	return site.Load(path)
}

func checkRules(process *app.Process, path, snapshotFile string) error {
	rules, err := readRules(process, path)
	var mistakes site.Errors
	if errors.As(err, &mistakes) && mistakes[0].Line == 0 {
		return err
	}
	w := &app.Setup{Process: process, Rules: rules}
	w.Sbatch, w.SbatchErr = wrap.FindSbatch(rules.Sbatch, w.Getenv("PATH"))
	snapshot, unable := w.ReadCluster(snapshotFile)
	mistakes = append(mistakes, admin.Mistakes(w, snapshot, snapshotFile == "")...)
	mistakes.Sort()
	out := process.Stdout
	for _, mistake := range mistakes {
		out.Line("%s", ui.Shorten(mistake.Error(), 600))
	}
	if unable != nil {
		process.Stderr.Say("the file was not held against the cluster: %v", unable)
	}
	switch {
	case len(mistakes) > 0:
		return app.ExitStatus(app.ExitProblem)
	case unable != nil:
		return app.ExitStatus(app.ExitUnable)
	}
	out.Line("%s: no errors (routes: %d, shares: %d, rules: %d)", rules.Path, len(rules.Routes), len(rules.Shares),
		len(rules.Rules))
	return nil
}
