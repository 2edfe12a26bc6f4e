package cmd

import (
	"github.com/spf13/cobra"

	"gsub/cmd/internal/app"
)

// The groups of gsub help.
const (
	forUsers          = "users"
	forAdministrators = "administrators"
)

// verb is named apart from its cobra command, which a submission has no time to build.
type verb struct {
	name  string
	group string
	build func(*app.Process) *cobra.Command
}

func verbs() []verb {
	return []verb{
		{"check", forUsers, newCheck},
		{"free", forUsers, newFree},
		{"jobs", forUsers, newJobs},
		{"why", forUsers, newWhy},
		{"retry", forUsers, newRetry},
		{"usage", forUsers, newUsage},
		{"explain", forUsers, newExplain},
		{"new", forUsers, newNew},
		{"site", forAdministrators, newSite},
		{"doctor", forAdministrators, newDoctor},
		{"completion", forUsers, newCompletion},
		{"version", forUsers, newVersion},
	}
}

// verbNames includes the verbs that cobra adds.
func verbNames() (names []string) {
	for _, v := range verbs() {
		names = append(names, v.name)
	}
	return append(names, "help", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd)
}
