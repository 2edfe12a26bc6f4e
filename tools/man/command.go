package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gsub/advise/check"
	"gsub/cmd"
	"gsub/tools/manual"
)

func commandPage(release string) string {
	root := cmd.Tree()
	p := newPage("gsub", 1, release, escape(strings.ToLower(root.Short[:1])+root.Short[1:]))
	p.put(".SH SYNOPSIS", bold("gsub")+" [sbatch options] [script [arguments]]")
	p.put(".br", bold("gsub srun")+"|"+bold("salloc")+" [options] [command [arguments]]")
	p.put(".br", bold("gsub")+" VERB [arguments]")
	p.put(".SH DESCRIPTION", "")
	p.help(manual.Introduction(root))
	p.put(".SH VERBS", "")
	for _, verb := range manual.Verbs(root) {
		p.verb(verb)
	}
	p.put(".SH CHANGES", "These ids name what gsub adds to a job.")
	for _, change := range check.Changes() {
		p.item(bold(change.ID), escape(change.Summary))
		p.put(".IP", escape(change.Explanation))
	}
	p.put(".SH FINDINGS", "A site can change the level of each.")
	for _, check := range check.Checks() {
		p.item(bold(check.ID)+" ("+check.Level.String()+")", escape(check.Summary))
		p.put(".IP", escape(check.Explanation))
	}
	p.put(".SH ENVIRONMENT", "")
	for _, variable := range manual.Variables() {
		p.item(bold(strings.ReplaceAll(variable.Names, " ", ", ")), inline(variable.Meaning))
	}
	p.put(".SH EXIT STATUS", manual.SubmissionStatus)
	p.put(".SH FILES", "")
	p.item(bold("PREFIX/etc/gsub/site.toml")+", "+bold("/etc/gsub/site.toml"),
		"The rules file: the first that exists. gsub needs none.")
	p.item(bold("PREFIX/libexec/gsub/sbatch")+", "+bold("srun")+", "+bold("salloc"),
		"Links to gsub. With their folder first on PATH, whoever runs those commands reaches gsub.")
	p.item(bold("PREFIX/share/gsub/examples"), "Rules files, and a snapshot of a cluster.")
	p.put(".SH SEE ALSO",
		bold("sbatch")+"(1), "+bold("srun")+"(1), "+bold("salloc")+"(1), "+bold("gsub-site.toml")+"(5)")
	return p.String()
}

// help fills the paragraphs of a help text, but for those that are laid out with indents.
func (p *page) help(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			p.verbatim(escape(paragraph))
		} else {
			p.put(".PP", escape(paragraph))
		}
	}
}

func (p *page) verb(verb *cobra.Command) {
	p.put(".SS", escape(manual.Usage(verb)))
	p.help(cmp.Or(verb.Long, verb.Short))
	verb.Flags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		p.item(bold("--"+flag.Name)+" "+value, escape(usage))
	})
	if verb.Example != "" {
		p.verbatim(escape(verb.Example))
	}
}
