package main

import (
	"cmp"
	"regexp"
	"strings"
)

// rulesPage converts the Markdown that the manual uses: headings, paragraphs, lists, code and tables.
func rulesPage(markdown, release string) string {
	p := newPage("gsub-site.toml", 5, release, "a site's rules for gsub")
	for i, part := range strings.Split(markdown, "\n```") {
		if i%2 == 1 {
			_, code, _ := strings.Cut(part, "\n") // after the name of the language
			p.put(".RS 4", "")
			p.verbatim(escape(code))
			p.put(".RE", "")
			continue
		}
		for block := range strings.SplitSeq(part, "\n\n") {
			p.block(strings.TrimSpace(block))
		}
	}
	p.put(".SH SEE ALSO", bold("gsub")+"(1), "+bold("slurm.conf")+"(5)")
	return p.String()
}

func (p *page) block(text string) {
	switch {
	case text == "":
	case strings.HasPrefix(text, "# "):
		p.put(".SH DESCRIPTION", "")
	case strings.HasPrefix(text, "#"):
		p.put(".SH", inline(strings.ToUpper(strings.TrimLeft(text, "# "))))
	case strings.HasPrefix(text, "|"):
		p.table(strings.Split(text, "\n"))
	default:
		listItem, request := regexp.MustCompile(`^(?:-|(\d+\.)) `), ".PP"
		for line := range strings.Lines(text) {
			if marker := listItem.FindStringSubmatch(line); marker != nil {
				request, line = ".IP "+cmp.Or(marker[1], `\(bu`)+" 4", line[len(marker[0]):]
			}
			p.put(request, inline(strings.TrimSpace(line)))
			request = ""
		}
	}
}

// table makes each row an item under its first cell, which reads better than columns at a terminal's width.
func (p *page) table(rows []string) {
	cells := func(row string) []string { return strings.Split(strings.Trim(row, "|"), "|") }
	heads := cells(rows[0])
	for _, row := range rows[min(2, len(rows)):] {
		request := ""
		for i, cell := range cells(row) {
			switch cell = inline(strings.TrimSpace(cell)); {
			case i == 0:
				p.put(".TP", cell)
			case cell == "":
			case i < len(heads)-1:
				p.put(request, inline(strings.TrimSpace(heads[i]))+": "+cell)
				request = ".br"
			default:
				p.put(request, cell)
			}
		}
	}
}

// inline makes code and strong text bold, and keeps the words of a link.
func inline(text string) string {
	link := regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	strong := regexp.MustCompile(`\*\*(.*?)\*\*`)
	parts := strings.Split(text, "`")
	for i, part := range parts {
		if i%2 == 1 {
			parts[i] = bold(part)
		} else {
			parts[i] = strong.ReplaceAllString(escape(link.ReplaceAllString(part, "$1")), `\fB${1}\fR`)
		}
	}
	return strings.Join(parts, "")
}
