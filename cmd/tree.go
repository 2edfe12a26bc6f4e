package cmd

import "github.com/spf13/cobra"

// Tree returns gsub's verbs with their help, from which tools/man writes the manual page.
func Tree() *cobra.Command { return newRoot() }
