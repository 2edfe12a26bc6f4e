package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gsub/cmd/internal/export"
	"gsub/internal/layout"
	"gsub/internal/phrase"
	"gsub/internal/slurm"
)

// checkExport compares an installed export with the cluster and the rules, where the script can be read.
func (d *doctor) checkExport() []diagnosis {
	path := slurm.SubmitScriptPath()
	text, _ := os.ReadFile(path)
	heading, _, _ := strings.Cut(string(text), "\n")
	options, isExport := strings.CutPrefix(heading, slurm.ExportHeading(false, false))
	if !isExport || d.snapshot == nil || d.RulesErr != nil {
		return nil
	}
	again := "export it again, and install it: gsub site export lua" + strings.Replace(options, "--chain", "--chain PATH", 1)
	partitions, others := export.Drift(string(text), layout.New(d.snapshot, d.Rules))
	switch {
	case !slices.Contains(d.snapshot.Settings.JobSubmit, "lua"):
		return []diagnosis{{notable, path + " is gsub's export, but the controller does not run it", "add lua to JobSubmitPlugins"}}
	case len(partitions) > 0:
		return []diagnosis{{faulty, fmt.Sprintf("partitions have changed since %s was exported (%s), so it may stand down and enforce nothing",
			path, phrase.SomeOf(partitions, "and")), again}}
	case len(others) > 0:
		return []diagnosis{{faulty, fmt.Sprintf("%s is out of date: it was exported before a change to %s", path, phrase.SomeOf(others, "and")), again}}
	case strings.Contains(options, "--enforce"):
		return []diagnosis{fine("%s enforces the rules, and is up to date", path)}
	default:
		return []diagnosis{fine("%s only logs, and is up to date", path)}
	}
}
