// Reference writes docs/reference.md: every command, flag, variable, exit status and JSON field.
// It takes them from gsub's own help and from its source.
package main

import (
	"fmt"
	"os"
	"strings"

	"gsub/cmd"
)

func main() {
	text, err := reference()
	if err == nil {
		err = os.WriteFile("docs/reference.md", []byte(text), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func reference() (string, error) {
	code, err := loadSource("gsub/cmd")
	if err != nil {
		return "", err
	}
	var p page
	p.line("# Reference\n")
	p.line("`make docs` writes this page from the code. `gsub help VERB` says more about each verb.")
	p.line("The [rules file](rules.md), [findings](findings.md) and [programs](programs.md) have their own pages.")
	writeCommands(&p, cmd.Tree())
	if err := writeVariables(&p, code); err != nil {
		return "", err
	}
	writeExitStatuses(&p, code, cmd.Tree())
	if err := writeJSON(&p, code, reports()); err != nil {
		return "", err
	}
	return p.String(), nil
}

// A page is Markdown in the making.
type page struct{ strings.Builder }

func (p *page) line(text string) { p.WriteString(text + "\n") }

func (p *page) heading(text string) { p.line("\n" + text + "\n") }

func (p *page) table(titles ...string) {
	p.row(titles...)
	p.line("|" + strings.Repeat("---|", len(titles)))
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(oneLine(cell), "|", `\|`) + " ")
	}
	p.line("|")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func quoted(text string) string { return "`" + text + "`" }
