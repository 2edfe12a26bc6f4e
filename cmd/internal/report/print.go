package report

import (
	"github.com/charmbracelet/lipgloss"

	"gsub/cmd/internal/ui"
)

// Print shows the report to a person.
func Print(s ui.Screen, r *Report) {
	s.Line("%s\n", s.Paint(ui.Bold, r.Title()))
	s.Prose("", r.Headline())
	for _, section := range r.Sections() {
		s.Line("\n%s", s.Paint(ui.Bold, section.Title))
		printFigures(s, section.Table)
		for _, item := range section.Items {
			indent := "  "
			for _, line := range ui.Fold(item.Text, ui.TextWidth-4) {
				s.Line("%s%s", indent, line)
				indent = "    "
			}
			for _, line := range item.Lines {
				s.Line("      %s", line)
			}
		}
	}
}

// printFigures prints a heading and rows, each a label and then numbers.
func printFigures(s ui.Screen, table [][]string) {
	const widestLabel = 56
	var widths []int
	cell := func(t ui.Tone, text string) ui.Painted { return s.Paint(t, ui.Shorten(text, widestLabel)) }
	for _, row := range table {
		for i, text := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(string(cell(ui.Plain, text))))
		}
	}
	t := ui.Faint
	for _, row := range table {
		line := ui.Pad(cell(t, row[0]), widths[0])
		for i, text := range row[1:] {
			line += ui.Pad("", 2+widths[i+1]-len(text)) + cell(t, text)
		}
		s.Line("  %s", line)
		t = ui.Plain
	}
}
