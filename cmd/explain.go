package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
	"gsub/cmd/internal/review"
)

func newExplain(process *app.Process) *cobra.Command {
	return &cobra.Command{
		Use:     "explain [ID]",
		Short:   "List the findings, or explain one",
		Long:    "List the ids of gsub's changes and findings and of the site's own rules, or explain one.",
		Example: "  gsub explain\n  gsub explain strands-gpus",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return review.Explain(process, args) },
	}
}
