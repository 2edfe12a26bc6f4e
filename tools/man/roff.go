package main

import (
	"fmt"
	"strings"
)

// page is a manual page in roff. Its methods take text that has been escaped.
type page struct{ strings.Builder }

func newPage(name string, section int, release, summary string) *page {
	p := &page{}
	footer := strings.TrimSpace("gsub " + release)
	fmt.Fprintf(p, ".TH %s %d \"\" %q\n.nh\n.ad l\n", strings.ToUpper(name), section, footer)
	p.put(".SH NAME", name+` \- `+summary)
	return p
}

// put writes a request, if there is one, and then lines that roff must not take for requests.
func (p *page) put(request, text string) {
	if request != "" {
		p.WriteString(request + "\n")
	}
	for line := range strings.Lines(text) {
		if line[0] == '.' {
			p.WriteString(`\&`)
		}
		p.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func (p *page) item(term, text string) { p.put(".TP", term+"\n"+text) }

func (p *page) verbatim(text string) {
	p.put(".PP\n.nf", text)
	p.put(".fi", "")
}

// escape keeps the signs that roff would turn into typographic ones, so that options can be pasted.
func escape(text string) string {
	var out strings.Builder
	signs := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)
	for _, r := range signs.Replace(text) {
		if r > '~' {
			fmt.Fprintf(&out, `\[u%04X]`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func bold(text string) string { return `\fB` + escape(text) + `\fR` }
