package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gsub/cmd/internal/admin"
	"gsub/cmd/internal/app"
	"gsub/cmd/internal/export"
	"gsub/internal/slurm"
)

func newSiteExport(process *app.Process) *cobra.Command {
	var in export.Input
	var snapshotFile string
	command := &cobra.Command{
		Use:   "export lua",
		Short: "Print a job_submit.lua that applies the rules in the controller",
		Long: `Print a job_submit.lua, made from the rules file and the cluster, for jobs that
never meet gsub. By default it only logs what it would do. With --enforce it
routes and fills jobs, and refuses those that a deny rule refuses.

What gsub does and the script will not is named on stderr, and at the script's
head. A broken script can stop slurmctld: check it with luac -p, and rename it
into place.`,
		Example:   "  gsub site export lua > new.lua\n  gsub site export lua --enforce --chain /etc/slurm/site.lua > new.lua",
		ValidArgs: []string{"lua"},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "lua" {
				return errors.New("the one format is lua: gsub site export lua")
			}
			return exportLua(command.Context(), process, in, snapshotFile)
		},
	}
	snapshotFlag(command, &snapshotFile)
	command.Flags().BoolVar(&in.Enforce, "enforce", false, "change and refuse jobs, and not only log")
	command.Flags().StringVar(&in.Chain, "chain", "", "call the site's own script first; `PATH` is where the controller finds it")
	return command
}

func exportLua(ctx context.Context, process *app.Process, in export.Input, snapshotFile string) (err error) {
	if err := checkChain(in.Chain); err != nil {
		return err
	}
	w := process.Load()
	if w.RulesErr != nil {
		return w.RulesErr
	}
	if in.Layout, err = w.ReadLayout(snapshotFile); err != nil {
		return err
	}
	// A rule that names what the cluster lacks would hold no job, and nobody would hear of it.
	if mistakes := admin.Mistakes(w, in.Snapshot, false); len(mistakes) > 0 {
		mistakes.Sort()
		return fmt.Errorf("%w; 'gsub site check' lists every error", mistakes)
	}
	if snapshotFile == "" && in.Settings.Accounting && in.Settings.Enforces("associations") && (in.User.Admin || !in.Settings.Hides("usage") && !in.Settings.Hides("users")) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if in.Associations, err = w.Slurm().AllAssociations(ctx); err != nil {
			return fmt.Errorf("cannot read the associations: %w", err)
		}
	}
	script, notes := export.Lua(in)
	if in.Chain == "" && snapshotFile == "" && in.Settings.SitePlugin() == "lua" {
		notes = append(notes, "the controller runs a job_submit.lua, which this one would replace; to keep it, copy it and give --chain the copy")
	}
	for _, note := range notes {
		process.Stderr.Say("%s", note)
	}
	_, err = io.WriteString(process.Stdout, script)
	return err
}

// checkChain refuses a path that would lead back to the export. The file need not be on this host.
func checkChain(path string) error {
	text, _ := os.ReadFile(path)
	switch {
	case path != "" && !filepath.IsAbs(path):
		return fmt.Errorf("--chain takes an absolute path, not %q", path)
	case path != "" && filepath.Clean(path) == slurm.SubmitScriptPath():
		return fmt.Errorf("the export will replace %s; copy that script to another name, and give --chain the copy", path)
	case strings.HasPrefix(string(text), slurm.ExportHeading(false, false)):
		return fmt.Errorf("%s is itself an export of gsub's; give --chain the site's own script", path)
	default:
		return nil
	}
}
