package main

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gsub/tools/manual"
)

func writeCommands(p *page, root *cobra.Command) {
	p.heading("## Submitting")
	p.line("```text\n" + manual.Introduction(root) + "\n```")

	p.heading("## Verbs")
	p.table("Command", "What it does")
	for _, verb := range manual.Verbs(root) {
		p.row(quoted(manual.Usage(verb)), verb.Short)
	}

	type flagText struct{ spelling, usage string }
	var flags []flagText
	verbsWith := map[flagText][]string{}
	for _, verb := range manual.Verbs(root) {
		verb.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden {
				return
			}
			value, usage := pflag.UnquoteUsage(flag)
			text := flagText{quoted(strings.TrimSpace("--" + flag.Name + " " + value)), usage + usual(flag)}
			if flag.Shorthand != "" {
				text.spelling = quoted("-"+flag.Shorthand) + ", " + text.spelling
			}
			if verbsWith[text] == nil {
				flags = append(flags, text)
			}
			verbsWith[text] = append(verbsWith[text], verbName(verb))
		})
	}
	p.heading("## Flags")
	p.table("Flag", "Of", "What it does")
	for _, flag := range flags {
		p.row(flag.spelling, strings.Join(verbsWith[flag], ", "), flag.usage)
	}
}

func verbName(verb *cobra.Command) string {
	return quoted(strings.TrimPrefix(verb.CommandPath(), "gsub "))
}

func usual(flag *pflag.Flag) string {
	switch flag.DefValue {
	case "", "false", "0", "0s", "[]":
		return ""
	}
	return " (default " + flag.DefValue + ")"
}

// writeExitStatuses lists the constants named Exit..., and what each verb's help says of its status.
func writeExitStatuses(p *page, code *source, root *cobra.Command) {
	p.heading("## Exit status")
	p.line(manual.SubmissionStatus + " A verb has one of these.\n")
	p.table("Status", "Meaning")
	p.row("0", "all is well")
	for _, spec := range nodes[*ast.ValueSpec](code) {
		status, isConstant := code.info.Defs[spec.Names[0]].(*types.Const)
		if isConstant && status.Pkg().Name() == "app" && strings.HasPrefix(status.Name(), "Exit") {
			p.row(status.Val().String(), spec.Comment.Text())
		}
	}
	p.line("")
	for _, verb := range manual.Verbs(root) {
		_, rest, found := strings.Cut(verb.Long, "The exit status is ")
		if found {
			sentences, _, _ := strings.Cut(rest, "\n\n")
			p.line("- " + verbName(verb) + ": " + oneLine(sentences))
		}
	}
}
