package main

import (
	"fmt"
	"html"
	"strings"
)

const (
	columns               = 100
	cellWidth, cellHeight = 7.8, 18
	margin                = 14
)

// run is text of one style, at a place on the screen.
type run struct {
	row, column int
	text, style string
}

func attributes(code string) string {
	return map[string]string{
		"1": ` font-weight="bold" fill="#ffffff"`, "2": ` fill="#8b949e"`,
		"31": ` fill="#ff7b72"`, "32": ` fill="#56d364"`, "33": ` fill="#e3b341"`, "34": ` fill="#79c0ff"`, "36": ` fill="#56d4dd"`,
	}[code]
}

// layOut places text as a terminal would. It knows the escape codes that gsub uses, and no others.
func layOut(shown string) (runs []run, rows int) {
	column, style := 0, ""
	for i, piece := range strings.Split(shown, "\x1b[") {
		if i > 0 {
			var code string
			code, piece, _ = strings.Cut(piece, "m")
			style = attributes(code)
		}
		for _, c := range piece {
			if c == '\n' || column == columns {
				rows, column = rows+1, 0
			}
			if c == '\n' {
				continue
			}
			if n := len(runs) - 1; n < 0 || runs[n].row != rows || runs[n].style != style {
				runs = append(runs, run{row: rows, column: column, style: style})
			}
			runs[len(runs)-1].text += string(c)
			column++
		}
	}
	return runs, rows
}

func draw(shown string) string {
	runs, rows := layOut(shown)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" xml:space="preserve" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="13" fill="#c9d1d9">`+"\n",
		columns*cellWidth+2*margin, rows*cellHeight+2*margin)
	svg.WriteString(`<rect width="100%" height="100%" rx="6" fill="#0d1117"/>` + "\n")
	for _, r := range runs {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" style="white-space:pre"%s>%s</text>`+"\n",
			margin+float64(r.column)*cellWidth, margin+r.row*cellHeight+13, r.style, html.EscapeString(r.text))
	}
	return svg.String() + "</svg>\n"
}
